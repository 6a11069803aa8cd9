import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from beamscout.agents.learners.energy_sbl.beam_patterns import patterns_of
from beamscout.agents.learners.energy_sbl.curved_patterns import curved_patterns_of
from beamscout.agents.learners.energy_sbl.energies import Energies, Tolerance
from beamscout.agents.learners.energy_sbl.path_posterior import locate
from beamscout.agents.measurement.direction_prior import azimuth_weight
from beamscout.agents.measurement.noise import Noise
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook

CODEBOOKS = {
    "linear": Codebook.dft(AntennaArray(1, 24)),
    "one element": Codebook.dft(AntennaArray(1, 1)),
    "column": Codebook.dft(AntennaArray(7, 1)),
    "planar": Codebook.dft(AntennaArray(4, 6)),
    "oversampled, close": Codebook.dft(AntennaArray(3, 8, spacing=0.3), (6, 20)),
    "grating lobes": Codebook.dft(AntennaArray(1, 9, spacing=1.3)),
    "quantised": Codebook.dft(AntennaArray(2, 8)).quantised(2),
}


def one_path(beams, y, snr, rng, share=0.3):
    codebook = Codebook.dft(AntennaArray(1, beams))
    truth = snr * np.outer(codebook.response([y[0]]) ** 2, codebook.response([y[1]]) ** 2)
    pairs = np.argwhere((rng.random(truth.shape) < share) & (truth < truth.max()))
    rse = rng.noncentral_chisquare(128, 128 * truth[tuple(pairs.T)]) / 128
    return Energies.of(codebook, codebook, pairs, rse, Noise(1.0, 64)), truth


@pytest.mark.parametrize("name", CODEBOOKS)
def test_gains_are_the_literal_inner_products(name):
    codebook = CODEBOOKS[name]
    array = codebook.array
    bins = np.random.default_rng(0).uniform(0, 8, (2, 30))
    bins[:, :5] = np.arange(5)  # Straight at a beam, where the closed form is 0/0.
    z, y = bins / (np.array([[array.rows], [array.columns]]) * array.spacing) - 1
    literal = np.abs(codebook.weights.conj() @ array.steering(y, z).T) ** 2
    np.testing.assert_allclose(patterns_of(codebook).gains(bins), literal, atol=1e-6)


@pytest.mark.parametrize(
    "codebook",
    [
        Codebook.dft(AntennaArray(1, 128)),
        Codebook.dft(AntennaArray(1, 127), (1, 200)),
        Codebook.dft(AntennaArray(1, 128, spacing=0.4)),
        Codebook.dft(AntennaArray(1, 128)).focused([500, 1e6]),
    ],
    ids=["dft", "oversampled", "close", "focused"],
)
def test_curved_gains_are_those_of_each_elements_distance_from_a_source(codebook):
    array, y, wavelengths = codebook.array, 0.2, 500
    distances = np.linalg.norm(
        wavelengths * np.array([np.sqrt(1 - y**2), y, 0]) - array.positions, axis=1
    )
    literal = np.abs(codebook.weights.conj() @ np.exp(-2j * np.pi * distances)) ** 2
    length = array.columns * array.spacing
    span = length**2 * (1 - y**2) / wavelengths
    cell = np.array([[2 * np.log2(1 + span) - 0.5], [(y + 1) * length]])
    gains = curved_patterns_of(patterns_of(codebook)).gains(cell)[:, 0] * array.columns
    # The model leaves out the cubic term, which is at most 0.08 rad here.
    assert np.linalg.norm(gains - literal) < 0.08 * np.linalg.norm(literal)


@pytest.mark.parametrize("name", CODEBOOKS)
def test_splitting_cells_keeps_the_prior(name):
    cells = patterns_of(CODEBOOKS[name]).everywhere(2000)
    assert np.exp(cells.log_prior).sum() == pytest.approx(1, abs=1e-4)


def test_dropped_cells_pass_their_prior_to_those_kept():
    cells = patterns_of(Codebook.dft(AntennaArray(1, 1024))).everywhere(200)
    assert len(cells.squares) == 200
    assert np.exp(cells.log_prior).sum() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("name", CODEBOOKS)
