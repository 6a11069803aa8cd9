"""A setting that would give nonsense is refused, or else worked out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import beamscout
from beamscout import InputError

HEADER = "gain_db,ue_azimuth_deg,bs_azimuth_deg"
SMALL = {"ue": {"antennas": 2}, "bs": {"antennas": 4}, "trials": 2, "agents": ["exhaustive"]}
PANELS = {end: {"antennas": 1, "element": "tr38901"} for end in ("ue", "bs")}


def run(overrides=None, out=None, **keys):
    return beamscout.run(SMALL | keys, overrides, out=out, workers=1, report=False)


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scan.csv").write_text("bs_beam,power_dbm\n0,-60\n1,-50\n2,-70\n")
    return {
        "channel": {"model": "measured", "file": str(tmp_path / "scan.csv")},
        "ue": {},
        "bs": {},
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"link": {"reading_bits": 6}}, "reading_range_db"),
        ({"link": {"tx_power_dbm": 23}}, "needs link.path_loss_db"),
        ({"link": {"tx_power_dbm": 23}, "channel": "cdl"}, "needs link.path_loss_db"),
        ({"link": {"noise_figure_db": 9}}, "link.noise_figure_db: it has no effect"),
        ({"channel": {"spread_deg": 9}}, "set channel.rays"),
        ({"sweep": {"timing.slot_us": [5, 10]}}, "the channel never changes"),
        ({"blockage": {"depth_db": 9}}, "set blockage.rate_per_s"),
        (
            {"link": {"beam_squint": False}, "sweep": {"link.carrier_ghz": [28, 60]}},
            "link.carrier_ghz: it has no effect",
        ),
        ({"agents": [{"agent": "sbl", "vary": {"motion.heading_deg": [0, 9]}}]}, "stands still"),
    ],
)
def test_a_setting_that_means_nothing_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"sweep": {"link.snr_db": [0, -10]}},
        {"link": {"snr_db": 5}},
        {"link": {"tx_power_dbm": 0.5}},
        {"bs": {"antennas": 64}},
        {"ue": {"element": "tr38901"}},
    ],
)
def test_scans_refuse_the_keys_of_a_simulated_link(scans, keys):
    with pytest.raises(InputError, match="it has no effect"):
        run(**scans | keys)


def test_a_slots_length_may_be_swept_on_a_file_with_snapshots(path_table):
    channel = path_table(f"time_s,{HEADER}", [0, 0, 0, 0], [0.08, 0, 0, 30])
    rates = run(channel=channel, sweep={"timing.slot_us": [5, 10]}).summary["effective_rate"]
    assert rates[0] > rates[1]


def test_a_key_that_matters_somewhere_in_the_study_is_kept(scans):
    sweep = {"motion.speed_mps": [0, 3], "motion.heading_deg": [10, 90]}
    assert len(run(sweep=sweep).summary) == 4
    cases = {"drawn": {}, "scans": {"channel": scans["channel"]}}
    assert len(run(link={"snr_db": 5}, cases=cases).summary) == 2
    assert len(run({"blockage.rate_per_s": 0}, blockage={"rate_per_s": 1, "depth_db": 9}).summary)
    assert len(run({"link.snr_db": 0}, link={"tx_power_dbm": 9, "path_loss_db": 90}).summary)


@pytest.mark.parametrize("position", [[20, 0, 0], [-5, 12, 0]])
def test_a_directional_panel_faces_its_link_unless_it_has_a_bearing(position, path_table):
    """Both elements then give their full 8 dBi."""
    geometric = {"model": "geometric", "ue_positions_m": [position]}
    for channel in (geometric, path_table(HEADER, [0, 170, -120])):
        assert run(channel=channel, **PANELS).trials["best_snr_db"][0] == pytest.approx(16)
    turned = run({"ue.bearing_deg": 0}, channel="geometric", **PANELS)
    assert turned.trials["best_snr_db"][0] == pytest.approx(16 - 30)


def test_a_directional_panel_on_cdl_has_its_link_within_its_sector():
    """At 60° an element is 12·(60/65)² dB down. CDL-D's direct path has 89% of the power."""
    trials = run(channel={"model": "cdl", "profile": "D"}, trials=30, **PANELS).trials
    assert trials["best_snr_db"].between(16 - 2 * 12 * (60 / 65) ** 2 - 3, 17).all()
    assert trials["best_snr_db"].std() > 2


def test_a_path_tables_carrier_is_taken_and_cannot_be_contradicted(path_table):
    rows = [[0, 0, 0], [0, 60, 5]]
    keys = {"motion": {"speed_mps": 0.1}, "channel": path_table(HEADER, *rows)}
    stated = run(link={"carrier_ghz": 60}, **keys).trials
    assert not stated.equals(run(**keys).trials)
    keys["channel"] = path_table(f"{HEADER},carrier_ghz", *([*row, 60] for row in rows))
    pd.testing.assert_frame_equal(run(**keys).trials, stated)
    with pytest.raises(InputError, match=r"link.carrier_ghz: .* traced at 60 GHz"):
        run(link={"carrier_ghz": 28}, **keys)


