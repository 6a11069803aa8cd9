"""Scores against a swept key, or against an agent's variants."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.report import style
from beamscout.report.figures import panels
from beamscout.report.grouping import grouped
from beamscout.report.keys import TRAINING_SIZE, Axis, is_budget
from beamscout.report.metrics import Metric
from beamscout.report.view import Cells, Line, View, by_agent
from beamscout.report.wording import cell_text, key_label, most

DODGE = 0.6
"""The share of a category's width over which the agents stand side by side."""
LEAST_TICK_GAP = 1 / 8
"""Of the axis: swept values that are this far apart each get a tick."""


def other_axes(view: View) -> dict[Axis, list[Line]]:
    """What was swept or varied besides the budget, and the runs that it applies to."""
    varied = grouped(view.lines, lambda x: tuple(key for key in x.variant if not is_budget(key)))
    swept = {axis: view.lines for axis in view.axes if not all(map(is_budget, axis))}
    found = swept | {axis: lines for axis, lines in varied.items() if axis not in swept}
    # An interrupted study may have reached only one value of a swept key.
    return {axis: lines for axis, lines in found.items() if len({x.at(axis) for x in lines}) > 1}


def against_axis(view: View, axis: Axis, lines: list[Line], metric: Metric) -> Figure:
    values = list(dict.fromkeys(line.at(axis) for line in lines))
    numbers = [dict(cells)[axis[0]] for cells in values]
    is_numeric = len(set(numbers)) == len(values) > 1 and {*map(type, numbers)} <= {int, float}
    first, *linked = map(key_label, axis)
    label = ", ".join([first, *linked])
    if is_numeric and linked:
        label = f"{first}, with {', '.join(linked)}"
    fixed = (view.swept_keys | view.condition_keys) - set(axis)
    caption = metric.caption(", ".join(axis))
    if any(set(line.variant) - {*axis, *fixed, TRAINING_SIZE} for line in lines):
        caption += f" At each point, an agent has the variant that gives it {most(view)}."
    if TRAINING_SIZE not in axis:
        kept = set(view.fully_trained)
        lines = [line for line in lines if line in kept]
        caption += panels.largest_training_note(view)
    return panels.panelled(
        view,
        grouped(lines, lambda line: line.at(fixed)),
        partial(_draw, view, axis, values, is_numeric, metric),
        (label, metric.label),
        caption,
        of=metric,
    )


def _draw(
    view: View,
    axis: Axis,
    values: list[Cells],
    is_numeric: bool,
    metric: Metric,
    panel: Axes,
    lines: list[Line],
) -> None:
    places = {
        cells: float(dict(cells)[axis[0]] or 0) if is_numeric else n
        for n, cells in enumerate(values)
    }

    def by_place(some: list[Line]) -> dict[float, list[Line]]:
        return dict(sorted(grouped(some, lambda line: places[line.at(axis)]).items()))

    agents = by_agent(lines)
    for order, (label, own) in enumerate(agents.items()):
        points = by_place(own)
        x, best = (
            np.array(list(points), float),
            [view.ranked(rivals)[0] for rivals in points.values()],
        )
        if is_numeric:
            panels.draw_points(panel, x, metric.of_each(best), view.looks[label])
        else:
            x += DODGE * ((order + 0.5) / len(agents) - 0.5)
            panels.draw_points(panel, x, metric.of_each(best), view.looks[label], linestyle="none")
    points = by_place(lines)
    x, genie = np.array(list(points)), [metric.of_genie(at) for at in points.values()]
    if is_numeric:
        panel.plot(x, genie, **style.GENIE.line)
        _number_ticks(panel, axis[0], sorted(places.values()))
    else:
        panel.hlines(genie, x - 0.4, x + 0.4, style.GREY, linestyles="dotted")
        panels.name_ticks(panel, [", ".join(cell_text(c) for _, c in cells) for cells in values])
    panels.frame_scores(panel, metric)


def _number_ticks(panel: Axes, key: str, numbers: list[float]) -> None:
    is_even = np.allclose(np.diff(numbers), numbers[1] - numbers[0])
    is_log = panels.spans_decades(numbers) and not is_even and not key.endswith(("_db", "_dbm"))
    if is_log:
        style.log_scale(panel, "x")
    gaps = np.diff(np.log(numbers) if is_log else numbers)
    if gaps.min() >= LEAST_TICK_GAP * gaps.sum():
        panel.set_xticks(numbers, [f"{number:g}" for number in numbers])
