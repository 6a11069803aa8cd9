"""`scout`'s prior distribution over channels.

A channel is `L` rays in `C` clusters. A ray has a gain `g = P·|α|²`, which is its SNR per antenna,
and an angle on each of four axes. An angle is held as its quantile `u` (see `pattern_tables`).

    ln Σg ~ normal,    g/Σg ~ Dirichlet(1),    u ~ normal(its cluster's centre, spread²)

A cluster's centre is uniform on [0, 1), and a lone path is a cluster of one ray. A channel also has
four *nuisance parameters*: how coherently its rays add, how far the arrays are from their nominal
patterns, and the clusters' spread at the UE and at the BS.
"""

from functools import lru_cache
from math import lgamma
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.core.types import Floats, Ints

GAIN, CLUSTER, IS_DETECTED, RAY_FIELDS = range(AXES, AXES + 4)
"""The columns of a ray that follow its four quantiles. Rays of one cluster share a random label.
The sampler marks the rays that the readings show with a 1."""
COHERENCE, PATTERN_ERROR, UE_SPREAD, BS_SPREAD, NUISANCES = range(5)
"""The columns of the nuisance parameters, and their number."""
LAST_QUANTILE = 1 - 1e-6
"""The largest quantile that a ray may have. It is below 1 even in single precision."""
IMPOSSIBLE = -1e9
"""The log of a probability of 0."""


class Particles(NamedTuple):
    """Equally weighted samples of the channel. The sampler lists their strongest rays first."""

    rays: Floats
    """(particles, most rays, RAY_FIELDS). The rows past a particle's last ray are undefined."""
    cells: Ints
    """The rays' cells, (particles, most rays, 4). The sampler fills them in."""
    counts: Ints
    """Each particle's numbers of clusters and of rays, (particles, 2)."""
    nuisance: Floats
    """(particles, NUISANCES)."""

    @classmethod
    def empty(cls, size: int, most_rays: int) -> "Particles":
        rays = np.zeros((size, most_rays, RAY_FIELDS), np.float32)
        cells, counts = np.zeros((size, most_rays, AXES), np.uint32), np.zeros((size, 2), np.int64)
        return cls(rays, cells, counts, np.zeros((size, NUISANCES), np.float32))


class Prior(NamedTuple):
    """The parts of the prior that the sampler looks up."""

    log_density: Floats
    """The log of the factor of the density that depends only on the two counts, at `[C, L]`."""
    nuisance_range: Floats
    """The log of each nuisance parameter is uniform between these bounds, (NUISANCES, 2)."""
    mean_log_gain: np.float32
    log_gain_deviation: np.float32


def count_probabilities(parameters: ScoutParameters) -> Floats:
    """The prior probability of `C` clusters and `L` rays, at `[C, L]`.

    Unless all rays are alone, `L − C` has a probability in proportion to its inverse.
    """
    clusters, rays = np.ogrid[1 : parameters.max_rays + 1, 1 : parameters.max_rays + 1]
    extra, lone = rays - clusters, parameters.lone_probability
    grouping = (extra > 0) / np.maximum(extra, 1) / (1 / rays).sum()
    counts = 1 / (1 + (clusters / parameters.clusters) ** parameters.cluster_tail)
    chances = np.pad(counts * (lone * (extra == 0) + (1 - lone) * grouping), (1, 0))
    return chances / chances.sum()


@lru_cache(maxsize=8)
def prior_for(subcarriers: int, parameters: ScoutParameters) -> Prior:
    """The prior on a link of this many subcarriers. On one, all rays add coherently."""
    chances = count_probabilities(parameters)
    log_density = np.full(np.add(chances.shape, 1), IMPOSSIBLE, np.float32)
    for clusters, rays in np.argwhere(chances):
        # Every split of L into C sizes is equally likely, and (L − 1)! is the Dirichlet's density.
        splits = lgamma(rays) - lgamma(clusters) - lgamma(rays - clusters + 1)
        orders = lgamma(clusters + 1) + lgamma(rays)
        log_density[clusters, rays] = np.log(chances[clusters, rays]) + orders - splits
    spreads = np.divide(parameters.spread_deg, 180)
    ranges = [(1 / subcarriers, 1), np.radians(parameters.pattern_error_deg) ** 2, spreads, spreads]
    log_gain = np.log(10) / 10 * np.array([parameters.gain_db, parameters.gain_deviation_db])
    return Prior(log_density, np.log(np.array(ranges, np.float32)), *log_gain.astype(np.float32))


def draw(prior: Prior, parameters: ScoutParameters, size: int, rng: Generator) -> Particles:
    """Draw channels from the prior.

    >>> parameters, rng = ScoutParameters(), np.random.default_rng(0)
    >>> np.median(draw(prior_for(64, parameters), parameters, 10_000, rng).counts, axis=0)
    array([2., 2.])
    """
    rays, _, counts, nuisance = particles = Particles.empty(size, parameters.max_rays)
    chances, bounds = count_probabilities(parameters), np.sort(prior.nuisance_range)
    drawn = rng.choice(chances.size, size, p=chances.ravel())
    counts[:, 0], counts[:, 1] = np.divmod(drawn, chances.shape[1])
    nuisance[:] = np.exp(rng.uniform(bounds[:, 0], bounds[:, 1], nuisance.shape))

    # A cluster begins at each channel's first ray, and at C − 1 others taken at random.
    owner, ray = np.nonzero(np.arange(parameters.max_rays) < counts[:, 1:])
    shuffled = ray[np.argsort(owner + rng.random(len(ray)) * (ray > 0), kind="stable")]
    cluster = np.cumsum(shuffled < counts[owner, 0]) - 1
    fields = rng.random((cluster[-1] + 1, RAY_FIELDS))[cluster]
    offsets = rng.normal(0, np.repeat(nuisance[owner, UE_SPREAD:], 2, axis=1))
    fields[:, :AXES] = np.minimum((fields[:, :AXES] + offsets) % 1, LAST_QUANTILE)
    shares = rng.standard_exponential(len(ray))
    totals = rng.lognormal(prior.mean_log_gain, prior.log_gain_deviation, size)
    fields[:, GAIN] = shares * (totals / np.bincount(owner, shares))[owner]
    rays[owner, ray] = fields
    return particles
