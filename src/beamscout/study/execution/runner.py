"""Running a study: compute what the store lacks, and keep each batch as it finishes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from beamscout.core.errors import InputError, StudyStopped
from beamscout.core.notices import say
from beamscout.study.execution.cluster import run_on_cluster
from beamscout.study.execution.progress import progress_bar
from beamscout.study.execution.schedule import Schedule
from beamscout.study.execution.training import TrainingSchedule
from beamscout.study.execution.workers import run_locally
from beamscout.study.planning.plan import Plan, Run
from beamscout.study.planning.resolved import study_record
from beamscout.study.storage.store import Store

KEEPING_ROWS = (
    "The next run computes the rows of {} afresh. If an agent's rows depend only on its file, its "
    "options and the files that those name, add `reuse: true` to its entry to keep them."
)


@dataclass(frozen=True)
class Execution:
    """Where and how a study's trials are played. None of it changes a row."""

    workers: int | None = None
    scheduler: str | None = None
    timeout_s: float | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"workers must be at least 1, not {self.workers}")
        if self.timeout_s is not None and not self.timeout_s > 0:
            raise InputError(f"the timeout must be more than 0 seconds, not {self.timeout_s}")


def compute(plan: Plan, out: Path | None, execution: Execution) -> Store:
    """The store in `out`, with this study whole and as its latest."""
    store = Store(out, create=True)
    plan.runs = _versioned(plan.runs, store)
    store.add_study(study_record(plan, out))
    schedule, tell = Schedule(plan.runs, store), say if execution.progress else lambda text: None
    if schedule.reused_labels:
        stored = f"{schedule.total - schedule.left:,} of {schedule.total:,} trials"
        tell(f"{stored} are stored already, and are reused: those of {schedule.reused_labels}.")
    if stored_models := schedule.training.total - schedule.training.left:
        tell(f"{stored_models:,} of {schedule.training.total:,} trained models are reused.")
    if afresh := schedule.unkept_labels:
        tell(f"The rows of {afresh} depend on your own code, so they are computed afresh.")
    try:
        _complete(schedule.training, "trainings", replace(execution, timeout_s=None))
        _complete(schedule, "trials", execution)
    except BaseException as error:
        if afresh and out is not None and not isinstance(error, InputError):
            say(KEEPING_ROWS.format(afresh))
        raise
    return store


def _complete(schedule: Schedule | TrainingSchedule, unit: str, execution: Execution) -> None:
    if not schedule.left:
        return
    if execution.scheduler:
        batches = run_on_cluster(schedule, execution.scheduler, execution.timeout_s)
    else:
        batches = run_locally(schedule, execution.workers, execution.timeout_s)
    with closing(batches), progress_bar(schedule.left, execution.progress, unit) as advance:
        for finished in batches:
            left = schedule.left
            schedule.keep(finished)
            advance(left - schedule.left)


def _versioned(runs: list[Run], store: Store) -> list[Run]:
    """Number each new start of a run with users' code, so that earlier studies keep their rows."""
    afresh = {run.record.key for run in runs if not run.keeps_rows}

    def numbered(run: Run) -> Run:
        key = run.record.key
        version = max(store.versions_of(key) + (key in afresh), 1)
        return replace(run, record=run.record.model_copy(update={"key": f"{key}:{version}"}))

    return [numbered(run) if run.agent.is_users or not run.keeps_rows else run for run in runs]


@contextmanager
def sole_writer(folder: Path | None) -> Iterator[None]:
    """Wait until no other run writes to the folder, and report a failed write in one line."""
    try:
        with _lock(folder) if folder else nullcontext():
            yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StudyStopped(f"cannot write to {folder or 'the temporary folder'}: {cause}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder}: its store is damaged: {error}") from None


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    file = folder / "study.lock"
    # Taking the lock may empty its file, so only an empty one is ours.
    if file.is_file() and file.stat().st_size:
        raise InputError(f"{file}: beamscout did not write this file, and needs its name; move it")
    # The system frees the lock when its holder dies, so `kill -9` leaves none behind.
    lock = FileLock(file)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another run to finish with {folder}.")
        lock.acquire()
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{folder}: cannot be the results folder: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
