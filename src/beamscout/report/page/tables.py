"""The table of every run, and the leaderboard: each cell as it is shown, and as it sorts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from beamscout.report.headings import SCORES
from beamscout.report.page.columns import Column, Entry, Table, table_of
from beamscout.report.view import Line, View, estimate_in
from beamscout.report.wording import cell_text

STANDINGS = {"best_hit_rate": ".2%", "training_sweeps": ",.0f", "trials": ",.0f", "rank": ",.0f"}
"""By the start of a column's name. The leaderboard's other scores have two decimal places."""


def summary_table(view: View, max_rows: int) -> Table:
    summary, lines = view.results.summary, view.lines[:max_rows]
    known = [name for name in SCORES if name in summary and summary[name].notna().any()]
    scores = [
        Column(SCORES[name][0], [_score(line.scores, name, SCORES[name][1]) for line in lines])
        for name in known
        if name != "failed" or summary[name].any()
    ]
    return table_of(run_names(view, lines), scores, len(view.lines))


def run_names(view: View, lines: Sequence[Line]) -> list[Column]:
    """The columns that tell these runs apart."""
    agent = Column("Agent", [Entry(view.names[line.run.label]) for line in lines])
    variant = Column("Variant", [Entry(line.run.variant) for line in lines])
    swept = [
        Column(key, [_plain(line.run.swept[key]) for line in lines])
        for key in view.results.swept_keys
    ]
    return [agent, *[variant] * any(line.run.variant for line in lines), *swept]


def leaderboard_table(ranking: pd.DataFrame, max_rows: int) -> Table:
    """The columns keep their names in `leaderboard.csv`. An interval stands under its value."""
    rows, titles = ranking.head(max_rows).to_dict("records"), list(ranking)
    agent = titles.index("agent")
    names = [Column(x, [_plain(row[x]) for row in rows]) for x in ("agent", *titles[:agent])]
    scores = [
        Column(title, [_standing(row, title) for row in rows])
        for title in titles[agent + 1 :]
        if not title.endswith(("_low", "_high"))
    ]
    return table_of(names, scores, len(ranking))


def _standing(row: Mapping[str, Any], name: str) -> Entry:
    form = next((STANDINGS[start] for start in STANDINGS if name.startswith(start)), ",.2f")
    return _score(row, name, form)


def _plain(cell: Any) -> Entry:
    return Entry(cell_text(cell), cell if type(cell) in (int, float) else None)


def _score(row: Mapping[str, Any], name: str, form: str) -> Entry:
    value, low, high = estimate_in(row, name)
    if pd.isna(value):
        return Entry("")
    interval = "" if math.isnan(low) else f"{low:{form}} to {high:{form}}"
    return Entry(format(value, form), value, interval)
