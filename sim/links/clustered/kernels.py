"""The compiled sums over rays. A *tap* is a run of rays that share a delay."""

from cmath import rect
from math import pi, sqrt

import numpy as np
from numba import njit

from beamscout.core.types import Complexes, Floats, Ints

Layout = tuple[int, int, float, float]
"""A panel's rows and columns, and the spacing of each."""


@njit(cache=True, fastmath=True)
def steering(layout: Layout, y: Floats, z: Floats, scales: Floats) -> Complexes:
    """`a` of plane waves with these cosines, (elements, scales, rays), in single precision."""
    rows, columns, row_spacing, spacing = layout
    result = np.empty((rows * columns, len(scales), len(y)), np.complex64)
    for node, scale in enumerate(scales):
        along_z = _along_axis(rows, row_spacing * scale, z)
        along_y = _along_axis(columns, spacing * scale, y)
        for row in range(rows):
            for column in range(columns):
                for ray in range(len(y)):
                    result[row * columns + column, node, ray] = (
                        along_z[row, ray] * along_y[column, ray]
                    )
    return result


@njit(cache=True, fastmath=True)
def _along_axis(count: int, spacing: float, cosines: Floats) -> Complexes:
    """(count, rays). Each phasor is its inner neighbour's times one step, from the centre out."""
    result = np.empty((count, len(cosines)), np.complex64)
    for ray, cosine in enumerate(cosines):
        half_step = rect(1.0, pi * spacing * cosine) if count > 1 else 1.0 + 0j
        phasor, step = (1.0 + 0j if count % 2 else half_step) / sqrt(count), half_step * half_step
        for element in range(count // 2, count):
            result[element, ray], result[count - 1 - element, ray] = phasor, phasor.conjugate()
            phasor *= step
    return result


@njit(cache=True, fastmath=True)
def tap_matrices(ue: Complexes, bs: Complexes, gain: Complexes, edges: Ints) -> Complexes:
    """`Σ gain·ue·bs` over each tap's rays: (scales, taps, rows of `ue`, rows of `bs`).

    `ue` and `bs` are (rows, scales, rays). Tap `t` has the rays from `edges[t]` to `edges[t + 1]`.
    """
    result = np.empty((ue.shape[1], len(edges) - 1, len(ue), len(bs)), np.complex64)
    weighted = np.empty(len(gain), np.complex64)
    for node in range(ue.shape[1]):
        for u in range(len(ue)):
            for ray in range(len(gain)):
                weighted[ray] = gain[ray] * ue[u, node, ray]
            for b in range(len(bs)):
                at_bs = bs[b, node]
                for tap in range(len(edges) - 1):
                    total = np.complex64(0)
                    for ray in range(np.uint64(edges[tap]), np.uint64(edges[tap + 1])):
                        total += weighted[ray] * at_bs[ray]
                    result[node, tap, u, b] = total
    return result
