"""A moving UE's clusters: the spatially consistent procedure A of TR 38.901, §7.6.3.2.

The procedure's steps move each cluster as if it came from a mirror image of the BS, as far from
the UE as its delay says. This places those images, so that any instant can be had without the
steps before it.
"""

from dataclasses import replace
from functools import cached_property
from math import ceil, exp, floor, hypot, sqrt

import numpy as np
from numba import njit

from beamscout.core.types import Floats
from beamscout.sim.channels.tr38901.cells import FARTHEST_M, NEAREST_M
from beamscout.sim.channels.tr38901.clusters import Clusters
from beamscout.sim.channels.tr38901.drop import Drop
from beamscout.sim.channels.tr38901.large_scale import State
from beamscout.sim.channels.tr38901.ray_offsets import RAYS
from beamscout.sim.paths import LIGHT_M_PER_S, Paths, direction
from beamscout.sim.propagation import phasors

STEP_M = 0.1
"""The angles, delays and powers are updated this often. The report allows up to 1 m."""


class Track:
    """The paths along a straight line, without their Doppler shifts, which `Doppler` adds.

    Each snapshot holds the paths at a whole number of steps from where the UE is at time 0.
    """

    change_hz = 0.0

    def __init__(
        self,
        start: Paths,
        drop: Drop,
        clusters: Clusters,
        velocity_mps: Floats,
        wavelength_m: float,
        span_s: tuple[float, float],
        rng: np.random.Generator,
    ) -> None:
        """`span_s` is the earliest time that will be asked for, and the latest until `extend`."""
        self._start, self._drop, self._wavelength_m = start, drop, wavelength_m
        self._decay_per_m = clusters.decay_per_s / LIGHT_M_PER_S
        self._step_s = STEP_M / float(np.linalg.norm(velocity_mps))
        self._step_m = velocity_mps * self._step_s
        self._first = floor(span_s[0] / self._step_s)
        self.clusters = len(start.gain) // RAYS
        self._has_direct = drop.state is State.IN_SIGHT
        self._range_m = drop.span.direct_m + LIGHT_M_PER_S * (start.delay_s + clusters.detour_s)
        self._sides = rng.choice([-1.0, 1.0], self.clusters)
        """Whether a cluster has had an odd or an even number of bounces: the report's X."""
        self._latest = -self._first, start
        ahead, behind = rng.spawn(2)
        self._ahead_rng, self._ahead = ahead, np.zeros(0)
        self._behind = behind.standard_normal(-self._first)
        self.extend(span_s[1])

    def extend(self, until_s: float) -> None:
        """Lay the track up to this time, or for `FARTHEST_M`. What is laid stays as it is."""
        last = max(ceil(min(until_s / self._step_s, FARTHEST_M / STEP_M)), len(self._ahead))
        self._ahead = np.append(
            self._ahead, self._ahead_rng.standard_normal(last - len(self._ahead))
        )
        self.jumps_s = (np.arange(self._first, last) + 0.5) * self._step_s
        self._shadowing_db = self._shadowing()

    def paths(self, snapshot: int, times_s: Floats | float) -> Paths:
        if snapshot != self._latest[0]:
            self._latest = snapshot, self._after(snapshot + self._first)
        return self._latest[1]

    def _after(self, steps: int) -> Paths:
        start, drop, moved_m = self._start, self._drop, steps * self._step_m
        if not steps:
            return start
        ue, longer_m, rest_m = _arrivals(start.ue_direction, self._range_m, moved_m)
        bs = _departures(ue, self._turns)
        # A tap's rays keep one delay, which changes as their cluster's mean does.
        longer_m = longer_m.reshape(-1, RAYS).mean(axis=1)
        ground_m = hypot(*(drop.span.ground_m * direction(drop.azimuth_deg) + moved_m)[:2])
        span = drop.span._replace(ground_m=max(ground_m, NEAREST_M))
        change_db = self._shadowing_db[steps] + drop.loss_db(drop.span) - drop.loss_db(span)
        power, air_m = self._power_changes(longer_m) * 10 ** (change_db / 10), None
        if start.air_m is not None:
            power *= 10 ** (-drop.cell.oxygen_db_per_m * longer_m / 10)
            air_m = start.air_m + longer_m.repeat(RAYS)
        gain = start.gain * np.sqrt(power).repeat(RAYS) * phasors(rest_m / -self._wavelength_m)
        delay_s = start.delay_s + longer_m.repeat(RAYS) / LIGHT_M_PER_S
        return replace(
            start, gain=gain, delay_s=delay_s, ue_direction=ue, bs_direction=bs, air_m=air_m
        )

    def _power_changes(self, longer_m: Floats) -> Floats:
        """Step 6 again: the clusters share the scattered power anew, by their new delays."""
        scattered = slice(self._has_direct, None)
        changes, powers = np.ones(len(longer_m)), self._powers[scattered]
        decay = np.exp(-self._decay_per_m * (longer_m[scattered] - longer_m[scattered].min()))
        changes[scattered] = decay * (powers.sum() / (powers @ decay))
        return changes

    @cached_property
    def _powers(self) -> Floats:
        return np.square(np.abs(self._start.gain)).reshape(-1, RAYS).sum(axis=1)

    @cached_property
    def _turns(self) -> Floats:
        """For each ray, (rays, 3, 3): what takes its direction at the UE to that at the BS."""
        sides = self._sides.copy()
        if self._has_direct:
            sides[0] = 1.0
        return _turns(self._start.ue_direction, self._start.bs_direction, sides.repeat(RAYS))

    def _shadowing(self) -> Floats:
        """Its change from the start, in dB, by steps. Those before time 0 count from the end."""
        column, at_start = self._drop.column, self._drop.large_scale.shadowing_db
        kept = exp(-STEP_M / column["SF distance"])
        ahead, behind = (
            _wander(at_start, kept, column["SF deviation"], normal)
            for normal in (self._ahead, self._behind)
        )
        return np.concatenate([[at_start], ahead, behind[::-1]]) - at_start


