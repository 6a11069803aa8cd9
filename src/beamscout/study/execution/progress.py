"""Progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from beamscout.core.notices import say

LOG_EVERY_SECONDS = 10


@contextmanager
def progress_bar(total: int, shown: bool, unit: str = "trials") -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each number of trials finished."""
    if not shown:
        yield lambda count: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task(unit, total=total)
            yield lambda count: bar.advance(task, count)
    else:
        yield _Log(total, unit)


class _Log:
    """A line now and then, for a log file or a notebook."""

    def __init__(self, total: int, unit: str) -> None:
        self.unit = unit
        self.total, self.done, self.logged = total, 0, time.monotonic()

    def __call__(self, count: int) -> None:
        self.done += count
        if self.done == self.total or time.monotonic() - self.logged > LOG_EVERY_SECONDS:
            self.logged = time.monotonic()
            say(f"{self.done:,}/{self.total:,} {self.unit} ({self.done / self.total:.0%})")
