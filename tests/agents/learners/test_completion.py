import numpy as np
import pytest
from scipy.ndimage import convolve1d

from beamscout.agents.learners.completion import Completing
from beamscout.agents.registry import agent_class
from beamscout.agents.sounding.best_slots import best_slots
from beamscout.agents.sounding.verifying import smooth
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.core.task import End, Task
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

LEARNERS = [(name, {"solver": s}) for name in ("mf", "nmf") for s in ("bcd", "bgd", "sgd")]
LEARNERS.append(("mlp", {}))
QUICK = [*LEARNERS[:-1], ("mlp", {"steps": 10})]


def column(name, options, scenario, trials, key):
    setup = Setup.model_validate({"seed": 31, **scenario})
    rows = [simulate(setup, lambda: agent_class(name)(**options), t)[0] for t in range(trials)]
    return np.array([row[key] for row in rows])


def replay(agent, scan, budget, chains=2):
    """Run an agent on a measured scan. Returns its decision and its probes."""
    ends = End(Codebook((1, len(scan)))), End(Codebook((1, len(scan.T))), chains)
    alignment = agent.align(Task(*ends, budget, np.random.default_rng(0), noise_power=0))
    probes = [next(alignment)]
    try:
        while True:
            probes.append(alignment.send(scan[probes[-1].ue[:, None], probes[-1].bs]))
    except StopIteration as stop:
        return stop.value, probes


@pytest.mark.parametrize(("name", "options"), LEARNERS)
def test_each_learner_really_learns(name, options):
    end = {"antennas": 8, "codebook": {"size": 64}}
    scenario = {"ue": end, "bs": end, "link": {"snr_db": 10}, "budget": {"overhead": 0.4}}
    assert np.median(column(name, options, scenario, 15, "nmse")) < 0.1


@pytest.mark.parametrize(("name", "options"), QUICK)
@pytest.mark.parametrize("energies", ["linear", "log"])
def test_a_prediction_scales_with_the_signal_level(name, options, energies):
    rng = np.random.default_rng(0)
    pairs = np.argwhere(rng.random((10, 12)) < 0.6)
    rse = rng.lognormal(size=len(pairs))
    learner = agent_class(name)(energies=energies, **options)
    expected = learner.fit(pairs, rse).predict_matrix()
    for level in (1e-15, 1e12):
        assert learner.fit(pairs, level * rse).predict_matrix() / level == pytest.approx(
            expected, rel=1e-3, abs=1e-6
        )
    for constant in (0, 3):
        assert learner.fit(pairs, constant + 0 * rse).predict(pairs) == pytest.approx(
            constant, abs=1e-9
        )


@pytest.mark.parametrize(("name", "options"), [*QUICK, ("local_search", {})])
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (5, 1), (6, 9)])
@pytest.mark.parametrize("rounds", [0, 3])
def test_any_scan_and_budget_will_do(name, options, shape, rounds):
    rng = np.random.default_rng(1)
    scan = np.where(rng.random(shape) < 0.3, np.nan, 1e-9 * rng.lognormal(size=shape))
    for budget in (1, 2, 3, 11, 29, 99):
        agent = agent_class(name)(verify_rounds=rounds, **options)
        decision, probes = replay(agent, scan, budget)
        assert sum(len(probe.ue) for probe in probes) <= budget
        assert len(probes) <= 1 + rounds
        assert decision.predicted is None or np.isfinite(decision.predicted).all()
    assert (decision.ue, decision.bs) == divmod(np.nan_to_num(scan).argmax(), shape[1])


class Ramp(Completing):
    """Predicts that the last pair is best, whatever it reads."""

    def learn(self, task, pairs, rse):
        return np.linspace(2, 3, np.prod(task.shape)).reshape(task.shape)


def test_equation_22_keeps_a_measured_peak_and_equation_15_does_not():
    scan = np.ones((4, 4))
    scan[1, 2] = 10
    kept, smoothed = (replay(Ramp(keep_readings=keep), scan, 8)[0] for keep in (True, False))
    assert (kept.ue, kept.bs, smoothed.ue, smoothed.bs) == (1, 2, 3, 3)
    assert kept.predicted[1, 2] < 3


@pytest.mark.parametrize(
    "options", [{}, {"verify_rounds": 5, "verify_share": 0.1}], ids=["no rounds", "none fits"]
)
def test_a_prediction_beats_weaker_readings(options):
    decision, (probe,) = replay(Ramp(**options), np.ones((4, 4)), 2)
    sounded = (4 * probe.ue[:, None] + probe.bs).ravel()
    assert 4 * decision.ue + decision.bs == np.setdiff1d(np.arange(16), sounded).max()


@pytest.mark.parametrize(("name", "options"), [("nmf", {"verify_rounds": 5}), ("local_search", {})])
def test_feedback_finds_what_the_pattern_alone_misses(name, options):
    assert np.mean(column(name, options, {}, 40, "loss_db") <= 1) > 0.8
    assert np.mean(column("best_sounded", {}, {}, 40, "loss_db") <= 1) < 0.3
    assert column(name, options, {}, 1, "rounds") == 6
    assert column(name, options, {}, 1, "pilot_slots") == 410


def test_verifying_slots_are_those_of_a_greedy_loop():
    rng = np.random.default_rng(0)
    priority, sounded = rng.normal(size=(30, 20)), rng.random((30, 20)) < 0.2
    probe = best_slots(priority, sounded, 12, 3)
    left = np.where(sounded, -np.inf, priority)
    for ue, bs in zip(probe.ue, probe.bs, strict=True):
        assert ue == left.max(axis=1).argmax()
        assert list(bs) == list(np.argsort(-left[ue])[:3])
        left[ue, bs] = -np.inf


def test_smoothing_follows_each_ends_grid():
    matrix = np.random.default_rng(0).random((12, 5))
    expected = matrix.reshape(3, 4, 5)
    for axis, mode in 2 * [(0, "wrap"), (1, "wrap"), (2, "nearest")]:
        expected = convolve1d(expected, [0.3, 1, 0.3], axis, mode=mode)
    task = Task(End(Codebook.dft(AntennaArray(3, 4))), End(Codebook((1, 5))), 1, None)
    smoothed = smooth(matrix, task, 0.3, passes=2)
    assert smoothed == pytest.approx(expected.reshape(12, 5))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [1, 1]), r"shape \(n, 2\)"),
        (([[0.5, 1]], [1]), "integers"),
        (([[0, -1]], [1]), "negative beam"),
        (([[0, 4]], [1], (4, 4)), "outside"),
        (([[0, 1]], [1, 2]), "one per pair"),
        (([[0, 1]], [-60]), "not dB"),
        (([[0, 1]], [np.nan]), "no readings"),
        (([[10**6, 10**6]], [1]), "past the limit"),
    ],
)
def test_bad_readings_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        agent_class("mf")().fit(*arguments)


def test_scikit_learns_conventions():
    learner = agent_class("nmf")(rank=2).set_params(solver="sgd")
    assert type(learner)(**learner.get_params()).solver == "sgd"
    with pytest.raises(ValueError, match="rank"):
        learner.set_params(rank=0)
    with pytest.raises(InputError, match="call fit first"):
        learner.predict([[0, 0]])
