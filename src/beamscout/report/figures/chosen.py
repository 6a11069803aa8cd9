"""The figures that a user asks for, by their agents, their score and their x axis."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from beamscout.core.errors import InputError, suggestion
from beamscout.report.choice import Names, Where, chosen_runs, listed, where_note
from beamscout.report.figures.scores.overhead import COSTS, against_cost
from beamscout.report.figures.scores.sweeps import against_axis
from beamscout.report.figures.scores.training import against_training, training_curves
from beamscout.report.figures.selection import against, curves, named, named_figures
from beamscout.report.figures.site_map import loss_maps
from beamscout.report.journal.width import check_width, fit_width
from beamscout.report.metrics import LOSS, Metric, metric_named, metrics_of
from beamscout.report.standings import Board
from beamscout.report.view import View
from beamscout.study.analysis.results import Results

NO_MAP = (
    "this study stored no positions, so it has no map. A map needs a path table with ue_x_m and "
    "ue_y_m; if this study has one, run it again"
)
NO_SIZES = "no agent learnt from sets of several sizes; sweep or vary training.trials"


def figures(
    results: Results,
    width_in: float | None = None,
    agents: Names = None,
    metric: Names = None,
    x: str | None = None,
    where: Where = None,
) -> dict[str, Figure]:
    """Figures by their files' names. With no `metric` and no `x`, they are the report's."""
    if width_in is not None:
        check_width(width_in)
    runs = chosen_runs(results, agents, where)
    view = View(results, runs)
    if not view.lines and (agents or metric or x or where):
        raise InputError(f"no trial of these runs of '{results.name}' has finished")
    scores = [_scored(view, name) for name in listed(metric)]
    if x is not None:
        found = dict(named(_against(view, x, scores)))
    elif scores:
        found = dict(named(curves(view, scores, is_asked=True)))
    else:
        found = dict(named_figures(view, Board(results, runs)))
    for figure in found.values():
        figure.set_label(f"{figure.get_label()}{where_note(where)}")
        if width_in is not None:
            fit_width(figure, width_in)
    return found


def _scored(view: View, name: str) -> Metric:
    metric = metric_named(name)
    if not any(map(metric.is_scored, view.lines)):
        raise InputError(f"none of these runs has a score for '{name}'{metric.why_unscored}")
    return metric


def _against(view: View, x: str, scores: list[Metric]) -> Iterator[tuple[str, Figure]]:
    keys = {key for line in view.lines for key in line.cells}
    if x not in (known := {*COSTS, "training_sweeps", "position", *keys}):
        raise InputError(f"'{x}' cannot be the x axis; {suggestion(x, known)}")
    if x == "position":
        if scores not in ([], [LOSS]):
            raise InputError("a map shows only the metric loss_db")
        if not (maps := list(loss_maps(view))):
            raise InputError(NO_MAP)
        yield from (("loss map", figure) for figure in maps)
        return
    for metric in scores or metrics_of(view.runs):
        if x in COSTS:
            yield against(metric, x), against_cost(view, metric, x)
        elif x == "training_sweeps":
            if not training_curves(view):
                raise InputError(NO_SIZES)
            yield against(metric, x), against_training(view, metric)
        else:
            linked = next((axis for axis in view.axes if x in axis), ())
            axis = (x, *(key for key in linked if key != x))
            lines = [line for line in view.lines if x in line.cells]
            if len({line.cells[x] for line in lines}) < 2:
                raise InputError(f"'{x}' cannot be the x axis, as these runs have one value of it")
            yield against(metric, x), against_axis(view, axis, lines, metric)
