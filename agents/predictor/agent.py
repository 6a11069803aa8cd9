"""The trained predictor of TR 38.843's BM-Case2."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from pydantic import Field, PrivateAttr

from beamscout.agents.learners.trained import classifier
from beamscout.agents.learners.trained.examples import SHARPNESS
from beamscout.agents.predictor.history import USUAL_DB, candidates, levels_db, recent_strength
from beamscout.agents.sounding.patterns import Plan, raster, spread
from beamscout.agents.sounding.readings import Readings, best_pair
from beamscout.agents.trainable import Model, Trainable
from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints

WIDTH, BATCH_SIZE, STEP_SIZE = 48, 128, 0.005
MOST_PASSES = 50
DECAY_EXAMPLES = 2_000
"""Weight decay is this over the number of examples. Fading makes the labels mostly noise, which
the network would otherwise learn by heart."""
WORST_LOSS_DB = 10.0
"""How much worse than this a candidate turns out is of no use in choosing among them."""
SET_B = "set_b_"
"""Begins the names of the arrays of the classifier, which fills in a partial sweep."""


class Predictor(Trainable):
    """Sweep in each block, and answer with the pair that past sweeps say will be best later on.

    A small network scores each of a few candidates from its own history. If the budget is less
    than a full sweep, the agent sounds a fixed Set B, and the trained MLP's classifier first
    estimates every pair from that.
    """

    ahead: int = Field(1, ge=0, le=1000)
    """How many blocks after its latest sweep the answer is for. Match it to `channel.aging_ms`."""
    history: int = Field(15, ge=1, le=256)
    """How many of the latest sweeps it looks at."""
    candidates: int = Field(8, ge=1, le=256)
    """How many of the pairs that have been strongest lately it chooses among."""
    steps: int = Field(2000, ge=1, le=1_000_000)
    """The most steps of training, each on 128 examples. A small training set gets fewer."""

    _past_db: list[Floats] = PrivateAttr(default_factory=list)

    def training_settings(self, task: Task) -> dict[str, Any]:
        options = self.model_dump(include={"ahead", "history", "candidates", "steps"})
        return options | {"slots": min(task.budget, task.exhaustive_slots), "chains": task.chains}

    def train(self, dataset: Dataset) -> Model:
        from beamscout.agents.learners.trained.dense_network import ScoringNetwork

        task, rng, model = dataset.task, dataset.task.rng, dict[str, Any]()
        is_partial = task.budget < task.exhaustive_slots
        ue, bs = spread(task, task.budget) if is_partial else raster(*task.shape, task.chains)
        seen = _as_reported(dataset, (ue, bs))
        if is_partial:
            sounded = _places(task, (ue, bs))
            learner = classifier.BeamClassifier(
                steps=_steps(classifier.BeamClassifier.steps, len(seen))
            )
            learnt = learner.train(seen.reshape(dataset.rse.shape), sounded, None, rng)
            model = {SET_B + name: values for name, values in learnt.items()}
            seen = np.array([_filled_in(model, sweep[sounded]) for sweep in seen])
        later_db = levels_db(dataset.rse.reshape(len(dataset), -1))
        examples = zip(*self._examples(levels_db(seen), later_db, dataset.groups), strict=True)
        inputs, labels = map(np.concatenate, examples)
        steps = _steps(self.steps, len(inputs))
        options = classifier.NetworkOptions(2, WIDTH, steps, BATCH_SIZE, STEP_SIZE)
        network = ScoringNetwork(inputs.shape[2], (1, 0), options, rng)
        model |= network.fitted(network.batches(inputs, labels), DECAY_EXAMPLES / len(inputs))
        return model | {"ue": ue, "bs": bs}

    def _examples(
        self, seen_db: Floats, later_db: Floats, groups: Ints
    ) -> Iterator[tuple[Floats, Floats]]:
        """Inputs and labels, for every link's first sweep, then for every second one, and so on."""
        order, lengths = np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1]
        firsts = lengths.cumsum() - lengths
        # Links that are swept once hold still, so their future is their present.
        ahead = self.ahead if lengths.max() > 1 else 0
        if lengths.max() <= ahead:
            raise InputError(
                f"ahead is {ahead} blocks, and no training link has more than {lengths.max()} "
                "sweeps; raise timing.blocks, and match channel.aging_ms to ahead"
            )
        for now in range(lengths.max() - ahead):
            rows = firsts[lengths > now + ahead, None] + now
            past_db = seen_db[order[rows - np.arange(min(now + 1, self.history))]]
            chosen, inputs = candidates(past_db, self.candidates, self.history)
            later = later_db[order[rows[:, 0] + ahead]]
            losses = later.max(axis=1, keepdims=True) - np.take_along_axis(later, chosen, 1)
            yield inputs, np.minimum(losses, WORST_LOSS_DB) / -USUAL_DB

    def align(self, task: Task) -> Alignment:
        model, readings = self.model, Readings(task.shape)
        yield from readings.take(Probe(model["ue"], model["bs"]))
        seen = readings.rse.ravel()
        if not readings.sounded.all():
            seen = _filled_in(model, seen[readings.sounded.ravel()])
        earlier = self._past_db[: self.history - 1] if task.block else []
        self._past_db = [levels_db(seen), *earlier]
        past_db = np.array([self._past_db])
        (chosen,), (inputs,) = candidates(past_db, self.candidates, self.history)
        levels = classifier.network_output(model, inputs)
        # The other pairs follow the candidates, by their strength, which is at most 1.
        scores = recent_strength(past_db)[0].astype(float)
        scores[chosen] = 2 + levels[:, 0] - levels.min()
        scores = scores.reshape(task.shape)
        return Decision(*best_pair(scores), scores=scores)


def _steps(most: int, examples: int) -> int:
    return min(most, ceil(MOST_PASSES * examples / BATCH_SIZE))


def _places(task: Task, plan: Plan) -> Ints:
    """The flat indices of a probe's pairs, each once and in order."""
    return np.unique(plan[0][:, None] * task.shape[1] + plan[1])


def _as_reported(dataset: Dataset, plan: Plan) -> Floats:
    """The sweeps, (sweeps, pairs), without the readings of a probe that its report leaves out."""
    rse, report = dataset.rse.reshape(len(dataset), -1), dataset.task.report
    if report and report.beams:
        rse, places = rse.copy(), _places(dataset.task, plan)
        rse[:, places] *= ~np.isnan(report.of(rse[:, places]))
    return rse


def _filled_in(model: Model, rse: Floats) -> Floats:
    """Every pair's energy, up to a common factor, as the classifier's labels stand for it."""
    own = {name.removeprefix(SET_B): x for name, x in model.items() if name.startswith(SET_B)}
    return np.exp(classifier.log_chances(own, rse).ravel() / SHARPNESS)
