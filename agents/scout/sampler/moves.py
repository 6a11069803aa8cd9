"""Reversible-jump proposals, which move, rescale, add and remove rays.

A move from the channel `x` to `x'` is accepted with the probability

    min(1, likelihood(x')·prior(x')·q(x | x') / (likelihood(x)·prior(x)·q(x' | x)) · |J|)

where `q` is the density of the proposal and `J` is the Jacobian of the change of variables (Green,
Biometrika 82(4), 1995). Densities are over the rays' quantiles and log gains.

Many moves keep a ray's *received energy*, which is its gain times its `ENERGY` column, because the
readings fix that product long before they fix either factor.
"""

import numpy as np

from beamscout.agents.scout.compiled import copy, f32, gauss, inlined, log, pick, uniform
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.agents.scout.prior import GAIN, IMPOSSIBLE, LAST_QUANTILE
from beamscout.agents.scout.sampler import chain as state
from beamscout.agents.scout.sampler.chain import ENERGY, PROPOSAL_DENSITY, ZERO, Chain, Move

SCALE, DEATH, BIRTH, JUMP, SHIFT, KINDS = 0, 1, 2, 3, 4, 6
"""The kinds of move. Each number is equally likely, so shifts are twice as common as the rest."""
LEAST_SHARE = 1e-6
"""Keeps a share away from 0 and 1 in single precision."""


@inlined
def propose(chain: Chain, total: float) -> Move:
    """Draw a move, and place the proposed ray if it has one. `total` is the sum of the gains."""
    rays, random, count = chain.rays, chain.random, chain.ray_count[0]
    p, kind, keeps_energy = pick(random, count), pick(random, ZERO + KINDS), uniform(random) < 0.5
    old, new, gain = rays[p], rays[count], rays[p, GAIN]
    if kind == SCALE:
        # Cubing makes small and large steps both common.
        return Move(p, gain * np.exp(gauss(random) ** 3 / f32(2)), count, f32(0), f32(0))

    ratio = f32(0)
    if kind != DEATH:
        copy(new, old)
        _place(chain, kind >= SHIFT)
        state.look_up_gains(chain.model, new, chain.beam_gains[count])
    # A shift is symmetric. A drawn direction has this density, where the prior's is 1.
    if kind in (BIRTH, JUMP):
        ratio -= log(f32(0.5) + f32(0.5) * new[PROPOSAL_DENSITY])
    if kind in (DEATH, JUMP):
        ratio += log(f32(0.5) + f32(0.5) * old[PROPOSAL_DENSITY])
    if kind >= JUMP:
        moved = gain * old[ENERGY] / new[ENERGY] if keeps_energy else gain
        return Move(p, f32(0), count, moved, ratio)

    # A birth and the death that reverses it have one ratio, with opposite signs.
    others = count if kind == BIRTH else count - 1
    if not others:
        return Move(p, gain, count, f32(0), f32(IMPOSSIBLE))
    birth = chain.prior.log_density[others + 1] - chain.prior.log_density[others]
    share = f32(LEAST_SHARE) + f32(1 - 2 * LEAST_SHARE) * uniform(random)
    q, p_gain, q_gain = count, f32(0), f32(0)
    if kind == BIRTH and keeps_energy:
        p_gain, q_gain = gain * (f32(1) - share), share * gain * old[ENERGY] / new[ENERGY]
    elif kind == BIRTH:
        relative = f32(np.expm1(-np.log(np.float64(share)) / others))
        p_gain, q_gain, share = gain, relative * f32(total), relative / (f32(1) + relative)
    elif keeps_energy:
        while q in (p, count):
            q = pick(random, count)
        added = gain * old[ENERGY] / rays[q, ENERGY]
        q_gain, share = rays[q, GAIN] + added, added / (rays[q, GAIN] + added)
    else:
        share = gain / f32(total)
    # The share is uniform if energy is split, and otherwise Beta(1, others) as in the prior.
    shape = f32(1 if keeps_energy else others)
    birth -= log(shape * share) + shape * log(max(f32(1) - share, f32(LEAST_SHARE)))
    return Move(p, p_gain, q, q_gain, ratio + (birth if kind == BIRTH else -birth))


@inlined
def log_gain_prior_ratio(chain: Chain, move: Move, total: float) -> float:
    """What a move adds to the log prior of the gains, `Σ ln(g/Σg) + ln normal(ln Σg)`."""
    rays, count, prior = chain.rays, chain.ray_count[0], chain.prior
    p_old, q_old = rays[move.p, GAIN], rays[move.q, GAIN] if move.q < count else f32(0)
    after = f32(max(total - p_old - q_old, 0.0)) + move.p_gain + move.q_gain
    grown = int(move.q_gain > 0) - int(q_old > 0) - int(move.p_gain == 0)
    factor = (move.p_gain or f32(1)) / p_old * (move.q_gain or f32(1)) / (q_old or f32(1))
    before, after = log(f32(total)), log(after)
    squares = (before - prior.mean_log_gain) ** 2 - (after - prior.mean_log_gain) ** 2
    ratio = log(factor) + f32(count) * before - f32(count + grown) * after
    return ratio + f32(0.5) * squares / prior.log_gain_deviation**2


@inlined
def _place(chain: Chain, shifted: bool) -> None:
    """Shift the proposed ray along one axis, by a step of any length but mostly short. Or else
    draw its direction: half the time by a data-driven proposal, and otherwise from the prior."""
    ray, random, proposals = chain.rays[chain.ray_count[0]], chain.random, chain.model.proposals
    if shifted:
        first, axis = chain.model.first_row, pick(random, ZERO + AXES)
        axis |= first[axis + 1] == first[axis] + 1  # A line has no z axis, so y takes its turn.
        length = np.exp(-np.sqrt(uniform(random)) * log(f32(first[axis + 1] - first[axis])))
        ray[axis] += length * (f32(2) * uniform(random) - f32(1))
    chosen = pick(random, 2 * len(proposals))
    for axis in range(AXES):
        if shifted:
            value = ray[axis]
        elif chosen < len(proposals):
            value = proposals[chosen, axis]
        else:
            value = uniform(random)
        ray[axis] = min(value - np.floor(value), f32(LAST_QUANTILE))
