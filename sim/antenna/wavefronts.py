"""From paths to the waves at both ends: plane, or spherical where the range calls for it.

Lengths here are in wavelengths of the carrier. A path that bounces is one wave at each end, which
spreads from the bounce. The direct path spreads from every element of the other end, so between
two large arrays it is a sum of several pairs of waves.
"""

import math
from typing import NamedTuple

import numpy as np

from beamscout.core.numerics.interpolation import TOLERANCE, interpolation_nodes
from beamscout.core.types import Floats, Ints
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.steering import PlaneWaves, SphericalWaves, Waves
from beamscout.sim.paths import Paths, turned


class Arrival(NamedTuple):
    """Some paths at one end."""

    panel: Panel
    local: Floats
    """Their directions in the panel's frame, (..., paths, 3)."""
    curvature: Floats | None
    """1/range, (..., paths). `None` if every wavefront is flat across the panel."""

    @classmethod
    def of(
        cls,
        panel: Panel,
        directions: Floats,
        range_m: Floats | None,
        wavelength_m: float,
        reach: float,
    ) -> "Arrival":
        """`reach` is the sum of both arrays' radii, since a direct path feels them both."""
        local = panel.local(directions)
        if range_m is None or not panel.radius:
            return cls(panel, local, None)
        curvature = wavelength_m / np.maximum(range_m, wavelength_m)
        # The most phase by which a sphere departs from a plane at the array's edge.
        if 2 * np.pi * panel.radius * reach * curvature.max(initial=0) < TOLERANCE:
            return cls(panel, local, None)
        return cls(panel, local, np.broadcast_to(curvature, local.shape[:-1]))

    @property
    def leads(self) -> Floats:
        """(..., paths, elements)."""
        return self.panel.end.array.leads(self.local[..., 1], self.local[..., 2], self.curvature)

    def waves(self) -> Waves:
        if self.curvature is None:
            return PlaneWaves(self.panel, self.local)
        return SphericalWaves(self.panel, self.leads)


def coupled_waves(
    ue: Arrival, bs: Arrival, paths: Paths, highest_scale: float
) -> tuple[Waves, Waves, Ints] | None:
    """The waves at the UE and at the BS, and the path of each, if a direct path needs several."""
    if ue.curvature is None or bs.curvature is None or not len(direct := paths.direct):
        return None
    ue_axes = bs.panel.local(turned(ue.panel.axes, np.asarray(paths.ue_turn_rad)[..., None]))
    order = 1 if ue.panel.end.array.elements <= bs.panel.end.array.elements else -1
    (small, large), axes = (ue, bs)[::order], ue_axes if order > 0 else ue_axes.swapaxes(-1, -2)
    bounces = np.delete(np.arange(paths.gain.shape[-1]), direct)
    shares, leads = zip(
        (np.ones((len(bounces), small.panel.end.array.elements)), large.leads[..., bounces, :]),
        *(_from_nodes(small, large, axes, path, highest_scale) for path in direct),
        strict=True,
    )
    path_of = np.r_[bounces, direct.repeat([len(each) for each in shares[1:]])]
    ue_waves, bs_waves = (
        SphericalWaves(small.panel, small.leads[..., path_of, :], np.vstack(shares)),
        SphericalWaves(large.panel, _joined(leads)),
    )[::order]
    return ue_waves, bs_waves, path_of


def sweep_rad_per_slot(paths: Paths, slots: Ints, reach: float, wavelength_m: float) -> float:
    """The fastest that a moving wavefront turns the phase of an element against its array's centre.

    `paths` are those at `slots`. The added turn is for the bend of that phase.
    """
    rate = 0.0
    for towards, range_m in paths.geometry:
        change = np.zeros(())
        if towards.ndim > 2:
            change = np.linalg.norm(np.diff(towards, axis=0), axis=-1)
        if range_m is not None and range_m.ndim > 1:
            # A source that comes nearer bends its wavefront, ever faster as it nears the array.
            gap = np.maximum(range_m / wavelength_m - reach, 1.0)
            change = (change + abs(np.diff(range_m, axis=0)) / range_m[1:]) * (1 + reach / gap[1:])
        rate += float(np.max(change / np.maximum(np.diff(slots), 1)[:, None], initial=0))
    return 2 * np.pi * (reach + 1) * rate


def _from_nodes(
    small: Arrival, large: Arrival, axes: Floats, path: int, highest_scale: float
) -> tuple[Floats, Floats]:
    """The direct path as waves from a few points of the small array, between which its elements
    are interpolated. `axes` are the small array's, in the large one's frame.

    Returns each point's share in the small array's elements, and its leads at the large array's.
    """
    assert large.curvature is not None
    distance = 1 / large.curvature[..., path]
    depths = (abs(end.local[..., path, :]) @ end.panel.end.array.corner for end in (small, large))
    gap = float(np.min(distance - sum(depths)))
    # A step along the small array turns the phase at the large one's edge by up to this, over the
    # gap. The added turn is for the bend of that phase, which counts where the gap is short.
    rate = 2 * np.pi * (highest_scale * large.panel.radius + 1)
    nodes = []
    shares: Floats = np.ones((1, 1))
    for positions in small.panel.end.array.axis_positions:
        half = positions[-1]
        at, basis = interpolation_nodes(positions, rate * half / gap if gap > half else math.inf)
        nodes.append(at)
        shares = np.kron(shares, np.eye(len(at)) if basis is None else basis)
    z, y = np.meshgrid(*nodes, indexing="ij")
    offsets = np.stack([np.zeros(y.size), y.ravel(), z.ravel()], axis=1)
    points = (distance[..., None] * large.local[..., path, :])[..., None, :] + offsets @ axes
    curvature = 1 / np.maximum(np.linalg.norm(points, axis=-1), TOLERANCE)
    return shares, Arrival(large.panel, points * curvature[..., None], curvature).leads


def _joined(parts: tuple[Floats, ...]) -> Floats:
    """Along the axis of waves. If only the UE turns, only some parts have an axis of instants."""
    instants = np.broadcast_shapes(*(part.shape[:-2] for part in parts))
    return np.concatenate([np.broadcast_to(p, (*instants, *p.shape[-2:])) for p in parts], axis=-2)
