"""A partial scan beside its completion."""

import numpy as np
from matplotlib.figure import Figure

from beamscout.formats.scans.options import from_linear
from beamscout.report.figures.pair_image import draw_pairs, label_beams
from beamscout.report.style import Look, colour_bar, legend, new_figure
from beamscout.tools.completion import Completion

SHOWN_RANGE_DB = 60
MARKS = {"best pair": Look("#D55E00", "x", "none"), "sound next": Look("#D55E00", ".", "none")}


def heat_map(completion: Completion) -> Figure:
    """Power in dB over the beam pairs, with the best pair and those to sound next."""
    figure, panels = new_figure(2, panel_inches=(3.6, 3.2), sharey=True)
    frames = completion.readings, completion.matrix
    levels = [each.to_numpy() for each in frames]
    if completion.unit == "linear":
        levels = [from_linear(each, "db") for each in levels]
    if completion.unit == "loss_db":
        levels = [-each for each in levels]
    top = levels[1].max()
    bottom = max(levels[1].min(), top - SHOWN_RANGE_DB)
    ue_ids, bs_ids = list(completion.matrix.index), list(completion.matrix.columns)
    titles = "Sounded", f"Completed by {completion.agent}"
    for panel, level, text in zip(panels, levels, titles, strict=True):
        image = draw_pairs(panel, text, np.maximum(level, bottom), vmin=bottom, vmax=top)
        label_beams(panel, ue_ids, bs_ids)
    panels[1].set_ylabel("")
    # The first row is at the top, as it is in the file.
    panels[0].invert_yaxis()
    marked = [(completion.ue_beam, completion.bs_beam)], completion.next
    for pairs, look in zip(marked, MARKS.values(), strict=True):
        columns, rows = [bs_ids.index(bs) for _, bs in pairs], [ue_ids.index(ue) for ue, _ in pairs]
        panels[1].plot(columns, rows, **look.line)
    colour_bar(image, panels, "Power (dB)")
    legend(figure, MARKS)
    return figure
