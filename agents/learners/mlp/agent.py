"""The MLP agent: Ktari's, which learns from one link, and a classifier trained on a site."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from beamscout.agents.base import Needs
from beamscout.agents.learners.mlp.estimator import MLPLearner
from beamscout.agents.learners.trained.agent import SHAPED, SiteLearning
from beamscout.agents.learners.trained.classifier import (
    BeamClassifier,
    NetworkOptions,
    link_inputs,
    pair_chances,
    relative_size,
    with_readings,
)
from beamscout.agents.learners.trained.examples import Examples
from beamscout.agents.learners.trained.fitted_paths import FittedPaths
from beamscout.agents.learners.trained.scaling import levels_of, site_floor
from beamscout.agents.learners.trained.second_round import (
    MOST_LINKS,
    has_second_round,
    second_log_chances,
    train_second_round,
)
from beamscout.agents.sounding.readings import Readings, best_pair
from beamscout.agents.trainable import Model
from beamscout.core.dataset import Dataset
from beamscout.core.protocol import Decision
from beamscout.core.task import Task
from beamscout.core.types import Floats

SITE_OPTIONS = asdict(NetworkOptions())
"""The options that the trained network shares, with its defaults."""
BEAM_TRAINING = 1500, 128
"""The steps and the batch with shaped beams, which take longer to settle than the network alone."""
TURN = 0.6
"""The default of `turn_beamwidths` on a small site."""
MOST_LEARNED_READINGS = 256
"""A larger budget repeats the learnt probe, so training takes no longer for it."""
MOST_BEAMS = 1024
"""At each end, and as many elements. Learning beams holds tables that grow as the square."""
LEAST_LOG_CHANCE = -600.0
"""Below this, a chance would round to zero."""


class MLP(MLPLearner, SiteLearning):
    """Complete the RSE matrix with a small neural network or, if trained, name the best pair."""

    steps: int | None = Field(None, ge=1, le=10_000_000)  # type: ignore[assignment]
    """The number of updates of the weights. Default: 300 or, if `trained`, a number that grows with
    the training sweeps."""
    step_size: float | None = Field(None, gt=0, le=1)  # type: ignore[assignment]
    """Adam's step size. It rises during the warm-up, and falls to zero by the last step. Default:
    0.03 or, if `trained`, 0.02 and less with over 3,000 sweeps."""
    fitted_paths: int = Field(4, ge=1, le=32)
    """With wide or learnt beams, the paths fitted to each sweep to stand in for its channel."""
    turn_beamwidths: float | None = Field(None, ge=0, le=1000)
    """With wide or learnt beams, how far each training link is typically turned at random, so that
    it stands for its neighbours. Raise it if the training sweeps cover little of the site. Default:
    0.6, and less with over 3,000 sweeps."""

    @model_validator(mode="after")
    def _untrained_defaults(self) -> Self:
        for name in ("steps", "step_size"):
            if not (self.trained or getattr(self, name)):
                setattr(self, name, MLPLearner.model_fields[name].default)
        return self

    @property
    def needs(self) -> Needs:  # type: ignore[override]
        return Needs(weights=self.sounding in SHAPED, shaped_beams=self.sounding in SHAPED)

    def refusal(self, task: Task) -> str | None:
        if reason := super().refusal(task) or self.missing_device():
            return reason
        if self.sounding not in SHAPED:
            return None
        if not task.noise_power:
            return "its training on shaped beams needs the noise's power, which is unknown here"
        largest = max(*task.shape, task.ue.array.elements, task.bs.array.elements)
        if largest > MOST_BEAMS:
            return (
                f"it shapes beams for up to {MOST_BEAMS} elements and codebook beams at an end, "
                f"and this link has {largest}"
            )
        return None

    def trained_defaults(self) -> dict[str, Any]:
        return SITE_OPTIONS | dict.fromkeys(["steps", "batch_size", "step_size"])

    def unused_options(self) -> dict[str, str]:
        untrained = [name for name in MLPLearner.model_fields if name not in SITE_OPTIONS]
        unused = dict.fromkeys(untrained if self.trained else [], "trained: false")
        if self.sounding not in SHAPED:
            unused |= dict.fromkeys(
                ["fitted_paths", "turn_beamwidths"], "sounding: learned or wide"
            )
        return unused

    def classifier(self, sweeps: int) -> BeamClassifier:
        """More sweeps earn a longer and finer training, wherever the options leave that open."""
        usual, is_shaped = BeamClassifier(), self.sounding in SHAPED
        steps, batch = BEAM_TRAINING if is_shaped else (usual.steps, usual.batch_size)
        growth = relative_size(sweeps) ** (1 / 3)
        # A step on shaped beams costs several times as much.
        steps = round(steps * (growth if is_shaped else growth**2))
        grown = BeamClassifier(
            steps=steps, batch_size=round(batch * growth), step_size=usual.step_size / growth
        )
        return replace(grown, **self.model_dump(include=set(SITE_OPTIONS), exclude_none=True))

    def training_settings(self, task: Task) -> dict[str, Any]:
        settings = super().training_settings(task) | {"later_slots": self.reserved_slots(task)}
        settings |= {name: getattr(self, name) for name in SITE_OPTIONS}
        if self.sounding in SHAPED:
            settings |= {"fitted_paths": self.fitted_paths, "turn_beamwidths": self.turn_beamwidths}
            for name, end in (("ue", task.ue), ("bs", task.bs)):
                settings[name] = asdict(end.array) | {"phase_bits": end.phase_bits}
        return settings

    def learn_site(self, dataset: Dataset) -> Model:
        if self.sounding in SHAPED:
            return self._learn_with_shaped_beams(dataset)
        task, classifier = dataset.task, self.classifier(len(dataset))
        examples = Examples(dataset.rse, dataset.context, task.report)
        ue, bs = self.site_pattern(dataset, self.first_slots(task), examples)
        sounded = (ue[:, None] * task.shape[1] + bs).ravel()
        model = classifier.train_on(examples, sounded, task.rng) | {"ue": ue, "bs": bs}
        if not self.reserved_slots(task):
            return model
        links = examples.first(MOST_LINKS)
        first = examples.read(links, sounded, task.rng)
        return model | train_second_round(classifier, model, examples, links, first, task)

    def _learn_with_shaped_beams(self, dataset: Dataset) -> Model:
        from beamscout.agents.learners.trained.probing_beams import BeamLearning, ProbingBeams

        task, classifier = dataset.task, self.classifier(len(dataset))
        slots, turn = self.first_slots(task), TURN / relative_size(len(dataset))
        repeats = -(-slots // max(1, MOST_LEARNED_READINGS // task.chains))
        ue, bs = self.site_pattern(dataset, slots // repeats)
        beams = ProbingBeams.widened(task, ue, bs, repeats, self.device)
        floor = min(site_floor(dataset.rse), task.noise_power / 2)
        examples = Examples(dataset.rse, dataset.context, task.report, floor)
        links, codebooks = examples.first(MOST_LINKS), (task.ue.codebook, task.bs.codebook)
        sweeps = floor * np.exp(examples.levels[links.sweeps])
        site = FittedPaths.fitted(sweeps, task.noise_power, *codebooks, self.fitted_paths)
        turn = turn if self.turn_beamwidths is None else self.turn_beamwidths
        learning = BeamLearning(classifier, turn, learns_beams=self.sounding == "learned")
        model = learning.train(examples, links.sweeps, site, beams)
        if not self.reserved_slots(task):
            return model
        first = levels_of(beams.read_each(site, task.rng), floor)
        return model | train_second_round(classifier, model, examples, links, first, task)

    def estimate(self, task: Task, first: Floats, readings: Readings) -> Floats:
        levels, inputs = link_inputs(self.model, first, self.context_of(task))
        if has_second_round(self.model) and readings.slots == task.budget:
            found = second_log_chances(self.model, levels, inputs, readings)
        else:
            found = pair_chances(self.model, inputs)
        return np.exp(found.clip(LEAST_LOG_CHANCE))

    def decide(self, task: Task, readings: Readings, predicted: Floats) -> Decision:
        if not self.trained:
            return super().decide(task, readings, predicted)
        # Where readings have an error, the network has learnt how far to trust them.
        if self.keep_readings and not (task.report and task.report.error_db):
            predicted = with_readings(predicted, readings.sounded, readings.rse)
        return Decision(*best_pair(predicted), scores=predicted)
