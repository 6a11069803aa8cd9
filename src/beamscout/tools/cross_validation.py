"""Scoring a learner on readings that it was not shown. No unsounded pair is ever looked at."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from threadpoolctl import threadpool_limits

from beamscout.agents.learners.iterative import IterativeLearner
from beamscout.agents.sounding.patterns import sounding_probe
from beamscout.core.numerics.relative_error import relative_nmse
from beamscout.core.types import Bools, Floats, Ints
from beamscout.sim.live_link import LiveLink
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.score import sounded_pairs
from beamscout.study.planning.plan import Run


@dataclass(frozen=True)
class Sample:
    """What a learner reads in one trial."""

    pairs: Ints
    rse: Floats
    shape: tuple[int, int]

    @classmethod
    def sounded(cls, run: Run, trial: int, slots: int | None = None) -> "Sample":
        """The readings of the run's pattern, in the first block. `slots` replaces its budget."""
        one_block = run.setup.timing.model_copy(update={"blocks": 1})
        setup = run.setup.model_copy(update={"timing": one_block, "users": 1})
        live = LiveLink.drawn(setup, trial, budget_slots=slots)
        task, shape = live.task, live.task.shape
        probe = sounding_probe(run.agent.options["sounding"], task, task.budget)
        burst = Burst.checked(probe, task, 0)
        places, rse = sounded_pairs([(burst, live.read(burst, 0))], shape[1])
        # A pair read twice could otherwise be both learnt from and scored on.
        places, first = np.unique(places, return_index=True)
        return cls(np.stack(np.divmod(places, shape[1]), axis=1), rse[first], shape)


def learner_of(run: Run) -> IterativeLearner:
    """A new agent of a run of `mf`, `nmf` or `mlp`."""
    return cast(IterativeLearner, run.agent.make())


def held_out_predictions(
    predict: Callable[[Bools, int], Floats | float],
    count: int,
    folds: int,
    enough: float = math.inf,
) -> Floats:
    """Each of `count` readings, as it is predicted from the other folds.

    `predict(held, fold)` gives the readings that `held` marks, from the rest. Once `enough` are
    predicted, the remaining folds are skipped, and are NaN.
    """
    fold_of, predicted = np.random.default_rng(0).permutation(count) % folds, np.full(count, np.nan)
    for fold in range(min(folds, count)):
        predicted[fold_of == fold] = predict(fold_of == fold, fold)
        if np.count_nonzero(fold_of <= fold) >= enough:
            break
    return predicted


def cross_validate(
    learner: IterativeLearner, candidates: list[dict[str, Any]], sample: Sample, folds: int
) -> list[dict[str, float]]:
    """Each candidate's errors when every reading is predicted from the other folds."""
    pairs, rse = sample.pairs, sample.rse

    def predict(candidate: IterativeLearner, held: Bools, fold: int) -> Floats:
        rng = np.random.default_rng(fold)
        return candidate.predict_only(pairs[~held], rse[~held], sample.shape, rng, pairs[held])

    constant = held_out_predictions(lambda held, _: rse[~held].mean(), len(rse), folds)
    scores = []
    with threadpool_limits(1):
        for options in candidates:
            candidate = learner.model_copy(update=options)
            predicted = held_out_predictions(partial(predict, candidate), len(rse), folds)
            scores.append(
                {
                    "relative_nmse": relative_nmse(predicted, rse),
                    "nmse": float(np.sum((predicted - rse) ** 2) / np.sum(rse**2)),
                    "relative_nmse_constant": relative_nmse(constant, rse),
                }
            )
    return scores
