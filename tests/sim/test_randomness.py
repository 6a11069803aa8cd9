"""The keyed streams, and the noise that is drawn from them."""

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


@pytest.mark.parametrize(("subcarriers", "snr"), [(1, 0.0), (3, 2.0), (64, 0.0), (64, 30.0)])
def test_a_million_readings_are_noncentral_chi_squared(subcarriers, snr):
    count, law = 10**6, stats.ncx2(2 * subcarriers, 2 * subcarriers * snr)
    drawn = noncentral_energies(np.full(count, snr), subcarriers, Streams(1, 0))
    levels = np.r_[1e-4, 1e-3, np.linspace(0.01, 0.99, 99), 1 - 1e-3, 1 - 1e-4]
    seen = np.bincount(np.searchsorted(law.ppf(levels), 2 * subcarriers * drawn))
    assert stats.chisquare(seen, count * np.diff(np.r_[0, levels, 1])).pvalue > 1e-3


def test_a_seed_gives_the_noise_that_it_gave_in_the_first_release():
    drawn = [noncentral_energies(np.array([0.0, 1, 10]), k, Streams(1, 2)) for k in (1, 64)]
    np.testing.assert_allclose(
        drawn, [[1.50781, 4.4689, 4.83444], [0.99216, 2.10004, 11.15055]], atol=1e-5
    )
