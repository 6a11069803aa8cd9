"""Training the models that a study's missing trials need."""

import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from time import perf_counter
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from beamscout.core.protocol import Aligner
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.sweeps import UNSCORED_TRIALS, recorded
from beamscout.study.execution.batch import Finished, Work, describe, one_thread
from beamscout.study.execution.models import TrainedModel
from beamscout.study.execution.shared_sweeps import PART_SWEEPS, PartDone, SharedSweeps
from beamscout.study.planning.agent_spec import AgentSpec
from beamscout.study.planning.plan import Run
from beamscout.study.planning.training_set import TrainingSet
from beamscout.study.storage.store import Store


class TrainingJob(NamedTuple):
    key: str
    agent: AgentSpec


@dataclass(frozen=True)
class TrainingBatch:
    """One training, for a worker. It carries none of the links that its model will play."""

    jobs: list[TrainingJob]
    setup: Setup
    sweeps: Ints
    task: Task
    snr: Floats | None = None
    """The sweeps without their noise, as far as those have been worked out already."""
    models: ClassVar[dict[str, TrainedModel]] = {}

    @classmethod
    def of(cls, run: Run, fold: int, snr: Floats | None = None) -> "TrainingBatch":
        training = cast(TrainingSet, run.training)
        sweeps, source = training.sweeps[fold], training.source
        source = source.for_links(set(sweeps[:, 0].tolist()))
        streams = Streams(source.seed, UNSCORED_TRIALS - 1 - fold)
        task = run.setup.task(streams, run.record.budget_slots)
        return cls([TrainingJob(run.model_key(fold), run.agent.learner)], source, sweeps, task, snr)

    def trained_agent(self) -> Aligner:
        spec = self.jobs[0].agent
        if spec.code:
            _ = spec.constructor
            _seed_libraries(self.task.rng)
        agent: Any = spec.make()
        with one_thread():
            agent.fit(recorded(self.setup, self.sweeps, self.task, self.snr))
        return agent

    def results(self) -> Iterator[Finished]:
        started = perf_counter()
        try:
            model = TrainedModel.of(self.trained_agent())
        except (Exception, SystemExit) as error:
            model = TrainedModel(error=describe(error))
        yield Finished(self.jobs[0].key, model, perf_counter() - started)

    def failed(self, job: TrainingJob, error: str, seconds: float) -> Finished:
        return Finished(job.key, TrainedModel(error=error), seconds)


def _seed_libraries(rng: np.random.Generator) -> None:
    """PyTorch draws a new layer's weights from its global generator, and scikit-learn NumPy's."""
    seed = int(rng.spawn(1)[0].integers(2**32))
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


class TrainingSchedule:
    """Hands out the trainings that the store lacks, and then gives every model by its key."""

    def __init__(self, needed: Iterable[tuple[Run, int]], store: Store) -> None:
        by_key = {run.model_key(fold): (run, fold) for run, fold in needed}
        self._missing: dict[str | None, list[tuple[Run, int]]] = defaultdict(list)
        """By the key of the sweeps that they share."""
        for key, (run, fold) in by_key.items():
            if not store.has_model(key):
                self._missing[cast(TrainingSet, run.training).shared_key].append((run, fold))
        self._store, self._failures, self._seconds = store, dict[str, TrainedModel](), [0.0]
        self.total, self.left = len(by_key), sum(map(len, self._missing.values()))
        self._shared: SharedSweeps | None = None
        self._part_seconds, self._parts_left = 0.0, 0.0
        for shared_key, ((run, _), *_) in self._missing.items():
            if shared_key:
                self._parts_left += cast(TrainingSet, run.training).mean_sweeps / PART_SWEEPS
        # One point's runs are played together, and each may have a model for every fold.
        self.model = lru_cache(maxsize=64)(self._model)

    def __iter__(self) -> Iterator[Work]:
        """Each set of sweeps is followed by its trainings, so that only one is held at a time."""
        for key, trainings in self._missing.items():
            first, snr = trainings[0][0], None
            if key:
                self._shared = SharedSweeps(key, cast(TrainingSet, first.training))
                yield from self._shared.batches(first.agent.learner)
                snr = self._shared.snr
            yield from (TrainingBatch.of(run, fold, snr) for run, fold in trainings)
        self._shared = None

    def keep(self, finished: list[Finished]) -> None:
        for key, result, seconds, _ in finished:
            if isinstance(result, PartDone):
                self._part_seconds, self._parts_left = seconds, self._parts_left - 1
                if self._shared and self._shared.key == key:
                    self._shared.keep(result)
                continue
            if result.error:
                self._failures[key] = result
            else:
                self._store.add_model(key, result.content)
            self._seconds.append(seconds)
            self.left -= 1

    @property
    def seconds_left(self) -> float:
        return self.left * self._seconds[-1] + max(self._parts_left, 0) * self._part_seconds

    def _model(self, key: str) -> TrainedModel:
        return self._failures.get(key) or TrainedModel(self._store.model(key))


def agent_maker(run: Run, trial: int) -> Callable[[], Aligner]:
    """Makes each user's agent of one trial in turn, as a study would, and trains them here."""
    if run.training is None:
        return run.agent.make
    trained = cache(lambda fold: TrainedModel.of(TrainingBatch.of(run, fold).trained_agent()))
    folds = run.training.folds_of(trial, run.setup.users)
    return partial(next, (run.agent.make(trained(fold).agent) for fold in folds))
