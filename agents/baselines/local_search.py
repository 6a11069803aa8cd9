"""The control for verifying rounds, which has the same feedback and no model."""

import numpy as np
from pydantic import Field

from beamscout.agents.measurement.noise import noise_floor
from beamscout.agents.sounding.verifying import Verifying
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints


class LocalSearch(Verifying):
    """Sound a pattern, then the neighbours of strong readings, and answer with the strongest.

        priority = smooth(√(SNR + s²) − s)

    `SNR` is what a pair read above the noise floor, or 0 if it was not sounded, and `s` is
    `root_offset`. Smoothing passes each priority on to the neighbouring pairs, and a round sounds
    the highest that are left. It follows no paper: it is the control for learners that verify.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 16}, "link": {"snr_db": 20}}
    >>> keys = {"seed": 1, "trials": 5, "budget": {"slots": 32}, "agents": ["local_search"]}
    >>> beamscout.run(link | keys, workers=1).summary["hit_rate"].item()
    1.0
    """

    verify_rounds: int = Field(5, ge=0, le=1000)
    """The rounds of feedback after the pattern. Each sounds the neighbours of strong readings."""
    verify_share: float = Field(0.25, gt=0, lt=1)
    """The share of the budget that those rounds get."""
    root_offset: float = Field(0.5, ge=0, le=1000)
    """A reading's priority is `√(SNR + s²) − s`, with this `s`. It is linear near the noise floor,
    so that noise averages out between neighbours."""

    def priority(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        snr = rse / noise_floor(task, rse) - 1
        amplitudes, offset = np.zeros(task.shape), self.root_offset
        amplitudes[tuple(pairs.T)] = np.sqrt(np.maximum(snr + offset**2, 0)) - offset
        return amplitudes
