"""The posterior over channels, kept by tempered sequential Monte Carlo.

New readings enter by degrees. At each stage a few particles are resampled, each starts a Metropolis
chain, and states along the chains are the next particles.
"""

import numpy as np
from numpy.random import Generator

from beamscout.agents.shaped.scouting.atlas import Atlas
from beamscout.agents.shaped.scouting.clusters import accepts, cohesion, regroup
from beamscout.agents.shaped.scouting.evidence import LANES, POWER, Evidence, log_likelihood
from beamscout.agents.shaped.scouting.kernels import f32, inlined, kernel
from beamscout.agents.shaped.scouting.moves import gain_odds, propose
from beamscout.agents.shaped.scouting.prior import GAIN, TRAITS, UE_SPREAD, Particles, Prior, draw
from beamscout.agents.shaped.scouting.walker import (
    Walker,
    commit,
    fit,
    load,
    rows_of,
    save,
    standstill,
)
from beamscout.core.types import Floats, Ints

CHAINS, STATES = 128, 4
MOVES_PER_CUBED_AXES, MOVES_PER_RAY = 1.15, 3.8
"""Between two states of a chain. A planar link's four angles take far longer to explore."""
QUICK_READINGS, MOVES_PER_READING, MOST_LATE_MOVES = 48, 0.5, 20
"""A longer search adds moves: the places where a ray may still hide are small and hard to hit."""
UNSURPRISED_EFFORT, INTERIM_EFFORT, BATCH_EFFORT = 0.4, 0.6, 2.0
"""Of those moves: where one stage is enough, short of the last stage, and after a long round."""
LEAST_EFFECTIVE = 0.17
"""The share of the particles that a stage's weights must leave effective."""
MOST_STAGES = 10
STEPS = np.geomspace(1, 1e-3, 16, dtype=np.float32)
EXACT_ANGLES, LENIENCE = 4.4, 0.55
"""With more unknown angles than the first, resampling raises the weights to a power that falls from
1 to the second. Exact weights kill modes that the chains, which do target the posterior, would have
repaired, and the confidence then runs ahead of the hits."""
HOPELESS = -30.0


class Posterior:
    """Equally likely channels, given the readings absorbed so far."""

    def __init__(self, atlas: Atlas, prior: Prior, rng: Generator) -> None:
        self.atlas, self.prior, self.rng = atlas, prior, rng
        self.particles = draw(prior, CHAINS * STATES, rng)
        self._spare = Particles.empty(CHAINS * STATES)
        self._absorbed = 0

    @property
    def unknown_angles(self) -> float:
        """How many angles a particle holds, on average."""
        return float(self.particles.counts[:, 1].mean() * max(self.atlas.axes, 1))

    def absorb(self, evidence: Evidence, count: int) -> None:
        """Take in those of the first `count` readings that are new."""
        first, self._absorbed = self._absorbed, count
        walker = Walker.for_readings(evidence.padded)
        fits = np.empty(CHAINS * STATES, f32)
        left, stage = 1.0, 0
        while left > 0:
            stage += 1
            sums = walker.sums[:, first:count].copy()
            weigh(self.particles, self.atlas, evidence, first, sums, fits)
            fits -= fits.max()
            step = left * (_bearable(left * fits) if stage < MOST_STAGES else 1)
            left -= step
            evidence.fields[POWER, first:count] = 1 - left
            effort = INTERIM_EFFORT if left > 0 else UNSURPRISED_EFFORT if stage == 1 else 1
            effort *= BATCH_EFFORT if count - first > LANES else 1
            self._renew(step * fits, walker, evidence, effort)

    def _moves(self, rays: float) -> float:
        """How many a chain makes between two states, at full effort."""
        late = np.clip(MOVES_PER_READING * (self._absorbed - QUICK_READINGS), 0, MOST_LATE_MOVES)
        return MOVES_PER_CUBED_AXES * max(self.atlas.axes, 2) ** 3 + MOVES_PER_RAY * rays + late

    def _renew(self, fits: Floats, walker: Walker, evidence: Evidence, effort: float) -> None:
        rng, atlas, ancestors = self.rng, self.atlas, self.particles
        lenience = np.clip(EXACT_ANGLES / self.unknown_angles, LENIENCE, 1)
        below = np.cumsum(np.exp(lenience * fits))
        strata = (rng.permutation(CHAINS) + rng.random(CHAINS)) / CHAINS
        chosen = np.searchsorted(below, strata * below[-1])
        moves = round(effort * self._moves(ancestors.counts[chosen, 1].mean()))
        walk(ancestors, chosen, self._spare, walker, atlas, evidence, self.prior, moves, rng)
        self.particles, self._spare = self._spare, ancestors


