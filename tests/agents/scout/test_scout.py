from functools import partial

import numpy as np
import pandas as pd
import pytest

from beamscout.agents.baselines.hierarchical import Hierarchical
from beamscout.agents.registry import agent_class
from beamscout.agents.scout import Scout
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook, WeightCodebook
from beamscout.core.task import End, Task
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate
from beamscout.study.scenario.bundled_data import bundled_file

SMALL = {"ue": {"antennas": 24}, "bs": {"antennas": 40}}
MUNICH = {"model": "paths", "file": str(bundled_file("munich_paths.csv"))}


def run(trials, agent=Scout, **sections):
    setup = Setup.model_validate({"seed": 31, "budget": {"overhead": 1}, **sections})
    rows = pd.DataFrame([simulate(setup, agent, trial)[0] for trial in range(trials)])
    return rows.assign(hit=rows["loss_db"] <= 1)


@pytest.mark.parametrize(("snr_db", "slots"), [(0, 8.5), (-10, 14)])
def test_it_hits_the_reference_link_in_a_few_slots(snr_db, slots):
    rows = run(50, link={"snr_db": snr_db})
    assert rows["confidence"].min() >= 0.94
    assert rows["hit"].mean() >= 0.9
    assert rows["pilot_slots"].mean() < slots


def test_it_beats_the_hierarchical_search_on_munich_with_imperfect_panels():
    errors = {"phase_error_deg": 10}
    link = {"ue": {"antennas": [4, 4], **errors}, "bs": {"antennas": [16, 16], **errors}}
    rows = run(30, channel=MUNICH, **link)
    assert rows["hit"].mean() >= 0.86
    assert rows["pilot_slots"].mean() < 14
    # With the same limit on its slots, the hierarchical search hits less often.
    hierarchical = run(30, Hierarchical, channel=MUNICH, budget={"slots": 14}, **link)
    assert hierarchical["hit"].mean() < rows["hit"].mean()


def test_on_panels_it_hits_paths_along_the_horizon_as_often_as_it_says():
    paths = {"model": "saleh_valenzuela", "paths": 3}
    rows = run(60, channel=paths, ue={"antennas": [4, 4]}, bs={"antennas": [8, 8]})
    assert rows["hit"].mean() >= rows["confidence"].mean() - 0.08


def test_it_finds_the_best_ray_of_clusters():
    clusters = {"model": "saleh_valenzuela", "paths": 3, "rays": 10, "spread_deg": 3}
    rows = run(8, channel=clusters)
    assert rows["hit"].sum() >= 6
    assert rows["pilot_slots"].mean() < 40


def test_on_hundreds_of_rays_costly_feedback_buys_few_rounds_and_no_answer_is_far_off():
    # Modelled as single rays, these links gave rounds of one slot, and an answer 22 dB down.
    link = {"channel": {"model": "cdl", "profile": "A"}, "link": {"beam_squint": False}}
    link |= {"seed": 78, "timing": {"feedback_slots": 100}}
    rows = run(8, **link)
    tuned = partial(Hierarchical, ue_sectors=16, bs_sectors=16, keep_first=4, keep=4, rounds=3)
    assert rows["rounds"].max() <= 4
    assert rows["loss_db"].max() < 5
    assert rows["effective_rate"].mean() > run(8, tuned, **link)["effective_rate"].mean()


@pytest.mark.parametrize("sparse_rays", [0, 2.6], ids=["power map", "rays"])
@pytest.mark.parametrize(
    "sections",
    [
        {"bs": {"antennas": 40, "rf_chains": 1}},
        {"ue": {"antennas": 1}},
        {"ue": {"antennas": 1}, "bs": {"antennas": 1, "rf_chains": 1}},
        {"ue": {"antennas": [6, 1]}, "bs": {"antennas": [5, 7], "rf_chains": 3}},
        {"link": {"subcarriers": 1, "snr_db": 10}},
        {"link": {"snr_db": 120}},
        {"bs": {"antennas": 40, "codebook": {"size": 160}}},
        {"bs": {"antennas": 40, "phase_bits": 2}},
        {"bs": {"antennas": 40, "spacing": 0.3}},
    ],
    ids=str,
)
def test_it_hits_on_other_hardware(sections, sparse_rays):
    rows = run(8, partial(Scout, parameters={"sparse_rays": sparse_rays}), **SMALL | sections)
    assert rows["hit"].sum() >= 7
    # The map locates nothing between beams, so it has twice the slots.
    assert rows["pilot_slots"].mean() < (20 if sparse_rays else 40)


