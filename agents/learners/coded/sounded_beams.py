"""One end's sounded beams, and their response in any direction.

A direction is a position in bins (see `measurement.direction_grid`), counted from a cosine of −1,
along each axis that has more than one element.
"""

import numpy as np

from beamscout.agents.measurement.direction_grid import DirectionGrid
from beamscout.agents.measurement.direction_prior import azimuth_weight, elevation_weight
from beamscout.core.array import AntennaArray
from beamscout.core.types import Bools, Complexes, Floats

LARGEST_GRID = 2**14
"""A grid is coarser than asked where it would otherwise have more points than this."""
SAME_LOBE_BINS = 0.7
"""A fit that starts this near to a direction, along each axis, reaches that direction."""


class SoundedBeams:
    """Beams with unit-norm `weights`, (beams, elements). Their gains have a mean of 1."""

    def __init__(self, array: AntennaArray, weights: Complexes, points_per_bin: int) -> None:
        sizes = np.array([array.rows, array.columns])
        self.array, self._axes = array, np.flatnonzero(sizes > 1)
        self.bins = sizes[self._axes]
        """The bins along each axis of a direction."""
        affordable = int((LARGEST_GRID / array.elements) ** (1 / max(len(self.bins), 1)))
        grid = DirectionGrid(array, min(points_per_bin, max(affordable, 1)))
        self.points = ((grid.directions + 1) * sizes * array.spacings)[:, self._axes]
        """The grid's directions, (points, axes)."""
        self.gains = grid.gains(weights)
        """Each beam's gain at each point, (beams, points)."""
        step = 1 / (grid.shape[1] * array.spacing)
        density = azimuth_weight(grid.directions[:, 1], step, array.spacing) / array.elements
        density *= elevation_weight(grid.directions[:, 0], array.spacings[0])
        self.log_prior = np.log(density, dtype=np.float32)
        """The log of the prior probability of a bin, at each point."""
        positions = (np.argwhere(np.ones(sizes)) - (sizes - 1) / 2) / sizes
        self._radians_per_bin = 2 * np.pi * positions[:, self._axes].T
        self._factors = np.vstack([np.ones(array.elements), 1j * self._radians_per_bin])[:, None]
        first_bin = array.steering(-1.0, -1.0) * np.sqrt(array.elements)
        self._weights = (weights.conj() * first_bin).T.astype(np.complex64)

    @property
    def nbytes(self) -> int:
        """The memory that the two large tables take."""
        return self.gains.nbytes + self._weights.nbytes

    def response(self, directions: Floats) -> Complexes:
        """`√N·wᴴa`, and then its derivative along each axis: (1 + axes, directions, beams)."""
        return self.respond(self.fronts(directions))

    def fronts(self, directions: Floats) -> Complexes:
        """The waves at the elements, over that of bin 0, and then their derivative along each axis:
        (1 + axes, directions, elements)."""
        return self._factors * np.exp(1j * (directions @ self._radians_per_bin))

    def respond(self, fronts: Complexes) -> Complexes:
        """Each beam's response to any such waves, (..., beams)."""
        listed = fronts.astype(np.complex64, copy=False).reshape(-1, self.array.elements)
        return (listed @ self._weights).reshape(*fronts.shape[:-1], self._weights.shape[1])

    def cosines(self, directions: Floats) -> tuple[Floats, Floats]:
        """The direction cosines y and z, each (directions,)."""
        cosines = np.full((2, len(directions)), -1.0)
        cosines[self._axes] += (directions / self.array.bins_per_cosine[self._axes]).T
        return cosines[1], cosines[0]

    def sines(self, directions: Floats) -> Floats:
        """Of the cosines y that look alike to the array, the one nearest to broadside."""
        period = 1 / self.array.spacing
        y, _ = self.cosines(directions[:, : len(self._axes)])
        return ((y + period / 2) % period - period / 2).clip(-1, 1)

    def near(self, points: Floats, direction: Floats) -> Bools:
        """Which of `points` lie on the same lobe as `direction`."""
        offsets = (points - direction + self.bins / 2) % self.bins - self.bins / 2
        return (np.abs(offsets) < SAME_LOBE_BINS).all(axis=1)
