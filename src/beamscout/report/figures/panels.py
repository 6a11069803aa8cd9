"""What the study's figures share: a panel for each group of runs, and points with intervals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from beamscout.report import style
from beamscout.report.figures import scales
from beamscout.report.grouping import spaced
from beamscout.report.metrics import Metric
from beamscout.report.view import Cells, Line, View
from beamscout.report.wording import cells_title, shown
from beamscout.study.analysis.intervals import Estimate

MAX_PANELS = 12
MAX_CONDITIONS = 3
MAX_MARKERS = 25
CROWDED_MARKERS = 10
"""About this many stand for the points of a line that has more than `MAX_MARKERS`."""
GENIE = "genie (best pair, no cost)"
INTERVALS = "_intervals"
"""The label of the bars that show some. Matplotlib keeps such a label out of legends."""
Drawing = Callable[[View, list[Line]], Figure]


def panelled(
    view: View,
    groups: Mapping[Cells, list[Line]],
    draw: Callable[[Axes, list[Line]], None],
    labels: tuple[str, str],
    caption: str,
    *,
    of: Metric | None = None,
    has_genie: bool = True,
) -> Figure:
    """A panel for each group, with axis labels and a legend. The caption is the figure's label.

    In a figure `of` one score, the legend lists the genie if it has that score, and the caption
    names the agents that do not.
    """
    unscored: list[str] = []
    if of is not None:
        scored = {cells: list(filter(of.is_scored, lines)) for cells, lines in groups.items()}
        if any(scored.values()):
            had, has = ({x.run.label for own in g.values() for x in own} for g in (groups, scored))
            unscored = [label for label in view.names if label in had - has]
            groups = {cells: lines for cells, lines in scored.items() if lines}
    chosen = spaced(list(groups), MAX_PANELS)
    figure, axes = style.new_figure(len(chosen), style.columns_for(len(chosen)))
    agents = {line.run.label for cells in chosen for line in groups[cells]}
    for panel, cells in zip(axes, chosen, strict=True):
        if lines := [line for line in groups[cells] if line.run.label in view.drawn]:
            draw(panel, lines)
        style.title(panel, cells_title(cells))
    style.label_edges(figure, style.wrapped(labels[0]), labels[1])
    if of is not None and of.most is None and scales.zoom(axes):
        caption += " The y axis does not start at 0."
    scales.heighten_for_slanted_names(figure)
    drawn = agents & view.drawn
    entries = {name: view.looks[label] for label, name in view.names.items() if label in drawn}
    if has_genie and of is not None and not np.isnan(of.of_genie(groups[chosen[0]])):
        entries[GENIE] = style.GENIE
    style.legend(figure, entries)
    note = shown(len(chosen), len(groups), "panels, evenly spaced")
    note += shown(len(drawn), len(agents), "agents")
    if any(bars.get_label() == INTERVALS for panel in axes for bars in panel.collections):
        caption += " Bars are 95% intervals."
    caption += f" There is no such score for {', '.join(unscored)}." * bool(unscored)
    return style.captioned(figure, caption, note)


def per_condition(
    view: View, applies: Callable[[Line], bool], most: int, draw: Drawing
) -> Iterator[Figure]:
    """A figure for each of a few conditions, of the `most` best agents to which it `applies`."""
    groups = [cells for cells, lines in view.conditions.items() if any(map(applies, lines))]
    for cells in spaced(groups, MAX_CONDITIONS):
        lines = list(filter(applies, view.conditions[cells]))
        figure = draw(view, lines[:most])
        if cells:
            style.heading(figure, cells_title(cells))
        note = shown(MAX_CONDITIONS, len(groups), "conditions, a figure each")
        note += shown(most, len(lines), "agents")
        yield style.captioned(figure, str(figure.get_label()), note)


def largest_training_note(view: View) -> str:
    """For the caption of a figure of `view.fully_trained`, if that leaves any run out."""
    return " Each agent has its largest training set." * (len(view.fully_trained) < len(view.lines))


def draw_points(
    panel: Axes, x: ArrayLike, estimates: Sequence[Estimate], look: style.Look, **line: Any
) -> None:
    """One agent's scores, with a bar for each 95% interval."""
    value, low, high = np.array(estimates).T
    crowded = len(value) > MAX_MARKERS
    every = len(value) // CROWDED_MARKERS if crowded and line.get("linestyle") != "none" else 1
    panel.plot(x, value, markevery=every, **look.line | line)
    alpha = line.get("alpha", 0.2 if crowded else 0.7)
    label = INTERVALS if np.isfinite(low).any() else ""
    panel.vlines(x, low, high, color=look.colour, linewidth=0.9, alpha=alpha, label=label)
