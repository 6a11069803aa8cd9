"""The trained predictor, on tracks whose future is known, and on UMa."""

from dataclasses import replace

import numpy as np
import pytest

import beamscout
from beamscout import InputError
from beamscout.agents.predictor.agent import Predictor
from beamscout.core.dataset import Dataset
from beamscout.core.report import Report
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams

ENDS = {"ue": {"antennas": 1}, "bs": {"antennas": 16, "rf_chains": 1}}
BLOCKS, AHEAD = 12, 4


def tracks(count, rng):
    """A lobe that drifts either way along the beams: (links, blocks, beams)."""
    drift = rng.choice([-0.25, 0.25], (count, 1))
    peaks = rng.uniform(3, 12, (count, 1)) + drift * np.arange(BLOCKS)
    return 10 ** rng.uniform(3, 6, (count, 1, 1)) * np.exp(
        -((np.arange(16) - peaks[..., None]) ** 2) / 6
    )


def trained(slots=16, report=None, ahead=AHEAD):
    task = replace(Setup.model_validate(ENDS).task(Streams(0, 0), slots), report=report)
    rse, agent = tracks(200, np.random.default_rng(1)), Predictor(ahead=ahead, steps=200)
    # The links' sweeps are interleaved, as the passes of a file may be.
    groups = np.tile(np.arange(200), BLOCKS)
    agent.fit(Dataset(rse.swapaxes(0, 1).reshape(-1, 1, 16), groups, None, task))
    return agent, task


def answer(agent, task, sweep):
    alignment = agent.align(task)
    readings = sweep[next(alignment).bs]
    if task.report:
        readings = np.nan_to_num(task.report.of(readings.T).T)
    with pytest.raises(StopIteration) as stop:
        alignment.send(readings)
    assert stop.value.value.scores.argmax() == stop.value.value.bs
    return stop.value.value.bs


@pytest.mark.parametrize(("slots", "report"), [(16, None), (16, Report(4)), (8, None)])
def test_it_follows_a_drift_from_full_sweeps_short_reports_or_a_set_b(slots, report):
    (agent, task), ours, holding = trained(slots, report), [], []
    for track in tracks(20, np.random.default_rng(2)):
        losses = 10 * np.log10(track.max(axis=1, keepdims=True) / track)[AHEAD:]
        beams = [answer(agent, replace(task, block=at), track[at]) for at in range(len(losses))]
        ours += [losses[at, beams[at]] for at in range(3, len(losses))]
        holding += [losses[at, track[at].argmax()] for at in range(3, len(losses))]
    assert np.mean(ours) < np.mean(holding) / 2


def test_a_decay_that_is_large_for_the_training_set_does_not_overshoot():
    task = Setup.model_validate(ENDS).task(Streams(0, 0), 16)
    rse = tracks(1, np.random.default_rng(1)).reshape(-1, 1, 16)
    agent = Predictor(steps=40, passes=1000, step_size=0.1, weight_decay=100_000)
    agent.fit(Dataset(rse, np.zeros(BLOCKS, int), None, task))
    assert np.abs(agent.model["weights0"]).max() < 1


def test_tracks_that_are_too_short_are_refused():
    with pytest.raises(InputError, match="no training link has more than 12 sweeps"):
        trained(ahead=BLOCKS)


def test_a_saved_model_answers_as_a_studys_own_does(tmp_path):
    scenario = ENDS | {
        "channel": {"model": "uma", "aging_ms": 100},
        "link": {"snr_db": 30, "subcarriers": 8},
        "motion": {"speed_mps": 8},
        "timing": {"blocks": 12},
        "budget": {"slots": 16},
        "training": {"trials": 240},
        "trials": 3,
        "agents": ["predictor"],
    }
    beamscout.train(scenario, "predictor", out=tmp_path / "model.npz")
    saved = {"agents.predictor.model_file": tmp_path / "model.npz", "training": None}
    own, loaded = (beamscout.run(scenario, keys, workers=1).trials for keys in ({}, saved))
    assert own.bs_beam.nunique() > 1
    assert own.best_rank.equals(loaded.best_rank) and own.bs_beam.equals(loaded.bs_beam)
    with pytest.raises(InputError, match="ahead"):
        beamscout.run(scenario, saved | {"agents.predictor.ahead": 2})
