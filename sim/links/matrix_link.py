"""A link made of channel matrices: `g_k(f, w) = wᴴ·H_k·conj(f)`."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Complexes, Floats
from beamscout.sim.links.base import KEPT_PAIRS, Link, stretches
from beamscout.sim.links.pair_energies import WORKING_ENTRIES
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver


class MatrixResponse:
    """One instant's matrices, (1 or subcarriers, BS elements, UE elements), and both codebooks."""

    def __init__(self, matrices: Complexes, ue: Codebook, bs: Codebook, subcarriers: int) -> None:
        self.matrices, self.ue, self.bs, self.count = matrices, ue, bs, subcarriers

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        """`g_k` for the beams of a burst, (slots, chains, subcarriers)."""
        return self._gains(ue, bs).repeat(self.count // len(self.matrices), axis=-1)

    def modes(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, modes), whose sums of products are the subcarriers' mean products."""
        return self._gains(ue, bs) / len(self.matrices) ** 0.5

    def snr_matrix(self) -> Floats:
        """`mean_k |g_k|²` of every codebook pair, (UE beams, BS beams)."""
        ue, bs = self.ue.weights.conj(), self.bs.weights.conj().T
        snr = np.zeros((self.ue.size, self.bs.size))
        step = max(1, WORKING_ENTRIES // (self.ue.size * max(bs.shape)))
        for first in range(0, len(self.matrices), step):
            gains = ue @ self.matrices[first : first + step].swapaxes(1, 2) @ bs
            snr += (gains.real**2 + gains.imag**2).sum(axis=0)
        return snr / len(self.matrices)

    def _gains(self, ue: Array, bs: Array) -> Complexes:
        sent = self.ue.weights_of(ue) if ue.ndim == 1 else ue
        combiners = self.bs.weights_of(bs) if bs.ndim == 2 else bs
        count, elements, _ = self.matrices.shape
        at_bs = sent.conj() @ self.matrices.reshape(count * elements, -1).T
        return combiners.conj() @ at_bs.reshape(-1, count, elements).swapaxes(1, 2)


class MatrixLink(Link):
    """A link whose snapshots each hold until the next. The last holds for ever."""

    def __init__(
        self,
        response: Callable[[int], MatrixResponse],
        jumps: Sequence[int],
        max_rate: float | None = None,
    ) -> None:
        """`response` gives each snapshot. It may read a file, so it is asked only when needed."""
        self.jumps, self._response = jumps, lru_cache(maxsize=1)(response)
        self.max_rate = max_rate
        first, latest = self._response(0), self._response
        kept = lru_cache(maxsize=max(1, KEPT_PAIRS // (first.ue.size * first.bs.size)))
        self._snr_matrix = kept(lambda snapshot: latest(snapshot).snr_matrix())

    def matrices(self, slot: int) -> Complexes:
        """`√P·H_k` with the elements' errors: (1 or subcarriers, BS elements, UE elements)."""
        return self._response(bisect_right(self.jumps, slot)).matrices

    def read(self, burst: Burst, start: int, receiver: Receiver) -> Array:
        return np.concatenate(list(self._parts(burst, start, receiver)))

    def snr_matrix(self, slot: int) -> Floats:
        return self._snr_matrix(bisect_right(self.jumps, slot))

    def _parts(self, burst: Burst, start: int, receiver: Receiver) -> Iterator[Array]:
        for first, last in stretches(start, start + len(burst), self.jumps):
            steady = burst[first - start : last - start]
            if steady.is_codebook and receiver.takes_snrs(steady):
                yield receiver.energies(steady.look_up(self.snr_matrix(first)))
                continue
            response = self._response(bisect_right(self.jumps, first))
            widest = max(*response.matrices.shape[1:], burst.chains)
            step = max(1, WORKING_ENTRIES // (widest * max(response.count, burst.chains)))
            for at in range(0, len(steady), step):
                yield receiver.read(steady[at : at + step], response)
