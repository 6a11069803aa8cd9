"""The state of one Markov chain. Running sums let a move cost one pass over the readings."""

from typing import Any, NamedTuple

import numpy as np

from beamscout.agents.scout import likelihood as row
from beamscout.agents.scout import prior as column
from beamscout.agents.scout.compiled import copy, f32, inlined, new_state
from beamscout.agents.scout.likelihood import Likelihood, log_likelihood
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.agents.scout.prior import GAIN, NUISANCES, RAY_FIELDS, Particles, Prior
from beamscout.core.types import Floats, Ints

ENERGY, PROPOSAL_DENSITY, CHAIN_FIELDS = range(RAY_FIELDS, RAY_FIELDS + 3)
"""Two more columns of a ray: the energy that the readings receive from it per unit of its gain,
weighted by their precisions, and the density of the data-driven proposals in its direction."""
ZERO: Any = np.int64(0)
"""For a `Move`'s integers. Numba would give a move that holds a literal 0 a type of its own."""


class Chain(NamedTuple):
    """One particle while it is being moved, and the distribution that it samples."""

    model: Likelihood
    prior: Prior
    random: Ints
    """The state of the random numbers."""
    ray_count: Ints
    """The number of rays, (1,)."""
    rays: Floats
    """(most rays + 1, CHAIN_FIELDS). The row after the last ray holds the *proposed ray*."""
    nuisance: Floats
    beam_gains: Floats
    """Each reading's gain `F·W` towards each ray, (most rays + 1, readings)."""
    sums: Floats
    """`Σ s_p` and `Σ s_p²`, (2, readings)."""

    @classmethod
    def empty(cls, model: Likelihood, prior: Prior, rng: np.random.Generator) -> "Chain":
        rows, count = len(prior.log_density) - 1, np.zeros(1, np.int64)
        shapes = (rows, CHAIN_FIELDS), NUISANCES, (rows, model.padded), (2, model.padded)
        return cls(model, prior, new_state(rng), count, *(np.zeros(n, f32) for n in shapes))


class Move(NamedTuple):
    """New gains for ray `p` and for one other ray, `q`, which may be the proposed ray.

    A gain of 0 removes ray `p`, or leaves the proposed ray out.
    """

    p: int
    p_gain: float
    q: int
    q_gain: float
    log_ratio: float
    """The log of the acceptance ratio, without the likelihood and the prior of the gains."""


@inlined
def look_up_gains(model: Likelihood, ray: Floats, towards: Floats) -> None:
    """Find every reading's gain towards a ray, and the ray's two columns that follow from them."""
    gains, fields, at, first = model.gains, model.fields, model.cell_at, model.first_row
    a, b = first[0] + cell_of(at, ray, ZERO), first[1] + cell_of(at, ray, ZERO + 1)
    c, d = first[2] + cell_of(at, ray, ZERO + 2), first[3] + cell_of(at, ray, ZERO + 3)
    energy, density = f32(1e-9), f32(0)
    for m in range(len(towards)):
        towards[m] = gain = gains[a, m] * gains[b, m] * gains[c, m] * gains[d, m]
        energy += gain * fields[row.PRECISION, m] * fields[row.EXPONENT, m]
        density += gain * fields[row.PROPOSAL, m]
    ray[ENERGY], ray[PROPOSAL_DENSITY] = energy, density


@inlined
def cell_of(cell_at: Ints, ray: Floats, axis: int) -> int:
    """The cell in which a ray lies on one axis."""
    return cell_at[axis, np.uint32(ray[axis] * f32(cell_at.shape[1]))]


@inlined
def log_likelihood_after(chain: Chain, move: Move) -> tuple[float, float]:
    """After a move: the tempered log-likelihood of all the readings, and that of the new ones."""
    fields, sums, thermal = chain.model.fields, chain.sums, chain.model.thermal
    at_p, at_q = chain.beam_gains[move.p], chain.beam_gains[move.q]
    p_old = chain.rays[move.p, GAIN]
    q_old = chain.rays[move.q, GAIN] if move.q < chain.ray_count[0] else f32(0)
    p_squares, q_squares = move.p_gain**2 - p_old**2, move.q_gain**2 - q_old**2
    coherence, error = chain.nuisance[column.COHERENCE], chain.nuisance[column.PATTERN_ERROR]
    tempered = new = f32(0)
    for m in range(len(at_p)):
        a, b = at_p[m], at_q[m]
        snr = sums[0, m] + (move.p_gain - p_old) * a + (move.q_gain - q_old) * b
        squares = sums[1, m] + p_squares * a * a + q_squares * b * b
        fit = log_likelihood(fields, m, snr, squares, (thermal, coherence, error))
        tempered, new = tempered + fields[row.EXPONENT, m] * fit, new + fields[row.IS_NEW, m] * fit
    return tempered, new


@inlined
def apply(chain: Chain, move: Move) -> None:
    """Make a move that has been accepted."""
    rays, gains, count = chain.rays, chain.beam_gains, chain.ray_count[0]
    rays[count, GAIN] = 0
    _change_gain(chain.sums, gains[move.p], rays[move.p], move.p_gain)
    _change_gain(chain.sums, gains[move.q], rays[move.q], move.q_gain)
    count += rays[count, GAIN] > 0
    if move.p_gain == 0:
        count -= 1
        copy(rays[move.p], rays[count])
        copy(gains[move.p], gains[count])
    chain.ray_count[0] = count


@inlined
def load(chain: Chain, particles: Particles, i: int) -> None:
    """Start the chain at particle `i`."""
    chain.ray_count[0] = particles.counts[i]
    copy(chain.nuisance, particles.nuisance[i])
    chain.sums[:] = 0
    for p in range(chain.ray_count[0]):
        ray, towards = chain.rays[p], chain.beam_gains[p]
        copy(ray, particles.rays[i, p])
        look_up_gains(chain.model, ray, towards)
        ray[GAIN] = 0
        _change_gain(chain.sums, towards, ray, particles.rays[i, p, GAIN])


@inlined
def save(chain: Chain, particles: Particles, i: int) -> None:
    """Store the chain's state as particle `i`, with its rays in order of gain."""
    particles.counts[i] = chain.ray_count[0]
    copy(particles.nuisance[i], chain.nuisance)
    fields, snr = chain.model.fields, chain.sums[0]
    for p in range(chain.ray_count[0]):
        rank, gain, deflection = 0, chain.rays[p, GAIN], f32(0)
        for q in range(chain.ray_count[0]):
            rank += (chain.rays[q, GAIN] > gain) | ((chain.rays[q, GAIN] == gain) & (q < p))
        for m in range(len(snr)):
            own = gain * chain.beam_gains[p, m]
            # This is about the square of what the ray adds to the reading's root.
            change = own * own / (f32(4) * (f32(1) + snr[m]) - f32(2) * own)
            deflection += change * fields[row.PRECISION, m]
        chain.rays[p, column.IS_DETECTED] = is_detected = deflection > chain.model.detectable
        for m in range(len(snr) if is_detected else 0):
            fields[row.EXPLAINED, m] += gain / f32(len(particles.rays)) * chain.beam_gains[p, m]
        copy(particles.rays[i, rank], chain.rays[p])
        for axis in range(AXES):
            particles.cells[i, rank, axis] = cell_of(chain.model.cell_at, chain.rays[p], axis)


@inlined
def _change_gain(sums: Floats, towards: Floats, ray: Floats, new: float) -> None:
    old, ray[GAIN] = ray[GAIN], new
    for m in range(len(towards)):
        sums[0, m] += (new - old) * towards[m]
        sums[1, m] += (new * new - old * old) * towards[m] * towards[m]
