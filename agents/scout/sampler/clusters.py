"""The clusters' part of the prior.

A cluster's centre is integrated out. Given `n` of its rays, each quantile of one more ray is then
normal about their mean, with the variance `spread²·(1 + 1/n)`.
"""

import numpy as np

from beamscout.agents.scout.compiled import f32, inlined, log
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.agents.scout.prior import CLUSTER, UE_SPREAD
from beamscout.core.types import Floats, Ints


@inlined
def members_of(rays: Floats, label: float, without: int, among: int, centre: Floats) -> int:
    """Count a cluster's members among the first `among` rays, leaving out the ray `without`.

    Their mean is left in `centre`.
    """
    members = 0
    for p in range(among):
        if rays[p, CLUSTER] == label and p != without:
            members += 1
            share = f32(1) / f32(members)
            for axis in range(AXES):
                offset = rays[p, axis] - centre[axis]
                centre[axis] += (offset - np.rint(offset)) * share
    return members


@inlined
def deviation(nuisance: Floats, axis: int, members: int) -> float:
    """The standard deviation of one more ray about the mean of this many members."""
    return nuisance[UE_SPREAD + (axis >> 1)] * np.sqrt(f32(1) + f32(1) / f32(members))


@inlined
def log_direction_prior(
    ray: Floats, members: int, centre: Floats, nuisance: Floats, first_row: Ints
) -> float:
    """The log prior density of a ray's direction, given the other members of its cluster."""
    squares, volume = f32(0), f32(1)
    for axis in range(AXES if members else 0):
        if first_row[axis + 1] > first_row[axis] + 1:
            sigma, offset = deviation(nuisance, axis, members), ray[axis] - centre[axis]
            squares += ((offset - np.rint(offset)) / sigma) ** 2
            volume *= f32((2 * np.pi) ** 0.5) * sigma
    return f32(-0.5) * squares - log(volume)
