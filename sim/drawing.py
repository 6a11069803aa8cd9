"""Drawing many trials' links, several at a time where they are small.

A small link costs little but Python's own time. Doing each job for several links in turn keeps its
code in the processor's cache, and like links then share each of NumPy's calls.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from time import perf_counter

from beamscout.sim.links.base import Link
from beamscout.sim.setup import Setup

MOST_TRIALS, MOST_SECONDS = 16, 0.01
"""What is drawn at once. The time bounds the links' memory, and changes none of their numbers."""


def drawn_ahead(
    setup: Setup, trials: Iterable[int], users: int
) -> Iterator[tuple[list[Link], float]]:
    """The first users' links in each trial, and the seconds that they took.

    The list is empty if a draw failed, or would run a user's code. The trial then draws its own,
    so that it alone fails.
    """
    numbers, count = iter(trials), 1
    while group := list(islice(numbers, count)):
        started, drawn = perf_counter(), [list[Link]() for _ in group]
        if not setup.channel.is_users:
            with suppress(Exception):
                drawn = [[setup.draw_link(trial, user) for user in range(users)] for trial in group]
                if not setup.blockage.rate_per_s:
                    type(drawn[0][0]).prepare([link for link in chain(*drawn) if link.holds_still])
        seconds = (perf_counter() - started) / len(group)
        count = min(2 * count, MOST_TRIALS, int(MOST_SECONDS / (seconds + 1e-9)) or 1)
        while drawn:
            yield drawn.pop(0), seconds
