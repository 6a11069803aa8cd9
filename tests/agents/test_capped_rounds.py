"""Agents plan for the rounds that `budget.rounds` allows, and are not merely cut short."""

import numpy as np
import pytest

from beamscout.agents.registry import agent_class
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

SEARCHES = ["hierarchical", "sector_sweep", "hiepm", "bandit", "local_search", "gaussian_process"]


def played(name, trials, **budget):
    link = {"seed": 31, "ue": {"antennas": 32}, "bs": {"antennas": 32}, "link": {"snr_db": 10}}
    setup = Setup.model_validate(link | {"budget": budget})
    rows = [simulate(setup, agent_class(name), trial)[0] for trial in range(trials)]
    return np.array([(row["loss_db"], row["pilot_slots"], row["rounds"]) for row in rows])


@pytest.mark.parametrize("name", [*SEARCHES, "chaser"])
@pytest.mark.parametrize(("rounds", "slots"), [(1, 256), (2, 100), (3, 70)])
def test_a_search_still_reaches_the_best_pair(name, rounds, slots):
    loss_db = played(name, 12, slots=slots, rounds=rounds)[:, 0]
    assert np.mean(loss_db <= 1) >= 0.75


@pytest.mark.parametrize("name", SEARCHES)
def test_a_cap_that_cannot_be_reached_changes_nothing(name):
    np.testing.assert_array_equal(played(name, 3, slots=60, rounds=100), played(name, 3, slots=60))


def test_a_learner_with_no_round_to_verify_in_spends_everything_on_its_pattern():
    np.testing.assert_array_equal(
        played("local_search", 5, slots=40, rounds=1), played("best_sounded", 5, slots=40)
    )


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_the_tracker_and_its_fallback_share_the_rounds(rounds):
    keys = {"ue": {"antennas": 8}, "bs": {"antennas": 16}, "link": {"snr_db": 10}}
    keys |= {"timing": {"blocks": 8}, "motion": {"rotation_deg_per_s": 90}}
    setup = Setup.model_validate(keys | {"budget": {"overhead": 0.9, "rounds": rounds}})
    tracker = agent_class("tracker")(fallback="local_search", drop_db=0.5, realign_blocks=4)
    rows = simulate(setup, lambda: tracker, 0)
    assert max(row["rounds"] for row in rows) == rounds
    assert sum(row["pilot_slots"] > 4 for row in rows) > 1
