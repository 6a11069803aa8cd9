"""The components for maps that the site never showed: its mean lobe, placed at every pair.

They keep what the hardware's lobe looks like, and forget where the site's peaks were and how
strong. All share one table, which has a row for each offset from the peak.
"""

import math

import numpy as np

from beamscout.agents.learners.mixture.covariance import Grid, component_table, correlation_matrices
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints

MOST_LEVELS = 2**23
"""A mean lobe needs no more training than this, so larger sets are sampled."""
RIVAL_SWEEPS, MOST_RIVALS = 512, 3
"""How many maps are searched for rivals, and for how many each."""


def offset_grid(grid: Grid) -> Grid:
    """An axis of n beams has offsets from 1 − n to n − 1."""
    return tuple(2 * size - 1 for size in grid)


def offset_places(grid: Grid) -> Ints:
    """A number for each pair, such that pair `i` of the lobe at `p` has the row
    `places[-1] − places[p] + places[i]`.

    >>> offset_places((2, 3)).tolist()
    [0, 1, 2, 5, 6, 7]
    """
    beams = np.indices(grid).reshape(len(grid), -1)
    return np.asarray(np.ravel_multi_index(tuple(beams), offset_grid(grid)))


def lobe_table(
    maps: Floats, grid: Grid, rank: int, doubts: tuple[float, ...], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The lobe's `component_table` over offsets, and its shape: 1 at the peak, 0 on the floor.

    Each map is taken as `level + height·lobe + residual`, about its own strongest pair. Off the
    peak, the residual gains `roughness` times the lobe's height, for another site's reflections.
    `doubts` holds the `level_db`, `height_share` and `roughness` of `MixtureLearner`.
    """
    level_db, height_share, roughness = doubts
    maps = maps[rng.permutation(len(maps))[: MOST_LEVELS // maps.shape[1]]]
    wide, places = offset_grid(grid), offset_places(grid)
    starts = places[-1] - places[maps.argmax(axis=1)]

    def mean_by_offset(values: Floats) -> Floats:
        """Left and right are pooled, and an offset that no map has takes the overall mean."""
        totals, counts = np.zeros((2, math.prod(wide)))
        for start, row in zip(starts, values, strict=True):
            totals[start + places] += row
            counts[start + places] += 1
        return (totals + totals[::-1] + values.mean()) / (counts + counts[::-1] + 1)

    floors = np.median(maps, axis=1, keepdims=True)
    lobe = mean_by_offset(maps - floors)
    residuals = maps - maps.mean(axis=1, keepdims=True)
    for start, row in zip(starts, residuals, strict=True):
        seen = lobe[start + places]
        seen -= seen.mean()
        row -= seen * (seen @ row) / (seen @ seen or 1)
    height = max(float(lobe.max()), HIT_DB)
    shape = np.clip(lobe / height, 0, 1)
    variance = mean_by_offset(residuals**2) + (roughness * height) ** 2 * (1 - shape)
    correlations = correlation_matrices(residuals, grid, wide)
    mean, heights = floors.mean() + lobe, height_share * lobe[None]
    table = component_table(mean, heights, np.sqrt(variance), correlations, rank - 1, rng)
    return np.column_stack([table, np.full(len(table), level_db, np.float32)]), shape


def rival_lobes(
    maps: Floats, labels: Ints, grid: Grid, shape: Floats, share: float, rng: np.random.Generator
) -> Floats:
    """Each lobe's level, rising, and by what factor its map's tallest is taller: (2, lobes).

    The lobes are each map's main one, whose factor is 1, and its rivals. A rival is a lobe that
    neither the main one nor the rest of the map's cluster explains, as when each link has
    reflections of its own. It stands out by at least this `share` of the main lobe's height.
    """
    places, sizes, lobes = offset_places(grid), np.bincount(labels), []
    totals = np.array([maps[labels == label].sum(axis=0) for label in range(len(sizes))])
    for n in rng.permutation(len(maps))[:RIVAL_SWEEPS]:
        floor, label = np.median(maps[n]), labels[n]
        above = maps[n] - floor
        explained = (
            (totals[label] - maps[n]) / (sizes[label] - 1) - floor if sizes[label] > 1 else 0
        )
        peak, height = above.argmax(), above.max()
        lobes.append((maps[n, peak], 1.0))
        for _ in range(MOST_RIVALS):
            lobe = above[peak] * shape[places[-1] - places[peak] + places]
            explained = np.maximum(explained, lobe)
            is_rival = above - explained > max(share * height, 2 * HIT_DB)
            if not is_rival.any():
                break
            peak = np.where(is_rival, above, 0).argmax()
            lobes.append((maps[n, peak], height / above[peak]))
    return np.array(sorted(lobes)).T
