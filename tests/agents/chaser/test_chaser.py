from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import norm

from beamscout.agents.chaser import Chaser
from beamscout.agents.chaser.detection import growth_needed
from beamscout.agents.chaser.exploration import Explorer
from beamscout.agents.learners.energy_sbl.energies import Energies
from beamscout.agents.measurement.noise import Noise
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.task import End, Task
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

SMALL = {"ue": {"antennas": 48}, "bs": {"antennas": 48}}


def means(trials, agent=Chaser, **sections):
    setup = Setup.model_validate({"seed": 22, "budget": {"overhead": 1}, **sections})
    rows = [simulate(setup, agent, trial)[0] for trial in range(trials)]
    table = [(row["loss_db"] <= 1, row["pilot_slots"], row["rounds"]) for row in rows]
    return dict(zip(("hits", "slots", "rounds"), np.mean(table, axis=0), strict=True))


def task_of(ue, bs, chains, budget=10**6, noise_power=1.0):
    ue, bs = (Codebook.dft(AntennaArray(*shape)) for shape in (ue, bs))
    rng = np.random.default_rng(0)
    return Task(End(ue), End(bs, chains), budget, rng, noise_power=noise_power)


def replay(task, matrix):
    alignment, slots = Chaser().align(task), 0
    try:
        probe = next(alignment)
        while True:
            slots += len(probe.ue)
            probe = alignment.send(matrix[probe.ue[:, None], probe.bs])
    except StopIteration as stop:
        return (stop.value.ue, stop.value.bs), slots


@pytest.mark.parametrize(("snr_db", "trials", "slots"), [(0, 120, 75), (-10, 50, 190)])
def test_it_hits_the_reference_link_in_few_slots(snr_db, trials, slots):
    result = means(trials, link={"snr_db": snr_db})
    assert result["hits"] >= 0.87 and result["slots"] <= slots


def test_ray_traced_planar_links_take_a_few_percent_of_the_slots():
    file = Path(__file__).parents[3] / "scenarios/data/munich_paths.csv"
    arrays = {"ue": {"antennas": [4, 4]}, "bs": {"antennas": [16, 16]}}
    result = means(40, channel={"model": "paths", "file": file}, **arrays)
    assert result["hits"] >= 0.9 and result["slots"] <= 40


def test_clusters_take_a_bounded_number_of_slots():
    result = means(
        10, channel={"model": "saleh_valenzuela", "paths": 3, "rays": 10, "spread_deg": 3}
    )
    assert result["hits"] >= 0.8 and result["slots"] <= 260


def test_less_risk_buys_hits_with_slots():
    quick, careful = (means(50, partial(Chaser, risk=risk), **SMALL) for risk in (0.9, 0.03))
    assert careful["slots"] > 2 * quick["slots"] and careful["hits"] > quick["hits"]


def test_rounds_get_fewer_and_longer_as_feedback_gets_costlier():
    results = [means(15, timing={"feedback_slots": slots}, **SMALL) for slots in (0, 10, 100)]
    assert np.all(np.diff([result["rounds"] for result in results]) < 0)
    assert np.all(np.diff([result["slots"] / result["rounds"] for result in results]) > 0)


def test_a_spent_budget_still_answers_with_the_modelled_peak():
    task = task_of((1, 8), (1, 32), chains=8, budget=2)
    snr = 1e6 * np.outer(task.ue.codebook.response([0.1]), task.bs.codebook.response([0.3])) ** 2
    (_, bs_beam), slots = replay(task, 1 + snr)
    assert slots == 2 and bs_beam == snr.max(axis=0).argmax()


def test_a_scan_with_gaps_and_no_stated_floor_is_searched():
    task = task_of((1, 32), (1, 32), chains=2, noise_power=0)
    gains = np.outer(task.ue.codebook.response([0.14]), task.bs.codebook.response([-0.7])) ** 2
    scan = 1e-9 * (gains + 1e-5)
    scan[::5, ::3] = np.nan
    pair, slots = replay(task, scan)
    assert pair == divmod(gains.argmax(), 32) and slots < task.exhaustive_slots / 4


