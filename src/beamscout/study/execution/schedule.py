"""Cutting the missing trials into batches."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Bools
from beamscout.study.execution.batch import Batch, Finished, Job
from beamscout.study.execution.models import TrainedModel
from beamscout.study.execution.training import TrainingSchedule
from beamscout.study.planning.plan import Run
from beamscout.study.storage.store import COLUMNS, Store

BATCH_SECONDS = 0.5
"""Long enough to hide the cost of sending a batch; short enough to lose little if interrupted."""
MAX_BATCH_ROWS = 5_000


class Schedule:
    """Hands out batches, each sized by how long its agents' last trials took."""

    def __init__(self, runs: list[Run], store: Store) -> None:
        longest: dict[str, Run] = {}
        for run in runs:
            if run.record.trials > longest.setdefault(run.record.key, run).record.trials:
                longest[run.record.key] = run
        self._missing: dict[str, list[tuple[Run, Bools]]] = defaultdict(list)
        self._left: dict[str, int] = {}
        for key, run in longest.items():
            if (missing := store.missing_trials(run.record)).any():
                self._missing[run.world].append((run, missing))
                self._left[key] = int(missing.sum())
        self._labels = {key: run.record.label for key, run in longest.items()}
        self._seconds: dict[str, float] = {}
        self._started: dict[str, set[str]] = defaultdict(set)
        """The runs of each label that have finished a trial."""
        self.total = sum(run.record.trials for run in longest.values())
        self.left = sum(self._left.values())
        self.reused_labels = _labels(
            run
            for run in runs
            if self._left.get(run.record.key, 0) < longest[run.record.key].record.trials
        )
        """The agents that have some of their trials in the store already."""
        self.unkept_labels = _labels(run for run in runs if not run.keeps_rows)
        self._store, self.training = store, TrainingSchedule(self._models_needed(), store)
        """The trainings that must come before these trials."""

    def _models_needed(self) -> Iterator[tuple[Run, int]]:
        for run, missing in itertools.chain(*self._missing.values()):
            if run.training:
                links = np.add.outer(np.flatnonzero(missing), np.arange(run.setup.users))
                folds = np.unique(run.training.fold_of_link.take(links, mode="wrap"))
                yield from ((run, fold) for fold in folds.tolist())

    def __iter__(self) -> Iterator[Batch]:
        for members in self._missing.values():
            first, jobs, seconds = members[0][0], list[Job](), 0.0
            rows_per_job = first.record.blocks * first.record.users
            for job in _jobs(members):
                jobs.append(job)
                # An untried run goes out almost alone, since its trials may be long.
                seconds += self._seconds.get(job.key, BATCH_SECONDS / 3)
                if seconds >= BATCH_SECONDS or len(jobs) * rows_per_job >= MAX_BATCH_ROWS:
                    yield _batch(first, jobs, self.training.model)
                    jobs, seconds = [], 0.0
            if jobs:
                yield _batch(first, jobs, self.training.model)

    def keep(self, finished: list[Finished]) -> None:
        self._store.add_rows([row for job in finished for row in job.result])
        for key, rows, seconds, is_bad_input in finished:
            started = self._started[self._labels[key]]
            # A constructor that fails at once has a wrong option. Later, it fails one trial.
            if is_bad_input and key not in started:
                raise InputError(rows[0][1 + COLUMNS.index("error")])
            # An agent's first trial also loads its libraries, and says little of the rest.
            if started:
                self._seconds[key] = min(seconds, 2 * self._seconds.get(key, seconds))
            started.add(key)
            self._left[key] -= 1
        self.left -= len(finished)

    @property
    def seconds_left(self) -> float:
        """An estimate, on one core. An untried run is taken to be like others of its agent."""
        by_label = {self._labels[key]: seconds for key, seconds in self._seconds.items()}
        return sum(
            left * self._seconds.get(key, by_label.get(self._labels[key], 0.0))
            for key, left in self._left.items()
        )


def _labels(runs: Iterable[Run]) -> str:
    return ", ".join(dict.fromkeys(run.record.label for run in runs))


def _jobs(members: list[tuple[Run, Bools]]) -> Iterator[Job]:
    wanted = np.zeros(max(len(missing) for _, missing in members), bool)
    for _, missing in members:
        wanted[: len(missing)] |= missing
    runs = [(run, missing, cache(run.model_key)) for run, missing in members]
    for trial in range(int(wanted.argmax()), len(wanted)):
        for run, missing, model_key in runs:
            if trial < len(missing) and missing[trial]:
                folds = run.training.folds_of(trial, run.setup.users) if run.training else ()
                models = tuple(map(model_key, folds))
                yield Job(run.record.key, run.agent, run.record.budget_slots, trial, models)


def _batch(run: Run, jobs: list[Job], model: Callable[[str], TrainedModel]) -> Batch:
    links = {job.trial + user for job in jobs for user in range(run.setup.users)}
    models = {key: model(key) for key in {key for job in jobs for key in job.models}}
    return Batch(run.setup.for_links(links), run.world, jobs, models)
