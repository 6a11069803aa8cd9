"""`scout`'s prior distribution over channels.

A channel is `L` rays. A ray has a gain `g = P·|α|²`, which is its SNR per antenna, and an angle on
each of four axes. An angle is held as its quantile `u` (see `pattern_tables`).

    ln Σg ~ normal,    g/Σg ~ Dirichlet(1),    u ~ uniform on [0, 1)

A channel also has two *nuisance parameters*: how coherently its rays add, and how far the arrays
are from their nominal patterns.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.core.types import Floats, Ints

GAIN, IS_DETECTED, RAY_FIELDS = range(AXES, AXES + 3)
"""The columns of a ray that follow its four quantiles. The sampler marks the rays that the readings
show with a 1."""
COHERENCE, PATTERN_ERROR, NUISANCES = range(3)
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
    """Each particle's number of rays, (particles,)."""
    nuisance: Floats
    """(particles, NUISANCES)."""

    @classmethod
    def empty(cls, size: int, most_rays: int) -> "Particles":
        rays = np.zeros((size, most_rays, RAY_FIELDS), np.float32)
        cells, counts = np.zeros((size, most_rays, AXES), np.uint32), np.zeros(size, np.int64)
        return cls(rays, cells, counts, np.zeros((size, NUISANCES), np.float32))

    @property
    def detected_gains(self) -> Floats:
        """The gain of each detected ray, and 0 in the other places: (particles, most rays)."""
        exists = np.arange(self.rays.shape[1]) < self.counts[:, None]
        return self.rays[..., GAIN] * self.rays[..., IS_DETECTED] * exists

    @property
    def effective_rays(self) -> float:
        """The median of `(Σg)²/Σg²` over the detected rays. It is their number if all are equal."""
        gains = self.detected_gains
        return float(np.median(gains.sum(axis=1) ** 2 / ((gains**2).sum(axis=1) + 1e-30)))


class Prior(NamedTuple):
    """The parts of the prior that the sampler looks up."""

    log_density: Floats
    """The log of the factor of the density that depends only on the number of rays, at `[L]`."""
    nuisance_range: Floats
    """The log of each nuisance parameter is uniform between these bounds, (NUISANCES, 2)."""
    mean_log_gain: np.float32
    log_gain_deviation: np.float32


def count_probabilities(parameters: ScoutParameters) -> Floats:
    """The prior probability of `L` rays, at `[L]`."""
    rays = np.arange(parameters.max_rays + 1)
    chances = (rays > 0) / (1 + (rays / parameters.rays) ** parameters.ray_tail)
    return chances / chances.sum()


def prior_for(subcarriers: int, parameters: ScoutParameters) -> Prior:
    """The prior on a link of this many subcarriers. On one, all rays add coherently."""
    chances = count_probabilities(parameters)[1:]
    # (L − 1)! is the Dirichlet's density.
    logs = np.log(chances) + gammaln(np.arange(len(chances)) + 1)
    log_density = np.pad(logs, 1, constant_values=IMPOSSIBLE).astype(np.float32)
    ranges = [(1 / subcarriers, 1), np.radians(parameters.pattern_error_deg) ** 2]
    log_gain = np.log(10) / 10 * np.array([parameters.gain_db, parameters.gain_deviation_db])
    return Prior(log_density, np.log(np.array(ranges, np.float32)), *log_gain.astype(np.float32))


def draw(prior: Prior, parameters: ScoutParameters, size: int, rng: Generator) -> Particles:
    """Draw channels from the prior.

    >>> parameters, rng = ScoutParameters(), np.random.default_rng(0)
    >>> float(np.median(draw(prior_for(64, parameters), parameters, 10_000, rng).counts))
    2.0
    """
    rays, _, counts, nuisance = particles = Particles.empty(size, parameters.max_rays)
    chances, bounds = count_probabilities(parameters), np.sort(prior.nuisance_range)
    counts[:] = rng.choice(len(chances), size, p=chances)
    nuisance[:] = np.exp(rng.uniform(bounds[:, 0], bounds[:, 1], nuisance.shape))
    owner, ray = np.nonzero(np.arange(parameters.max_rays) < counts[:, None])
    rays[owner, ray, :AXES] = rng.uniform(0, LAST_QUANTILE, (len(ray), AXES))
    shares = rng.standard_exponential(len(ray))
    totals = rng.lognormal(prior.mean_log_gain, prior.log_gain_deviation, size)
    rays[owner, ray, GAIN] = shares * (totals / np.bincount(owner, shares))[owner]
    return particles
