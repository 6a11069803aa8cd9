"""Verifying rounds, which use feedback to spend part of the budget on the likeliest pairs."""

from abc import abstractmethod
from collections.abc import Callable, Generator

import numpy as np
from pydantic import Field

from beamscout.agents.base import most_probes
from beamscout.agents.sounding.best_slots import best_slots
from beamscout.agents.sounding.patterns import Sounding, sounding_probe
from beamscout.agents.sounding.readings import Readings
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats, Ints


class Verifying(Sounding):
    """An agent that can follow its pattern with rounds of feedback."""

    verify_rounds: int = Field(0, ge=0, le=1000)
    """The rounds of feedback after the pattern. Each sounds the unsounded pairs that are predicted
    to be strongest."""
    verify_share: float = Field(0.4, gt=0, lt=1)
    """The share of the budget that those rounds get."""
    smoothing: float = Field(0.3, ge=0, le=1)
    """The weight with which a pair's priority is added to that of each neighbouring pair."""
    smoothing_passes: int = Field(2, ge=1, le=100)
    """How many times that smoothing is applied, which is also how many beams it reaches each way.
    Two passes span the gaps of a pattern that sounds 10% of the pairs."""

    @abstractmethod
    def priority(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        """How much each pair is worth sounding, (UE beams, BS beams), given the readings."""

    def align(self, task: Task) -> Alignment:
        readings = yield from self.sound(task)
        return Decision(*readings.best())

    def planned_rounds(self, task: Task) -> int:
        """The verifying rounds: `verify_rounds`, or as many as the task leaves room for."""
        return int(min(self.verify_rounds, most_probes(task) - 1))

    def reserved_slots(self, task: Task) -> int:
        """The slots that are kept for the rounds. None are kept if the pattern can sound every
        pair."""
        if not self.planned_rounds(task) or task.budget >= task.exhaustive_slots:
            return 0
        return min(round(self.verify_share * task.budget), task.budget - 1)

    def sound(self, task: Task) -> Generator[Probe, Array, Readings]:
        """Spend the budget, first on the pattern and then on the rounds."""
        readings, reserved = Readings(task.shape), self.reserved_slots(task)
        yield from readings.take(sounding_probe(self.sounding, task, task.budget - reserved))

        def priority() -> Floats:
            pairs, rse = readings.known(task)
            return self.priority(task, pairs, rse) if len(rse) else np.zeros(task.shape)

        yield from self.verify(task, readings, priority)
        return readings

    def verify(
        self, task: Task, readings: Readings, priority: Callable[[], Floats]
    ) -> Generator[Probe, Array, None]:
        """Spend what is left of the budget on the rounds, with new priorities for each."""
        for rounds_left in range(min(self.planned_rounds(task), self.reserved_slots(task)), 0, -1):
            smoothed = smooth(priority(), task, self.smoothing, self.smoothing_passes)
            slots = (task.budget - readings.slots) // rounds_left
            probe = best_slots(smoothed, readings.sounded, slots, task.chains)
            del smoothed  # It is as large as the RSE matrix.
            yield from readings.take(probe)


def smooth(matrix: Floats, task: Task, weight: float, passes: int) -> Floats:
    """Filter with `[weight, 1, weight]` along each axis of each end's grid of beams."""
    if not weight:
        return matrix
    ue, bs = task.ue.codebook, task.bs.codebook
    grid = matrix.reshape(*ue.shape, *bs.shape).astype(float)
    for axis, codebook in enumerate((ue, ue, bs, bs)):
        view = np.moveaxis(grid, axis, 0)
        for _ in range(passes if len(view) > 1 else 0):
            share = weight * view
            view[1:] += share[:-1]
            view[:-1] += share[1:]
            # Where the grid does not wrap, an edge stands in for its own missing neighbour.
            view[[0, -1]] += share[[-1, 0] if codebook.wraps else [0, -1]]
    return grid.reshape(matrix.shape)
