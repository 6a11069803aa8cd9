"""Exploration in batches of any length. Each reading goes where earlier ones cover least."""

from functools import lru_cache
from typing import TypeAlias

import numpy as np

from beamscout.agents.chaser.parameters import Parameters
from beamscout.agents.measurement.direction_prior import beam_prior
from beamscout.core.codebook import Codebook
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints

Slot: TypeAlias = tuple[int, Ints]
"""A UE beam, and a BS beam for each chain."""

LEAST_SIMILARITY = 1e-5
"""Rows less similar than this add nothing that matters, and are skipped to save time."""
TIE_BREAK = 1e-7
"""The size of a random term that breaks ties, so that no fixed channel is favoured."""


class Explorer:
    """Keeps how well the readings so far cover each pair of the RSE matrix.

    A reading covers a pair by the product of its two beams' similarities to that pair's beams. A
    similarity falls with the square of the offset between the beams, as sidelobes do. So the least
    covered pair is where a path is likeliest to have gone undetected.
    """

    def __init__(self, task: Task, parameters: Parameters) -> None:
        shape = parameters.half_width, parameters.prior_power
        self.chains = task.chains
        self.ue_similarity, self.row_cost = _geometry(task.ue.codebook, *shape)
        self.bs_similarity, self.column_cost = _geometry(task.bs.codebook, *shape)
        self.taken = np.zeros(task.shape, bool)
        """The pairs that are sounded or planned."""
        self.by_row = np.zeros(task.shape, np.float32)
        """How much each row's own readings cover each column."""
        self.row_coverage = parameters.base_coverage + TIE_BREAK * task.rng.random(task.shape[0])
        self.column_ties = TIE_BREAK * task.rng.random(task.shape[1])

    def plan(self, slots: int) -> list[Slot]:
        """Take the next `slots` slots, or fewer if no pair is then left."""
        planned: list[Slot] = []
        for _ in range(slots):
            row = int((self.row_coverage * self.row_cost).argmin())
            if np.isinf(self.row_coverage[row]):
                break
            near = np.flatnonzero(self.ue_similarity[row] > LEAST_SIMILARITY)
            coverage = self.ue_similarity[row, near] @ self.by_row[near] + self.column_ties
            # A pair that was read before is the last resort, but better than an idle chain.
            coverage[self.taken[row]] += self.taken.size
            columns = np.empty(self.chains, int)
            for chain in range(self.chains):
                column = columns[chain] = (coverage * self.column_cost).argmin()
                coverage += self.bs_similarity[column]
                coverage[column] = np.inf
            self.take(row, columns)
            planned.append((row, columns))
        return planned

    def take(self, row: int, columns: Ints) -> None:
        """Add one slot to the coverage."""
        self.taken[row, columns] = True
        self.by_row[row] += self.bs_similarity[columns].sum(axis=0)
        self.row_coverage += self.ue_similarity[row]
        if self.taken[row].all():
            self.row_coverage[row] = np.inf


@lru_cache(maxsize=2)
def _geometry(codebook: Codebook, half_width: float, prior_power: float) -> tuple[Floats, Floats]:
    """Each two beams' similarity, (beams, beams), and a cost from each one's prior, (beams,)."""
    axes = []
    for beams in codebook.shape:
        places = np.arange(beams, dtype=np.float32)
        offsets = np.abs(places[:, None] - places)
        axes.append(1 / (1 + (np.minimum(offsets, beams - offsets) / half_width) ** 2))
    return np.kron(*axes), beam_prior(codebook) ** -prior_power
