"""Every DFT beam's response to some plane waves, in closed form and with few sines."""

from functools import lru_cache

import numpy as np

from beamscout.core.array import axis_response
from beamscout.core.codebook import DftCodebook
from beamscout.core.types import Floats

ON_AXIS = {np.float64: 1e-6, np.float32: 1e-2}
"""Where the Dirichlet kernel's denominator is below this, a sum of products is too coarse."""
QUICK_POWERS = 100
"""NumPy multiplies out the whole powers below this, which is quicker than a sine."""


def dft_table(codebook: DftCodebook, y: Floats, z: Floats, precision: type[np.floating]) -> Floats:
    """`wᴴa` towards the cosines (..., waves): shape (..., beams, waves)."""
    array, (rows, columns) = codebook.array, codebook.shape
    table = _along_axis(array.columns, array.spacing, columns, y, precision)
    if array.rows == rows == 1:
        return table
    along_z = _along_axis(array.rows, array.spacings[0], rows, z, precision)
    grid = along_z[..., :, None, :] * table[..., None, :, :]
    return grid.reshape(*y.shape[:-1], codebook.size, y.shape[-1])


def _along_axis(
    elements: int, spacing: float, beams: int, cosines: Floats, precision: type[np.floating]
) -> Floats:
    """The sine of a difference is a sum of two products, so no entry needs a sine of its own."""
    beam_cosines, beam_parts = _beam_parts(elements, spacing, beams, np.dtype(precision))
    angles = 1j * np.pi * spacing * cosines
    step = np.exp(angles)
    whole = step**elements if elements < QUICK_POWERS else np.exp(elements * angles)
    phasors = np.stack([whole, step], axis=-2)
    wave_parts = phasors[..., None].view(float)
    kernel = beam_parts @ wave_parts.astype(precision, copy=False).swapaxes(-1, -2)
    above, below = kernel[..., 0, :, :], kernel[..., 1, :, :]
    if np.count_nonzero(is_near := np.abs(below) < ON_AXIS[precision] * elements):
        near = np.unravel_index(np.flatnonzero(is_near), is_near.shape)
        offsets = cosines[*near[:-2], near[-1]] - beam_cosines[near[-2]]
        above[near], below[near] = axis_response(elements, spacing, offsets), 1.0
    return np.divide(above, below, out=above)


@lru_cache(maxsize=16)
def _beam_parts(
    elements: int, spacing: float, beams: int, precision: np.dtype
) -> tuple[Floats, Floats]:
    """The beams' cosines, and their factors in the kernel's numerator and in its denominator."""
    cosines = -1 + 2 * np.arange(beams) / beams
    turns = np.pi * spacing * np.array([[elements], [1.0]])
    parts = np.stack([-np.sin(turns * cosines), np.cos(turns * cosines)], axis=-1)
    parts[1] *= elements
    return cosines, parts.astype(precision)