def test_cells_around_a_beam_hold_its_peak(name):
    codebook = CODEBOOKS[name]
    patterns, beam = patterns_of(codebook), 2 * codebook.size // 3
    peak = patterns.everywhere(4000).gains[beam].max()
    assert patterns.around(beam, 1).gains[beam].max() > 0.85 * peak


def test_the_prior_is_half_flat_and_half_that_of_a_uniform_azimuth():
    y = np.sin(np.random.default_rng(0).uniform(-np.pi, np.pi, 400_000))
    seen = np.bincount(np.rint((y + 1) * 8).astype(int) % 16) * 16 / len(y)
    weight = azimuth_weight(np.arange(16) / 8 - 1, 1 / 8, 0.5)
    np.testing.assert_allclose(weight, (1 + seen) / 2, rtol=0.02)


def test_weights_are_the_inverse_variance_of_a_reading():
    rng = np.random.default_rng(1)
    codebook, snr = CODEBOOKS["one element"], np.array([0.0, 0.5, 40.0])
    drawn = 3 * rng.noncentral_chisquare(32, 32 * snr, (100_000, 3)) / 32
    energies = Energies.of(codebook, codebook, np.zeros((3, 2), int), 3 * (1 + snr), Noise(3, 16))
    weights = energies.weights(Tolerance(0, 0, 0), np.zeros(3), snr)
    np.testing.assert_allclose(1 / weights, (drawn / 3).var(axis=0), rtol=0.02)


def test_odds_are_the_gaussian_evidence_maximised_over_each_prior_variance():
    energies, _ = one_path(8, (0.3, -0.4), 3.0, np.random.default_rng(2))
    anchor, nothing = int(energies.snr.argmax()), np.zeros(len(energies.snr))
    ue, bs = energies.cells_around(anchor, 1.0, detail=0.15)
    weights = energies.weights(Tolerance(0.1, 0, 0), nothing)

    def log_likelihood(pattern, variance):
        covariance = np.diag(1 / weights) + variance * np.outer(pattern, pattern)
        fit = energies.snr @ np.linalg.solve(covariance, energies.snr)
        return -(np.linalg.slogdet(covariance)[1] + fit) / 2

    def evidence(pattern):
        strength = pattern @ (weights * energies.snr) / (pattern @ (weights * pattern))
        if strength <= 0:
            return 0.0
        best = minimize_scalar(lambda x: -log_likelihood(pattern, np.exp(x)), bounds=(-20, 30))
        return -best.fun - log_likelihood(pattern, 0) - 0.7 * np.log(max(strength, 1))

    odds = [
        evidence(f[energies.ue].astype(float) * w[energies.bs]) + ue_prior + bs_prior
        for f, ue_prior in zip(ue.gains.T, ue.log_prior, strict=True)
        for w, bs_prior in zip(bs.gains.T, bs.log_prior, strict=True)
    ]
    path = locate(energies, ue, bs, nothing, weights, zooms=0, decay=0.7)
    assert path.log_odds == pytest.approx(np.logaddexp.reduce(odds), abs=0.01)
    np.testing.assert_allclose(
        path.chance.ravel(), np.exp(np.array(odds) - path.log_odds), atol=0.01
    )


def test_a_path_is_located_from_its_sidelobes():
    energies, truth = one_path(32, (0.27, -0.52), 5000.0, np.random.default_rng(3))
    nothing = np.zeros(len(energies.snr))
    assert energies.best < 0.7 * truth.max()
    cells = energies.cells_around(int(energies.snr.argmax()), 3.0)
    path = locate(energies, *cells, nothing, energies.weights(Tolerance(0.05, 0, 0), nothing))
    assert path.peak[:2] == divmod(truth.argmax(), 32)
    assert path.peak.snr == pytest.approx(truth.max(), rel=0.15)


def test_an_unknown_noise_is_read_off_the_weak_readings():
    rse = 2e-9 * np.random.default_rng(4).chisquare(128, 5000) / 128
    rse[:100] *= 1000
    noise = Noise(0, 1).completed(rse)
    assert noise.power == pytest.approx(2e-9, rel=0.03)
    assert noise.looks == pytest.approx(64, rel=0.4)
