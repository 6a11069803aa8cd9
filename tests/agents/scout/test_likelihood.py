import numpy as np
import pytest
from scipy import stats

from beamscout.agents.scout import likelihood
from beamscout.agents.scout.compiled import log
from beamscout.agents.scout.slots import shaped_slot

from .links import DEFAULTS, LINE, PANEL, measurements_of, patterns, sound


def test_the_fast_logarithm_is_the_logarithm():
    values = np.geomspace(1e-20, 1e20, 999, dtype=np.float32)
    assert [log(value) for value in values] == pytest.approx(np.log(values), abs=1e-4)


@pytest.mark.parametrize("phase_bits", [None, 2])
def test_the_recorded_patterns_are_those_of_the_weights_sent(phase_bits):
    measurements = measurements_of(LINE, PANEL, phase_bits)
    slot = np.array([[0] * 6, [1, 5] + [100] * 4, [0, 2] + [9] * 4, [1, 3, 0, 20, 40, 60]])
    weights = sound(measurements, shaped_slot(measurements.task, slot)).bs[0]
    _, _, along_z, along_y = patterns(measurements)
    for z, y in [(0, 0), (11, 70), (40, 33)]:
        steering = PANEL.array.steering(2 * y / 80, 2 * z / 48)
        gains = 15 * np.abs(weights.conj() @ steering) ** 2
        assert along_z[:, z] * along_y[:, y] == pytest.approx(gains, abs=1e-4)


def density(roots, snrs, subcarriers, coherence):
    """The model's probabilities of evenly spaced roots of a reading, for rays of these SNRs."""
    fields = np.zeros((likelihood.FREEDOM + 1, len(roots)))
    fields[likelihood.AMPLITUDE], fields[likelihood.FREEDOM] = roots, DEFAULTS.freedom_weak
    channel = 1 / subcarriers, coherence, 0
    sums = sum(snrs), sum(np.square(snrs))
    logs = [likelihood.log_likelihood(fields, m, *sums, channel) for m in range(len(roots))]
    return np.exp(logs) / np.exp(logs).sum()


@pytest.mark.parametrize(("snr", "subcarriers"), [(0, 64), (0.5, 64), (30, 64), (10, 4)])
def test_a_lone_rays_likelihood_follows_the_noncentral_chi_square(snr, subcarriers):
    exact = stats.ncx2(2 * subcarriers, 2 * subcarriers * snr + 1e-9, scale=0.5 / subcarriers)
    roots = np.linspace(*np.sqrt(exact.ppf([1e-6, 1 - 1e-6])), 200)
    truth = exact.pdf(roots**2) * roots
    assert np.abs(density(roots, [snr], subcarriers, 1) - truth / truth.sum()).sum() < 0.04


def test_the_likelihood_of_several_rays_follows_simulated_fading():
    rng, snrs, shape = np.random.default_rng(0), [30, 10, 5], (20_000, 16)
    signal = np.exp(2j * np.pi * rng.random((*shape, 3))) @ np.sqrt(snrs)
    noise = rng.normal(0, 0.5**0.5, (*shape, 2)) @ [1, 1j]
    simulated = np.sqrt(np.mean(np.abs(signal + noise) ** 2, axis=1))
    roots = np.linspace(3, 11, 400)
    below = np.searchsorted(np.sort(simulated), roots + 0.01) / len(simulated)
    assert np.abs(np.cumsum(density(roots, snrs, 16, 1 / 16)) - below).max() < 0.02
