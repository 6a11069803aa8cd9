"""NumPy's `SeedSequence`, worked out for many trials at once.

NumPy takes a tenth of a small trial to hash the keys of its streams one at a time. The hash is
M. E. O'Neill's `seed_seq_fe`, whose output NumPy promises to keep.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence, SeedSequence

from beamscout.core.types import Array

TRIALS_AT_ONCE = 256
POOL_WORDS, STATE_WORDS = 4, 6
"""The 32-bit words that the hash keeps, and those that seed an SFC64 generator."""


class TrialSeed(ISpawnableSeedSequence):
    """Stands for `SeedSequence(seed, spawn_key=(trial, *key))`."""

    def __init__(self, seed: int, trial: int, *key: int) -> None:
        self._words = seed, trial, key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Array:
        if (n_words, dtype) != (STATE_WORDS // 2, np.uint64):
            return self._sequence.generate_state(n_words, dtype)
        seed, trial, key = self._words
        return _states(seed, trial - trial % TRIALS_AT_ONCE, key)[trial % TRIALS_AT_ONCE]

    def spawn(self, n_children: int) -> Any:
        return self._sequence.spawn(n_children)

    @cached_property
    def _sequence(self) -> SeedSequence:
        seed, trial, key = self._words
        return SeedSequence(seed, spawn_key=(trial, *key))


@lru_cache(maxsize=1024)
def _states(seed: int, first: int, key: tuple[int, ...]) -> Array:
    """The three 64-bit words of each trial from `first` on."""
    high, low = divmod(first, 2**32)
    trials = np.arange(low, low + TRIALS_AT_ONCE, dtype=np.uint32)[:, None]
    words: list[Array | int] = [trials, high, *key] if high else [trials, *key]
    pool = SeedSequence(seed).pool
    for place, word in enumerate(words, POOL_WORDS):
        hashed = _hashed(word, 0x43B0D7E5, 0x931E8875, place * POOL_WORDS, POOL_WORDS)
        pool = _folded(0xCA01F9DD * pool - 0x4973F715 * hashed)
    cycled = pool.take(range(STATE_WORDS), axis=1, mode="wrap")
    states = _hashed(cycled, 0x8B51F9DD, 0x58F38DED, 0, STATE_WORDS).astype("<u4").view("<u8")
    states.flags.writeable = False
    return states


def _hashed(words: Array | int, initial: int, factor: int, first: int, count: int) -> Array:
    """Each use of the hash has its own constant. These are `count` uses, along the last axis."""
    powers = [initial * pow(factor, use, 2**32) % 2**32 for use in range(first, first + count + 1)]
    constants = np.array(powers, np.uint32)
    return _folded((words ^ constants[:-1]) * constants[1:])


def _folded(words: Array) -> Array:
    return words ^ (words >> 16)
