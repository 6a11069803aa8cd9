"""The `gaussian_process` agent, which is Bayesian optimisation over the beam indices."""

from typing import Annotated

import numpy as np
from pydantic import Field

from beamscout.agents.learners.gaussian_process.estimator import Kriging
from beamscout.agents.learners.gaussian_process.matern import MaternFit, matern
from beamscout.agents.measurement.noise import noise_floor
from beamscout.agents.sounding.verifying import Verifying
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints

READINGS_AT_ONCE = 2**14
"""Millions of readings are ranked in parts of this size, to bound the memory."""


class GaussianProcess(Verifying):
    """Model log energy as a Gaussian process, and sound the pairs of most expected improvement.

        improvement = σ·(z·Φ(z) + φ(z)),    where z = (μ − best)/σ

    `μ` and `σ` are a pair's posterior mean and standard deviation, and `best` is the highest level
    read so far. `Φ` and `φ` are the standard normal distribution and density.

    This follows Yang, Liu, Hong and Zhang (arXiv:2207.14174). The Matérn kernel, and fitting it
    again in each round, follow Shiroya, Ashtekar, Shashidhar and Eltayeb (arXiv:2512.00036). Both
    sound one pair at a time on small codebooks. Here each round sounds a batch. The process is
    conditioned only on the strongest readings and their neighbours, since the other readings lie at
    the noise floor, which is its prior mean. `MaternFit` has the posterior's equations.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 16}, "link": {"snr_db": 20}}
    >>> keys = {"seed": 1, "trials": 5, "budget": {"slots": 32}, "agents": ["gaussian_process"]}
    >>> beamscout.run(link | keys, workers=1).summary["hit_rate"].item()
    1.0
    """

    verify_rounds: int = Field(8, ge=0, le=1000)
    """The rounds of feedback after the pattern. Each sounds the pairs of most expected
    improvement."""
    verify_share: float = Field(0.2, gt=0, lt=1)
    """The share of the budget that those rounds get."""
    smoothing: float = Field(0.0, ge=0, le=1)
    """The weight with which a pair's expected improvement is added to each neighbouring pair's."""
    max_readings: int = Field(96, ge=1, le=2048)
    """The readings that the process is conditioned on. Its time grows as the cube of this."""
    strongest: int = Field(32, ge=1, le=256)
    """How many of those are chosen for their strength. The rest are their nearest neighbours."""
    window: int = Field(32, ge=1, le=256)
    """The candidates are the pairs of this many beams at each end, nearest to strong readings."""
    lengths: list[Annotated[float, Field(gt=0, le=1000)]] = Field([1.5, 3.0, 6.0], min_length=1)
    """The length scales, in beams, among which each round chooses by marginal likelihood."""
    nugget: float = Field(0.02, ge=1e-6, le=100)
    """The variance of noise and of nulls between sidelobes, where the smooth part has variance
    1."""
    weakest: float = Field(0.1, gt=0, le=1)
    """A reading counts as at least this share of the noise floor. Deeper nulls would dominate a fit
    in decibels."""

    def learn(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        """Predict every pair's RSE from all the readings, as `beamscout complete` does.

        This uses `Kriging` with its own defaults. The agent's options shape only its search.
        """
        return Kriging().complete(pairs, rse, task.shape, task.rng)

    def priority(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        ends = task.ue.codebook, task.bs.codebook
        levels = np.log(np.maximum(rse / noise_floor(task, rse), self.weakest))
        strongest = np.argsort(-levels, kind="stable")[: self.strongest]
        # Each beam's correlation with the beam of each strong reading, (beams, strong readings).
        ue_weights, bs_weights = (
            matern(end, np.arange(end.size), beams[strongest], float(np.median(self.lengths)))
            for end, beams in zip(ends, pairs.T, strict=True)
        )
        ue_weights *= np.maximum(levels[strongest], 0)
        parts = np.split(pairs, range(READINGS_AT_ONCE, len(pairs), READINGS_AT_ONCE))
        relevance = np.hstack(
            [np.einsum("ns,ns->n", ue_weights[p[:, 0]], bs_weights[p[:, 1]]) for p in parts]
        )
        relevance[strongest] = np.inf
        kept = np.argsort(-relevance, kind="stable")[: self.max_readings]
        fits = (MaternFit(*ends, pairs[kept], levels[kept], n, self.nugget) for n in self.lengths)
        fit = max(fits, key=lambda fit: fit.log_evidence)

        bs_weights *= np.maximum(levels[strongest], 0)
        ue, bs = (
            np.argsort(-p.max(axis=1), kind="stable")[: self.window]
            for p in (ue_weights, bs_weights)
        )
        priority = np.zeros(task.shape)
        priority[np.ix_(ue, bs)] = expected_improvement(*fit.predict(ue, bs), levels.max())
        return priority


def expected_improvement(mean: Floats, deviation: Floats, best: float) -> Floats:
    """`E[max(0, x − best)]`, where `x` is normal with this mean and standard deviation."""
    from scipy.special import ndtr

    z = (mean - best) / deviation
    return deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
