"""A link made of measured scans."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beamscout.core.types import Array, Floats
from beamscout.sim.links.base import Link, stretches
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver


@dataclass(frozen=True, eq=False)
class ScanLink(Link):
    """A link whose scans each hold until the next. The last holds for ever."""

    scans: Floats
    jumps: Sequence[int]
    max_rate: float | None = None

    def read(self, burst: Burst, start: int, receiver: Receiver) -> Array:
        parts = [
            burst[first - start : stop - start].look_up(self.snr_matrix(first))
            for first, stop in stretches(start, start + len(burst), self.jumps)
        ]
        return receiver.quantised(np.concatenate(parts))

    def snr_matrix(self, slot: int) -> Floats:
        return self.scans[bisect_right(self.jumps, slot)]

    def sweep(self, slot: int, receiver: Receiver) -> Floats:
        return receiver.collected(receiver.quantised(self.snr_matrix(slot)))
