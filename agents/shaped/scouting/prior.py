"""What `scout` believes of a channel before it has sounded it.

A channel is `L` rays in `C` clusters. A ray has a place on each axis and a gain `g = P·|α|²`:

    ln Σg ~ normal,    g/Σg ~ Dirichlet(1),    place ~ normal(its cluster's centre, spread²)

Centres are uniform over places, and a lone path is a cluster of one ray. A channel's *traits* are
how coherently its rays add, how far the arrays are from their nominal patterns, and the spreads.
"""

from functools import cache
from math import lgamma
from typing import NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import AXES
from beamscout.core.types import Floats, Ints

GAIN, CLUSTER, RAY_FIELDS = AXES, AXES + 1, AXES + 2
"""A ray's fields after its four places. The rays of a cluster share a random label."""
COHERENCE, PATTERN_ERROR, UE_SPREAD, BS_SPREAD, TRAITS = range(5)
LAST_PLACE = 1 - 1e-6
"""Below 1 even in single precision."""

MOST_RAYS = 40
MEAN_LOG_GAIN, SD_LOG_GAIN = np.log(10) * -1.0, np.log(10) * 1.1
"""−10 ± 11 dB per antenna: wide enough that the readings decide."""
CLUSTER_DECAY, TAIL_DECAY, TAIL = 0.24, 0.85, 0.01
"""`P(C) ∝ C²·0.24^C`, so mostly one to three, with a thin tail that leaves room for dozens."""
LONE, PAIRED, CROWDED = 0.9, 0.04, 0.06
"""The chances that all paths are lone, that a few rays are close, and of full clusters."""
RAYS_PER_CLUSTER = 8
PATTERN_ERRORS = (4e-4, 4e-2)
"""The variance of an element's response: from 1° to 11° rms in phase."""
SPREADS_DEG = (0.7, 12.0)


class Particles(NamedTuple):
    """Equally likely channels."""

    rays: Floats
    """(particles, MOST_RAYS, RAY_FIELDS)."""
    counts: Ints
    """Each one's clusters and rays, (particles, 2)."""
    traits: Floats
    """(particles, TRAITS)."""

    @classmethod
    def empty(cls, size: int) -> "Particles":
        rays = np.empty((size, MOST_RAYS, RAY_FIELDS), np.float32)
        return cls(rays, np.empty((size, 2), np.int64), np.empty((size, TRAITS), np.float32))


class Prior(NamedTuple):
    """The tables that the moves need."""

    log_density: Floats
    """The factor of the density of a set of rays that depends on the counts alone, at `[C, L]`."""
    trait_range: Floats
    """Each trait is log-uniform between these logs, (TRAITS, 2)."""


@cache
def count_chances() -> Floats:
    """`P(C, L)`, at `[C, L]`."""
    clusters, rays = np.ogrid[1 : MOST_RAYS + 1, 1 : MOST_RAYS + 1]
    extra, mean = rays - clusters, RAYS_PER_CLUSTER * clusters
    crowding = PAIRED * 0.5**extra + CROWDED / mean * (1 - 1 / mean) ** (extra - 1)
    crowding = LONE * (extra == 0) + crowding * (extra > 0)
    counts = clusters**2 * CLUSTER_DECAY**clusters + TAIL * TAIL_DECAY**clusters
    chances = np.pad(counts * crowding, (1, 0))
    return chances / chances.sum()


@cache
def prior_for(subcarriers: int) -> Prior:
    """The prior on a link of this many subcarriers. On one, all rays add coherently."""
    chances = count_chances()
    log_density = np.full((MOST_RAYS + 2, MOST_RAYS + 2), -1e9, np.float32)
    for clusters, rays in np.argwhere(chances):
        # Every split of L into C sizes is equally likely, and (L − 1)! is the Dirichlet's density.
        splits = lgamma(rays) - lgamma(clusters) - lgamma(rays - clusters + 1)
        log_density[clusters, rays] = (
            np.log(chances[clusters, rays]) + lgamma(clusters + 1) - splits + lgamma(rays)
        )
    spreads = np.divide(SPREADS_DEG, 180)
    ranges = np.array([(1 / subcarriers, 1), PATTERN_ERRORS, spreads, spreads])
    return Prior(log_density, np.log(ranges).astype(np.float32))


def draw(prior: Prior, size: int, rng: np.random.Generator) -> Particles:
    """Channels drawn from the prior."""
    rays, counts, traits = particles = Particles.empty(size)
    chances = count_chances()
    drawn = rng.choice(chances.size, size, p=chances.ravel())
    counts[:, 0], counts[:, 1] = np.divmod(drawn, chances.shape[1])
    traits[:] = np.exp(rng.uniform(prior.trait_range[:, 0], prior.trait_range[:, 1], traits.shape))

    # A cluster opens at each channel's first ray, and at C − 1 others taken at random.
    owner, ray = np.nonzero(np.arange(MOST_RAYS) < counts[:, 1:])
    shuffled = ray[np.argsort(owner + rng.random(len(ray)) * (ray > 0), kind="stable")]
    cluster = np.cumsum(shuffled < counts[owner, 0]) - 1
    fields = rng.random((cluster[-1] + 1, RAY_FIELDS))[cluster]
    offsets = rng.normal(0, np.repeat(traits[owner, UE_SPREAD:], 2, axis=1))
    fields[:, :AXES] = np.minimum((fields[:, :AXES] + offsets) % 1, LAST_PLACE)
    shares = rng.standard_exponential(len(ray))
    totals = rng.lognormal(MEAN_LOG_GAIN, SD_LOG_GAIN, size)
    fields[:, GAIN] = shares * (totals / np.bincount(owner, shares))[owner]
    rays[owner, ray] = fields
    return particles
