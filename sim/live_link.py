"""One user's link in one trial: its channel, its blockage, its receiver and its agent's task."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import simpy

from beamscout.core.task import Task
from beamscout.core.types import Array, Floats
from beamscout.sim.links.base import Link
from beamscout.sim.links.blockage import Fades, start_blockage
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.settings.sections import Timing
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Purpose, Streams


@dataclass
class LiveLink:
    """`simulate` plays on these. So does a tool that keeps the clock itself, through `until`."""

    link: Link
    receiver: Receiver
    task: Task
    context_at: Callable[[int], Floats | None]
    """The side information of each of the link's snapshots."""
    clock: simpy.Environment = field(default_factory=simpy.Environment)
    """Runs the blockage."""
    fades: Fades | None = None
    timing: Timing = field(default_factory=Timing)

    @classmethod
    def drawn(
        cls, setup: Setup, trial: int, user: int = 0, budget_slots: int | None = None
    ) -> "LiveLink":
        link, streams = setup.draw_link(trial, user), Streams(setup.seed, trial, user)
        return cls.on(link, setup, streams, simpy.Environment(), budget_slots)

    @classmethod
    def on(
        cls, link: Link, setup: Setup, streams: Streams, clock: simpy.Environment, slots: int | None
    ) -> "LiveLink":
        """On a channel that is drawn already. `slots` replaces the setup's budget."""
        task, fades = setup.task(streams, slots), None
        if setup.blockage.rate_per_s:
            slot_s, rng = setup.timing.slot_s, streams[Purpose.BLOCKAGE]
            fades = start_blockage(clock, setup.blockage, link.clusters, slot_s, rng)
            link = link.blocked_by(fades)
        receiver = Receiver(setup.link, task.bs.codebook, streams)
        origin = setup.channel.origin(streams.trial, streams.user)
        return cls(link, receiver, task, origin.context_at, clock, fades, setup.timing)

    def until(self, slot: int) -> Link:
        """The link, with its blockage drawn up to this slot."""
        if slot > self.clock.now:
            self.clock.run(slot)
        return self.link

    def task_in(self, block: int) -> Task:
        """What an agent is told at the start of a block."""
        snapshot = bisect_right(self.link.jumps, block * self.task.block_slots)
        # This takes a fifth of the time of `dataclasses.replace`, which shows in a short block.
        task = object.__new__(Task)
        vars(task).update(vars(self.task), block=block, context=self.context_at(snapshot))
        return task

    @property
    def report_slots(self) -> int:
        return self.receiver.settings.report_slots

    def measured(self, pilots: Burst, start: int, symbols: int = 1) -> Array:
        """The readings of pilots that last `symbols` slots each, and are read in their first."""
        if symbols == 1:
            return self.link.read(pilots, start, self.receiver)
        held = pilots[np.arange(len(pilots)).repeat(symbols)]
        return self.link.read(held, start, self.receiver)[::symbols]

    def reported(self, readings: Array) -> Array:
        """What reaches the BS of a whole probe's readings, with NaN for any that does not."""
        if not (report := self.task.report):
            return readings
        return report.of(self.receiver.with_error(readings).ravel()).reshape(readings.shape)

    def read(self, burst: Burst, start: int) -> Array:
        """What the BS learns of a probe whose pilots fill the slots from `start`."""
        self.until(start + len(burst))
        return self.reported(self.measured(burst, start))

    def sound(self, burst: Burst, asked: int, is_first: bool) -> tuple[Array, int]:
        """The same for a lone user's probe that waits for its signal, and when its pilots end."""
        signal, parts, now = self.timing.signal_of(is_first), [], asked
        step = signal.beams if signal.period_slots else len(burst)
        for pilots in (burst[first : first + step] for first in range(0, len(burst), step)):
            start = signal.next_burst(now)
            self.until(now := start + len(pilots) * signal.symbols)
            parts.append(self.measured(pilots, start, signal.symbols))
        return self.reported(np.concatenate(parts)), now
