"""A link whose paths are clusters of rays."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from beamscout.core.types import Array, Floats
from beamscout.sim.links.base import KEPT_PAIRS, Link, first_slots, stretches
from beamscout.sim.links.clustered.response import (
    TapResponse,
    is_plain,
    plain_snr_matrix,
    suits_elements,
)
from beamscout.sim.links.path_link import PathLink
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver

RATE_INSTANTS = 8
"""A moving link's rates are sampled at this many instants of a block. Hundreds of rays make each
instant costly, and they fade at random, so that few instants bring noise but no bias."""


@dataclass
class ClusteredLink(PathLink):
    response_kind = TapResponse

    block_slots: int = 1
    age_slots: int = 0
    """Pilots meet the channel as it was this long ago. Data and scores meet it as it is."""
    extend: Callable[[float], None] | None = None
    """Lays a moving UE's track up to a time in seconds."""
    laid_slots: int = 0
    """How far it is laid. An alignment that outlasts its trial needs more."""
    _matrices: dict[tuple[int, int], Floats] = field(default_factory=dict, init=False)

    def read(self, burst: Burst, start: int, receiver: Receiver) -> Array:
        self._lay_track(start + len(burst))
        return super().read(burst, start - self.age_slots, receiver)

    def sweep(self, slot: int, receiver: Receiver) -> Floats:
        return super().sweep(slot - self.age_slots, receiver)

    def snr_matrix(self, slot: int) -> Floats:
        self._lay_track(slot)
        fade = bisect_right(self.fades.slots, slot) if self.fades else 0
        state = slot if self._moves else bisect_right(self.jumps, slot), fade
        if (matrix := self._matrices.get(state)) is None:
            matrix = self._new_snr_matrix(slot)
            if len(self._matrices) * matrix.size > KEPT_PAIRS:
                self._matrices.clear()
            self._matrices[state] = matrix
        return matrix

    def mean_rate(self, ue: int, bs: int, start: int, stop: int) -> float:
        return (Link if self._moves else PathLink).mean_rate(self, ue, bs, start, stop)

    def genie_rate(self, start: int, stop: int) -> float:
        return (Link if self._moves else PathLink).genie_rate(self, start, stop)

    def _lay_track(self, slot: int) -> None:
        if self.extend and slot > self.laid_slots:
            self.laid_slots = 2 * slot
            self.extend(self.laid_slots * self.slot_s)
            self.jumps = first_slots(self.propagation.jumps_s, self.slot_s)

    def _rate_parts(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Even parts of a block, which a blockage cuts where it falls."""
        step = -(-self.block_slots // RATE_INSTANTS)
        for steady in stretches(start, stop, self.fades.slots if self.fades else []):
            yield from stretches(*steady, range(0, stop, step))

    def _new_snr_matrix(self, slot: int) -> Floats:
        """Between two plain panels, setting up a response would take as long as the sums do."""
        ue, bs = self.ue, self.bs
        if self.fades or not (is_plain(ue) and is_plain(bs) and suits_elements(ue, bs, self._band)):
            return super().snr_matrix(slot)
        paths = self._paths(bisect_right(self.jumps, slot), slot)
        return self.settings.power * plain_snr_matrix(paths, ue, bs, self._band)