def test_a_scan_with_no_readings_ends_within_the_budget():
    assert replay(task_of((1, 8), (1, 8), 2, budget=20), np.full((8, 8), np.nan))[1] <= 20


@pytest.mark.parametrize(("ue", "bs", "chains"), [((1, 5), (1, 7), 3), ((2, 2), (3, 4), 4)])
def test_exploring_ends_as_exhaustive_search(ue, bs, chains):
    task = task_of(ue, bs, chains)
    explorer = Explorer(task, Chaser())
    slots = explorer.plan(4) + explorer.plan(1000)
    assert len(slots) == task.exhaustive_slots and explorer.taken.all()
    assert all(len(set(columns)) == chains for _, columns in slots)


def simulated_miss_rate(codebook, pairs, snr, rng, paths=4000, subcarriers=64):
    """The share of random paths that a matched filter misses in noisy readings of these pairs.

    The filter knows each path's directions. Its threshold is set on readings of noise alone, for
    0.6% false alarms. That is 2.5 standard deviations, where the agent expects to miss half.
    """
    flat = rng.uniform(-1, 1, (2, paths))
    y = np.where(rng.random(flat.shape) < 0.5, flat, np.sin(np.pi * flat))
    ue, bs = (gains / gains.max(axis=0) for gains in (codebook.response(side) ** 2 for side in y))
    pattern = ue[pairs[:, 0]] * bs[pairs[:, 1]]

    def output(snr):
        chi_square = rng.noncentral_chisquare(2 * subcarriers, 2 * subcarriers * snr * pattern)
        excess = chi_square / (2 * subcarriers) - 1
        return np.sum(pattern * excess, axis=0) / norm(pattern, axis=0)

    return np.mean(output(snr) < np.quantile(output(0), 0.994))


@pytest.mark.parametrize(("beams", "snr", "slots"), [(32, 100, 25), (32, 10, 50), (64, 1000, 25)])
def test_exploring_stops_where_random_paths_go_undetected_at_the_stated_risk(beams, snr, slots):
    task, rng = task_of((1, beams), (1, beams), chains=4), np.random.default_rng(1)
    codebook, explorer = task.ue.codebook, Explorer(task, Chaser())

    def explored(slots):
        return np.array([(row, beam) for row, columns in explorer.plan(slots) for beam in columns])

    pairs = explored(slots)
    energies = Energies.of(codebook, codebook, pairs, np.ones(len(pairs)), Noise(1, 64))

    def growth(risk):
        return growth_needed(energies, np.full(len(pairs), 64.0), snr, 16, Chaser(risk=risk))

    missed = simulated_miss_rate(codebook, pairs, snr, rng)
    assert 0.05 < missed < 0.7
    # The agent puts a smooth curve in place of the filter's threshold, so it can only come close.
    assert growth(1.25 * missed) == 0 < growth(missed / 1.25)

    # One power law predicts the further slots on every link. It must ask for enough to halve the
    # misses, within the same 25%. For strong paths it asks for more, which only costs slots.
    more = explored(round(growth(missed / 2) * slots))
    halved = simulated_miss_rate(codebook, np.vstack([pairs, more]), snr, rng)
    assert missed / 8 < halved < 1.25 * missed / 2


def test_the_strongest_link_overflows_nothing_where_no_beam_has_any_gain():
    ue = {"antennas": [3, 1], "codebook": {"size": [1, 2]}}
    bs = {"antennas": [5, 1], "codebook": {"size": [1, 2]}, "phase_bits": 3, "spacing": 1}
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert means(4, ue=ue, bs=bs | {"rf_chains": 1}, link={"snr_db": 200})["slots"] <= 4
