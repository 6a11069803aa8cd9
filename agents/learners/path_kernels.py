"""The inner loops of the path search."""

import numpy as np
from numba import njit

from beamscout.core.types import Bools, Floats, Ints

NULL_DEPTH = 1e-9
"""No gain is below this, which keeps a product of two ends' squares within single precision."""
WARP = 0.75
"""Cells are narrower by this share at whole bins. A path there has almost no sidelobes in a DFT
codebook, so a small step changes its pattern by a large factor."""
SCATTER = (2**0.5, (1 + 5**0.5) / 2)
"""Multiples of these, modulo 1, spread evenly over a square."""
SCATTER_ABOVE = 0.4
"""In bins. A wide cell's centre is not typical of it: a whole bin's is a null of every other DFT
beam. So wider cells than this take their direction from elsewhere inside."""
ON_AXIS = 1e-16
"""Both parts of a gain vanish on the beam's own direction. Adding this to each gives 1 there."""


@njit(cache=True, error_model="numpy")
def axis_gains(elements: int, spacing: float, beams: Floats, cosines: Floats) -> Floats:
    """`sin²(Nθ) / (N·sin θ)²` with `θ = π·d·(cosine − beam)`: (beams, cosines)."""
    trig = np.empty((4, len(cosines)))
    for n in range(len(cosines)):
        angle = np.pi * spacing * cosines[n]
        trig[0, n], trig[1, n] = np.sin(elements * angle), np.cos(elements * angle)
        trig[2, n], trig[3, n] = elements * np.sin(angle), elements * np.cos(angle)
    gains = np.empty((len(beams), len(cosines)), dtype=np.float32)
    for beam in range(len(beams)):
        angle = np.pi * spacing * beams[beam]
        fast_sin, fast_cos = np.sin(elements * angle), np.cos(elements * angle)
        slow_sin, slow_cos = np.sin(angle), np.cos(angle)
        for n in range(len(cosines)):
            above = trig[0, n] * fast_cos - trig[1, n] * fast_sin
            below = trig[2, n] * slow_cos - trig[3, n] * slow_sin
            gains[beam, n] = (above * above + ON_AXIS) / (below * below + ON_AXIS) + NULL_DEPTH
    return gains


@njit(cache=True, error_model="numpy")
def split(squares: Floats, counts: Floats, live: Bools) -> tuple[Floats, Floats, Floats]:
    """Cut each square into about its count of parts, along the `live` axes.

    Of the squares with counts below 1, that share is kept, with the prior of those dropped.
    Returns the parts, (parts, 4), a direction in each, (2, parts), and their priors, (parts,).
    """
    dimensions = max(1, int(live[0]) + int(live[1]))
    # Rounding a square's side up makes less than three times its count of parts.
    room = int(3 * counts.sum()) + len(counts)
    parts, directions, priors = np.empty((room, 4)), np.zeros((2, room)), np.empty(room)
    made, owed = 0, 0.5
    for n in range(len(counts)):
        density = squares[n, 3]
        if counts[n] < 1:
            owed += counts[n]
            if owed < 1:
                continue
            owed -= 1
            density /= counts[n]
        side = max(1, int(counts[n] ** (1 / dimensions) + 0.5))
        width = squares[n, 2] / side
        for row in range(side if live[0] else 1):
            for column in range(side if live[1] else 1):
                parts[made, 2], parts[made, 3], priors[made] = width, density, density
                for axis in range(2):
                    place = parts[made, axis] = squares[n, axis]
                    if not live[axis]:
                        continue
                    place += width * ((column if axis else row) - (side - 1) / 2)
                    parts[made, axis] = place
                    if width > SCATTER_ABOVE:
                        place += width * ((made + 1) * SCATTER[axis] % 1 - 0.5)
                    turn = 2 * np.pi * place
                    directions[axis, made] = place - WARP * np.sin(turn) / (2 * np.pi)
                    priors[made] *= width * (1 - WARP * np.cos(turn))
                made += 1
    return parts[:made], directions[:, :made], priors[:made]


@njit(cache=True, fastmath=True)
def row_sums(
    rows: int, ue: Ints, bs: Ints, weights: Floats, residual: Floats, gains: Floats
) -> Floats:
    """Each row's `Σ weight·residual·gain` and `Σ weight·gain²`: (2, rows, BS cells)."""
    sums = np.zeros((2, rows, gains.shape[1]), dtype=np.float32)
    for n in range(len(ue)):
        weight, pull = np.float32(weights[n]), np.float32(weights[n] * residual[n])
        row, column = ue[n], bs[n]
        for cell in range(gains.shape[1]):
            gain = gains[column, cell]
            sums[0, row, cell] += pull * gain
            sums[1, row, cell] += weight * gain * gain
    return sums


@njit(cache=True, fastmath=True)
def entries(left: Floats, right: Floats, ue: Ints, bs: Ints) -> Floats:
    """The entries `(ue, bs)` of `left @ right.T`, without the rest."""
    values = np.empty(len(ue))
    for n in range(len(ue)):
        total = np.float32(0)
        for cell in range(left.shape[1]):
            total += left[ue[n], cell] * right[bs[n], cell]
        values[n] = total
    return values
