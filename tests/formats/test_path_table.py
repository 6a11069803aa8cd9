import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from beamscout.core.errors import InputError
from beamscout.formats.path_table import read_path_table
from beamscout.study.scenario.table_files import with_saved_tables

BARE = "gain_db,ue_azimuth_deg,bs_azimuth_deg"


def read(tmp_path, *lines, **options):
    (file := tmp_path / "paths.csv").write_text("\n".join(lines) + "\n")
    return read_path_table(file, **options)


DOUBTS = {
    "line 3: delay_ns is negative": [f"{BARE},delay_ns", "-90,0,30,50", "0,0,0,-1"],
    "line 3: gain_db is above .30 dB": [BARE, "-95,0,30", "90,10,20"],
    "line 2: gain_db is below -900": [BARE, "-999,0,0", "-90,10,20"],
    "line 3: gain_db is 0, where": [BARE, "-90,10,20", "0,0,0", "0,0,0"],
    "line 4: gain_db is 0, where": [BARE, "-90,10,20", "-95,15,25", "0,40,50"],
    "line 3: bs_azimuth_deg is past two turns": [BARE, "-90,10,20", "-95,15,-999"],
    "line 4: .*row of totals": [BARE, "-90.5,10,30", "-97.25,40,-10", "-187.75,50,20"],
    "line 3: .*row of totals": [f"path,{BARE}", "1,-90.5,10,30", "Average:,-90.5,10,30"],
    "line 3: the links 'Park' and 'park'": [f"link,{BARE}", "Park,-90,10,30", "park,-95,0,40"],
    "line 6: .*row of totals": [BARE, "-90,1,9", "-97,4,-9", "-99,2,15", "-82,9,1", "-92,4,4"],
    "bs_zenith_deg is within π of overhead": [
        f"{BARE},bs_zenith_deg", "-90,0,0.5236,1.5708", "-110,0.7,-0.35,1.62", "-112,-2.1,2.9,1.55"
    ],
    "ue_zenith_deg is within π of overhead": [f"{BARE},ue_zenith_deg", "-90,40,30,1.57"],
    "every angle is within 2π": [BARE, "-90,0,0.5236", "-99,5.9,-0.35"],
    "phase_deg is within 2π": [f"{BARE},phase_deg", "-90,0,30,0", "-99,50,20,3.1416"],
    "as if in seconds": [f"{BARE},delay_ns", "-90,0,30,5e-8"],
    "as if linear": [BARE, "1e-9,0,30", "2e-10,10,20"],
    "column 'zoa_deg' would be ignored": [f"{BARE},zoa_deg", "-90,0,30,100"],
    "column 'UE id' .* may stand for link": [f"{BARE},UE id", "-90,0,30,1", "-95,5,40,2"],
    "column 'frame' .* may stand for time_s": [f"{BARE},frame", "-90,0,30,1", "-95,5,40,2"],
    "column 'toa' .* may stand for delay_ns": [f"{BARE},toa", "-90,0,30,10", "-95,5,40,20"],
    "line 3: ue_x_m changes within a link": [f"{BARE},ue_x_m", "-90,0,30,1", "-95,5,40,2"],
}  # fmt: skip


@pytest.mark.parametrize(("message", "lines"), DOUBTS.items(), ids=range(len(DOUBTS)))
def test_a_doubt_is_a_refusal_that_its_option_lifts(tmp_path, message, lines):
    with pytest.raises(InputError, match=f"paths.csv.*{message}.*`check_values: false`"):
        read(tmp_path, *lines)
    assert len(read(tmp_path, *lines, check_values=False).series.gain) == len(lines) - 1


