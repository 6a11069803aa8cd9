"""The noise-free response of beam pairs, without ever building the channel matrix.

`g_k(f, w) = √(P·N_ue·N_bs) · Σ_p α_p·exp(−j2π·f_k·τ_p)·(wᴴa_bs,p,k)·(fᴴa_ue,p,k)`

The beams' responses are worked out at the band's few nodes, and interpolated to the subcarriers.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beamscout.core.codebook import DftCodebook
from beamscout.core.types import Array, Complexes, Floats, Ints
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.steering import View
from beamscout.sim.antenna.wavefronts import Arrival, coupled_waves
from beamscout.sim.links.pair_energies import pair_energies
from beamscout.sim.links.spectrum import Spectrum
from beamscout.sim.paths import Paths
from beamscout.sim.protocol.burst import Burst

_NO_VIEWS: Sequence[View | None] = (None, None)


class Wavefronts(NamedTuple):
    """The paths whose directions and ranges the beams respond to."""

    paths: Paths
    basis: Floats | None = None
    """If they are given at a few nodes in time: each node's weight in each slot."""


class Response:
    """Some paths between two ports."""

    def __init__(
        self,
        gain: Complexes,
        spectrum: Spectrum,
        wavefronts: Wavefronts,
        panels: tuple[Panel, Panel],
        earlier: "Response | None" = None,
    ) -> None:
        """`gain` is all that multiplies each path's two `wᴴa`. A fade or a Doppler shift changes
        nothing else, so `earlier`'s tables may still hold."""
        self.gain, self.spectrum, self.band = gain, spectrum, spectrum.band
        self.wavefronts = wavefronts
        self.ue, self.bs, self._path_of = self._views(*panels, earlier)

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        """`g_k` for the beams of a burst, (slots, chains, subcarriers)."""
        return self.spectrum.on_subcarriers(self._by_term(ue, bs))

    def modes(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, modes), whose sums of products are the subcarriers' mean products."""
        return self.spectrum.on_modes(self._by_term(ue, bs))

    def snr_matrix(self) -> Floats:
        """`mean_k |g_k|²` of every codebook pair at one instant, (UE beams, BS beams)."""
        if (path_of := self._path_of) is None:
            return pair_energies(self.ue, self.bs, self.gain, self.spectrum)
        return pair_energies(self.ue, self.bs, self.gain[path_of], self.spectrum.of(path_of))

    def entries(self, burst: Burst) -> tuple[int, int]:
        """How much each slot of a burst adds to the largest array that reading it takes, and how
        much each instant of the wavefronts does."""
        spectrum, waves, nodes = self.spectrum, self.ue.waves.count, len(self.band.nodes.at)
        per_chain, per_instant = max(burst.chains, spectrum.subcarriers), 1
        if self.band.nodes.basis is not None and not spectrum.has_few_terms:
            per_chain = max(per_chain, spectrum.subcarriers * nodes)
        for end in (self.ue.waves, self.bs.waves):
            has_closed_form = isinstance(end.codebook, DftCodebook) and not end.needs_elements
            if end.codebook.array and not (has_closed_form and burst.is_codebook):
                elements = end.codebook.array.elements
                per_chain = max(per_chain, elements)
                per_instant = max(per_instant, elements * waves * nodes * end.moves)
        phasors = spectrum.delay_s.size * spectrum.subcarriers * (spectrum.delay_s.ndim > 1)
        return max(max(waves * nodes, per_chain) * burst.chains, phasors), per_instant

    def _by_term(self, ue: Array, bs: Array) -> Complexes:
        at_ue = self.ue.response_between(ue[:, None], self.wavefronts.basis)
        at_bs = self.bs.response_between(bs, self.wavefronts.basis)
        if self._path_of is None:
            return self._term_gain * at_ue * at_bs
        by_wave, is_of = at_ue * at_bs, self._path_of[:, None] == np.arange(self.gain.shape[-1])
        by_path = by_wave.reshape(-1, len(is_of)) @ is_of
        return self._term_gain * by_path.reshape(*by_wave.shape[:2], -1)

    @cached_property
    def _term_gain(self) -> Complexes:
        return np.concatenate([self.gain] * len(self.band.nodes.at), axis=-1)[..., None, :]

    def _views(
        self, ue: Panel, bs: Panel, earlier: "Response | None"
    ) -> tuple[View, View, Ints | None]:
        """Both ends' waves, and the path of each wave, unless each path is one wave."""
        paths, band = self.wavefronts.paths, self.band
        ends, kept = paths.geometry, _NO_VIEWS
        if earlier:
            then = earlier.wavefronts.paths.geometry
            views = zip((earlier.ue, earlier.bs), ends, then, strict=True)
            kept = [view if all(map(is_same, new, old)) else None for view, new, old in views]
            if all(kept) and (
                not paths.has_ranges or _has_same_direct(paths, earlier.wavefronts.paths)
            ):
                return earlier.ue, earlier.bs, earlier._path_of
            if earlier._path_of is not None:
                kept = _NO_VIEWS
        sizes = band.wavelength_m, ue.radius + bs.radius
        at_ue, at_bs = Arrival.of(ue, *ends[0], *sizes), Arrival.of(bs, *ends[1], *sizes)
        scales = band.nodes.at
        if coupled := coupled_waves(at_ue, at_bs, paths, band.scales[-1]):
            return View(coupled[0], scales), View(coupled[1], scales), coupled[2]
        return kept[0] or View(at_ue.waves(), scales), kept[1] or View(at_bs.waves(), scales), None


def _has_same_direct(paths: Paths, other: Paths) -> bool:
    """Of paths with the same directions and ranges. This is quicker than finding `direct`."""
    return is_same(paths.delay_s, other.delay_s) and is_same(paths.gain == 0, other.gain == 0)


def is_same(one: Array | None, other: Array | None) -> bool:
    return one is other or (one is not None and other is not None and np.array_equal(one, other))
