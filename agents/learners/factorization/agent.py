"""The factorisation agents: Ktari's, which learn from one link, and those trained on a site."""

from typing import Any

import numpy as np
from pydantic import Field

from beamscout.agents.learners.factorization.estimator import MFLearner, NMFLearner
from beamscout.agents.learners.trained.agent import SHAPED, SiteLearning
from beamscout.agents.learners.trained.factorization import SiteFactorization
from beamscout.agents.sounding.readings import Readings
from beamscout.agents.trainable import Model
from beamscout.core.dataset import Dataset
from beamscout.core.task import Task
from beamscout.core.types import Floats

SITE_OPTIONS = "non_negative", "rank", "sweeps", "tolerance", "neighbours", "regularization"
"""The options that the agent passes on to `SiteFactorization`."""


class MF(MFLearner, SiteLearning):
    """Complete the RSE matrix with a low-rank factorisation."""

    neighbours: int = Field(SiteFactorization.neighbours, ge=1, le=100_000)
    """With `trained`, how many of the site's most similar sweeps guide a link's coefficients."""

    def trained_defaults(self) -> dict[str, Any]:
        if self.sounding in SHAPED:
            cause = "a factorisation reads codebook pairs"
            raise ValueError(f"sounding: {self.sounding} is for mlp; {cause}")
        return {name: getattr(SiteFactorization, name) for name in ("rank", "regularization")}

    def unused_options(self) -> dict[str, str]:
        if self.trained:
            unused = [name for name in MFLearner.model_fields if name not in SITE_OPTIONS]
            return dict.fromkeys(unused, "trained: false")
        return {"neighbours": "trained: true"}

    def training_settings(self, task: Task) -> dict[str, Any]:
        names = "non_negative", "rank", "sweeps", "tolerance"
        return super().training_settings(task) | {name: getattr(self, name) for name in names}

    def site_learner(self) -> SiteFactorization:
        return SiteFactorization(**{name: getattr(self, name) for name in SITE_OPTIONS})

    def learn_site(self, dataset: Dataset) -> Model:
        ue, bs = self.site_pattern(dataset, self.first_slots(dataset.task))
        model = self.site_learner().train(dataset.rse, dataset.context, dataset.task.rng)
        return model | {"ue": ue, "bs": bs}

    def estimate(self, task: Task, first: Floats, readings: Readings) -> Floats:
        sounded, context = np.flatnonzero(readings.sounded), self.context_of(task)
        rse = readings.to_fit(task).take(sounded)
        return self.site_learner().predict(self.model, sounded, rse, context).reshape(task.shape)


class NMF(NMFLearner, MF):
    """Complete the RSE matrix with a non-negative low-rank factorisation."""
