import numpy as np
import pytest
from scipy import stats

from beamscout.agents.scout.likelihood import AMPLITUDE, FLOOR, FREEDOM, LEAKAGE
from beamscout.agents.scout.planner.sweep import sweep
from beamscout.agents.scout.prior import GAIN, Particles, count_probabilities, draw, prior_for
from beamscout.agents.scout.sampler.chain import Chain
from beamscout.agents.scout.sampler.smc import Posterior, run_chains
from beamscout.agents.scout.slots import direct_slot
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook

from .links import DEFAULTS, LINE, PANEL, measurements_of, sound

MOST_RAYS = DEFAULTS.max_rays


def gains_of(particles):
    return np.where(np.arange(MOST_RAYS) < particles.counts[:, None], particles.rays[..., GAIN], 0)


def summary(particles):
    rays, gains = particles.counts, gains_of(particles)
    total = gains.sum(axis=1)
    angle = (gains * np.cos(2 * np.pi * particles.rays[..., 3])).sum(axis=1) / total
    return np.array([rays, rays == 1, np.log(total), gains.max(axis=1) / total, angle])


def test_the_moves_leave_the_prior_as_it_is_when_the_readings_exponent_is_zero():
    measurements, prior, size = measurements_of(PANEL, LINE), prior_for(64, DEFAULTS), 4000
    # A strong reading makes the proposals and the energies far from uniform, which the moves'
    # acceptance ratios must allow for.
    sound(measurements, sweep(measurements, 1, "flat"), lambda _: np.array([[9.0, 1, 1, 1]]))
    rng = measurements.task.rng
    chain = Chain.empty(measurements.likelihood(), prior, rng)
    before, after = draw(prior, DEFAULTS, size, rng), Particles.empty(size, MOST_RAYS)
    run_chains(before, np.arange(size), after, np.zeros(size, np.float32), chain, 300)

    assert np.mean(before.counts != after.counts) > 0.5
    before, after = summary(before), summary(after)
    errors = before.std(axis=1) * np.sqrt(2 / size)
    assert np.all(np.abs(after.mean(axis=1) - before.mean(axis=1)) < 4 * errors)


# A problem small enough to enumerate: one UE antenna, three BS antennas, six readings, at most two
# rays and known nuisance parameters.
BS = AntennaArray(1, 3)
ENDS = Codebook.dft(AntennaArray(1, 1)), Codebook.dft(BS, (1, 6))
CELLS, COHERENCE, PATTERN_ERROR = 48, 0.3, 0.01
ROUNDS = np.array([[0, 2, 4], [1, 3, 5]])
MEAN_LOG_GAIN, SD_LOG_GAIN = np.log(10**-1.0), np.log(10**1.1)


def beam_gains(weights, cosines):
    return 3 * np.abs(weights.conj() @ BS.steering(cosines).T) ** 2


def features(rays, gains, cosines):
    """What is compared. The last axis of `gains` and of `cosines` is the two rays."""
    total = gains.sum(axis=-1)
    direction = (gains * np.exp(1j * np.pi * cosines)).sum(axis=-1) / total
    shape = [gains.max(axis=-1) / total, direction.real, direction.imag]
    return np.broadcast_arrays(rays == 1, np.log(total), np.log(total) ** 2, *shape)


