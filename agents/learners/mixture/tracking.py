"""Carrying the posterior from block to block, as a hidden Markov model over its components."""

import numpy as np

from beamscout.agents.learners.mixture.agent import Mixture
from beamscout.agents.learners.mixture.posterior import Posterior
from beamscout.agents.learners.mixture.prior import Prior
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task
from beamscout.core.types import Floats


class MixtureTracker:
    """Aligns each block of one trial, starting from what the last block's readings showed.

    The weights are predicted by the forward recursion `π′ = (1 − ε)·w·T + ε·π` (Rabiner, Proc.
    IEEE 77, 1989), where `w` is the last block's posterior, `T` the transitions, `π` the prior and
    `ε` the chance of a restart. Every block sounds at least one slot, to notice a lost beam.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 1}, "bs": {"antennas": 32, "rf_chains": 1}, "seed": 1}
    >>> link |= {"channel": {"paths": 1}, "link": {"snr_db": 20}, "timing": {"blocks": 4}}
    >>> keys = {"trials": 1, "training": {"trials": 100}, "budget": {"slots": 8}}
    >>> agents = [{"agent": "tracker", "trained": True}]
    >>> beamscout.run(link | keys | {"agents": agents}, workers=1).trials["loss_db"].tolist()
    [0.0, 0.0, 0.0, 0.0]
    """

    def __init__(self, mixture: Mixture) -> None:
        """`mixture` is trained, and its options hold for each block."""
        self.mixture = mixture
        self._last: Posterior | None = None
        self._last_block = 0

    def align(self, task: Task) -> Alignment:
        mixture = self.mixture
        prior = mixture.prior_for(task)
        weights = mixture.first_weights(prior, mixture.context_weights(task))
        if self._last is not None:
            moved = self._last.weights()
            # With several users, or after a long alignment, blocks pass with no readings.
            blocks = min(max(task.block - self._last_block, 1), round(1 / mixture.restart))
            plain = mixture.first_weights(prior)
            for _ in range(blocks):
                moved = (1 - mixture.restart) * self._moved(prior, moved) + mixture.restart * plain
            # The context multiplies the prediction as it does the prior.
            weights = moved * np.divide(weights, plain, out=np.zeros_like(plain), where=plain > 0)
        self._last, self._last_block = Posterior(prior, weights, mixture), task.block
        return (yield from mixture.search(task, self._last, least_slots=1))

    def _moved(self, prior: Prior, weights: Floats) -> Floats:
        """Clusters pass to clusters, or to a lobe nearby; lobes drift."""
        model, moved = self.mixture.model, []
        for view in weights:
            clusters, lobes = view[: prior.clusters], view[prior.clusters :]
            leaving = np.bincount(prior.cluster_peaks, prior.novelty * clusters, prior.pairs)
            staying = (1 - prior.novelty) * clusters @ model["transitions"]
            moved.append(np.concatenate([staying, prior.spread(lobes + leaving, model["steps"])]))
        return np.array(moved)
