"""Small tasks, and noiseless readings of them, for the tests of `scout`'s parts."""

import numpy as np

from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.task import End, Task

LINE = Codebook.dft(AntennaArray(1, 32))
PANEL = Codebook.dft(AntennaArray(3, 5))
DEFAULTS = ScoutParameters()


def measurements_of(ue, bs, phase_bits=None, chains=4, seed=3, parameters=DEFAULTS, **task):
    ends = End(ue, phase_bits=phase_bits), End(bs, chains, phase_bits=phase_bits)
    return Measurements(Task(*ends, 100, np.random.default_rng(seed), **task), parameters)


def sound(measurements, slots, read=lambda slots: np.ones(slots.pairs.shape)):
    """Record the slots, with `read(slots)` as their readings, and return them."""
    measurements.record(slots, read(slots))
    return slots


def patterns(measurements):
    """The recorded gains on each of the four axes, (readings, cells)."""
    gains = measurements.gains[:, : measurements.count].T
    return np.split(gains, measurements.first_row[1:-1], axis=1)
