"""Who gets the slots that carry no pilots."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from beamscout.sim.protocol.stations import Outcome

Pair = tuple[int, int]


class Spell(NamedTuple):
    """A stretch of a block in which one pair carries a user's data."""

    pair: Pair
    start: int
    stop: int
    slots: float
    """The user's share of the stretch."""


def data_spells(
    outcomes: list[Outcome], first: int, stop: int, pilots: list[tuple[int, int]]
) -> list[list[Spell]]:
    """Each user's data in the block from `first` up to `stop`.

    A user's new pair takes over when its alignment ends. Until then it has its `old_pair`, or no
    data.
    """
    kept = [outcome.old_pair for outcome in outcomes]
    if kept == [None]:
        # A lone user's pilots all come before its alignment ends.
        end = max(outcomes[0].end, first)
        return [[Spell(outcomes[0].pair, end, stop, stop - end)] if end < stop else []]
    ends = [min(max(outcome.end, first), stop) for outcome in outcomes]
    starts = [end if pair is None else first for end, pair in zip(ends, kept, strict=True)]
    totals, spells = data_slots(starts, stop, pilots), []
    for user, (outcome, pair, end) in enumerate(zip(outcomes, kept, ends, strict=True)):
        before = data_slots(starts, end, pilots)[user] if pair else 0.0
        old = [Spell(pair, first, end, before)] if pair and before else []
        after = totals[user] - before
        spells.append([*old, Spell(outcome.pair, end, stop, after)] if after > 0 else old)
    return spells


def data_slots(starts: list[int], stop: int, pilots: list[tuple[int, int]]) -> list[float]:
    """Each user's data slots in a block that ends at `stop`, given when each is aligned.

    A slot free of pilots is shared equally among the users that are aligned by then.

    >>> data_slots([10, 20], 100, [(0, 10), (10, 20)])
    [40.0, 40.0]
    """
    edges = sorted(min(start, stop) for start in starts)
    share_from = {stop: 0.0}
    for last, first in pairwise(sorted({*edges, stop}, reverse=True)):
        free = last - first
        earliest = max(bisect_left(pilots, (first,)) - 1, 0)
        for start, end in pilots[earliest : bisect_left(pilots, (last,))]:
            free -= max(0, min(end, last) - max(start, first))
        share_from[first] = share_from[last] + free / bisect_right(edges, first)
    return [share_from.get(start, 0.0) for start in starts]
