"""The noise-free energy of every codebook pair at once, by whichever sum is cheapest."""

from collections.abc import Iterator

import numpy as np

from beamscout.core.types import Array, Complexes, Floats
from beamscout.sim.antenna.steering import HELD_ENTRIES, View, in_precision, wave_pairs
from beamscout.sim.links.spectrum import Spectrum

FEW_PATHS = 40
"""Up to here the quadratic form, whose cost grows with paths², beats summing over modes."""
NARROWING_COST = 100
"""Finding the fewest modes takes as long as summing this many terms, times subcarriers²."""
WORKING_ENTRIES = 2**19
"""Large jobs go in parts of about this many complex numbers, which bounds their memory."""


def pair_energies(ue: View, bs: View, gain: Complexes, spectrum: Spectrum, rays: int) -> Floats:
    """`mean_k |g_k|²`, (UE beams, BS beams). Each run of `rays` paths may share a delay."""
    # Some sums are in single precision, whose range the gains' squares might leave.
    size = float(np.vdot(gain, gain).real) or 1.0
    snr = _cheapest_sum(ue, bs, gain * size**-0.5, spectrum, rays).astype(float, copy=False)
    snr *= size
    return snr


def _cheapest_sum(ue: View, bs: View, gain: Complexes, spectrum: Spectrum, rays: int) -> Array:
    band, paths = spectrum.band, len(gain)
    if not band.reach and paths <= FEW_PATHS:
        return _quadratic_form(ue, bs, gain, spectrum)
    taps = spectrum.taps(rays)
    if not band.reach:
        return _sum_over_modes(ue, bs, gain, taps)
    # Each cost is the multiplications that one pair takes.
    nodes, subcarriers = len(band.nodes.at), spectrum.subcarriers
    products = len(band.energy_nodes.at) * paths * (paths + 1) // 2
    by_subcarrier, terms = 2 * subcarriers * (paths + 2), nodes * len(taps.delay_s)
    by_mode = 2 * (nodes * paths + terms * min(terms, subcarriers))
    beams = max(ue.waves.codebook.size, bs.waves.codebook.size)
    if products <= min(by_mode, by_subcarrier) and products * beams <= HELD_ENTRIES:
        return _quadratic_form(ue, bs, gain, spectrum)
    if by_mode < by_subcarrier and ue.holds_tables and bs.holds_tables:
        return _sum_over_modes(ue, bs, np.concatenate([gain] * nodes), taps)
    return _sum_over_subcarriers(ue, bs, gain, spectrum)


def energy(values: Complexes) -> Floats:
    """`Σ|x|²` over the last axis."""
    parts = _as_real(np.ascontiguousarray(values))
    return np.einsum("...i,...i->...", parts, parts)


def _quadratic_form(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    """One real matrix product, over the pairs of paths at each of the band's nodes.

    It keeps the tables' own precision, since its terms cancel.
    """
    scales, (first, second) = spectrum.band.energy_nodes.at, wave_pairs(len(gain))
    at_ue, at_bs = ue.products(scales), bs.products(scales)
    weights: Array = spectrum.pair_weights * (gain[first] * gain.conj()[second])
    if at_ue.dtype.kind == at_bs.dtype.kind == "f":
        weights = weights.real
    at_ue = at_ue * in_precision(weights.reshape(-1, 1), at_ue.real.dtype.type)
    if at_bs.dtype.kind == "f":
        snr = np.ascontiguousarray(at_ue.real).T @ at_bs
    else:
        snr = np.vstack([at_ue.real, -at_ue.imag]).T @ np.vstack([at_bs.real, at_bs.imag])
    # Rounding can leave a null just below 0.
    return np.abs(snr, out=snr)


def _sum_over_modes(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    """Rays that share a delay are added first, which spares a CDL channel most of the work."""
    work = ue.waves.codebook.size * bs.waves.codebook.size * len(spectrum.modes)
    is_long = work > NARROWING_COST * spectrum.subcarriers**2
    modes = spectrum.fewest_modes if is_long else spectrum.modes
    modes, gain, ue_table, bs_table = (
        in_precision(each, spectrum.band.precision)
        for each in (modes, gain, ue.table_at(ue.scales), bs.table_at(bs.scales))
    )
    (taps, count), ue_beams, bs_beams = modes.shape, len(ue_table), len(bs_table)
    rays, snr = len(gain) // taps, np.empty((ue_beams, bs_beams))
    at_bs = bs_table.reshape(bs_beams, taps, rays).transpose(1, 0, 2)
    step = max(1, WORKING_ENTRIES // (max(taps, bs_beams) * max(count, rays)))
    for first in range(0, ue_beams, step):
        part = np.ascontiguousarray((ue_table[first : first + step] * gain).T)
        if rays > 1:
            by_tap = _product(at_bs, part.reshape(taps, rays, -1))
            by_mode: Complexes = by_tap.reshape(taps, -1).T @ modes
        else:
            by_mode = _product(bs_table, (part[..., None] * modes[:, None]).reshape(taps, -1))
        snr[first : first + step] = energy(by_mode.reshape(bs_beams, -1, count)).T
    return snr


def _sum_over_subcarriers(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    band = spectrum.band

    def tables(view: View) -> Iterator[Array]:
        if band.nodes.basis is None or not view.holds_tables:
            return (view.waves.table(scale) for scale in band.scales[:, None])
        table = in_precision(view.table, band.precision)
        by_node = table.reshape(len(table), len(view.scales), len(gain))
        return (weights @ by_node for weights in band.nodes.basis.T.astype(band.precision))

    total = np.zeros((bs.waves.codebook.size, 2 * ue.waves.codebook.size), band.precision)
    for at_ue, at_bs, tones in zip(tables(ue), tables(bs), gain * spectrum.phasors.T, strict=True):
        at_ue, at_bs, tones = (in_precision(each, band.precision) for each in (at_ue, at_bs, tones))
        parts = _as_real(_product(at_bs, np.ascontiguousarray((at_ue * tones).T)))
        total += np.square(parts, out=parts)
    return np.ascontiguousarray((total[:, ::2] + total[:, 1::2]).T) / spectrum.subcarriers


def _product(left: Array, right: Complexes) -> Complexes:
    """`left @ right`, at half the cost where `left` is real, as ideal DFT beams' responses are."""
    return left @ right if left.dtype.kind == "c" else (left @ _as_real(right)).view(right.dtype)


def _as_real(values: Array) -> Array:
    """Real and imaginary parts in turn, along the last axis."""
    return values.view(values.real.dtype)
