"""A link made of paths, which may move, jump between snapshots and be blocked."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from beamscout.core.numerics.interpolation import interpolation_nodes, node_count
from beamscout.core.types import Array, Floats
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.wavefronts import sweep_rad_per_slot
from beamscout.sim.links.band import Band
from beamscout.sim.links.base import Link, first_slots, spectral_efficiency, stretches
from beamscout.sim.links.blockage import Fades
from beamscout.sim.links.pair_energies import WORKING_ENTRIES, energy, has_few_products
from beamscout.sim.links.ports import EndsResponse
from beamscout.sim.links.rate_sampling import genie_instants, genie_pairs, sample_slots
from beamscout.sim.links.response import Response, Wavefronts, is_same
from beamscout.sim.links.spectrum import Spectrum
from beamscout.sim.paths import Paths
from beamscout.sim.propagation import Propagation
from beamscout.sim.protocol.burst import KEPT_READINGS, Burst
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.settings.sections import DEFAULT_CARRIER_GHZ, LinkSettings

FEW_INSTANTS = 6
"""Moving wavefronts may be held at this many instants, however large the arrays are."""
LARGE_BURST = 1 / 16
"""A burst of this share of all pairs is cheaper to look up in the whole matrix."""

_latest_scene: list[EndsResponse] = []
"""Spherical waves are costly, and often the same in every trial, so the last link's are kept."""


