"""Exhaustive search: the reference that every other agent is measured against."""

from functools import lru_cache

import numpy as np

from beamscout.agents.base import Agent
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Ints


class Exhaustive(Agent):
    """Sound every pair once, and take the strongest reading. It is exempt from the budget."""

    def align(self, task: Task) -> Alignment:
        ue, bs = _raster(*task.shape, task.chains)
        rse = yield Probe(ue, bs)
        # Only a scan with gaps pays for a second pass over what may be millions of readings.
        strongest = rse.argmax()
        if np.isnan(rse.flat[strongest]):
            strongest = np.nan_to_num(rse, nan=-np.inf).argmax()
        return Decision(ue[strongest // task.chains], bs.flat[strongest])


@lru_cache(maxsize=1)
def _raster(ue_beams: int, bs_beams: int, chains: int) -> tuple[Ints, Ints]:
    """Row by row. Chains left over in a row's last slot start the row again."""
    slots_per_row = -(-bs_beams // chains)
    row = (np.arange(slots_per_row * chains) % bs_beams).reshape(slots_per_row, chains)
    return np.arange(ue_beams).repeat(slots_per_row), np.tile(row, (ue_beams, 1))
