import warnings

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import beamscout
from beamscout.core.errors import ProtocolError

SMALL = {"ue": {"antennas": 4}, "bs": {"antennas": 8, "rf_chains": 2}, "budget": {"slots": 6}}
CHANGING = {
    "motion": {"speed_mps": 20},
    "blockage": {"rate_per_s": 900, "duration_ms": 0.5},
    "timing": {"blocks": 4, "block_slots": 100, "feedback_slots": 5},
}
OUTLASTING = {**CHANGING, "timing": {"blocks": 5, "block_slots": 20, "feedback_slots": 5}}


class Strongest(beamscout.PolicyAgent):
    def act(self, observation):
        left, rse = int(observation["slots_left"][0]), observation["rse"]
        if left:
            start = left + observation["serving"][1]
            return [0, left % len(rse), start % 8, (start + 3) % 8]
        return [1, *np.unravel_index(rse.argmax(), rse.shape), 0]


@pytest.fixture
def scans(tmp_path):
    """Twelve scans in four passes. The context of each is its number."""
    powers = np.random.default_rng(0).uniform(0.1, 1, (12, 8))
    powers[:, 2] = np.nan
    files = {"file": powers, "passes_file": np.arange(12) // 3, "context_file": np.arange(12.0)}
    for key, values in files.items():
        np.save(tmp_path / key, values)
    named = {key: str(tmp_path / f"{key}.npy") for key in files}
    channel = {"model": "measured", "axes": ["scan", "bs"], **named}
    return {"channel": channel, "bs": {"rf_chains": 2}, "budget": {"slots": 3}}


def episode(env, **start):
    (observation, _), done, rewards, logs = env.reset(**start), False, [], []
    while not done:
        observation, reward, done, _, info = env.step(Strongest().act(observation))
        rewards.append(reward)
        logs += [info] if info else []
    return rewards, logs


def test_gymnasiums_checker_finds_nothing(scans):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for scenario in (SMALL, SMALL | CHANGING, scans):
            check_env(beamscout.Env(scenario, probe_slots=2))


@pytest.mark.parametrize(
    "keys", [{}, CHANGING, OUTLASTING], ids=["still", "changing", "outlasting"]
)
def test_a_policy_earns_what_a_study_scores_it(keys):
    scenario = {**SMALL, **keys, "trials": 4, "agents": [Strongest]}
    env = beamscout.Env(scenario)
    for trial, rows in beamscout.run(scenario, workers=1).trials.groupby("trial"):
        rewards, logs = episode(env, options={"trial": trial})
        assert sum(rewards) == pytest.approx(rows["effective_rate"].sum())
        for name in ("loss_db", "rounds"):
            assert [log[name] for log in logs] == pytest.approx(rows.query("rounds > 0")[name])


def test_on_scans_the_reward_is_a_hit_less_its_airtime(scans):
    scenario = {**scans, "timing": {"block_slots": 10}, "agents": [Strongest]}
    env, hits = beamscout.Env(scenario), beamscout.run(scenario, workers=1).trials["loss_db"] <= 1
    earned = [sum(episode(env, options={"trial": trial})[0]) for trial in range(12)]
    assert earned == pytest.approx(0.7 * hits.to_numpy())


def test_a_seed_repeats_an_episode_on_a_link_that_no_study_plays():
    env = beamscout.Env({**SMALL, **CHANGING})
    assert episode(env, seed=1) == episode(env, seed=1) != episode(env, seed=2)
    env = beamscout.Env(SMALL)
    scored = {sum(episode(env, options={"trial": trial})[0]) for trial in range(20)}
    assert not scored & {sum(episode(env, seed=seed)[0]) for seed in range(20)}


def test_nothing_is_shown_but_the_readings():
    env = beamscout.Env(SMALL)
    (first, info), (other, _) = env.reset(seed=0), env.reset(seed=1)
    assert info == {} and all(np.array_equal(first[name], other[name]) for name in first)
    observation, reward, *_, info = env.step([0, 1, 2, 5])
    assert (np.argwhere(observation["rse"]).tolist(), reward, info) == ([[1, 2], [1, 5]], 0, {})


def test_episodes_keep_off_the_passes_that_the_study_plays(scans, tmp_path):
    def played(scenario, **options):
        env = beamscout.Env(scenario, **options)
        return {env.reset(seed=seed)[0]["context"].item() for seed in range(60)}

    assert played({**scans, "trials": 4}) == set(range(6, 12))
    assert played({**scans, "trials": 4, "agents": [{"agent": "mf", "trials": 7}]}) == {9, 10, 11}
    assert played(scans, links=[1, 7]) == {1, 7}
    np.save(tmp_path / "other.npy", np.random.default_rng(1).uniform(0.1, 1, (2, 8)))
    np.save(tmp_path / "places.npy", [50.0, 60.0])
    files = {"file": str(tmp_path / "other.npy"), "context_file": str(tmp_path / "places.npy")}
    site = {"model": "measured", "axes": ["scan", "bs"], **files}
    assert played({**scans, "training": {"channel": site}}) == {50, 60}


class Remembering(Strongest):
    def fit(self, dataset):
        env = beamscout.Env(dataset)
        self.seen = {env.reset(seed=seed)[0]["context"].item() for seed in range(60)}
        self.earned = sum(sum(episode(env, seed=seed)[0]) for seed in range(20))

    def act(self, observation):
        assert len(self.seen) == 9 and observation["context"].item() not in self.seen
        assert self.earned > 0
        return super().act(observation)


def test_an_environment_made_in_fit_plays_only_the_other_folds(scans):
    summary = beamscout.run({**scans, "agents": [Remembering]}, workers=1).summary
    assert summary[["trials", "failed"]].values.tolist() == [[12, 0]]


def test_wrong_use_is_named():
    env = beamscout.Env(SMALL)
    with pytest.raises(ResetNeeded):
        env.step([0, 0, 0, 0])
    env.reset(seed=0)
    for action in ([0, 4, 0, 0], [0, 0, -1, 0], [0, 0, 0], [0.5, 0, 0, 0]):
        with pytest.raises(ProtocolError, match=r"below \[2, 4, 8, 8\]"):
            env.step(action)
    for options in ({"links": [0]}, {"probe_slots": 7}, {"reward": "snr"}):
        with pytest.raises(beamscout.InputError, match=next(iter(options))):
            beamscout.Env(SMALL, **options)


def test_the_last_round_is_kept_for_the_answer():
    env = beamscout.Env(SMALL, {"budget.rounds": 2})
    env.reset(seed=0)
    steps = [env.step([0, 1, 2, 3]) for _ in range(3)]
    assert [(int(step[0]["slots_left"][0]), step[2]) for step in steps] == [
        (5, False), (0, False), (0, True)
    ]  # fmt: skip
    assert steps[-1][-1]["rounds"] == 2
