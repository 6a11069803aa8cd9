"""Energies with independent noise: one noncentral χ² draw for each reading.

Only one of a reading's 2K real dimensions holds the signal, so
`K·RSE = (√(K·SNR) + n/√2)² + G`, with `n` standard normal and `G ~ Gamma(K − ½)`.

Noise is most of the cost of an exhaustive search. So `n` and `G` are drawn by inverting their
distribution functions, which are tabulated. That is several times as quick as NumPy's samplers.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from beamscout.core.types import Array, Floats

CELL_BITS = 14
"""A table has 2¹⁴ cells of equal chance, so its distribution function is right to 2⁻¹⁵."""
TAIL_CELLS = 16
"""The outermost cells are too wide for one value. A draw there is inverted with all of its bits."""
HALF_WORD = 32
"""A reading takes one random word of 64 bits: the upper half for `n`, and the lower for `G`."""


def noncentral_energies(snr: Floats, subcarriers: int, rng: np.random.Generator) -> Floats:
    along, across = _distributions(subcarriers)
    amplitudes, words = np.sqrt(snr).ravel(), rng.bit_generator.random_raw(snr.size)
    rse = along.cells.take((words >> (64 - CELL_BITS)).view(np.int64))
    rse += amplitudes
    rse *= rse
    cells = words << HALF_WORD
    cells >>= 64 - CELL_BITS
    rse += across.cells.take(cells.view(np.int64))
    if len(in_tail := np.isnan(rse).nonzero()[0]):
        upper, lower = np.divmod(words[in_tail], 2**HALF_WORD)
        rse[in_tail] = (along.at(upper) + amplitudes[in_tail]) ** 2 + across.at(lower)
    return rse.reshape(snr.shape)


class _Quantiles:
    """The inverse of a distribution function."""

    def __init__(self, values: Floats, log_chances: Floats) -> None:
        """`log_chances` are those of the intervals between `values`, but for a constant."""
        total = np.r_[0.0, np.exp(log_chances - log_chances.max()).cumsum()]
        self._levels, self._values = total * (2**HALF_WORD / total[-1]) - 0.5, values
        self.cells = self.at((np.arange(2**CELL_BITS) + 0.5) * 2 ** (HALF_WORD - CELL_BITS) - 0.5)
        """The median of each cell, or NaN in the tails."""
        self.cells[:TAIL_CELLS] = self.cells[-TAIL_CELLS:] = np.nan

    def at(self, half_words: Array) -> Any:
        return np.interp(half_words, self._levels, self._values)


@lru_cache(maxsize=8)
def _distributions(subcarriers: int) -> tuple[_Quantiles, _Quantiles]:
    """Of `n/√(2K)` and of `G/K`. Both `n/√2` and `√G` have tails that fall as `exp(−x²)`."""

    def grid(lowest: float, highest: float) -> tuple[Floats, Floats]:
        edges = np.linspace(lowest, highest, 2**CELL_BITS + 1)
        return edges, (edges[1:] + edges[:-1]) / 2

    edges, x = grid(-5, 5)
    along = _Quantiles(edges / subcarriers**0.5, -(x**2))
    mode = (subcarriers - 1) ** 0.5
    edges, x = grid(max(mode - 5, 0), mode + 5)
    return along, _Quantiles(edges**2 / subcarriers, (2 * subcarriers - 2) * np.log(x) - x**2)
