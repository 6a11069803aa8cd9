"""The compiled inner loops of the search for a path."""

import numpy as np

from beamscout.agents.compiled import compiled, compiled_exactly
from beamscout.core.types import Bools, Floats, Ints

WARP = 0.75
"""Cells are narrower by this share at whole bins. A path there has almost no sidelobes in a DFT
codebook, so a small step changes its pattern by a large factor."""
SCATTER = (2**0.5, (1 + 5**0.5) / 2)
"""Multiples of these, modulo 1, spread evenly over a square."""
SCATTER_ABOVE = 0.4
"""Cells wider than this many bins take their direction from a point other than their centre. The
centre of a whole bin is not typical of it, because every other DFT beam has a null there."""


@compiled_exactly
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


@compiled
def entries(left: Floats, right: Floats, ue: Ints, bs: Ints) -> Floats:
    """The entries `(ue, bs)` of `left @ right.T`, without the rest."""
    values = np.empty(len(ue))
    for n in range(len(ue)):
        total = np.float32(0)
        for cell in range(left.shape[1]):
            total += left[ue[n], cell] * right[bs[n], cell]
        values[n] = total
    return values
