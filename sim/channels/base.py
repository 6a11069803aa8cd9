"""What a channel model is: its options, and a way to draw one link."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import PrivateAttr

from beamscout.core.options import InputFile, Options
from beamscout.core.task import End
from beamscout.core.types import Floats, Ints
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.links.base import Link
from beamscout.sim.links.path_link import PathLink
from beamscout.sim.paths import LIGHT_M_PER_S, direction
from beamscout.sim.propagation import Doppler, Propagation, Rotating
from beamscout.sim.settings.sections import LinkSettings, Motion, Timing
from beamscout.sim.settings.unused_keys import UnusedKeys, unused_carrier
from beamscout.sim.streams import Purpose, Streams

if TYPE_CHECKING:
    from beamscout.sim.setup import Setup


class Origin(NamedTuple):
    """Where a link that is played comes from."""

    name: int | str | None
    """The file's name for it. A drawn link has none."""
    group: int
    """Links with the same number are not independent: they are one link, or scans of one pass."""
    start_s: float = 0.0
    """When it starts, on the file's clock."""
    snapshots: int = 1
    context: Floats | None = None
    """Its side information: a row for each snapshot, or one for all of them."""
    track_m: Floats | None = None
    """Where its UE is in each snapshot, (snapshots, 3)."""

    def context_at(self, snapshot: int) -> Floats | None:
        rows = self.context
        return None if rows is None else rows[min(snapshot, len(rows) - 1)].copy()


@dataclass
class Site:
    """One user in one trial: all that a model needs to draw its link."""

    streams: Streams
    ue: Panel
    bs: Panel
    link: LinkSettings
    timing: Timing
    motion: Motion
    carrier_ghz: float
    users: int

    @property
    def rng(self) -> np.random.Generator:
        return self.streams[Purpose.CHANNEL]

    @property
    def wavelength_m(self) -> float:
        return LIGHT_M_PER_S / (self.carrier_ghz * 1e9)

    @cached_property
    def velocity_mps(self) -> Floats:
        """The UE's, in a random direction unless the scenario gives one."""
        heading_deg = self.motion.heading_deg
        if heading_deg is None:
            heading_deg = self.streams[Purpose.HEADING].uniform(0, 360)
        return direction(heading_deg) * self.motion.speed_mps

    @property
    def is_polarized(self) -> bool:
        """Whether the paths' `polarization` will be used."""
        return self.ue.settings.is_polarized or self.bs.settings.is_polarized

    @property
    def unit_gain(self) -> bool:
        """Whether power is stated as `snr_db`, so that absolute gains are scaled to Σ|α|² = 1."""
        return self.link.tx_power_dbm is None


class ChannelModel(Options):
    """A scenario's `channel` section."""

    model: str
    """The model's name."""

    has_paths: ClassVar[bool] = True
    """Whether any beam can be sounded, and not only those of the codebooks."""
    has_directions: ClassVar[bool] = False
    """Whether it knows where its paths come from, so that an end can be turned or given panels."""
    draws_new_links: ClassVar[bool] = True
    """Whether another trial is another link, so that an agent may be trained on fresh draws."""

    @property
    def is_users(self) -> bool:
        """Whether its class is a user's own, so that its links may depend on anything."""
        return not type(self).__module__.startswith("beamscout.")

    @property
    def noise_power(self) -> float:
        """What the link's mean RSE exceeds its `snr_matrix` by."""
        return 1.0

    @property
    def has_rate(self) -> bool:
        """Whether the link's powers are relative to the noise, so that a rate can be worked out."""
        return True

    @property
    def carrier_ghz(self) -> float | None:
        """The carrier that the model's file was made at, if it says."""
        return None

    @property
    def link_count(self) -> int | None:
        """How many links the model's file has. `None` if each trial draws a new one."""
        return None

    @property
    def context_size(self) -> int:
        """How many numbers of side information each link has."""
        return 0

    def refusal(self, setup: "Setup") -> str | None:
        """Why this model cannot go with the rest of a scenario. It must not read files."""
        return None

    def unused_keys(self, setup: "Setup") -> Iterator[UnusedKeys]:
        """The keys of a scenario that have no effect because of this model."""
        return iter(())

    def age_slots(self, timing: Timing) -> int:
        """How much older the channel that pilots meet is than the one that is scored."""
        return 0

    def without_aging(self) -> Self:
        return self

    def origin(self, trial: int, user: int) -> Origin:
        return Origin(None, trial)

    def ends(self, ue: End, bs: End) -> tuple[End, End]:
        """The ends that agents see, given the scenario's. Reads and checks the model's file."""
        return ue, bs

    def for_links(self, numbers: Iterable[int]) -> Self:
        """A copy to send to a worker that draws only the links `trial + user` in `numbers`."""
        return self

    @abstractmethod
    def link(self, site: Site) -> Link: ...


