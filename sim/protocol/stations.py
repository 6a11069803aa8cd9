"""The UE and the BS of an uplink as SimPy processes, and what the downlink shares with them.

The clock counts slots, and Ω is read off it.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import simpy

from beamscout.core.protocol import Aligner
from beamscout.core.task import Task
from beamscout.sim.live_link import LiveLink
from beamscout.sim.protocol.alignment import AlignmentState
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.score import alignment_costs, alignment_scores
from beamscout.sim.trace import Trace

Process = Generator[simpy.Event, Any, Any]
_start = attrgetter("start")


class Outcome(NamedTuple):
    """One alignment: from its block's first slot until the UE knows the decision."""

    start: int
    end: int
    pair: tuple[int, int]
    old_pair: tuple[int, int] | None
    """The pair that carries data while it is under way, if any does."""
    scores: dict[str, Any]
    costs: dict[str, Any]


class Clock(simpy.Environment):
    """SimPy binds all of its own class's methods to each new environment. A subclass is spared."""


class Cell:
    """What the users share: the clock, and the BS's slots."""

    def __init__(self, users: int, turn_slots: int | None, trace: Trace | None) -> None:
        self.env = Clock()
        self._slots = simpy.Resource(self.env) if users > 1 else None
        """A lone user contends with nobody."""
        self.turn_slots, self.trace = turn_slots, trace
        self.pilots: list[tuple[int, int]] = []
        """The stretches of slots that carried anyone's pilots, in order."""
        self._listening: list[Process] = []

    def start(self, listening: Process) -> None:
        """Start a process that waits for requests until the cell is closed."""
        self._listening.append(listening)
        self.env.process(listening)

    def close(self) -> None:
        """A process that still waits would keep its last burst, and perhaps its link, in memory."""
        for process in self._listening:
            process.close()

    @property
    def now(self) -> int:
        return int(self.env.now)

    def wait(self, slots: int) -> Iterable[simpy.Event]:
        """Even a wait of no slots lets the other users act first, where there are any."""
        return [self.env.timeout(slots)] if slots or self._slots else []

    def turn(self, slots: int, on_start: Callable[[], None] | None = None) -> Process:
        """Wait for the BS's slots, and fill so many with pilots. Returns the first."""
        if self._slots:
            yield (request := self._slots.request())
        start = self.now
        if on_start:
            on_start()
        yield self.env.timeout(slots)
        if self._slots:
            self._slots.release(request)
        self.pilots.append((start, start + slots))
        return start

    def note(self, user: int, actor: str, event: str, start: int, stop: int | None = None) -> None:
        """Trace an event that lasted until `stop`, or until now."""
        if self.trace is not None:
            self.trace.note(user, actor, event, start, (self.now if stop is None else stop) - start)


class Server(ABC):
    """The BS as it serves one user: it runs that user's agent in each block."""

    sender = "ue"
    """The end that sends the pilots and the data."""
    keeps_old_pair = False
    """Whether data goes on during an alignment."""

    def __init__(self, cell: Cell, user: int, live: LiveLink, agent: Aligner) -> None:
        self.cell, self.user, self.live, self.agent = cell, user, live, agent
        self.link, self.task = live.link, live.task
        self.outcomes: list[Outcome] = []
        self.waited = 0
        """The slots for which this alignment's pilots have been held up."""

    def run(self, blocks: int) -> Process:
        cell, block_slots = self.cell, self.task.block_slots
        block = 0
        while block < blocks:
            outcome = yield from self._align(self.live.task_in(block))
            self.outcomes.append(outcome)
            # An alignment that outlasts its block is used for the rest of the block where it ends.
            block = max(block + 1, math.ceil(outcome.end / block_slots))
            yield from cell.wait(max(0, min(block, blocks) * block_slots - outcome.end))

    def outcome_at(self, slot: int) -> Outcome:
        """The last alignment that starts no later than a slot."""
        return self.outcomes[bisect_right(self.outcomes, slot, key=_start) - 1]

    def _align(self, task: Task) -> Process:
        start, state, self.waited = self.cell.now, AlignmentState(task), 0
        for burst in state.bursts_of(self.agent):
            if state.soundings:
                yield from self._feed_back("probe")
            state.record(burst, (yield from self._sound(burst, not state.soundings)))
        yield from self._feed_back("decision")
        end = self.cell.now
        snr = self.link.snr_matrix(end)
        scores = alignment_scores(state, snr)
        if self.cell.trace is not None:
            self.cell.trace.keep(self.user, state, snr)
        costs = alignment_costs(state, end - start, self.waited)
        old_pair = self.outcomes[-1].pair if self.keeps_old_pair and self.outcomes else None
        return Outcome(start, end, state.pair, old_pair, scores, costs)

    @abstractmethod
    def _sound(self, burst: Burst, is_first: bool) -> Process:
        """Have a probe's pilots sent, and return what the BS learns of them."""

    def _feed_back(self, message: str) -> Process:
        yield from self.cell.wait(slots := self.live.timing.feedback_slots)
        if self.cell.trace is not None:
            self.cell.note(self.user, "bs", f"{message} feedback", self.cell.now - slots)


class UE:
    """Sends the pilots that the BS asked for, when its turn comes."""

    def __init__(self, cell: Cell, user: int) -> None:
        self.cell, self.user = cell, user
        self.request, self.air = cell.env.event(), cell.env.event()
        """The next burst that is asked for, and the next pilots to arrive with their first slot."""

    def run(self) -> Process:
        cell = self.cell
        while True:
            burst = yield self.request
            self.request, step = cell.env.event(), cell.turn_slots or len(burst)
            for first in range(0, len(burst), step):
                pilots, asked = burst[first : first + step] if cell.turn_slots else burst, cell.now
                start = yield from cell.turn(len(pilots))
                if start > asked:
                    cell.note(self.user, "ue", "wait", asked, start)
                cell.note(self.user, "ue", "pilots", start)
                self.air.succeed((pilots, start))
                self.air = cell.env.event()


class BS(Server):
    """Asks its UE for pilots, and reads them."""

    def __init__(self, cell: Cell, user: int, live: LiveLink, agent: Aligner) -> None:
        super().__init__(cell, user, live, agent)
        self.ue = UE(cell, user)
        cell.start(self.ue.run())

    def _sound(self, burst: Burst, is_first: bool) -> Process:
        self.ue.request.succeed(burst)
        parts, left, due = [], len(burst), self.cell.now
        while left:
            pilots, start = yield self.ue.air
            parts.append(readings := self.live.measured(pilots, start))
            self.waited += start - due
            left, due = left - len(readings), start + len(readings)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
