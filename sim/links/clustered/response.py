"""The response to rays that share delays: each tap's rays are summed before the band is."""

from functools import cached_property, lru_cache
from typing import cast

import numpy as np

from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Complexes, Floats, Ints
from beamscout.sim.antenna.steering import PlaneWaves, View
from beamscout.sim.links.clustered.kernels import steering, tap_matrices
from beamscout.sim.links.pair_energies import energy, pair_energies
from beamscout.sim.links.response import Response
from beamscout.sim.links.spectrum import Spectrum

FEW_ELEMENTS = 16
"""Up to here at one end, a tap's matrix between the elements costs less than its rays' beams."""
MOST_ENTRIES = 2**21
"""Those matrices are worked out all at once, so a larger job goes the other way, in parts."""


class TapResponse(Response):
    """For plane waves whose delays hold still, and whose rays with one delay are neighbours."""

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        return self._taps.on_subcarriers(self._by_tap(ue, bs))

    def modes(self, ue: Array, bs: Array) -> Complexes:
        by_tap = self._by_tap(ue, bs)
        return (by_tap.reshape(-1, by_tap.shape[2]) @ self._modes).reshape(*by_tap.shape[:2], -1)

    def snr_matrix(self) -> Floats:
        ue, bs = self.ue.waves.panel.end, self.bs.waves.panel.end
        elements = ue.array.elements, bs.array.elements
        rays = len(self.band.nodes.at) * len(self.gain)
        modes = max(len(self.band.nodes.at) * len(self._edges), self.spectrum.subcarriers)
        pairs = max(elements[0], ue.codebook.size) * max(elements[1], bs.codebook.size)
        if (
            min(elements) <= FEW_ELEMENTS
            and max(rays * max(elements), modes * pairs) <= MOST_ENTRIES
        ):
            return self._through_elements()
        return self._through_beams()

    def _through_elements(self) -> Floats:
        # Single precision has too small a range for the square of a gain in watts.
        power, scales = float(np.vdot(self.gain, self.gain).real) or 1.0, self.band.nodes.at
        ue, bs = (cast(PlaneWaves, view.waves) for view in (self.ue, self.bs))
        gain = (self.gain * power**-0.5).astype(np.complex64)
        by_tap = tap_matrices(_steering(ue, scales), _steering(bs, scales), gain, self._edges)
        by_mode = self._modes.T.astype(np.complex64) @ by_tap.reshape(len(self._modes), -1)
        at_bs = _applied(bs) @ by_mode.reshape(-1, by_tap.shape[3]).T
        by_pair = _applied(ue) @ at_bs.reshape(-1, by_tap.shape[2]).T
        by_pair = by_pair.reshape(ue.codebook.size, bs.codebook.size, -1)
        return power * energy(by_pair.astype(complex))

    def _through_beams(self) -> Floats:
        """Rays of no power fill out the taps to one size, which `pair_energies` is quick at."""
        firsts, counts = self._edges[:-1, None], np.diff(self._edges)[:, None]
        places = np.arange(size := self.wavefronts.paths.rays_per_cluster)
        rays, is_real = (firsts + places % counts).ravel(), (places < counts).ravel()
        paths = self.wavefronts.paths
        ue, bs = (
            View(PlaneWaves(view.waves.panel, view.waves.panel.local(towards[rays])), view.scales)
            for view, (towards, _) in zip((self.ue, self.bs), paths.geometry, strict=True)
        )
        return pair_energies(ue, bs, self.gain[rays] * is_real, self.spectrum.of(rays), size)

    def _by_tap(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, terms), where a term is a tap at one of the band's nodes."""
        by_ray = self._by_term(ue, bs)
        by_node = by_ray.reshape(*by_ray.shape[:2], -1, self._edges[-1])
        return np.add.reduceat(by_node, self._edges[:-1], axis=3).reshape(*by_ray.shape[:2], -1)

    @cached_property
    def _edges(self) -> Ints:
        """Where each tap's rays begin, and where the last tap's end. No tap spans two clusters."""
        delay_s = self.spectrum.delay_s
        is_edge = np.zeros(len(delay_s) + 1, bool)
        np.not_equal(delay_s[1:], delay_s[:-1], out=is_edge[1:-1])
        is_edge[:: self.wavefronts.paths.rays_per_cluster] = True
        return is_edge.nonzero()[0]

    @cached_property
    def _taps(self) -> Spectrum:
        return self.spectrum.of(self._edges[:-1])

    @cached_property
    def _modes(self) -> Complexes:
        """As `Spectrum.modes`, whose search for fewer pays only where it saves most of them."""
        phasors = self._taps.term_phasors
        terms, subcarriers = phasors.shape
        return self._taps.modes if subcarriers > 8 * terms else phasors * subcarriers**-0.5


def _steering(waves: PlaneWaves, scales: Floats) -> Complexes:
    array = waves.panel.end.array
    layout = array.rows, array.columns, float(array.spacings[0]), float(array.spacing)
    return steering(layout, waves.y, waves.z, scales)


def _applied(waves: PlaneWaves) -> Complexes:
    """What multiplies each element's nominal response in each beam, (beams, elements)."""
    weights, errors = _conjugate_weights(waves.codebook), waves.panel.errors
    return weights if errors is None else weights * errors.astype(np.complex64)


@lru_cache(maxsize=4)
def _conjugate_weights(codebook: Codebook) -> Complexes:
    return codebook.weights.conj().astype(np.complex64)
