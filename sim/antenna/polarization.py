"""Polarisation, as in TR 38.901: §7.3.2's model 2 for elements, and step 11 of §7.5 for paths.

A field is given by its parts along the global θ̂ and φ̂ of a direction, called V and H.
"""

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.types import Array, Complexes, Floats

UNCHANGED = np.diag([1.0, -1.0])
"""A path that keeps its polarisation. The two ends face each other, so their φ̂ are opposite."""


def element_field(directions: Floats, axes: Floats, slant_deg: float) -> Floats:
    """The unit field, (..., 2), of an element on a panel with these axes, towards directions."""
    # The panel's θ̂ and φ̂ are the global ones turned about the direction, and the slant turns on.
    azimuth, local = _azimuth_phasors(directions), _azimuth_phasors(directions @ axes.T)
    across = np.stack([-local.imag, local.real], axis=-1) @ axes[:2]
    level = (across[..., 0] + 1j * across[..., 1]) * azimuth.conj()
    height, radius = directions[..., 2], np.hypot(directions[..., 0], directions[..., 1])
    turn = level.imag - 1j * (height * level.real - radius * across[..., 2])
    return (turn * np.exp(1j * np.radians(slant_deg)))[..., None].view(float)


def coupling(ue_field: Floats, matrices: Complexes | None, bs_field: Floats) -> Array:
    """What multiplies each path's gain between two elements."""
    matrix = UNCHANGED if matrices is None else matrices
    return np.einsum("...i,...ij,...j->...", ue_field, matrix, bs_field)


def scattered(rng: np.random.Generator, cross_ratio_db: ArrayLike, rays: int) -> Complexes:
    """Random matrices, (rays, 2, 2), relative to each ray's V to V gain. The cross-polar terms are
    `cross_ratio_db` weaker than the other two."""
    matrices = np.exp(2j * np.pi * rng.random((rays, 2, 2)))
    matrices[:, 0, 0] = 1
    matrices[:, [0, 1], [1, 0]] *= np.reshape(10 ** (-np.asarray(cross_ratio_db) / 20), (-1, 1))
    return matrices


def _azimuth_phasors(directions: Floats) -> Complexes:
    return np.exp(1j * np.arctan2(directions[..., 1], directions[..., 0]))
