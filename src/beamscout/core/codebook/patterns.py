"""Beams that are known only by their measured gain over angle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Bools, Floats, Ints

EDGE_DEG = 1e-6
"""A direction this near the last measured angle counts as measured."""


@dataclass(frozen=True, eq=False)
class PatternCodebook(Codebook):
    """Power gains on a grid of angles in the panel's own frame, interpolated linearly.

    Towards a direction that was not measured, every beam has the lowest gain of the whole table.

    >>> gains = np.array([[[4.0, 2.0, 1.0]], [[1.0, 2.0, 4.0]]])
    >>> codebook = PatternCodebook((1, 2), np.array([-30, 0, 30]), np.array([90]), gains)
    >>> codebook.gain([15, 120]).tolist()
    [[1.5, 1.0], [3.0, 1.0]]
    """

    azimuths_deg: Floats
    """Rising. If they go right round, the last is the first plus 360."""
    zeniths_deg: Floats
    """Rising. With only one, the gains hold at every zenith."""
    gains: Floats
    """Linear, against an isotropic antenna: (beams, zeniths, azimuths)."""
    is_orthogonal = True

    def __post_init__(self) -> None:
        for name in ("azimuths_deg", "zeniths_deg", "gains"):
            object.__setattr__(self, name, values := np.array(getattr(self, name), float))
            values.flags.writeable = False

    @cached_property
    def full_gain(self) -> float:
        return float(self.gains.max())

    def gain(
        self, azimuth_deg: ArrayLike, zenith_deg: ArrayLike = 90.0, beams: ArrayLike | None = None
    ) -> Floats:
        """The gain of `beams`, (..., n), or of all, towards angles (..., m): shape (..., n, m)."""
        angles = np.broadcast_arrays(np.atleast_1d(azimuth_deg), zenith_deg)
        azimuth, zenith = (each[..., None, :] for each in angles)
        beam = np.asarray(np.arange(self.size) if beams is None else beams)[..., None]
        least = self.azimuths_deg[0] - EDGE_DEG
        left, right, across, in_azimuth = _between(
            self.azimuths_deg, least + (azimuth - least) % 360
        )
        above, below, down, in_zenith = _between(self.zeniths_deg, zenith)
        upper, lower = (
            self.gains[beam, row, left] * (1 - across) + self.gains[beam, row, right] * across
            for row in (above, below)
        )
        return np.where(in_azimuth & in_zenith, upper * (1 - down) + lower * down, self._floor)

    def gain_towards(self, local: Floats, beams: ArrayLike | None = None) -> Floats:
        """The same towards unit vectors, (..., m, 3), where broadside is +x."""
        azimuth = np.degrees(np.arctan2(local[..., 1], local[..., 0]))
        return self.gain(azimuth, np.degrees(np.arccos(local[..., 2].clip(-1, 1))), beams)

    def response_of(self, beams: ArrayLike, y: Floats, z: Floats) -> Array:
        """The size of the response in front of the panel. Its phase is unknown."""
        local = np.stack([np.sqrt(np.maximum(1 - y**2 - z**2, 0)), y, z], axis=-1)
        return np.sqrt(self.gain_towards(local, beams) / self.full_gain)

    def pointing(self, beams: ArrayLike) -> tuple[Floats, Floats]:
        """Each beam's peak."""
        peaks = self.gains.reshape(self.size, -1).argmax(axis=1)[np.asarray(beams)]
        row, column = np.divmod(peaks, len(self.azimuths_deg))
        zenith, azimuth = np.radians(self.zeniths_deg[row]), np.radians(self.azimuths_deg[column])
        return np.cos(zenith), np.sin(zenith) * np.sin(azimuth)

    def overlaps(self, beams: Ints) -> Array:
        """Gains do not say how much noise two beams share, so only a repeated beam shares any."""
        return (beams[..., None] == beams[..., None, :]).astype(float)

    @cached_property
    def _floor(self) -> float:
        return float(self.gains.min())


def _between(grid: Floats, angles: Floats) -> tuple[Ints, Ints, Floats, Bools]:
    """The samples on each side of an angle, how far it is past the first, and if it is inside."""
    place = np.interp(angles, grid, np.arange(len(grid)))
    before = place.astype(int)
    is_inside = (len(grid) == 1) | (
        (angles >= grid[0] - EDGE_DEG) & (angles <= grid[-1] + EDGE_DEG)
    )
    return before, np.minimum(before + 1, len(grid) - 1), place - before, is_inside
