"""Measured scans, replayed: their values are both the readings and the truth."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.core.options import InputFile
from beamscout.core.task import End
from beamscout.core.types import Bools, Floats, Ints
from beamscout.formats.context import read_context
from beamscout.formats.scans.options import Passes, ScanFormat, Scans, to_linear
from beamscout.formats.scans.reader import read_passes, read_scans
from beamscout.formats.tables.table import Label
from beamscout.sim.channels.base import FileChannel, Origin, Site
from beamscout.sim.links.base import Link, first_slots
from beamscout.sim.links.scan_link import ScanLink
from beamscout.sim.settings.unused_keys import UnusedKeys

if TYPE_CHECKING:
    from beamscout.sim.setup import Setup

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Pass:
    """Scans that one link plays in turn."""

    power: Floats
    """(scans, UE beams, BS beams)."""
    times: Floats
    """When each starts, after the first: in seconds or, where those are unknown, in blocks."""
    in_seconds: bool


def _at_both_ends(*keys: str) -> list[str]:
    return [f"{end}.{key}" for end in ("ue", "bs") for key in keys]


class Measured(ScanFormat, FileChannel):
    """A testbed's scans, in long form or as matrices. No noise is added.

    The file decides the beams and the power, so of `ue`, `bs` and `link` only the chains and the
    rounding of readings count.
    """

    known_beams: bool = False
    """The scenario's `ue` and `bs` codebooks are the beams that were swept, so agents that need
    weights can run."""
    noise_floor: float | None = Field(None, ge=-300, le=1e20)
    """In the file's unit. Powers are divided by it. Without it there are no rates, and
    `beam_snr_db` is the power itself."""
    in_sequence: bool = False
    """Play the scans of each pass one after another: at their `time_s`, or else one to a block."""
    sweep_ms: float | None = Field(None, gt=0, le=1e9)
    """In sequence: the time from one scan to the next."""
    passes_file: InputFile | None = None
    """A file with each scan's pass number. The scans of a pass count as one sample in every
    interval and, in sequence, are one link."""

    has_paths: ClassVar[bool] = False
    _stated: list[tuple[int, tuple[Label, ...] | None]] = PrivateAttr([])
    """With known beams: the size and the ids of the scenario's two codebooks."""
    _swept: list[Codebook] = PrivateAttr([])
    _scans: list[Ints] = PrivateAttr([])
    """The file's scans that each link plays."""

    @model_validator(mode="after")
    def _sequence_is_asked_for(self) -> Self:
        if not self.in_sequence and self.sweep_ms:
            raise ValueError("sweep_ms goes with in_sequence: true")
        return self

    @property
    def noise_power(self) -> float:
        return 0.0

    @property
    def has_rate(self) -> bool:
        return self.noise_floor is not None

    def unused_keys(self, setup: "Setup") -> Iterator[UnusedKeys]:
        power = ["snr_db", "tx_power_dbm", "noise_figure_db", "path_loss_db", "noise"]
        keys = [f"link.{key}" for key in (*power, "bandwidth_mhz", "carrier_ghz", "beam_squint")]
        keys += ["motion", "blockage", *_at_both_ends("bearing_deg", "downtilt_deg", "element")]
        yield UnusedKeys(keys, "measured scans are replayed as they are")
        if not self.known_beams:
            yield UnusedKeys(
                _at_both_ends("antennas", "codebook", "spacing", "constant_modulus", "phase_bits"),
                "the scans decide the beams, unless channel.known_beams is true",
                "channel.known_beams",
            )

    def refusal(self, setup: "Setup") -> str | None:
        ends = setup.ue, setup.bs
        simulated = {
            "motion": setup.motion.speed_mps or setup.motion.rotation_deg_per_s,
            "blockage": setup.blockage.rate_per_s,
            "element errors": any(end.phase_error_deg or end.gain_error_db for end in ends),
            "a complex receiver": setup.link.receiver == "complex",
        }
        for name, wanted in simulated.items():
            if wanted:
                return f"measured scans are replayed as they are, and cannot be given {name}"
        if setup.link.reading_bits and self.noise_floor is None:
            return "link.reading_bits counts from the noise, so give the scans' noise_floor"
        return None

    def ends(self, ue: End, bs: End) -> tuple[End, End]:
        stated = [(end.codebook.size, end.codebook.ids) for end in (ue, bs) if self.known_beams]
        if not self._swept:
            self._stated = stated
            self.entry(0)
        elif stated != self._stated:
            raise InputError.at(
                self.file, None, "with known_beams, a sweep cannot change the beams"
            )
        return self._as_swept(ue, self._swept[0]), self._as_swept(bs, self._swept[1])

    def read(self) -> list[Pass]:
        scans, *self._swept = self._read_scans()
        power = scans.power / self._floor(scans)
        power.flags.writeable = False
        has_reading = ~np.isnan(power).all(axis=(1, 2))
        if empty := np.count_nonzero(~has_reading):
            log.warning("%s: left out %d scans with no reading", self.file, empty)
        passes = scans.passes
        if self.passes_file:
            passes = read_passes(self.passes_file, len(power), scans.names)
        starts_s = np.zeros(len(power)) if scans.times_s is None else scans.times_s
        if self.in_sequence:
            passes = passes or Passes(np.zeros(len(power), int), ["0"])
            played = self._whole_passes(passes, scans.times_s, has_reading)
        else:
            kept = np.flatnonzero(has_reading)
            played = [
                (scans.names[scan], kept[n : n + 1], np.zeros(1)) for n, scan in enumerate(kept)
            ]
        groups = passes.numbers if passes else np.arange(len(power))
        context = (
            read_context(self.context_file, scans.names, "scan") if self.context_file else None
        )
        self._scans = [members for _, members, _ in played]
        self._origins = [
            Origin(
                name,
                int(groups[members[0]]),
                float(starts_s[members[0]]),
                len(members),
                None if context is None else context[members],
            )
            for name, members in zip(
                _as_labels([each[0] for each in played]), self._scans, strict=True
            )
        ]
        in_seconds = self.in_sequence and (bool(self.sweep_ms) or scans.times_s is not None)
        return [Pass(_rows_of(power, members), times, in_seconds) for _, members, times in played]

    def column(self, name: str) -> Ints:
        scans = self._read_scans()[0]
        if scans.column is None:
            cause = f"a matrix has no column '{name}'; give each scan's value in a passes_file"
            raise InputError.at(self.file, None, cause)
        values = scans.column(name)
        if any(np.ptp(values[members]) for members in self._scans):
            raise InputError.at(self.file, None, f"'{name}' changes within one pass")
        return values[[members[0] for members in self._scans]]

    def for_links(self, numbers: Iterable[int]) -> Self:
        copy = super().for_links(numbers)
        copy._scans = []
        return copy

    def _read_scans(self) -> tuple[Scans, Codebook, Codebook]:
        stated = [Codebook((1, size), ids=ids) for size, ids in self._stated]
        return read_scans(self.file, self, *stated, timed=self.in_sequence)

    def _whole_passes(
        self, passes: Passes, times_s: Floats | None, has_reading: Bools
    ) -> list[tuple[str, Ints, Floats]]:
        """Each pass's name, its scans in the order that they are played, and when each starts."""
        bounds = np.bincount(passes.numbers).cumsum()[:-1]
        by_pass = np.split(np.argsort(passes.numbers, kind="stable"), bounds)
        played: list[tuple[str, Ints, Floats]] = []
        for name, members in zip(passes.names, by_pass, strict=True):
            if self.sweep_ms or times_s is None:
                times = np.arange(len(members)) * (self.sweep_ms / 1e3 if self.sweep_ms else 1.0)
            else:
                members = members[np.argsort(times_s[members], kind="stable")]
                times = times_s[members]
            if (kept := has_reading[members]).any():
                played.append((name, members[kept], times[kept] - times[kept][0]))
        return played

    def link(self, site: Site) -> Link:
        played: Pass = self.entry_at(site)
        slot_length = site.timing.slot_s if played.in_seconds else 1 / site.timing.block_slots
        jumps = first_slots(played.times[1:], slot_length)
        return ScanLink(played.power, jumps, site.link.max_rate)

    def _as_swept(self, end: End, swept: Codebook) -> End:
        is_known = self.known_beams and swept.size == end.codebook.size
        return replace(end, codebook=replace(end.codebook, ids=swept.ids) if is_known else swept)

    def _floor(self, scans: Scans) -> float:
        if self.noise_floor is None:
            return 1.0
        if self.noise_floor > 300 if scans.in_db else self.noise_floor <= 0:
            unit = "in dB" if scans.in_db else "linear"
            raise InputError.at(self.file, None, f"its powers are {unit}, and noise_floor is not")
        return to_linear(self.noise_floor, scans.unit)


def _as_labels(names: list[str]) -> list[Label]:
    """Whole numbers stay so, as pandas reads them, so that results join to the user's table."""
    are_numbers = all(re.fullmatch(r"-?[0-9]{1,18}", name) for name in names)
    return [int(name) if are_numbers else name for name in names]


def _rows_of(power: Floats, scans: Ints) -> Floats:
    """A single scan is a view, so that a file of many is not held twice."""
    return power[scans[0]][None] if len(scans) == 1 else power[scans]
