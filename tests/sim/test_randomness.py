"""The keyed streams, and the noise that is drawn from tables."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from beamscout.sim.receiver.independent_noise import noncentral_energies
from beamscout.sim.streams import Purpose, Streams


@pytest.mark.parametrize("seed", [0, 7, 2**32, 2**64 - 1])
@pytest.mark.parametrize("trial", [0, 5, 2**32 - 1, 2**32, 3 * 2**40 + 1])
def test_a_stream_is_numpys_own_for_its_key(seed, trial):
    key = np.random.SeedSequence(seed, spawn_key=(trial, int(Purpose.NOISE), 3))
    expected = np.random.Generator(np.random.SFC64(key)).random(4)
    np.testing.assert_array_equal(Streams(seed, trial, 3)[Purpose.NOISE].random(4), expected)


def energies_at(snr, subcarriers, normal_level, gamma_level):
    """The readings whose two variates lie at these levels of their distributions."""
    upper, lower = np.broadcast_arrays(normal_level, gamma_level)
    words = (upper * 2**32).astype(np.uint64) << 32 | (lower * 2**32).astype(np.uint64)
    rng = SimpleNamespace(bit_generator=SimpleNamespace(random_raw=lambda count: words))
    return noncentral_energies(np.full(len(words), snr), subcarriers, rng)


@pytest.mark.parametrize("subcarriers", [1, 2, 64, 4096])
def test_both_variates_keep_their_laws_far_into_the_tails(subcarriers):
    outer = np.logspace(-8, -3.1, 50)
    levels = np.r_[outer, np.random.default_rng(0).random(5000), 1 - outer]
    # Half a cell in the middle. In the tails, a share of the chance of going further out.
    slack = np.minimum(2.0**-15 + 1e-6, 0.032 * np.minimum(levels, 1 - levels))
    gamma = subcarriers * energies_at(0.0, subcarriers, 0.5, levels)
    found = stats.gamma(subcarriers - 0.5).cdf(gamma)
    # At K = 1, the normal's half cell outweighs the smallest gammas.
    assert np.all(abs(found - levels) <= slack + 1e-4 * (subcarriers == 1))
    amplitude = np.sqrt(energies_at(1e12, subcarriers, levels, 0.5))
    normal = (amplitude - 1e6) * np.sqrt(2 * subcarriers)
    assert np.all(abs(stats.norm.cdf(normal) - levels) <= slack + 1e-4 * stats.norm.pdf(normal))


@pytest.mark.parametrize(("subcarriers", "snr"), [(1, 0.0), (3, 2.0), (64, 0.0), (64, 30.0)])
def test_a_million_readings_are_noncentral_chi_squared(subcarriers, snr):
    count, law = 10**6, stats.ncx2(2 * subcarriers, 2 * subcarriers * snr)
    drawn = noncentral_energies(np.full(count, snr), subcarriers, np.random.default_rng(1))
    levels = np.r_[1e-4, 1e-3, np.linspace(0.01, 0.99, 99), 1 - 1e-3, 1 - 1e-4]
    seen = np.bincount(np.searchsorted(law.ppf(levels), 2 * subcarriers * drawn))
    assert stats.chisquare(seen, count * np.diff(np.r_[0, levels, 1])).pvalue > 1e-3
