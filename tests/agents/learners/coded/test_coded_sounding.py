from dataclasses import replace

import numpy as np
import pytest

import beamscout
from beamscout.agents.learners.coded import alignment, path_search
from beamscout.agents.learners.energy_sbl.agent import SBL
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.core.task import End, Task
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

LINE, PANEL = AntennaArray(1, 32), AntennaArray(8, 8)
SMALL = {"ue": {"antennas": 32}, "bs": {"antennas": 32}}


def coded():
    return SBL(sounding="coded")


def task_of(ue, bs, budget, seed=0, **more):
    return Task(End(ue), End(bs, 4), budget, np.random.default_rng(seed), **more)


def rows(link, slots, trials):
    setup = Setup.model_validate({"seed": 5} | link)
    return [simulate(setup, coded, trial, budget_slots=slots)[0] for trial in range(trials)]


def hit_rate(link, slots, trials):
    return np.mean([row["loss_db"] <= 1 for row in rows(link, slots, trials)])


@pytest.mark.parametrize("delay_ns", [0, 3, 80], ids=["coherent", "partly", "incoherent"])
@pytest.mark.parametrize("noise_power", [1, 1e-12])
def test_two_overlapping_paths_give_the_whole_matrix_of_any_codebook(delay_ns, noise_power):
    rng = np.random.default_rng(0)
    ue = Codebook.from_weights(LINE, rng.normal(size=(20, 32, 2)) @ [1, 1j])
    bs = Codebook.dft(PANEL, (8, 16))
    at_ue, at_bs = LINE.steering([0.31, 0.36]), PANEL.steering([-0.4, -0.3], [0.1, -0.1])
    turns = np.outer(np.linspace(-0.05, 0.05, 64), [0, delay_ns])
    gains = np.array([60, 40j]) * np.exp(2j * np.pi * turns)
    channel = np.einsum("kp,pu,pb->kub", gains, at_ue, at_bs)

    def rse(f, w):
        signal = np.einsum("su,kub,scb->sck", f.conj(), channel, w.conj(), optimize=True)
        return noise_power * (1 + (np.abs(signal) ** 2).mean(axis=2))

    steps = coded().align(task_of(ue, bs, 40, noise_power=noise_power))
    probe = next(steps)
    with pytest.raises(StopIteration) as stop:
        steps.send(rse(probe.ue, probe.bs))
    truth = rse(ue.weights, np.broadcast_to(bs.weights, (20, 128, 64)))
    assert np.linalg.norm(stop.value.value.predicted - truth) < 0.03 * np.linalg.norm(truth)


@pytest.mark.parametrize("vertical_spacing", [0.3, 0.8])
def test_a_path_is_found_on_a_panel_with_two_spacings(vertical_spacing):
    panel = AntennaArray(8, 8, 0.5, vertical_spacing)
    ue, bs = Codebook.dft(LINE), Codebook.dft(panel)
    at_ue, at_bs = LINE.steering(0.31), panel.steering(-0.4, 0.3)

    def rse(f, w):
        return 1 + 3600 * np.abs((f.conj() @ at_ue)[:, None] * (w.conj() @ at_bs)) ** 2

    steps = coded().align(task_of(ue, bs, 40))
    probe = next(steps)
    with pytest.raises(StopIteration) as stop:
        steps.send(rse(probe.ue, probe.bs))
    truth = rse(ue.weights, bs.weights)
    assert np.linalg.norm(stop.value.value.predicted - truth) < 0.03 * np.linalg.norm(truth)


def test_the_beams_depend_on_neither_the_noise_nor_the_trial():
    book = Codebook.dft(LINE)
    first = next(coded().align(task_of(book, book, 20)))
    alignment._designs.clear()
    second = next(coded().align(task_of(book, book, 20, seed=1, noise_power=1e3)))
    assert np.array_equal(first.ue, second.ue) and np.array_equal(first.bs, second.bs)


def test_designs_are_kept_across_budgets_until_they_fill_their_memory(monkeypatch):
    def beams(budget):
        return next(coded().align(task_of(Codebook.dft(LINE), Codebook.dft(LINE), budget))).bs

    first = {budget: beams(budget) for budget in range(5, 15)}
    assert all(beams(budget) is first[budget] for budget in first)
    monkeypatch.setattr(alignment, "CACHED_BYTES", 0)
    assert beams(5) is first[5] and beams(6) is not first[6]


@pytest.mark.parametrize(
    ("link", "slots"),
    [
        ({}, 18),
        ({"link": {"snr_db": -10}}, 90),
        ({"link": {"snr_db": 200}}, 24),
        ({end: {"antennas": 32, "phase_bits": 1} for end in SMALL}, 24),
        ({end: {"antennas": [4, 8], "phase_error_deg": 10} for end in SMALL}, 30),
        (SMALL | {"channel": {"paths": 2, "rays": 6}}, 80),
    ],
)
def test_a_few_slots_find_the_best_pair(link, slots):
    # At 97% hits, 3 misses in 10 trials have a chance of 0.3%.
    assert hit_rate(link, slots, trials=10) >= 0.8


def test_a_shortlist_of_the_grid_still_holds_the_paths(monkeypatch):
    monkeypatch.setattr(path_search, "MOST_POINTS", 48)
    assert hit_rate({}, 60, trials=10) >= 0.8


def test_it_uses_one_round_and_reads_every_pair_if_it_can():
    for budget, spent in [(13, 13), (300, 256)]:
        (row,) = rows(SMALL, budget, 1)
        assert (row["pilot_slots"], row["rounds"]) == (spent, 1)


def test_the_probe_is_bounded_whatever_the_budget(monkeypatch):
    monkeypatch.setattr(alignment, "MOST_WEIGHTS", 1000)
    book = Codebook.dft(LINE)
    probe = next(coded().align(task_of(book, book, 200)))
    assert 500 < probe.ue.size + probe.bs.size <= 1000


def test_it_keeps_to_the_protocol_in_every_corner():
    checked = beamscout.check_agent("sbl", corners=True, sounding="coded")
    assert checked == beamscout.check_agent("best_sounded", corners=True)


def test_only_coded_sounding_is_refused_on_measured_scans():
    book = Codebook.dft(LINE)
    scan = replace(task_of(book, book, 20), shaped_beams=False)
    assert "measured scans" in coded().refusal(scan)
    assert SBL().refusal(scan) is None


@pytest.mark.parametrize(
    ("agent", "cause"),
    [({"agent": "sbl", "verify_rounds": 1}, "no feedback"), ({"agent": "mf"}, "sounding")],
)
def test_options_that_cannot_go_with_it_are_refused(agent, cause):
    with pytest.raises(InputError, match=cause):
        beamscout.run({"trials": 1, "agents": [agent | {"sounding": "coded"}]}, workers=1)
