"""The downlink's timing and rates, against closed forms."""

import numpy as np
import pandas as pd
import pytest

import beamscout
from beamscout import Decision, Probe
from beamscout.agents.baselines.exhaustive import Exhaustive
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

SMALL = {"ue": {"antennas": 4}, "bs": {"antennas": 16}, "budget": {"overhead": 1}}
DOWN = {"direction": "downlink", "noise": "mean"}
TIMED = "time_s,gain_db,ue_azimuth_deg,bs_azimuth_deg"


def rows(agent=Exhaustive, link=None, **keys):
    setup = Setup.model_validate({**SMALL, "link": DOWN | (link or {}), **keys})
    return pd.DataFrame(simulate(setup, agent, 0)).drop(columns="agent_ms")


def shannon(table):
    return np.log2(1 + 10 ** (table["beam_snr_db"].to_numpy() / 10))


class TwoProbes:
    """Six pilots and then three, on BS beams of its own."""

    def align(self, task):
        beams = task.rng.permutation(16)[:, None]
        yield Probe([0] * 6, beams[:6])
        yield Probe([0] * 3, beams[6:9])
        return Decision(0, 0)


def test_a_downlink_reads_what_an_uplink_with_one_chain_reads():
    keys = {"motion": {"speed_mps": 5}, "timing": {"feedback_slots": 7}}
    up = rows(
        link={"direction": "uplink", "noise": "drawn"}, bs={"antennas": 16, "rf_chains": 1}, **keys
    )
    down = rows(link={"noise": "drawn"}, **keys)
    pd.testing.assert_frame_equal(up, down, check_exact=True)
    assert down["pilot_slots"].item() == 4 * 16


def test_each_round_costs_a_report_and_a_message():
    table = rows(TwoProbes, {"report": {"delay_slots": 20}}, timing={"feedback_slots": 7})
    assert table[["slots", "rounds", "wait_slots"]].values.tolist() == [[9 + 2 * 27, 2, 0]]


def test_a_long_probe_goes_on_in_the_next_ssb_burst():
    table = rows(timing={"ssb": {"period_slots": 500, "beams": 24}})
    assert table[["slots", "wait_slots"]].values.tolist() == [[1000 + 16 * 4, 2 * (500 - 24 * 4)]]


def test_waiting_costs_a_served_user_nothing_but_pilots_cost_their_symbols():
    signals = {"ssb": {"period_slots": 300}, "csi_rs": {"period_slots": 200, "symbols": 2}}
    timing = {"block_slots": 1000, "blocks": 2, "feedback_slots": 5, **signals}
    table = rows(TwoProbes, {"report": {"delay_slots": 10}}, timing=timing)
    # The second block waits for the SSB at 1,200, and then for the CSI-RS at 1,400.
    assert table["slots"].tolist() == [221, 421]
    shares = np.array([1000 - 221, 1000 - 6 * 4 - 3 * 2]) / 1000
    np.testing.assert_allclose(table["effective_rate"], shares * shannon(table))


def test_the_old_pair_carries_the_data_until_the_decision_arrives(path_table):
    # The path jumps to a null of the old beam, so the slots on that beam carry nothing.
    channel = path_table(TIMED, [0, 0, 0, 0], [0.1, 0, 0, 30])
    timing = {"block_slots": 1000, "blocks": 2, "slot_us": 100}
    table = rows(link={"report": {"delay_slots": 300}}, channel=channel, timing=timing)
    assert table["bs_beam"].tolist() == [8, 12]
    np.testing.assert_allclose(table["effective_rate"], 0.636 * np.log2(65), rtol=1e-3)


def test_an_ssb_is_read_in_its_own_slot(path_table):
    channel = path_table(TIMED, [0, 0, 0, 30], [0.0008, -20, 0, 30])
    seen = []

    class Spy:
        def align(self, task):
            seen.extend((yield Probe([2] * 4, [[12]] * 4)).ravel())
            return Decision(0, 0)

    rows(Spy, channel=channel, timing={"slot_us": 100, "ssb": {}})
    np.testing.assert_allclose(seen, [65, 65, 1.64, 1.64], rtol=1e-3)


def test_users_who_want_the_same_beams_hear_the_same_pilots():
    table = rows(users=3, timing={"block_slots": 1000})
    assert table["slots"].tolist() == [64] * 3
    np.testing.assert_allclose(table["effective_rate"], 0.936 / 3 * shannon(table))


