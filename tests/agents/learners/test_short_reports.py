"""Learners under a report that leaves most of a probe's readings out."""

import numpy as np
import pytest

import beamscout
from beamscout import InputError


def losses(agents, beams=4, trials=100):
    scenario = {
        "trials": trials,
        "ue": {"antennas": 8},
        "bs": {"antennas": 32},
        "link": {"direction": "downlink", "report": {"beams": beams}},
        "budget": {"overhead": 0.25},
        "agents": agents,
    }
    rows = beamscout.run(scenario, workers=1, report=False).trials
    return {agent: own["loss_db"].to_numpy() for agent, own in rows.groupby("agent")}


def test_a_learner_without_a_model_of_the_beams_answers_with_the_best_reading():
    found = losses(["best_sounded", "mf", "nmf", {"agent": "mlp", "steps": 10}], trials=12)
    for name in ("mf", "nmf", "mlp"):
        assert np.array_equal(found[name], found["best_sounded"])


@pytest.mark.parametrize("beams", [1, 12])
def test_sbl_gains_on_the_best_reading_only_where_the_report_can_test_its_fit(beams):
    found = losses([{"agent": "best_sounded", "sounding": "likeliest"}, "sbl"], beams)
    gains = found["best_sounded"] - found["sbl"]
    if beams == 1:
        assert not gains.any()
    else:
        assert gains.mean() > 3 * gains.std() / len(gains) ** 0.5


def test_coded_sounding_is_refused_unless_every_reading_comes_back():
    coded = [{"agent": "sbl", "sounding": "coded"}]
    with pytest.raises(InputError, match=r"needs all 64 readings .* a report holds 4"):
        losses(coded)
    assert np.median(losses(coded, "all", trials=3)["sbl"]) < 1
