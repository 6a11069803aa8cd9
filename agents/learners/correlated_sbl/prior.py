"""The correlation matrices `U` of correlated SBL. They are operators, so that most need no N × N
array."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from beamscout.core.types import Array, Bools

MAX_RHO = 0.99
"""A learnt `ρ` stays below this, because `U` is singular at 1."""

Product = Callable[[Array, float], Array]
"""From rows, (..., N), and `ρ`, to the rows times a matrix."""


@dataclass(frozen=True)
class Correlation:
    """A family of matrices `U(ρ)` with a unit diagonal.

    >>> FAMILIES["uniform"].matrix(3, 0.5)[0]
    array([1. , 0.5, 0.5])
    >>> FAMILIES["exponential"].matrix(3, 0.5)[0]
    array([1.  , 0.5 , 0.25])
    """

    times: Product
    """`rows·U`."""
    slope: Product
    """`rows·∂U/∂ρ`."""

    @classmethod
    def fixed(cls, matrix: Array) -> "Correlation":
        """One matrix, whatever `ρ` is."""
        return cls(times=lambda rows, _: rows @ matrix, slope=lambda rows, _: np.zeros_like(rows))

    def matrix(self, size: int, rho: float) -> Array:
        return self.times(np.eye(size), rho)

    def restricted(self, kept: Bools) -> "Correlation":
        """The correlations among the atoms that pruning keeps."""

        def among_kept(product: Product, rows: Array, rho: float) -> Array:
            padded = np.zeros((*rows.shape[:-1], len(kept)), rows.dtype)
            padded[..., kept] = rows
            return product(padded, rho)[..., kept]

        return Correlation(partial(among_kept, self.times), partial(among_kept, self.slope))


FAMILIES = {
    # U_ij = ρ off the diagonal.
    "uniform": Correlation(
        times=lambda rows, rho: (1 - rho) * rows + rho * rows.sum(axis=-1, keepdims=True),
        slope=lambda rows, rho: rows.sum(axis=-1, keepdims=True) - rows,
    ),
    # U_ij = ρ^|i−j|: the filter 1/(1 − ρz⁻¹) run both ways, less the diagonal that is met twice.
    "exponential": Correlation(
        times=lambda rows, rho: _filter_both_ways([1], [1, -rho], rows) - rows,
        slope=lambda rows, rho: _filter_both_ways([0, 1], [1, -2 * rho, rho**2], rows),
    ),
}


def _filter_both_ways(numerator: list[float], denominator: list[float], rows: Array) -> Array:
    from scipy.signal import lfilter

    backward = lfilter(numerator, denominator, rows[..., ::-1])[..., ::-1]
    return lfilter(numerator, denominator, rows) + backward
