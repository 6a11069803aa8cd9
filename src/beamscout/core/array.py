"""Uniform linear and planar antenna arrays."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.types import Complexes, Floats


@dataclass(frozen=True)
class AntennaArray:
    """A panel in the y–z plane with broadside +x, centred on the origin.

    Element (r, c) has index `r·columns + c`; columns run along y and rows along z. A direction
    is given by its cosines `y = sin zen·sin az` and `z = cos zen`.

    >>> array = AntennaArray(rows=1, columns=4)
    >>> np.angle(array.steering(0.5), deg=True).round()
    array([-135.,  -45.,   45.,  135.])
    """

    rows: int
    columns: int
    spacing: float = 0.5
    """Between neighbouring columns, in wavelengths."""
    vertical_spacing: float | None = None
    """Between neighbouring rows, if that differs."""

    @property
    def spacings(self) -> tuple[float, float]:
        """Along z and along y."""
        return self.vertical_spacing or self.spacing, self.spacing

    @property
    def elements(self) -> int:
        return self.rows * self.columns

    @property
    def bins_per_cosine(self) -> Floats:
        """Its lengths along z and y in wavelengths, or the orthogonal beams in a unit of cosine."""
        return np.array([self.rows, self.columns]) * self.spacings

    @property
    def is_critical(self) -> bool:
        """Whether its pattern repeats from one endfire to the other, on each axis that it has."""
        vertical, horizontal = self.spacings
        return (vertical == 0.5 or self.rows == 1) and (horizontal == 0.5 or self.columns == 1)

    @property
    def axis_positions(self) -> tuple[Floats, Floats]:
        """Where the rows lie along z, and the columns along y, in wavelengths."""
        return _positions(self.rows, self.spacings[0]), _positions(self.columns, self.spacing)

    @property
    def positions(self) -> Floats:
        """Each element's x, y and z in wavelengths, (elements, 3)."""
        z, y = self.axis_positions
        positions = np.zeros((self.rows, self.columns, 3))
        positions[..., 1], positions[..., 2] = y, z[:, None]
        return positions.reshape(-1, 3)

    @property
    def corner(self) -> tuple[float, float, float]:
        """The position of the last element."""
        return 0.0, (self.columns - 1) / 2 * self.spacing, (self.rows - 1) / 2 * self.spacings[0]

    @property
    def radius(self) -> float:
        return math.hypot(*self.corner)

    def leads(self, y: ArrayLike, z: ArrayLike = 0.0, curvature: ArrayLike | None = None) -> Floats:
        """How many wavelengths nearer to a source each element is than the centre: (..., elements).

        `curvature` is 1 over the source's range in wavelengths. Without it the wave is plane.

        >>> AntennaArray(1, 3, spacing=3).leads(0.0, curvature=1 / 4)
        array([-1.,  0., -1.])
        """
        _, along_y, along_z = self.positions.T
        plane = np.multiply.outer(y, along_y)
        if self.rows > 1:
            plane = plane + np.multiply.outer(z, along_z)
        if curvature is None:
            return plane
        # This is r − |r·u − p|, arranged so that a distant source loses no digits.
        curvature = np.asarray(curvature)[..., None]
        excess = 2 * plane - curvature * (along_y**2 + along_z**2)
        return excess / (1 + np.sqrt(np.maximum(1 - curvature * excess, 0)))

    def steering(self, y: ArrayLike, z: ArrayLike = 0.0) -> Complexes:
        """Unit-norm `a[n] = exp(j2π(y_n·y + z_n·z))/√N`, with shape (..., elements)."""
        along_z = axis_steering(self.rows, self.spacings[0], z)
        along_y = axis_steering(self.columns, self.spacing, y)
        grid = along_z[..., :, None] * along_y[..., None, :]
        return grid.reshape(*grid.shape[:-2], self.elements)


def axis_steering(elements: int, spacing: float, cosines: ArrayLike) -> Complexes:
    """Unit-norm steering vectors of one axis, with shape (..., elements)."""
    positions = _positions(elements, spacing)
    return np.exp(2j * np.pi * np.multiply.outer(cosines, positions)) / np.sqrt(elements)


def axis_response(elements: int, spacing: float, offsets: ArrayLike) -> Floats:
    """`a(c)ᴴ·a(c + offset)` of one axis: the Dirichlet kernel, real because the axis is centred."""
    cycles = spacing * np.asarray(offsets, dtype=float)
    if elements == 1:
        return np.ones_like(cycles)
    # Folding onto the main lobe keeps grating lobes as accurate as it is.
    lobe = np.rint(cycles)
    angle = np.pi * (cycles - lobe) + 1e-30
    response = np.sin(elements * angle) / (elements * np.sin(angle))
    return response if elements % 2 else np.where(lobe.astype(np.int64) & 1, -response, response)


def _positions(elements: int, spacing: float) -> Floats:
    return (np.arange(elements) - (elements - 1) / 2) * spacing


def quantise_phases(weights: Complexes, bits: int | None) -> Complexes:
    """The weights that phase shifters of `bits` bits make; `None` is continuous."""
    if bits is None:
        return weights
    step = 2 * np.pi / 2**bits
    # A beam's common phase is free. Taking it from the first element keeps the centred array's
    # half steps off the rounding boundary, and the nudge rounds the remaining ties one way.
    phases = np.angle(weights * np.exp(-1j * np.angle(weights[..., :1])))
    return np.abs(weights) * np.exp(1j * step * np.floor(phases / step + 0.5 + 1e-9))
