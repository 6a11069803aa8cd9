"""A matrix over the beam pairs, as an image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from beamscout.core.types import Floats
from beamscout.report import style
from beamscout.report.figures.scales import name_ticks

MAX_CELLS = 256
"""Along each axis. A larger matrix shows the most of each patch, so that no peak is lost."""
MAX_NAMES = 8


def draw_pairs(panel: Axes, title: str, matrix: Floats, **colours: Any) -> AxesImage:
    """Pair (u, i) is at the height u and at i across. NaN is left blank."""
    steps = [-(-size // MAX_CELLS) for size in matrix.shape]
    for axis, step in enumerate(steps):
        matrix = np.fmax.reduceat(matrix, np.arange(0, matrix.shape[axis], step), axis)
    height, width = np.multiply(matrix.shape, steps) - 0.5
    style.title(panel, title)
    panel.grid(False)
    extent = (-0.5, width, -0.5, height)
    return panel.imshow(
        matrix, aspect="auto", interpolation="none", origin="lower", extent=extent, **colours
    )


def label_beams(panel: Axes, ue_ids: Sequence[Any], bs_ids: Sequence[Any]) -> None:
    for which, label, ids in (("y", "UE beam", ue_ids), ("x", "BS beam", bs_ids)):
        axis = getattr(panel, f"{which}axis")
        axis.set_label_text(label)
        if list(ids) == list(range(len(ids))):
            axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            getattr(panel, f"set_{which}lim")(-0.5, len(ids) - 0.5)
        else:
            name_ticks(panel, [str(name) for name in ids], which, MAX_NAMES)
