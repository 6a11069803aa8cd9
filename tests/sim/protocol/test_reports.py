"""What a report lets through, against the tables of TS 38.133."""

import numpy as np
import pytest
from scipy import stats

from beamscout import Decision, Probe
from beamscout.agents.registry import AGENTS, agent_class
from beamscout.sim.settings.sections import LinkSettings
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.sweeps import recorded
from beamscout.sim.trial import simulate

NOISE_DBM = -174 + 10 * np.log10(120e3) + 7


def reported_dbm(dbm, **report):
    form = LinkSettings(direction="downlink", report=report).report_form
    return 10 * np.log10(form.of(10 ** ((np.array(dbm) - NOISE_DBM) / 10))) + NOISE_DBM


def setup_with(report, **link):
    link = {"direction": "downlink", "noise": "mean", "snr_db": 20, "report": report, **link}
    ends = {"ue": {"antennas": 2}, "bs": {"antennas": 16}}
    return Setup.model_validate({**ends, "link": link, "budget": {"slots": 5000}})


def seen(setup, ue, bs):
    readings = []

    class Spy:
        def align(self, task):
            readings.append((yield Probe(ue, np.array(bs)[:, None])))
            return Decision(0, 0)

    simulate(setup, Spy, 0)
    return readings[0].ravel()


@pytest.mark.parametrize(
    ("dbm", "code"),
    [
        (-190, 16),
        (-140.01, 16),
        (-140, 17),
        (-139.01, 17),
        (-80.3, 76),
        (-44.01, 112),
        (-44, 113),
        (0, 113),
    ],
)
def test_the_strongest_beam_follows_table_10_1_6_1_1(dbm, code):
    assert reported_dbm([dbm]) == pytest.approx(code - 157 + 0.5)


@pytest.mark.parametrize(
    ("below_db", "code"), [(0, 0), (1.99, 0), (2, 1), (29.99, 14), (30, 15), (70, 15)]
)
def test_a_difference_follows_table_10_1_6_1_2(below_db, code):
    # The difference is from the measured power, and not from the one that was reported.
    strongest, other = reported_dbm([-80.9, -80.9 - below_db])
    assert strongest - other == pytest.approx(2 * code + 1)


def test_channels_that_give_one_report_look_alike_to_an_agent():
    first = reported_dbm([-70.1, -95, -73, -120, -79.5], beams=3)
    second = reported_dbm([-70.9, -81, -74.8, -140, -79], beams=3)
    np.testing.assert_array_equal(first, second)


def test_an_agent_gets_the_strongest_beams_and_zeros():
    setup = setup_with({"beams": 3})
    truth = 1 + setup.draw_link(0).snr_matrix(0)[1]
    readings = seen(setup, [1] * 16, range(16))
    kept = np.flatnonzero(readings)
    assert set(kept) == set(np.argsort(truth)[-3:])
    assert readings.argmax() == truth.argmax()
    assert np.abs(10 * np.log10(readings[kept] / truth[kept])).max() <= 0.5 + 1


def test_the_error_is_gaussian_in_db_and_comes_before_the_choice():
    setup = setup_with({"beams": "all", "rounding": "none", "error_db": 2})
    truth = 1 + setup.draw_link(0).snr_matrix(0)[0, 0]
    errors = 10 * np.log10(seen(setup, [0] * 4000, [0] * 4000) / truth)
    assert stats.kstest(errors, "norm", (0, 2)).pvalue > 0.01
    strongest = seen(
        setup_with({"beams": 1, "rounding": "none", "error_db": 2}), [0] * 4000, [0] * 4000
    )
    assert np.flatnonzero(strongest).tolist() == [errors.argmax()]


def test_a_training_sweep_is_what_probes_of_one_report_each_would_give():
    setup = setup_with({"beams": 5})
    fixed = {"model": "geometric", "ue_positions_m": [[10, -4, 0]]}
    setup = Setup.model_validate(setup.model_dump(exclude={"channel"}) | {"channel": fixed})
    (sweep,) = recorded(setup, np.array([[0, 0]]), setup.task(Streams(0, 0))).rse
    probes = [np.divmod(np.arange(32)[at : at + 5], 16) for at in range(0, 32, 5)]
    np.testing.assert_allclose(sweep.ravel(), np.concatenate([seen(setup, *p) for p in probes]))


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_plays_on_reports_or_says_why_not(name):
    link = {"direction": "downlink", "snr_db": 20, "report": {"beams": 2, "error_db": 1}}
    keys = {"ue": {"antennas": 2}, "bs": {"antennas": 8}, "timing": {"blocks": 2}}
    setup, agent = (
        Setup.model_validate(keys | {"link": link, "budget": {"slots": 8}}),
        agent_class(name)(),
    )
    task = setup.task(Streams(0, 0), setup.budget_for(agent))
    if reason := agent.refusal(task):
        assert "complex samples" in reason
        return
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        if getattr(agent, "uses_training", False):
            agent.fit(recorded(setup, np.c_[:20, np.zeros(20, int)], task))
        rows = simulate(setup, lambda: agent, 0, budget_slots=task.budget)
    assert np.isfinite([row["loss_db"] for row in rows]).all()
