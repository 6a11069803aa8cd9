"""The summary and the leaderboard as a paper shows them."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from beamscout.core.errors import InputError, suggestion
from beamscout.report.choice import Names, Where, chosen_runs, listed, where_note
from beamscout.report.headings import SCORES
from beamscout.report.journal.latex_table import Column, tables
from beamscout.report.leaderboard import ranking_of
from beamscout.report.standings import Board
from beamscout.report.view import View, estimate_in
from beamscout.report.wording import cell_text, key_label
from beamscout.study.analysis.results import Results
from beamscout.study.storage.record import Cell

TABLES = "summary", "leaderboard"
FORMS = SCORES | {
    "overhead_saved": ("Overhead saved", ".1%"),
    "confidence": ("Stated confidence", ".1%"),
    "omega90": ("Ω90 (slots)", ",.1f"),
    "best_hit_rate": ("Best hit rate", ".1%"),
    "best_hit_slots": ("Slots at the best hit rate", ",.1f"),
    "rank": ("Rank", ",.0f"),
}
"""The page's headings and formats, and those of the scores that its summary leaves out."""
ON_REQUEST_ONLY = "rank", "rounds", "agent_ms", "best_hit_slots", "trials"
"""Without the columns that start so, a leaderboard fits across one page."""
NO_LEADERBOARD = "there is no leaderboard, as no agent ran with several budgets or options"


class Contents(NamedTuple):
    keys: dict[str, list[Cell]]
    """The columns that name each row."""
    scores: pd.DataFrame
    defaults: Sequence[str]
    caption: str

    @property
    def names(self) -> list[str]:
        """An interval's ends stand beside their value, and are not scores of their own."""
        ends = {f"{name}_{end}" for name in self.scores for end in ("low", "high")}
        return [name for name in self.scores if name not in ends]


def latex(results: Results, table: str, columns: Names, agents: Names, where: Where) -> str:
    if table not in TABLES:
        raise InputError(f"there is no table '{table}'; {suggestion(str(table), TABLES)}")
    if table not in (written := latex_tables(results, columns, agents, where, [table])):
        raise InputError(NO_LEADERBOARD)
    return written[table]


def latex_tables(
    results: Results, columns: Names, agents: Names, where: Where, wanted: Sequence[str] = TABLES
) -> dict[str, str]:
    """Those that the study has. Each shows the `columns` that it has, or else its usual ones."""
    board = Board(results, chosen_runs(results, agents, where))
    if not board.lines:
        raise InputError(f"no trial of these runs of '{results.name}' has finished")
    found = {"summary": _summary(board)} if "summary" in wanted else {}
    if "leaderboard" in wanted and board.has_curves:
        found["leaderboard"] = _leaderboard(board)
    known = {name for contents in found.values() for name in contents.names}
    for name in listed(columns):
        if found and name not in known:
            raise InputError(f"there is no score '{name}' for a table; {suggestion(name, known)}")
    return {
        table: _latex(contents, listed(columns), where, f"{results.name}-{table}")
        for table, contents in found.items()
    }


def _latex(contents: Contents, columns: list[str], where: Where, name: str) -> str:
    keys, rows, defaults, caption = contents
    names = [x for x in columns if x in contents.names]
    names = names or [x for x in defaults if x in contents.names and rows[x].notna().any()]
    label = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", name)
    scores = [_scores(rows, name) for name in names]
    if any(rows[f"{name}_low"].notna().any() for name in names if f"{name}_low" in rows):
        caption += " Brackets hold 95% intervals."
    caption += where_note(where)
    texts = [
        Column(key_label(key), [cell_text(cell) for cell in cells], is_number=False)
        for key, cells in keys.items()
    ]
    # Whatever stands to the left of the agent's name divides the rows into sections.
    sections = list(zip(*(x.cells for x in texts[: list(keys).index("agent")]), strict=True))
    starts = {row for row in range(1, len(sections)) if sections[row] != sections[row - 1]}
    return tables(texts, scores, starts, caption, label)


def _summary(board: Board) -> Contents:
    lines, names = board.lines, View(board.results, board.runs).names
    keys = {key: [line.run.swept[key] for line in lines] for axis in board.axes for key in axis}
    keys["agent"] = [names[line.run.label] for line in lines]
    if any(line.run.variant for line in lines):
        keys["variant"] = [line.run.variant.replace("=None", "=null") for line in lines]
    rows = pd.DataFrame([line.scores for line in lines]).drop(columns=board.results.run_keys)
    runs, trials = board.runs, rows["trials"].unique()
    defaults = ["trials"] * (len(trials) > 1) + ["failed"] * bool(rows["failed"].any())
    defaults += ["slots", "hit_rate", "effective_rate"]
    defaults += ["top1", "top3", "top5"] * any(run.training_sweeps for run in runs)
    defaults += ["loss_db", *["outage_share"] * any(run.blocks > 1 for run in runs), "sum_rate"]
    each = f", over {trials[0]:,} trials each" if len(trials) == 1 else ""
    return Contents(keys, rows, defaults, f"Results of {board.results.name}{each}.")


def _leaderboard(board: Board) -> Contents:
    ranking = ranking_of(board)
    named = list(ranking.columns[: list(ranking).index("agent") + 1])
    keys = {key: [_as_typed(cell) for cell in ranking[key].tolist()] for key in named}
    rows = ranking.drop(columns=named)
    caption = (
        f"Leaderboard of {board.results.name}. Ω90 is the fewest mean slots at which 90% of "
        "trials hit, and is left out where no run did."
    )
    return Contents(keys, rows, [x for x in rows if not x.startswith(ON_REQUEST_ONLY)], caption)


def _as_typed(cell: Any) -> Cell:
    """A DataFrame turns the keys [null, 2] into NaN and 2.0."""
    if not isinstance(cell, float):
        return cell
    return "–" if math.isnan(cell) else int(cell) if cell.is_integer() else cell


def _scores(rows: pd.DataFrame, name: str) -> Column:
    values, plain = rows[name], name.replace("_", " ").capitalize()
    if values.dtype.kind not in "iuf":
        return Column(plain, ["–" if pd.isna(x) else cell_text(x) for x in values], is_number=False)
    is_whole = (values.dropna() % 1 == 0).all()
    # A score within a cap on the rounds, such as `omega90_3_rounds`, has that score's form.
    score, *cap = re.split(r"_(\d+_rounds?)$", name)
    title, form = FORMS.get(score, (plain, ",.0f" * bool(is_whole)))
    title += " (%)" * form.endswith("%")
    title += f", {cap[0].replace('_', ' ')}" if cap and score in FORMS else ""

    def number(value: float) -> str:
        text = format(value, "z" + (form or (".3g" if abs(value) < 100 else ",.0f")))
        return text.removesuffix("%").replace("inf", "∞").replace("-", "−")

    def cell(row: dict[str, Any]) -> str:
        value, low, high = estimate_in(row, name)
        interval = "" if math.isnan(low) else f" [{number(low)}, {number(high)}]"
        return "–" if math.isnan(value) else number(value) + interval

    return Column(title, [cell(row) for row in rows.filter(like=name).to_dict("records")])
