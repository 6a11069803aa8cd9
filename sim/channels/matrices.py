"""Channel matrices from a file, such as those of QuaDRiGa, MATLAB, DeepMIMO or Sionna."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, field_validator

from beamscout.core.codebook import DftCodebook
from beamscout.core.errors import InputError
from beamscout.core.options import InputFile
from beamscout.core.task import End
from beamscout.core.types import Complexes, Ints
from beamscout.formats.context import read_context
from beamscout.formats.matrices.axes import Axis, Sizes, misfits
from beamscout.formats.scans.reader import read_passes
from beamscout.sim.channels.base import FileChannel, Origin, Site
from beamscout.sim.links.base import Link, first_slots
from beamscout.sim.links.matrix_link import MatrixLink, MatrixResponse
from beamscout.sim.settings.sections import LinkSettings
from beamscout.sim.settings.unused_keys import UnusedKeys

if TYPE_CHECKING:
    from beamscout.formats.matrices.reader import Layout, Snapshots
    from beamscout.sim.setup import Setup

SENDER = {"physical": None, "textbook": "ue", "textbook_downlink": "bs"}
"""The end whose weights each convention applies without conjugating them."""
CARRIED_NUMBERS = 2**24
"""A cluster's worker is sent its links if they hold no more than this. It must otherwise have the
file."""


class Matrices(FileChannel):
    """Channel matrices from a .npy, .npz, .mat or HDF5 file, narrowband or wideband."""

    variable: str | None = None
    """The array to read, if the file holds several."""
    axes: list[Axis] | None = Field(None, min_length=1)
    """The array's axes in order, from `link`, `time`, `subcarrier`, `bs`, `ue` and `re_im`. It may
    be left out if the stated arrays allow only one order."""
    convention: Literal["physical", "textbook", "textbook_downlink"] = "physical"
    """With BS beam w and UE beam f, `physical` is wᴴ·H·conj(f), `textbook` is wᴴ·H·f, and
    `textbook_downlink` is fᴴ·H·w."""
    step_ms: float | None = Field(None, gt=0, le=1e9)
    """The time between two instants of the `time` axis. Default: one block."""
    scale_links: bool = True
    """With `link.snr_db`, scale each link so that its entries start with a mean power of 1. `false`
    takes them as they stand."""
    passes_file: InputFile | None = None
    """A file with a number for each link. Links that share one, such as those of one track, count
    as one sample in every interval, and stay in one training fold."""
    check_values: bool = True
    """`false` accepts an array of real numbers."""

    _sizes: Sizes = PrivateAttr({})
    _layout: "Layout" = PrivateAttr()

    @field_validator("axes")
    @classmethod
    def _each_once(cls, axes: list[Axis] | None) -> list[Axis] | None:
        for name in axes or ():
            if name != "link" and (axes or []).count(name) > 1:
                raise ValueError(f"only link may name several axes, and {name} does")
        return axes

    def refusal(self, setup: "Setup") -> str | None:
        if setup.motion.speed_mps or setup.motion.rotation_deg_per_s or setup.blockage.rate_per_s:
            return (
                "motion and blockage act on single paths, which matrices do not show; "
                "put their effect in the file, along a time axis"
            )
        if setup.ue.codebook.patterns or setup.bs.codebook.patterns:
            return "measured patterns need the paths' directions, which matrices do not show"
        return None

    def unused_keys(self, setup: "Setup") -> Iterator[UnusedKeys]:
        yield UnusedKeys(["motion", "blockage"], "matrices are played as they are")
        mounting = ("bearing_deg", "downtilt_deg", "element")
        keys = [f"{end}.{key}" for end in ("ue", "bs") for key in mounting]
        yield UnusedKeys(keys, "the matrices already hold the panels' patterns and orientations")
        band = ["link.bandwidth_mhz"] * (setup.link.tx_power_dbm is None)
        band += ["link.beam_squint"] * (self._layout["subcarrier"] == 1)
        if not (setup.ue.codebook.ranges_m or setup.bs.codebook.ranges_m):
            band.append("link.carrier_ghz")
        yield UnusedKeys(band, "the matrices are those of one band", only_if_swept=True)
        if setup.link.tx_power_dbm is not None:
            cause = "with link.tx_power_dbm the matrices count as they stand"
            yield UnusedKeys(["channel.scale_links"], cause)
        if self._layout["time"] == 1:
            yield UnusedKeys(["channel.step_ms"], "each link has one instant")

    def ends(self, ue: End, bs: End) -> tuple[End, End]:
        sizes: Sizes = {"ue": ue.array.elements, "bs": bs.array.elements}
        if self._entries is None:
            self._sizes = self._sizes | sizes
            self.entry(0)
        if cause := misfits(self._layout.axes, self._layout.shape, sizes):
            raise InputError.at(self.file, None, cause)
        sender = SENDER[self.convention]
        return _mirrored(ue) if sender == "ue" else ue, _mirrored(bs) if sender == "bs" else bs

    def expect(self, link: LinkSettings) -> None:
        """Before the file is read, note what else the scenario says of its axes."""
        if "subcarriers" in link.model_fields_set:
            self._sizes = self._sizes | {"subcarrier": link.subcarriers}

    def band(self, link: LinkSettings) -> LinkSettings:
        """The settings with the file's subcarriers. A narrowband matrix holds on all of them."""
        count = self._layout["subcarrier"]
        if count == 1:
            return link.model_copy(update={"beam_squint": False})
        if count == link.subcarriers:
            return link
        if "subcarriers" in link.model_fields_set:
            raise ValueError(f"{self.file.name} has {count:,}; leave this key out to use those")
        return link.model_copy(update={"subcarriers": count})

    def read(self) -> Sequence["Snapshots"]:
        # Listing the channel models must not load HDF5.
        from beamscout.formats.matrices.reader import read_matrices

        sizes: Sizes = {**self._sizes, "time": 2} if self.step_ms else self._sizes
        self._layout, links = read_matrices(
            self.file, self.variable, self.axes, sizes, self.check_values
        )
        names, instants = range(len(links)), self._layout["time"]
        groups = read_passes(self.passes_file, len(links)).numbers if self.passes_file else names
        context = read_context(self.context_file, names, "link") if self.context_file else None
        self._origins = [
            Origin(n, int(groups[n]), 0.0, instants, None if context is None else context[[n]])
            for n in names
        ]
        return links

    def column(self, name: str) -> Ints:
        cause = f"an array has no column '{name}'; give each link's value in a passes_file"
        raise InputError.at(self.file, None, cause)

    def carrying_links(self) -> Self:
        """This worker's copy with its links in memory, if they are few enough to be sent."""
        links, instants = self._entries, range(self._layout["time"])
        assert isinstance(links, dict)
        if len(links) * len(instants) * self._layout.snapshot_numbers > CARRIED_NUMBERS:
            return self
        copy = self.model_copy()
        copy._entries = {n: np.array([links[n][at] for at in instants]) for n in sorted(links)}
        return copy

    def link(self, site: Site) -> Link:
        snapshots: Snapshots = self.entry_at(site)
        scale = site.link.power**0.5
        if site.unit_gain and self.scale_links:
            instants = range(len(snapshots))
            powers = (np.mean(np.abs(snapshots[at].astype(complex)) ** 2) for at in instants)
            scale /= next(filter(None, powers), 1.0) ** 0.5
        ue, bs, count = site.ue, site.bs, self.band(site.link).subcarriers
        at_bs, at_ue = (np.ones(1) if end.errors is None else end.errors for end in (bs, ue))
        factors = scale * np.outer(at_bs, at_ue)

        def response(snapshot: int) -> MatrixResponse:
            matrices = np.multiply(self._physical(snapshots[snapshot]), factors, dtype=complex)
            return MatrixResponse(
                np.ascontiguousarray(matrices), ue.end.codebook, bs.end.codebook, count
            )

        timing = site.timing
        step_s = self.step_ms * 1e-3 if self.step_ms else timing.block_slots * timing.slot_s
        jumps = first_slots(np.arange(1, len(snapshots)) * step_s, timing.slot_s)
        return MatrixLink(response, jumps, site.link.max_rate)

    def _physical(self, matrices: Complexes) -> Complexes:
        """On a centred array, `conj(a)` is `a` with its elements in reverse order. So reversing the
        sender's axis turns the textbook's `a_bs·a_ueᴴ` into the `a_bs·a_ueᵀ` that agents model."""
        sender = SENDER[self.convention]
        return matrices if sender is None else np.flip(matrices, 1 if sender == "bs" else 2)


def _mirrored(end: End) -> End:
    """The end whose beams, on the reversed axis, give exactly the textbook's products."""
    if isinstance(end.codebook, DftCodebook):
        return end
    return replace(end, codebook=end.codebook.with_weights(end.codebook.weights[:, ::-1].conj()))
