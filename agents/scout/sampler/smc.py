"""The posterior over channels, kept as particles by tempered sequential Monte Carlo."""

import numpy as np

from beamscout.agents.scout.compiled import f32, kernel, log, pick, uniform
from beamscout.agents.scout.likelihood import EXPLAINED, EXPONENT, IS_NEW
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.prior import GAIN, IMPOSSIBLE, Particles, draw, prior_for
from beamscout.agents.scout.sampler import chain as state
from beamscout.agents.scout.sampler import moves as jumps
from beamscout.agents.scout.sampler.chain import ZERO, Chain, Move
from beamscout.core.types import Floats, Ints

STEPS = np.geomspace(1, 1e-3, 16, dtype=np.float32)
"""The shares of the remaining exponent that a stage may add."""
NEGLIGIBLE = -30.0
"""A log weight or a log acceptance ratio that counts as minus infinity."""


class Posterior:
    """Equally weighted samples of the channel `x`, given the readings so far.

    New readings enter in stages, as the exponent `β` rises from 0 to 1 in

        π_β(x) ∝ prior(x) · likelihood(earlier readings | x) · likelihood(new readings | x)^β

    Each stage raises `β` as far as the effective sample size allows, and at least doubles it. It
    then resamples a few particles, and runs a Markov chain that targets `π_β` from each. States
    along those chains are the next particles, as in Dau and Chopin's waste-free sequential Monte
    Carlo (arXiv:2011.02328).
    """

    def __init__(self, measurements: Measurements) -> None:
        self.measurements, self.rng = measurements, measurements.task.rng
        self.parameters = parameters = measurements.parameters
        self.prior = prior_for(measurements.task.subcarriers, parameters)
        size = parameters.chains * parameters.states
        self.particles = draw(self.prior, parameters, size, self.rng)
        self._spare, self._fits = Particles.empty(size, parameters.max_rays), np.zeros(size, f32)

    def update(self) -> None:
        """Condition on the latest round's readings."""
        parameters, rng, fits = self.parameters, self.rng, self._fits
        chain = Chain.empty(self.measurements.likelihood(), self.prior, rng)
        exponents, is_new = chain.model.fields[EXPONENT], chain.model.fields[IS_NEW] > 0
        axes = max(int((self.measurements.tables.cells > 1).sum()), 2)
        self._run(np.arange(len(fits)), chain, 0)
        reached = 0.0
        while reached < 1:
            left, logs = 1 - reached, fits - fits.max()
            weights = np.exp(np.maximum(STEPS[:, None] * left * logs, NEGLIGIBLE))
            effective = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1) / len(fits)
            allowed = STEPS[effective >= parameters.least_effective].max(initial=STEPS[-1])
            step = min(max(left * float(allowed), reached), left)
            exponents[is_new] = reached = reached + step if step < left else 1.0

            angles = axes * self.particles.counts.mean()
            power = min(parameters.exact_angles / angles, 1)
            below = np.cumsum(np.exp(power * step * logs))
            strata = (rng.permutation(parameters.chains) + rng.random()) / parameters.chains
            chosen = np.searchsorted(below[:-1], strata * below[-1])
            self._run(chosen, chain, round(parameters.moves * angles) or 1)

    def _run(self, chosen: Ints, chain: Chain, moves: int) -> None:
        chain.model.fields[EXPLAINED] = 0
        run_chains(self.particles, chosen, self._spare, self._fits, chain, moves)
        self.particles, self._spare = self._spare, self.particles


@kernel
def run_chains(
    ancestors: Particles, chosen: Ints, into: Particles, fits: Floats, chain: Chain, moves: int
) -> None:
    """Run a chain from each chosen ancestor, and fill `into` with states `moves` moves apart.

    The last move before each state proposes a nuisance parameter from its prior. `fits` gets each
    state's log-likelihood of the new readings.
    """
    rays, nuisance, random, ranges = chain.rays, chain.nuisance, chain.random, chain.prior[1]
    for n in range(len(chosen)):
        state.load(chain, ancestors, chosen[n])
        current, fit, total, i, due = f32(IMPOSSIBLE), f32(0), 0.0, n, moves
        # Step 0 changes nothing, and only finds the likelihood.
        for step in range(1 + moves * len(fits) // len(chosen)):
            is_last, k, ratio = step == due, pick(random, len(nuisance)), f32(0)
            old, move = nuisance[k], Move(ZERO, rays[0, GAIN], chain.ray_count[0], ratio, ratio)
            if step and is_last:
                drawn = uniform(random)
                nuisance[k] = np.exp(ranges[k, 0] + (ranges[k, 1] - ranges[k, 0]) * drawn)
            elif step:
                move = jumps.propose(chain, total)
                ratio = move.log_ratio + jumps.log_gain_prior_ratio(chain, move, total)
            changed = new_fit = f32(IMPOSSIBLE)
            if ratio > NEGLIGIBLE:
                changed, new_fit = state.log_likelihood_after(chain, move)
            if ratio + changed - current > log(f32(1) - uniform(random)):
                state.apply(chain, move)
                current, fit, total = changed, new_fit, 0.0
                for p in range(chain.ray_count[0]):
                    total += rays[p, GAIN]
            else:
                nuisance[k] = old
            if is_last:
                # The chains are interleaved, so that any run of particles is a sample of them all.
                state.save(chain, into, i)
                fits[i], i, due = fit, i + len(chosen), due + moves
