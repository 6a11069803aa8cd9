"""Keyed randomness, so that trial `t` has the same channel for every agent, SNR and budget."""

from enum import IntEnum
from typing import Any

import numpy as np

from beamscout.core.types import Floats
from beamscout.sim.seeding import TrialSeed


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


SHARED_BY_USERS = (Purpose.BS_ELEMENTS, Purpose.BS_ORIENTATION)
"""All users face the same BS."""


class Streams(dict[Purpose, np.random.Generator]):
    """One user's generators in one trial. Each is made on first use."""

    def __init__(self, seed: int, trial: int, user: int = 0) -> None:
        self.seed, self.trial, self.user = seed, trial, user
        self.spare_noise: tuple[Floats, Floats] | None = None
        """What the noise's streams have given already for the readings to come."""

    def __missing__(self, purpose: Purpose) -> np.random.Generator:
        user = 0 if purpose in SHARED_BY_USERS else self.user
        seed: Any = TrialSeed(self.seed, self.trial, int(purpose), user)
        self[purpose] = generator = np.random.Generator(np.random.SFC64(seed))
        return generator
