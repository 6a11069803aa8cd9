"""Propagation paths: what every simulated channel yields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.types import Complexes, Floats, Ints

LIGHT_M_PER_S = 299_792_458.0
SAME_RANGE, OPPOSITE_DEG = 0.01, 0.5
"""How closely a direct path's two ends must agree, which allows for a table's rounding."""


@dataclass(frozen=True, eq=False)
class Paths:
    """Paths at one instant. Where they move, a field may have a leading axis of instants."""

    gain: Complexes
    """`α`, with the carrier's phase: (paths,)."""
    delay_s: Floats
    """(paths,)."""
    ue_direction: Floats
    """Unit vectors in the global frame, pointing outward from the UE: (paths, 3)."""
    bs_direction: Floats
    """The same at the BS."""
    rays_per_cluster: int = 1
    """Each run of this many paths is one cluster, which a blockage fades as a whole."""
    ue_range_m: Floats | None = None
    """From the UE array's centre to each path's nearest bounce, or to the BS if it has none:
    (paths,). Where this is `None` or infinite, the wavefront is plane."""
    bs_range_m: Floats | None = None
    """The same at the BS."""
    air_m: Floats | None = None
    """Each path's length, if `gain` includes oxygen's absorption at the carrier. The link then adds
    the difference on each subcarrier."""
    polarization: Complexes | None = None
    """Each path's gains over `gain`, (paths, 2, 2): V and then H at the UE, by the same at the BS.
    Without it, a path keeps the polarisation that it was sent with."""
    ue_turn_rad: Floats | float = 0.0
    """How far the UE has turned about the vertical. `ue_direction` is turned back by as much."""

    @property
    def geometry(self) -> list[tuple[Floats, Floats | None]]:
        """The directions and the ranges at the UE, and at the BS."""
        return [(self.ue_direction, self.ue_range_m), (self.bs_direction, self.bs_range_m)]

    @property
    def has_ranges(self) -> bool:
        return self.ue_range_m is not None or self.bs_range_m is not None

    @property
    def direct(self) -> Ints:
        """The paths with no bounce: each end sees the other's centre, at the same range."""
        if self.ue_range_m is None or self.bs_range_m is None or not self.gain.size:
            return np.zeros(0, int)
        from_ue = turned(self.ue_direction, np.asarray(self.ue_turn_rad)[..., None])
        is_direct = (
            ((from_ue * self.bs_direction).sum(axis=-1) < -np.cos(np.radians(OPPOSITE_DEG)))
            & np.isclose(self.ue_range_m, self.bs_range_m, rtol=SAME_RANGE)
            & np.isfinite(self.bs_range_m)
            # A bounce at the very middle of the line would pass both of those tests.
            & ~np.isclose(self.delay_s * LIGHT_M_PER_S, 2 * self.bs_range_m, rtol=SAME_RANGE)
            & (self.gain != 0)
        )
        return np.flatnonzero(is_direct.reshape(-1, is_direct.shape[-1]).all(axis=0))

    @property
    def clusters(self) -> Ints:
        """The cluster of each path."""
        return np.arange(self.gain.shape[-1]) // self.rays_per_cluster

    @property
    def strongest(self) -> int:
        """The path with the most power, at one instant."""
        return int(np.abs(self.gain).argmax())

    @classmethod
    def stacked(cls, every: Sequence["Paths"]) -> "Paths":
        """As many plane waves of several links, as if those were the instants of one."""
        fields = ((each.gain, each.delay_s, each.ue_direction, each.bs_direction) for each in every)
        gain, delay_s, ue, bs = map(np.array, zip(*fields, strict=True))
        return cls(gain, delay_s, ue, bs, every[0].rays_per_cluster)

    @classmethod
    def from_angles(
        cls,
        gain: ArrayLike,
        *,
        ue_azimuth_deg: ArrayLike = 0.0,
        bs_azimuth_deg: ArrayLike = 0.0,
        ue_zenith_deg: ArrayLike = 90.0,
        bs_zenith_deg: ArrayLike = 90.0,
        delay_ns: ArrayLike = 0.0,
        ue_range_m: ArrayLike = np.inf,
        bs_range_m: ArrayLike = np.inf,
        rays_per_cluster: int = 1,
    ) -> "Paths":
        """Paths from their complex amplitudes. Each argument is one number, or one for each path.

        >>> Paths.from_angles([1, 0.5j], bs_azimuth_deg=[30, -90]).bs_direction[:, 1].round(2)
        array([ 0.5, -1. ])
        """
        given = [gain, delay_ns, ue_range_m, bs_range_m]
        given += [ue_azimuth_deg, ue_zenith_deg, bs_azimuth_deg, bs_zenith_deg]
        if len(shapes := {np.shape(each) for each in given} - {(), (1,)}) > 1:
            raise ValueError(f"each argument needs a number for each path; they have {shapes}")
        gains, delays_ns, *rest = np.broadcast_arrays(*map(np.atleast_1d, given))
        ue_m, bs_m = (None if np.isposinf(each).all() else each for each in rest[:2])
        ue, bs = direction(*rest[2:4]), direction(*rest[4:])
        return cls(gains.astype(complex), delays_ns * 1e-9, ue, bs, rays_per_cluster, ue_m, bs_m)


def direction(azimuth_deg: ArrayLike, zenith_deg: ArrayLike = 90.0) -> Floats:
    """Unit vectors, (..., 3). Azimuth runs from +x towards +y, and zenith down from +z."""
    azimuth, zenith = np.radians(azimuth_deg), np.radians(zenith_deg)
    across = np.sin(zenith)
    x = across * np.cos(azimuth)
    vectors = np.empty((*x.shape, 3))
    vectors[..., 0], vectors[..., 1], vectors[..., 2] = x, across * np.sin(azimuth), np.cos(zenith)
    return vectors


def mean_azimuth_deg(directions: Floats, weights: Floats | float = 1.0) -> float:
    """The azimuth of a weighted sum of directions, (..., 3)."""
    flat = (directions[..., 0] + 1j * directions[..., 1]) * weights
    return float(np.angle(np.sum(flat), deg=True))


def turned(directions: Floats, angle_rad: ArrayLike) -> Floats:
    """Directions, (..., 3), turned about +z from +x towards +y."""
    flat = (directions[..., 0] + 1j * directions[..., 1]) * np.exp(1j * np.asarray(angle_rad))
    vectors = np.empty((*flat.shape, 3))
    vectors[..., 0], vectors[..., 1], vectors[..., 2] = flat.real, flat.imag, directions[..., 2]
    return vectors
