"""The compiled sums over rays, in single precision. A *tap* is a run of rays that share a delay.

Each innermost loop runs along the rays or the subcarriers, and calls no library, so that the
processor can take several at once.
"""

from math import pi, sqrt

import numpy as np
from numba import njit

from beamscout.core.types import Complexes, Floats, Ints

Layout = tuple[int, int, float, float]
"""A panel's rows and columns, and the spacing of each."""

_compiled = njit(cache=True, fastmath=True, error_model="numpy")


@_compiled
def tap_matrices(
    gain: Complexes,
    edges: Ints,
    scales: Floats,
    ue: Layout,
    ue_local: Floats,
    bs: Layout,
    bs_local: Floats,
) -> tuple[Complexes, float]:
    """`Σ gain·a_ue·a_bs` over each tap's rays, (scales × taps, UE elements × BS elements).

    The gains are scaled to a power of 1, since single precision has too small a range for the
    square of a gain in watts. Their power is returned too.
    """
    rays, taps, power = len(gain), len(edges) - 1, 1e-300
    for ray in range(rays):
        power += gain[ray].real ** 2 + gain[ray].imag ** 2
    result = np.empty((len(scales) * taps, ue[0] * ue[1] * bs[0] * bs[1]), np.complex64)
    unit, at_ue, at_row = np.empty((3, rays), np.complex64)
    for ray in range(rays):
        unit[ray] = gain[ray] * power**-0.5
    for node, scale in enumerate(scales):
        ue_z, ue_y = _axes(ue, ue_local, scale)
        bs_z, bs_y = _axes(bs, bs_local, scale)
        pair = 0
        for ue_row in range(ue[0]):
            for ue_column in range(ue[1]):
                _multiply(unit, ue_z[ue_row], at_row)
                _multiply(at_row, ue_y[ue_column], at_ue)
                for row in range(bs[0]):
                    _multiply(at_ue, bs_z[row], at_row)
                    for column in range(bs[1]):
                        along = bs_y[column]
                        for tap in range(taps):
                            total = np.complex64(0)
                            for ray in range(np.uint64(edges[tap]), np.uint64(edges[tap + 1])):
                                total += at_row[ray] * along[ray]
                            result[node * taps + tap, pair] = total
                        pair += 1
    return result, power


@_compiled
def steering(layout: Layout, local: Floats, scales: Floats) -> Complexes:
    """`a` of plane waves from these directions in a panel's frame, (elements, scales × rays)."""
    result = np.empty((layout[0], layout[1], len(scales), len(local)), np.complex64)
    for node, scale in enumerate(scales):
        along_z, along_y = _axes(layout, local, scale)
        for row in range(layout[0]):
            for column in range(layout[1]):
                _multiply(along_z[row], along_y[column], result[row, column, node])
    return result.reshape(layout[0] * layout[1], -1)


@_compiled
def tap_sums(
    gain: Complexes, edges: Ints, at_ue: Complexes, ue: Ints, at_bs: Complexes, bs: Ints
) -> Complexes:
    """`Σ gain·at_ue·at_bs` over each tap's rays, (slots, chains, scales × taps).

    `ue` and `bs` say which rows of the two tables, (beams, scales × rays), a slot's chains use.
    They and `gain` have a row for each slot, or one for all.
    """
    rays, taps = gain.shape[1], len(edges) - 1
    nodes = at_ue.shape[1] // rays
    slots = max(len(gain), len(ue), len(bs))
    result = np.empty((slots, bs.shape[1], nodes * taps), np.complex128)
    both = np.empty(nodes * rays, np.complex64)
    for slot in range(slots):
        own = gain[slot % len(gain)]
        for chain in range(bs.shape[1]):
            _multiply(at_ue[ue[slot % len(ue), 0]], at_bs[bs[slot % len(bs), chain]], both)
            for node in range(nodes):
                at_node = both[node * rays :]
                for tap in range(taps):
                    total = 0j
                    for ray in range(np.uint64(edges[tap]), np.uint64(edges[tap + 1])):
                        total += own[ray] * at_node[ray]
                    result[slot, chain, node * taps + tap] = total
    return result


