"""The limits and the ticks of a panel's axes."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from beamscout.report import style
from beamscout.report.journal.lettering import box_of
from beamscout.report.metrics import Metric

MAX_TICKS = 24
LEAST_TICK_GAP = 1 / 8
"""Of the axis: swept values that are this far apart each get a tick."""
LEVEL_LETTERS, LONE_PANEL_LETTERS = 36, 60
"""The letters that fit side by side under a panel. Names that take more are slanted."""
SLANTED_TICKS = 12
"""More names than this are set upright."""
ZOOM_FROM = 2 / 3
"""An axis leaves out 0 where its least score is more than this share of its greatest."""
LOG_FROM = 8
"""An axis is logarithmic where its largest value is this many times its smallest."""


def frame_scores(panel: Axes, metric: Metric, which: str = "y") -> None:
    """Scores start at 0, and shares end at their most."""
    highest = getattr(panel.dataLim, f"{which}max")
    top = metric.most or (highest if 0 < highest < np.inf else 1.0)
    getattr(panel, f"set_{which}lim")(-0.03 * top, 1.05 * top)


def heighten_for_slanted_names(figure: style.PanelFigure) -> None:
    """They would otherwise take their room from the panels."""
    slanted = [x for x in figure.panels[0].get_xticklabels() if x.get_rotation()]
    names_in = max((box_of(name).height for name in slanted), default=0)
    rows = math.ceil(len(figure.panels) / figure.columns)
    figure.set_figheight(figure.get_figheight() + rows * names_in)


def zoom(axes: list[Axes]) -> bool:
    """Scores that would all crowd at the top of their panels get one axis that just holds them."""
    low, high = min(x.dataLim.ymin for x in axes), max(x.dataLim.ymax for x in axes)
    if not ZOOM_FROM * high < low < high:
        return False
    margin = max(0.08 * (high - low), 0.005 * high)
    for panel in axes:
        panel.set_ylim(low - margin, high + margin)
    return True


def spans_decades(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) >= LOG_FROM * min(values)


def number_ticks(panel: Axes, key: str, numbers: Sequence[float]) -> None:
    """For two or more values of a key, in rising order."""
    is_even = np.allclose(np.diff(numbers), numbers[1] - numbers[0])
    is_log = spans_decades(numbers) and not is_even and not key.endswith(("_db", "_dbm"))
    if is_log:
        style.log_scale(panel, "x")
    gaps = np.diff(np.log(numbers) if is_log else numbers)
    if gaps.min() >= LEAST_TICK_GAP * gaps.sum():
        panel.set_xticks(numbers, [f"{number:g}" for number in numbers])


def name_ticks(panel: Axes, names: Sequence[str], which: str = "x", most: int = MAX_TICKS) -> None:
    """Categories at 0, 1, 2…, named as often as there is room for."""
    places = range(0, len(names), -(-len(names) // most))
    texts = [style.wrapped(names[place], 28, 2) for place in places]
    room = LEVEL_LETTERS if len(panel.figure.axes) > 1 else LONE_PANEL_LETTERS
    crowded = which == "x" and len(texts) * max(map(len, texts)) > room
    is_upright = len(texts) > SLANTED_TICKS
    slant = {"rotation": 90, "ha": "center"} if is_upright else {"rotation": 35, "ha": "right"}
    getattr(panel, f"set_{which}ticks")(
        places, texts, **(slant if crowded else {}), **style.LITERAL
    )
    getattr(panel, f"set_{which}lim")(-0.5, len(names) - 0.5)