@dataclass
class PathLink(Link):
    response_kind: ClassVar[type[Response]] = Response

    propagation: Propagation
    ue: Panel
    bs: Panel
    settings: LinkSettings
    slot_s: float
    carrier_ghz: float = DEFAULT_CARRIER_GHZ
    is_spherical: bool = True
    """Whether the paths' ranges count."""
    fades: Fades | None = None
    _still_snr: Floats | None = field(default=None, init=False)
    _latest: EndsResponse | None = field(default=None, init=False)
    _latest_state: tuple[int, int] | None = field(default=None, init=False)
    """The snapshot and the fade of `_latest`."""
    _known_entries: dict[tuple[int, int, bool], tuple[int, int]] = field(
        default_factory=dict, init=False
    )
    _genie_rates: dict[tuple[int, int], float] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.jumps = first_slots(self.propagation.jumps_s, self.slot_s)
        self._band = Band.of(self.settings, self.carrier_ghz, self.ue.radius + self.bs.radius)
        self.max_rate = self.settings.max_rate
        change_hz = self.propagation.change_hz
        self._fading, self._moves = (self.slot_s, change_hz), change_hz > 0
        self._is_static = not (self._moves or self.jumps or self.fades)

    @property
    def holds_still(self) -> bool:
        return self._is_static

    @property
    def clusters(self) -> int:
        return self.propagation.clusters

    def blocked_by(self, fades: Fades) -> "PathLink":
        return replace(self, fades=fades)

    def read(self, burst: Burst, start: int, receiver: Receiver) -> Array:
        readings, slots = [], len(burst)
        for first, last in self._stretches(start, start + slots):
            steady = burst if last - first == slots else burst[first - start : last - start]
            if self._looks_up(steady) and receiver.takes_snrs(steady):
                step, read = max(1, KEPT_READINGS // burst.chains), self._looked_up
            else:
                step, read = self._slots_at_once(steady, first), self._read
            for at in range(0, last - first, step):
                part = steady if last - first <= step else steady[at : at + step]
                readings.append(read(part, first + at, receiver))
        return readings[0] if len(readings) == 1 else np.concatenate(readings)

    def snr_matrix(self, slot: int) -> Floats:
        return self._response(slot).snr_matrix if self._still_snr is None else self._still_snr

    @classmethod
    def prepare(cls, links: Sequence[Self]) -> None:
        """Links of a few paths between the same panels are summed as the instants of one link."""
        every = [link._paths(0, 0) for link in links]
        if len(links) < 2 or not all(
            link.ue is links[0].ue
            and link.bs is links[0].bs
            and paths.gain.shape == every[0].gain.shape
            and link._takes_instants(paths)
            for link, paths in zip(links, every, strict=True)
        ):
            return super().prepare(links)
        first, paths = links[0], Paths.stacked(every)
        spectrum, scale = Spectrum(paths.delay_s, first._band), first.settings.power**0.5
        response = EndsResponse(paths, scale, spectrum, Wavefronts(paths), (first.ue, first.bs))
        for link, snr in zip(links, response.snr_matrix, strict=True):
            link._still_snr = snr
        return None

    def _takes_instants(self, paths: Paths) -> bool:
        """Whether a response can give the SNR matrices of such paths at several instants."""
        is_plain = not paths.has_ranges and paths.air_m is None
        is_plain = is_plain and self.ue.has_closed_form and self.bs.has_closed_form
        return is_plain and has_few_products(self._band, paths.gain.shape[-1])

    def mean_rate(self, ue: int, bs: int, start: int, stop: int) -> float:
        if self._is_static:
            return float(self._rate(self.snr_matrix(start).item(ue, bs)))
        total = 0.0
        for first, last in self._stretches(start, stop):
            slots = sample_slots(first, last, *self._fading) if self._moves else np.array([first])
            total += (last - first) * self._rate(self._snr_at([(ue, bs)], first, slots)).mean()
        return float(total / (stop - start))

    def genie_rate(self, start: int, stop: int) -> float:
        if self._is_static:
            start, stop = 0, 1
        # The agents of a batch share a link, and so this result.
        if (start, stop) not in self._genie_rates:
            self._genie_rates[start, stop] = sum(
                (last - first) / (stop - start) * self._best_rate(first, last)
                for first, last in self._stretches(start, stop)
            )
        return self._genie_rates[start, stop]

    def _rate(self, snr: Floats | float) -> Floats:
        return spectral_efficiency(snr, self.max_rate)

    def _best_rate(self, start: int, stop: int) -> float:
        """The best pair's mean rate at the sampled slots of a stretch in which nothing jumps."""
        if not self._moves:
            matrix = self.snr_matrix(start)
            return float(self._rate(matrix.item(matrix.argmax())))
        slots = sample_slots(start, stop, *self._fading)
        shape = self.ue.end.codebook.size, self.bs.end.codebook.size
        pairs = genie_pairs(self._snr_matrices(genie_instants(slots), math.prod(shape)), shape)
        return float(self._rate(self._snr_at(pairs, start, slots).max(axis=1)).mean())

    def _snr_matrices(self, slots: Array, pairs: int) -> Iterable[Floats]:
        """Those of some slots of a moving link, between which nothing jumps."""
        first = slots.item(0)
        paths = self._paths(bisect_right(self.jumps, first), first)
        if len(slots) * pairs <= WORKING_ENTRIES and self._takes_instants(paths):
            return self._response(first, slots).snr_matrix
        return map(self.snr_matrix, slots.tolist())

    def _snr_at(self, pairs: list[tuple[int, int]], start: int, slots: Array) -> Floats:
        """Some pairs' SNRs, (slots, pairs), at some slots of the stretch that begins at `start`."""
        held = [Burst(np.full(len(slots), ue), np.full((len(slots), 1), bs)) for ue, bs in pairs]
        stride = float(slots[-1] - slots[0]) / len(slots)
        step = self._slots_at_once(held[0], start, stride) if self._moves else 1
        parts = []
        for part in (slice(at, at + step) for at in range(0, len(slots), step)):
            response = self._response(start, slots[part])
            modes = (response.modes(pair.ue[part], pair.bs[part]) for pair in held)
            parts.append(np.hstack([energy(each) for each in modes]))
        return np.concatenate(parts)

    def _read(self, burst: Burst, start: int, receiver: Receiver) -> Array:
        """Read a burst during which nothing jumps."""
        slots = np.arange(start, start + len(burst)) if self._moves else None
        return receiver.read(burst, self._response(start, slots))

    def _looked_up(self, burst: Burst, start: int, receiver: Receiver) -> Floats:
        return receiver.energies(burst.look_up(self.snr_matrix(start)))

    def _looks_up(self, burst: Burst) -> bool:
        """This depends on no cache, so a reading's last digit never depends on what ran before."""
        if self._moves or not burst.is_codebook:
            return False
        ue, bs = self.ue.end.codebook, self.bs.end.codebook
        return self._is_static or burst.bs.size >= LARGE_BURST * ue.size * bs.size

    def _slots_at_once(self, burst: Burst, slot: int, stride: float = 1) -> int:
        """How many slots, if they are `stride` apart, keep the arrays near `WORKING_ENTRIES`."""
        step, instants = (max(1, WORKING_ENTRIES // each) for each in self._entries(burst, slot))
        if step <= instants:
            return step
        slots = slot + np.arange(2)
        paths = self._paths(bisect_right(self.jumps, slot), slots)
        rate, most = self._sweep_rate(paths, slots) * stride, max(instants, FEW_INSTANTS)
        while step > instants and node_count(rate * step / 2, step) > most * paths.has_ranges:
            step = max(step // 2, instants)
        return step

    def _entries(self, burst: Burst, slot: int) -> tuple[int, int]:
        """`Response.entries`. Within a snapshot, only a change of range can alter them."""
        kind = bisect_right(self.jumps, slot), burst.chains, burst.is_codebook
        if not (entries := self._known_entries.get(kind)):
            # Whatever moves comes back with an axis of instants.
            response = self._response(slot, np.array([slot]))
            entries = response.entries(burst)
            if not response.paths.has_ranges:
                self._known_entries[kind] = entries
        return entries

    def _stretches(self, start: int, stop: int) -> Iterable[tuple[int, int]]:
        snapshots = stretches(start, stop, self.jumps)
        if not (fades := self.fades):
            return snapshots
        return (each for snapshot in snapshots for each in stretches(*snapshot, fades.slots))

    def _response(self, slot: int, slots: Array | None = None) -> EndsResponse:
        """The response at `slot` or, where the paths move, at each of `slots` from there on."""
        snapshot = bisect_right(self.jumps, slot)
        fade = bisect_right(self.fades.slots, slot) if self.fades else 0
        latest = self._latest
        if latest and not self._moves and self._latest_state == (snapshot, fade):
            return latest
        instants = slots if self._moves and slots is not None else slot
        paths = self._paths(snapshot, instants)
        scale: Floats | float = self.settings.power**0.5
        if self.fades:
            scale = scale * self.fades.amplitudes[fade][paths.clusters]
        if latest and is_same(paths.delay_s, latest.paths.delay_s):
            spectrum = latest.spectrum
        else:
            spectrum = Spectrum.shared(paths.delay_s, self._band, paths.air_m)
        wavefronts = self._wavefronts(paths, snapshot, instants)
        ends, is_scene = (self.ue, self.bs), self._is_static and paths.has_ranges
        if is_scene:
            latest = next(
                (each for each in _latest_scene if each.is_between(*ends, self._band)), None
            )
        self._latest = EndsResponse(
            paths, scale, spectrum, wavefronts, ends, latest, self.response_kind
        )
        if is_scene:
            _latest_scene[:] = [self._latest]
        self._latest_state = snapshot, fade
        return self._latest

    def _paths(self, snapshot: int, slots: Array | int) -> Paths:
        paths = self.propagation.paths(snapshot, slots * self.slot_s)
        if paths.has_ranges and not self.is_spherical:
            return replace(paths, ue_range_m=None, bs_range_m=None)
        return paths

    def _wavefronts(self, paths: Paths, snapshot: int, slots: Array | int) -> Wavefronts:
        """Spherical waves cost a sum over the elements, but turn more slowly than paths fade."""
        if isinstance(slots, np.ndarray) and paths.has_ranges and np.ptp(slots):
            phase_rad = self._sweep_rate(paths, slots) * np.ptp(slots) / 2
            nodes, basis = interpolation_nodes(slots, phase_rad)
            if phase_rad and basis is not None:
                return Wavefronts(self._paths(snapshot, nodes), basis)
        return Wavefronts(paths)

    def _sweep_rate(self, paths: Paths, slots: Array) -> float:
        if not (self.ue.end.codebook.array and self.bs.end.codebook.array):
            return np.inf  # Nothing bounds how fast a measured pattern changes with the angle.
        reach = (self.ue.radius + self.bs.radius) * self._band.scales[-1]
        return sweep_rad_per_slot(paths, slots, reach, self._band.wavelength_m)
