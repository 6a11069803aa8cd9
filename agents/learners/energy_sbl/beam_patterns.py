"""The gains of a codebook's beams towards cells of directions, which can be split as needed.

Directions are counted along z and along y in bins, as `measurement.direction_grid` defines them,
from a direction cosine of −1.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from beamscout.agents.learners.energy_sbl import path_kernels as kernels
from beamscout.agents.measurement.direction_grid import DirectionGrid
from beamscout.agents.measurement.direction_prior import azimuth_weight
from beamscout.agents.measurement.dirichlet import NULL_DEPTH, dirichlet_gains
from beamscout.agents.measurement.squint import band_nodes
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Floats, Ints

MAIN_LOBE = 0.1
"""Bins where a beam has more than this share of its peak gain are always searched."""
TAPER, STEEPEST_TAPER = 0.033, 0.5
"""The number of cells in a bin is proportional to a power of the beam's gain there. That power is
`TAPER·√bins`, up to the steepest. So a few bins share the cells almost evenly, and among thousands
of bins the nearest still get several each."""
CELLS_PER_BIN = {False: 8, True: 12}
"""The cells per bin in a first search, for a linear and for a planar array."""
MOST_CELLS = {False: 160, True: 256}
"""The most cells in such a search. Its time is proportional to the product of both ends' cells."""
TIE_BREAK = 1e-6
"""Bins that mirror each other have equal gains, and rounding errors must not order them. Fixed
random factors this close to 1 do so instead, and favour neither side."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Squares (on a linear array, intervals) of directions at one end."""

    squares: Floats
    """(cells, 4): centre in z, centre in y, width, and the prior's density there."""
    gains: Floats
    """`|wᴴa|²` of each beam towards a direction in each cell: (beams, cells)."""
    log_prior: Floats
    """The log probability that a path lies in each cell, (cells,)."""

    @cached_property
    def prior(self) -> Floats:
        """The probability that a path lies in each cell, given that it lies in one of them."""
        prior = np.exp(self.log_prior)
        return prior / prior.sum()

    @cached_property
    def best_beam(self) -> Ints:
        return self.gains.argmax(axis=0)

    @cached_property
    def best_gain(self) -> Floats:
        return self.gains.max(axis=0)


class BeamPatterns:
    """The power patterns of one codebook, averaged over a `band` relative to the carrier."""

    def __init__(self, codebook: Codebook, array: AntennaArray, band: float = 0.0) -> None:
        self.codebook, self.array, self.band = codebook, array, band
        self.elements = np.array([array.rows, array.columns])
        self.planar = bool(self.elements.min() > 1)
        # Elements closer than half a wavelength leave some bins outside real space.
        self.bins = np.minimum(self.elements, np.rint(2 * self.elements * array.spacings) + 1)
        self.bins = self.bins.astype(int)
        self.table = None if codebook.table is None else codebook.table.conj().astype(np.complex64)
        centres, step = np.argwhere(np.ones(self.bins)), 1 / (array.columns * array.spacing)
        self._set_prior(centres, azimuth_weight(centres[:, 1] * step - 1, step, array.spacing))

    def _set_prior(self, centres: Array, density: Floats) -> None:
        """Make a square of each bin, from its centre, (bins, 2), and the prior there, (bins,)."""
        self._squares = np.column_stack([centres, np.ones(len(centres)), density / density.sum()])
        self._tie_breaks = 1 + TIE_BREAK * np.random.default_rng(0).random(len(self._squares))
        self._envelope = lru_cache(maxsize=256)(self._find_envelope)

    def around(self, beam: int, bins: int, detail: float = 1.0) -> Cells:
        """Cells over the `bins` bins where `beam` has most gain. `detail` scales their number."""
        order, envelope = self._envelope(beam)
        bins = max(bins, int(np.count_nonzero(envelope > MAIN_LOBE)))
        squares = self._squares[order[:bins]]
        shares = envelope[:bins] ** min(TAPER * len(squares) ** 0.5, STEEPEST_TAPER)
        count = min(CELLS_PER_BIN[self.planar] * len(squares), MOST_CELLS[self.planar])
        return self.split(squares, shares, detail * count)

    def everywhere(self, count: int) -> Cells:
        """About `count` cells that stand for all directions."""
        return self.split(self._squares, np.ones(len(self._squares)), count)

    def split(self, squares: Floats, shares: Floats, count: float) -> Cells:
        """Split the squares into about `count` cells, in proportion to their shares."""
        squares, directions, priors = kernels.split(
            squares, shares * (count / shares.sum()), self.elements > 1
        )
        log_prior = np.log(priors, dtype=np.float32)
        return Cells(squares, self.gains(directions), log_prior)

    def gains(self, directions: Floats) -> Floats:
        """Every beam's `|wᴴa|²` towards `directions`, (2, n) in bins: (beams, n), as float32."""
        array = self.array
        z, y = directions / array.bins_per_cosine[:, None] - 1
        scales, weights = band_nodes(array, self.band)
        if len(scales) == 1:
            return self._gains_at(y, z)
        gains = self._gains_at(np.outer(scales, y).ravel(), np.outer(scales, z).ravel())
        return weights.astype(np.float32) @ gains.reshape(len(gains), len(scales), -1)

    def _gains_at(self, y: Floats, z: Floats) -> Floats:
        array = self.array
        if self.table is not None:
            response = self.table @ array.steering(y, z).astype(np.complex64).T
            return response.real**2 + response.imag**2 + np.float32(NULL_DEPTH)
        row_z, column_y = self.codebook.axis_cosines
        along_y = dirichlet_gains(array.columns, array.spacing, column_y, y)
        if array.rows == len(row_z) == 1:
            return along_y
        along_z = dirichlet_gains(array.rows, array.spacings[0], row_z, z)
        return (along_z[:, None] * along_y).reshape(self.codebook.size, -1)

    def _find_envelope(self, beam: int) -> tuple[Ints, Floats]:
        """The bins, best first, and the beam's mean gain in each, relative to the best."""
        envelope = self._mean_gains(beam)
        order = np.argsort(-envelope * self._tie_breaks, kind="stable")
        return order, envelope[order] / envelope[order[0]]

    def _mean_gains(self, beam: int) -> Floats:
        grid, weights = DirectionGrid(self.array, 2), self.codebook.weights_of(beam)
        half_bins = grid.gains(weights, complex).reshape(grid.shape) / self.array.elements
        for axis in (0, 1):
            half_bins += (np.roll(half_bins, 1, axis) + np.roll(half_bins, -1, axis)) / 2
        return half_bins[::2, ::2][: self.bins[0], : self.bins[1]].ravel() + NULL_DEPTH


@lru_cache(maxsize=8)
def patterns_of(codebook: Codebook, band: float = 0.0) -> BeamPatterns:
    """A codebook's patterns, kept from trial to trial."""
    if codebook.array is None:
        raise ValueError("this codebook's weights are unknown")
    return BeamPatterns(codebook, codebook.array, band)
