"""The UE and the BS of an uplink as SimPy processes, and what the downlink shares with them.

The clock counts slots, and Ω is read off it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Outcome:
    """One alignment: from its block's first slot until the UE knows the decision."""

    start: int
    end: int
    pair: tuple[int, int]
    scores: dict[str, Any]
    costs: dict[str, Any]


class Cell:
    """What the users share: the clock, and the BS's slots."""

    def __init__(self, turn_slots: int | None, trace: Trace | None) -> None:
        self.env = simpy.Environment()
        self.slots = simpy.Resource(self.env)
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

    def note(self, user: int, actor: str, event: str, start: int, stop: int | None = None) -> None:
        """Trace an event that lasted until `stop`, or until now."""
        if self.trace is not None:
            self.trace.note(user, actor, event, start, (self.now if stop is None else stop) - start)


class Server(ABC):
    """The BS as it serves one user: it runs that user's agent in each block."""

    sender = "ue"
    """The end that sends the pilots and the data."""

    def __init__(self, cell: Cell, user: int, live: LiveLink, agent: Aligner) -> None:
        self.cell, self.user, self.live, self.agent = cell, user, live, agent
        self.link, self.task = live.link, live.task
        self.outcomes: list[Outcome] = []
        self.waited = 0
        """The slots for which this alignment's pilots have been held up."""

    def run(self, blocks: int) -> Process:
        env, block_slots = self.cell.env, self.task.block_slots
        block = 0
        while block < blocks:
            yield from self._align(self.live.task_in(block))
            # An alignment that outlasts its block is used for the rest of the block where it ends.
            block = max(block + 1, math.ceil(self.cell.now / block_slots))
            yield env.timeout(max(0, min(block, blocks) * block_slots - env.now))

    def pair_during(self, alignment: int) -> tuple[int, int] | None:
        """The pair that carries data while an alignment is under way, if any does."""
        return None

    def _align(self, task: Task) -> Process:
        start, state, self.waited = self.cell.now, AlignmentState(task), 0
        for burst in state.bursts_of(self.agent):
            if state.soundings:
                yield from self._feed_back("probe")
            state.record(burst, (yield from self._sound(burst, not state.soundings)))
        yield from self._feed_back("decision")
        end = self.cell.now
        snr = self.link.snr_matrix(end)
        scores, costs = (
            alignment_scores(state, snr),
            alignment_costs(state, end - start, self.waited),
        )
        self.outcomes.append(Outcome(start, end, state.pair, scores, costs))
        if self.cell.trace is not None:
            self.cell.trace.keep(self.user, state, snr)

    @abstractmethod
    def _sound(self, burst: Burst, is_first: bool) -> Process:
        """Have a probe's pilots sent, and return what the BS learns of them."""

    def _feed_back(self, message: str) -> Process:
        sent = self.cell.now
        yield self.cell.env.timeout(self.live.timing.feedback_slots)
        self.cell.note(self.user, "bs", f"{message} feedback", sent)


class UE:
    """Sends the pilots that the BS asked for, when its turn comes."""

    def __init__(self, cell: Cell, user: int) -> None:
        self.cell, self.user = cell, user
        self.requests, self.air = simpy.Store(cell.env), simpy.Store(cell.env)

    def run(self) -> Process:
        cell = self.cell
        while True:
            burst = yield self.requests.get()
            step = cell.turn_slots or len(burst)
            for first in range(0, len(burst), step):
                pilots = burst[first : first + step] if cell.turn_slots else burst
                asked = cell.now
                with cell.slots.request() as turn:
                    yield turn
                    start = cell.now
                    if start > asked:
                        cell.note(self.user, "ue", "wait", asked)
                    yield cell.env.timeout(len(pilots))
                cell.pilots.append((start, cell.now))
                cell.note(self.user, "ue", "pilots", start)
                self.air.put((pilots, start))


class BS(Server):
    """Asks its UE for pilots, and reads them."""

    def __init__(self, cell: Cell, user: int, live: LiveLink, agent: Aligner) -> None:
        super().__init__(cell, user, live, agent)
        self.ue = UE(cell, user)
        cell.start(self.ue.run())

    def _sound(self, burst: Burst, is_first: bool) -> Process:
        self.ue.requests.put(burst)
        parts, received, asked = [], 0, self.cell.now
        while received < len(burst):
            pilots, start = yield self.ue.air.get()
            parts.append(self.live.measured(pilots, start))
            received += len(pilots)
        self.waited += self.cell.now - asked - len(burst)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
