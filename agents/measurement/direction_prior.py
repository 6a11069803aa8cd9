"""The prior on a path's direction at one end."""

import numpy as np

from beamscout.core.codebook import Codebook
from beamscout.core.types import Floats

ENDFIRE_SHARE = 0.5
"""This share of the prior is uniform in azimuth. The rest is uniform in the direction cosine."""
ELEVATION_SPREAD = 0.25
"""The standard deviation of the vertical cosine of paths near the horizon, which is about 15°."""
ALIASES = np.arange(-2, 3)
"""The grating lobes that share a prior. These are all of them, up to a spacing of one
wavelength."""


def azimuth_weight(y: Floats, step: float, spacing: float) -> Floats:
    """How likely a path is within `step/2` of each cosine `y`, against a mean of about 1.

    Paths of any azimuth crowd towards endfire, `y = ±1`. Directive elements undo that, so part of
    the prior is flat. Cosines `1/spacing` apart look alike to an array.
    """
    aliases = y + ALIASES[:, None] / spacing
    edges = np.arcsin(np.clip([aliases - step / 2, aliases + step / 2], -1, 1))
    density = (edges[1] - edges[0]).sum(axis=0) / step
    return 1 - ENDFIRE_SHARE + ENDFIRE_SHARE * density / density.mean()


def elevation_weight(z: Floats, spacing: float) -> Floats:
    """How likely a path is at each of the evenly spaced cosines `z`, against a mean of 1.

    Paths over the ground keep near the horizon. A panel may be tilted, so half the prior is flat.

    >>> elevation_weight(np.array([-1, -0.5, 0, 0.5]), spacing=0.5).round(1)
    array([0.5, 0.7, 2.1, 0.7])
    """
    density = np.exp(-(((z + ALIASES[:, None] / spacing) / ELEVATION_SPREAD) ** 2) / 2).sum(axis=0)
    return (1 + density / density.mean()) / 2


def beam_prior(codebook: Codebook) -> Floats:
    """How likely each beam is to point at a path, against a mean of about 1. Only DFT beams, whose
    directions are known, differ in that."""
    rows, columns = codebook.shape
    if not (codebook.is_dft and codebook.array):
        return np.ones(codebook.size)
    along_y = azimuth_weight(codebook.axis_cosines[1], 2 / columns, codebook.array.spacing)
    return np.tile(along_y, rows)
