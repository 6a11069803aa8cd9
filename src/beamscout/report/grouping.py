"""Putting things in groups, and choosing a few where there is no room for all."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Name = TypeVar("Name", bound=Hashable)


def grouped(items: Iterable[Item], name_of: Callable[[Item], Name]) -> dict[Name, list[Item]]:
    groups: dict[Name, list[Item]] = {}
    for item in items:
        groups.setdefault(name_of(item), []).append(item)
    return groups


def packed(items: Sequence[Item], widths: Sequence[int], room: int) -> list[list[Item]]:
    """In order, as many to a group as fit the room, and at least one."""
    groups: list[list[Item]] = [[]]
    used = 0
    for item, width in zip(items, widths, strict=True):
        if groups[-1] and used + width > room:
            groups.append([])
            used = 0
        groups[-1].append(item)
        used += width
    return groups


def spaced(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` items, evenly spaced from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(place)] for place in places]
