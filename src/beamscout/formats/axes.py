"""Arrays whose axes have names. Several axes may share one, and `None` is one of length 1."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from beamscout.core.types import Array

Name = TypeVar("Name", bound=str)


def positions(axes: Sequence[str | None], *names: str | None) -> list[int]:
    """Which axes have these names, in the names' order."""
    return [i for name in names for i, axis in enumerate(axes) if axis == name]


def length(name: str, axes: Sequence[str | None], shape: tuple[int, ...]) -> int:
    """That of all the axes with this name together, which is 1 if there is none."""
    return math.prod(shape[i] for i in positions(axes, name))


def arranged(values: Array, axes: Sequence[str | None], order: Sequence[str]) -> Array:
    """The array with exactly one axis for each name in `order`.

    >>> import numpy as np
    >>> arranged(np.zeros((4, 1, 3)), ["bs", None, "scan"], ["scan", "ue", "bs"]).shape
    (3, 1, 4)
    """
    lengths = [length(name, axes, values.shape) for name in order]
    return values.transpose(positions(axes, None, *order)).reshape(lengths)


def spread(names: Sequence[Name], shape: tuple[int, ...]) -> Iterator[list[Name | None]]:
    """Each way to lay the names over the axes, of which those of length 1 may go without one.

    >>> list(spread(["ue", "bs"], (1, 8, 1)))
    [[None, 'ue', 'bs'], ['ue', 'bs', None]]
    """
    ones, spare = [i for i, size in enumerate(shape) if size == 1], len(shape) - len(names)
    for unnamed in combinations(ones, spare) if spare >= 0 else ():
        in_turn = iter(names)
        yield [None if i in unnamed else next(in_turn) for i in range(len(shape))]
