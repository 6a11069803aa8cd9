"""How a text table spells its cells, numbers and column names."""

import csv
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

SEPARATORS = "\t;, "
"""Where two explain a file equally well, the earlier is taken."""
SAMPLE_LINES = 100
SAMPLE_CHARACTERS = 2_000
_DIGITS = r"(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?"
REAL = re.compile(rf"[-+−]?{_DIGITS}")
DEGREE_SIGN = re.compile(r"(?<=[\d.]) ?[°º˚]$")
"""After an angle. Keyboards offer the other two in its place."""
COMPLEX = re.compile(rf"\(?({REAL.pattern} ?[-+−] ?)?{REAL.pattern}[ij]\)?")
GAP = re.compile(r"nan|#?n/?a|null|none|-?inf", re.I)
FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")
SUFFIXES = re.compile(r"[\W_]+(s|ms|us|ns|sec|deg|degrees|rad|db|dbm|id|idx|index)\W*$", re.I)
"""Units and the like. A name that differs from a known one only in these was meant as that one."""
MISSPELT_ABOVE = 0.75
"""The similarity of two four-letter words that differ in one letter."""
STEM_MISSPELT_ABOVE = 0.8
"""That of five-letter words: without the unit, `tile` is too near to `time_s`."""
SHORTEST_STEM = 4


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str

    @classmethod
    def of(cls, lines: list[str], separators: str = SEPARATORS) -> "Dialect":
        """The separator that yields the most numbers, and the decimal mark of those numbers."""
        spread = lines[:SAMPLE_LINES] + lines[SAMPLE_LINES :: max(1, len(lines) // SAMPLE_LINES)]
        sample = [line[:SAMPLE_CHARACTERS] for line in spread]
        numbers = {separator: cls(separator, ".")._numbers(sample) for separator in separators}
        # With no number at all, the header's separator still gives the better message.
        separator = max(
            separators,
            key=lambda each: (len(numbers[each]), not numbers[each] and each in "".join(sample)),
        )
        marks = "".join(numbers[separator])
        return cls(separator, "," if marks.count(",") > marks.count(".") else ".")

    def _numbers(self, lines: list[str]) -> list[str]:
        """Those in the table. Beside a single column, a number in a title must not count."""
        rows: list[list[str]] = [next(self.rows([line]), []) for line in lines]
        alone = [row[0] for row in rows if len(row) == 1 and is_number(row[0])]
        among = [row for row in rows if len(row) > 1 and any(map(is_number, row))]
        if len(alone) > len(among) and all(is_word(row[0]) for row in among):
            return alone
        return [cell for row in rows for cell in row if is_number(cell)]

    def rows(self, lines: Iterable[str]) -> Any:
        """A `csv.reader` of these lines."""
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def plain(self, cell: str) -> str:
        """A number's text as Python spells it. The other decimal mark makes it no number."""
        marks = {",": ".", ".": ","} if self.decimal == "," else {}
        return without_degree_sign(cell).translate(str.maketrans({"−": "-", "_": "?", **marks}))


def is_number(cell: str) -> bool:
    return bool(REAL.fullmatch(without_degree_sign(cell)) or COMPLEX.fullmatch(cell.strip()))


def without_degree_sign(cell: str) -> str:
    return DEGREE_SIGN.sub("", cell.strip())


def is_word(cell: str) -> bool:
    """Whether a cell is a name, and not a number or a gap, however badly written."""
    is_failed = GAP.fullmatch(cell.strip()) or FORMULA_ERROR.fullmatch(cell.strip())
    return any(map(str.isalpha, cell)) and not is_number(cell) and not is_failed


def name_key(name: str) -> str:
    """What counts in a column's name: `Gain (dB)` is `gain_db`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def trimmed(items: list[Any]) -> list[Any]:
    """Cells, or rows, without the empty ones that a spreadsheet leaves at the end."""
    while items and not items[-1]:
        items.pop()
    return items


def complex_of(plain: str) -> complex:
    """A complex number as NumPy, pandas or MATLAB writes it."""
    return complex(plain.replace(" ", "").replace("+-", "-").replace("i", "j"))


def meant_as(name: str, known: Collection[str]) -> str | None:
    """The known name that `name` seems to misspell, to shorten, or to give in another unit."""
    by_key, by_stem = ({key(each): each for each in known} for key in (name_key, _stem))
    stem = _stem(name)
    shortened = [each for each in by_stem if len(stem) >= SHORTEST_STEM and each.startswith(stem)]
    if stems := shortened or get_close_matches(stem, by_stem, n=1, cutoff=STEM_MISSPELT_ABOVE):
        return by_stem[stems[0]]
    keys = get_close_matches(name_key(name), by_key, n=1, cutoff=MISSPELT_ABOVE)
    return by_key[keys[0]] if keys else None


def _stem(name: str) -> str:
    return name_key(SUFFIXES.sub("", name))
