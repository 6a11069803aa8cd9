"""The one seam to the channel: what these beam pairs give at these slots."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Array, Floats
from beamscout.sim.links.blockage import Fades
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver

KEPT_PAIRS = 2**22
"""Agents that share a link ask for the same instants, whose SNRs are kept up to this many."""


class Link(ABC):
    """One user's channel in one trial. Time is in slots from the trial's start."""

    jumps: Sequence[int]
    """The slots at which snapshots 1, 2, … take over."""
    max_rate: float | None

    @abstractmethod
    def read(self, burst: Burst, start: int, receiver: Receiver) -> Array:
        """The readings of a burst whose first slot is `start`, in a new array."""

    @abstractmethod
    def snr_matrix(self, slot: int) -> Floats:
        """Every pair's noise-free RSE, (UE beams, BS beams); NaN where a scan lacks the pair."""

    def sweep(self, slot: int, receiver: Receiver) -> Floats:
        """A reading of every pair at one instant, (UE beams, BS beams)."""
        return receiver.collected(receiver.energies(self.snr_matrix(slot)))

    def mean_rate(self, ue: int, bs: int, start: int, stop: int) -> float:
        """A pair's mean `spectral_efficiency` over the slots from `start` up to `stop`. A pair that
        a scan lacks counts as its weakest."""
        return self._sampled_rate(
            lambda snr: np.nanmin(snr) if np.isnan(snr[ue, bs]) else snr[ue, bs], start, stop
        )

    def genie_rate(self, start: int, stop: int) -> float:
        """The same mean for a genie that moves to the best pair as the channel changes."""
        return self._sampled_rate(lambda snr: np.fmax.reduce(snr, axis=None), start, stop)

    @property
    def holds_still(self) -> bool:
        """Whether one SNR matrix serves every slot."""
        return not self.jumps

    @classmethod
    def prepare(cls, links: Sequence[Self]) -> None:
        """Work out and keep the SNRs of one setup's links that hold still."""
        for link in links:
            link.snr_matrix(0)

    @property
    def clusters(self) -> int:
        """How many parts of the channel a blockage can fade on their own."""
        return 0

    def blocked_by(self, fades: Fades) -> "Link":
        """This link with its clusters faded. A kind of link that has none refuses."""
        raise InputError(f"blockage fades single paths, and a {type(self).__name__} has none")

    def _rate_parts(self, start: int, stop: int) -> Iterable[tuple[int, int]]:
        """Stretches of slots, each of which counts as its middle."""
        return stretches(start, stop, self.jumps)

    def _sampled_rate(self, snr_of: Callable[[Floats], Any], start: int, stop: int) -> float:
        total = 0.0
        for first, last in self._rate_parts(start, stop):
            snr = snr_of(self.snr_matrix((first + last) // 2))
            total += (last - first) * float(spectral_efficiency(snr, self.max_rate))
        return total / (stop - start)


def spectral_efficiency(snr: Floats | float, max_rate: float | None) -> Floats:
    """`log2(1 + SNR)` in bit/s/Hz, but no more than `max_rate`."""
    rate = np.log2(1 + snr)
    return np.minimum(rate, max_rate) if max_rate else rate


def first_slots(times_s: Floats, slot_s: float) -> list[int]:
    """The first slot at or after each instant. The slack forgives rounding in the division."""
    if not len(times_s):
        return []
    return [int(slot) for slot in np.ceil(np.asarray(times_s) / slot_s - 1e-6)]


def stretches(start: int, stop: int, cuts: Sequence[int]) -> Iterable[tuple[int, int]]:
    """The slots from `start` up to `stop`, split at each of the sorted `cuts` in between."""
    if not len(cuts):
        return [(start, stop)]
    inside = cuts[bisect_right(cuts, start) : bisect_left(cuts, stop)]
    return pairwise([start, *dict.fromkeys(inside), stop])
