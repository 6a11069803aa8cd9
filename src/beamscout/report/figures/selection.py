"""Which figures a study gets, and their names."""

import itertools
import re
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from beamscout.report.figures.in_time import beams_against_time
from beamscout.report.figures.panels import MAX_CONDITIONS
from beamscout.report.figures.scores.leaderboard import leaderboard_figures
from beamscout.report.figures.scores.losses import loss_distribution
from beamscout.report.figures.scores.overhead import against_cost
from beamscout.report.figures.scores.side_by_side import agents_side_by_side
from beamscout.report.figures.scores.sweeps import against_axis, other_axes
from beamscout.report.figures.scores.training import against_training, training_curves
from beamscout.report.figures.scores.users import by_user
from beamscout.report.figures.site_map import loss_maps
from beamscout.report.keys import TRAINING_SIZE, is_budget, sweep_axes
from beamscout.report.metrics import (
    HIT_RATE,
    METRICS,
    RATE,
    TOP_K,
    USUAL_TOP_K,
    WAIT,
    Metric,
    metrics_of,
)
from beamscout.report.standings import Board
from beamscout.report.view import View, by_agent
from beamscout.study.analysis.results import variant_cells
from beamscout.study.storage.record import RunRecord

MAX_NAME = 80
NAME_PATTERNS = (
    *("agents", "loss_distribution", "leaderboard", "leaderboard_curves", "confidence"),
    *("beams_vs_time*", "loss_map*", "*_by_user", *(f"{metric.name}_vs_*" for metric in METRICS)),
)
"""The figures of any study's report, as globs."""
Titled = Iterator[tuple[str, Figure]]


def named_figures(view: View, board: Board) -> Titled:
    """The report's figures one at a time, so that a caller need not hold them all.

    Each comes with its file's name, and its `get_label()` is its caption.
    """
    ranking = leaderboard_figures(board) if view.has_leaderboard else ()
    scores = _score_figures(view) if view.lines else ()
    # With variants the leaderboard is the point of the study, and otherwise it is an extra.
    is_first = any(line.variant for line in view.lines)
    return named(itertools.chain(ranking, scores) if is_first else itertools.chain(scores, ranking))


def named(figures: Titled) -> Titled:
    taken = set[str]()
    return ((_new_name(title, taken), figure) for title, figure in figures)


def possible_names(runs: Sequence[RunRecord]) -> list[str]:
    """Every name that these runs' figures could take, which is known before any trial."""
    swept = [axis[0] for axis in sweep_axes(runs)]
    varied = {tuple(x for x in variant_cells(run.variant) if not is_budget(x)) for run in runs}
    keys = ["overhead", *swept, *(axis[0] for axis in sorted(varied) if axis)]
    titles = [against(metric, key) for key in keys for metric in metrics_of(runs)]
    if any(run.training_sweeps for run in runs):
        titles += [against(metric, "slots") for metric in USUAL_TOP_K]
        titles += [against(metric, "training_sweeps") for metric in (*metrics_of(runs), TOP_K[0])]
    titles += ["loss map"] * MAX_CONDITIONS * any(run.links_in_file for run in runs)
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


def against(metric: Metric, key: str) -> str:
    return f"{metric.name} vs {key.removeprefix('agents.')}"


def curves(view: View, scores: list[Metric], is_asked: bool = False) -> Titled:
    """These scores against all that changes in the study."""
    if len(by_agent(view.lines)) == len(view.lines) > 1 and len(view.conditions) == 1:
        yield "agents", agents_side_by_side(view, scores)
    has_budgets = any(is_budget(key) for line in view.lines for key in line.cells)
    for metric in scores:
        if is_asked or has_budgets or metric.name in (RATE.name, HIT_RATE.name):
            yield against(metric, "overhead"), against_cost(view, metric, "overhead")
    is_trained = any(run.training_sweeps for run in view.runs)
    for metric in TOP_K:
        applies = metric in scores if is_asked else is_trained and metric in USUAL_TOP_K
        if applies and any(map(metric.is_scored, view.lines)):
            yield against(metric, "slots"), against_cost(view, metric, "slots")
    axes = other_axes(view)
    if training_curves(view):
        # The sweeps that were really used make a better axis than the limit on them.
        axes.pop((TRAINING_SIZE,), None)
        for metric in scores if is_asked else (TOP_K[0], *scores):
            yield against(metric, "training_sweeps"), against_training(view, metric)
    for axis, lines in axes.items():
        for metric in scores:
            if known := [line for line in lines if metric.is_known(line.run)]:
                yield against(metric, axis[0]), against_axis(view, axis, known, metric)


def _score_figures(view: View) -> Titled:
    yield from curves(view, metrics_of(view.runs))
    for figure in loss_maps(view):
        yield "loss map", figure
    for figure in beams_against_time(view):
        yield "beams vs time", figure
    shared = [run for run in view.runs if run.users > 1]
    for metric in (x for x in (RATE, WAIT) if any(map(x.is_known, shared))):
        yield f"{metric.name} by user", by_user(view, metric)
    yield "loss distribution", loss_distribution(view)
