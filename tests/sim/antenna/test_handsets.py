"""Polarisation, several panels, orientation and the hand, against Sionna and closed forms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import beamscout
from beamscout import Probe
from beamscout.agents.registry import AGENTS, agent_class
from beamscout.core.errors import InputError
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.trial import simulate

from ..links.literal import assert_same_gains, mean_energy, plane_channels, read, responses

SIONNA = Path(__file__).parents[2] / "data" / "sionna-polarization"
"""Written by benchmarks/sionna_checks/polarization_against_sionna.py."""
HEADER = "gain_db,ue_azimuth_deg,bs_azimuth_deg"
CROSS = {"polarization": "dual", "polarization_slant_deg": -45, "element": "tr38901"}
TURNED_UE = CROSS | {"bearing_deg": 150, "downtilt_deg": -20, "slant_deg": 35}
TURNED_BS = CROSS | {"bearing_deg": 25, "downtilt_deg": 15}


def setup_of(channel, ue=(), bs=(), **keys):
    ends = {"ue": {"antennas": 1, **dict(ue)}, "bs": {"antennas": 1, **dict(bs)}}
    return Setup.model_validate({"channel": channel, **ends, **keys})


def snr(channel, ue=(), bs=(), **keys):
    return setup_of(channel, ue, bs, **keys).draw_link(0).snr_matrix(0)


def test_a_polarised_ray_trace_gives_sionnas_gains_between_turned_arrays():
    # This power is that of the noise, so an SNR is a gain.
    link = {"tx_power_dbm": -94, "noise_figure_db": 0, "subcarriers": 1}
    table = {"model": "paths", "file": SIONNA / "canyon_paths.csv", "wavefront": "plane"}
    found = snr(table, TURNED_UE | {"antennas": 4}, TURNED_BS | {"antennas": 4}, link=link)
    expected_db = np.loadtxt(SIONNA / "canyon_gains_db.csv", delimiter=",")
    assert_same_gains(found, 10 ** (expected_db / 10), within_db=0.05)


@pytest.mark.parametrize("profile", "ABCDE")
def test_cdl_gives_each_pair_of_polarisations_sionnas_power_and_correlation(profile):
    channel = {"model": "cdl", "profile": profile, "random_azimuths": False}
    setup = setup_of(channel, TURNED_UE, TURNED_BS, link={"subcarriers": 1})
    # The rays' phases are independent, so a few draws' gains give the covariance.
    by_ray = np.hstack(
        [[pair.gain for pair in setup.draw_link(trial)._response(0).pairs] for trial in range(60)]
    )
    covariance = by_ray @ by_ray.conj().T / 60
    powers = covariance.diagonal().real
    expected = pd.read_csv(SIONNA / "cdl_ports.csv").query("profile == @profile")
    np.testing.assert_allclose(10 * np.log10(powers), expected.power_db, atol=0.2)
    correlation = abs(covariance[0]) / np.sqrt(powers * powers[0])
    np.testing.assert_allclose(correlation, expected.correlation, atol=0.04)


@pytest.mark.parametrize("slant_deg", [30, 90, 135])
def test_a_slanted_handset_follows_maluss_law(path_table, slant_deg):
    table, aligned = path_table(HEADER, [0, 0, 0]), np.cos(np.radians(slant_deg)) ** 2
    assert snr(table, {"slant_deg": slant_deg}) == pytest.approx(aligned)
    both = snr(table, {"slant_deg": slant_deg, "polarization": "dual"})
    np.testing.assert_allclose(both, [[aligned], [1 - aligned]], atol=1e-12)


def test_two_ends_that_face_each_other_match_when_slanted_oppositely():
    ue = {"bearing_deg": 180, "polarization_slant_deg": -45}
    assert snr("geometric", ue, {"slant_deg": 45}) == pytest.approx(1)


def test_an_upright_link_is_the_same_with_its_polarisation_stated():
    ends = {"antennas": [2, 2]}, {"antennas": 8}
    dual = snr("cdl", *(end | {"polarization": "dual"} for end in ends))
    np.testing.assert_allclose(dual[:4, :8], snr("cdl", *ends))


def test_a_table_may_hold_a_path_that_only_crosses_polarisations(path_table):
    header = f"{HEADER},gain_vh_db,phase_vh_deg,gain_hv_db,phase_hv_deg,gain_hh_db,phase_hh_deg"
    table = path_table(header, ["-inf", 0, 0, -80, 0, "-inf", 0, -90, 0])
    dual, link = {"polarization": "dual"}, {"tx_power_dbm": -14, "noise_figure_db": 0}
    np.testing.assert_allclose(snr(table, dual, dual, link=link), [[0, 1], [0, 0.1]], atol=1e-9)


@pytest.mark.parametrize("codebook", [{}, {"size": [3, 5]}])
@pytest.mark.parametrize("channel", ["cdl", {"model": "geometric", "ue_positions_m": [[1, 1, 0]]}])
def test_each_panel_is_an_end_of_its_own(channel, codebook):
    panel = {"antennas": [2, 4], "element": "tr38901", "codebook": codebook, "downtilt_deg": 0}
    mounts = [{"bearing_deg": 90, "downtilt_deg": 10}, {"bearing_deg": -100}]
    bs, link = {"antennas": 8}, {"snr_db": 200, "receiver": "complex"}
    setup = setup_of(channel, panel | {"bearing_deg": 20, "panels": mounts}, bs, link=link)
    alone = [
        snr(channel, panel | mount | {"bearing_deg": 20 + mount["bearing_deg"]}, bs, link=link)
        for mount in mounts
    ]
    played, size = setup.draw_link(0), len(alone[0])
    assert_same_gains(played.snr_matrix(0), np.vstack(alone), within_db=1e-6)
    beams = np.array([size + 1, 2, 2 * size - 1])
    for samples in (False, True):
        found = read(setup, played, Probe(beams, [[3, 5]] * 3, samples))
        assert_same_gains(
            mean_energy(found) if samples else found, np.vstack(alone)[beams][:, [3, 5]]
        )


def test_beams_share_noise_within_a_port_and_not_across_ports():
    bs = {"antennas": [2, 4], "codebook": {"size": [3, 8]}, "polarization": "dual", "panels": 2}
    end = setup_of("cdl", bs=bs).ends[1]
    own = end.port_codebook.overlaps(np.arange(24))
    np.testing.assert_allclose(
        end.codebook.overlaps(np.arange(96)), np.kron(np.eye(4), own), atol=1e-9
    )


def test_a_datasets_matrices_give_its_gains_with_several_ports():
    scenario = {"trials": 1, "channel": "cdl", "bs": {"antennas": 4, "polarization": "dual"}}
    data = beamscout.dataset(
        scenario | {"ue": {"antennas": [2, 2], "panels": 2, "element": "tr38901"}}
    )
    found = responses(data.matrices(0), data.ue.codebook.weights, data.bs.codebook.weights)
    assert_same_gains(mean_energy(found), data["snr"][0])


@pytest.mark.parametrize("errors_deg", [0, 10])
@pytest.mark.parametrize("beam_squint", [False, True])
def test_unequal_spacing_gives_the_literal_sum(errors_deg, beam_squint):
    bs = {"antennas": [4, 6], "spacing": [0.8, 0.5], "phase_error_deg": errors_deg}
    setup = setup_of("cdl", bs=bs, link={"bandwidth_mhz": 4000, "beam_squint": beam_squint})
    link, weights = setup.draw_link(0), [end.codebook.weights for end in setup.ends]
    literal = mean_energy(responses(plane_channels(setup, link), *weights))
    assert_same_gains(link.snr_matrix(0), literal)


def test_a_random_orientation_is_uniform_and_one_bs_serves_all_users():
    random = {"orientation": "random"}
    setup = setup_of("saleh_valenzuela", random, random)
    axes = np.array([setup.draw_link(trial).ue.axes for trial in range(500)])
    # Each coordinate of a uniform point on a sphere is uniform.
    for values in axes.reshape(-1, 9).T:
        assert stats.kstest(values, stats.uniform(-1, 2).cdf).pvalue > 1e-3
    one, other = setup.draw_link(0, 0), setup.draw_link(0, 1)
    assert np.array_equal(one.bs.axes, other.bs.axes)
    assert not np.allclose(one.ue.axes, other.ue.axes)


@pytest.mark.parametrize(
    ("grip", "azimuth", "zenith", "loss_db"),
    [
        *(("portrait", azimuth, 90, 30) for azimuth in (201, 319, -100)),
        *(("portrait", azimuth, 90, 0) for azimuth in (199, 321, 40)),
        *(("portrait", 260, zenith, loss) for zenith, loss in ((59, 0), (139, 30), (141, 0))),
        *(("landscape", azimuth, 110, 30) for azimuth in (-39, 119)),
        *(("landscape", 40, zenith, loss) for zenith, loss in ((72, 0), (73, 30), (148, 0))),
    ],
)
def test_the_hand_hides_model_as_region_of_a_turned_handset(
    path_table, grip, azimuth, zenith, loss_db
):
    table = path_table(f"{HEADER},ue_zenith_deg", [0, azimuth + 70, 0, zenith])
    found = snr(table, {"self_blockage": grip, "bearing_deg": 70, "panels": 2})
    np.testing.assert_allclose(found, 10 ** (-loss_db / 10))


HANDSET = {"antennas": 4, "panels": 2, "polarization": "dual", "element": "tr38901"}
HANDSET |= {"orientation": "random", "self_blockage": "portrait"}
MODELS_BEAMS = ["sbl", "chaser"]
SHAPES_BEAMS = ["scout", "hierarchical", "compressive", "hiepm", "correlated_sbl"]


def test_the_trained_agents_serve_a_handset():
    agents = ["mixture", "predictor", {"agent": "mlp", "trained": True, "steps": 100}]
    scenario = {"trials": 8, "ue": HANDSET, "bs": {"antennas": 4}, "agents": agents}
    scenario |= {"channel": {"model": "cdl", "profile": "D"}, "link": {"snr_db": 20}}
    scenario |= {"timing": {"blocks": 2}, "motion": {"speed_mps": 0.01}}
    keys = {"budget.overhead": 1, "training.trials": 100}
    losses = beamscout.run(scenario, keys, workers=1).trials.groupby("agent").loss_db.median()
    assert (losses < 1).tolist() == [True] * 3


@pytest.mark.parametrize("name", sorted({*AGENTS} - {"mixture", "mlp", "predictor"}))
def test_an_agent_serves_a_handset_or_says_why_not(name):
    bs = {"antennas": [2, 4], "spacing": [0.8, 0.5], "polarization": "dual"}
    keys = {"link": {"snr_db": 10, "receiver": "complex"}, "budget": {"overhead": 0.5}}
    setup = setup_of({"model": "cdl", "profile": "D"}, HANDSET, bs, **keys)
    refusal = agent_class(name)().refusal(setup.task(Streams(0, 0)))
    if name in SHAPES_BEAMS:
        assert "several panels or polarisations" in refusal
        return
    slots = setup.budget_for(agent_class(name)())
    rows = [simulate(setup, agent_class(name), trial, budget_slots=slots)[0] for trial in range(6)]
    assert refusal is None
    assert np.median([row["loss_db"] for row in rows]) < (1 if name in MODELS_BEAMS else 6)


@pytest.mark.parametrize(
    ("ue", "message"),
    [
        ({"panels": 0}, "ue.panels: must be a number from 1 to 8"),
        ({"panels": [{"bearing": 9}]}, "bearing"),
        ({"spacing": [0.5]}, r"ue.spacing: .*\[vertical, horizontal\]"),
        ({"antennas": 4096, "polarization": "dual"}, "8,192, over all panels"),
        ({"orientation": "random", "bearing_deg": 9}, "the orientation is random"),
    ],
)
def test_a_wrong_handset_is_refused(ue, message):
    with pytest.raises(InputError, match=message):
        beamscout.run({"ue": ue, "agents": ["exhaustive"], "trials": 1}, workers=1)
