"""The leaderboard's table."""

from typing import Any

import numpy as np
import pandas as pd

from beamscout.report.standings import CAPS, Board, Standing
from beamscout.study.analysis.results import Results

ENDINGS = {None: ""} | {cap: f"_{cap}_round{'s' * (cap > 1)}" for cap in CAPS}
"""What ends the names of the columns for any number of rounds, and for each cap."""


def leaderboard(results: Results) -> pd.DataFrame:
    """A row for each link and agent. Empty unless some agent ran with several settings."""
    return ranking_of(Board(results))


def ranking_of(board: Board) -> pd.DataFrame:
    standings = board.standings if board.has_curves else {}
    ranking = pd.DataFrame(
        dict(cells) | _row(standing, ranked)
        for cells, ranked in standings.items()
        for standing in ranked
    )
    # A key that only some links have would otherwise come after the scores.
    keys = list(dict.fromkeys(key for cells in standings for key in dict(cells)))
    ranking = ranking[[*keys, *(name for name in ranking if name not in keys)]]
    has_trained = any(freedoms.trained for freedoms in board.freedoms.values())
    return ranking if has_trained else ranking.drop(columns="training_sweeps", errors="ignore")


def _row(standing: Standing, ranked: list[Standing]) -> dict[str, Any]:
    return {
        "group": str(standing.freedoms),
        "agent": standing.label,
        "training_sweeps": standing.training_sweeps or np.nan,
        **{
            f"omega90{ending}{end}": slots
            for cap, ending in ENDINGS.items()
            for end, slots in zip(("", "_low", "_high"), standing.within(cap), strict=True)
        },
        **{f"rank{ending}": standing.place(cap, ranked) for cap, ending in ENDINGS.items()},
        "rounds": standing.cost("rounds"),
        "agent_ms": standing.cost("agent_ms"),
        "best_hit_rate": standing.best.scores["hit_rate"],
        "best_hit_slots": standing.best.scores["slots"],
        "trials": min(line.scores["trials"] for line in standing.lines),
    }
