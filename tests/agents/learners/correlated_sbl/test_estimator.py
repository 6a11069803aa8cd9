import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from beamscout.agents.learners.correlated_sbl import CorrelatedSBLEstimator
from beamscout.agents.learners.correlated_sbl.evidence import Evidence, Hyperparameters
from beamscout.agents.learners.correlated_sbl.prior import FAMILIES
from beamscout.core.errors import InputError


def problem(seed, rows=6, atoms=12, snapshots=30, real=False):
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return rng.normal(size=shape) + (0 if real else 1j * rng.normal(size=shape))

    dictionary, signal = normal(rows, atoms), normal(atoms, snapshots) + normal(1, snapshots)
    signal[3:] = 0
    return dictionary, dictionary @ signal + 0.3 * normal(rows, snapshots)


def literal_matrix(family, size, rho):
    gaps = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    return rho ** (gaps if family == "exponential" else np.minimum(gaps, 1))


def literal(dictionary, snapshots, powers, correlation, noise):
    """The cost and the posterior mean, as the model states them."""
    prior = np.sqrt(np.outer(powers, powers)) * correlation
    total = noise * np.eye(len(dictionary)) + dictionary @ prior @ dictionary.conj().T
    whitened = np.linalg.solve(total, snapshots)
    cost = np.linalg.slogdet(total)[1] + np.vdot(snapshots, whitened).real / snapshots.shape[1]
    return cost, prior @ dictionary.conj().T @ whitened


@pytest.mark.parametrize("family", FAMILIES)
def test_correlation_operators_equal_their_matrices(family):
    expected = literal_matrix(family, 7, 0.6)
    np.testing.assert_allclose(FAMILIES[family].matrix(7, 0.6), expected)
    kept = np.isin(np.arange(7), [0, 2, 3, 6])
    restricted = FAMILIES[family].restricted(kept).matrix(4, 0.6)
    np.testing.assert_allclose(restricted, expected[kept][:, kept])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("rows", [6, 20])
def test_gradients_equal_finite_differences(family, rows):
    evidence = Evidence(*problem(0, rows), FAMILIES[family])
    vector = np.append(np.linspace(0.2, 1, 12), [0.4, 0.7])
    point = Hyperparameters(vector[:-2], *vector[-2:])
    at = evidence.at(point)
    gradient = [*evidence.scale_slope(at), evidence.rho_slope(point, at), at.noise_slope]
    numeric = approx_fprime(vector, lambda v: evidence.at(Hyperparameters(v[:-2], *v[-2:])).cost)
    np.testing.assert_allclose(gradient, numeric, atol=1e-4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    rows=st.integers(1, 14),
    atoms=st.integers(1, 10),
    count=st.sampled_from([1, 3, 30]),
    real=st.booleans(),
    family=st.sampled_from(list(FAMILIES)),
    rho=st.sampled_from([None, 0, 0.9]),
    noise_power=st.sampled_from([None, 0.1]),
    solver=st.sampled_from(["fast", "em"]),
    prune=st.sampled_from([0, 0.1]),
)
def test_the_cost_never_rises_and_the_fit_is_the_models(
    seed, rows, atoms, count, real, family, rho, noise_power, solver, prune
):
    dictionary, snapshots = problem(seed, rows, atoms, count, real)
    options = {"rho": rho, "noise_power": noise_power, "solver": solver, "prune": prune}
    estimator = CorrelatedSBLEstimator(correlation=family, max_iterations=15, **options)
    fit = estimator.fit(dictionary, snapshots).result
    assert np.diff(fit.costs).max(initial=0) <= 0
    matrix = literal_matrix(family, atoms, fit.rho)
    cost, mean = literal(dictionary, snapshots, fit.powers, matrix, fit.noise_power)
    assert fit.costs[-1] == pytest.approx(cost, abs=1e-4)
    estimate = estimator.predict(snapshots)
    np.testing.assert_allclose(estimate, mean, atol=1e-4)
    assert np.isrealobj(estimate) == real


def test_em_with_no_correlation_is_textbook_msbl():
    dictionary, snapshots = problem(1)
    dictionary /= np.linalg.norm(dictionary, axis=0)
    snapshots /= np.sqrt(np.mean(np.abs(snapshots) ** 2))
    powers, noise = np.full(12, 0.5), 0.1
    for _ in range(10):
        posterior = np.linalg.inv(dictionary.conj().T @ dictionary / noise + np.diag(1 / powers))
        mean = posterior @ dictionary.conj().T @ snapshots / noise
        powers = posterior.diagonal().real + np.mean(np.abs(mean) ** 2, axis=1)
        spread = np.trace(dictionary @ posterior @ dictionary.conj().T).real
        noise = (np.linalg.norm(snapshots - dictionary @ mean) ** 2 / 30 + spread) / 6
    estimator = CorrelatedSBLEstimator(rho=0, solver="em", max_iterations=10)
    fit = estimator.fit(dictionary, snapshots).result
    np.testing.assert_allclose(fit.powers, powers)
    assert fit.noise_power == pytest.approx(noise)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_em_step_is_thrown_away_on_noisy_data(family):
    estimator = CorrelatedSBLEstimator(correlation=family, solver="em", max_iterations=20)
    assert all(len(estimator.fit(*problem(seed)).result.costs) == 21 for seed in range(10))