def test_users_with_beams_of_their_own_share_a_bursts_room():
    timing = {"ssb": {"period_slots": 100, "beams": 8}}
    assert rows(TwoProbes, users=2, timing=timing)["slots"].tolist() == [35, 100 + 4 * 4 + 3]


@pytest.mark.parametrize("kind", ["still", "moving", "scans", "matrices"])
def test_max_rate_caps_the_agent_and_the_genie(kind, tmp_path):
    np.save(tmp_path / "scans.npy", np.random.default_rng(0).uniform(1e3, 1e4, (2, 4, 16)))
    np.save(tmp_path / "h.npy", np.ones((2, 16, 4), complex))
    scans = {"file": tmp_path / "scans.npy", "unit": "linear", "noise_floor": 1}
    matrices = {"file": tmp_path / "h.npy", "axes": ["link", "bs", "ue"]}
    keys = {
        "still": {},
        "moving": {"motion": {"speed_mps": 10}},
        "scans": {"channel": {"model": "measured", "axes": ["scan", "ue", "bs"], **scans}},
        "matrices": {"channel": {"model": "matrices", **matrices}},
    }[kind]
    table = rows(link={"snr_db": 30, "max_rate": 5.5}, timing={"block_slots": 640}, **keys)
    assert table["genie_rate"].item() == pytest.approx(5.5)
    assert table["effective_rate"].item() == pytest.approx(0.9 * 5.5)


def test_a_cap_above_the_links_rate_changes_nothing():
    pd.testing.assert_frame_equal(rows(link={"max_rate": 20}), rows())


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"link": {"report": {}}}, "needs direction: downlink"),
        ({"timing": {"ssb": {}}}, "needs link.direction: downlink"),
        ({"timing": {"csi_rs": {"symbols": 2}}}, "no effect, because the link is an uplink"),
        ({"link": DOWN, "bs": {"rf_chains": 2}}, "no effect, because on a downlink"),
        ({"link": DOWN, "timing": {"ssb": {"period_slots": 100}}}, "takes 256 slots"),
        ({"link": DOWN | {"report": {"beams": 0}}}, "a whole number from 1, or all"),
        ({"link": DOWN | {"report": {}, "reading_step_db": 1}}, "does its own rounding"),
        ({"link": DOWN | {"report": {"rounding": "none", "step_db": 2}}}, "is not rounded"),
    ],
)
def test_a_mistake_is_named_before_any_trial(keys, cause):
    with pytest.raises(beamscout.InputError, match=cause):
        beamscout.run({**SMALL, "agents": ["exhaustive"], **keys})


def test_a_sweep_of_the_direction_keeps_each_ones_chains():
    sweep = {"link.direction": ["uplink", "downlink"]}
    study = beamscout.run({**SMALL, "trials": 2, "agents": ["exhaustive"], "sweep": sweep})
    assert study.summary["pilot_slots"].tolist() == [16, 64]


def test_the_environment_rewards_what_a_study_scores():
    class Policy(beamscout.PolicyAgent):
        probe_slots = 4

        def act(self, observation):
            sounded = int(observation["sounded"].sum())
            if observation["slots_left"]:
                return [0, *np.c_[[1] * 4, sounded + np.arange(4)].ravel()]
            return [1, *divmod(int(observation["rse"].argmax()), 16)] + [0] * 6

    signals = {"ssb": {"period_slots": 70, "beams": 3}, "csi_rs": {"period_slots": 64}}
    link = {"report": {"beams": 2, "error_db": 2, "delay_slots": 9}, "max_rate": 3}
    timing = {"blocks": 3, "block_slots": 600, "feedback_slots": 5, **signals}
    keys = {"timing": timing, "budget": {"slots": 12}, "motion": {"speed_mps": 1}}
    env = beamscout.Env(SMALL | keys | {"link": DOWN | link}, probe_slots=4)
    (observation, _), rewards, done = env.reset(options={"trial": 0}), [], False
    while not done:
        observation, reward, done, _, scores = env.step(Policy().act(observation))
        rewards += [reward] * bool(scores)
    np.testing.assert_allclose(rewards, rows(Policy, link, **keys)["effective_rate"])
