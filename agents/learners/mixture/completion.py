"""Completing a scan from what other scans of its site show. Here NaN is unknown, not weak."""

import numpy as np

from beamscout.agents.learners.gaussian_process.estimator import Kriging
from beamscout.agents.learners.mixture.covariance import Grid
from beamscout.agents.learners.mixture.posterior import Posterior
from beamscout.agents.learners.mixture.prior import MixtureLearner, Prior
from beamscout.agents.trainable import Model
from beamscout.core.errors import InputError
from beamscout.core.types import Floats

MOST_LOBES = 1024
"""On maps with more pairs, refits use the clusters alone, as a lobe for each pair is too slow."""


def learn_from_scans(
    scans: Floats,
    rng: np.random.Generator,
    grid: Grid | None = None,
    learner: MixtureLearner | None = None,
    refits: int = 5,
) -> Model:
    """The model of some scans, (scans, UE beams, BS beams) in linear units, which may have gaps.

    Kriging fills the gaps first. Each refit then fills those of half the scans from a model of the
    other half, and the reverse, since a model only repeats the guesses that it was learnt from.
    `grid` is the beams along each axis, if an end's are not in one line.
    """
    learner, grid = learner or MixtureLearner(), grid or scans.shape[1:]
    scans = scans[(scans > 0).any(axis=(1, 2))]
    filled, partial = scans.astype(float), np.flatnonzero(np.isnan(scans).any(axis=(1, 2)))
    for n in partial:
        is_read = ~np.isnan(scans[n])
        guess = Kriging().complete(np.argwhere(is_read), scans[n][is_read], is_read.shape, rng)
        filled[n] = np.where(is_read, scans[n], guess)
    for _ in range(refits if len(partial) and len(scans) > 1 else 0):
        halves = rng.permutation(len(scans)) % 2
        for half in range(2):
            prior = Prior(learner.learn(filled[halves != half], grid, rng))
            weights = prior.home_weights()
            if prior.pairs > MOST_LOBES:
                weights = np.concatenate([np.bincount(prior.labels), np.zeros(prior.pairs)])
            for n in partial[halves[partial] == half]:
                filled[n] = _filled(scans[n], prior, weights)
    return learner.learn(filled, grid, rng)


def complete_scan(model: Model, scan: Floats, away: float = 0.01) -> Floats:
    """A scan, (UE beams, BS beams) in linear units, with each NaN replaced by `10^(E[x | y]/10)`.

    `E[x | y]` is the pair's posterior mean level in dB, given the scan's readings `y`. `away` is
    the prior chance that the scan is unlike all those that the model was learnt from.

    >>> rng = np.random.default_rng(0)
    >>> peaks = rng.choice([3, 12], (40, 1, 1))
    >>> scans = 1 + 100 * np.exp(-((np.arange(16) - peaks) ** 2)) + rng.random((40, 1, 16))
    >>> scan = np.full((1, 16), np.nan)
    >>> scan[0, 3] = 1.5
    >>> int(complete_scan(learn_from_scans(scans, rng), scan).argmax())
    12
    """
    prior = Prior(model)
    if scan.size != prior.pairs:
        raise InputError(f"the scan has {scan.size} beam pairs, and the model {prior.pairs}")
    return _filled(scan, prior, prior.weights(away))


def _filled(scan: Floats, prior: Prior, weights: Floats) -> Floats:
    posterior, pairs = Posterior(prior, weights[None]), np.flatnonzero(~np.isnan(scan))
    posterior.add(pairs, scan.take(pairs))
    levels_db = posterior.mean_db().astype(float).reshape(scan.shape)
    return np.where(np.isnan(scan), 10 ** (levels_db / 10), scan)
