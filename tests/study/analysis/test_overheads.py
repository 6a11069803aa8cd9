import pandas as pd
import pytest

import beamscout

SCENARIO = {
    "trials": 12,
    "ue": {"antennas": 16},
    "bs": {"antennas": 16},
    "agents": ["exhaustive", "best_sounded", "local_search"],
    "sweep": {"link.snr_db": [0, -10], "budget.overhead": [0.9, 0.1, 0.5]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overheads")
    beamscout.run(SCENARIO, out=folder, workers=1, report=False)
    return folder


@pytest.mark.parametrize(
    ("limit", "query"),
    [
        ({}, "hit_rate >= 0.9"),
        ({"loss_db": 0.5}, "loss_db_median <= 0.5"),
        ({"hit_rate": 0.5, "loss_db": 0}, "hit_rate >= 0.5 and loss_db_median <= 0"),
    ],
)
def test_the_least_overhead_is_the_least_that_qualifies(folder, limit, query):
    study = beamscout.load(folder)
    table = beamscout.least_overhead(study, **limit).set_index(["link.snr_db", "agent"])
    expected = study.summary.query(query).groupby(["link.snr_db", "agent"])["overhead"].min()
    assert len(table) == 6
    assert table.loc[table["met"], "overhead"].to_dict() == expected.to_dict()


def test_a_quality_out_of_reach_shows_the_nearest_run():
    study = beamscout.run(SCENARIO, {"sweep": {"budget.slots": [2, 30, 8]}}, workers=1)
    row = beamscout.least_overhead(study).set_index("agent").loc["best_sounded"]
    assert (row["met"], row["budget.slots"]) == (False, 30)
    assert not beamscout.least_overhead(study, relative_nmse=1)["met"].any()


def test_other_block_lengths_agree_with_simulating_them(folder):
    lengths, keys = [20, 100, 5000], ["link.snr_db", "agent", "block_slots"]
    rescored = beamscout.best_overhead(beamscout.load(folder), lengths).set_index(keys).sort_index()
    swept = beamscout.run(SCENARIO, {"sweep.timing.block_slots": lengths}, workers=1)
    summary = swept.summary.rename(columns={"timing.block_slots": "block_slots"})
    best = summary.groupby(keys)["effective_rate"].max().tolist()
    assert rescored["effective_rate"].tolist() == pytest.approx(best)
    direct = beamscout.best_overhead(swept).set_index(keys).sort_index()
    assert direct["overhead"].tolist() == rescored["overhead"].tolist()
    assert rescored.loc[0, "best_sounded"]["overhead"].is_monotonic_increasing


def test_a_moving_link_is_judged_only_at_its_own_block_length():
    study = beamscout.run(SCENARIO, {"trials": 1, "motion.rotation_deg_per_s": 90}, workers=1)
    assert set(beamscout.best_overhead(study)["block_slots"]) == {11_200}
    with pytest.raises(beamscout.InputError, match=r"sweep timing\.block_slots"):
        beamscout.best_overhead(study, [100])


def test_the_command_writes_both_tables(cli, folder):
    assert cli("overheads", folder, "--loss-db", 3, "--block-slots", 50)[0] == 0
    assert len(pd.read_csv(folder / "least_overhead.csv")) == 6
    assert set(pd.read_csv(folder / "best_overhead.csv")["block_slots"]) == {50}
    assert cli("overheads", folder, "--hit-rate", 90)[0] == 2


def test_scans_with_no_rate_have_a_least_overhead_and_no_best(cli, tmp_path):
    (scan := tmp_path / "scan.csv").write_text("bs_beam,power_dbm\n0,-70\n1,-61.5\n")
    scenario = {"channel": {"model": "measured", "file": scan}, "agents": ["exhaustive"]}
    beamscout.run(scenario, out=tmp_path / "out", workers=1, report=False)
    status, printed, *_ = cli("overheads", tmp_path / "out")
    assert status == 0 and "no best overhead" in printed and "DataFrame" not in printed
    assert cli("overheads", tmp_path / "out", "--block-slots", 50)[0] == 2