def test_on_hundreds_of_rays_an_oversampled_codebook_takes_few_slots():
    # With overlapping beams taken to fade independently, this took hundreds of slots.
    ue, bs = ({"antennas": n, "codebook": {"size": 4 * n}} for n in (8, 32))
    link = {"channel": {"model": "cdl", "profile": "A"}, "link": {"beam_squint": False}}
    rows = run(4, ue=ue, bs=bs, **link)
    assert rows["hit"].sum() >= 3 and rows["confidence"].min() >= 0.94
    assert rows["pilot_slots"].mean() < 8 * 32 / 4  # The exhaustive search without oversampling.


def test_a_map_that_is_certain_of_an_unsounded_pair_sounds_it():
    link = {"ue": {"antennas": 1}, "bs": {"antennas": 1, "rf_chains": 1}, "budget": {"slots": 9}}
    rows = run(1, partial(Scout, parameters={"sparse_rays": 0}), **link)
    assert rows[["pilot_slots", "confidence"]].to_numpy().tolist() == [[2, 1]]


def test_it_answers_with_a_codebook_of_arbitrary_weights():
    rng, array = np.random.default_rng(0), AntennaArray(1, 16)
    book = Codebook.from_weights(array, array.steering(rng.uniform(-1, 1, 24)))
    ue_path, bs_path = array.steering(0.31), array.steering(-0.52)
    alignment = Scout().align(Task(End(book), End(book, 4), 50, rng))
    with pytest.raises(StopIteration) as stop:
        probe = next(alignment)
        while True:
            response = (probe.ue.conj() @ ue_path)[:, None] * (probe.bs.conj() @ bs_path)
            probe = alignment.send(1 + 256 * np.abs(response) ** 2)
    gains = np.abs(np.outer(book.weights.conj() @ ue_path, book.weights.conj() @ bs_path)) ** 2
    assert gains[stop.value.value.ue, stop.value.value.bs] > 0.8 * gains.max()


def test_it_sounds_a_codebook_whose_weights_were_printed_short(tmp_path):
    weights = np.exp(1j * np.pi * np.outer(np.linspace(-0.9, 0.9, 20), np.arange(16)))
    np.savetxt(tmp_path / "beams.csv", weights, fmt=",".join(["%.2f%+.2fj"] * 16))
    rows = run(5, bs={"antennas": 16, "codebook": {"file": str(tmp_path / "beams.csv")}})
    assert rows["hit"].sum() >= 4


def test_a_lower_confidence_stops_sooner():
    quick, careful = (run(10, partial(Scout, confidence=c), **SMALL) for c in (0.5, 0.99))
    # The confidence decides when the answer is sounded, so single trials take different courses.
    assert quick["pilot_slots"].sum() < careful["pilot_slots"].sum()


@pytest.mark.parametrize(
    ("agent", "budget", "most"), [(Scout, {"slots": 7}, 7), (partial(Scout, patience=9), {}, 11)]
)
def test_with_no_signal_it_stops_when_told_and_claims_little(agent, budget, most):
    rows = run(3, agent, link={"snr_db": -80}, budget=budget)
    assert rows["pilot_slots"].between(most - 2, most).all()
    assert rows["confidence"].max() < 0.2


def test_costly_feedback_buys_longer_rounds_and_more_rate_than_the_hierarchical_search():
    # At 336 slots, a round costs 3% of the block, and it does without the second in most trials.
    cheap, costly = (run(n, timing={"feedback_slots": wait}) for n, wait in ((8, 10), (20, 336)))
    assert costly["rounds"].mean() < cheap["rounds"].mean() < 4.5
    assert costly["pilot_slots"].mean() > 2 * cheap["pilot_slots"].mean()
    tuned = partial(Hierarchical, ue_sectors=16, bs_sectors=16, keep_first=2, keep=1, rounds=2)
    hierarchical = run(20, tuned, timing={"feedback_slots": 336})
    assert costly["effective_rate"].mean() > hierarchical["effective_rate"].mean()


