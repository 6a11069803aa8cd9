"""The mixture, given one link's readings."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from beamscout.agents.learners.mixture.kernels import add_hidden_lobes, condition, draw_maps
from beamscout.agents.learners.mixture.prior import Prior
from beamscout.core.options import Options
from beamscout.core.types import Floats, Ints

POOL = 2**16
"""A drawn map takes a run of normal numbers from a pool, starting at one of this many places."""
HIDING_TRIES = 8
"""After so many rejected hidden lobes, a map goes without one."""


class PosteriorOptions(Options):
    """The components' tails, and the lobes that may lie between the readings."""

    freedom: float = Field(6.0, ge=1, le=1e6)
    """Student's degrees of freedom ν. With few, a component's scale is learnt from the first
    readings."""
    tallest_hidden: float = Field(3.0, ge=1, le=10)
    """At another site, the lobe that fits may be a sidelobe of one up to this many times as tall
    in dB."""
    hidden_edge: float = Field(0.1, ge=0, le=1)
    """Such a lobe shows in the readings down to this share of its height."""
    rival_edge: float = Field(0.5, ge=0, le=1)
    """A second lobe like those of the training sweeps shows down to a share between this and
    `hidden_edge`, since a path on a beam's axis has no sidelobes on the codebook."""


class Posterior:
    """After k readings `y`, a component is still Student-t, and its weight is multiplied by

        |Σ|^(−1/2) · (1 + q/ν)^(−(ν + k)/2),    q = (y − μ)ᵀ Σ⁻¹ (y − μ),

    where `μ` and `Σ` are its mean and scale at the pairs read. The other pairs then have the
    Gaussian conditional mean, `ν + k` degrees of freedom, and the Gaussian conditional covariance
    times `(ν + q)/(ν + k)` as their scale (Ding, The American Statistician 70, 2016).

    >>> from beamscout.agents.learners.mixture.prior import MixtureLearner
    >>> rng = np.random.default_rng(0)
    >>> peaks = rng.choice([3, 12], (40, 1))
    >>> rse = 1 + 100 * np.exp(-((np.arange(16) - peaks) ** 2)) + rng.random((40, 16))
    >>> prior = Prior(MixtureLearner().learn(rse, (16,), rng))
    >>> posterior = Posterior(prior, prior.home_weights()[None])
    >>> posterior.add(np.array([3]), np.array([1.5]))  # Beam 3 is weak, so it must be 12.
    >>> int(posterior.mean_db().argmax())
    12
    """

    def __init__(
        self, prior: Prior, weights: Floats, options: PosteriorOptions | None = None
    ) -> None:
        """`weights` is (views, components): the readings update several weightings at once."""
        self.prior, self._first_weights = prior, weights
        self.options = options or PosteriorOptions()
        self._components = prior.table, prior.starts, prior.layouts, prior.places
        self._live = np.flatnonzero(weights.any(axis=0))
        count, rank = len(prior.starts), prior.rank
        centres = np.zeros((count, rank), np.float32)
        roots = np.tile(np.eye(rank, dtype=np.float32), (count, 1, 1))
        self._misfits = np.zeros(count)
        self._log_variances = np.where(weights.any(axis=0), 0.0, 1e30)
        self._state = centres, roots, self._misfits, self._log_variances
        self.pairs: Ints = np.zeros(0, np.int64)
        self.levels: Floats = np.zeros(0, np.float32)
        """The readings so far, in dB."""

    def add(self, pairs: Ints, rse: Floats) -> None:
        """Take the linear readings of new pairs. NaN and zero count as too weak to read."""
        is_read = rse > 0
        levels = 10 * np.log10(np.where(is_read, rse, 1))
        # Away from home, everything may read lower than the training floor.
        floor = np.concatenate([self.levels, levels[is_read]]).min(initial=self.prior.floor_db)
        levels = np.where(is_read, levels, floor).astype(np.float32)
        condition(self._components, self._state, self._live, pairs, levels)
        self.pairs = np.concatenate([self.pairs, pairs])
        self.levels = np.concatenate([self.levels, levels])

    def weights(self) -> Floats:
        """Each view's weights given the readings, (views, components)."""
        freedom = self.options.freedom
        surprise = (freedom + len(self.pairs)) * np.log1p(self._misfits / freedom)
        with np.errstate(divide="ignore"):
            logs = np.log(self._first_weights) - (self._log_variances + surprise) / 2
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def draw(self, count: int, hidden: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Maps in dB, (count, pairs), and each view's weights on them, (views, count).

        A component explains the lobes that the readings found, and a taller one may lie between
        them. Any map gets one as often as a training lobe of its level had one. A map from a lobe
        component also gets one with the prior chance `hidden`.
        """
        weights, options = self.weights(), self.options
        chosen = _stratified(weights.sum(axis=0), count, rng.random())
        chi_square = rng.chisquare(options.freedom + len(self.pairs), count)
        scales = np.sqrt((options.freedom + self._misfits[chosen]) / chi_square)
        maps = self._maps(chosen, scales, rng.integers(POOL, size=count))
        prior, (places, heights, chances, edges) = self.prior, rng.random((4, count, HIDING_TRIES))
        known = self.pairs, self.levels, prior.lobe_shape, prior.places[1]
        taller = prior.taller_by(maps.max(axis=1), heights)
        edges = options.rival_edge - (options.rival_edge - options.hidden_edge) * edges
        add_hidden_lobes(maps, *known, places, taller, edges)
        places, heights = rng.random((2, count, HIDING_TRIES))
        has_lobe = chances < hidden * prior.layouts[chosen, None]
        taller = 1 + (options.tallest_hidden - 1) * heights * has_lobe
        add_hidden_lobes(maps, *known, places, taller, np.full_like(taller, options.hidden_edge))
        shares = weights[:, chosen] / weights[:, chosen].sum(axis=0)
        return maps, shares / shares.sum(axis=1, keepdims=True)

    def component_means(self, count: int = 256) -> tuple[Floats, Floats]:
        """The mean maps in dB of up to `count` likely components, and their first view's shares."""
        chosen, times = np.unique(_stratified(self.weights()[0], count, 0.5), return_counts=True)
        return self._maps(chosen, np.zeros(len(chosen)), np.zeros_like(chosen)), times / count

    def mean_db(self) -> Floats:
        """Every pair's mean level, under the first view."""
        maps, shares = self.component_means()
        return shares @ maps

    def _maps(self, chosen: Ints, scales: Floats, firsts: Ints) -> Floats:
        normals = _normals(POOL + self.prior.pairs + self.prior.rank)
        maps = draw_maps(self._components, self._state, chosen, scales, normals, firsts)
        maps[:, self.pairs] = self.levels
        return maps


def _stratified(weights: Floats, count: int, offset: float) -> Ints:
    """Systematic resampling: each index comes up its expected number of times, rounded."""
    edges = weights.cumsum()
    return np.searchsorted(edges, (np.arange(count) + 1 - offset) / count * edges[-1])


@lru_cache(maxsize=4)
def _normals(count: int) -> Floats:
    """Fresh normal numbers would cost more than all the rest of a draw."""
    return np.random.default_rng(0).standard_normal(count, np.float32)
