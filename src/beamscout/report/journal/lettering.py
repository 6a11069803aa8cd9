"""Making a figure's text fit the room that it has, by measuring it. Lengths are in inches."""

import textwrap
from itertools import pairwise

import numpy as np
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

from beamscout.report.style import LITERAL

GAP_IN = 0.04
"""The least that is kept between two texts that stand side by side."""
LONGEST_UPRIGHT_IN = 1.3


def box_of(text: Text) -> Bbox:
    assert text.figure is not None
    return text.get_window_extent().transformed(text.figure.dpi_scale_trans.inverted())


def wrap(text: Text, room_in: float, max_lines: int | None = None) -> None:
    """Break the text into lines that are no longer than the room."""
    words = " ".join(text.get_text().split())
    text.set_text(words)
    letters = len(words)
    while words and letters > 1 and (length := _length(text)) > room_in:
        longest = max(map(len, text.get_text().splitlines()))
        letters = max(1, min(longest - 1, int(1.05 * longest * room_in / length)))
        text.set_text(textwrap.fill(words, letters, max_lines=max_lines, placeholder="…"))


def wrap_at_spaces(text: Text, room_in: float) -> bool:
    """Wrap it, and say whether that took three lines at most and broke no word."""
    words = text.get_text().split()
    wrap(text, room_in, max_lines=3)
    return text.get_text().split() == words


def wrap_names(axis: Axis, room_in: float) -> None:
    """Wrap those of an axis's tick labels that are too long."""
    places, labels = _shown(axis)
    if any(_length(label) > room_in for label in labels):
        for label in labels:
            wrap(label, room_in, max_lines=3)
        axis.set_ticks(places, [label.get_text() for label in labels], **LITERAL)


def separate_x_ticks(axis: Axis, length_in: float) -> None:
    """Crowded names are wrapped, or else set upright. What is still crowded is thinned."""
    places, labels = _shown(axis)
    if not any(label.get_rotation() for label in labels) and crowding(axis) <= 1:
        return
    names = [label.get_text() for label in labels]
    if not all(map(_is_number, names)):
        axis.set_ticks(places, names, rotation=0, ha="center", **LITERAL)
        labels = _shown(axis)[1]
        if all(wrap_at_spaces(label, length_in / len(names) - GAP_IN) for label in labels):
            axis.set_ticks(places, [label.get_text() for label in labels])
        else:
            axis.set_ticks(places, names, rotation=90)
            wrap_names(axis, LONGEST_UPRIGHT_IN)
    names, step = [label.get_text() for label in _shown(axis)[1]], 1
    while crowding(axis) > 1:
        step += 1
        axis.set_ticks(places[::step], names[::step], **LITERAL)


def crowding(axis: Axis) -> float:
    """How many times longer the axis would have to be for its tick labels to stand clear."""
    along, gap = (0, GAP_IN) if axis.axis_name == "x" else (1, 0.0)  # type: ignore[attr-defined]
    spans = sorted(sorted(box_of(label).get_points()[:, along]) for label in _shown(axis)[1])
    needs = (
        (np.ptp(first) + np.ptp(second) + 2 * gap) / max(sum(second) - sum(first), GAP_IN)
        for first, second in pairwise(spans)
    )
    return float(max(needs, default=0))


def keep_inside(text: Text, left_in: float, right_in: float) -> None:
    """Move a line of text left until it ends inside, and shorten it if that is not enough."""
    assert text.figure is not None
    if box_of(text).x1 > right_in:
        wrap(text, right_in - left_in, max_lines=1)
        shift = min(0, right_in - box_of(text).x1)
        moved = ScaledTranslation(shift, 0, text.figure.dpi_scale_trans)
        text.set_transform(text.get_transform() + moved)


def _shown(axis: Axis) -> tuple[list[float], list[Text]]:
    """The ticks that are in view, and their labels."""
    low, high = sorted(axis.get_view_interval())
    ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
    shown = [(place, label) for place, label in ticks if low <= place <= high and label.get_text()]
    return [place for place, _ in shown], [label for _, label in shown]


def _length(text: Text) -> float:
    box = box_of(text)
    return box.height if text.get_rotation() == 90 else box.width


def _is_number(text: str) -> bool:
    return set(text) <= set("0123456789.,e+-−")
