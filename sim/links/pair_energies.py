"""The noise-free energy of every codebook pair at once, by whichever sum is cheapest."""

import math
from collections.abc import Iterator

import numpy as np

from beamscout.core.types import Array, Complexes, Floats
from beamscout.sim.antenna.steering import HELD_ENTRIES, View, in_precision, wave_pairs
from beamscout.sim.links.band import Band
from beamscout.sim.links.spectrum import Spectrum, fold

FEW_PRODUCTS = 256
"""A quadratic form of no more terms is quick in double precision, and takes several instants."""
FEW_PATHS = 40
"""Up to here the quadratic form, whose cost grows with paths², beats summing over modes."""
TERM_COST = 32
"""Storing and folding a tap's sum takes as long as this many multiplications."""
NARROWING_COST = 100
"""Finding the fewest modes takes as long as summing this many terms, times subcarriers²."""
WORKING_ENTRIES = 2**19
"""Large jobs go in parts of about this many complex numbers, which bounds their memory."""


def pair_energies(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Floats:
    """`mean_k |g_k|²`, (UE beams, BS beams)."""
    if has_few_products(spectrum.band, gain.shape[-1]):
        return _quadratic_form(ue, bs, gain, spectrum, np.float64)
    # Some sums are in single precision, whose range the gains' squares might leave.
    size = float(np.vdot(gain, gain).real) or 1.0
    return np.multiply(
        _cheapest_sum(ue, bs, gain * size**-0.5, spectrum), size, dtype=float, order="C"
    )


def has_few_products(band: Band, paths: int) -> bool:
    return _products(band, paths) <= FEW_PRODUCTS


def _products(band: Band, paths: int) -> int:
    return len(band.energy_nodes.at) * paths * (paths + 1) // 2


def _cheapest_sum(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    band, paths = spectrum.band, len(gain)
    if not band.reach:
        if paths <= FEW_PATHS:
            return _quadratic_form(ue, bs, gain, spectrum, np.float64)
        has_taps = len(spectrum.tap_edges) <= paths
        return (_sum_over_taps if has_taps else _sum_over_modes)(ue, bs, gain, spectrum)
    # Each cost is the multiplications that one pair takes.
    nodes, subcarriers, products = len(band.nodes.at), spectrum.subcarriers, _products(band, paths)
    by_subcarrier, terms = 2 * _samples(spectrum) * (paths + 2), nodes * len(spectrum.tap_edges[1:])
    by_tap = 2 * nodes * paths + terms * (TERM_COST + 2 * min(terms, subcarriers))
    beams = max(ue.waves.codebook.size, bs.waves.codebook.size)
    by_product = products * (2 if bs.waves.needs_elements else 1)
    if by_product <= min(by_tap, by_subcarrier) and products * beams <= HELD_ENTRIES:
        return _quadratic_form(ue, bs, gain, spectrum, band.precision)
    if by_tap < by_subcarrier and ue.holds_tables and bs.holds_tables:
        return _sum_over_taps(ue, bs, gain, spectrum)
    return _sum_over_subcarriers(ue, bs, gain, spectrum)


def energy(values: Complexes) -> Floats:
    """`Σ|x|²` over the last axis."""
    parts = _as_real(np.ascontiguousarray(values))
    return np.einsum("...i,...i->...", parts, parts)


def _quadratic_form(
    ue: View, bs: View, gain: Complexes, spectrum: Spectrum, precision: type[np.floating]
) -> Array:
    """One real matrix product, over the pairs of paths at each of the band's nodes."""
    scales, (first, second) = spectrum.band.energy_nodes.at, wave_pairs(gain.shape[-1])
    at_ue, at_bs = (in_precision(view.products(scales), precision) for view in (ue, bs))
    gains = gain.take(first, axis=-1) * gain.conj().take(second, axis=-1)
    weights: Array = spectrum.pair_weights * gains[..., None, :]
    if at_ue.dtype.kind == at_bs.dtype.kind == "f":
        weights = weights.real
    at_ue = at_ue * in_precision(weights.reshape(*weights.shape[:-2], -1, 1), precision)
    if at_bs.dtype.kind == "f":
        snr = np.ascontiguousarray(at_ue.real).swapaxes(-1, -2) @ at_bs
    else:
        snr = np.vstack([at_ue.real, -at_ue.imag]).T @ np.vstack([at_bs.real, at_bs.imag])
    # Rounding can leave a null just below 0.
    return np.abs(snr, out=snr)


def _sum_over_modes(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    """For paths that each have their own delay, and beams that do not squint."""
    at_ue, at_bs = ue.table, bs.table
    is_long = len(at_ue) * len(at_bs) * len(gain) > NARROWING_COST * spectrum.subcarriers**2
    modes = spectrum.fewest_modes if is_long else spectrum.modes
    (paths, count), snr = modes.shape, np.empty((len(at_ue), len(at_bs)))
    step = max(1, WORKING_ENTRIES // (max(paths, len(at_bs)) * count))
    for first in range(0, len(at_ue), step):
        part = np.ascontiguousarray((at_ue[first : first + step] * gain).T)
        by_mode = _product(at_bs, (part[..., None] * modes[:, None]).reshape(paths, -1))
        snr[first : first + step] = energy(by_mode.reshape(len(at_bs), -1, count)).T
    return snr


def _sum_over_taps(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    """Paths that share a delay are added first, which spares a CDL channel most of the work."""
    if bs.waves.codebook.size > ue.waves.codebook.size:
        # The gains go with the smaller table, which they make complex.
        return _sum_over_taps(bs, ue, gain, spectrum).T
    precision, tables = spectrum.band.precision, (ue.table_at(ue.scales), bs.table_at(bs.scales))
    modes, gain, at_ue, at_bs = (
        in_precision(each, precision)
        for each in (spectrum.taps.folded_modes.T, gain * spectrum.centre_phasors, *tables)
    )
    snr, pairs = np.empty((len(at_ue), len(at_bs)), precision), WORKING_ENTRIES // modes.shape[1]
    columns = _even_part(len(at_bs), max(math.isqrt(pairs), pairs // len(at_ue)))
    rows = _even_part(len(at_ue), pairs // columns)
    for left in range(0, len(at_bs), columns):
        part = at_bs[left : left + columns].T.reshape(len(bs.scales), len(gain), -1)
        part = np.multiply(part, gain[:, None], order="C")
        for top in range(0, len(at_ue), rows):
            fold(sums := _by_tap(at_ue[top : top + rows], part, spectrum))
            by_mode = _as_real(_product(modes, sums.reshape(modes.shape[1], -1)))
            squares = np.einsum("mi,mi->i", by_mode, by_mode).reshape(*sums.shape[2:], 2)
            snr[top : top + rows, left : left + columns] = squares[..., 0] + squares[..., 1]
    return snr


def _even_part(count: int, most: int) -> int:
    """The size of the fewest parts, nearly equal, that are no larger than `most`."""
    return math.ceil(count / math.ceil(count / max(most, 1)))


def _by_tap(ue: Array, bs: Complexes, spectrum: Spectrum) -> Complexes:
    """Each tap's sum, (nodes, taps, UE beams, BS beams), from a table, (UE beams, terms), and the
    other end's terms, (nodes, paths, BS beams)."""
    nodes, paths, bs_beams = bs.shape
    sums = np.empty((nodes, len(spectrum.tap_edges) - 1, len(ue), bs_beams), bs.dtype)
    out, at_ue = sums, ue.reshape(len(ue), nodes, paths)
    if ue.dtype.kind == "f":
        out, bs = _as_real(sums), _as_real(bs)
    for rays, taps in spectrum.tap_runs:
        shape = nodes, taps.stop - taps.start, -1
        left = at_ue[..., rays].reshape(len(ue), *shape).transpose(1, 2, 0, 3)
        # NumPy's matrix product is slow over an axis of one.
        product = np.matmul if left.shape[-1] > 1 else np.multiply
        product(left, bs[:, rays].reshape(*shape, bs.shape[-1]), out=out[:, taps])
    return sums


def _sum_over_subcarriers(ue: View, bs: View, gain: Complexes, spectrum: Spectrum) -> Array:
    band, shares = spectrum.band.sampled(_samples(spectrum))
    phasors = Spectrum(spectrum.delay_s, band, spectrum.air_m).phasors
    tones = in_precision(gain * phasors.T * np.sqrt(shares)[:, None], band.precision)

    def tables(view: View) -> Iterator[Array]:
        """(paths, beams) at each frequency."""
        scales, basis = band.nodes
        if basis is None or not view.holds_tables:
            return (
                in_precision(view.waves.table(s).T, band.precision) for s in band.scales[:, None]
            )
        by_node = in_precision(view.table_at(scales).T, band.precision).reshape(len(scales), -1)
        return ((row @ by_node).reshape(len(gain), -1) for row in basis.T.astype(band.precision))

    total = np.zeros((bs.waves.codebook.size, 2 * ue.waves.codebook.size), band.precision)
    for at_ue, at_bs, tone in zip(tables(ue), tables(bs), tones, strict=True):
        parts = _as_real(_product(at_bs.T, np.multiply(at_ue, tone[:, None], order="C")))
        total += np.square(parts, out=parts)
    return (total[:, ::2] + total[:, 1::2]).T


def _samples(spectrum: Spectrum) -> int:
    """Oxygen's loss has corners in frequency, so it takes every subcarrier."""
    if spectrum.air_m is not None:
        return spectrum.subcarriers
    return spectrum.band.samples_needed(float(np.ptp(spectrum.delay_s)))


def _product(left: Array, right: Complexes) -> Complexes:
    """`left @ right`, at half the cost where `left` is real, as ideal DFT beams' responses are."""
    return left @ right if left.dtype.kind == "c" else (left @ _as_real(right)).view(right.dtype)


def _as_real(values: Array) -> Array:
    """Real and imaginary parts in turn, along the last axis."""
    return values.view(values.real.dtype)
