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

SET_B = "set_b_"
"""Begins the names of the arrays of the classifier, which fills in a partial sweep."""


class Predictor(Trainable):
    """Sweep in each block, and answer with the pair that past sweeps say will be best later on.

    A small network scores each of a few candidates from its own history. If the budget is less
    than a full sweep, the agent sounds a fixed Set B, and the trained MLP's classifier first
    estimates every pair from that. Training minimises

        Σ_c (e_c − mean e)²,    where e_c = g(x_c) + L_c / 3 dB

    `g` is the network, `x_c` holds means of candidate `c`'s past levels, and `L_c` is its loss in
    dB against the best pair, `ahead` blocks later. The task is BM-Case2 of 3GPP's TR 38.843, which
    prescribes no network. Here the lobe of every training link moves on by one beam in each block:

    >>> from dataclasses import replace
    >>> from beamscout.core.codebook import Codebook
    >>> from beamscout.core.task import End
    >>> rng = np.random.default_rng(0)
    >>> peaks = rng.integers(10, size=(100, 1)) + np.arange(5)
    >>> rse = np.exp(-((np.arange(16) - peaks.reshape(-1, 1, 1)) ** 2) / 6)
    >>> task, agent = Task(End(Codebook((1, 1))), End(Codebook((1, 16))), 16, rng), Predictor()
    >>> agent.fit(Dataset(rse, np.arange(100).repeat(5), None, task))
    >>> for block in range(3):
    ...     alignment = agent.align(replace(task, block=block))
    ...     try:
    ...         alignment.send(rse[block, 0][next(alignment).bs])
    ...     except StopIteration as stop:
    ...         answer = stop.value.bs
    >>> int(answer - peaks[0, 2])
    1
    """

    ahead: int = Field(1, ge=0, le=1000)
    """How many blocks after its latest sweep the answer is for. Match it to `channel.aging_ms`."""
    history: int = Field(15, ge=1, le=256)
    """How many of the latest sweeps it looks at."""
    candidates: int = Field(8, ge=1, le=256)
    """How many of the pairs that have been strongest lately it chooses among."""
    steps: int = Field(2000, ge=1, le=1_000_000)
    """The most steps of training."""
    passes: int = Field(50, ge=1, le=1_000_000)
    """The most passes over the examples, so that a small training set gets fewer steps."""
    batch_size: int = Field(128, ge=1, le=65_536)
    """The examples in each step."""
    step_size: float = Field(0.005, gt=0, le=0.1)
    """Adam's step size. It rises at first, and falls to zero by the last step."""
    width: int = Field(48, ge=1, le=1024)
    """The number of neurons in each of the two hidden layers."""
    weight_decay: float = Field(2000.0, ge=0, le=100_000)
    """The weights decay at this rate, divided by the number of examples. Fading makes the labels
    mostly noise, which the network would otherwise learn by heart."""
    forgetting: float = Field(0.75, gt=0, le=1)
    """In choosing the candidates, each sweep has this share of the weight of the one after it."""
    depth_db: float = Field(20.0, gt=0, le=200)
    """A reading that is missing, or is farther below its sweep's best, counts as this far below."""
    worst_loss_db: float = Field(10.0, gt=0, le=200)
    """In training, a larger loss counts as this. How much worse a candidate turns out is of no use
    in choosing among them."""

    _past_db: list[Floats] = PrivateAttr(default_factory=list)

    def training_settings(self, task: Task) -> dict[str, Any]:
        options = self.model_dump(exclude={"model_file"})
        return options | {"slots": min(task.budget, task.exhaustive_slots), "chains": task.chains}

    def train(self, dataset: Dataset) -> Model:
        from beamscout.agents.learners.trained.dense_network import ScoringNetwork

        task, rng, model = dataset.task, dataset.task.rng, dict[str, Any]()
        is_partial = task.budget < task.exhaustive_slots
        ue, bs = spread(task, task.budget) if is_partial else raster(*task.shape, task.chains)
        seen = _as_reported(dataset, (ue, bs))
        if is_partial:
            sounded = _places(task, (ue, bs))
            steps = self._steps(classifier.BeamClassifier.steps, len(seen))
            learner = classifier.BeamClassifier(steps=steps)
            learnt = learner.train(seen.reshape(dataset.rse.shape), sounded, None, rng)
            model = {SET_B + name: values for name, values in learnt.items()}
            seen = np.array([_filled_in(model, sweep[sounded]) for sweep in seen])
        later_db = levels_db(dataset.rse.reshape(len(dataset), -1), self.depth_db)
        seen_db = levels_db(seen, self.depth_db)
        examples = zip(*self._examples(seen_db, later_db, dataset.groups), strict=True)
        inputs, labels = map(np.concatenate, examples)
        steps = self._steps(self.steps, len(inputs))
        options = classifier.NetworkOptions(2, self.width, steps, self.batch_size, self.step_size)
        network = ScoringNetwork(inputs.shape[2], (1, 0), options, rng)
        model |= network.fitted(network.batches(inputs, labels), self.weight_decay / len(inputs))
        return model | {"ue": ue, "bs": bs}

    def _steps(self, most: int, examples: int) -> int:
        return min(most, ceil(self.passes * examples / self.batch_size))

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
            chosen, inputs = candidates(past_db, self.candidates, self.history, self.forgetting)
            later = later_db[order[rows[:, 0] + ahead]]
            losses = later.max(axis=1, keepdims=True) - np.take_along_axis(later, chosen, 1)
            yield inputs, np.minimum(losses, self.worst_loss_db) / -USUAL_DB

    def align(self, task: Task) -> Alignment:
        model, readings = self.model, Readings(task.shape)
        yield from readings.take(Probe(model["ue"], model["bs"]))
        seen = readings.rse.ravel()
        if not readings.sounded.all():
            seen = _filled_in(model, seen[readings.sounded.ravel()])
        earlier = self._past_db[: self.history - 1] if task.block else []
        self._past_db = [levels_db(seen, self.depth_db), *earlier]
        past_db = np.array([self._past_db])
        (chosen,), (inputs,) = candidates(past_db, self.candidates, self.history, self.forgetting)
        levels = classifier.network_output(model, inputs)
        # The other pairs follow the candidates, by their strength, which is at most 1.
        scores = recent_strength(past_db, self.forgetting)[0].astype(float)
        scores[chosen] = 2 + levels[:, 0] - levels.min()
        scores = scores.reshape(task.shape)
        return Decision(*best_pair(scores), scores=scores)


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
