"""A mixture of Student-t factor analysers over a site's maps in dB."""

import math
from functools import lru_cache

import numpy as np
from pydantic import Field
from scipy.ndimage import gaussian_filter

from beamscout.agents.learners.mixture.clusters import cluster_labels, cluster_tables, novelty
from beamscout.agents.learners.mixture.covariance import Grid
from beamscout.agents.learners.mixture.lobes import (
    lobe_table,
    offset_grid,
    offset_places,
    rival_lobes,
)
from beamscout.agents.trainable import Model
from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.types import Array, Floats, Ints

MOST_PAIRS = 256 * 256
"""Each reading updates a component for every pair, so time grows with the square of the map."""
SIZE_LIMIT = 2**20
"""Neither clusters × pairs nor rank² × pairs exceeds this, which bounds a model's size and time."""
FLOOR_QUANTILE = 0.01
"""Of the training readings: the level given to a pair that was too weak to read."""
PEAK_SPREAD = 2.0
"""In beams. The site's new peaks are expected about this near to its old ones."""
USUAL_STEP = 0.9
"""The quantile of the peak's steps between training sweeps that sets how far it may move."""


class MixtureLearner(Options):
    """Fits the prior `p(x) = Σ_c π_c · t_ν(x; μ_c, F_c·F_cᵀ + diag ψ_c)`.

    `x` is a map of all pairs in dB. Component `c` has the weight `π_c`, the mean `μ_c`, `rank`
    factors `F_c` and each pair's own variance `ψ_c`; `t_ν` is the multivariate Student density.
    This is the mixture of t factor analysers of McLachlan, Bean and Ben-Tovim Jones (Computational
    Statistics & Data Analysis 51, 2007), fitted here by k-means in place of EM. One component
    stands for each cluster of training maps, and one for the mean lobe placed at each pair.

    >>> rng = np.random.default_rng(0)
    >>> peaks = rng.choice([3, 12], (40, 1))
    >>> rse = 1 + 100 * np.exp(-((np.arange(16) - peaks) ** 2)) + rng.random((40, 16))
    >>> prior = Prior(MixtureLearner(components=4).learn(rse, (16,), rng))
    >>> sorted(set(prior.cluster_peaks.tolist()))
    [3, 12]
    """

    components: int = Field(128, ge=1, le=1024)
    """The most clusters of training sweeps. Small sets and large maps get fewer."""
    rank: int = Field(20, ge=2, le=64)
    """The most factors in a component's covariance. Large maps get fewer."""
    widening: float = Field(0.2, ge=0.01, le=100)
    """How much more than its own members a cluster is taken to vary, as a share of the variance."""
    roughness: float = Field(0.17, ge=0, le=10)
    """How much an unfamiliar map may stray from the mean lobe, as a share of the lobe's height."""
    sweeps_per_cluster: int = Field(4, ge=1, le=100_000)
    """There is at most one cluster for each this many training sweeps."""
    main_lobe: float = Field(0.25, ge=0.01, le=1)
    """The top share of a map's range in dB. Clustering weighs it as much as the whole map."""
    level_db: float = Field(5.0, ge=0, le=100)
    """The scale of the doubt about an unfamiliar map's level. Student's t allows many times
    this."""
    height_share: float = Field(0.35, ge=0, le=10)
    """The scale of the doubt about its lobe's height, as a share of that height."""
    rival_share: float = Field(0.5, ge=0, le=1)
    """A training map has a second lobe where it exceeds what its main lobe and its cluster explain
    by this share of the main lobe's height."""

    def learn(self, rse: Floats, grid: Grid, rng: np.random.Generator) -> dict[str, Array]:
        """The model of some sweeps, (sweeps, ...) in linear units. NaN is too weak to read."""
        if reason := size_refusal(grid):
            raise InputError(f"a mixture cannot be learnt: {reason}")
        pairs = math.prod(grid)
        maps, floor = levels_db(rse.reshape(len(rse), pairs))
        rank = min(self.rank, pairs + 1, math.isqrt(SIZE_LIMIT // pairs))
        count = min(self.components, len(maps) // self.sweeps_per_cluster, SIZE_LIMIT // pairs)
        labels = cluster_labels(maps, max(count, 1), self.main_lobe, rng)
        clusters = cluster_tables(maps, labels, grid, rank, self.widening, rng)
        doubts = self.level_db, self.height_share, self.roughness
        lobe, shape = lobe_table(maps, grid, rank, doubts, rng)
        return {
            "grid": np.array(grid),
            "table": np.concatenate([clusters.reshape(-1, 2 + rank), lobe]),
            "lobe_shape": shape.astype(np.float32),
            "rivals": rival_lobes(maps, labels, grid, shape, self.rival_share, rng),
            "floor_db": np.array(floor),
            "novelty": np.array(novelty(maps, labels, self.main_lobe)),
            "labels": labels,
            "peaks": maps.argmax(axis=1),
            "cluster_peaks": clusters[:, :, 0].argmax(axis=1),
        }


class Prior:
    """A model's arrays, by name. The clusters come first, then a lobe for each pair."""

    def __init__(self, model: Model) -> None:
        self.grid: Grid = tuple(model["grid"].tolist())
        self.table = np.ascontiguousarray(model["table"], np.float32)
        """A row of mean, own variance and factors for each cluster's pairs and each lobe offset."""
        self.lobe_shape = model["lobe_shape"]
        self._lobe_levels, self._taller_by = model["rivals"]
        self.floor_db, self.novelty = float(model["floor_db"]), float(model["novelty"])
        self.labels, self.peaks = model["labels"], model["peaks"]
        """Each training sweep's cluster and strongest pair."""
        self.cluster_peaks = model["cluster_peaks"]
        self.clusters, self.pairs = len(self.cluster_peaks), math.prod(self.grid)
        # The compiled loops check no index, and a model may come from a file.
        offsets = math.prod(offset_grid(self.grid))
        rows = self.clusters * self.pairs + offsets
        if self.table.shape[:-1] != (rows,) or self.lobe_shape.shape != (offsets,):
            raise InputError("the mixture's model is damaged: its arrays do not fit its beams")
        self.rank = self.table.shape[1] - 2
        self.starts, self.layouts, self.places = _addresses(self.grid, self.clusters)

    def home_weights(self, sweep_weights: Floats | None = None) -> Floats:
        """The components' weights at the training site, where some sweeps may count for more."""
        clusters = np.bincount(self.labels, sweep_weights, self.clusters)
        peaks = np.bincount(self.peaks, sweep_weights, self.pairs) / clusters.sum()
        lobes = self.novelty * self.spread(peaks, PEAK_SPREAD)
        return np.concatenate([(1 - self.novelty) * clusters / clusters.sum(), lobes])

    def weights(self, away: Floats | float, sweep_weights: Floats | None = None) -> Floats:
        """The weights if the chance of another site is `away`. There the lobe may be anywhere."""
        anywhere = np.concatenate([np.zeros(self.clusters), np.full(self.pairs, 1 / self.pairs)])
        return (1 - away) * self.home_weights(sweep_weights) + away * anywhere

    def taller_by(self, levels: Floats, uniform: Floats) -> Floats:
        """For lobes at `levels`, (n,), draws of how much taller their maps' tallest are, (n, m).

        Each is taken from one of the 2·√count training lobes that are nearest in level.
        """
        count = len(self._lobe_levels)
        near = min(2 * math.isqrt(count), count)
        first = (self._lobe_levels.searchsorted(levels) - near // 2).clip(0, count - near)
        return self._taller_by[first[:, None] + (near * uniform).astype(int)]

    def spread(self, weights: Floats, beams: Floats | float) -> Floats:
        """Weights over pairs, blurred by so many beams along each axis. Their sum stays."""
        return gaussian_filter(weights.reshape(self.grid), beams).ravel()


def learn_motion(prior: Prior, groups: Ints) -> dict[str, Array]:
    """How links move on between the sweeps of a pass.

    `steps` is how far the peak may move along each axis, in beams, and at least one. A row of
    `transitions` gives the next cluster: half as the passes went, and half by the nearness of
    the clusters' peaks, since a few passes show only some of the ways on.
    """
    order = np.argsort(groups, kind="stable")
    is_step = groups[order[1:]] == groups[order[:-1]]
    before, after = order[:-1][is_step], order[1:][is_step]
    peaks = np.array(np.unravel_index(prior.peaks, prior.grid))
    moves = np.abs(peaks[:, after] - peaks[:, before])
    steps = np.quantile(moves, USUAL_STEP, axis=1) if len(before) else np.zeros(len(prior.grid))
    steps = np.maximum(steps, 1)
    places = np.array(np.unravel_index(prior.cluster_peaks, prior.grid)).T / steps
    near = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / 2) * np.bincount(prior.labels)
    seen = np.eye(prior.clusters)
    np.add.at(seen, (prior.labels[before], prior.labels[after]), 1)
    return {"steps": steps, "transitions": (_shares(seen) + _shares(near)) / 2}


def size_refusal(grid: Grid) -> str | None:
    pairs = math.prod(grid)
    if pairs > MOST_PAIRS:
        return f"it handles at most {MOST_PAIRS:,} beam pairs, and this link has {pairs:,}"
    return None


def levels_db(rse: Floats) -> tuple[Floats, float]:
    """Sweeps, (sweeps, pairs), in dB, and the floor that stands in for NaN and for zero."""
    maps = np.empty(rse.shape, np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):
        np.log10(rse, out=maps, casting="same_kind")
    maps *= 10
    is_read = np.isfinite(maps)
    if not is_read.any():
        raise InputError("a mixture cannot be learnt: no training sweep has a reading above zero")
    floor = float(np.quantile(maps[is_read], FLOOR_QUANTILE, overwrite_input=True))
    maps[~is_read] = floor
    return maps, floor


def _shares(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)


@lru_cache(maxsize=4)
def _addresses(grid: Grid, clusters: int) -> tuple[Ints, Ints, Ints]:
    """Component `c` has its row for `pair` at `starts[c] + places[layouts[c], pair]`."""
    pairs, offsets = math.prod(grid), offset_places(grid)
    starts = np.concatenate([np.arange(clusters) * pairs, clusters * pairs + offsets[-1] - offsets])
    return starts, np.repeat([0, 1], [clusters, pairs]), np.stack([np.arange(pairs), offsets])
