"""A table in parts, each narrow enough for an upright sheet of A4 or Letter. Widths are in letters.

A browser would cut a wider table, or shrink the whole page to fit it.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from beamscout.report.grouping import packed

SHEET = 104
"""A4 inside its margins is 186 mm, and a digit of the widest common font takes 1.8 mm at 8 pt."""
PADDING = 2
MOST_FOR_NAMES = 68
"""The columns that name a row are in every part, and must leave room for some scores."""
LONGEST_WORD = 15
TEXT_LINE = 18
"""A column of sentences is given this much, so that it does not take a line for each word."""
AFTER_SECTION = re.compile(r"(?<=[a-z]\.)(?=[a-z])")
PIECE = re.compile(
    rf"\s*\S{{1,{LONGEST_WORD}}}(?!\S)|\s*\S{{1,{LONGEST_WORD - 1}}}[._/=-]|\s*\S{{{LONGEST_WORD}}}"
)


class Entry(NamedTuple):
    text: str
    number: float | None = None
    interval: str = ""


class Column(NamedTuple):
    title: str
    entries: list[Entry]

    @property
    def is_numeric(self) -> bool:
        return any(entry.number is not None for entry in self.entries)

    @property
    def width(self) -> int:
        texts = {entry.text for entry in self.entries}
        words = " ".join([self.title, *texts, *(entry.interval for entry in self.entries)])
        longest = max(len(piece.strip()) for piece in pieces(words))
        return PADDING + max(longest, min(TEXT_LINE, max(map(len, texts), default=0) // 2))


class Filter(NamedTuple):
    title: str
    options: list[str]
    chosen: list[int]
    """Each row's option."""


class Table(NamedTuple):
    parts: list[list[Column]]
    filters: list[Filter]
    rows: int
    total: int
    """How many rows there are, shown or not."""


def table_of(names: Sequence[Column], scores: Sequence[Column], total: int) -> Table:
    """`names` say whose row it is, and start with the agent. A reader can filter by each."""
    filters = [each for each in map(_filter, names) if len(each.options) > 1]
    if _width(names) > MOST_FOR_NAMES:
        names = [names[0], _as_one(names[1:])]
    parts = [[*names, *part] for part in _split(scores, SHEET - _width(names))]
    return Table(parts, filters, len(names[0].entries), total)


def pieces(text: str) -> list[str]:
    """A text, cut at every place where a line may end.

    >>> pieces("by motion.rotation_deg_per_s")
    ['by', ' motion.', 'rotation_deg_', 'per_s']
    """
    return [piece for part in AFTER_SECTION.split(text) for piece in PIECE.findall(part)]


def _split(columns: Sequence[Column], room: int) -> list[list[Column]]:
    """In order, in as few parts as fit, and with the widest of them as narrow as it can be."""
    widths = [column.width for column in columns]
    return min((packed(columns, widths, limit) for limit in range(1, room + 1)), key=len)


def _width(columns: Iterable[Column]) -> int:
    return sum(column.width for column in columns)


def _filter(column: Column) -> Filter:
    places: dict[str, int] = {}
    chosen = [places.setdefault(entry.text, len(places)) for entry in column.entries]
    return Filter(column.title, list(places), chosen)


def _as_one(columns: Sequence[Column]) -> Column:
    settings = ([f"{x.title} = {y.text}" * bool(y.text) for y in x.entries] for x in columns)
    rows = zip(*settings, strict=True)
    return Column("Settings", [Entry(", ".join(filter(None, row))) for row in rows])
