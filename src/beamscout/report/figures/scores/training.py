"""A score against the size of the training set."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.report.figures import panels, scales
from beamscout.report.grouping import grouped
from beamscout.report.keys import TRAINING_SIZE, is_budget
from beamscout.report.metrics import Metric
from beamscout.report.view import Cells, Line, View, by_agent
from beamscout.report.wording import most


def training_curves(view: View) -> dict[Cells, list[Line]]:
    """The runs of each panel. In each, some agent learnt from sets of several sizes."""
    # A key that was swept together with the size cannot be held fixed.
    linked = {key for axis in view.axes if TRAINING_SIZE in axis for key in axis}
    budgets = {key for line in view.lines for key in line.variant if is_budget(key)}

    def curves(held: set[str]) -> dict[Cells, list[Line]]:
        groups = grouped(view.lines, lambda line: line.at(held - linked))
        return {
            cells: lines
            for cells, lines in groups.items()
            if any(len(set(map(_size, own))) > 1 for own in by_agent(lines).values())
        }

    # A varied budget has a panel for each of its values, unless it moves with the size.
    fixed = view.swept_keys | view.condition_keys
    return curves(fixed | budgets) or curves(fixed)


def against_training(view: View, metric: Metric) -> Figure:
    groups = training_curves(view)
    caption = metric.caption("the number of sweeps that each model learnt from")
    lines = [line for own in groups.values() for line in own]
    if not all(line.run.training_sweeps for line in lines):
        caption += " An agent that is not trained is a level line."
    if any(
        set(line.variant) - {TRAINING_SIZE} - set(dict(at)) for at in groups for line in groups[at]
    ):
        caption += f" At each point, an agent has the variant that gives it {most(view)}."
    labels = "Training sweeps", metric.label
    return panels.panelled(
        view, groups, partial(_draw, view, metric), labels, caption, of=metric, has_genie=False
    )


def _size(line: Line) -> int:
    return line.run.training_sweeps or 0


def _draw(view: View, metric: Metric, panel: Axes, lines: list[Line]) -> None:
    sizes = sorted(set(map(_size, lines)) - {0}) or [1]
    for label, own in by_agent(lines).items():
        best = view.best_at(own, _size)
        if untrained := best.pop(0, None):
            level = [metric.of(untrained)[0]] * 2
            panel.plot([sizes[0], sizes[-1]], level, **view.looks[label].line)
        if best:
            panels.draw_points(panel, list(best), metric.of_each(best.values()), view.looks[label])
    if len(sizes) > 1:
        scales.number_ticks(panel, TRAINING_SIZE, sizes)
    scales.frame_scores(panel, metric)
