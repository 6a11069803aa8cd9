"""Keyed randomness, so that trial `t` has the same channel for every agent, SNR and budget."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    """The numbers are part of every result: add to them, and never renumber."""

    CHANNEL = 0
    AGENT = 1
    NOISE = 2
    NOISE_REDRAWS = 3
    SHARED_NORMAL = 4
    SHARED_GAMMA = 5
    SAMPLES = 6
    UE_ELEMENTS = 7
    BS_ELEMENTS = 8
    HEADING = 9
    BLOCKAGE = 10
    BEARING = 11
    UE_ORIENTATION = 20
    BS_ORIENTATION = 21
    POLARIZATION = 22
    REPORT_ERROR = 40


class Streams(dict[Purpose, np.random.Generator]):
    """One user's generators in one trial. Each is made on first use."""

    def __init__(self, seed: int, trial: int, user: int = 0) -> None:
        self.seed, self.trial, self.user = seed, trial, user

    def __missing__(self, purpose: Purpose) -> np.random.Generator:
        # All users face the same BS.
        user = 0 if purpose in (Purpose.BS_ELEMENTS, Purpose.BS_ORIENTATION) else self.user
        # These are the words of SeedSequence(seed, spawn_key=(trial, purpose, user)), which would
        # take a tenth of a small trial to assemble them itself.
        seed, trial = divmod(self.seed, 2**32)[::-1], divmod(self.trial, 2**32)[::-1]
        words = [*seed, 0, 0, *(trial if trial[1] else trial[:1]), purpose, user]
        self[purpose] = np.random.Generator(np.random.SFC64(np.array(words, np.uint32)))
        return self[purpose]
