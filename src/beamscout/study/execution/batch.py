"""The unit of work that a worker is sent: some trials of some agents on one setup."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import attrgetter, itemgetter
from time import perf_counter
from typing import Any, NamedTuple, Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from beamscout.core.errors import ProtocolError
from beamscout.core.protocol import Aligner
from beamscout.sim.drawing import drawn_ahead
from beamscout.sim.setup import Setup
from beamscout.sim.trial import Row, simulate
from beamscout.study.execution.models import TrainedModel
from beamscout.study.planning.agent_spec import AgentSpec
from beamscout.study.planning.user_constructor import CannotMake
from beamscout.study.storage.store import COLUMNS

_BLANK = dict.fromkeys(COLUMNS)
_after_trial = itemgetter(*COLUMNS[1:])


class Finished(NamedTuple):
    """One job's result."""

    key: str
    result: Any
    """A trial's rows, as the store takes them, or a training's model."""
    seconds: float
    is_bad_input: bool = False
    """Whether it failed because a user's agent could not be made."""


class Work(Protocol):
    """What a worker is sent: a batch of trials, or a training."""

    @property
    def setup(self) -> Setup:
        """That whose links are played, or learnt from."""

    @property
    def jobs(self) -> Sequence[Any]:
        """Each has a `key` and an `agent`."""

    @property
    def models(self) -> dict[str, TrainedModel]: ...

    def results(self) -> Iterator[Finished]:
        """Each job's, in order. A job that raises an exception has failed."""

    def failed(self, job: Any, error: str, seconds: float) -> Finished:
        """The result of a job that crashed or hung."""


class Job(NamedTuple):
    key: str
    agent: AgentSpec
    budget_slots: int
    trial: int
    models: Sequence[str] = ()
    """The key of each user's model, if the agent is trained."""


@dataclass(frozen=True)
class Batch:
    """Carries all that it needs, so a worker needs none of the user's files."""

    setup: Setup
    world: str
    jobs: list[Job]
    """In order of trial, so that the agents share each drawn channel."""
    models: dict[str, TrainedModel]

    def results(self) -> Iterator[Finished]:
        setup = self.setup
        # Once glibc has freed a block this large, it keeps smaller ones and does not page each in.
        np.empty(31 << 20, np.uint8)
        # Agents and codebooks cache tables by the codebook object, which each batch unpickles anew.
        hardware = {name: getattr(setup, name) for name in ("ends", "sounding_ends", "panels")}
        vars(setup).update(_first_seen(self.world).setdefault("hardware", hardware))
        by_trial = {
            trial: list(jobs) for trial, jobs in itertools.groupby(self.jobs, attrgetter("trial"))
        }
        drawn = drawn_ahead(setup, by_trial, setup.users)
        with one_thread():
            for (trial, jobs), (links, drawing_s) in zip(by_trial.items(), drawn, strict=True):
                for job in jobs:
                    started, budget = perf_counter() - drawing_s / len(jobs), job.budget_slots
                    try:
                        links[:] = links or setup.draw_links(trial)
                        make = self._agent_maker(job)
                        rows = simulate(setup, make, trial, budget_slots=budget, links=links)
                    except (Exception, SystemExit) as error:
                        failure = self.failed(job, describe(error), perf_counter() - started)
                        yield failure._replace(is_bad_input=isinstance(error, CannotMake))
                    else:
                        yield _finished(job, rows, perf_counter() - started)
                links.clear()  # A large link must go before the next is drawn.

    def failed(self, job: Job, error: str, seconds: float) -> Finished:
        places = itertools.product(range(self.setup.timing.blocks), range(self.setup.users))
        rows = (self.setup.row_origin(job.trial, *place) | {"error": error} for place in places)
        return _finished(job, rows, seconds)

    def _agent_maker(self, job: Job) -> Callable[[], Aligner]:
        if not job.models:
            return job.agent.make
        return partial(next, (job.agent.make(self.models[key].agent) for key in job.models))


def one_thread() -> AbstractContextManager[Any]:
    """The number of BLAS threads changes a sum's last digits."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


def _finished(job: Job, rows: Iterable[Row], seconds: float) -> Finished:
    stored = [(job.key, job.trial, *_after_trial(_BLANK | row)) for row in rows]
    return Finished(job.key, stored, seconds)


def describe(error: BaseException) -> str:
    """A failure in one line."""
    kind = "" if isinstance(error, ProtocolError | CannotMake) else f"{type(error).__name__}: "
    return " ".join(f"{kind}{error}".split())[:1000]


@lru_cache(maxsize=2)
def _first_seen(world: str) -> dict[str, Any]:
    return {}


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()
