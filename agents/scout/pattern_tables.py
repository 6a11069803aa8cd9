"""The gain patterns of every beam that `scout` sounds or answers with, tabulated axis by axis.

A ray has four angles, on the *axes* UE z, UE y, BS z and BS y. One period of an axis's patterns is
cut into *cells*, 16 to each bin, where a bin is the step between orthogonal beams. A beam is the
Kronecker product of two axis beams, so a pair's gain is a product of four look-ups,
`gains[start + cell]`, and an axis beam is identified by its `start` alone.

The sampler holds an angle as its *quantile* under the prior, which is uniform on [0, 1).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from beamscout.agents.measurement.squint import averaged_over_band
from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.shaped.beams import Shape, broadside_beam, gain_pattern
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.types import Complexes, Floats, Ints

AXES = 4
CELLS_PER_BIN = 16
QUANTILES_PER_CELL = 4
CELLS_PER_PATCH = 4
"""A *patch* is a square of cells that share one list of their strongest codebook beams."""
BEAMS_PER_PATCH = 3
"""The length of that list: how many codebook beams at one end a single ray could make the best."""
SHAPES: tuple[Shape, ...] = ("flat", "cosine")
MOST_TABULATED = 2**25
"""The most gains held for a codebook of arbitrary weights, which then take 128 MiB."""


class PatternTables(NamedTuple):
    """The look-up tables for one UE and one BS."""

    gains: Floats
    """Every pattern, one after another. A pattern that can be steered is stored twice in a row,
    so that a shifted look-up need not wrap round."""
    cells: Ints
    """The number of cells on each axis, (4,)."""
    cell_at: Ints
    """The cell at each of many evenly spaced quantiles, (4, quantiles)."""
    shaped_starts: Ints
    """The starts of the shaped beams that point at broadside, (4, shapes, steps of width)."""
    peaks: Floats
    """Those beams' highest gains, (4, shapes, steps)."""
    widths: Floats
    """Those beams' widths in cells, (4, steps)."""
    widest: Ints
    """The step of width that covers each axis's whole period, (4,)."""
    codebook_starts: Ints
    """The starts of the codebooks' beams, (4, beams)."""
    centres: Ints
    """The cells in which those beams peak, (4, beams)."""
    codebook_sizes: Ints
    """The number of beams at the UE and at the BS."""
    best_beams: Ints
    """Each end's strongest codebook beams in each patch, (2, patches, BEAMS_PER_PATCH). An entry
    is −1 until it is first needed."""
    points: Ints
    """The number of points on each axis of the coarse grid that scans are planned on, (4,)."""
    point_prior: Floats
    """The prior probability of each of its directions, (UE points, BS points)."""


def width_in_bins(step: int) -> float:
    """The width of a shaped beam: 1, 1.5, 2, and then half an octave more at each step."""
    return 1.5 if step == 1 else 2 ** (step / 2)


def axis_beam(elements: int, shape: int, step: int) -> Complexes:
    """The weights of a shaped beam that points at broadside on one axis."""
    return broadside_beam(elements, min(width_in_bins(step), elements), SHAPES[shape])


def axis_gains(weights: Complexes, band: float = 0.0) -> Floats:
    """The gain in each cell, (..., cells). An axis of one element has one cell."""
    if weights.shape[-1] == 1:
        return np.ones(weights.shape, np.float32)
    return averaged_over_band(gain_pattern(weights.astype(np.complex64), CELLS_PER_BIN), band)


def kronecker_factors(weights: Complexes, array: AntennaArray) -> tuple[Complexes, Complexes]:
    """The weights along z and along y whose product is nearest to each beam, (beams, elements)."""
    panels = weights.reshape(-1, array.rows, array.columns)
    along_z, strengths, along_y = np.linalg.svd(panels, full_matrices=False)
    return along_z[:, :, 0], along_y[:, 0] * strengths[:, :1]


def gaps(places: Floats) -> Floats:
    """The distances between some directions at one end, the short way round, along each axis.

    The directions are (2, n) and the distances are (2, n, n), both as shares of a period.
    """
    offsets = np.subtract(places[:, :, None], places[:, None], dtype=np.float32)
    return abs(offsets - np.rint(offsets))


