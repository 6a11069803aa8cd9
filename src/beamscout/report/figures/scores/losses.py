"""The distribution of the loss."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.core.task import HIT_DB
from beamscout.report import style
from beamscout.report.figures import panels
from beamscout.report.view import Line, View
from beamscout.report.wording import best_settings_note

LOSS = "Loss against the best pair (dB)"
LOSS_TICKS_DB = (0, HIT_DB, 3, 10, 30, 60)
LEVELS_DB = np.r_[
    np.linspace(0, HIT_DB, 40, endpoint=False), np.geomspace(HIT_DB, LOSS_TICKS_DB[-1], 160)
]
"""Where the curves are evaluated, so that a figure's size does not grow with the study's."""
MARKER_GAP, MARKER_SHIFT = 40, 7
"""In levels. Each curve's markers start further on, so that curves which coincide all show."""


def loss_distribution(view: View) -> Figure:
    caption = "The share of alignments within each loss. A failure or a dead link never is."
    caption += best_settings_note(view)
    labels = (LOSS, "Alignments within that loss (%)")
    return panels.panelled(view, view.conditions, partial(_draw, view), labels, caption)


def loss_scale(panel: Axes, which: str) -> None:
    """Linear as far as a hit, and logarithmic beyond."""
    getattr(panel, f"set_{which}scale")("symlog", linthresh=HIT_DB, linscale=0.5)
    getattr(panel, f"set_{which}ticks")(LOSS_TICKS_DB, [f"{tick:g}" for tick in LOSS_TICKS_DB])
    getattr(panel, f"set_{which}lim")(-0.1, LOSS_TICKS_DB[-1] * 1.1)
    panel.minorticks_off()
    mark = panel.axvline if which == "x" else panel.axhline
    mark(HIT_DB, color=style.GREY, linewidth=0.6, zorder=1.5)


def _draw(view: View, panel: Axes, lines: list[Line]) -> None:
    for order, line in enumerate(lines):
        # A failed trial's loss is NaN and a dead block's is infinite, and both sort last.
        losses = np.sort(view.results.column(line.run, "loss_db"), axis=None)
        within = 100 * np.searchsorted(losses, LEVELS_DB, side="right") / len(losses)
        marked = (MARKER_SHIFT * order % MARKER_GAP, MARKER_GAP)
        look = view.looks[line.run.label].line
        panel.plot(LEVELS_DB, within, drawstyle="steps-post", markevery=marked, **look)
    loss_scale(panel, "x")
    panel.set_ylim(-3, 105)
