"""Scores against a swept key, or against an agent's variants."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.report import style
from beamscout.report.figures import panels, scales
from beamscout.report.grouping import grouped
from beamscout.report.keys import TRAINING_SIZE, Axis, is_budget
from beamscout.report.metrics import Metric
from beamscout.report.view import Line, View, by_agent
from beamscout.report.wording import cell_text, key_label, most

DODGE = 0.6
"""The share of a category's width over which the agents stand side by side."""


def other_axes(view: View) -> dict[Axis, list[Line]]:
    """What was swept or varied besides the budget, and the runs that it applies to."""
    varied = grouped(view.lines, lambda x: tuple(key for key in x.variant if not is_budget(key)))
    swept = {axis: view.lines for axis in view.axes if not all(map(is_budget, axis))}
    found = swept | {axis: lines for axis, lines in varied.items() if axis not in swept}
    # An interrupted study may have reached only one value of a swept key.
    return {axis: lines for axis, lines in found.items() if len({x.at(axis) for x in lines}) > 1}


def against_axis(view: View, axis: Axis, lines: list[Line], metric: Metric) -> Figure:
    values = list(dict.fromkeys(line.at(axis) for line in lines))
    numbers: list[Any] = [dict(cells)[axis[0]] for cells in values]
    is_numeric = len(set(numbers)) == len(values) > 1 and {*map(type, numbers)} <= {int, float}
    places = dict(zip(values, numbers if is_numeric else range(len(values)), strict=True))

    def place(line: Line) -> float:
        return places[line.at(axis)]

    def draw(panel: Axes, shown: list[Line]) -> None:
        agents = by_agent(shown)
        for order, (agent, own) in enumerate(agents.items()):
            best = view.best_at(own, place)
            x, estimates = np.array(list(best), float), metric.of_each(best.values())
            if is_numeric:
                panels.draw_points(panel, x, estimates, view.looks[agent])
            else:
                x += DODGE * ((order + 0.5) / len(agents) - 0.5)
                panels.draw_points(panel, x, estimates, view.looks[agent], linestyle="none")
        points = grouped(sorted(shown, key=place), place)
        x, genie = np.array(list(points)), [metric.of_genie(at) for at in points.values()]
        if is_numeric:
            panel.plot(x, genie, **style.GENIE.line)
            scales.number_ticks(panel, axis[0], sorted(numbers))
        else:
            panel.hlines(genie, x - 0.4, x + 0.4, style.GREY, linestyles="dotted")
            scales.name_ticks(panel, [", ".join(cell_text(c) for _, c in at) for at in values])
        scales.frame_scores(panel, metric)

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
    groups = grouped(lines, lambda line: line.at(fixed))
    return panels.panelled(view, groups, draw, (label, metric.label), caption, of=metric)