def test_at_a_high_price_it_still_locates_rays_where_the_beams_leave_gaps():
    # At a wavelength's spacing, the beams are two bins apart, and each has a twin.
    ends = {"ue": {"antennas": 32, "spacing": 1}, "bs": {"antennas": 64, "spacing": 1}}
    rows = run(8, timing={"feedback_slots": 100}, **ends)
    # Up to three rounds locate the ray, and at this price one more sounds an unsounded answer.
    assert rows["hit"].all() and rows["rounds"].max() <= 4


def test_it_sounds_every_pair_if_that_costs_less_than_a_round_of_feedback():
    rows = run(3, timing={"feedback_slots": 336}, **SMALL)
    assert (rows["rounds"] == 1).all() and (rows["pilot_slots"] == 24 * 40 / 4).all()
    assert rows["hit"].all()


def test_one_dear_round_tells_a_ray_from_its_mirror_image_on_a_small_panel():
    ends = {"ue": {"antennas": [4, 4]}, "bs": {"antennas": [16, 16]}}
    rows = run(12, channel=MUNICH, timing={"feedback_slots": 336}, **ends)
    assert rows["loss_db"].max() < 6 and rows["rounds"].min() == 1


def test_its_confidence_holds_on_a_strong_clustered_link():
    channel = {"model": "saleh_valenzuela", "paths": 3, "rays": 10, "spread_deg": 3}
    rows = run(20, channel=channel, link={"snr_db": 30}, ue={"antennas": 64}, bs={"antennas": 64})
    # At a hit rate of 0.94, four or more of 20 trials miss with a probability of 3%.
    assert rows["hit"].sum() >= 17


@pytest.mark.parametrize("confidence", [None, 0.9])
@pytest.mark.parametrize("cap", [2, 3])
def test_it_keeps_to_a_cap_on_the_rounds_and_still_hits(cap, confidence):
    budget = {"overhead": 1, "rounds": cap}
    rows = run(8, partial(Scout, confidence=confidence), budget=budget, **SMALL)
    assert rows["rounds"].max() <= cap
    assert rows["hit"].sum() >= 7


@pytest.mark.parametrize(
    "limit",
    [
        {"budget": {"slots": 20, "rounds": 1}},
        {"timing": {"feedback_slots": 5000}, "budget": {"slots": 20}},
    ],
    ids=str,
)
def test_with_one_round_or_a_very_high_price_it_is_coded_sounding(limit):
    coded = partial(agent_class("sbl"), sounding="coded")
    columns = ["ue_beam", "bs_beam", "pilot_slots", "rounds", "nmse"]
    assert run(3, **SMALL | limit)[columns].equals(run(3, coded, **SMALL | limit)[columns])


def test_a_budget_that_leaves_no_second_round_is_spent_on_coded_beams():
    link = {"ue": {"antennas": [2, 4]}, "bs": {"antennas": [8, 8], "rf_chains": 1}}
    timing = {"feedback_slots": 336, "block_slots": 2240}
    rows = run(4, timing=timing, budget={"overhead": 0.25}, **link)
    assert (rows["rounds"] == 1).all() and (rows["pilot_slots"] == 128).all()
    assert rows["hit"].sum() >= 3


def test_without_confirming_it_stops_sooner_and_claims_less():
    quick, sure = (
        run(8, partial(Scout, confidence=0.7, confirm=c), **SMALL) for c in (False, True)
    )
    assert quick["pilot_slots"].sum() < sure["pilot_slots"].sum()
    assert quick["confidence"].mean() < sure["confidence"].mean()


def test_it_has_at_most_forty_parameters():
    assert len(Scout().parameters.model_dump()) <= 40


def test_it_refuses_a_codebook_file_too_large_to_tabulate():
    array = AntennaArray(1, 2048)
    huge = WeightCodebook((1, 2048), array, np.broadcast_to(array.steering(0.0), (2048, 2048)))
    task = Task(End(Codebook.dft(array)), End(huge), 10, np.random.default_rng(0))
    assert "codebook file" in Scout().refusal(task)
