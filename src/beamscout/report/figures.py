"""Which figures a study gets, and their names."""

import itertools
import re
from collections.abc import Iterator

from matplotlib.figure import Figure

from beamscout.report.in_time import beams_against_time
from beamscout.report.keys import is_budget
from beamscout.report.leaderboard_figures import leaderboard_figures
from beamscout.report.losses import loss_distribution
from beamscout.report.metrics import RATE, WAIT, metrics
from beamscout.report.overhead import against_overhead
from beamscout.report.side_by_side import agents_side_by_side
from beamscout.report.standings import Board
from beamscout.report.sweeps import against_axis, other_axes
from beamscout.report.users import by_user
from beamscout.report.view import View, by_agent
from beamscout.study.results import Results

MAX_NAME = 80


def figures(results: Results) -> dict[str, Figure]:
    """Every figure of the report, by its file's name. A figure's `get_label()` is its caption."""
    return dict(named_figures(View(results), Board(results)))


def named_figures(view: View, board: Board) -> Iterator[tuple[str, Figure]]:
    """The figures one at a time, so that a caller need not hold them all."""
    taken = set[str]()
    for title, figure in _figures(view, board) if view.lines else ():
        stem = re.sub(r"[^a-z0-9]+", "_", title.lower())[:MAX_NAME].strip("_")
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        name = next(name for name in itertools.chain([stem], numbered) if name not in taken)
        taken.add(name)
        yield name, figure


def _figures(view: View, board: Board) -> Iterator[tuple[str, Figure]]:
    ranking = leaderboard_figures(board) if view.has_leaderboard else ()
    # With variants the leaderboard is the point of the study, and otherwise it is an extra.
    if any(line.variant for line in view.lines):
        return itertools.chain(ranking, _score_figures(view))
    return itertools.chain(_score_figures(view), ranking)


def _score_figures(view: View) -> Iterator[tuple[str, Figure]]:
    scores = metrics(view)
    if len(by_agent(view.lines)) == len(view.lines) > 1 and len(view.conditions) == 1:
        yield "agents", agents_side_by_side(view)
    has_budgets = any(is_budget(key) for line in view.lines for key in line.cells)
    rate, hit_rate, *_ = scores
    for metric in scores if has_budgets else (rate, hit_rate):
        yield f"{metric.name} vs overhead", against_overhead(view, metric)
    for axis, lines in other_axes(view).items():
        for metric in scores:
            name = f"{metric.name} vs {axis[0].removeprefix('agents.')}"
            yield name, against_axis(view, axis, lines, metric)
    for figure in beams_against_time(view):
        yield "beams vs time", figure
    for metric in (RATE, WAIT) if WAIT in scores else ():
        yield f"{metric.name} by user", by_user(view, metric)
    yield "loss distribution", loss_distribution(view)
