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


@pytest.mark.parametrize("trial", [255, 256, 2**32 + 257])
def test_a_stream_spawns_numpys_own_children(trial):
    key = np.random.SeedSequence(9, spawn_key=(trial, int(Purpose.AGENT), 0))
    expected, found = np.random.Generator(np.random.SFC64(key)), Streams(9, trial)[Purpose.AGENT]
    assert found.random() == expected.random()
    for _ in range(2):
        assert found.spawn(2)[1].random() == expected.spawn(2)[1].random()


@pytest.mark.parametrize("subcarriers", [8, 64, 4096])
def test_noise_is_marsaglia_and_tsangs_from_numpys_uniforms_however_it_is_split(subcarriers):
    streams, count, d = Streams(4, 1), 200_001, subcarriers - 5 / 6
    first, second, chance = streams[Purpose.NOISE].random((count, 3), np.float32).T
    normal = np.sqrt(-2 * np.log(1.0 - first.astype(float))) * np.exp(2j * np.pi * second)
    cube = (1 + normal.real / np.sqrt(9 * d)) ** 3
    gamma = d * cube
    refused = np.log(chance) > normal.real**2 / 2 + d - gamma + d * np.log(cube)
    gamma[refused] = streams[Purpose.NOISE_REDRAWS].standard_gamma(d + 1 / 3, refused.sum())
    streams, parts = Streams(4, 1), np.split(np.zeros(count), [3, 4, 9, 1500, 1501, 90_000])
    found = np.concatenate([noncentral_energies(part, subcarriers, streams) for part in parts])
    expected = (normal.imag**2 / 2 + gamma) / subcarriers
    np.testing.assert_allclose(found, expected, rtol=1e-5)