def test_a_dataframe_is_a_path_table_and_its_study_runs_again(tmp_path):
    table = pd.DataFrame({"gain_db": [0], "ue_azimuth_deg": 0, "bs_azimuth_deg": 30})
    study = run(out=tmp_path, channel={"model": "paths", "file": table})
    assert study.trials["best_bs_beam"].tolist() == [3, 3]
    pd.testing.assert_frame_equal(beamscout.run(tmp_path / "scenario.yaml").trials, study.trials)


def test_a_resolved_scenario_keeps_the_unstated_apart(tmp_path):
    first = run(out=tmp_path, channel="geometric", **PANELS)
    lines = [line.strip() for line in first.record.scenario.splitlines()]
    assert {"element: tr38901", "subcarriers: 64 # default"} <= set(lines)
    assert not any(line.startswith(("bearing_deg", "path_loss_db")) for line in lines)
    pd.testing.assert_frame_equal(beamscout.run(tmp_path / "scenario.yaml").trials, first.trials)


@pytest.mark.parametrize("name", ["measured", "geometric"])
def test_a_scenario_that_the_first_release_resolved_gives_its_rows_again(name):
    folder = Path(__file__).parents[2] / "data" / "resolved-v1"
    expected = pd.read_csv(folder / f"{name}.csv")
    trials = beamscout.run(folder / f"{name}.yaml", workers=1).trials
    assert np.allclose(trials["best_snr_db"], expected["best_snr_db"])
    # `sounding: spread` has changed where it reads fewer pairs than the BS has beams.
    same = expected["agent"] == "exhaustive" if name == "geometric" else slice(None)
    assert np.allclose(trials["beam_snr_db"][same], expected["beam_snr_db"][same])


@pytest.mark.parametrize("text", ["", "\n# to do\n"])
def test_an_empty_scenario_is_refused(cli, tmp_path, text):
    (tmp_path / "s.yaml").write_text(text)
    status, _, message = cli("run", "s.yaml")
    assert (status, message.startswith("error: s.yaml: the file is empty")) == (2, True)


@pytest.mark.parametrize("value", ["&a [*a]", "&a {agent: *a}", "[" * 2000])
def test_an_endless_override_is_refused(cli, value):
    status, _, message = cli("run", "quickstart", "--set", f"agents={value}")
    assert (status, "nest more than" in message) == (2, True)


def test_defaults_that_change_a_files_meaning_are_said_once(tmp_path, caplog):
    np.save(scan := tmp_path / "scan.npy", [-70, -61.5, -75, -72.25])
    np.save(matrix := tmp_path / "H.npy", np.full((4, 2), 1e-5j))
    scans = {"channel": {"model": "measured", "file": scan}, "agents": ["exhaustive"]}
    matrices = SMALL | {"channel": {"model": "matrices", "file": matrix}}
    for scenario, said, stated in [
        (scans, "a slot reads 4 BS beams", {"bs.rf_chains": 4}),
        (matrices, "scaled to 0 dB of SNR", {"link.snr_db": 0}),
    ]:
        for overrides, times in (({"sweep.timing.block_slots": [50, 90]}, 1), (stated, 0)):
            caplog.clear()
            with caplog.at_level("INFO", "beamscout.formats"):
                beamscout.run(scenario, overrides, workers=1, report=False)
            assert caplog.text.count(said) == times


UMA = {"channel": {"model": "uma"}, "link": {"tx_power_dbm": 30}}
TRAINED = {"agents": [{"agent": "nmf", "trained": True}], "trials": 6}


@pytest.mark.parametrize(
    "keys",
    [
        UMA | {"cases": {"macro": {}, "street": {"channel.model": "umi"}}},
        UMA
        | TRAINED
        | {"training": {"trials": 20, "channel": {"model": "umi"}}}
        | {"sweep": {"training.channel.model": ["umi", "uma", "cdl"]}, "link": {}},
        {"link": {"direction": "downlink", "report": {"range_dbm": None}}},
    ],
    ids=["model", "training model", "null"],
)
def test_a_resolved_scenario_plans_the_same_runs(tmp_path, keys):
    first = run(out=tmp_path, **keys)
    again = beamscout.run(tmp_path / "scenario.yaml", workers=1, report=False)
    assert [each.key for each in again.record.runs] == [each.key for each in first.record.runs]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("ue.spacing", True, "cannot be true"),
        ("ue.panels", [90, -90], "must list each panel's angles"),
        ("channel", {"model": "uma", "distance_m": 50}, "distance_m: must be a list"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named_in_a_scenarios_words(key, value, cause):
    with pytest.raises(InputError, match=cause):
        run({key: value})


def test_a_lone_users_wait_for_a_burst_is_in_the_summary():
    timing = {"ssb": {"period_slots": 100, "beams": 4}}
    study = run(link={"direction": "downlink"}, timing=timing, sweep={"users": [1, 2]})
    # Eight pilots take two bursts, and the first lasts 16 of its 100 slots.
    assert study.summary["wait_slots"].tolist() == [84, 84]
