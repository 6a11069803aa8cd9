"""Text that stands inside the panels, such as a leaderboard's numbers. Lengths are in inches."""

from matplotlib.axes import Axes
from matplotlib.text import Text

from beamscout.report.journal.lettering import GAP_IN, box_of, keep_inside

MOST_SHARE = 0.8
"""Of a panel's width: the most that its data gives up to columns of numbers."""


def keep_columns(panels: list[Axes], drawn_in: float, now_in: float) -> None:
    """Columns at the right of a narrowed panel keep their widths, and its data makes room."""
    numbers = [text for panel in panels for text in _at_right(panel)]
    if not numbers or now_in >= drawn_in:
        return
    for text in numbers:
        text.set_x(1 - (1 - text.get_position()[0]) * drawn_in / now_in)
    taken_in = GAP_IN + max((1 - x.get_position()[0]) * now_in + box_of(x).width for x in numbers)
    stretch = (1 - taken_in / drawn_in) / (1 - min(taken_in / now_in, MOST_SHARE))
    # All are read first, since panels may share their limits.
    for panel, limits in [(panel, panel.get_xlim()) for panel in panels]:
        scale = panel.xaxis.get_transform()
        left, right = scale.transform(limits).ravel()
        panel.set_xlim(*scale.inverted().transform([left, left + stretch * (right - left)]).ravel())


def keep_headings(panel: Axes, left_in: float) -> None:
    """A heading that is too long for its row spreads left, over the margin as far as `left_in`."""
    assert panel.figure is not None
    start_in, end_in = panel.bbox.intervalx / panel.figure.dpi
    numbers = _at_right(panel)
    for text in (text for text in panel.texts if text not in numbers):
        in_row = [x for x in numbers if x.get_position()[1] == text.get_position()[1]]
        keep_inside(text, left_in, min([end_in, *(box_of(x).x0 - 2 * GAP_IN for x in in_row)]))
        if box_of(text).x0 < start_in:
            panel.spines["left"].set_visible(False)


def _at_right(panel: Axes) -> list[Text]:
    across = panel.get_yaxis_transform()
    return [
        text
        for text in panel.texts
        if text.get_horizontalalignment() == "right" and text.get_transform() is across
    ]