def sampled(truth, seed):
    """The features' means after two rounds of `Posterior.update`, and the readings behind them."""
    measurements = measurements_of(*ENDS, chains=3, seed=seed)
    rng = measurements.task.rng
    posterior, log_density = Posterior(measurements), prior_for(64, DEFAULTS).log_density
    log_density = np.where(np.arange(MOST_RAYS + 2) <= 2, log_density, np.float32(-1e9))
    known = np.log([COHERENCE, PATTERN_ERROR], dtype=np.float32)
    posterior.prior = posterior.prior._replace(
        log_density=log_density, nuisance_range=np.column_stack([known, known])
    )
    drawn = draw(posterior.prior, DEFAULTS, 8000, rng)
    kept = rng.choice(np.flatnonzero(drawn.counts <= 2), len(posterior.particles.rays))
    posterior.particles = Particles(*(field[kept] for field in drawn))
    for pairs in ROUNDS:
        slots = direct_slot(measurements.task, pairs)
        sound(measurements, slots, lambda p: 1 + beam_gains(p.bs, [*truth]) @ [*truth.values()])
        posterior.update()

    particles = posterior.particles
    quantiles = np.where(particles.counts[:, None] > [0, 1], particles.rays[:, :2, 3], 0)
    cosines = 2 * measurements.tables.cell_at[3, (quantiles * 4 * CELLS).astype(int)] / CELLS
    found = features(particles.counts, gains_of(particles)[:, :2], cosines)
    return np.mean(found, axis=1), measurements.fields[:, :6]


def enumerated(truth, fields):
    """The features' exact means, by summing over both rays' cells, the total gain and its split."""
    # The azimuth is uniform.
    quantiles = (np.arange(4 * CELLS) + 0.5) / (4 * CELLS)
    in_cell = np.eye(CELLS)[np.rint(-np.cos(np.pi * quantiles) * CELLS / 2).astype(int) % CELLS]
    apart = np.outer(in_cell.mean(axis=0), in_cell.mean(axis=0))
    cosines = 2 * np.stack(np.indices((CELLS, CELLS)), axis=-1)[:, :, None, None] / CELLS
    weights = ENDS[1].weights[[0, 2, 4, 1, 3, 5]]
    through = beam_gains(weights, cosines.ravel()).reshape(6, *cosines.shape)
    log_totals = np.log(sum(truth.values())) + np.linspace(-3, 1.5, 46)[:, None]

    sums, counts = 0, count_probabilities(DEFAULTS)
    shares = (np.arange(12) + 0.5) / 24  # By symmetry, the first ray may be the weaker one.
    for rays, splits in [(1, np.zeros(1)), (2, shares)]:
        gains = np.exp(log_totals)[..., None] * np.column_stack([splits, 1 - splits])
        logs = stats.norm.logpdf(log_totals, MEAN_LOG_GAIN, SD_LOG_GAIN) - np.log(len(splits))
        for reading, gain in zip(fields.T.astype(float), through, strict=True):
            one, other = gains[..., 0] * gain[..., 0], gains[..., 1] * gain[..., 1]
            energy = 1 + one + other
            variance = ((2 * energy - 1) / 64 + 2 * COHERENCE * one * other) / (4 * energy)
            square = variance + reading[FLOOR] + PATTERN_ERROR * reading[LEAKAGE]
            t = (reading[AMPLITUDE] - np.sqrt(energy - variance)) ** 2 / square
            freedom = reading[FREEDOM]
            logs = logs - (np.log(square) + (freedom + 1) * np.log1p(t / freedom)) / 2
        mass = counts[rays] * apart[:, :, None, None] * np.exp(logs)
        found = features(rays, gains, cosines)
        sums += np.array([mass.sum(), *((mass * feature).sum() for feature in found)])
    return sums[1:] / sums[0]


@pytest.mark.parametrize("truth", [{0.3: 0.4}, {-0.5: 1.0, 0.1: 0.3}], ids=["one ray", "two rays"])
def test_the_particles_follow_the_exact_posterior_of_a_small_array(truth):
    runs, fields = zip(*(sampled(truth, seed) for seed in range(40)), strict=True)
    exact = enumerated(truth, fields[0])
    # The runs are independent. The 0.005 is the bias that 300 runs show: the data-driven proposals
    # are drawn on a coarser grid of directions than the one that gives their density.
    errors = np.std(runs, axis=0) / np.sqrt(len(runs))
    assert np.all(np.abs(np.mean(runs, axis=0) - exact) < 4 * errors + 0.005)
    assert errors.max() < 0.02
