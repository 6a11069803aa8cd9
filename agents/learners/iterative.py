"""What the factorisations and the MLP share: the scale they learn on, and learning curves."""

import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from beamscout.agents.learners.base import Learner, checked_readings
from beamscout.core.numerics.relative_error import relative_nmse
from beamscout.core.types import Floats, Ints

FLOOR_QUANTILE = 0.25
"""Most pairs of a sparse channel read noise alone, so this reading is near the noise floor."""
WEAKEST = 1e-12
"""A reading of zero has no logarithm, so it counts as this share of the strongest reading."""


class Progress(NamedTuple):
    """A model partway through its training."""

    iteration: int
    cost: float
    """The cost per reading. A model that always predicts zero costs 1."""
    matrix: Callable[[], Floats]
    """Computes the model's whole matrix, on the scale of its targets."""
    entries: Callable[[Ints], Floats]
    """Computes its entries at some pairs."""


@dataclass(frozen=True)
class Scale:
    """The scale that a learner works on, which is the same at any signal level.

    A reading's target is `(f(rse) − floor) / spread`, where `f` is the logarithm or the identity.
    `top` is `f` of the strongest reading.
    """

    logarithmic: bool
    floor: float
    spread: float
    top: float

    @classmethod
    def fitted(
        cls, rse: Floats, logarithmic: bool, floor_quantile: float = FLOOR_QUANTILE
    ) -> tuple["Scale", Floats]:
        """The scale on which these readings have a mean square of 1, and the readings on it."""
        values = np.log(np.maximum(rse, WEAKEST * (rse.max() or 1))) if logarithmic else rse
        place = int(floor_quantile * len(values))
        floor = np.partition(values, place)[place]
        excess = values - floor
        spread = np.sqrt(excess @ excess / len(excess))
        return cls(logarithmic, floor, spread, values.max()), excess / (spread or 1)

    def rse(self, targets: Floats) -> Floats:
        """Turn targets back into energies, in place."""
        targets *= self.spread
        targets += self.floor
        if not self.logarithmic:
            return np.maximum(targets, 0, out=targets)
        # Past the strongest reading the exponential goes on as its tangent. That keeps the order
        # of the predictions, and an extrapolated logarithm cannot become an absurd energy.
        beyond = targets > self.top
        targets[beyond] = self.top + np.log1p(targets[beyond] - self.top)
        return np.exp(targets, out=targets)


class IterativeLearner(Learner):
    """A learner that improves step by step."""

    energies: Literal["linear", "log"] = "log"
    """Fit the energies themselves, as Ktari does, or their logarithms."""
    floor_quantile: float = Field(FLOOR_QUANTILE, ge=0, lt=1)
    """The quantile of the readings that is taken as the noise floor, and subtracted from them."""

    @abstractmethod
    def paper_ranges(self) -> dict[str, list[Any]]:
        """The values that Ktari's Table 1 gives each hyperparameter, which `tune` searches."""

    @abstractmethod
    def iterate(
        self, pairs: Ints, targets: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> Iterator[Progress]:
        """Fit `targets`, whose mean square is 1, and report along the way and at the end."""

    def complete(
        self, pairs: Ints, rse: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> Floats:
        scale, last = self._trained(pairs, rse, shape, rng)
        return scale.rse(last.matrix())

    def predict_only(
        self,
        pairs: Ints,
        rse: Floats,
        shape: tuple[int, int],
        rng: np.random.Generator,
        wanted: Ints,
    ) -> Floats:
        """The entries of `complete` at the pairs `wanted`, without the cost of computing the
        rest."""
        scale, last = self._trained(pairs, rse, shape, rng)
        return scale.rse(last.entries(wanted))

    def learning_curve(
        self,
        pairs: ArrayLike,
        rse: ArrayLike,
        truth: ArrayLike | None = None,
        rng: np.random.Generator | int = 0,
    ) -> list[dict[str, float]]:
        """Train as `fit` does, and give a row for each iteration.

        A row holds `iteration`, `cost`, the training's `cpu_s` so far, and the relative NMSE on the
        readings (`train`). Given the matrix `truth`, `test` is that on its other positive entries.
        """
        held_out = None if truth is None else np.array(truth, dtype=float, ndmin=2)
        shape = None if held_out is None else (len(held_out), len(held_out.T))
        pairs, rse, shape = checked_readings(pairs, rse, shape)
        if held_out is not None:
            held_out[tuple(pairs.T)] = np.nan
        scale, targets = Scale.fitted(rse, self.energies == "log", self.floor_quantile)
        rows, cpu_s, resumed = [], 0.0, time.process_time()
        for progress in self.iterate(pairs, targets, shape, np.random.default_rng(rng)):
            cpu_s += time.process_time() - resumed
            row = {"iteration": progress.iteration, "cost": progress.cost, "cpu_s": cpu_s}
            row["train"] = relative_nmse(scale.rse(progress.entries(pairs)), rse)
            if held_out is not None:
                row["test"] = relative_nmse(scale.rse(progress.matrix()), held_out)
            rows.append(row)
            resumed = time.process_time()
        return rows

    def _trained(
        self, pairs: Ints, rse: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> tuple[Scale, Progress]:
        scale, targets = Scale.fitted(rse, self.energies == "log", self.floor_quantile)
        return scale, deque(self.iterate(pairs, targets, shape, rng), maxlen=1).pop()
