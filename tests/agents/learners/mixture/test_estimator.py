import numpy as np
import pytest
from scipy.stats import multivariate_t

from beamscout.agents.learners.gaussian_process.estimator import Kriging
from beamscout.agents.learners.mixture.completion import complete_scan, learn_from_scans
from beamscout.agents.learners.mixture.covariance import LEAST_VARIANCE, component_table
from beamscout.agents.learners.mixture.posterior import Posterior, PosteriorOptions
from beamscout.agents.learners.mixture.prior import MixtureLearner, Prior
from beamscout.core.errors import InputError

GRID = (3, 5)
FREEDOM = PosteriorOptions().freedom


@pytest.fixture(scope="module")
def prior():
    rng = np.random.default_rng(0)
    model = MixtureLearner(components=4, rank=5).learn(rng.gamma(4, size=(60, 15)), GRID, rng)
    return Prior({**model, "rivals": np.ones((2, 1))})


def dense(prior, component):
    """A component's mean and scale matrix, found by slicing the table as the manual says."""
    split = prior.clusters * prior.pairs
    if component < prior.clusters:
        rows = prior.table[:split].reshape(prior.clusters, prior.pairs, -1)[component]
    else:
        ue, bs = divmod(component - prior.clusters, 5)
        rows = prior.table[split:].reshape(5, 9, -1)[2 - ue : 5 - ue, 4 - bs : 9 - bs]
    rows = rows.reshape(15, -1).astype(float)
    return rows[:, 0], rows[:, 2:] @ rows[:, 2:].T + np.diag(rows[:, 1])


def test_the_weights_are_bayes_rule_with_scipys_student_density(prior):
    pairs, levels = np.array([7, 0, 13, 4]), np.array([9.0, 3.0, 6.5, 5.0])
    first = prior.weights(away=0.5)
    posterior = Posterior(prior, first[None])
    for part in (slice(1), slice(1, 4)):
        posterior.add(pairs[part], 10 ** (levels[part] / 10))
    expected = first * [
        multivariate_t(mean[pairs], scale[np.ix_(pairs, pairs)], FREEDOM).pdf(levels)
        for mean, scale in (dense(prior, component) for component in range(len(first)))
    ]
    assert posterior.weights()[0] == pytest.approx(expected / expected.sum(), rel=1e-3)


@pytest.mark.parametrize("component", [1, 11], ids=["a cluster", "a lobe"])
def test_drawn_maps_have_the_moments_of_the_conditional_student_density(prior, component):
    pairs, rest, levels = np.arange(6), np.arange(6, 15), np.array([9.0, 3, 6, 5, 1, 7])
    posterior = Posterior(prior, np.eye(len(prior.starts))[[component]])
    posterior.add(pairs, 10 ** (levels / 10))
    mean, scale = dense(prior, component)
    inverse, error = np.linalg.inv(scale[:6, :6]), levels - mean[:6]
    centre = mean[6:] + scale[6:, :6] @ inverse @ error
    covariance = scale[6:, 6:] - scale[6:, :6] @ inverse @ scale[:6, 6:]
    covariance *= (FREEDOM + error @ inverse @ error) / (FREEDOM + 6 - 2)
    maps, _ = posterior.draw(20_000, 0, np.random.default_rng(1))
    assert posterior.mean_db()[rest] == pytest.approx(centre, abs=1e-3)
    # Five standard errors of a variance from 20,000 draws whose kurtosis is 4.
    assert np.cov(maps[:, rest].T) == pytest.approx(covariance, abs=0.06 * covariance.max())


def test_factors_of_full_rank_give_back_the_covariance():
    rng = np.random.default_rng(2)
    directions, deviation = rng.normal(size=(3, 6)), rng.uniform(1, 2, 6)
    axes = [0.5 ** np.abs(np.subtract.outer(*[np.arange(size)] * 2)) for size in (2, 3)]
    table = component_table(np.zeros(6), directions, deviation, axes, 6, rng)
    expected = directions.T @ directions + np.outer(deviation, deviation) * np.kron(*axes)
    found = table[:, 2:] @ table[:, 2:].T + np.diag(table[:, 1] - LEAST_VARIANCE)
    assert found == pytest.approx(expected, abs=1e-3)


def test_other_partial_scans_complete_what_smoothness_cannot():
    rng = np.random.default_rng(3)
    kinds = rng.normal(0, 5, (2, 4, 6))
    scans = 10 ** ((kinds[rng.integers(2, size=48)] + rng.normal(0, 0.3, (48, 4, 6))) / 10)
    shown = np.where(rng.random(scans.shape) < 0.6, scans, np.nan)
    shown[-1] = np.nan
    model = learn_from_scans(shown, rng)

    def error_db(complete):
        return np.std(10 * np.log10([complete(shown[n]) / scans[n] for n in range(10)]))

    def krige(scan):
        read = ~np.isnan(scan)
        return np.where(read, scan, Kriging().complete(np.argwhere(read), scan[read], (4, 6), rng))

    assert error_db(lambda scan: complete_scan(model, scan)) < error_db(krige) / 2
    read = ~np.isnan(shown[0])
    assert (complete_scan(model, shown[0])[read] == shown[0][read]).all()


def test_a_model_whose_arrays_disagree_is_refused_before_compiled_code_reads_it():
    rng = np.random.default_rng(4)
    model = MixtureLearner().learn(rng.random((8, 15)), GRID, rng)
    with pytest.raises(InputError, match="damaged"):
        Prior({**model, "grid": np.array([30, 50])})