def _bearable(fits: Floats) -> float:
    """The largest power of these log-likelihoods that leaves enough particles effective."""
    weights = np.exp(np.maximum(STEPS[:, None] * fits, HOPELESS))
    enough = weights.sum(axis=1) ** 2 >= LEAST_EFFECTIVE * len(fits) * (weights**2).sum(axis=1)
    return float(STEPS[enough.argmax() if enough.any() else -1])


@kernel
def weigh(
    particles: Particles, atlas: Atlas, evidence: Evidence, first: int, sums: Floats, fits: Floats
) -> None:
    """Each particle's log-likelihood of the readings from `first` on. `sums` is room for them."""
    gains, readings = evidence.gains, sums.shape[1]
    for i in range(len(fits)):
        for k in range(readings):
            sums[0, k] = sums[1, k] = 0
        for ray in particles.rays[i, : particles.counts[i, 1]]:
            a, b, c, d = rows_of(ray, atlas, evidence)
            for k in range(readings):
                m = np.uint64(first + k)
                snr = ray[GAIN] * gains[a, m] * gains[b, m] * gains[c, m] * gains[d, m]
                sums[0, k] += snr
                sums[1, k] += snr * snr
        total, traits = f32(0), particles.traits[i]
        for k in range(readings):
            total += log_likelihood(evidence, np.uint64(first + k), sums[0, k], sums[1, k], traits)
        fits[i] = total


@kernel
def walk(
    ancestors: Particles,
    chosen: Ints,
    particles: Particles,
    walker: Walker,
    atlas: Atlas,
    evidence: Evidence,
    prior: Prior,
    moves: int,
    rng: Generator,
) -> None:
    """Run a chain from each chosen ancestor, and fill `particles` with states `moves` apart."""
    for chain, ancestor in enumerate(chosen):
        load(walker, ancestors, ancestor, atlas, evidence)
        current = fit(walker, evidence, standstill(walker, 0.0))
        for state in range(len(particles.rays) // len(chosen)):
            for _ in range(moves):
                move = propose(walker, atlas, evidence, prior, rng)
                if move.odds > HOPELESS:
                    changed = fit(walker, evidence, move)
                    if accepts(move.odds + gain_odds(walker, move) + changed - current, rng):
                        commit(walker, move)
                        current = changed
            regroup(walker, atlas, prior, rng)
            current = _redraw(
                walker, atlas, evidence, prior, (chain + state) % TRAITS, current, rng
            )
            # Interleaved, so that any run of particles is a sample of all the chains.
            save(walker, particles, state * len(chosen) + chain)


@inlined
def _redraw(
    walker: Walker,
    atlas: Atlas,
    evidence: Evidence,
    prior: Prior,
    trait: int,
    current: float,
    rng: Generator,
) -> float:
    """Try a trait drawn from its prior. Returns the log-likelihood, which was `current`."""
    old, low, high = walker.traits[trait], prior.trait_range[trait, 0], prior.trait_range[trait, 1]
    before = cohesion(walker, atlas) if trait >= UE_SPREAD else current
    walker.traits[trait] = np.exp(low + (high - low) * rng.random())
    if trait >= UE_SPREAD:
        after, changed = cohesion(walker, atlas), current
    else:
        after = changed = fit(walker, evidence, standstill(walker, 0.0))
    if accepts(after - before, rng):
        return changed
    walker.traits[trait] = old
    return current
