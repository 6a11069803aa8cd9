import tracemalloc
from itertools import islice

import numpy as np
import pytest

from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.scout.planner.narrowing import narrowing_slots
from beamscout.agents.scout.planner.sweep import sweep
from beamscout.agents.scout.power_map import PowerMap, expected_maximum
from beamscout.agents.scout.slots import direct_slot, flat_slot
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook

from .links import LINE, PANEL, measurements_of, sound


def swept(ue, bs, snr, slots):
    """The sweep's readings of a channel whose pairs have these SNRs and fade independently."""

    def read(slots):
        at_ue = np.abs(slots.ue[:, 0].conj() @ ue.weights.T) ** 2
        at_bs = np.abs(slots.bs.conj() @ bs.weights.T) ** 2
        return 1 + np.einsum("su,ub,scb->sc", at_ue, snr, at_bs)

    measurements = measurements_of(ue, bs)
    sound(measurements, sweep(measurements, slots, "flat"), read)
    return measurements, read


def one_pair(ue, bs, pair):
    snr = np.zeros((ue.size, bs.size))
    snr[pair] = 1000
    return snr


@pytest.mark.parametrize("count", [1, 2, 300])
def test_the_expected_maximum_bounds_that_of_simulated_draws(count):
    rng = np.random.default_rng(count)
    means, deviations = rng.normal(size=count), rng.uniform(0.2, 1.5, count)
    simulated = rng.normal(means, deviations, (20_000, count)).max(axis=1)
    bound, parts = expected_maximum(means, deviations)
    assert simulated.mean() - 0.03 < bound < simulated.mean() + simulated.std()
    assert (parts > -1e-12).all()


def test_the_map_keeps_a_pairs_power_within_the_sectors_that_heard_it():
    measurements, _ = swept(LINE, LINE, one_pair(LINE, LINE, (9, 21)), 16)
    power = PowerMap(measurements)
    # The sweep's sectors are four beams wide, and a neighbour hears a little too.
    assert power.weights[5:14, 17:26].sum() > 0.9
    assert not power.is_sounded and power.confidence < 0.5


@pytest.mark.parametrize("ue", [LINE, PANEL], ids=["linear", "planar"])
def test_the_planned_pairs_find_the_strong_one_and_its_reading_settles_the_answer(ue):
    measurements, read = swept(ue, LINE, one_pair(ue, LINE, (7, 21)), 16)
    planned = [slot for _, slot in islice(narrowing_slots(PowerMap(measurements), 1, 0), 12)]
    # While the sector's 16 pairs could still be unread, no pair is read twice.
    assert np.unique([slot.pairs for slot in planned[:4]]).size == 16
    for slot in planned:
        sound(measurements, slot, read)
    power = PowerMap(measurements)
    assert (power.answer, power.is_sounded) == (7 * 32 + 21, True)
    assert power.confidence > 0.95 and power.regret < 0.01


def test_a_round_ends_once_it_has_left_only_the_share_asked_for():
    measurements, _ = swept(LINE, LINE, one_pair(LINE, LINE, (9, 21)), 16)
    *earlier, last = (share for share, _ in narrowing_slots(PowerMap(measurements), 1, 0.2))
    assert sum(earlier) <= 0.8 < sum(earlier) + last


def test_a_readings_error_is_not_put_down_to_pairs_that_it_barely_sees():
    # Of two rows, the first four beams point at the zenith, and the last four along the horizon.
    ue = Codebook.dft(AntennaArray(2, 4))
    measurements, read = swept(ue, LINE, one_pair(ue, LINE, (6, 21)), 8)
    for first in range(4 * 32, 8 * 32, 4):
        sound(measurements, direct_slot(measurements.task, first + np.arange(4)), read)
    # A beam tilted a little has a little of its gain at the zenith. Fading doubles what it reads.
    tilted = flat_slot(measurements.task, np.array([0, 2, 0, 2]), [1, 0, 0, 16 * np.arange(4, 8)])
    sound(measurements, tilted, lambda slot: 2 * read(slot))
    assert PowerMap(measurements).confidence > 0.9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("snr", np.geomspace(1e6, 1e13, 8))
def test_one_very_strong_reading_is_the_answer_even_with_no_headroom(snr):
    measurements = measurements_of(LINE, LINE, parameters=ScoutParameters(headroom=1))
    sound(measurements, sweep(measurements, 4, "flat"))
    slot = direct_slot(measurements.task, np.arange(4))
    sound(measurements, slot, lambda _: np.array([[1, 1, snr, 1]]))
    assert PowerMap(measurements).answer == 2


def test_the_maps_memory_does_not_grow_with_the_square_of_one_codebook():
    ue, bs = Codebook.dft(AntennaArray(1, 1)), Codebook.dft(AntennaArray(32, 64))
    measurements = measurements_of(ue, bs)
    sound(measurements, sweep(measurements, 1, "flat"))
    tracemalloc.start()
    PowerMap(measurements)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * 4 * bs.size**2  # The distances between all its beams, along two axes.
