"""Working out a drawn channel's sweeps once, in parts, for all the trainings that use them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import ClassVar, NamedTuple

import numpy as np

from beamscout.core.types import Floats, Ints
from beamscout.sim.setup import Setup
from beamscout.sim.sweeps import noise_free
from beamscout.study.execution.batch import Finished, one_thread
from beamscout.study.execution.models import TrainedModel
from beamscout.study.planning.agent_spec import AgentSpec
from beamscout.study.planning.training_set import TrainingSet

PART_SWEEPS = 500


class Part(NamedTuple):
    key: str
    """That of the whole set."""
    agent: AgentSpec
    first: int


class PartDone(NamedTuple):
    first: int
    snr: Floats | None
    """`None` if it failed. Each training then tries again, and fails with the cause."""


@dataclass(frozen=True)
class SweepsBatch:
    """One part, for a worker."""

    jobs: list[Part]
    setup: Setup
    sweeps: Ints
    models: ClassVar[dict[str, TrainedModel]] = {}

    def results(self) -> Iterator[Finished]:
        started, snr, (key, _, first) = perf_counter(), None, self.jobs[0]
        with suppress(Exception), one_thread():
            snr = noise_free(self.setup, self.sweeps)
        yield Finished(key, PartDone(first, snr), perf_counter() - started)

    def failed(self, job: Part, error: str, seconds: float) -> Finished:
        return Finished(job.key, PartDone(job.first, None), seconds)


class SharedSweeps:
    """One set's SNRs, which are NaN until their part comes back.

    No training waits for a part that is still on another worker. It works that one out itself.
    """

    def __init__(self, key: str, training: TrainingSet) -> None:
        self.key, self._setup, self._sweeps = key, training.source, training.sweeps[0]
        shape = len(self._sweeps), *(end.codebook.size for end in self._setup.ends)
        self.snr = np.full(shape, np.nan)

    def batches(self, agent: AgentSpec) -> Iterator[SweepsBatch]:
        setup = self._setup.for_links(())
        for first in range(0, len(self._sweeps), PART_SWEEPS):
            sweeps = self._sweeps[first : first + PART_SWEEPS]
            yield SweepsBatch([Part(self.key, agent, first)], setup, sweeps)

    def keep(self, part: PartDone) -> None:
        if part.snr is not None:
            self.snr[part.first : part.first + len(part.snr)] = part.snr
