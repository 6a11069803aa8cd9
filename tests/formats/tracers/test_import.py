import logging

import pandas as pd
import pytest

import beamscout
from beamscout.core.errors import InputError
from beamscout.formats.path_table import read_path_table
from beamscout.formats.tracers import gathering
from beamscout.sim.setup import Setup

from .tracer_files import (
    BLOCK,
    BS_M,
    POSITION,
    UE_M,
    WRITERS,
    assert_expected,
    deepmimo_v4,
    insite,
    qd_json,
    qd_trace,
    write,
)


@pytest.mark.parametrize("writer", WRITERS)
def test_zenith_ends_carrier_phase_and_power(tmp_path, caplog, writer):
    writer(tmp_path, [1])
    caplog.set_level(logging.INFO, "beamscout.formats")
    table = beamscout.import_paths(tmp_path)
    assert (len(table), table.attrs["links_without_paths"], "time_s" in table) == (1, 1, False)
    assert_expected(table.iloc[0])
    assert table[[*POSITION, "carrier_ghz"]].values.tolist() == [[*UE_M, 1]]
    assert "1 transmitter as the BS, one instant, 1 GHz, UE positions" in caplog.text
    assert [record.levelname for record in caplog.records] == ["INFO"]
    assert beamscout.import_paths(tmp_path, transmitter="ue")[POSITION].values.tolist() == [BS_M]
    with pytest.raises(InputError, match="traced at 1 GHz, not at 28"):
        beamscout.import_paths(tmp_path, carrier_ghz=28)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_series_keeps_its_dead_steps_through_playback(tmp_path, writer):
    writer(tmp_path, [1, 0, 1, 0])
    step = {} if writer in (qd_json, qd_trace) else {"step_ms": 500}
    table = beamscout.import_paths(tmp_path, tmp_path / "paths.csv", **step)
    assert table.time_s.tolist() == [0, 0.5, 1, 1.5]
    assert read_path_table(tmp_path / "paths.csv")[0].ue_position_m.tolist() == [UE_M] * 4
    channel = {"model": "paths", "file": tmp_path / "paths.csv", "wavefront": "plane"}
    ends = {"link": {"beam_squint": False}, "ue": {"antennas": [4, 1]}, "bs": {"antennas": [4, 1]}}
    link = Setup.model_validate(
        {"channel": channel, "timing": {"slot_us": 5e5}, **ends}
    ).draw_links(0)[0]
    assert [link.snr_matrix(slot).max() for slot in range(4)] == pytest.approx([16, 0, 16, 0])
    # Beams 3 and 1 of a column of four point 30° above the horizon and 30° below it.
    assert divmod(link.snr_matrix(0).argmax(), 4) == (3, 1)


def test_the_command_can_make_the_transmitter_the_ue(cli, tmp_path):
    insite(tmp_path, [1])
    status, _, said = cli(
        "import", ".", "--out", "p.csv", "--transmitter", "ue", "--tx-power-dbm", 20
    )
    row = pd.read_csv("p.csv").iloc[0]
    assert (status, row.ue_azimuth_deg, row.bs_zenith_deg, row.gain_db) == (0, 30, 60, -100)
    assert "1 path on 1 link. Left out 1 link with no path" in said


def test_files_come_in_natural_order_and_a_part_can_be_taken(cli, tmp_path, monkeypatch):
    for tx, rx in [(10, 0), (2, 0), (1, 0), (1, 3), (1, 30)]:
        write(tmp_path / f"Tx{tx}Rx{rx}.txt", BLOCK)

    def ends(*options):
        assert cli("import", ".", "--out", "p.csv", "--carrier-ghz", 1, *options)[0] == 0
        return pd.read_csv("p.csv")[["tx", "rx"]].values.tolist()

    assert ends() == [[1, 0], [1, 3], [1, 30], [2, 0], [10, 0]]
    assert ends("--tx", 1, "--every", 2) == [[1, 0], [1, 30]]
    monkeypatch.setattr(gathering, "MAX_PATHS", 2)
    assert ends("--rx", 3) == [[1, 3]]
    assert ends("--rx", 30, "--rx", 3) == [[1, 3], [1, 30]]
    with pytest.raises(InputError, match="past the limit"):
        beamscout.import_paths(tmp_path, carrier_ghz=1)
    with pytest.raises(InputError, match="no path from transmitter 2 to receiver 3"):
        beamscout.import_paths(tmp_path, carrier_ghz=1, tx=2, rx=[3])


@pytest.mark.parametrize("writer", WRITERS[:6])
def test_scenarios_in_neighbouring_folders_stay_apart(tmp_path, writer):
    for name in ("city_1", "city_2"):
        writer(tmp_path / name, [1])
    table = beamscout.import_paths(tmp_path)
    assert (table.link.tolist(), "time_s" in table) == ([0, 1], False)
    assert "city_2" in table.tx[1]
    assert beamscout.import_paths(tmp_path, tx=table.tx[1]).tx.tolist() == [table.tx[1]]


def test_two_tracers_or_two_carriers_make_no_one_table(tmp_path):
    deepmimo_v4(tmp_path / "a", [1])
    deepmimo_v4(tmp_path / "b", [1], {"frequency": 28e9})
    with pytest.raises(InputError, match=r"1 GHz in .*a and 28 GHz in .*b"):
        beamscout.import_paths(tmp_path)
    insite(tmp_path / "c", [1])
    with pytest.raises(InputError, match=r"DeepMIMO v4 in .* and Wireless InSite in .*c"):
        beamscout.import_paths(tmp_path)


@pytest.mark.parametrize("writer", WRITERS[:6])
def test_no_file_of_the_source_is_replaced_even_by_force(tmp_path, writer):
    writer(tmp_path, [1])
    for file in [file for file in tmp_path.rglob("*") if file.is_file()]:
        with pytest.raises(InputError, match="would replace this input"):
            beamscout.import_paths(tmp_path, file, force=True)


def test_a_users_file_is_replaced_only_by_force_and_is_noticed_first(cli, tmp_path):
    mine = write(tmp_path / "mine.csv", "my notes")
    write(tmp_path / "broken.p2m", "not paths")
    status, _, said = cli("import", "broken.p2m", "--out", mine)
    assert (status, "--force" in said, mine.read_text()) == (2, True, "my notes")
    insite(tmp_path, [1])
    assert cli("import", ".", "--out", mine, "--force")[0] == 0
    assert cli("import", ".", "--out", mine, "--transmitter", "ue")[0] == 0
    assert pd.read_csv(mine).ue_azimuth_deg.item() == 30


def test_a_zenith_past_the_pole_is_the_same_direction(tmp_path):
    file = write(tmp_path / "a.txt", BLOCK.replace("120\n30", "240\n210"))
    assert_expected(beamscout.import_paths(file, carrier_ghz=1).iloc[0])


MISTAKES = [
    ("BS1_UE_0-1.mat", "not MATLAB", "no .mat file"),
    ("a.csv", "1,2\n", "not a ray tracer's file"),
]


@pytest.mark.parametrize(("name", "text", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_mistakes_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        beamscout.import_paths(write(tmp_path / name, text), carrier_ghz=1, step_ms=1)
