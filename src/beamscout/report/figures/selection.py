"""Which figures a study gets, and their names."""

import itertools
import re
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from beamscout.report.figures.in_time import MAX_CONDITIONS, beams_against_time
from beamscout.report.figures.leaderboard import leaderboard_figures
from beamscout.report.figures.losses import loss_distribution
from beamscout.report.figures.overhead import against_overhead
from beamscout.report.figures.side_by_side import agents_side_by_side
from beamscout.report.figures.sweeps import against_axis, other_axes
from beamscout.report.figures.users import by_user
from beamscout.report.journal.width import fit_width
from beamscout.report.keys import is_budget, sweep_axes, variant_cells
from beamscout.report.metrics import HIT_RATE, METRICS, RATE, WAIT, Metric, metrics, metrics_of
from beamscout.report.standings import Board
from beamscout.report.view import View, by_agent
from beamscout.study.analysis.results import Results
from beamscout.study.storage.record import RunRecord

MAX_NAME = 80
NAME_PATTERNS = (
    *("agents", "loss_distribution", "leaderboard", "leaderboard_curves", "confidence"),
    *("beams_vs_time*", "*_by_user", *(f"{metric.name}_vs_*" for metric in METRICS)),
)
"""The figures of any study's report, as globs."""


def figures(results: Results, width_in: float | None = None) -> dict[str, Figure]:
    """Every figure of the report, by its file's name. A figure's `get_label()` is its caption."""
    return dict(named_figures(View(results), Board(results), width_in))


def named_figures(
    view: View, board: Board, width_in: float | None = None
) -> Iterator[tuple[str, Figure]]:
    """The figures one at a time, so that a caller need not hold them all."""
    taken = set[str]()
    for title, figure in _figures(view, board) if view.lines else ():
        yield _new_name(title, taken), figure if width_in is None else fit_width(figure, width_in)


def possible_names(runs: Sequence[RunRecord]) -> list[str]:
    """Every name that these runs' figures could take, which is known before any trial."""
    swept = [axis[0] for axis in sweep_axes(runs)]
    varied = {tuple(x for x in variant_cells(run.variant) if not is_budget(x)) for run in runs}
    keys = ["overhead", *swept, *(axis[0] for axis in sorted(varied) if axis)]
    titles = [_against(metric, key) for key in keys for metric in metrics_of(runs)]
    titles += ["beams vs time"] * MAX_CONDITIONS * any(run.blocks > 1 for run in runs)
    titles += ["rate by user", "wait by user"] * any(run.users > 1 for run in runs)
    titles += ["leaderboard", "leaderboard_curves"] if repeats_an_agent(runs) else []
    taken = set[str]()
    return [_new_name(x, taken) for x in (*titles, "agents", "confidence", "loss_distribution")]


def repeats_an_agent(runs: Sequence[RunRecord]) -> bool:
    return len({run.label for run in runs}) < len(runs)


def _new_name(title: str, taken: set[str]) -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", title.lower())[:MAX_NAME].strip("_")
    numbered = (f"{stem}_{number}" for number in itertools.count(2))
    name = next(name for name in itertools.chain([stem], numbered) if name not in taken)
    taken.add(name)
    return name


def _against(metric: Metric, key: str) -> str:
    return f"{metric.name} vs {key.removeprefix('agents.')}"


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
    for metric in (x for x in scores if has_budgets or x.name in (RATE.name, HIT_RATE.name)):
        yield _against(metric, "overhead"), against_overhead(view, metric)
    for axis, lines in other_axes(view).items():
        for metric in scores:
            known = [line for line in lines if metric.is_known(line.run)]
            if known:
                yield _against(metric, axis[0]), against_axis(view, axis, known, metric)
    for figure in beams_against_time(view):
        yield "beams vs time", figure
    shared = [line.run for line in view.lines if line.run.users > 1]
    for metric in (x for x in (RATE, WAIT) if any(map(x.is_known, shared))):
        yield f"{metric.name} by user", by_user(view, metric)
    yield "loss distribution", loss_distribution(view)
