"""The clustered delay line channels of 3GPP TR 38.901, §7.7.1."""

from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field

from beamscout.core.types import Floats
from beamscout.sim.antenna.polarization import UNCHANGED, scattered
from beamscout.sim.channels.base import Site, UnitGainChannel
from beamscout.sim.channels.tr38901.cdl_tables import TABLES
from beamscout.sim.channels.tr38901.ray_offsets import OFFSETS, RAYS
from beamscout.sim.paths import Paths, mean_azimuth_deg
from beamscout.sim.propagation import Propagation, Snapshots
from beamscout.sim.streams import Purpose

SECTOR_DEG = 120.0
"""With random azimuths, a panel that faces its link has it anywhere in a sector this wide."""


class CDL(UnitGainChannel):
    """TR 38.901's clustered delay lines, with a mean power of 1. Departure angles are the BS's.

    A cluster's 20 rays share its power and its delay. Each trial draws their phases, and pairs
    their four angles at random.
    """

    profile: Literal["A", "B", "C", "D", "E"] = "A"
    """D and E have a line of sight."""
    delay_spread_ns: float = Field(30.0, ge=0, le=1e5)
    """The RMS delay spread, which scales the table's delays."""
    random_azimuths: bool = True
    """Turn each end's azimuths by a random angle in each trial. `false` keeps the table's, and
    then every trial has much the same answer."""

    def propagation(self, site: Site) -> Propagation:
        paths = self.draw(site.rng)
        if site.is_polarized:
            table, rng = TABLES[self.profile], site.streams[Purpose.POLARIZATION]
            matrices = scattered(rng, table.cross_ratio_db, len(paths.gain))
            if table.direct:
                matrices[0] = UNCHANGED
            paths = replace(paths, polarization=matrices)
        return Snapshots.still(paths)

    def bearings_deg(self, propagation: Propagation, site: Site) -> tuple[float, float]:
        paths = propagation.paths(0, 0.0)
        power = np.abs(paths.gain) ** 2
        # Facing the link exactly would undo the random turn, and make every answer the same.
        offsets = site.streams[Purpose.BEARING].uniform(-0.5, 0.5, 2) * self.random_azimuths
        return (
            mean_azimuth_deg(paths.ue_direction, power) + SECTOR_DEG * offsets[0],
            mean_azimuth_deg(paths.bs_direction, power) + SECTOR_DEG * offsets[1],
        )

    def draw(self, rng: np.random.Generator) -> Paths:
        rays = _rays(self.profile)
        count = len(rays.amplitude)
        phasors = np.exp(2j * np.pi * rng.random(count + 2))
        order = rng.permuted(rays.numbers, axis=-1)
        azimuth, zenith = rays.angle_phasors.take(order).reshape(2, 2, count)
        if self.random_azimuths:
            azimuth *= phasors[count:, None]
        directions = np.empty((2, count, 3))
        directions[..., 0] = zenith.imag * azimuth.real
        directions[..., 1] = zenith.imag * azimuth.imag
        directions[..., 2] = zenith.real
        bs, ue = directions
        delay_s = rays.delay * (self.delay_spread_ns * 1e-9)
        return Paths(rays.amplitude * phasors[:count], delay_s, ue, bs, RAYS)


class _Rays:
    """What no trial changes, with the trigonometry done once."""

    def __init__(self, profile: str) -> None:
        table = TABLES[profile]
        delay, power_db, *angles_deg = np.array(table.rows.split(), float).reshape(-1, 6).T
        offsets = np.tile(OFFSETS, (len(delay), 1))
        power = np.outer(10 ** (power_db / 10), np.full(RAYS, 1 / RAYS))
        if table.direct:
            # Rays of no power fill out the line of sight, so that all clusters are one size.
            offsets[0] = 0
            power[0] = power[0].sum() * (np.arange(RAYS) == 0)
        ray_deg = np.array(angles_deg)[..., None] + np.multiply.outer(table.spreads_deg, offsets)
        self.angle_phasors = np.exp(1j * np.radians(ray_deg))
        """AoD, AoA, ZoD and ZoA: (4, clusters, rays)."""
        self.numbers = np.arange(ray_deg.size).reshape(ray_deg.shape)
        self.amplitude: Floats = np.sqrt(power / power.sum()).ravel()
        self.delay: Floats = delay.repeat(RAYS)


_rays = cache(_Rays)
