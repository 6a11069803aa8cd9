"""A link's clusters and their rays: TR 38.901, §7.5, steps 5 to 11.

The loops are compiled, because a link's few hundred rays are too few for NumPy to be quick.
"""

from cmath import rect
from math import exp, log, pi, radians, sqrt
from typing import NamedTuple

import numpy as np

from beamscout.core.numerics.compiling import njit
from beamscout.core.types import Complexes, Floats
from beamscout.sim.channels.tr38901.drop import Drop
from beamscout.sim.channels.tr38901.large_scale import State
from beamscout.sim.channels.tr38901.ray_offsets import OFFSETS, RAYS, SUB_CLUSTERS
from beamscout.sim.channels.tr38901.urban_tables import AZIMUTH_SCALING, ZENITH_SCALING

WEAKEST_CLUSTER = 10**-2.5
"""A cluster with less than this share of the strongest one's power is removed."""
LEAST_CLUSTER_SPREAD_NS = 0.25
K_FACTOR_FIT_DB = (-9.0, 25.0)
"""The cubics below were fitted to usual K-factors, and that of the zeniths is 0 near −10 dB."""

# Each sub-cluster's rays are put side by side, since neighbours with one delay are summed at once.
_OFFSETS = OFFSETS[np.concatenate(list(SUB_CLUSTERS.values())) - 1]
_LAGS = np.repeat(list(SUB_CLUSTERS), [len(rays) for rays in SUB_CLUSTERS.values()])
_FIRST_OF_SUB_CLUSTER = np.searchsorted(_LAGS, _LAGS)


class Clusters(NamedTuple):
    rays: tuple[Complexes, Floats, Floats, Floats]
    """Their gains, their delays, and their directions at the BS and at the UE. The power is 1, less
    that of the removed clusters. A line of sight is the first cluster, whose other rays are 0."""
    detour_s: float
    """How much later than a direct path a delay of 0 is."""
    decay_per_s: float
    """How fast the logarithm of a cluster's power falls with its delay."""


def draw_clusters(drop: Drop, rng: np.random.Generator) -> Clusters:
    """Each of a cluster's four angles has a uniform number for each ray, one for its side and one
    to spare, which gives the delay. It has a normal one too, and a fifth shadows the cluster."""
    column, (_, k_db, spread_s, spreads_deg) = drop.column, drop.large_scale
    count, ratio = int(column["clusters"]), column["delay scaling"]
    azimuths, zeniths, shrinkage, direct = AZIMUTH_SCALING[count], ZENITH_SCALING[count], 1.0, 0.0
    if drop.state is State.IN_SIGHT:
        # The direct ray narrows every spread, and these factors widen them again.
        k = min(max(k_db, K_FACTOR_FIT_DB[0]), K_FACTOR_FIT_DB[1])
        shrinkage = 0.7705 - 0.0433 * k + 0.0002 * k**2 + 0.000017 * k**3
        azimuths *= 1.1035 - 0.028 * k - 0.002 * k**2 + 0.0001 * k**3
        zeniths *= 1.3086 + 0.0339 * k - 0.0077 * k**2 + 0.0002 * k**3
        direct = 1 / (1 + 10 ** (-k_db / 10))
    normal, uniform = rng.standard_normal((5, count)), rng.random((4, count, 2 + RAYS))
    mean_s = ratio * spread_s / shrinkage
    decay = (ratio - 1) / mean_s
    delay_s, first_s = _delays_s(mean_s, uniform)
    power = _powers(delay_s, decay, column["cluster shadowing"], normal)
    centres_deg = drop.centres_deg
    angles_deg = _angles_deg(
        power, direct, spreads_deg, centres_deg, azimuths, zeniths, uniform, normal
    )
    lag_s = max(column["cluster DS"], LEAST_CLUSTER_SPREAD_NS) * 1e-9
    rays = _rays(power, direct, delay_s, lag_s, angles_deg, drop.ray_spreads_deg, uniform)
    return Clusters(rays, 0.0 if direct else first_s, decay)


@njit(cache=True)
def _delays_s(mean_s: float, uniform: Floats) -> tuple[Floats, float]:
    """Step 5: the clusters' delays after the first one's, in order, and the first one's own.

    The gaps between n sorted exponential numbers are exponential, at the rates n, n − 1 and so on.
    """
    count = uniform.shape[1]
    delay_s = np.zeros(count)
    for n in range(1, count):
        delay_s[n] = delay_s[n - 1] - mean_s * log(1 - uniform[0, n, -1]) / (count - n)
    return delay_s, -mean_s * log(1 - uniform[0, 0, -1]) / count


