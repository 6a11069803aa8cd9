"""A fixed Set B, reports, and the second round."""

from dataclasses import replace

import numpy as np
import pytest

from beamscout.agents.learners.mlp.agent import MLP
from beamscout.agents.learners.trained.denoising import denoised
from beamscout.agents.learners.trained.examples import Examples
from beamscout.agents.learners.trained.pair_selection import selected_pairs
from beamscout.agents.registry import agent_class
from beamscout.agents.sounding.set_b import even_beams
from beamscout.core.codebook import Codebook
from beamscout.core.report import Report
from beamscout.core.task import End
from beamscout.sim.protocol.alignment import AlignmentState
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.sweeps import recorded
from beamscout.sim.trial import simulate


def played(agent, task, scan):
    state = AlignmentState(task)
    for burst in state.bursts_of(agent):
        state.record(burst, burst.look_up(scan))
    return state


@pytest.mark.parametrize("grid", [(1, 1), (1, 9), (9, 1), (4, 16), (5, 3), (6, 6)])
def test_even_beams_are_distinct_and_use_the_columns_equally(grid):
    for count in range(1, grid[0] * grid[1] + 1):
        beams = even_beams(grid, count)
        assert len(set(beams) & set(range(grid[0] * grid[1]))) == count
        assert np.ptp(np.bincount(beams % grid[1], minlength=grid[1])) <= 1


def test_half_of_a_grid_is_a_chessboard():
    rows, columns = np.divmod(even_beams((4, 16), 32), 16)
    assert not ((rows + columns) % 2).any()


@pytest.mark.parametrize("name", ["mlp", "nmf"])
def test_a_listed_set_b_goes_by_the_beams_ids(name, street):
    site = street(30, 5)
    task = replace(site.task, bs=End(Codebook((1, 32), ids=tuple(range(100, 132)))))
    agent = agent_class(name)(trained=True, sounding=[120, 103, 111])
    assert agent.refusal(task) is None
    agent.fit(replace(site, task=task))
    ((burst, _),) = played(agent, task, site.rse[0]).soundings
    assert burst.bs.ravel().tolist() == [20, 3, 11]
    assert "lists beam 120, and the BS's beams are 0 to 31" in agent.refusal(site.task)
    assert "needs 3 slots, and the budget leaves it 2" in agent.refusal(replace(task, budget=2))


@pytest.mark.parametrize("sounding", [[], [1, 1], [1.5], [True], "evenly"])
def test_a_bad_set_b_is_named(sounding):
    with pytest.raises(ValueError, match="or a list of BS beams with each only once"):
        MLP(trained=True, sounding=sounding)


def test_denoising_comes_near_the_error_of_a_known_subspace():
    rng = np.random.default_rng(0)
    truth = 3 * rng.normal(size=(400, 3)) @ rng.normal(size=(3, 60))
    cleaned = denoised((truth + rng.normal(size=truth.shape))[:, None], 1.0)[:, 0]
    # A rank of 3 and a mean have 3·(400 + 60 − 3) + 60 parameters, each of which keeps its error.
    assert np.mean((cleaned - truth) ** 2) == pytest.approx(1431 / truth.size, rel=0.15)


def test_a_training_reading_does_not_share_its_error_with_the_label():
    rng = np.random.default_rng(0)
    rse = 10 ** (rng.normal(30, 2, (2000, 1, 16)) / 10)
    examples = Examples(rse, None, Report(beams=None, step_db=0, difference_step_db=0, error_db=2))
    links = examples.first(2000)
    read = examples.read(links, np.arange(16), rng).argmax(axis=1)
    # All beams are equal but for the error, so they agree by chance alone: 1/16, ± 0.005.
    assert np.mean(read == examples.labels(links)[:, 1:].argmax(axis=1)) < 0.09


def test_a_large_site_selects_the_pairs_that_tell_its_links_apart():
    rng = np.random.default_rng(0)
    levels = rng.uniform(0, 20, (4096, 1, 1)) + 0.05 * rng.normal(size=(4096, 1, 12))
    kind = np.arange(4096) % 3
    levels[np.arange(4096), 0, np.array([2, 7, 9])[kind]] += 3
    start = np.zeros(2, int), np.array([[0], [5]])
    _, bs = selected_pairs(levels.astype("f"), np.arange(4096), *start, rng)
    assert set(bs.ravel()) < {2, 7, 9}


def test_the_second_round_can_name_a_beam_that_it_never_read(street):
    site, new = street(1500, 4), street(150, 4, seed=1)
    agent = MLP(trained=True, sounding=[0, 1], verify_rounds=1, verify_share=0.5, width=48)
    agent.fit(site)
    states = [played(agent, new.task, scan) for scan in new.rse]
    read = [np.concatenate([burst.bs.ravel() for burst, _ in each.soundings]) for each in states]
    chosen = [scan[each.pair] for scan, each in zip(new.rse, states, strict=True)]
    strongest = [scan[0, beams].max() for scan, beams in zip(new.rse, read, strict=True)]
    hit_level = new.rse.max(axis=(1, 2)) * 10**-0.1
    assert np.mean(chosen >= hit_level) > np.mean(strongest >= hit_level) + 0.15


@pytest.mark.parametrize("sounding", ["selected", "even", "wide", "learned"])
@pytest.mark.parametrize("rounds", [1, 2])
def test_every_sounding_keeps_to_the_rounds_under_a_report(sounding, rounds):
    link = {"direction": "downlink", "snr_db": 10, "report": {"error_db": 1}}
    ends = {"ue": {"antennas": 2}, "bs": {"antennas": [2, 4]}}
    setup = Setup.model_validate(ends | {"link": link, "budget": {"slots": 10, "rounds": rounds}})
    agent = MLP(trained=True, sounding=sounding, verify_rounds=3, steps=3)
    agent.fit(recorded(setup, np.c_[:9, np.zeros(9, int)], setup.task(Streams(0, 0))))
    (row,) = simulate(setup, lambda: agent, 0)
    assert (row["rounds"], row["pilot_slots"]) == (rounds, 10)
    assert row["shaped_beams"] == (sounding in ("wide", "learned"))


@pytest.mark.parametrize("sounding", ["even", [9, 2, 30]])
def test_the_baseline_sounds_the_same_set_b(sounding, street):
    site, agent = street(5, 4), MLP(trained=True, sounding=sounding, steps=1)
    agent.fit(site)
    state = played(agent_class("best_sounded")(sounding=sounding), site.task, site.rse[0])
    np.testing.assert_array_equal(state.soundings[0][0].bs, agent.model["bs"])
