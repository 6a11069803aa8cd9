"""The slots and the pairs from which a moving link's rates are worked out."""

from collections.abc import Iterable

import numpy as np

from beamscout.core.types import Floats, Ints

SAMPLES_PER_CYCLE = 8
"""A moving channel's rate is averaged over this many slots per cycle of its fastest fading…"""
RATE_SAMPLES = (16, 1024)
"""…within these bounds, per block."""
GENIE_INSTANTS = 4
"""On a moving channel, the genie chooses in each slot among the pairs that are best at this many
instants of a block, and on their average. The whole matrix in every slot would cost far more."""
GOLDEN_RATIO = (5**0.5 - 1) / 2


def sample_slots(start: int, stop: int, slot_s: float, change_hz: float) -> Ints:
    wanted = SAMPLES_PER_CYCLE * ((stop - start) * slot_s * change_hz)
    count = int(min(max(wanted, RATE_SAMPLES[0]), RATE_SAMPLES[1], stop - start))
    # Too few evenly spaced samples could all fall on one phase of the fading.
    within = (np.arange(count) * GOLDEN_RATIO) % 1 if wanted > count else 0.5
    return start + ((np.arange(count) + within) * ((stop - start) / count)).astype(int)


def genie_instants(slots: Ints) -> Ints:
    return slots[np.arange(GENIE_INSTANTS) * (len(slots) - 1) // (GENIE_INSTANTS - 1)]


def genie_pairs(matrices: Iterable[Floats], shape: tuple[int, int]) -> list[tuple[int, int]]:
    """The best pair of each SNR matrix, and of their sum."""
    total, best = np.zeros(shape), set()
    for matrix in matrices:
        total += matrix
        best.add(int(matrix.argmax()))
    return [divmod(pair, shape[1]) for pair in best | {int(total.argmax())}]
