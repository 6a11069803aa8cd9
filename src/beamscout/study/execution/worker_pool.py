"""Worker processes in which a trial that crashes or hangs fails alone.

A worker plays one batch at a time. In a watched batch it reports each trial as it ends, so the
trial that killed it, or that is taking too long, is known, and a new worker takes the rest.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO, Any, cast

import cloudpickle

from beamscout.core import notices
from beamscout.core.errors import StudyStopped
from beamscout.study.execution.batch import Finished, Work

START = (
    # The libraries make millions of lasting objects, which the collector would keep scanning.
    "import atexit, gc, sys; gc.set_threshold(50_000); atexit.register(gc.freeze); "
    f"sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
)
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def runs_users_code(batch: Work) -> bool:
    return batch.setup.channel.is_users or any(job.agent.is_users for job in batch.jobs)


class WorkerPool:
    """Starts workers as they are needed. They are new, so they see the user's code as it is now."""

    def __init__(self, timeout_s: float | None) -> None:
        self.timeout_s = timeout_s
        self._reports: queue.SimpleQueue[tuple[_Worker, list[Finished] | str | None]]
        self._reports = queue.SimpleQueue()
        self._workers: list[_Worker] = []

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def run(self, batches: Iterator[Work], size: Callable[[], int]) -> Iterator[list[Finished]]:
        """The results of each batch, on as many workers as `size` asks for at the time."""
        while True:
            while len(self._busy) < size() and (batch := next(batches, None)):
                self._give(batch, watched=bool(self.timeout_s) or runs_users_code(batch))
            if not self._busy:
                return
            if finished := self._next_results():
                yield finished

    @property
    def _busy(self) -> list["_Worker"]:
        return [worker for worker in self._workers if worker.is_busy]

    def _give(self, batch: Work, watched: bool) -> None:
        idle = next((worker for worker in self._workers if not worker.is_busy), None)
        if idle is None:
            self._workers.append(idle := _Worker(self._reports))
        idle.give(batch, watched)

    def _next_results(self) -> list[Finished]:
        """Wait for one report. Results come back only once their batch has ended."""
        oldest = min(self._busy, key=lambda worker: worker.trial_started)
        wait_s = min(oldest.trial_started + (self.timeout_s or float("inf")) - time.monotonic(), 1)
        try:
            worker, report = self._reports.get(timeout=max(wait_s, 0))
        except queue.Empty:
            cause = f"the trial took longer than the timeout of {self.timeout_s or 0:g} s"
            return self._replace(oldest, cause) if wait_s <= 0 else []
        if worker not in self._workers:
            return []
        if isinstance(report, str):
            notices.say_once(report)
            return []
        if report is None:
            return self._replace(worker, f"the process ended: {worker.cause_of_death()}")
        worker.finished += report
        worker.trial_started = time.monotonic()
        return [] if worker.is_busy else worker.finished

    def _replace(self, worker: "_Worker", cause: str) -> list[Finished]:
        """Fail the trial that the worker was playing, and hand on the rest of its batch."""
        worker.stop()
        self._workers.remove(worker)
        if not worker.is_busy:
            return []
        if worker.trial_started == float("inf"):
            raise StudyStopped(f"a worker died before it could start: {worker.cause_of_death()}")
        batch, finished = worker.batch, worker.finished
        if worker.watched:
            seconds = time.monotonic() - worker.trial_started
            finished.append(batch.failed(batch.jobs[len(finished)], cause, seconds))
        if rest := batch.jobs[len(finished) :]:
            self._give(replace(cast(Any, batch), jobs=rest), watched=True)
        return finished


class _Worker:
    def __init__(self, reports: queue.SimpleQueue[Any]) -> None:
        # In a group of its own, it never hears Ctrl-C. It ends when its input is closed.
        self._process = subprocess.Popen(
            [sys.executable, "-c", START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._orders: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._models: set[str] = set()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=(reports,), daemon=True).start()

    def give(self, batch: Work, watched: bool) -> None:
        self.batch, self.watched, self.finished = batch, watched, list[Finished]()
        self.trial_started = float("inf")
        """Infinite until the worker has loaded the batch, which the timeout does not count."""
        # A model may be large, so one that the worker has from its last batch is not sent again.
        new = {key: model for key, model in batch.models.items() if key not in self._models}
        self._models = set(batch.models)
        sent = replace(cast(Any, batch), models=new) if batch.models else batch
        self._orders.put(cloudpickle.dumps((sent, self._models, watched)))

    @property
    def is_busy(self) -> bool:
        return len(self.finished) < len(self.batch.jobs)

    def stop(self) -> None:
        self._orders.put(None)
        if not self.is_busy:
            # It may then flush the files that an agent has open.
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=5)
        self._process.kill()
        self._process.wait()

    def cause_of_death(self) -> str:
        status = self._process.wait()
        if status == -getattr(signal, "SIGKILL", 9):
            return "it was killed, perhaps for want of memory"
        return f"exit status {status}" if status >= 0 else str(signal.strsignal(-status))

    def _write(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as stream:
            while (order := self._orders.get()) is not None:
                _send(order, stream)

    def _read(self, reports: queue.SimpleQueue[Any]) -> None:
        with cast(IO[bytes], self._process.stdout) as stream:
            for report in _received(stream):
                reports.put((self, report))
        reports.put((self, None))


def serve() -> None:
    """The life of a worker."""
    # The pipes move out of the agent's reach, and what it prints goes to standard error.
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    notices.deliver = partial(_send, stream=reports)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    models: dict[str, Any] = {}
    for order in _received(orders):
        batch, needed, watched = pickle.loads(order)
        batch.models.update({key: models[key] for key in needed & models.keys()})
        models = batch.models
        for agent in {job.key: job.agent for job in batch.jobs}.values():
            # Whatever stops an agent from loading fails its trials next.
            with suppress(Exception, SystemExit):
                _ = agent.constructor
        _send([], reports)
        results = batch.results()
        for report in ([each] for each in results) if watched else [list(results)]:
            _send(report, reports)


def _end_with(parent: int) -> None:
    """A worker in the middle of a trial would otherwise outlive a study that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _send(value: Any, stream: IO[bytes]) -> None:
    try:
        # One write keeps it whole, should an agent's thread send a notice meanwhile.
        stream.write(pickle.dumps(value))
        stream.flush()
    except BrokenPipeError:
        # The other end has gone. In a thread, this ends the thread alone.
        sys.exit(1)


def _received(stream: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)
