"""Packing the pairs of highest priority into slots, each of which has one UE beam."""

import numpy as np

from beamscout.core.protocol import Probe
from beamscout.core.types import Array, Floats

PAIRS_AT_ONCE = 2**20
"""Millions of pairs are ranked in parts of this size, to bound the memory."""


def best_slots(priority: Floats, sounded: Array, slots: int, chains: int) -> Probe:
    """Give each slot the UE beam of the best pair that is left, and that beam's best pairs."""
    rows = np.argsort(-priority.max(axis=1, where=~sounded, initial=-np.inf), kind="stable")[:slots]
    ranked: Array = np.empty((len(rows), priority.shape[1]), np.int32)
    firsts: Floats = np.empty(ranked[:, ::chains].shape)
    step = max(1, PAIRS_AT_ONCE // priority.shape[1])
    for part in (slice(start, start + step) for start in range(0, len(rows), step)):
        left = np.where(sounded[rows[part]], -np.inf, priority[rows[part]])
        ranked[part] = np.argsort(-left, axis=1, kind="stable")
        firsts[part] = np.take_along_axis(left, ranked[part, ::chains], axis=1)
    row, turn = np.divmod(np.argsort(-firsts, axis=None, kind="stable")[:slots], firsts.shape[1])
    places = (turn[:, None] * chains + np.arange(chains)) % priority.shape[1]
    return Probe(rows[row], ranked[row[:, None], places])
