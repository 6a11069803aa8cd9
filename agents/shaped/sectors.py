"""A multi-resolution codebook: sets of ever narrower sectors that cover the same directions as a
codebook, down to its own beams.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np

from beamscout.agents.measurement.direction_grid import mesh
from beamscout.agents.shaped.beams import panel_beams
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook, WeightCodebook
from beamscout.core.types import Array, Floats, Ints

OVERLAP = 0.25
"""By default, a beam belongs to a coarser sector that holds this share of its width."""


@dataclass(frozen=True, eq=False)
class Level:
    """One end's beams of one width: flat sectors or, at the finest level, the codebook.

    >>> halves = whole_space(Codebook.dft(AntennaArray(1, 16))).split(2)
    >>> np.flatnonzero(halves.finest.distance(halves, [1]) < 1)
    array([ 8,  9, 10, 11, 12, 13, 14, 15])
    """

    codebook: Codebook
    array: AntennaArray
    counts: tuple[int, int]
    """Sectors along z and along y."""
    centres: Floats
    """Each beam's direction cosines z and y, (beams, 2)."""
    widths: Floats
    """In direction cosine, along z and along y."""
    is_codebook: bool = False

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def finest(self) -> "Level":
        return _codebook_level(self.codebook)

    def split(self, parts: int) -> "Level":
        """The level with up to `parts` times as many beams, as square as they can be."""
        return _split(self, parts)

    def beams(self, indices: Ints) -> Array:
        """What a probe gives for these beams: codebook indices, or weights (..., elements)."""
        if self.is_codebook:
            return indices
        if len(indices) > 1 and (indices == indices[0]).all():
            # Beams that are held for a whole sweep are stored once.
            held = self.beams(indices[:1])
            return np.broadcast_to(held, (len(indices), *held.shape[1:]))
        distinct, places = np.unique(indices, return_inverse=True)
        z, y = self.centres[distinct].T
        width_z, width_y = (self.widths * self.array.bins_per_cosine).round(6).tolist()
        return panel_beams(self.array, y, z, width_y, width_z)[places]

    def distance(self, coarser: "Level", sectors: Ints, overlap: float = OVERLAP) -> Floats:
        """How far each beam is from some coarser sectors, (sectors, beams).

        It is below 1 for a beam with more than the share `overlap` of its width inside the sector.
        """
        reach = coarser.widths / 2 + self.widths * (0.5 - overlap)
        z, y = np.moveaxis(self.offsets(coarser.centres[sectors]) / reach, -1, 0)
        # The small term puts a neighbour along an axis before one across a corner.
        return np.maximum(z, y) + 1e-3 * np.minimum(z, y)

    def nearest(self, directions: Floats) -> Ints:
        """The beam nearest to each of the directions, (directions, 2)."""
        from scipy.spatial import KDTree

        # Counted in bins, a pattern repeats every so many elements.
        bins, period = self.array.bins_per_cosine, (self.array.rows, self.array.columns)
        # The second remainder folds a tiny negative number, which the first rounds to the period.
        tree = KDTree(self.centres * bins % period % period, boxsize=period)
        return tree.query(directions * bins)[1]

    def offsets(self, directions: Floats) -> Floats:
        """The gaps in z and y from `directions` to each beam, (directions, beams, 2).

        Directions a grating lobe apart look the same to the array, so the gap between them is 0.
        """
        cycles = (directions[:, None] - self.centres) * self.array.spacings
        return np.abs(cycles - np.rint(cycles)) / self.array.spacings


def whole_space(codebook: Codebook) -> Level:
    """The level of one quasi-omnidirectional beam. The codebook's weights must be known."""
    finest = _codebook_level(codebook)
    return finest if codebook.size == 1 else _sector_level(finest, (1, 1))


@lru_cache(maxsize=8)
def _codebook_level(codebook: Codebook) -> Level:
    array = codebook.array
    assert array is not None
    if codebook.is_dft:
        centres, widths = mesh(*codebook.axis_cosines), 2 / np.array(codebook.shape)
        return Level(codebook, array, codebook.shape, centres, widths, is_codebook=True)

    # A beam is where its pattern is, which may differ from where it was said to be steered.
    patterns = WeightCodebook(codebook.shape, array, codebook.weights)
    centres = np.stack(patterns.pointing(np.arange(codebook.size)), axis=1)
    widths = 1 / array.bins_per_cosine
    rows, columns = (np.rint(np.ptp(centres, axis=0) / widths).astype(int) + 1).tolist()
    return Level(codebook, array, (rows, columns), centres, widths, is_codebook=True)


@lru_cache(maxsize=256)
def _split(level: Level, parts: int) -> Level:
    finest = level.finest
    if level.is_codebook or parts == 1:
        return level
    if len(level) * parts >= len(finest) or level.counts == finest.counts:
        return finest
    (rows, columns), (most_rows, most_columns) = level.counts, finest.counts
    choices = [
        (min(rows * across, most_rows), min(columns * (parts // across), most_columns))
        for across in range(1, parts + 1)
    ]
    counts = max(choices, key=lambda c: (prod(c), -max(most_rows / c[0], most_columns / c[1])))
    return _sector_level(finest, counts)


@lru_cache(maxsize=256)
def _sector_level(finest: Level, counts: tuple[int, int]) -> Level:
    start = finest.centres.min(axis=0) - finest.widths / 2
    span = np.minimum(
        np.ptp(finest.centres, axis=0) + finest.widths, np.reciprocal(finest.array.spacings)
    )
    widths = span / counts
    z, y = (start[axis] + (np.arange(counts[axis]) + 0.5) * widths[axis] for axis in (0, 1))
    return Level(finest.codebook, finest.array, counts, mesh(z, y), widths)