def can_tabulate(codebook: Codebook, array: AntennaArray) -> bool:
    """Whether a pattern of its own for each of these beams fits in memory."""
    return codebook.size * CELLS_PER_BIN * max(array.rows, array.columns) <= MOST_TABULATED


@lru_cache(maxsize=2)
def tables_of(ue: Codebook, bs: Codebook, band: float, chosen: ScoutParameters) -> PatternTables:
    """The tables for two codebooks whose arrays are known. Only their own beams squint here."""
    assert ue.array is not None and bs.array is not None
    elements = np.array([ue.array.rows, ue.array.columns, bs.array.rows, bs.array.columns])
    spacings = np.array([*ue.array.spacings, *bs.array.spacings])
    cells = np.where(elements > 1, CELLS_PER_BIN * elements, 1)
    widest = np.ceil(2 * np.log2(elements)).astype(np.int64)
    steps, patterns = widest.max() + 1, list[Floats]()

    def store(pattern: Floats) -> int:
        patterns.append(pattern.ravel())
        return sum(map(len, patterns[:-1]))

    def cell_of(cosines: Floats, axis: int) -> Ints:
        return np.rint(cosines * spacings[axis] * cells[axis]).astype(np.int64) % cells[axis]

    shaped = np.zeros((AXES, len(SHAPES), steps), np.int64)
    peaks = np.zeros(shaped.shape, np.float32)
    for axis, shape, step in np.ndindex(shaped.shape):
        gain = axis_gains(axis_beam(int(elements[axis]), shape, step))
        shaped[axis, shape, step] = store(np.tile(gain, 2)) + len(gain)
        peaks[axis, shape, step] = gain.max()

    starts, centres = np.zeros((2, AXES, max(ue.size, bs.size)), np.int64)
    for first, codebook, array in ((0, ue, ue.array), (2, bs, bs.array)):
        beams = np.arange(codebook.size)
        if (band or codebook.table is not None) and can_tabulate(codebook, array):
            for axis, weights in enumerate(kronecker_factors(codebook.weights, array), first):
                gains = axis_gains(weights, band)
                centres[axis, beams] = gains.argmax(axis=1)
                starts[axis, beams] = store(gains) + beams * cells[axis]
        else:
            for axis, line in enumerate(np.divmod(beams, codebook.shape[1]), first):
                centres[axis, beams] = cell_of(codebook.axis_cosines[axis - first][line], axis)
                starts[axis, beams] = shaped[axis, 0, 0] - centres[axis, beams]

    quantiles = int(QUANTILES_PER_CELL * cells.max() * np.clip(2 * spacings.max(), 1, 4))
    # Equally likely directions: elevations mostly near the horizon, and any azimuth.
    t, slope = 2 * (np.arange(quantiles) + 0.5) / quantiles - 1, chosen.horizon_slope
    angles = np.pi / 2 * np.array([slope * t + (1 - slope) * t**5, t])
    cell_at = np.array([cell_of(np.sin(angles[axis % 2]), axis) for axis in range(AXES)])
    widths = np.minimum([width_in_bins(step) for step in range(steps)], elements[:, None])
    patches = (-(-cells // CELLS_PER_PATCH)).reshape(2, 2).prod(axis=1).max()
    root = 1 / (elements > 1).reshape(2, 2).sum(axis=1).repeat(2).clip(1)
    points = np.minimum(2 * elements - (elements == 1), chosen.scan_points**root).astype(np.int64)
    masses = [np.histogram(cell_at[a], points[a], (0, cells[a]))[0] + 1e-3 for a in range(AXES)]
    point_prior = np.outer(np.kron(*masses[:2]), np.kron(*masses[2:])) / float(quantiles) ** AXES
    grid = np.concatenate(patterns), cells, cell_at.astype(np.uint32)
    designs = shaped, peaks, (widths * CELLS_PER_BIN).astype(np.float32), widest
    best_beams = np.full((2, patches, BEAMS_PER_PATCH), -1)
    codebooks = starts, centres, np.array([ue.size, bs.size]), best_beams
    return PatternTables(*grid, *designs, *codebooks, points, point_prior.astype(np.float32))