class PathChannel(ChannelModel):
    """A model that yields paths."""

    wavefront: Literal["spherical", "plane"] = "spherical"
    """`spherical` holds wherever a path's range is known: on `geometric`, and in a path table with
    `ue_range_m` or `bs_range_m`. All other paths are plane waves."""

    has_directions: ClassVar[bool] = True

    @abstractmethod
    def propagation(self, site: Site) -> Propagation:
        """One link's paths. For a channel that holds still, that is `Snapshots.still(paths)`."""

    def bearings_deg(self, propagation: Propagation, site: Site) -> tuple[float, float]:
        """The azimuths at which the UE's panel and the BS's face this link."""
        return 0.0, 0.0

    def in_motion(self, propagation: Propagation, site: Site) -> Propagation:
        """Those paths as a UE at speed sees them: each with its Doppler shift."""
        return Doppler(propagation, site.velocity_mps / site.wavelength_m)

    def link(self, site: Site) -> Link:
        propagation, ue, bs = self.propagation(site), site.ue, site.bs
        if ue.faces_link or bs.faces_link:
            ue_deg, bs_deg = self.bearings_deg(propagation, site)
            ue = replace(ue, towards_link_deg=ue_deg) if ue_deg else ue
            bs = replace(bs, towards_link_deg=bs_deg) if bs_deg else bs
        if site.motion.speed_mps:
            propagation = self.in_motion(propagation, site)
        if site.motion.rotation_deg_per_s:
            rate = np.radians(site.motion.rotation_deg_per_s)
            propagation = Rotating(propagation, rate, site.ue.aperture)
        return self.link_of(propagation, ue, bs, site)

    def link_of(self, propagation: Propagation, ue: Panel, bs: Panel, site: Site) -> Link:
        """The link over some finished paths, between panels that have been turned."""
        settings = site.link, site.timing.slot_s, site.carrier_ghz
        return PathLink(propagation, ue, bs, *settings, self.wavefront == "spherical")

    def unused_without_ranges(self, setup: "Setup") -> Iterator[UnusedKeys]:
        """For a model that has gains of its own at every carrier, and knows no path's range."""
        yield UnusedKeys(["channel.wavefront"], "no path's range is known", only_if_swept=True)
        yield from unused_carrier(setup)


class UnitGainChannel(PathChannel):
    """A model of paths whose mean gain is 1: it has no distances, and so no loss of its own."""

    def refusal(self, setup: "Setup") -> str | None:
        if setup.link.tx_power_dbm is not None and setup.link.path_loss_db is None:
            return (
                f"{self.model} has no path loss of its own, so link.tx_power_dbm needs "
                "link.path_loss_db; free space loses 101 dB over 100 m at 28 GHz"
            )
        return None

    def unused_keys(self, setup: "Setup") -> Iterator[UnusedKeys]:
        return self.unused_without_ranges(setup)


class FileChannel(ChannelModel):
    """Plays a file's links: user `u` of trial `t` gets link `t + u`, modulo their number."""

    file: InputFile
    """Relative to the scenario."""
    context_file: InputFile | None = None
    """A row of numbers for each link or scan, such as a position, for agents' `task.context`."""

    _entries: Sequence[Any] | Mapping[int, Any] | None = PrivateAttr(None)
    _origins: Sequence[Origin] | Mapping[int, Origin] = PrivateAttr([])
    _count: int = PrivateAttr(0)
    _context_size: int = PrivateAttr(0)

    @abstractmethod
    def read(self) -> Sequence[Any]:
        """The file's links, at least one. It also sets `_origins`, with an entry for each."""

    @abstractmethod
    def column(self, name: str) -> Ints:
        """For each link, the index of its value in a column of the file."""

    @property
    def link_count(self) -> int:
        if self._entries is None:
            self.entry(0)
        return self._count

    @property
    def context_size(self) -> int:
        return self._context_size if self.link_count else 0

    def entry(self, number: int) -> Any:
        """Link `number`, modulo their count. The file is read once."""
        if self._entries is None:
            self._entries = self.read()
            self._count, context = len(self._entries), self._origins[0].context
            self._context_size = 0 if context is None else context.shape[1]
        return self._entries[number % self._count]

    def entry_at(self, site: Site) -> Any:
        return self.entry(site.streams.trial + site.streams.user)

    def origin(self, trial: int, user: int) -> Origin:
        number = (trial + user) % self.link_count
        return self._origins[number]

    def ends(self, ue: End, bs: End) -> tuple[End, End]:
        self.entry(0)
        return ue, bs

    def for_links(self, numbers: Iterable[int]) -> Self:
        kept, copy = {number % self.link_count for number in numbers}, self.model_copy()
        copy._entries = {number: self.entry(number) for number in kept}
        copy._origins = {number: self._origins[number] for number in kept}
        return copy
