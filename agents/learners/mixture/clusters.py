"""The site's components: clusters of training maps that look alike."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2

from beamscout.agents.learners.mixture.covariance import Grid, component_table, correlation_matrices
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints

MOST_FEATURES = 256
"""Longer descriptions of a map are projected at random to this length, which keeps distances."""
POOLED_SWEEPS = 256
"""Enough to estimate the scatter that all clusters share."""


def cluster_labels(maps: Floats, count: int, main_lobe: float, rng: np.random.Generator) -> Ints:
    """Each map's cluster, numbered from 0, by k-means on its levels and on its main lobe.

    `main_lobe` is the top share of a map's range in dB.
    """
    tops = maps.max(axis=1, keepdims=True)
    width = main_lobe * max(float(np.mean(tops[:, 0] - maps.min(axis=1))), HIT_DB)
    main_lobes = (maps - tops) / width
    np.exp(main_lobes, out=main_lobes)
    features = np.hstack([_standardised(maps, rng), _standardised(main_lobes, rng)])
    seeds = features[rng.choice(len(maps), count, replace=False)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        labels = kmeans2(features, seeds, minit="matrix")[1]
    return np.unique(labels, return_inverse=True)[1]


def novelty(maps: Floats, labels: Ints, main_lobe: float) -> float:
    """The chance that a new map from the site belongs to no cluster.

    It is the share of maps whose main lobe the rest of their own cluster fails to point at, with
    one more counted for the map that has not been seen yet.
    """
    foreseen = 0
    for label in np.flatnonzero(np.bincount(labels) > 1):
        own = maps[labels == label]
        guesses, tops = (own.sum(axis=0) - own).argmax(axis=1), own.max(axis=1)
        depths = np.maximum(main_lobe / 2 * (tops - np.median(own, axis=1)), HIT_DB)
        foreseen += int(np.sum(own[np.arange(len(own)), guesses] >= tops - depths))
    return 1 - foreseen / (len(maps) + 1)


def cluster_tables(
    maps: Floats, labels: Ints, grid: Grid, rank: int, widening: float, rng: np.random.Generator
) -> Floats:
    """Each cluster's `component_table`: (clusters, pairs, 2 + rank).

    A few members understate how a cluster varies. So each pair gains `widening` times its variance
    again, and the scatter of all clusters counts as `widening` of one more member. What is added
    correlates between beams as the residuals do.
    """
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    means = np.array([maps[rows].mean(axis=0) for rows in members])
    some = rng.permutation(len(maps))[:POOLED_SWEEPS]
    residuals = maps[some] - means[labels[some]]
    pooled = (residuals**2).mean(axis=0) * len(maps) / max(len(maps) - len(means), 1)
    correlations = correlation_matrices(residuals, grid, grid)
    tables = np.empty((len(means), maps.shape[1], 2 + rank), np.float32)
    for table, rows, mean in zip(tables, members, means, strict=True):
        freedom = len(rows) - 1 + widening
        scatter = (maps[rows] - mean) / freedom**0.5
        added = widening * ((scatter**2).sum(axis=0) + (1 + widening) * pooled / freedom)
        table[:] = component_table(mean, scatter, np.sqrt(added), correlations, rank, rng)
    return tables


def _standardised(features: Floats, rng: np.random.Generator) -> Floats:
    if features.shape[1] > MOST_FEATURES:
        features = features @ rng.standard_normal((features.shape[1], MOST_FEATURES), np.float32)
    centred = features - features.mean(axis=0, dtype=float)
    return centred / (centred.std() or 1)
