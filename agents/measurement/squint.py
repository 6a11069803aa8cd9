"""Beams' gains averaged over the band, across which a path's direction seems to move.

On a subcarrier at `s` times the carrier, a path at the cosine `y` acts as one at `s·y`. Each end's
gain is averaged on its own, which is exact if only one of the two arrays is large.
"""

import math
from functools import lru_cache

import numpy as np

from beamscout.core.array import AntennaArray
from beamscout.core.task import Task
from beamscout.core.types import Floats

NEGLIGIBLE_BINS = 0.25
"""A path that moves through less than this share of a beam keeps its peak gain to 0.1 dB."""


def relative_band(task: Task) -> float:
    """The band over the carrier, or 0 if no beam squints noticeably, even at endfire."""
    band = float(np.ptp(task.frequency_scales))
    arrays = task.ue.codebook.array, task.bs.codebook.array
    return band if any(array and _bins(array, band) > NEGLIGIBLE_BINS for array in arrays) else 0.0


@lru_cache(maxsize=16)
def band_nodes(array: AntennaArray, band: float) -> tuple[Floats, Floats]:
    """A few values of `s`, and their weights in a mean of this array's gains over the band.

    >>> array, scales = AntennaArray(1, 256), np.linspace(0.98, 1.02, 1001)
    >>> def gain(scales):
    ...     return abs(array.steering(0.5 * scales) @ array.steering(0.5).conj()) ** 2
    >>> nodes, weights = band_nodes(array, 0.04)
    >>> print(len(nodes), f"{gain(nodes) @ weights:.2f} {gain(scales).mean():.2f}")
    10 0.36 0.36
    """
    bins = _bins(array, band)
    # A gain has one cycle in each bin, and Gauss's rule needs π/2 nodes for a cycle.
    count = math.ceil(np.pi / 2 * bins) + 1 if bins > NEGLIGIBLE_BINS else 1
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return 1 + band / 2 * nodes, weights / 2


def averaged_over_band(gains: Floats, band: float) -> Floats:
    """Patterns, (..., cells), that hold one period from broadside, as their means over the band.

    Of the directions that share a cell, that nearest to broadside is taken.
    """
    cells = gains.shape[-1]
    if not band or cells == 1:
        return gains
    centres = np.fft.fftfreq(cells, 1 / cells)
    widths = np.maximum(abs(centres) * band, 1.0)
    sums = np.cumsum(gains, axis=-1, dtype=float)

    def integral(ends: Floats) -> Floats:
        periods, within = np.divmod(ends + 0.5, cells)
        cell = np.minimum(within.astype(int), cells - 1)
        whole = periods * sums[..., -1:] + sums.take(cell, axis=-1)
        return whole - gains.take(cell, axis=-1) * (cell + 1 - within)

    means = (integral(centres + widths / 2) - integral(centres - widths / 2)) / widths
    return np.maximum(means, 0).astype(gains.dtype)


def _bins(array: AntennaArray, band: float) -> float:
    """How many beamwidths a path at endfire moves through."""
    is_axis = [array.rows > 1, array.columns > 1]
    return band * float(array.bins_per_cosine.max(where=is_axis, initial=0))
