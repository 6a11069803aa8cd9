"""Running batches here, or on this machine's other cores."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, contextmanager
from multiprocessing import resource_tracker
from typing import TYPE_CHECKING, Any

from beamscout.core.errors import StudyStopped
from beamscout.study.batch import Batch, Finished, run_batch
from beamscout.study.schedule import Schedule

if TYPE_CHECKING:
    from joblib import Parallel

SETTLE_SECONDS = 1.0
"""How long a study runs in this process before its length is judged."""
WORTH_A_POOL_SECONDS = 6.0
"""Workers take up to three seconds to start, so less work than this is quicker without them."""


def run_locally(schedule: Schedule, workers: int | None) -> Generator[Finished, None, None]:
    """With `workers` unset, use every core once the study proves long enough to gain by it."""
    batches, judged = iter(schedule), time.monotonic()
    if workers in (None, 1):
        for batch in batches:
            yield run_batch(batch)
            if workers is None and time.monotonic() - judged > SETTLE_SECONDS:
                judged = time.monotonic()
                if schedule.seconds_left > WORTH_A_POOL_SECONDS:
                    break
    if schedule.left:
        yield from _in_pool(batches, min(workers, schedule.left) if workers else -1)


def _in_pool(batches: Iterator[Batch], workers: int) -> Iterator[Finished]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(
        "loky", inner_max_num_threads=1, initializer=_follow_parent, initargs=(os.getpid(),)
    ):
        pool = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        yield from results_of(pool, (delayed(run_batch)(batch) for batch in batches))
    except BrokenProcessPool:
        raise StudyStopped("a worker died, perhaps for want of memory") from None


def results_of(pool: "Parallel", calls: Iterable[Any]) -> Iterator[Any]:
    """What a pool that returns a generator yields. Ctrl-C stops it quietly, even as it starts."""
    with warnings.catch_warnings(), ExitStack() as stack:
        # On an interruption, joblib remarks on the batches that it drops.
        warnings.filterwarnings("ignore", category=UserWarning, module="joblib")
        with _ctrl_c_held():
            results = stack.enter_context(closing(pool(calls)))
        yield from results


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """This process hears Ctrl-C afterwards, and those that it starts meanwhile never do."""
    if os.name != "posix":
        yield
        return
    # The first worker would start this process, which lifts the mask.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
