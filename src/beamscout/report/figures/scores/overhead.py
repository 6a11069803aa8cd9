"""A score against the pilots, the slots or the rounds that it cost."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.report import style
from beamscout.report.figures import panels, scales
from beamscout.report.grouping import grouped
from beamscout.report.keys import is_budget
from beamscout.report.metrics import Metric
from beamscout.report.view import Line, View, by_agent

COSTS = {
    "overhead": ("Overhead (% of exhaustive search's pilots)", "the pilots spent"),
    "slots": ("Mean slots", "the slots spent"),
    "rounds": ("Mean rounds", "the rounds of feedback"),
}
"""Each one's label for an axis, and its words for a caption."""


def against_cost(view: View, metric: Metric, cost: str) -> Figure:
    """A curve runs through an agent's budgets and variants or, failing those, its swept options."""
    choices = view.swept_keys - view.condition_keys
    budgets = {key for axis in view.axes if any(map(is_budget, axis)) for key in axis} & choices
    fixed = view.condition_keys | (choices - budgets if budgets else set())
    groups = grouped(view.fully_trained, lambda line: line.at(fixed))
    label, words = COSTS[cost]
    caption = metric.caption(words) + panels.largest_training_note(view)
    if any(_has_settings(own) for lines in groups.values() for own in by_agent(lines).values()):
        caption += (
            " Where an agent has several settings, its line joins those that no cheaper one beats"
            " on hit rate, and the rest are faint."
        )
    is_log = scales.spans_decades(
        _spent(list(filter(metric.is_scored, view.lines)) or view.lines, cost)
    )
    draw = partial(_draw, view, metric, cost, is_log)
    return panels.panelled(view, groups, draw, (label, metric.label), caption, of=metric)


def _draw(
    view: View, metric: Metric, cost: str, is_log: bool, panel: Axes, lines: list[Line]
) -> None:
    for label, repeated in by_agent(lines).items():
        # A swept option of one agent merely repeats the others' runs.
        own = list({line.run.key: line for line in repeated}.values())
        own.sort(key=lambda line: (_spent([line], cost), -line.scores["hit_rate"]))
        look = view.looks[label]
        joined, rest = _frontier(own) if _has_settings(own) else (own, [])
        panels.draw_points(panel, _spent(joined, cost), metric.of_each(joined), look)
        if rest:
            panels.draw_points(
                panel, _spent(rest, cost), metric.of_each(rest), look, linestyle="none", alpha=0.25
            )
        if own[0].run.is_exhaustive and len(own) == 1:
            _level(panel, metric.of(own[0])[0], look)
    _level(panel, metric.of_genie(lines), style.GENIE)
    scales.frame_scores(panel, metric)
    if is_log:
        style.log_scale(panel, "x")
    else:
        panel.set_xlim(left=-0.02 * panel.get_xlim()[1])


def _has_settings(own: list[Line]) -> bool:
    """Whether these runs of one agent differ in more than their budget."""
    return any(line.run.options != own[0].run.options for line in own)


def _frontier(cheapest_first: list[Line]) -> tuple[list[Line], list[Line]]:
    """The runs that hit as often as any cheaper one, and the rest."""
    kept, beaten = cheapest_first[:1], list[Line]()
    for line in cheapest_first[1:]:
        (kept if line.scores["hit_rate"] >= kept[-1].scores["hit_rate"] else beaten).append(line)
    return kept, beaten


def _spent(lines: list[Line], cost: str) -> list[float]:
    """If every trial of a run failed, what it was allowed, or the one round of its decision."""
    if cost == "overhead":
        return [100 * line.overhead for line in lines]
    allowed = [line.run.budget_slots if cost == "slots" else 1 for line in lines]
    spent = np.array([line.scores[cost] for line in lines])
    return np.where(np.isnan(spent), allowed, spent).tolist()


def _level(panel: Axes, value: float, look: style.Look) -> None:
    if np.isfinite(value):
        panel.axhline(value, color=look.colour, linestyle=look.dash, linewidth=0.9, zorder=1.5)
