"""Paths through time: snapshots that hold, Doppler shifts and a turning UE."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from beamscout.core.types import Complexes, Floats
from beamscout.sim.paths import Paths, turned


class Propagation(Protocol):
    """One link's paths from time 0 on."""

    @property
    def jumps_s(self) -> Floats:
        """When snapshots 1, 2, … replace the one before, in order."""

    @property
    def change_hz(self) -> float:
        """The fastest that a pair's SNR can swing within a snapshot; 0 if it holds still."""

    @property
    def clusters(self) -> int:
        """The most clusters in any snapshot."""

    def paths(self, snapshot: int, times_s: Floats | float) -> Paths:
        """The paths at one instant or at several, all within that snapshot."""


@dataclass(frozen=True)
class Snapshots:
    """Paths that hold until the next snapshot. The last one holds for ever; one may be empty."""

    snapshots: Sequence[Paths]
    jumps_s: Floats
    change_hz: float = 0.0

    @classmethod
    def still(cls, paths: Paths) -> "Snapshots":
        return cls([paths], np.zeros(0))

    @property
    def clusters(self) -> int:
        return max(len(paths.gain) // paths.rays_per_cluster for paths in self.snapshots)

    def paths(self, snapshot: int, times_s: Floats | float) -> Paths:
        return self.snapshots[snapshot]


@dataclass(frozen=True)
class _Overlay:
    """An effect on top of another propagation."""

    inner: Propagation

    @property
    def jumps_s(self) -> Floats:
        return self.inner.jumps_s

    @property
    def clusters(self) -> int:
        return self.inner.clusters


@dataclass(frozen=True)
class Doppler(_Overlay):
    """`α(t) = α·exp(j2π·t·r·v/λ)`, where `r` is the path's direction at the UE."""

    velocity_hz: Floats
    """v/λ, as a vector."""

    @property
    def change_hz(self) -> float:
        return self.inner.change_hz + 2 * float(np.linalg.norm(self.velocity_hz))

    def paths(self, snapshot: int, times_s: Floats | float) -> Paths:
        paths = self.inner.paths(snapshot, times_s)
        cycles = np.multiply.outer(times_s, paths.ue_direction @ self.velocity_hz)
        return replace(paths, gain=paths.gain * phasors(cycles))


@dataclass(frozen=True)
class Rotating(_Overlay):
    """A UE that turns about the vertical sees every path turn the other way."""

    rate_rad_per_s: float
    aperture: float
    """The UE array's size in wavelengths, which sets how fast its lobes sweep past."""

    @property
    def change_hz(self) -> float:
        return self.inner.change_hz + abs(self.rate_rad_per_s) * self.aperture

    def paths(self, snapshot: int, times_s: Floats | float) -> Paths:
        paths = self.inner.paths(snapshot, times_s)
        angle = self.rate_rad_per_s * np.asarray(times_s)
        directions = turned(paths.ue_direction, -angle[..., None])
        return replace(paths, ue_direction=directions, ue_turn_rad=angle)


def without_effects(propagation: Propagation) -> Propagation:
    """What a channel model made, before any Doppler shift or turn."""
    return without_effects(propagation.inner) if isinstance(propagation, _Overlay) else propagation


def phasors(cycles: Floats, amplitudes: Floats | np.float32 | float = 1.0) -> Complexes:
    """`amplitudes·exp(j2π·cycles)`, to seven digits. Less its whole turns, a phase needs only
    single precision, whose sines are ten times as fast."""
    angle = (cycles - np.rint(cycles)).astype(np.float32)
    angle *= np.float32(2 * np.pi)
    values = np.empty(cycles.shape, np.complex64)
    values.real, values.imag = np.cos(angle) * amplitudes, np.sin(angle) * amplitudes
    return values