ORDINARY = {
    "relative gains": [BARE, "0,30,-30", "-80,-30,30"],
    "gains above the mean": [BARE, "4.5,30,-30", "-3,-30,30"],
    "broadside": [BARE, "0,0,0"],
    "small whole angles": [f"{BARE},phase_deg", "-90,0,2,0", "-95,1,-3,0"],
    "straight above": [f"{BARE},ue_zenith_deg,bs_zenith_deg", "-70,0,0,180,0"],
    "a link that holds still": [f"time_s,{BARE}", *(f"{t},-90,10,20" for t in range(6))],
    "a sum by chance": [BARE, "-3,0,0", "-3,0,0", "-6,0,0"],
    "padding marked as no path": [f"{BARE},delay_ns", "-90,0,30,50", "-inf,0,0,-1"],
    "columns that divide nothing": [f"{BARE},rx,scene,bs_x_m", "-90,0,30,1,a,0", "-95,5,40,1,a,0"],
}


@pytest.mark.parametrize("lines", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_tables_raise_no_doubt(tmp_path, lines):
    assert len(read(tmp_path, *lines).series.gain) == len(lines) - 1


@pytest.mark.parametrize("last", ["Total,-287.25,70,35,274", "Total,-287.25,,,"])
def test_a_row_of_totals_is_named_before_its_values_are(tmp_path, last):
    rows = "a,-90.5,10,30,95", "b,-97.25,40,-10,88", "c,-99.5,20,15,91"
    with pytest.raises(InputError, match=r"line 5: .*row of totals"):
        read(tmp_path, f"link,{BARE},bs_zenith_deg", *rows, last)


def test_a_link_may_never_have_a_path(tmp_path):
    table = read(tmp_path, f"link,{BARE}", "a,-inf,0,0", "b,-20,0,30")
    assert [link.gain.tolist() for link in table] == [[0], [0.1]]


def test_positions_follow_their_snapshots_and_the_read_is_accounted_for(tmp_path, caplog):
    caplog.set_level(logging.INFO, "beamscout.formats")
    rows = "a,1,-90,0,30,5,6,28", "b,0,-90,0,30,7,8,", "a,0,-90,0,30,3,4,", "a,1,-99,9,40,5,6,28"
    table = read(tmp_path, f"link,time_s,{BARE},ue_x_m,ue_y_m,carrier_ghz", *rows)
    assert [link.ue_position_m.tolist() for link in table] == [[[3, 4, 0], [5, 6, 0]], [[7, 8, 0]]]
    assert table.carrier_ghz == 28
    assert "4 paths on 2 links, 3 snapshots, 28 GHz, UE positions" in caplog.text
    bare = read(tmp_path, BARE, "-90,0,30")
    assert (bare.carrier_ghz, bare[0].ue_position_m) == (None, None)


@pytest.mark.parametrize(
    ("name", "second", "message"),
    [
        ("carrier_ghz", 60, "line 3: carrier_ghz differs from the 28"),
        ("carrier_ghz", 28e9, "line 3: carrier_ghz must be in GHz"),
        ("carrier_hz", 28, "did you mean 'carrier_ghz'"),
    ],
)
def test_a_table_has_one_carrier_in_ghz(tmp_path, name, second, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"{BARE},{name}", "-90,0,30,28", f"-95,5,40,{second}")


def read_frame(frame):
    return read_path_table(Path(with_saved_tables(frame, None, "file")))


def test_a_dataframe_is_read_as_its_file_is_and_is_left_as_it_was(tmp_path):
    saved = read(tmp_path, f"link,{BARE},delay_ns", "b,-20,10,30,5", "a,-40,20,40,6", "b,-60,0,9,7")
    frame = pd.read_csv(tmp_path / "paths.csv")
    for form in (frame, frame.set_index("link"), frame.convert_dtypes(), frame.set_axis([9, 3, 3])):
        before, table = form.copy(), read_frame(form)
        assert table.links == ["b", "a"]
        np.testing.assert_equal(vars(table.series), vars(saved.series))
        pd.testing.assert_frame_equal(form, before)
    with pytest.raises(InputError, match="line 3: delay_ns is negative"):
        read_frame(frame.assign(delay_ns=[5, -1, 7]))