@_compiled
def term_phasors(delay_s: Floats, edges: Ints, frequencies_hz: Floats, basis: Floats) -> Complexes:
    """As `Spectrum.term_phasors`, of the taps, where no oxygen absorbs."""
    taps, subcarriers = len(edges) - 1, len(frequencies_hz)
    result, tones = (
        np.empty((len(basis) * taps, subcarriers), np.complex64),
        np.empty((2, subcarriers)),
    )
    for tap in range(taps):
        delay = delay_s[edges[tap]]
        for k in range(subcarriers):
            tones[0, k], tones[1, k] = _cos_sin(-delay * frequencies_hz[k])
        for node in range(len(basis)):
            row = result[node * taps + tap]
            for k in range(subcarriers):
                row[k] = complex(basis[node, k] * tones[0, k], basis[node, k] * tones[1, k])
    return result


@_compiled
def energies(by_mode: Complexes, power: float) -> Floats:
    """`power·Σ|x|²` over the last of three axes."""
    result = np.empty((len(by_mode), by_mode.shape[1]))
    for u in range(len(result)):
        for b in range(by_mode.shape[1]):
            total, parts = np.float32(0), by_mode[u, b].view(np.float32)
            for part in range(len(parts)):
                total += parts[part] * parts[part]
            result[u, b] = power * total
    return result


@_compiled
def _axes(layout: Layout, local: Floats, scale: float) -> tuple[Complexes, Complexes]:
    rows, columns, row_spacing, spacing = layout
    along_z = _along_axis(rows, row_spacing * scale, local[:, 2].copy())
    return along_z, _along_axis(columns, spacing * scale, local[:, 1].copy())


@_compiled
def _along_axis(count: int, spacing: float, cosines: Floats) -> Complexes:
    """(count, rays). Each phasor is its inner neighbour's times one step, from the centre out."""
    rays, size = len(cosines), 1 / sqrt(count)
    if count == 1:
        return np.ones((1, rays), np.complex64)
    result = np.empty((count, rays), np.complex64)
    real, imag, step_real, step_imag = (
        np.empty(rays),
        np.empty(rays),
        np.empty(rays),
        np.empty(rays),
    )
    for ray in range(rays):
        cosine, sine = _cos_sin(spacing / 2 * cosines[ray])
        step_real[ray], step_imag[ray] = cosine * cosine - sine * sine, 2 * cosine * sine
        real[ray], imag[ray] = (size, 0.0) if count % 2 else (size * cosine, size * sine)
    for element in range(count // 2, count):
        outer, mirrored = result[element], result[count - 1 - element]
        for ray in range(rays):
            outer[ray] = complex(real[ray], imag[ray])
        for ray in range(rays):
            mirrored[ray] = complex(real[ray], -imag[ray])
        for ray in range(rays):
            x, y = real[ray], imag[ray]
            real[ray] = x * step_real[ray] - y * step_imag[ray]
            imag[ray] = x * step_imag[ray] + y * step_real[ray]
    return result


@_compiled
def _multiply(one: Complexes, other: Complexes, out: Complexes) -> None:
    for ray in range(len(out)):
        out[ray] = one[ray] * other[ray]


@njit(fastmath=True, inline="always")
def _cos_sin(cycles: float) -> tuple[float, float]:
    """Of `2π·cycles`, to nine digits: Taylor's series at an eighth of the angle, doubled thrice."""
    x = (cycles - np.rint(cycles)) * (pi / 4)
    xx = x * x
    sine = x * (1 - xx / 6 * (1 - xx / 20 * (1 - xx / 42 * (1 - xx / 72))))
    cosine = 1 - xx / 2 * (1 - xx / 12 * (1 - xx / 30 * (1 - xx / 56)))
    for _ in range(3):
        cosine, sine = cosine * cosine - sine * sine, 2 * cosine * sine
    return cosine, sine
