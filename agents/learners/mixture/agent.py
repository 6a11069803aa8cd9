"""The `mixture` agent."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from beamscout.agents.learners.mixture.context import choose_bandwidths, sweep_weights
from beamscout.agents.learners.mixture.covariance import Grid
from beamscout.agents.learners.mixture.posterior import Posterior, PosteriorOptions
from beamscout.agents.learners.mixture.prior import (
    MixtureLearner,
    Prior,
    learn_motion,
    size_refusal,
)
from beamscout.agents.learners.mixture.search import Search
from beamscout.agents.trainable import NO_CONTEXT, Model, Trainable, link_context
from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task
from beamscout.core.types import Floats


class Mixture(PosteriorOptions, Search, MixtureLearner, Trainable):
    """Learn a prior over a site's maps, choose each next beam from it, and stop when sure.

    `MixtureLearner` has the prior's equation, its source and an example, and `Posterior` those of
    the update.
    """

    trained: Literal[True] = True
    """The mixture is always trained."""
    use_context: bool = False
    """Start from the training sweeps whose side information, such as position, is like the
    link's."""
    away: float = Field(0.01, ge=1e-6, le=1)
    """The prior chance that a link is not from the training site, for the answer and its stated
    confidence."""
    wariness: float = Field(6.0, gt=0, le=1000)
    """For choosing beams and for stopping, that chance is at least `confidence` to this power:
    about a half by default, and little for those who ask for speed."""
    restart: float = Field(0.03, ge=1e-3, le=1)
    """In tracking, the chance that a block owes nothing to the last, as after a blockage."""

    def refusal(self, task: Task) -> str | None:
        if self.use_context and task.context is None:
            return NO_CONTEXT
        return size_refusal(_grid(task))

    def training_settings(self, task: Task) -> dict[str, Any]:
        options = self.model_dump(include={*MixtureLearner.model_fields, "use_context"})
        return {**options, "beams": list(_grid(task))}

    def train(self, dataset: Dataset) -> Model:
        rng = dataset.task.rng
        has_reading = (dataset.rse > 0).any(axis=(1, 2))
        kept = slice(None) if has_reading.all() else has_reading
        rse, groups = dataset.rse[kept], dataset.groups[kept]
        model = self.learn(rse, _grid(dataset.task), rng)
        model |= learn_motion(Prior(model), groups)
        if self.use_context:
            if dataset.context is None:
                raise InputError(f"the training sweeps have no context: {NO_CONTEXT}")
            contexts, flat = np.array(dataset.context[kept], float), rse.reshape(len(rse), -1)
            bandwidths = choose_bandwidths(contexts, flat, model["peaks"], groups, rng)
            model |= {"contexts": contexts, "bandwidths": bandwidths}
        return model

    def align(self, task: Task) -> Alignment:
        prior = self.prior_for(task)
        posterior = Posterior(prior, self.first_weights(prior, self.context_weights(task)), self)
        return (yield from self.search(task, posterior))

    def prior_for(self, task: Task) -> Prior:
        prior = Prior(self.model)
        if prior.grid != _grid(task):
            raise InputError(
                f"the mixture learnt a grid of {prior.grid} beams, and this link has {_grid(task)}"
            )
        return prior

    def first_weights(self, prior: Prior, context_weights: Floats | None = None) -> Floats:
        """The components' weights before any reading, (2, components).

        The first view trusts the training, and the second is wary of being at another site.
        """
        away = np.array([[self.away], [max(self.away, self.confidence**self.wariness)]])
        return prior.weights(away, context_weights)

    def context_weights(self, task: Task) -> Floats | None:
        """How much each training sweep counts for this link, if they do not count alike."""
        if not self.use_context:
            return None
        contexts, bandwidths = self.model["contexts"], self.model["bandwidths"]
        return sweep_weights(contexts, bandwidths, link_context(task, len(bandwidths)))


def _grid(task: Task) -> Grid:
    """The axes of both codebooks, less those that have a single beam."""
    axes = (*task.ue.codebook.shape, *task.bs.codebook.shape)
    return tuple(int(size) for size in axes if size > 1) or (1,)
