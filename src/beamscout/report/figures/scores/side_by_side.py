"""The agents' scores side by side."""

import numpy as np
from matplotlib.figure import Figure

from beamscout.report import style
from beamscout.report.figures import scales
from beamscout.report.metrics import Metric
from beamscout.report.view import View
from beamscout.report.wording import shown


def agents_side_by_side(view: View, scores: list[Metric]) -> Figure:
    """For a study of one condition and one budget, where curves would be single points."""
    lines = [line for line in view.ranked(view.lines) if line.run.label in view.drawn][::-1]
    height = 0.75 + 0.24 * max(len(lines), 3)
    figure, axes = style.new_figure(len(scores), panel_inches=(3.3, height), sharey=True)
    for panel, metric in zip(axes, scores, strict=True):
        for place, line in enumerate(lines):
            (value, low, high), look = metric.of(line), view.looks[line.run.label]
            panel.plot([low, high], [place, place], color=look.colour, linewidth=0.9)
            panel.plot(value, place, **look.line)
        if np.isfinite(genie := metric.of_genie(lines)):
            panel.axvline(genie, color=style.GREY, linestyle=style.GENIE.dash, linewidth=0.9)
        panel.set_xlabel(metric.label)
        scales.frame_scores(panel, metric, "x")
    names = [style.wrapped(view.names[line.run.label], max_lines=2) for line in lines]
    axes[0].set_yticks(range(len(lines)), names, **style.LITERAL)
    axes[0].set_ylim(-0.6, len(lines) - 0.4)
    caption = "Each agent's scores."
    if any(np.isfinite(metric.of(line)[1]) for metric in scores for line in lines):
        caption += " Bars are 95% intervals."
    if any(np.isfinite(metric.of_genie(lines)) for metric in scores):
        caption += " A dotted line is the genie."
    return style.captioned(figure, caption, shown(len(lines), len(view.lines), "agents"))
