"""The order of names that hold numbers, such as `beam-2`, `az-30` or `7.5deg`."""

import math
import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import zip_longest

from beamscout.formats.tables.dialect import REAL

WORD = r"(?<![^\W\d_])[^\W\d_]+"
SIGN = r"(?:[−+]|(?<![^\W_])-)"
"""One that is a sign whatever the other names are."""
ANGLE = r"(?i)az|azim(uth)?|el|elev(ation)?|zen(ith)?|ang(le)?|pan|tilt|theta|phi|[θφϕ]|deg|rad"

Key = tuple[float, tuple[str | Decimal, ...]]


def natural_order(text: str, signed: Collection[str] = (), decimals: bool = False) -> Key:
    """A key that sorts numbers by value, and then names with `b2` before `b10`.

    A dash after one of the words `signed` is a minus sign. With `decimals`, `7.25` is one number.
    """
    value = float(_plain(text)) if REAL.fullmatch(text) else math.inf
    text = re.sub(rf"({WORD})-(?=\d)", lambda at: at[1] + "−" * (at[1] in signed), text)
    fraction = r"(?:[.,]\d+)?" if decimals else ""
    parts = re.split(rf"({SIGN}?\d+{fraction})", text)
    return value, tuple(Decimal(_plain(part)) if i % 2 else part for i, part in enumerate(parts))


class NameOrder:
    """Some names, read in their likeliest sense.

    A dash after a word is a minus sign if another number follows that word without one. A point is
    a decimal point among angles or signed numbers, and otherwise separates two numbers.

    >>> NameOrder(["az10", "az-10", "az-30"]).indices, NameOrder(["b-2", "b-10", "b-1"]).indices
    ([2, 1, 0], [2, 0, 1])
    """

    def __init__(self, names: Iterable[object]) -> None:
        self.names = [str(name) for name in names]
        text = "\n".join(self.names)
        dashed, bare = (set(re.findall(rf"({WORD}){sign}\d", text)) for sign in ("-", r"\+?"))
        self._signed = dashed & bare
        self._angles = {word for word in re.findall(WORD, text) if re.fullmatch(ANGLE, word)}
        self._decimals = bool(self._signed or self._angles or re.search(rf"{SIGN}\d|°", text))
        self._keys = [natural_order(name, self._signed, self._decimals) for name in self.names]
        self.indices = _order(self._keys)
        """These sort the names."""

    def sorted(self) -> list[str]:
        return [self.names[index] for index in self.indices]

    def doubt(self) -> str | None:
        """Why the names could as well be in another order, if they could."""
        if self._is_reordered(self._angles, self._decimals):
            return "the dash before a number could be a hyphen or a minus sign"
        if self._is_reordered(self._signed, decimals=True):
            return "the mark between two numbers could be a decimal point or a separator"
        return None

    def differ_in_one_part(self) -> bool:
        columns = zip_longest(*(parts for _, parts in self._keys))
        return sum(len(set(column)) > 1 for column in columns) == 1

    def _is_reordered(self, signed: Collection[str], decimals: bool) -> bool:
        """A sense in which two names would have the same numbers is not the one that was meant."""
        keys = [natural_order(name, signed, decimals) for name in self.names]
        return len(set(keys)) == len(keys) and _order(keys) != self.indices


def _order(keys: list[Key]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _plain(number: str) -> str:
    return number.replace("−", "-").replace(",", ".")
