"""Keys of a scenario that cannot change its results, and so are mistakes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from beamscout.sim.setup import Setup

HANDSET_KEYS = (
    "slant_deg",
    "orientation",
    "panels",
    "polarization",
    "polarization_slant_deg",
    "self_blockage",
)


class UnusedKeys(NamedTuple):
    keys: list[str]
    """Dotted keys. A section stands for every key inside it."""
    cause: str
    switch: str | None = None
    """The key that would give them an effect, if there is one."""
    only_if_swept: bool = False
    """They may be stated, as a true description of the link, but not varied."""


def unused_carrier(setup: "Setup") -> Iterator[UnusedKeys]:
    """On a channel whose paths and wavefronts are the same at every carrier."""
    squints = setup.link.beam_squint and setup.link.subcarriers > 1 and _has_an_array(setup)
    is_focused = setup.ue.codebook.ranges_m or setup.bs.codebook.ranges_m
    if not (squints or is_focused or setup.motion.speed_mps):
        cause = "the paths do not depend on it, no beam squints, and the UE stands still"
        yield UnusedKeys(["link.carrier_ghz"], cause, only_if_swept=True)


def _has_an_array(setup: "Setup") -> bool:
    return setup.ue.array.elements * setup.bs.array.elements > 1


def unused_keys(setup: "Setup") -> Iterator[UnusedKeys]:
    yield from setup.channel.unused_keys(setup)
    yield from _unused_in_its_direction(setup)
    link = setup.link
    if not setup.channel.has_rate:
        yield UnusedKeys(["link.max_rate"], "the scans give no rate", "channel.noise_floor")
    if link.tx_power_dbm is None:
        cause = "the power is stated as an SNR"
        if not (link.report and link.report.counts_dbm):
            yield UnusedKeys(["link.noise_figure_db"], cause, "link.tx_power_dbm")
        if link.subcarriers == 1:
            yield UnusedKeys(["link.bandwidth_mhz"], "there is one subcarrier", only_if_swept=True)
    if link.subcarriers == 1:
        yield UnusedKeys(["link.beam_squint"], "there is one subcarrier", only_if_swept=True)
    if not _has_an_array(setup):
        yield UnusedKeys(["link.beam_squint"], "each end has one antenna", only_if_swept=True)
    if link.reading_bits is None:
        cause = "readings are not limited to some bits"
        yield UnusedKeys(["link.reading_range_db"], cause, "link.reading_bits")
    if not setup.motion.speed_mps:
        yield UnusedKeys(["motion.heading_deg"], "the UE stands still", "motion.speed_mps")
    if not setup.blockage.rate_per_s:
        keys = ["blockage.duration_ms", "blockage.depth_db"]
        yield UnusedKeys(keys, "no path is ever blocked", "blockage.rate_per_s")
    if "slot_us" in setup.timing.model_fields_set and _holds_still(setup):
        yield UnusedKeys(["timing.slot_us"], "the channel never changes", only_if_swept=True)
    if setup.users == 1:
        yield UnusedKeys(["timing.turn_slots"], "there is one user", "users")
    for name, end in (("ue", setup.ue), ("bs", setup.bs)):
        if not setup.channel.has_directions:
            cause = f"the {setup.channel.model} channel has no paths with directions"
            yield UnusedKeys([f"{name}.{key}" for key in HANDSET_KEYS], cause)
        if end.orientation == "random":
            keys = [f"{name}.{key}" for key in ("bearing_deg", "downtilt_deg", "slant_deg")]
            yield UnusedKeys(keys, "the orientation is random", f"{name}.orientation")
        if end.codebook.patterns:
            cause = "the measured patterns already hold the whole antenna"
            keys = ["element", "constant_modulus", "phase_error_deg", "gain_error_db"]
            yield UnusedKeys([f"{name}.{key}" for key in keys], cause)
            yield UnusedKeys([f"{name}.antennas", f"{name}.spacing"], cause, only_if_swept=True)
        elif end.array.elements == 1:
            is_alike_all_round = end.element == "isotropic" and end.self_blockage == "none"
            is_alike_all_round &= not (setup.ue.is_polarized or setup.bs.is_polarized)
            keys = ["spacing", "phase_bits", "phase_error_deg"]
            keys += ["bearing_deg", "downtilt_deg"] if is_alike_all_round else []
            cause = f"the {name.upper()} has one antenna"
            yield UnusedKeys([f"{name}.{key}" for key in keys], cause, only_if_swept=True)


def _unused_in_its_direction(setup: "Setup") -> Iterator[UnusedKeys]:
    if setup.link.direction == "uplink":
        yield UnusedKeys(["timing.csi_rs"], "the link is an uplink", "link.direction")
        return
    cause = "on a downlink the UE's one chain measures one beam in a slot"
    yield UnusedKeys(["bs.rf_chains"], cause, only_if_swept=setup.bs.rf_chains == 1)
    if setup.timing.csi_rs.period_slots:
        yield UnusedKeys(["timing.turn_slots"], "users take their turns in periodic bursts")
    else:
        cause = "CSI-RS is sent on demand, and not in bursts"
        yield UnusedKeys(["timing.csi_rs.beams"], cause, "timing.csi_rs.period_slots")
    if not (report := setup.link.report):
        return
    if report.rounding == "none":
        keys = ["step_db", "difference_step_db", "range_dbm", "subcarrier_spacing_khz"]
        keys = [f"link.report.{key}" for key in keys]
        yield UnusedKeys(keys, "the report is not rounded", "link.report.rounding")
    if report.rounding == "absolute" or report.beams == 1:
        yield UnusedKeys(["link.report.difference_step_db"], "the report holds no differences")
    if report.range_dbm is None:
        cause = "the report's range has no limit"
        yield UnusedKeys(["link.report.subcarrier_spacing_khz"], cause, "link.report.range_dbm")


def _holds_still(setup: "Setup") -> bool:
    if setup.motion.speed_mps or setup.motion.rotation_deg_per_s or setup.blockage.rate_per_s:
        return False
    channel = setup.channel
    links = range(channel.link_count or 0)
    return not channel.is_users and all(channel.origin(link, 0).snapshots == 1 for link in links)
