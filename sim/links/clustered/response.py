"""The response to rays that share delays: each tap's rays are summed before the band is."""

from functools import cached_property

import numpy as np
from numba import njit

from beamscout.core.types import Array, Complexes, Floats, Ints
from beamscout.sim.antenna.element import tr38901_amplitude
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.steering import View, conjugate_weights
from beamscout.sim.links.band import Band
from beamscout.sim.links.clustered import kernels
from beamscout.sim.links.response import Response
from beamscout.sim.links.spectrum import Spectrum
from beamscout.sim.paths import Paths

FEW_ELEMENTS = 16
"""Up to here at one end, a tap's matrix between the elements costs less than its rays' beams."""
MOST_ENTRIES = 2**21
"""Those matrices are worked out all at once, so a larger job goes the other way, in parts."""
USUAL_TAPS = 25

_element_amplitude = njit(cache=True, fastmath=True)(tr38901_amplitude)


class TapResponse(Response):
    """For plane waves whose delays hold still, and whose rays with one delay are neighbours."""

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        return self.spectrum.taps.on_subcarriers(self._by_tap(ue, bs))

    def modes(self, ue: Array, bs: Array) -> Complexes:
        by_tap = self._by_tap(ue, bs)
        modes = _modes(self.spectrum)
        return (by_tap.reshape(-1, len(modes)) @ modes).reshape(*by_tap.shape[:2], -1)

    def snr_matrix(self) -> Floats:
        paths, ue, bs = self.wavefronts.paths, self.ue.waves.panel, self.bs.waves.panel
        if suits_elements(ue, bs, self.band):
            ends = (ue, ue.local(paths.ue_direction)), (bs, bs.local(paths.bs_direction))
            return through_elements(self.gain, self.spectrum, *ends)
        return super().snr_matrix()

    def _by_tap(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, terms), where a term is a tap at one of the band's nodes."""
        edges = self.spectrum.tap_edges
        if not all(map(_suits_steering, (self.ue, self.bs))):
            by_ray = self._by_term(ue, bs)
            by_node = by_ray.reshape(*by_ray.shape[:2], -1, edges[-1])
            return np.add.reduceat(by_node, edges[:-1], axis=3).reshape(*by_ray.shape[:2], -1)
        at_ue, at_bs = (
            _responses(view.waves.panel, steering, beams)
            for view, steering, beams in zip(
                (self.ue, self.bs), self._steering, (ue[:, None], bs), strict=True
            )
        )
        return kernels.tap_sums(np.atleast_2d(self.gain), edges, *at_ue, *at_bs)

    @cached_property
    def _steering(self) -> list[Complexes]:
        ends = zip((self.ue, self.bs), self.wavefronts.paths.geometry, strict=True)
        return [
            kernels.steering(_layout(port := view.waves.panel), port.local(towards), view.scales)
            for view, (towards, _) in ends
        ]


def _suits_steering(view: View) -> bool:
    return view.holds_tables and not view.waves.moves


def _responses(port: Panel, steering: Complexes, beams: Array) -> tuple[Complexes, Ints]:
    """`wᴴa` of the beams that a burst uses, and the row of each of its slots and chains."""
    codebook, places = port.end.codebook, np.arange(beams.shape[0] * beams.shape[1])
    if beams.ndim == 2:
        used, places = np.unique(beams, return_inverse=True)
        weights = codebook.weights_of(used).conj()
    else:
        weights = beams.reshape(len(places), -1).conj()
    if port.errors is not None:
        weights = weights * port.errors
    return weights.astype(np.complex64) @ steering, places.reshape(beams.shape[:2])


def suits_elements(ue: Panel, bs: Panel, band: Band) -> bool:
    """Whether `through_elements` is the quicker way between these two ports."""
    ue_elements, bs_elements = ue.end.array.elements, bs.end.array.elements
    modes = max(len(band.nodes.at) * USUAL_TAPS, len(band.frequencies_hz))
    pairs = max(ue_elements, ue.end.codebook.size) * max(bs_elements, bs.end.codebook.size)
    return min(ue_elements, bs_elements) <= FEW_ELEMENTS and modes * pairs <= MOST_ENTRIES


def is_plain(end: Panel) -> bool:
    """Whether nothing but its elements' pattern comes between a ray and this end's one port."""
    settings = end.settings
    is_one_port = settings.panels is None and not settings.is_polarized
    return is_one_port and settings.self_blockage == "none" and not end.end.has_patterns


def plain_snr_matrix(paths: Paths, ue: Panel, bs: Panel, band: Band) -> Floats:
    """Every pair's gain between two ends that are plain."""
    gain, ends = paths.gain, []
    for panel, towards in ((ue, paths.ue_direction), (bs, paths.bs_direction)):
        ends.append((panel, local := panel.local(towards)))
        gain = gain if panel.is_isotropic else gain * _element_amplitude(local)
    snr = through_elements(gain, Spectrum(paths.delay_s, band, paths.air_m), *ends)
    return snr * (ue.end.array.elements * bs.end.array.elements)


def through_elements(
    gain: Complexes, spectrum: Spectrum, ue: tuple[Panel, Floats], bs: tuple[Panel, Floats]
) -> Floats:
    """Every pair's SNR, from each tap's matrix. An end is a port and the rays' local directions."""
    scales, at_ue, at_bs = spectrum.band.nodes.at, _applied(ue[0]), _applied(bs[0])
    by_tap, power = kernels.tap_matrices(
        gain, spectrum.tap_edges, scales, _layout(ue[0]), ue[1], _layout(bs[0]), bs[1]
    )
    by_mode = by_tap.T @ _modes(spectrum)
    by_beam = at_bs @ by_mode.reshape(at_ue.shape[1], at_bs.shape[1], -1)
    if at_ue.size > 1:
        by_beam = at_ue @ by_beam.reshape(len(by_beam), -1)
    else:
        power *= abs(at_ue.item()) ** 2
    return kernels.energies(by_beam.reshape(len(at_ue), len(at_bs), -1), power)


def _modes(spectrum: Spectrum) -> Complexes:
    """As `Spectrum.modes` of the taps, whose search for fewer pays only if it saves most."""
    band, subcarriers, edges = spectrum.band, spectrum.subcarriers, spectrum.tap_edges
    if spectrum.air_m is None and subcarriers <= 8 * len(edges) * len(band.nodes.at):
        weights = band.node_weights * subcarriers**-0.5
        return kernels.term_phasors(spectrum.delay_s, edges, band.frequencies_hz, weights)
    return spectrum.taps.modes.astype(np.complex64)


def _layout(port: Panel) -> kernels.Layout:
    array = port.end.array
    return array.rows, array.columns, float(array.spacings[0]), float(array.spacing)


def _applied(port: Panel) -> Complexes:
    """What multiplies each element's nominal response in each beam, (beams, elements)."""
    weights = conjugate_weights(port.end.codebook)
    return weights if port.errors is None else weights * port.errors.astype(np.complex64)
