"""A drawn channel's training sweeps are worked out once, and that changes no result."""

import numpy as np
import pandas as pd
import pytest

import beamscout
from beamscout.sim.setup import Setup
from beamscout.sim.sweeps import UNSCORED_TRIALS, noise_free, recorded
from beamscout.study.execution import shared_sweeps
from beamscout.study.execution.training import TrainingBatch
from beamscout.study.planning import training_set
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario

SCENARIO = {
    "ue": {"antennas": 1},
    "bs": {"antennas": 8, "rf_chains": 1},
    "budget": {"slots": 4},
    "training": {"trials": 60},
    "trials": 4,
    "agents": [{"agent": name, "trained": True, "sounding": "random"} for name in ("mf", "nmf")],
    "sweep": {"link.noise": ["drawn", "mean"], "link.snr_db": [0, 10]},
}


def test_trainings_share_their_links_whatever_the_receiver(monkeypatch):
    drawn, real = [], Setup.draw_link

    def counted(self, trial, user=0):
        drawn.append(trial >= UNSCORED_TRIALS)
        return real(self, trial, user)

    monkeypatch.setattr(Setup, "draw_link", counted)
    monkeypatch.setattr(shared_sweeps, "PART_SWEEPS", 25)
    shared = beamscout.run(SCENARIO, workers=1).trials
    assert sum(drawn) == 2 * 60
    pd.testing.assert_frame_equal(beamscout.run(SCENARIO, workers=2).trials, shared)
    monkeypatch.setattr(training_set, "SHARED_PAIRS", 0)
    pd.testing.assert_frame_equal(beamscout.run(SCENARIO, workers=1).trials, shared)
    assert sum(drawn) == 2 * 60 + 8 * 60


def test_a_training_works_out_any_part_that_has_not_come_back():
    keys = {"channel.model": "umi", "motion.speed_mps": 5, "timing.blocks": 7}
    batch = TrainingBatch.of(Plan(load_scenario(SCENARIO, keys)).runs[0], 0)
    snr = noise_free(batch.setup, batch.sweeps)
    snr[10:30] = np.nan
    given = batch.setup, batch.sweeps, batch.task
    assert np.array_equal(recorded(*given, snr).rse, recorded(*given).rse)


@pytest.mark.parametrize(
    ("keys", "shares"),
    [
        ({"channel.aging_ms": 400}, True),
        ({"channel.model": "umi", "training.channel": "uma"}, True),
        ({"channel.model": "umi"}, False),
        ({"motion.speed_mps": 6}, False),
        ({"motion.speed_mps": 6, "training.speed_mps": 5}, True),
        ({"training.trials": 61}, False),
        ({"link.bandwidth_mhz": 50}, False),
    ],
)
def test_only_the_same_sweeps_are_shared(keys, shares):
    base = {"channel": {"model": "uma", "aging_ms": 100}, "motion": {"speed_mps": 5}}
    scenario = SCENARIO | base | {"timing": {"blocks": 30}}
    one, other = (Plan(load_scenario(scenario, each)).runs[0] for each in ({}, keys))
    assert (one.training.shared_key == other.training.shared_key) == shares
    assert (one.model_key(0) == other.model_key(0)) == shares
