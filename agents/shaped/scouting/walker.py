"""One channel under change, with the sums that make a change cost one pass over the readings."""

from typing import Any, NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import AXES, Atlas
from beamscout.agents.shaped.scouting.evidence import (
    LURE,
    POWER,
    PRECISION,
    Evidence,
    log_likelihood,
)
from beamscout.agents.shaped.scouting.kernels import f32, inlined
from beamscout.agents.shaped.scouting.prior import GAIN, MOST_RAYS, RAY_FIELDS, TRAITS, Particles
from beamscout.core.types import Floats, Ints

ENERGY, LURED = RAY_FIELDS, RAY_FIELDS + 1
"""Two more fields of a ray: what the readings hold of it per unit of gain; the lures' density."""
FIRST_RAY: Any = np.int64(0)
SAME_CLUSTERS: Any = np.int64(0)
"""A literal 0 would give its move a type of its own in Numba."""


class Walker(NamedTuple):
    """A particle's rays, counts and traits. The row after the last ray holds a *newcomer*."""

    rays: Floats
    counts: Ints
    traits: Floats
    lit: Floats
    """Each reading's gain towards each ray, (rays, readings)."""
    sums: Floats
    """`Σ s_p` and `Σ s_p²`, (2, readings)."""
    centre: Floats
    """Of the cluster last gathered, (4,)."""

    @classmethod
    def for_readings(cls, readings: int) -> "Walker":
        shapes = (
            (MOST_RAYS + 1, LURED + 1),
            TRAITS,
            (MOST_RAYS + 1, readings),
            (2, readings),
            AXES,
        )
        rays, traits, lit, sums, centre = (np.zeros(shape, f32) for shape in shapes)
        return cls(rays, np.zeros(2, np.int64), traits, lit, sums, centre)


class Move(NamedTuple):
    """New gains for rays `p` and `q`, which may be one ray, and for the newcomer.

    A gain of 0 removes `p`, or turns the newcomer away. If `q` is `p`, `q_gain` is the old gain.
    """

    p: int
    p_gain: float
    q: int
    q_gain: float
    new_gain: float
    opened: int
    """The change in the number of clusters."""
    odds: float
    """The log of the acceptance ratio, but for the likelihood and the gains' prior."""


@inlined
def rows_of(ray: Floats, atlas: Atlas, evidence: Evidence) -> tuple[np.uint64, ...]:
    """Where a ray's four places lie in `evidence.gains`."""
    first, cell_at, places = evidence.first_row, atlas.cell_at, f32(atlas.cell_at.shape[1])
    return (
        np.uint64(first[0] + cell_at[0, np.uint32(ray[0] * places)]),
        np.uint64(first[1] + cell_at[1, np.uint32(ray[1] * places)]),
        np.uint64(first[2] + cell_at[2, np.uint32(ray[2] * places)]),
        np.uint64(first[3] + cell_at[3, np.uint32(ray[3] * places)]),
    )


@inlined
def light(walker: Walker, atlas: Atlas, evidence: Evidence, p: int) -> None:
    """Find every reading's gain towards ray `p`."""
    gains, fields, lit = evidence.gains, evidence.fields, walker.lit[p]
    a, b, c, d = rows_of(walker.rays[p], atlas, evidence)
    energy, lured = f32(1e-9), f32(0)
    for m in range(evidence.padded):
        lit[m] = gain = gains[a, m] * gains[b, m] * gains[c, m] * gains[d, m]
        energy += gain * fields[PRECISION, m] * fields[POWER, m]
        lured += gain * fields[LURE, m]
    walker.rays[p, ENERGY], walker.rays[p, LURED] = energy, lured


@inlined
def set_gain(walker: Walker, p: int, gain: float) -> None:
    old, lit, sums = walker.rays[p, GAIN], walker.lit[p], walker.sums
    for m in range(len(lit)):
        sums[0, m] += (gain - old) * lit[m]
        sums[1, m] += (gain * gain - old * old) * lit[m] * lit[m]
    walker.rays[p, GAIN] = gain


@inlined
def fit(walker: Walker, evidence: Evidence, move: Move) -> float:
    """The tempered log-likelihood that the channel would have after a move."""
    sums, lit = walker.sums, walker.lit
    at_p, at_q, at_new = lit[move.p], lit[move.q], lit[walker.counts[1]]
    p_old, q_old = walker.rays[move.p, GAIN], walker.rays[move.q, GAIN]
    p_squares, q_squares = move.p_gain**2 - p_old**2, move.q_gain**2 - q_old**2
    total = f32(0)
    for m in range(evidence.padded):
        a, b, c = at_p[m], at_q[m], move.new_gain * at_new[m]
        snr = sums[0, m] + (move.p_gain - p_old) * a + (move.q_gain - q_old) * b + c
        squares = sums[1, m] + p_squares * a * a + q_squares * b * b + c * c
        total += evidence.fields[POWER, m] * log_likelihood(
            evidence, m, snr, squares, walker.traits
        )
    return total


@inlined
def standstill(walker: Walker, odds: float) -> Move:
    """The move that changes no ray."""
    gain = walker.rays[FIRST_RAY, GAIN]
    return Move(FIRST_RAY, gain, FIRST_RAY, gain, f32(0), SAME_CLUSTERS, f32(odds))


@inlined
def commit(walker: Walker, move: Move) -> None:
    rays, last = walker.rays, walker.counts[1]
    if move.q != move.p:
        set_gain(walker, move.q, move.q_gain)
    set_gain(walker, move.p, move.p_gain)
    if move.new_gain > 0:
        rays[last, GAIN] = 0
        set_gain(walker, last, move.new_gain)
    else:
        last -= 1
    if move.p_gain == 0:
        copy(rays[move.p], rays[last])
        copy(walker.lit[move.p], walker.lit[last])
        last -= 1
    walker.counts[0] += move.opened
    walker.counts[1] = last + 1


@inlined
def load(walker: Walker, particles: Particles, i: int, atlas: Atlas, evidence: Evidence) -> None:
    walker.counts[0], walker.counts[1] = particles.counts[i, 0], particles.counts[i, 1]
    copy(walker.traits, particles.traits[i])
    for m in range(evidence.padded):
        walker.sums[0, m] = walker.sums[1, m] = 0
    for p in range(walker.counts[1]):
        copy(walker.rays[p], particles.rays[i, p])
        light(walker, atlas, evidence, p)
        walker.rays[p, GAIN] = 0
        set_gain(walker, p, particles.rays[i, p, GAIN])


@inlined
def save(walker: Walker, particles: Particles, i: int) -> None:
    particles.counts[i, 0], particles.counts[i, 1] = walker.counts[0], walker.counts[1]
    copy(particles.traits[i], walker.traits)
    for p in range(walker.counts[1]):
        copy(particles.rays[i, p], walker.rays[p])


@inlined
def copy(into: Floats, source: Floats) -> None:
    """As much as both hold. Assigning a slice would allocate."""
    for k in range(min(len(into), len(source))):
        into[k] = source[k]
