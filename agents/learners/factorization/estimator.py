"""Low-rank completion of the RSE matrix: matrix factorisation (MF), and its non-negative form."""

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from beamscout.agents.learners.iterative import IterativeLearner, Progress
from beamscout.core.types import Floats, Ints

Sweep = Callable[[float], float]
"""A function that makes one pass over the readings with a given λ, and returns the cost."""

INITIAL_RATIOS = {"bcd": 0.001, "bgd": 0.3, "sgd": 0.3}
"""Gradient steps grow a component more slowly than exact steps do, so they start it larger."""
FIRST_FACTORS = 0.5, 1
"""The range of the first component's initial factors. It is positive, as NMF needs."""
LEAST_ERROR = 1e-4
"""The automatic λ takes the fit's error to be at least this. With fewer readings than unknowns the
error falls to zero, and without λ rounding errors would decide the factors that no reading does."""


class MFLearner(IterativeLearner):
    """Matrix factorisation, in which a reading is the inner product of a UE and a BS factor.

        minimise  Σ (z_ui − θ_u·ψ_i)² + λ·(‖Θ‖² + ‖Ψ‖²)

    The sum runs over the sounded pairs. `z_ui` is the scaled reading of UE beam `u` and BS beam
    `i`. The factors `θ_u` and `ψ_i` have `rank` entries each, and are the rows of `Θ` and `Ψ`. `λ`
    is the `regularization`. The model and its three solvers are those of Ktari, Ghauch and
    Rekaya-Ben Othman, Entropy 26(8), 626, 2024.

    >>> rng = np.random.default_rng(0)
    >>> truth = 1 + 100 * np.outer(np.hanning(17), np.hanning(25)) ** 4
    >>> sounded = rng.random(truth.shape) < 0.5
    >>> predicted = MFLearner().fit(np.argwhere(sounded), truth[sounded], rng=0).predict_matrix()
    >>> print(f"NMSE {np.sum((predicted - truth) ** 2) / np.sum(truth**2):.3f}")
    NMSE 0.002
    """

    non_negative: ClassVar[bool] = False

    solver: Literal["bcd", "bgd", "sgd"] = "bcd"
    """Solve each end's factors exactly in turn (`bcd`), take gradient steps on each in turn
    (`bgd`), or take a step for each reading (`sgd`)."""
    rank: int = Field(4, ge=1, le=64)
    """The length of each beam's factor."""
    regularization: float | None = Field(None, ge=0, le=1e6)
    """The weight λ of the factors' squares, against readings scaled to a mean square of 1.
    By default it follows the noise: it starts high, and falls with the fit's error."""
    step_size: float = Field(0.1, gt=0, le=1)
    """The gradient step of `bgd` and `sgd`. It is shortened wherever it would overshoot."""
    sweeps: int = Field(40, ge=1, le=100_000)
    """The largest number of passes over the readings."""
    tolerance: float = Field(1e-3, ge=0, lt=1)
    """It stops when a sweep lowers the cost by less than this share of it."""
    patience: int = Field(3, ge=1, le=1000)
    """The number of sweeps over which that fall is averaged, since a single sweep may lie on a
    plateau."""
    initial_ratio: float | None = Field(None, gt=0, le=1)
    """Each component starts at this share of the one before, so that it grows only to fit what the
    others leave. With few readings, this predicts far better than an even start. The default is
    0.001 for `bcd`, and 0.3 for the other solvers."""
    graded_components: int = Field(4, ge=1, le=64)
    """Components after this many start as large as the last of them, or they would never grow."""
    gradient_steps: int = Field(8, ge=1, le=1000)
    """The steps that `bgd` takes on each end's factors in one sweep."""
    stall_ratio: float = Field(0.98, gt=0, le=1)
    """A sweep of `sgd` counts as stalled if it leaves more than this share of the cost."""
    step_decay: float = Field(0.05, ge=0, le=100)
    """After `n` stalled sweeps, `sgd` divides its step by `1 + step_decay·n`. A shorter step has
    less noise, and one that falls this slowly still lets the weakest component grow."""

    def paper_ranges(self) -> dict[str, list[Any]]:
        steps = {} if self.solver == "bcd" else {"step_size": [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6]}
        ridges = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7]
        return {"rank": [2, 3, 4, 5, 6], "regularization": ridges, **steps}

    def iterate(
        self, pairs: Ints, targets: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> Iterator[Progress]:
        ratio = self.initial_ratio or INITIAL_RATIOS[self.solver]
        sizes = ratio ** np.minimum(np.arange(self.rank), self.graded_components - 1)
        factors: list[Floats] = [
            sizes * rng.uniform(*FIRST_FACTORS, (beams, self.rank)) for beams in shape
        ]
        make_sweep = self._stochastic_sweep if self.solver == "sgd" else self._block_sweep
        sweep = make_sweep(pairs, targets, factors, rng)

        def entries(wanted: Ints) -> Floats:
            ue, bs = (factors[end].take(wanted[:, end], axis=0) for end in (0, 1))
            return np.einsum("nr,nr->n", ue, bs)

        # Noise of size σ has singular values up to 2σ√(readings per beam). λ is taken off each
        # singular value, and half that bound removes most noise without flattening the peaks.
        ridge_per_error = (len(targets) ** 2 / (shape[0] * shape[1])) ** 0.25
        ridge = ridge_per_error if self.regularization is None else self.regularization
        costs = [math.inf] * self.patience
        for number in range(1, self.sweeps + 1):
            cost = sweep(ridge) / len(targets)
            yield Progress(number, cost, lambda: factors[0] @ factors[1].T, entries)
            if abs(costs[-self.patience] - cost) < self.patience * self.tolerance * cost:
                return
            costs.append(cost)
            if self.regularization is None:
                # λ only ever falls, so the cost still cannot rise.
                penalty = ridge * sum(np.vdot(end, end) for end in factors) / len(targets)
                ridge = min(ridge, ridge_per_error * max(cost - penalty, LEAST_ERROR**2) ** 0.5)

    def _block_sweep(
        self, pairs: Ints, targets: Floats, factors: list[Floats], rng: np.random.Generator
    ) -> Sweep:
        from beamscout.agents.learners.factorization.solvers import (
            balance,
            group_by_beam,
            update_blocks,
        )

        groups = [group_by_beam(pairs, targets, end, len(factors[end])) for end in (0, 1)]
        step, energy = self.step_size if self.solver == "bgd" else 0.0, targets @ targets

        def sweep(ridge: float) -> float:
            options = ridge, step, self.gradient_steps, self.non_negative
            update_blocks(*groups[0], factors[0], factors[1], *options)
            cost = energy + update_blocks(*groups[1], factors[1], factors[0], *options)
            return cost - ridge * balance(*factors)

        return sweep

    def _stochastic_sweep(
        self, pairs: Ints, targets: Floats, factors: list[Floats], rng: np.random.Generator
    ) -> Sweep:
        from beamscout.agents.learners.factorization.solvers import stochastic_sweep

        order = rng.permutation(len(targets))
        pairs, targets = pairs.take(order, axis=0), targets[order]
        counts = [np.bincount(pairs[:, end], minlength=len(factors[end])) for end in (0, 1)]
        for end_factors, count in zip(factors, counts, strict=True):
            end_factors[count == 0] = 0  # The minimum, for a beam that no step will ever visit.
        shares = [1 / np.maximum(count, 1) for count in counts]
        stalls, previous = 0, math.inf

        def sweep(ridge: float) -> float:
            nonlocal stalls, previous
            step = self.step_size / (1 + self.step_decay * stalls)
            ridges = (ridge * share for share in shares)
            cost = stochastic_sweep(pairs, targets, *factors, *ridges, step, self.non_negative)
            stalls, previous = stalls + (cost > self.stall_ratio * previous), cost
            return cost

        return sweep


class NMFLearner(MFLearner):
    """Non-negative matrix factorisation: the cost of `MFLearner`, subject to `Θ ≥ 0` and `Ψ ≥ 0`.

    It is from the same paper. With `bcd`, Lawson and Hanson's active-set method finds each factor.

    >>> rng = np.random.default_rng(0)
    >>> truth = 1 + 100 * np.outer(np.hanning(17), np.hanning(25)) ** 4
    >>> sounded = rng.random(truth.shape) < 0.5
    >>> predicted = NMFLearner().fit(np.argwhere(sounded), truth[sounded], rng=0).predict_matrix()
    >>> print(f"NMSE {np.sum((predicted - truth) ** 2) / np.sum(truth**2):.3f}")
    NMSE 0.003
    """

    non_negative: ClassVar[bool] = True
