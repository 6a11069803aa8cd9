"""Reversible-jump proposals: move, scale, add and remove rays.

Densities are over places and log gains. Many moves keep a ray's *energy*, its gain times what the
readings hold of it, since the readings fix that product long before they fix either factor.
"""

import numpy as np
from numpy.random import Generator

from beamscout.agents.shaped.scouting.atlas import AXES, Atlas
from beamscout.agents.shaped.scouting.clusters import NOBODY, closeness, gather, scatter, siblings
from beamscout.agents.shaped.scouting.evidence import LURES, Evidence
from beamscout.agents.shaped.scouting.kernels import f32, inlined, log, pick
from beamscout.agents.shaped.scouting.prior import (
    CLUSTER,
    GAIN,
    LAST_PLACE,
    MEAN_LOG_GAIN,
    SD_LOG_GAIN,
    Prior,
)
from beamscout.agents.shaped.scouting.walker import (
    ENERGY,
    LURED,
    SAME_CLUSTERS,
    Move,
    Walker,
    copy,
    light,
    standstill,
)

SHIFT, LEAP, SCALE, TRADE, BIRTH, DEATH = np.cumsum([0.38, 0.12, 0.08, 0.06, 0.18, 0.18])
"""The moves' shares, accumulated. Births and deaths must be tried equally often."""
TWO_AXES, KEEP_ENERGY = 0.2, 0.7
"""The chances that a step is along two axes, and that a moved ray keeps its energy."""
LEAST_SCALING, SCALINGS = 0.05, 4.2
"""A log gain changes by up to between this and `e^4.2` times as much, which is 15 dB."""
NEVER = -1e9
LEAST_SHARE = 1e-6


@inlined
def propose(walker: Walker, atlas: Atlas, evidence: Evidence, prior: Prior, rng: Generator) -> Move:
    count = walker.counts[1]
    p, kind = pick(rng, count), rng.random()
    if kind < LEAP:
        return _relocate(walker, atlas, evidence, p, kind < SHIFT, rng)
    if kind < TRADE:
        return _rescale(walker, p, kind >= SCALE and count > 1, rng)
    if kind < BIRTH:
        return _birth(walker, atlas, evidence, prior, p, rng)
    return _death(walker, atlas, prior, p, rng) if count > 1 else standstill(walker, NEVER)


@inlined
def gain_odds(walker: Walker, move: Move) -> float:
    """What a move adds to the log prior of the gains, `Σ ln(g/Σg) + ln normal(ln Σg)`."""
    rays, count = walker.rays, walker.counts[1]
    before, after = f32(0), move.new_gain
    for r in range(count):
        before += rays[r, GAIN]
        after += move.p_gain if r == move.p else move.q_gain if r == move.q else rays[r, GAIN]
    odds = log(move.q_gain / rays[move.q, GAIN]) - log(rays[move.p, GAIN])
    odds += log(move.p_gain) if move.p_gain > 0 else f32(0)
    odds += log(move.new_gain) if move.new_gain > 0 else f32(0)
    before, after = log(before), log(after)
    odds += f32(count) * before - f32(count + (move.new_gain > 0) - (move.p_gain == 0)) * after
    squares = (before - f32(MEAN_LOG_GAIN)) ** 2 - (after - f32(MEAN_LOG_GAIN)) ** 2
    return odds + squares * f32(0.5 / SD_LOG_GAIN**2)


@inlined
def _relocate(
    walker: Walker, atlas: Atlas, evidence: Evidence, p: int, near: bool, rng: Generator
) -> Move:
    """Replace a ray by one a step away, of any length from a cell up, or by one that lands anew."""
    rays, new, members = walker.rays, walker.counts[1], siblings(walker, p)
    copy(rays[new], rays[p])
    if near:
        scale = f32(rng.random())
        for _ in range(2 if rng.random() < TWO_AXES else 1):
            axis = pick(rng, AXES)
            axis |= atlas.cells[axis] == 1
            length = np.exp(-scale * log(f32(atlas.cells[axis])))
            rays[new, axis] = _wrapped(rays[new, axis] + length * (2 * rng.random() - 1))
    else:
        _land(walker, evidence, members, rng)
    light(walker, atlas, evidence, new)
    if near:
        odds = closeness(walker, atlas, new, members) - closeness(walker, atlas, p, members)
    else:
        odds = _landing_odds(walker, atlas, new, members) - _landing_odds(walker, atlas, p, members)
    gain = rays[p, GAIN]
    moved = gain * rays[p, ENERGY] / rays[new, ENERGY] if rng.random() < KEEP_ENERGY else gain
    return Move(p, f32(0), p, gain, moved, SAME_CLUSTERS, f32(odds))