@njit(cache=True)
def _wander(value: float, kept: float, deviation: float, normal: Floats) -> Floats:
    """Steps of a Gaussian process whose correlation falls exponentially (§7.4.4)."""
    values = np.empty(len(normal))
    for step in range(len(normal)):
        values[step] = value = kept * value + deviation * sqrt(1 - kept**2) * normal[step]
    return values


@njit(cache=True, error_model="numpy")
def _arrivals(start: Floats, range_m: Floats, moved_m: Floats) -> tuple[Floats, Floats, Floats]:
    """Each ray's new direction, how much longer it is, and the part of that which its present
    Doppler shift does not account for."""
    towards, longer_m, rest_m = np.empty(start.shape), np.empty(len(start)), np.empty(len(start))
    for ray in range(len(start)):
        x = range_m[ray] * start[ray, 0] - moved_m[0]
        y = range_m[ray] * start[ray, 1] - moved_m[1]
        z = range_m[ray] * start[ray, 2]
        length = max(sqrt(x * x + y * y + z * z), 1e-9)
        towards[ray, 0], towards[ray, 1], towards[ray, 2] = x / length, y / length, z / length
        longer_m[ray] = length - range_m[ray]
        rest_m[ray] = longer_m[ray] + (x * moved_m[0] + y * moved_m[1]) / length
    return towards, longer_m, rest_m


@njit(cache=True)
def _turns(ue: Floats, bs: Floats, sides: Floats) -> Floats:
    turns = np.empty((len(ue), 3, 3))
    for ray in range(len(ue)):
        (ue_out, ue_down, ue_across), (out, down, across) = _frame(ue[ray]), _frame(bs[ray])
        for i in range(3):
            for j in range(3):
                upright = out[i] * ue_out[j] - down[i] * ue_down[j]
                turns[ray, i, j] = upright + sides[ray] * across[i] * ue_across[j]
    return turns


@njit(cache=True)
def _frame(towards: Floats) -> tuple[tuple[float, float, float], ...]:
    """A direction's r̂, θ̂ and φ̂."""
    x, y, z = towards[0], towards[1], towards[2]
    flat = hypot(x, y)
    cosine, sine = (x / flat, y / flat) if flat else (1.0, 0.0)
    return (x, y, z), (z * cosine, z * sine, -flat), (-sine, cosine, 0.0)


@njit(cache=True)
def _departures(ue: Floats, turns: Floats) -> Floats:
    bs = np.zeros(ue.shape)
    for ray in range(len(ue)):
        for i in range(3):
            for j in range(3):
                bs[ray, i] += turns[ray, i, j] * ue[ray, j]
    return bs
