"""The urban cells of 3GPP TR 38.901, UMa and UMi, with a UE dropped anew in each trial."""

from bisect import bisect_right
from collections.abc import Iterator
from math import sqrt
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.polarization import UNCHANGED, scattered
from beamscout.sim.channels.base import PathChannel, Site
from beamscout.sim.channels.tr38901.cdl import SECTOR_DEG
from beamscout.sim.channels.tr38901.cells import (
    FARTHEST_M,
    NEAREST_M,
    STREET_HEIGHT_M,
    Cell,
    Macrocell,
    Span,
    StreetCanyon,
    wall_loss_db,
)
from beamscout.sim.channels.tr38901.drop import Drop
from beamscout.sim.channels.tr38901.large_scale import State, column
from beamscout.sim.channels.tr38901.ray_offsets import RAYS
from beamscout.sim.links.base import Link
from beamscout.sim.paths import LIGHT_M_PER_S, Paths, mean_azimuth_deg
from beamscout.sim.propagation import Propagation, Snapshots, without_effects
from beamscout.sim.settings.sections import Timing
from beamscout.sim.settings.unused_keys import UnusedKeys
from beamscout.sim.streams import Purpose

if TYPE_CHECKING:
    from beamscout.sim.setup import Setup

CARRIERS_GHZ = (0.5, 100.0)
DEEPEST_INDOORS_M = 25.0
INDOOR_LOSS_DB_PER_M = 0.5
OLD_WALLS_BELOW_GHZ, OLD_WALL_LOSS_DB = 6.0, 20.0
"""Below this carrier, the report keeps the simpler walls of TR 36.873 (Table 7.4.3-3)."""
FLOOR_HEIGHT_M = 3.0