@inlined
def _rescale(walker: Walker, p: int, trade: bool, rng: Generator) -> Move:
    """Scale a ray's gain, or trade energy between two rays."""
    rays, count = walker.rays, walker.counts[1]
    q = (p + 1 + pick(rng, count - 1)) % count if trade else p
    p_gain, q_gain = rays[p, GAIN], rays[q, GAIN]
    if trade:
        tilt = np.exp(f32(rng.standard_normal()))
        p_energy, q_energy = p_gain * rays[p, ENERGY], q_gain * rays[q, ENERGY]
        scale = (p_energy + q_energy) / (p_energy * tilt + q_energy)
        p_gain, q_gain = p_gain * tilt * scale, q_gain * scale
    else:
        reach = f32(LEAST_SCALING) * np.exp(f32(SCALINGS * rng.random()))
        p_gain *= np.exp(f32(2 * rng.random() - 1) * reach)
    return Move(p, p_gain, q, q_gain, f32(0), SAME_CLUSTERS, f32(0))


@inlined
def _birth(
    walker: Walker, atlas: Atlas, evidence: Evidence, prior: Prior, p: int, rng: Generator
) -> Move:
    """Add a ray, alone or to `p`'s cluster, with some of `p`'s energy or with its own."""
    rays, clusters, new = walker.rays, walker.counts[0], walker.counts[1]
    members = gather(walker, rays[p, CLUSTER], NOBODY, new) if rng.random() < 0.5 else 0
    rays[new, CLUSTER] = rays[p, CLUSTER] if members else rng.random()
    _land(walker, evidence, members, rng)
    light(walker, atlas, evidence, new)
    odds = _birth_odds(walker, atlas, prior, new, members, clusters, new)
    share = f32(LEAST_SHARE + (1 - 2 * LEAST_SHARE) * rng.random())
    left = rays[p, GAIN]
    if rng.random() < 0.5:
        gain = share * left * rays[p, ENERGY] / rays[new, ENERGY]
        left *= f32(1) - share
        odds -= log(share * (f32(1) - share))
    else:
        ratio = f32(np.expm1(-np.log(np.float64(share)) / new))
        gain = ratio * _total_gain(walker)
        odds -= _share_density(ratio / (f32(1) + ratio), new)
    return Move(p, left, p, rays[p, GAIN], gain, int(members == 0), f32(odds))


@inlined
def _death(walker: Walker, atlas: Atlas, prior: Prior, p: int, rng: Generator) -> Move:
    """Undo a birth: remove ray `p`, and perhaps leave its energy to another."""
    rays, count, members = walker.rays, walker.counts[1], siblings(walker, p)
    closed = int(members == 0)
    odds = -_birth_odds(walker, atlas, prior, p, members, walker.counts[0] - closed, count - 1)
    q, q_gain = p, rays[p, GAIN]
    if rng.random() < 0.5:
        while q == p or (members and rays[q, CLUSTER] != rays[p, CLUSTER]):
            q = pick(rng, count)
        bequest = rays[p, GAIN] * rays[p, ENERGY] / rays[q, ENERGY]
        q_gain = rays[q, GAIN] + bequest
        odds += log(bequest / q_gain) + log(rays[q, GAIN] / q_gain)
    else:
        odds += _share_density(rays[p, GAIN] / _total_gain(walker), count - 1)
    return Move(p, f32(0), q, q_gain, f32(0), -closed, f32(odds))


@inlined
def _land(walker: Walker, evidence: Evidence, members: int, rng: Generator) -> None:
    """Place the newcomer: half the time on a lure, and otherwise as the prior would."""
    ray, lure = walker.rays[walker.counts[1]], pick(rng, 2 * LURES)
    for axis in range(AXES):
        if lure < LURES:
            ray[axis] = evidence.lures[lure, axis]
        elif members:
            offset = scatter(walker, axis, members) * rng.standard_normal()
            ray[axis] = _wrapped(walker.centre[axis] + offset)
        else:
            ray[axis] = _wrapped(rng.random())


@inlined
def _landing_odds(walker: Walker, atlas: Atlas, p: int, members: int) -> float:
    """The log of the prior density of ray `p`'s place over that with which `_land` draws it."""
    rarity = np.exp(min(-closeness(walker, atlas, p, members), f32(50))) if members else f32(1)
    return -log(f32(0.5) + f32(0.5) * walker.rays[p, LURED] * rarity)


@inlined
def _birth_odds(
    walker: Walker, atlas: Atlas, prior: Prior, p: int, members: int, clusters: int, others: int
) -> float:
    """The log odds, but for the gains', of adding ray `p` to `others` rays in `clusters`."""
    grown = prior.log_density[clusters + (members == 0), others + 1]
    choices = 2 * (others * (members + 1) / members if members else 1.0) / (others + 1)
    odds = grown - prior.log_density[clusters, others] + log(f32(choices))
    return odds + _landing_odds(walker, atlas, p, members)


@inlined
def _share_density(share: float, others: int) -> float:
    """The log density of a log gain whose share of the total is Beta(1, others)."""
    return log(f32(others) * share) + f32(others) * log(max(f32(1) - share, f32(LEAST_SHARE)))


@inlined
def _total_gain(walker: Walker) -> float:
    total = f32(0)
    for p in range(walker.counts[1]):
        total += walker.rays[p, GAIN]
    return total


@inlined
def _wrapped(place: float) -> float:
    return min(f32(place - np.floor(place)), f32(LAST_PLACE))
