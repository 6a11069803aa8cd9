"""What the paths' delays, and the beams' squint, do across the subcarriers."""

from functools import cached_property, lru_cache

import numpy as np

from beamscout.core.types import Array, Complexes, Floats, Ints
from beamscout.sim.antenna.steering import wave_pairs
from beamscout.sim.links.band import Band

NEGLIGIBLE_MODE = 1e-14
"""A mode this much weaker than the strongest is rounding error."""


class Spectrum:
    """Delays, (..., paths), on a band. A *term* is a path at one of the band's nodes."""

    def __init__(self, delay_s: Floats, band: Band, air_m: Floats | None = None) -> None:
        self.delay_s, self.band, self.air_m = delay_s, band, air_m
        self.subcarriers = len(band.frequencies_hz)
        terms = len(band.nodes.at) * delay_s.shape[-1]
        self.has_few_terms = delay_s.ndim == 1 and 0 < terms < self.subcarriers
        self._taps: dict[int, Spectrum | None] = {}

    @staticmethod
    def shared(delay_s: Floats, band: Band, air_m: Floats | None) -> "Spectrum":
        """The last link's spectrum if it will do, as in every trial of a CDL channel."""
        if air_m is not None or delay_s.ndim > 1:
            return Spectrum(delay_s, band, air_m)
        return _of_delays(delay_s.astype(float, copy=False).tobytes(), band)

    def taps(self, rays: int) -> "Spectrum":
        """The spectrum of one in each run of `rays` paths if they share a delay, or else this."""
        if rays > 1 and rays not in self._taps:
            is_shared = (self.delay_s == self.delay_s[::rays].repeat(rays)).all()
            self._taps[rays] = self.of(slice(None, None, rays)) if is_shared else None
        return self._taps.get(rays) or self

    def of(self, paths: Ints | slice) -> "Spectrum":
        """The spectrum of some of the paths at one instant."""
        air_m = None if self.air_m is None else self.air_m[paths]
        return Spectrum(self.delay_s[paths], self.band, air_m)

    @cached_property
    def phasors(self) -> Complexes:
        """`exp(−j2π·f_k·τ_p)`, and oxygen's slope across the band: (..., paths, subcarriers)."""
        phasors = np.exp(self.delay_s[..., None] * self.band.phase_slopes)
        if self.air_m is not None:
            phasors *= 10 ** (np.multiply.outer(self.air_m, self.band.excess_oxygen_db_per_m) / -20)
        return phasors

    @cached_property
    def term_phasors(self) -> Complexes:
        """What each term adds to each subcarrier at one instant, (terms, subcarriers)."""
        if not self.band.reach:
            return self.phasors
        basis = self.band.nodes.basis
        basis = np.eye(self.subcarriers) if basis is None else basis
        return (basis[:, None] * self.phasors).reshape(-1, self.subcarriers)

    @cached_property
    def correlation(self) -> Complexes:
        """The mean over the subcarriers of the product of two terms' phasors, (terms, terms)."""
        return self.term_phasors @ self.term_phasors.conj().T / self.subcarriers

    @cached_property
    def pair_weights(self) -> Complexes:
        """What each of the `wave_pairs` adds to an energy, (the band's energy nodes, pairs)."""
        first, second = wave_pairs(len(self.delay_s))
        weights: Array
        if self.band.reach:
            weights = (self.phasors[first] * self.phasors.conj()[second]).T / self.subcarriers
            if (basis := self.band.energy_nodes.basis) is not None:
                weights = basis @ weights
        else:
            weights = self.correlation[None, first, second]
        weights[:, len(self.delay_s) :] *= 2
        return weights

    @cached_property
    def modes(self) -> Complexes:
        """A narrow `V`, (..., terms, modes), with `mean_k |b·phasors_k|² = ‖b·V‖²` for any `b`."""
        if not self.has_few_terms:
            return self.term_phasors / np.sqrt(self.subcarriers)
        values, vectors = _strong_modes(self.correlation)
        return vectors * np.sqrt(values)

    @cached_property
    def fewest_modes(self) -> Complexes:
        """As `modes`, for a job that is long enough to pay for narrowing those of many terms."""
        modes = self.modes
        return modes if self.has_few_terms else modes @ _strong_modes(modes.conj().T @ modes)[1]

    def on_subcarriers(self, by_term: Complexes) -> Complexes:
        """From (slots, chains, terms) to (slots, chains, subcarriers)."""
        if not self.band.reach:
            return _mix(by_term, self.phasors)
        (slots, chains, _), (scales, basis) = by_term.shape, self.band.nodes
        by_node = by_term.reshape(slots, chains, len(scales), -1)
        if basis is None:
            return np.einsum("...ckp,...pk->...ck", by_node, self.phasors)
        if self.has_few_terms:
            return _mix(by_term, self.term_phasors)
        mixed = _mix(by_node.reshape(slots, chains * len(scales), -1), self.phasors)
        parts = mixed.view(float).reshape(slots, chains, len(scales), -1)
        return np.einsum("scnk,nk->sck", parts, basis.repeat(2, axis=1)).view(complex)

    def on_modes(self, by_term: Complexes) -> Complexes:
        """(slots, chains, modes), whose sums of products are the subcarriers' mean products."""
        if self.has_few_terms or not self.band.reach:
            return _mix(by_term, self.modes)
        return self.on_subcarriers(by_term) * self.subcarriers**-0.5


def _strong_modes(gram: Complexes) -> tuple[Floats, Complexes]:
    values, vectors = np.linalg.eigh(gram)
    kept = values > NEGLIGIBLE_MODE * values[-1]
    return values[kept], vectors[:, kept]


@lru_cache(maxsize=1)
def _of_delays(delay_s: bytes, band: Band) -> Spectrum:
    return Spectrum(np.frombuffer(delay_s).copy(), band)


def _mix(by_term: Array, columns: Complexes) -> Complexes:
    if columns.ndim > 2:
        return by_term @ columns
    slots, chains, terms = by_term.shape
    return (by_term.reshape(slots * chains, terms) @ columns).reshape(slots, chains, -1)