def test_both_solvers_reach_one_minimum():
    data = problem(2, rows=8, atoms=3)
    fast, em = (CorrelatedSBLEstimator(solver=name).fit(*data).result for name in ("fast", "em"))
    assert fast.costs[-1] == pytest.approx(em.costs[-1], abs=1e-4)
    np.testing.assert_allclose(fast.powers, em.powers, rtol=0.02)
    assert fast.rho == pytest.approx(em.rho, abs=0.01)
    assert fast.noise_power == pytest.approx(2 * 0.3**2, rel=0.2)


@pytest.mark.parametrize("solver", ["fast", "em"])
def test_a_given_complex_matrix_equals_turning_the_atoms(solver):
    dictionary, snapshots = problem(3)
    turns = np.exp(1j * np.arange(12))
    matrix = literal_matrix("exponential", 12, 0.7) * np.outer(turns, turns.conj())
    options = {"noise_power": 0.18, "solver": solver, "max_iterations": 20}
    given_fit = CorrelatedSBLEstimator(correlation=matrix, **options).fit(dictionary, snapshots)
    named = CorrelatedSBLEstimator(correlation="exponential", rho=0.7, **options)
    expected = named.fit(dictionary * turns, snapshots).result.powers
    np.testing.assert_allclose(given_fit.result.powers, expected, atol=1e-6)


def test_units_do_not_matter():
    dictionary, snapshots = problem(4)
    weights = np.geomspace(1e-4, 1e4, 12)
    estimator = CorrelatedSBLEstimator(max_iterations=10)
    plain = estimator.fit(dictionary, snapshots).predict(snapshots)
    scaled = estimator.fit(dictionary * weights, 1e-9 * snapshots).predict(1e-9 * snapshots)
    np.testing.assert_allclose(1e9 * weights[:, None] * scaled, plain, atol=1e-6)


@pytest.mark.parametrize("solver", ["fast", "em"])
@pytest.mark.parametrize("noise_power", [0, None])
def test_noiseless_data_and_silence_are_recovered(noise_power, solver):
    dictionary, _ = problem(5, rows=8)
    signal = np.zeros(12)
    estimator = CorrelatedSBLEstimator(rho=0.5, noise_power=noise_power, solver=solver)
    for value in 0, 2:
        signal[7] = value
        estimate = estimator.fit(dictionary, dictionary @ signal).predict(dictionary @ signal)
        np.testing.assert_allclose(estimate, signal, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "dictionary", "snapshots", "cause"),
    [
        ({}, np.ones(3), np.ones(3), r"dictionary must have shape \(M, N\)"),
        ({}, np.eye(3), np.ones((2, 5)), r"snapshots must have shape \(3, L\)"),
        ({}, np.eye(2), [1, np.nan], "snapshots must hold finite numbers"),
        ({}, [[1, 0], [1, 0]], [1, 1], "column 1 .* all zeros"),
        ({"correlation": "toeplitz"}, np.eye(2), [1, 1], "uniform, exponential or a matrix"),
        ({"correlation": np.eye(3)}, np.eye(2), [1, 1], r"shape \(2, 2\)"),
        ({"correlation": 2 * np.eye(2)}, np.eye(2), [1, 1], "ones on its diagonal"),
        ({"correlation": [[1, 2], [2, 1]]}, np.eye(2), [1, 1], "positive definite"),
        ({"solver": "em"}, np.ones((1, 5000)), [1], "at most 4,096 atoms"),
    ],
)
def test_bad_input_is_named(options, dictionary, snapshots, cause):
    with pytest.raises(InputError, match=cause):
        CorrelatedSBLEstimator(**options).fit(dictionary, snapshots)


def test_noise_that_is_said_to_be_absent_is_named():
    overlapping = np.exp(1j * np.outer(np.arange(40), np.linspace(0, 3, 80)))
    noise = np.random.default_rng(0).normal(size=(40, 4))
    with pytest.raises(InputError, match="give a larger noise_power"):
        CorrelatedSBLEstimator(noise_power=0, solver="em").fit(overlapping, noise)


def test_predicting_needs_a_fit():
    with pytest.raises(InputError, match="call fit first"):
        CorrelatedSBLEstimator().predict([1.0])