@njit(cache=True)
def _powers(delay_s: Floats, decay_per_s: float, shadowing_db: float, normal: Floats) -> Floats:
    """Step 6: each cluster's share of the scattered power."""
    power, total = np.empty(len(delay_s)), 0.0
    for n in range(len(power)):
        power[n] = exp(-decay_per_s * delay_s[n]) * 10 ** (-shadowing_db * normal[4, n] / 10)
        total += power[n]
    for n in range(len(power)):
        power[n] /= total
    return power


@njit(cache=True)
def _angles_deg(
    power: Floats,
    direct: float,
    spreads_deg: tuple[float, ...],
    centres_deg: tuple[float, ...],
    azimuth_scaling: float,
    zenith_scaling: float,
    uniform: Floats,
    normal: Floats,
) -> Floats:
    """Step 7: the clusters' four angles, (4, clusters). A weaker cluster lies farther out."""
    count, strongest = len(power), 0.0
    with_direct, angles = np.empty(count), np.empty((4, count))
    for n in range(count):
        with_direct[n] = (1 - direct) * power[n] + direct * (n == 0)
        strongest = max(strongest, with_direct[n])
    for n in range(count):
        depth = log(strongest / with_direct[n])
        for kind in range(4):
            out = 2 / 1.4 * sqrt(depth) / azimuth_scaling if kind < 2 else depth / zenith_scaling
            side = 1 if uniform[kind, n, RAYS] < 0.5 else -1
            angles[kind, n] = spreads_deg[kind] * (side * out + normal[kind, n] / 7)
    for kind in range(4):
        shift = centres_deg[kind] - (angles[kind, 0] if direct else 0.0)
        for n in range(count):
            angles[kind, n] += shift
    return angles


@njit(cache=True)
def _rays(
    power: Floats,
    direct: float,
    cluster_delay_s: Floats,
    lag_s: float,
    angles_deg: Floats,
    spreads_deg: tuple[float, ...],
    uniform: Floats,
) -> tuple[Complexes, Floats, Floats, Floats]:
    """Steps 7, 8, 10 and 11: each ray's gain, its delay, and its direction at the BS and the UE."""
    strongest, second = 0.0, 0.0
    for each in power:
        strongest, second = max(strongest, each), max(second, min(strongest, each))
    most = (len(power) + 1) * RAYS
    gain, delay_s, ends = np.zeros(most, np.complex128), np.zeros(most), np.empty((2, most, 3))
    offsets, turns = np.empty((4, RAYS), np.complex128), np.empty((4, RAYS), np.complex128)
    for kind in range(4):
        turns[kind] = rect(1.0, radians(angles_deg[kind, 0]))
        for m in range(0, RAYS, 2):
            offsets[kind, m] = rect(1.0, radians(spreads_deg[kind] * _OFFSETS[m]))
            offsets[kind, m + 1] = offsets[kind, m].conjugate()
    at = 0
    if direct:
        gain[0] = sqrt(direct)
        _point(turns, ends, at)
        at += RAYS
    for n in range(len(power)):
        if power[n] < WEAKEST_CLUSTER * strongest:
            continue
        is_split, amplitude = power[n] >= second, sqrt((1 - direct) * power[n] / RAYS)
        for m in range(RAYS):
            gain[at + m] = rect(amplitude, 2 * pi * (uniform[0, n, m] - 0.5))
            delay_s[at + m] = cluster_delay_s[n] + is_split * lag_s * _LAGS[m]
        for kind in range(4):
            centre = rect(1.0, radians(angles_deg[kind, n]))
            for m in range(RAYS):
                # Shuffling three of the angles couples all four at random.
                first = _FIRST_OF_SUB_CLUSTER[m] if is_split else 0
                other = first + int(uniform[kind, n, m] * (m + 1 - first)) if kind else m
                turns[kind, m] = turns[kind, other]
                turns[kind, other] = centre * offsets[kind, m]
        _point(turns, ends, at)
        at += RAYS
    return gain[:at], delay_s[:at], ends[0, :at], ends[1, :at]


@njit(cache=True)
def _point(turns: Complexes, ends: Floats, at: int) -> None:
    """Write one cluster's unit vectors, from the phasors of its rays' four angles."""
    for end in range(2):
        for m in range(RAYS):
            azimuth, zenith = turns[end, m], turns[2 + end, m]
            # The report folds a zenith beyond 180° back, and leaves its azimuth as it is.
            ends[end, at + m, 0] = abs(zenith.imag) * azimuth.real
            ends[end, at + m, 1] = abs(zenith.imag) * azimuth.imag
            ends[end, at + m, 2] = zenith.real
