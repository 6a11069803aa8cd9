"""One alignment, step by step. The SimPy BS and a real radio both drive it through this object."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from time import process_time
from typing import Any

import numpy as np

from beamscout.core.errors import ProtocolError
from beamscout.core.protocol import Aligner, Decision
from beamscout.core.task import End, Task
from beamscout.core.types import Array
from beamscout.sim.protocol.burst import Burst, beam_indices


@dataclass
class AlignmentState:
    """Checks each probe against the hardware and the budget, and counts what has been spent.

    To run an agent, measure each burst that it asks for:

        for burst in state.bursts_of(agent):
            state.record(burst, measure(burst))

    A caller who chooses the probes itself calls `check`, `record` and `decide` in turn.
    """

    task: Task
    soundings: list[tuple[Burst, Array]] = field(default_factory=list)
    """Each probe as the hardware made it, and its readings. One that never came back is NaN."""
    pilot_slots: int = 0
    decision: Decision | None = None
    pair: tuple[int, int] = (0, 0)
    """The decision's UE beam and BS beam."""
    agent_s: float = 0.0
    """The CPU time that the agent has taken."""

    @property
    def rounds(self) -> int:
        """The messages to the UE: one for each probe after the first, and one for the decision."""
        return max(len(self.soundings) - 1, 0) + (self.decision is not None)

    def check(self, probe: object) -> Burst:
        """The burst that makes a probe. Raises `ProtocolError` if there can be none."""
        if len(self.soundings) == self.task.rounds:
            raise ProtocolError(
                f"probe {len(self.soundings) + 1} leaves no round for the decision: "
                f"budget.rounds is {self.task.rounds}, so an agent may yield that many probes"
            )
        return Burst.checked(probe, self.task, self.pilot_slots)

    def record(self, burst: Burst, readings: Array) -> None:
        self.soundings.append((burst, readings))
        self.pilot_slots += len(burst)

    def decide(self, decision: object) -> None:
        if not isinstance(decision, Decision):
            raise ProtocolError(f"align returned {type(decision).__name__}, not a Decision")
        if decision.confidence is not None and not 0 <= decision.confidence <= 1 + 1e-6:
            cause = f"a Decision's confidence must be from 0 to 1, not {decision.confidence}"
            raise ProtocolError(cause)
        self.pair = _beam(decision.ue, self.task.ue, "UE"), _beam(decision.bs, self.task.bs, "BS")
        self.decision = decision

    def bursts_of(self, agent: Aligner) -> Iterator[Burst]:
        """The agent's probes, checked, until it decides. `record` each before taking the next."""
        alignment = agent.align(self.task)
        if not isinstance(alignment, Generator):
            cause = "align must be a generator: it yields probes, and returns a Decision"
            raise ProtocolError(cause)
        readings: Any = None
        while True:
            started = process_time()
            try:
                probe = alignment.send(readings)
            except StopIteration as stop:
                return self.decide(stop.value)
            finally:
                self.agent_s += process_time() - started
            yield self.check(probe)
            readings = self.soundings[-1][1].copy()
            if self.task.report:
                # It is known to be weak, and NaN would win an agent's `argmax`.
                readings[np.isnan(readings)] = 0


def _beam(index: Any, end: End, name: str) -> int:
    beam = np.asarray(index)
    if beam.size != 1:
        raise ProtocolError("a Decision takes one codebook index for each end")
    is_valid = beam.dtype.kind in "iu" and 0 <= beam.item() < end.codebook.size
    return (beam if is_valid else beam_indices(beam, end, name)).item()
