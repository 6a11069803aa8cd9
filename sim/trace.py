"""A record of one trial, for looking inside it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from beamscout.core.protocol import Decision
from beamscout.core.types import Floats
from beamscout.sim.protocol.alignment import AlignmentState


class Event(NamedTuple):
    slot: int
    slots: int
    """How long it lasted."""
    user: int
    actor: str
    """`ue`, `bs` or `channel`."""
    event: str
    """`wait`, `pilots`, `report`, `probe feedback`, `decision feedback`, `data` or
    `blockage of path N`."""


@dataclass(kw_only=True)
class TracedAlignment(AlignmentState):
    """A finished alignment, with whose it was and what it was scored on."""

    user: int
    decision: Decision
    snr: Floats
    """The true noise-free RSE matrix when data starts."""


@dataclass
class Trace:
    block: int = 0
    """The block whose alignments are kept whole. Events are kept for every block."""
    events: list[Event] = field(default_factory=list)
    alignments: list[TracedAlignment] = field(default_factory=list)

    def note(self, user: int, actor: str, event: str, slot: int, slots: int) -> None:
        self.events.append(Event(slot, slots, user, actor, event))

    def keep(self, user: int, state: AlignmentState, snr: Floats) -> None:
        """Keep each user's last alignment that starts no later than `block`."""
        if state.decision is not None and state.task.block <= self.block:
            latest = TracedAlignment(**vars(state), user=user, snr=snr)
            self.alignments = [*(kept for kept in self.alignments if kept.user != user), latest]
