"""Completion of the RSE matrix by a Gaussian process, which needs no model of the arrays."""

import numpy as np
from pydantic import Field

from beamscout.agents.learners.base import Learner
from beamscout.agents.learners.gaussian_process.matern import matern
from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Floats, Ints

REACH = 7
"""The kernel is cut off at this many length scales, where it is below 1e-4."""
TOLERANCE = 1e-3
"""The relative residual at which conjugate gradients stop. It is far below the nugget's scatter."""
BLOCK = 64
"""One matrix product filters this many beams, which is several times faster than a convolution."""


class Kriging(Learner):
    """The posterior mean of a Gaussian process on log energy, given all the readings.

        log rse* = m + K*·(K + nugget·I)⁻¹·(log rse − m)

    `m` is the mean log reading. `K` holds the covariances among the readings, and `K*` those
    between every pair and the readings. A covariance is the product of Matérn kernels over the two
    beam indices, plus `beam_variance` for each beam that the two pairs share. This is the
    predictive mean of Rasmussen and Williams, Gaussian Processes for Machine Learning, 2006,
    chapter 2. Multiplying by `K` amounts to filtering and summing, so conjugate gradients solve the
    system without building it.

    >>> learnt = Kriging().fit([[0, 0], [0, 2], [0, 9]], [100, 100, 1])
    >>> learnt.predict([[0, 1], [0, 8]]).round(-1)
    array([100.,   0.])
    """

    length: float = Field(4.0, gt=0, le=100)
    """The kernel's length scale: how many beams apart readings still resemble each other."""
    nugget: float = Field(0.1, ge=0.01, le=100)
    """The variance of noise and of nulls between sidelobes, where the smooth part has variance
    1."""
    beam_variance: float = Field(1.0, ge=0, le=100)
    """The variance of a level that all pairs of one beam share, as they do under a single path."""
    weakest: float = Field(1e-3, gt=0, le=1)
    """A reading counts as at least this share of the median. Deeper nulls would dominate a fit in
    decibels."""

    def complete(
        self, pairs: Ints, rse: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> Floats:
        from scipy.sparse.linalg import LinearOperator, cg

        if not rse.any():
            return np.zeros(shape)
        levels = np.log(np.maximum(rse, self.weakest * np.median(rse[rse > 0])))
        places, reach = pairs[:, 0] * shape[1] + pairs[:, 1], int(REACH * self.length)
        line = Codebook((1, BLOCK + 2 * reach))
        band = matern(line, np.arange(BLOCK) + reach, np.arange(line.size), self.length)

        def spread(weights: Floats) -> Floats:
            matrix: Array = np.bincount(places, weights, shape[0] * shape[1]).reshape(shape)
            smooth = _filtered(_filtered(matrix.T, band).T, band)
            if min(shape) > 1:
                smooth += self.beam_variance * matrix.sum(axis=0)
                smooth += self.beam_variance * matrix.sum(axis=1)[:, None]
            return smooth

        covariance = LinearOperator(
            (len(rse),) * 2, lambda x: spread(x).take(places) + self.nugget * x, dtype=float
        )
        weights, _ = cg(covariance, levels - levels.mean(), rtol=TOLERANCE)
        return np.exp(levels.mean() + spread(weights))


def _filtered(matrix: Floats, band: Floats) -> Floats:
    """Multiply each column by the banded kernel, of which `band` is one block of rows."""
    size, reach = len(matrix), (band.shape[1] - BLOCK) // 2
    result = np.empty(matrix.shape)
    for first in range(0, size, BLOCK):
        low, high = max(first - reach, 0), min(first + BLOCK + reach, size)
        part = band[: size - first, low - first + reach : high - first + reach]
        np.matmul(part, matrix[low:high], out=result[first : first + BLOCK])
    return result
