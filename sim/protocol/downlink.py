"""The downlink's SimPy processes: the BS sends the pilots, and the UE measures and reports."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import simpy

from beamscout.core.protocol import Aligner
from beamscout.sim.live_link import LiveLink
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.protocol.stations import Cell, Process, Server
from beamscout.sim.settings.downlink import ReferenceSignal


@dataclass
class Transmission:
    """The BS beams of one probe, and the users who listen to them."""

    signal: ReferenceSignal
    burst: Burst
    listeners: list["DownlinkUE"] = field(default_factory=list)
    began: int | None = None

    def serves(self, signal: ReferenceSignal, burst: Burst, now: int) -> bool:
        is_ahead = self.began in (None, now)
        return is_ahead and signal is self.signal and np.array_equal(burst.bs, self.burst.bs)


class Transmitter:
    """Sends all the users' pilots. Users who wait for the same BS beams hear the same pilots."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self._unfinished: list[Transmission] = []
        self._taken: Counter[tuple[type, int]] = Counter()
        """How many pilots each signal's burst, named by its first slot, has been given."""

    def send(self, signal: ReferenceSignal, burst: Burst, ue: "DownlinkUE") -> None:
        shared = (each for each in self._unfinished if each.serves(signal, burst, self.cell.now))
        if (transmission := next(shared, None)) is None:
            self._unfinished.append(transmission := Transmission(signal, burst))
            self.cell.env.process(self._transmit(transmission))
        transmission.listeners.append(ue)

    def _transmit(self, transmission: Transmission) -> Process:
        cell, signal, left = self.cell, transmission.signal, len(transmission.burst)

        def begin() -> None:
            if transmission.began is None:
                transmission.began = cell.now

        while left:
            asked, (due, count) = cell.now, self._book(signal, left)
            yield cell.env.timeout(due - asked)
            start = yield from cell.turn(count * signal.symbols, begin)
            for ue in transmission.listeners:
                ue.air.put((start, count))
            left -= count
        self._unfinished = [each for each in self._unfinished if each is not transmission]

    def _book(self, signal: ReferenceSignal, wanted: int) -> tuple[int, int]:
        """When the next pilots are due, and how many of them."""
        if not signal.period_slots:
            return self.cell.now, min(wanted, self.cell.turn_slots or wanted)
        due = signal.next_burst(self.cell.now)
        while not (room := signal.beams - self._taken[type(signal), due]):
            due += signal.period_slots
        self._taken[type(signal), due] += min(wanted, room)
        return due, min(wanted, room)


class DownlinkUE:
    """Measures the pilots of each probe on the beams that it was told, and reports."""

    def __init__(self, cell: Cell, user: int, live: LiveLink) -> None:
        self.cell, self.user, self.live = cell, user, live
        self.requests, self.air, self.reports = (simpy.Store(cell.env) for _ in range(3))

    def run(self) -> Process:
        cell, live = self.cell, self.live
        while True:
            signal, burst = yield self.requests.get()
            parts, heard = [], 0
            while heard < len(burst):
                waiting_from = cell.now
                start, count = yield self.air.get()
                if start > waiting_from:
                    cell.note(self.user, "ue", "wait", waiting_from, start)
                cell.note(self.user, "bs", "pilots", start)
                parts.append(live.measured(burst[heard : heard + count], start, signal.symbols))
                heard += count
            measured_at = cell.now
            yield cell.env.timeout(live.report_slots)
            cell.note(self.user, "ue", "report", measured_at)
            self.reports.put(live.reported(np.concatenate(parts)))


class DownlinkBS(Server):
    """Has its agent's probes sent, and learns of them only through the UE's reports."""

    sender, keeps_old_pair = "bs", True

    def __init__(self, transmitter: Transmitter, user: int, live: LiveLink, agent: Aligner) -> None:
        super().__init__(transmitter.cell, user, live, agent)
        self.transmitter, self.ue = transmitter, DownlinkUE(self.cell, user, live)
        self.cell.start(self.ue.run())

    def _sound(self, burst: Burst, is_first: bool) -> Process:
        signal, asked = self.live.timing.signal_of(is_first), self.cell.now
        self.ue.requests.put((signal, burst))
        self.transmitter.send(signal, burst, self.ue)
        readings = yield self.ue.reports.get()
        self.waited += self.cell.now - asked - len(burst) * signal.symbols - self.live.report_slots
        return readings