class Urban(PathChannel):
    distance_m: tuple[float, float]
    sector_deg: float = Field(120.0, ge=0, le=360)
    """The width of the sector that UEs fall in, evenly by area. It is centred on +x."""
    bs_height_m: float
    ue_height_m: float | None = Field(None, ge=1.5, le=22.5)
    """Default: 1.5 outdoors, and indoors a random floor of a building that has four to eight."""
    indoor_share: float = Field(0.0, ge=0, le=1)
    """The probability that a UE is indoors."""
    high_loss_share: float = Field(0.0, ge=0, le=1)
    """The probability that a building has the report's high-loss walls, with coated glass."""
    aging_ms: float = Field(0.0, ge=0, le=1e5)
    """How old every reading is. Pilots meet the channel as it was this long before the data and the
    scores do, so an agent has to predict this far ahead."""

    cell: ClassVar[type[Cell]]

    @model_validator(mode="after")
    def _within_the_model(self) -> Self:
        least, most = self.distance_m
        if not NEAREST_M <= least <= most <= FARTHEST_M:
            raise ValueError(
                f"distance_m: must be [least, most] between {NEAREST_M:g} and {FARTHEST_M:,g} m, "
                f"where TR 38.901's path loss holds, and not [{least:g}, {most:g}]"
            )
        return self

    def refusal(self, setup: "Setup") -> str | None:
        (lowest, highest), carrier_ghz = CARRIERS_GHZ, setup.link.carrier_ghz
        if carrier_ghz is not None and not lowest <= carrier_ghz <= highest:
            return (
                f"{self.model} holds from {lowest:g} to {highest:g} GHz, and link.carrier_ghz is "
                f"{carrier_ghz:g}"
            )
        earliest_s, latest_s = self._span_s(setup.timing)
        track_m = setup.motion.speed_mps * (latest_s - earliest_s)
        if self.distance_m[1] + track_m > FARTHEST_M:
            return (
                f"a UE that starts {self.distance_m[1]:,g} m away and travels {track_m:,.0f} m may "
                f"leave the {FARTHEST_M:,g} m in which {self.model} holds; use fewer timing.blocks"
            )
        return None

    def unused_keys(self, setup: "Setup") -> Iterator[UnusedKeys]:
        yield UnusedKeys(["channel.wavefront"], "no path's range is known", only_if_swept=True)
        motion = setup.motion
        if not (motion.speed_mps or motion.rotation_deg_per_s or setup.blockage.rate_per_s):
            yield UnusedKeys(["channel.aging_ms"], "the channel never changes", "motion.speed_mps")
        walls = ["channel.high_loss_share"]
        if not self.indoor_share:
            yield UnusedKeys(walls, "no UE is indoors", "channel.indoor_share")
        elif setup.link.tx_power_dbm is None:
            yield UnusedKeys(walls, "the power is stated as an SNR", "link.tx_power_dbm")
        elif setup.carrier_ghz < OLD_WALLS_BELOW_GHZ:
            yield UnusedKeys(walls, "all walls are alike below 6 GHz", "link.carrier_ghz")

    def propagation(self, site: Site) -> Propagation:
        # Listing the models or checking a scenario should not wait for Numba.
        from beamscout.sim.channels.tr38901.clusters import draw_clusters
        from beamscout.sim.channels.tr38901.track import Track

        drop = self.drop(site.rng, site.carrier_ghz)
        clusters = draw_clusters(drop, site.rng)
        gain, delay_s, bs, ue = clusters.rays
        air_m, matrices = None, None
        if oxygen := drop.cell.oxygen_db_per_m:
            air_m = drop.span.direct_m + LIGHT_M_PER_S * (delay_s + clusters.detour_s)
            gain = gain * 10 ** (-oxygen * air_m / 20)
        if site.unit_gain:
            gain = gain / np.linalg.norm(gain)
        else:
            gain = gain * 10 ** ((drop.large_scale.shadowing_db - drop.loss_db(drop.span)) / 20)
        if site.is_polarized:
            rng = site.streams[Purpose.POLARIZATION]
            ratios_db = rng.normal(drop.column["XPR mean"], drop.column["XPR deviation"], len(gain))
            matrices = scattered(rng, ratios_db, len(gain))
            if drop.state is State.IN_SIGHT:
                matrices[0] = UNCHANGED
        paths = Paths(gain, delay_s, ue, bs, RAYS, air_m=air_m, polarization=matrices)
        if not site.motion.speed_mps:
            return Snapshots.still(paths)
        span_s = self._span_s(site.timing)
        return Track(paths, drop, clusters, site.velocity_mps, site.wavelength_m, span_s, site.rng)

    def link_of(self, propagation: Propagation, ue: Panel, bs: Panel, site: Site) -> Link:
        from beamscout.sim.channels.tr38901.track import Track
        from beamscout.sim.links.clustered.link import ClusteredLink

        timing = site.timing
        settings = site.link, timing.slot_s, site.carrier_ghz
        track = without_effects(propagation)
        return ClusteredLink(
            propagation,
            ue,
            bs,
            *settings,
            block_slots=timing.block_slots,
            age_slots=self.age_slots(timing),
            extend=track.extend if isinstance(track, Track) else None,
            laid_slots=timing.blocks * timing.block_slots,
        )

    def age_slots(self, timing: Timing) -> int:
        return round(self.aging_ms * 1e-3 / timing.slot_s)

    def without_aging(self) -> Self:
        return self.model_copy(update={"aging_ms": 0.0})

    def _span_s(self, timing: Timing) -> tuple[float, float]:
        """From the oldest reading to the trial's end."""
        return -self.aging_ms * 1e-3, timing.blocks * timing.block_slots * timing.slot_s

    def bearings_deg(self, propagation: Propagation, site: Site) -> tuple[float, float]:
        """The BS faces the middle of its sector. A UE with one panel faces its link as on CDL, and
        one with several is turned at random."""
        if not site.ue.faces_link:
            return 0.0, 0.0
        paths = propagation.paths(bisect_right(propagation.jumps_s, 0.0), 0.0)
        turn = site.streams[Purpose.BEARING].uniform(-0.5, 0.5)
        width_deg = SECTOR_DEG if len(site.ue.settings.mounts) == 1 else 360
        return mean_azimuth_deg(paths.ue_direction, abs(paths.gain) ** 2) + width_deg * turn, 0.0

    def drop(self, rng: np.random.Generator, carrier_ghz: float) -> Drop:
        """Steps 1 to 4 of §7.5. Every number is always drawn, so a sweep keeps its UEs."""
        area, side, sight, chance, choice = rng.random(5).tolist()
        inside, floors, floor, wall, *depths = rng.random(6).tolist()
        wall_spread = rng.standard_normal()
        (least, most), cell = self.distance_m, self.cell.at(carrier_ghz)
        ground_m = sqrt(least**2 + area * (most**2 - least**2))
        is_indoors = inside < self.indoor_share
        height_m, depth_m, building_db = STREET_HEIGHT_M, 0.0, 0.0
        if is_indoors:
            height_m += FLOOR_HEIGHT_M * int(floor * (4 + int(5 * floors)))
            if carrier_ghz < OLD_WALLS_BELOW_GHZ:
                depth, mean_db, deviation_db = depths[0], OLD_WALL_LOSS_DB, 0.0
            else:
                depth = min(depths)
                mean_db, deviation_db = wall_loss_db(carrier_ghz, wall < self.high_loss_share)
            depth_m = min(DEEPEST_INDOORS_M * depth, ground_m)
            building_db = mean_db + deviation_db * wall_spread + INDOOR_LOSS_DB_PER_M * depth_m
        span = Span(ground_m, self.bs_height_m, self.ue_height_m or height_m)
        in_sight = sight < cell.sight_probability(ground_m - depth_m, span.ue_height_m)
        state = State.INDOORS if is_indoors else State.IN_SIGHT if in_sight else State.HIDDEN
        values = column(cell, state, in_sight)
        large_scale = values.draw(rng, cell.mean_log_zsd(span, in_sight))
        azimuth_deg = self.sector_deg * (side - 0.5)
        clutter_m = cell.clutter_height_m(span, chance, choice)
        return Drop(
            cell, span, azimuth_deg, in_sight, state, values, large_scale, clutter_m, building_db
        )


class UMa(Urban):
    """TR 38.901's urban macrocell, whose BS is above the roofs. Each trial drops a UE in a sector.

    With `link.tx_power_dbm`, the gains include path loss, shadowing and a building's loss.
    """

    distance_m: tuple[float, float] = (35.0, 115.0)
    """The least and the most distance from the BS, along the ground: from 10 to 5,000."""
    bs_height_m: float = Field(25.0, ge=10, le=150)
    """The report fits its path loss at 25."""

    cell: ClassVar[type[Cell]] = Macrocell


class UMi(Urban):
    """TR 38.901's street canyon, whose BS is below the roofs. Each trial drops a UE in a sector.

    With `link.tx_power_dbm`, the gains include path loss, shadowing and a building's loss.
    """

    distance_m: tuple[float, float] = (10.0, 115.0)
    """The least and the most distance from the BS, along the ground: from 10 to 5,000."""
    bs_height_m: float = Field(10.0, ge=3, le=50)
    """The report fits its path loss at 10."""

    cell: ClassVar[type[Cell]] = StreetCanyon
