"""What the paths' delays, and the beams' squint, do across the subcarriers."""

from functools import cached_property, lru_cache
from itertools import groupby, pairwise

import numpy as np

from beamscout.core.numerics.interpolation import TOLERANCE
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

    @staticmethod
    def shared(delay_s: Floats, band: Band, air_m: Floats | None) -> "Spectrum":
        """The last link's spectrum if it will do, as in every trial of a CDL channel."""
        if air_m is not None or delay_s.ndim > 1:
            return Spectrum(delay_s, band, air_m)
        return _of_delays(delay_s.astype(float, copy=False).tobytes(), band)

    @cached_property
    def tap_edges(self) -> Ints:
        """Where each tap begins, and where the last ends. A *tap* is a run of paths that differ in
        nothing across the band."""
        is_new = self.delay_s[1:] != self.delay_s[:-1]
        if self.air_m is not None:
            is_new |= self.air_m[1:] != self.air_m[:-1]
        return np.flatnonzero(np.concatenate([[True], is_new, [True]]))

    @cached_property
    def taps(self) -> "Spectrum":
        """The spectrum of one path of each tap."""
        return self.of(self.tap_edges[:-1])

    @cached_property
    def tap_runs(self) -> list[tuple[slice, slice]]:
        """The paths and the taps of each run of taps of one size."""
        edges, runs, first = self.tap_edges.tolist(), [], 0
        for _, run in groupby(stop - start for start, stop in pairwise(edges)):
            last = first + len(list(run))
            runs.append((slice(edges[first], edges[last]), slice(first, last)))
            first = last
        return runs

    def of(self, paths: Ints) -> "Spectrum":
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
        return (self.band.node_weights[:, None] * self.phasors).reshape(-1, self.subcarriers)

    @cached_property
    def pair_weights(self) -> Complexes:
        """What each of the `wave_pairs` adds to an energy, (..., energy nodes, pairs)."""
        paths, phasors = self.delay_s.shape[-1], self.phasors[..., None, :, :]
        (first, second), basis = wave_pairs(paths), self.band.energy_nodes.basis
        if self.band.reach and basis is None:
            weights = (self.phasors[..., first, :] * self.phasors.conj()[..., second, :]).mT
        else:
            weighted = phasors if basis is None else basis[:, None] * phasors
            weights = (weighted @ phasors.conj().mT)[..., first, second]
        weights[..., paths:] *= 2
        return weights / self.subcarriers

    @cached_property
    def modes(self) -> Complexes:
        """A narrow `V`, (..., terms, modes), with `mean_k |b·phasors_k|² = ‖b·V‖²` for any `b`."""
        if not self.has_few_terms:
            return self.term_phasors / np.sqrt(self.subcarriers)
        return _strong_modes(self.term_phasors / np.sqrt(self.subcarriers), NEGLIGIBLE_MODE)

    @cached_property
    def fewest_modes(self) -> Array:
        """As `modes`, for a job that is long enough to pay for narrowing them further."""
        return self._narrowed(self.modes)

    @cached_property
    def centre_phasors(self) -> Complexes:
        """Each path's phasor in the middle of the subcarriers."""
        return np.exp(self.delay_s * self.band.phase_slopes.mean())

    @cached_property
    def folded_modes(self) -> Array:
        """The modes of terms that were multiplied by `centre_phasors`, and then given to `fold`.

        About the band's middle, such a term's phasors are conjugates. Their real and imaginary
        parts together then give the same energies, so these modes are real, and half the work.
        """
        phasors = self.term_phasors.reshape(len(self.band.nodes.at), len(self.delay_s), -1)
        phasors = phasors * (self.centre_phasors.conj()[:, None] / self.subcarriers**0.5)
        fold(phasors, -1j)
        phasors[: len(phasors) // 2] /= 2
        phasors[(len(phasors) + 1) // 2 :] /= 2
        modes = phasors.reshape(-1, self.subcarriers)
        # Oxygen absorbs more on one side of the band than on the other.
        return self._narrowed(modes.real + modes.imag if self.air_m is None else modes)

    def _narrowed(self, modes: Array) -> Array:
        """A squint's modes need be no more exact than its interpolation."""
        least = TOLERANCE**2 if self.band.reach else NEGLIGIBLE_MODE
        if len(modes) < modes.shape[1]:
            return _strong_modes(modes, least)
        return modes @ _strong_vectors(modes.conj().T @ modes, least)[1]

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


def fold(by_node: Complexes, turn: complex = 1j) -> None:
    """Replace each two nodes that mirror each other in the band, along the first axis, by their
    sum and `turn` times their difference."""
    lower, upper = by_node[: len(by_node) // 2], by_node[::-1][: len(by_node) // 2]
    difference = lower - upper
    lower += upper
    np.multiply(difference, turn, out=upper)


def _strong_modes(modes: Array, least: float) -> Array:
    values, vectors = _strong_vectors(modes @ modes.conj().T, least)
    return vectors * np.sqrt(values)


def _strong_vectors(gram: Array, least: float) -> tuple[Floats, Array]:
    values, vectors = np.linalg.eigh(gram)
    kept = values > least * values[-1]
    return values[kept], vectors[:, kept]


@lru_cache(maxsize=1)
def _of_delays(delay_s: bytes, band: Band) -> Spectrum:
    return Spectrum(np.frombuffer(delay_s).copy(), band)


def _mix(by_term: Array, columns: Complexes) -> Complexes:
    if columns.ndim > 2:
        return by_term @ columns
    slots, chains, terms = by_term.shape
    return (by_term.reshape(slots * chains, terms) @ columns).reshape(slots, chains, -1)
