"""Choosing the codebook pairs whose readings best tell a site's links apart.

On a small site, a set of pairs is scored as in neighbourhood components analysis (Goldberger et
al., 2004). Sweep `i` picks another sweep `j` with a chance proportional to `(d_ij + c)⁻⁴`, where
`d_ij` is the mean squared difference of their levels at those pairs. The score is the chance that
`j`'s best pair is a hit for `i`. A sweep picks one from its own group only if there is no other.

With thousands of sweeps, a regression tells neighbouring beams apart where that cannot. The score
is then how much of the labels a linear fit explains, from one layer of random ReLUs.
"""

from typing import Any

import numpy as np

from beamscout.agents.learners.trained.classifier import features, jittered
from beamscout.agents.learners.trained.examples import log_labels
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints

SCORED_SWEEPS, COMPARED_SWEEPS = 256, 512
"""The most sweeps that serve as `i`, and as `j`."""
RESOLUTION = 0.01
"""`c`, as a share of the levels' variance: sweeps that differ by less count as alike."""
REGRESSION_SWEEPS, REGRESSION_UNITS = 4096, 160
MOST_REGRESSED_READINGS = 256
"""A regression starts afresh for each try, which is too slow for more readings."""

Slot = tuple[Any, Ints]
"""A UE beam, and each chain's BS beam."""


def selected_pairs(
    levels: Floats, groups: Ints, ue: Ints, bs: Ints, rng: np.random.Generator, error: float = 0.0
) -> tuple[Ints, Ints]:
    """Improve a pattern of UE beams, (slots,), and BS beams, (slots, chains), by local search.

    `levels` holds the site's log energies, (sweeps, UE beams, BS beams), and `error` is the
    deviation with which they will be read. Each try moves one reading to another pair, which takes
    its slot's other chains to that UE beam, and is kept if the score rises. Here
    only BS beam 2 shows which of two kinds a link is:

    >>> levels = np.tile([[[5.0, 0, 1, 0]], [[5.0, 0, 2, 9]]], (10, 1, 1))
    >>> levels[1::4, 0] = [5, 9, 3, 0]
    >>> start = np.array([0]), np.array([[0]])
    >>> selected_pairs(levels, np.arange(20), *start, np.random.default_rng(0))[1]
    array([[2]])
    """
    ue, bs = ue.copy(), bs.copy()
    _, rows, columns = levels.shape
    is_large = len(levels) >= REGRESSION_SWEEPS and bs.size <= MOST_REGRESSED_READINGS
    score = (
        _Regression(levels, error, ue, bs, rng)
        if is_large
        else _Neighbours(levels, groups, ue, bs, rng)
    )
    best = score(score.state)
    for turn in range(min(score.tries, 2 * bs.size * (rows * columns - bs.size))):
        slot, chain = divmod(turn % bs.size, bs.shape[1])
        # In a large matrix, a pair drawn at random seldom lies where the site has any signal.
        pair = rng.choice(score.best_pairs) if rng.random() < 0.5 else rng.integers(rows * columns)
        row, beams = pair // columns, bs[slot].copy()
        beams[chain] = pair % columns
        taken = np.concatenate([beams, *bs[(ue == row) & (np.arange(len(ue)) != slot)]])
        if len(np.unique(taken)) < len(taken):
            continue
        moved = score.moved(slot, (ue[slot], bs[slot]), (row, beams))
        if (value := score(moved)) > best:
            best, score.state, ue[slot], bs[slot] = value, moved, row, beams
    return ue, bs


class _Regression:
    tries = 600

    def __init__(
        self, levels: Floats, error: float, ue: Ints, bs: Ints, rng: np.random.Generator
    ) -> None:
        self.levels = levels[rng.choice(len(levels), REGRESSION_SWEEPS, replace=False)]
        self.best_pairs = self.levels.reshape(REGRESSION_SWEEPS, -1).argmax(axis=1)
        self.labels = np.exp(np.hstack([log_labels(self.levels.max(axis=end)) for end in (2, 1)]))
        self.levels = jittered(self.levels, error, rng)
        self.weights = rng.standard_normal((2 * bs.size + 1, REGRESSION_UNITS), np.float32)
        self.biases = rng.standard_normal(REGRESSION_UNITS, np.float32) / 2
        self.state = self.levels[:, ue[:, None], bs]
        """The readings, (sweeps, slots, chains)."""

    def moved(self, slot: int, old: Slot, new: Slot) -> Floats:
        readings = self.state.copy()
        readings[:, slot] = self.levels[:, *new]
        return readings

    def __call__(self, readings: Floats) -> float:
        kinds = [kind - kind.mean(axis=0) for kind in features(readings.reshape(len(readings), -1))]
        inputs = np.hstack([kind / (kind.std() or 1) for kind in kinds])
        units = np.maximum(inputs @ (self.weights / len(self.weights) ** 0.5) + self.biases, 0)
        overlaps = units.T @ self.labels
        gram = units.T @ units + np.eye(REGRESSION_UNITS)
        return float(np.vdot(overlaps, np.linalg.solve(gram, overlaps)))


class _Neighbours:
    tries = 1000

    def __init__(
        self, levels: Floats, groups: Ints, ue: Ints, bs: Ints, rng: np.random.Generator
    ) -> None:
        scored, compared = (
            rng.permutation(len(levels))[:most] for most in (SCORED_SWEEPS, COMPARED_SWEEPS)
        )
        self.scored, self.compared = levels[scored], levels[compared]
        self.best_pairs = self.compared.reshape(len(compared), -1).argmax(axis=1)
        flat = self.scored.reshape(len(scored), -1)
        loss = flat.max(axis=1, keepdims=True) - flat[:, self.best_pairs]
        self.hits = (loss <= HIT_DB * np.log(10) / 10).astype(np.float32)
        self.mean = flat.mean()
        self.unit = np.float32(np.sqrt(bs.size) * flat.std() or 1)
        related = groups[scored, None] == groups[compared]
        if related.all():
            related = scored[:, None] == compared
        barred = np.where(related, np.inf, RESOLUTION).astype(np.float32)
        self.state = barred + self.distances(ue[:, None], bs)
        """`d_ij + c`, (scored, compared)."""

    def moved(self, slot: int, old: Slot, new: Slot) -> Floats:
        return self.state + self.distances(*new) - self.distances(*old)

    def distances(self, ue: Ints, bs: Ints) -> Floats:
        """What some pairs add to `d_ij`, (scored, compared)."""
        left, right = (
            (sweeps[:, ue, bs].reshape(len(sweeps), -1) - self.mean) / self.unit
            for sweeps in (self.scored, self.compared)
        )
        # ‖x − y‖² = ‖x‖² − 2x·y + ‖y‖², as one matrix product.
        left = np.column_stack([-2 * left, (left**2).sum(axis=1), np.ones_like(left[:, 0])])
        right = np.column_stack([right, np.ones_like(right[:, 0]), (right**2).sum(axis=1)])
        return left @ right.T

    def __call__(self, distances: Floats) -> float:
        chances = np.square(np.square(1 / distances))
        return float(np.mean(np.vecdot(chances, self.hits) / (chances.sum(axis=1) + 1e-30)))
