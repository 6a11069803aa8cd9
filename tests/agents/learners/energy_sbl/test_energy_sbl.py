from pathlib import Path

import numpy as np
import pytest

from beamscout.agents.baselines.best_sounded import BestSounded
from beamscout.agents.learners.energy_sbl import EnergySBL
from beamscout.agents.learners.energy_sbl.agent import SBL
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

MUNICH = {
    "ue": {"antennas": [4, 4]},
    "bs": {"antennas": [16, 16]},
    "channel": {
        "model": "paths",
        "file": Path(__file__).parents[4] / "scenarios/data/munich_paths.csv",
    },
}
DFT = Codebook.dft(AntennaArray(1, 32))


def column(name, agent, trials, **sections):
    setup = Setup.model_validate({"seed": 21, **sections})
    return np.array([simulate(setup, agent, trial)[0][name] for trial in range(trials)])


def one_path(ue, bs, rng):
    z, y = rng.uniform(-0.65, 0.65, (2, 2, 1))
    return np.abs(np.outer(ue.response(y[0], z[0]), bs.response(y[1], z[1]))) ** 2


def scan_without_peak(gains, rng, share=0.3):
    sounded = rng.random(gains.shape) < share
    sounded.flat[gains.argmax()] = False
    return sounded


@pytest.mark.parametrize(("snr_db", "least"), [(0, 0.9), (-10, 0.7)])
def test_a_tenth_of_the_slots_finds_the_reference_links_best_pair(snr_db, least):
    assert np.mean(column("loss_db", SBL, 300, link={"snr_db": snr_db}) <= 1) >= least


def test_it_beats_the_best_reading_by_far_on_ray_traced_planar_links():
    hits = [np.mean(column("loss_db", agent, 60, **MUNICH) <= 1) for agent in (SBL, BestSounded)]
    assert hits[0] >= 0.75 and hits[1] <= 0.3


def test_half_of_the_pairs_find_the_best_of_most_clusters():
    channel = {"model": "saleh_valenzuela", "paths": 3, "rays": 10, "spread_deg": 3}
    loss_db = column("loss_db", SBL, 40, channel=channel, budget={"overhead": 0.5})
    assert np.mean(loss_db <= 1) >= 0.72


def near_field_losses(ue, bs, range_m):
    losses = []
    for azimuth in np.linspace(-0.8, 0.8, 16):
        position = [range_m * np.cos(azimuth), range_m * np.sin(azimuth), 0]
        link = {
            "ue": {"antennas": ue},
            "bs": {"antennas": bs},
            "channel": {"model": "geometric", "ue_positions_m": [position]},
            "link": {"snr_db": 0},
        }
        losses.append([column("loss_db", agent, 1, **link)[0] for agent in (SBL, BestSounded)])
    return np.transpose(losses)


def test_a_spherical_wave_is_fitted_and_beats_the_best_reading():
    fitted, read = near_field_losses(1, 256, range_m=6)
    assert fitted.mean() < read.mean() and fitted.max() < 3


@pytest.mark.parametrize(("ue", "bs", "range_m"), [(16, 256, 5), (64, 128, 2)])
def test_a_wave_that_couples_both_ends_loses_about_as_much_as_the_best_reading(ue, bs, range_m):
    excess = np.subtract(*near_field_losses(ue, bs, range_m))
    # One prediction can lose or gain many dB, so only the mean is held, to the margin of a hit.
    assert excess.mean() < 1


def test_it_learns_a_smooth_matrix():
    end = {"antennas": 8, "codebook": {"size": 64}}
    nmse = column("nmse", SBL, 15, ue=end, bs=end, link={"snr_db": 10}, budget={"overhead": 0.4})
    assert np.median(nmse) < 0.01


@pytest.mark.parametrize("noise", ["none", "thermal", "in dB"])
def test_it_finds_a_left_out_peak_with_no_floor_or_scale_given(noise):
    rng, found = np.random.default_rng(5), 0
    for _ in range(40):
        gains = one_path(DFT, DFT, rng)
        rse = {
            "none": gains,
            "thermal": rng.noncentral_chisquare(128, 128 * 1024 * gains),
            "in dB": (gains + 1e-4) * 10 ** rng.normal(0, 0.1, gains.shape),
        }[noise] * 1e-9
        sounded = scan_without_peak(gains, rng)
        learner = EnergySBL().fit(np.argwhere(sounded), rse[sounded], gains.shape)
        found += learner.predict_matrix().argmax() == gains.argmax()
    assert found >= 32


@pytest.mark.parametrize(
    "codebook",
    [
        Codebook.dft(AntennaArray(4, 8)),
        Codebook.dft(AntennaArray(1, 20, spacing=0.35), (1, 30)),
        Codebook.dft(AntennaArray(1, 32)).quantised(2),
        Codebook.from_weights(DFT.array, np.random.default_rng(0).permutation(DFT.weights)),
        Codebook.from_weights(
            AntennaArray(1, 16), 1j ** np.random.default_rng(0).integers(4, size=(32, 16))
        ),
    ],
    ids=["planar", "close and oversampled", "quantised", "shuffled", "pseudo-random"],
)
def test_any_codebook_with_known_weights_serves(codebook):
    rng, errors = np.random.default_rng(6), []
    for _ in range(9):
        truth = 1e4 * one_path(codebook, codebook, rng)
        sounded = scan_without_peak(truth, rng)
        learner = EnergySBL(ue=codebook, bs=codebook, noise_power=1)
        predicted = learner.fit(np.argwhere(sounded), 1 + truth[sounded]).predict_matrix()
        errors.append(np.sum((predicted - 1 - truth) ** 2) / np.sum(truth**2))
    assert np.median(errors) < 0.02


def test_the_prediction_scales_with_the_readings():
    rng = np.random.default_rng(7)
    rse = rng.noncentral_chisquare(128, 1e5 * one_path(DFT, DFT, rng))
    sounded = scan_without_peak(rse, rng)
    small, large = (
        EnergySBL().fit(np.argwhere(sounded), scale * rse[sounded], rse.shape).predict_matrix()
        for scale in (2.0**-60, 2.0**40)
    )
    np.testing.assert_allclose(small * 2.0**100, large, rtol=1e-6)


@pytest.mark.parametrize("level", [0.0, 3e-9])
def test_flat_readings_give_a_flat_prediction(level):
    learner = EnergySBL().fit([[0, 1], [2, 3], [3, 0]], [level] * 3)
    np.testing.assert_allclose(learner.predict_matrix(), np.full((4, 4), level))


@pytest.mark.parametrize(
    ("codebook", "message"), [(Codebook((1, 40)), "weights are unknown"), (DFT, "has 32 beams")]
)
def test_a_codebook_that_cannot_serve_is_refused(codebook, message):
    with pytest.raises(InputError, match=message):
        EnergySBL(bs=codebook).fit([[0, 39]], [1.0])
