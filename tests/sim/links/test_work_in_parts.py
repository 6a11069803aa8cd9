"""Long bursts and moving channels are worked on in parts, which must change no result."""

import gc
import tracemalloc
from functools import partial

import numpy as np
import pytest

from beamscout import AntennaArray, Codebook
from beamscout.agents.baselines.exhaustive import Exhaustive
from beamscout.sim.antenna.steering import PlaneWaves
from beamscout.sim.links import path_link
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.settings.sections import LinkSettings
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.trial import simulate

MOVING = {
    "turning": {
        "ue": {"antennas": 32, "phase_error_deg": 5},
        "channel": {"paths": 100},
        "motion": {"speed_mps": 10, "rotation_deg_per_s": 30},
    },
    "on a track": {
        "channel": {"model": "geometric", "scatterers_m": [[5, y, 0] for y in range(60)]},
        "motion": {"speed_mps": 10},
    },
}


def row(**keys):
    small = {"ue": {"antennas": 4}, "bs": {"antennas": 8}, "budget": {"overhead": 1}}
    [found] = simulate(Setup.model_validate(small | keys), Exhaustive, 0)
    return [found[name] for name in ("ue_beam", "bs_beam", "loss_db", "effective_rate")]


@pytest.mark.parametrize("keys", MOVING.values(), ids=MOVING)
def test_the_size_of_a_part_bounds_the_memory_and_changes_no_score(keys, monkeypatch):
    expected = row(**keys)
    monkeypatch.setattr(path_link, "WORKING_ENTRIES", 2**16)
    tracemalloc.start()
    try:
        assert row(**keys) == pytest.approx(expected)
        assert tracemalloc.get_traced_memory()[1] < 10 * 16 * 2**16
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("keys", [{"motion": {"speed_mps": 3}}, {"blockage": {"rate_per_s": 99}}])
def test_beam_gains_are_computed_once_where_only_the_paths_gains_change(keys, monkeypatch):
    sizes, table = [], PlaneWaves.table

    def counting(waves, scales):
        sizes.append(waves.count)
        return table(waves, scales)

    monkeypatch.setattr(PlaneWaves, "table", counting)
    monkeypatch.setattr(path_link, "WORKING_ENTRIES", 1)
    row(channel={"paths": 7}, link={"beam_squint": False}, **keys)
    assert sizes.count(7) == 2


@pytest.mark.parametrize("chains", [2, 8, 9, 64])
def test_a_repeated_beam_shares_noise_on_any_number_of_chains(chains):
    receiver = Receiver(LinkSettings(), Codebook.dft(AntennaArray(1, 64)), Streams(0, 0))
    beams = np.random.default_rng(0).permutation(64)[None, :chains]
    assert receiver.sharing_slots(Burst(np.zeros(1, int), beams)) is None
    beams[0, -1] = beams[0, 0]
    assert receiver.sharing_slots(Burst(np.zeros(1, int), beams)).tolist() == [True]


@pytest.mark.parametrize("direction", ["uplink", "downlink"])
def test_a_finished_trial_frees_its_arrays_without_the_garbage_collector(direction):
    keys = {"ue": {"antennas": 64}, "bs": {"antennas": 64}, "link": {"direction": direction}}
    setup = Setup.model_validate(keys)
    play = partial(simulate, setup, Exhaustive, budget_slots=setup.exhaustive_slots)
    play(0)
    gc.disable()
    tracemalloc.start()
    try:
        for trial in range(10):
            play(trial)
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < 10 * 64 * 64 * 8
