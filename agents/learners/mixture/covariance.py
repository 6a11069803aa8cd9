"""Covariances over all beam pairs, kept as a few factors and a diagonal."""

import numpy as np
from scipy.linalg import toeplitz

from beamscout.core.types import Array, Floats

Grid = tuple[int, ...]
"""The beams along each axis of a map. Neighbours on an axis are neighbours in angle."""

LEAST_VARIANCE = 0.03**2
"""In dB². It keeps a pair that read the same in every training sweep from being certain."""
SPARE_DIRECTIONS = 6
"""The randomised eigensolver follows this many more directions than it keeps."""


def correlation_matrices(residuals: Floats, grid: Grid, sizes: Grid) -> list[Floats]:
    """For each axis, the Toeplitz matrix of how residuals, (sweeps, pairs), correlate along it.

    The matrices have these `sizes`, and lags beyond the grid are uncorrelated. Every lag is divided
    by the same count, which makes a matrix positive semidefinite.
    """
    maps, found = residuals.reshape(-1, *grid), []
    for axis, (beams, size) in enumerate(zip(grid, sizes, strict=True), 1):
        lines = np.moveaxis(maps, axis, -1).reshape(-1, beams)
        products = lines.T @ lines
        sums = np.array([np.trace(products, lag) for lag in range(size)])
        matrix = toeplitz(sums / sums[0]) if sums[0] > 0 else np.eye(size)
        found.append(matrix.astype(np.float32))
    return found


def component_table(
    mean: Floats,
    directions: Floats,
    deviation: Floats,
    correlations: list[Floats],
    rank: int,
    rng: np.random.Generator,
) -> Floats:
    """A component's mean, own variance and factors: (pairs, 2 + rank).

    Its covariance is `Σ = AᵀA + S·K·S`, where the rows of `A` are `directions`, `S` is the diagonal
    matrix of `deviation`, and `K` is the Kronecker product of `correlations`. The factors `F` are
    the leading eigenvectors, from subspace iteration (Halko, Martinsson and Tropp, SIAM Review 53,
    2011), so `Σ` is never built. The own variance `ψ` restores the diagonal: `Σ ≈ F·Fᵀ + diag ψ`.

    >>> line, rng = np.array([[3.0, 4.0]]), np.random.default_rng(0)
    >>> table = component_table(np.zeros(2), line, np.zeros(2), [np.eye(2)], 1, rng)
    >>> np.abs(table[:, 2]).round(3).tolist()
    [3.0, 4.0]
    """
    size, grid = len(mean), [len(matrix) for matrix in correlations]
    directions, deviation = directions.astype(np.float32), deviation.astype(np.float32)

    def times_covariance(vectors: Array) -> Array:
        smooth: Array = deviation[:, None] * vectors
        for axis, matrix in enumerate(correlations):
            smooth = matrix @ smooth.reshape(int(np.prod(grid[:axis])), len(matrix), -1)
        return directions.T @ (directions @ vectors) + deviation[:, None] * smooth.reshape(size, -1)

    basis: Array = rng.standard_normal((size, min(rank + SPARE_DIRECTIONS, size)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(times_covariance(basis))[0]
    # Nyström's form never exceeds Σ, so what is left for the diagonal is a true variance.
    image = times_covariance(basis).astype(float)
    values, vectors = np.linalg.eigh(basis.T @ image)
    roots = image @ (vectors / np.sqrt(np.maximum(values, 0) + 1e-6 * values[-1] + 1e-12))
    factors = roots @ np.linalg.eigh(roots.T @ roots)[1][:, ::-1][:, :rank]
    own = (directions**2).sum(axis=0) + deviation**2 - (factors**2).sum(axis=1)
    table = np.zeros((size, 2 + rank), np.float32)
    table[:, 0], table[:, 1] = mean, np.maximum(own, 0) + LEAST_VARIANCE
    table[:, 2 : 2 + factors.shape[1]] = factors
    return table
