import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beamscout.core.errors import InputError
from beamscout.formats import files
from beamscout.formats.path_table import read_path_table
from beamscout.formats.tracers.importing import write_path_table

CLEAN = """\
link,gain_db,phase_deg,ue_azimuth_deg,bs_azimuth_deg
7,-20.0,90.0,10.5,-30.25
3,-40.0,0.0,-5.0,45.0
7,-60.0,180.0,0.125,1.0
"""


def read(tmp_path, text):
    file = tmp_path / "paths.csv"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_path_table(file)


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": each_line(lambda line: "  " + line.replace(",", "   ") + " "),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.upper(),
    "words": CLEAN.replace("gain_db", "Gain (dB)"),
    "stray spaces": CLEAN.replace(",", " , "),
    "title": "Paths, link by link\nlink,all\nCarrier,28\n\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "numpy header": "# " + CLEAN,
    "comment": CLEAN.replace("\n3", "\n# the other street\n3"),
    "empty rows": CLEAN.replace("\n3", "\n\n,,,,\n  \n3") + ",,,,\n\n",
    "index column": "".join(f"{i - 1 if i else ''},{x}\n" for i, x in enumerate(CLEAN.split())),
    "reordered": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "trailing separator": each_line(lambda line: line + ","),
    "separator after rows only": CLEAN.replace("0\n", "0,\n"),
    "notes": each_line(lambda line: line + ',"a;b;c, and\nmore"').replace(
        '"a;b;c, and\nmore"', "note", 1
    ),
    "degree signs": CLEAN.replace("10.5", "10.5°").replace("45.0", "45 °"),
    "typographic minus": CLEAN.replace("-", "−"),
    "ids with a point": CLEAN.replace("\n7,", "\n7.0,", 1),
    "no last line end": CLEAN.strip(),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_same_paths(tmp_path, text):
    table = read(tmp_path, text)
    assert table.links == [7, 3]
    assert table.series.starts.tolist() == [0, 2, 3]
    np.testing.assert_allclose(table.series.gain, [0.1j, -0.001, 0.01], atol=1e-15)
    assert table.series.ue_angles_deg.tolist() == [[10.5, 0.125, -5], [90, 90, 90]]
    assert table.series.bs_angles_deg[0].tolist() == [-30.25, 1, 45]


LONG = "gain_db,ue_azimuth_deg,bs_azimuth_deg\n" + "-80.00,10.00,123.45\n" * 30
MISTAKES = {
    "line 6: column 'gain_db' is empty or NaN": "Title\n\n"
    + CLEAN.replace("\n3,-40.0", "\n\n3,NaN"),
    "line 3: 'high' in column 'gain_db' is not a number": CLEAN.replace("-40.0", "high"),
    "line 3: column 'gain_db' is infinite": CLEAN.replace("-40.0", "inf"),
    "line 3: gain_db is above": CLEAN.replace("-40.0", "4000"),
    "line 3: column 'link' is empty": CLEAN.replace("\n3", "\n"),
    "line 4: this row has 3 cells where the table has 5; is the file cut off": CLEAN[:-14],
    "line 31: the file seems cut off": LONG[:-5],
    "line 3: this row has 6 cells": CLEAN.replace("-40.0", "-40,0"),
    "line 3: '-1,234' in .* decimal mark": CLEAN.replace(",", ";").replace("-40.0", "-1,234"),
    "line 3: '-1.234' in .* decimal mark": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("-40,0", "-1.234"),
    "line 3: a quotation mark is never closed": CLEAN.replace("45.0", '"45.0'),
    "line 1: unknown column 'phase_rad'; did you mean 'phase_deg'": CLEAN.replace("e_deg", "e_rad"),
    "line 1: column 'zoa_deg' would be ignored": CLEAN.replace("phase_deg", "zoa_deg"),
    "line 1: unknown column 'lnik'": CLEAN.replace("link", "lnik"),
    "line 1: unknown column 'phaes'": CLEAN.replace("phase_deg", "phaes"),
    "line 1: unknown column 'ue_el'": CLEAN.replace("phase_deg", "ue_el"),
    "line 1: unknown column 'link_id'": CLEAN.replace("link", "link_id"),
    "line 1: the column gain_db appears twice": CLEAN.replace("phase_deg", "Gain_dB"),
    "line 1: there is no column bs_azimuth_deg": CLEAN.replace("bs_azimuth_deg", "x"),
    "line 3: ue_zenith_deg is outside 0 to 180": CLEAN.replace("ue_azimuth", "ue_zenith").replace(
        "phase", "ue_azimuth"
    ),
    "line 1: there is no column gain_db; found no header": "1,2\n3,4\n",
    "the table has no rows": CLEAN.split()[0],
    "the file is empty": "",
    "line 1: this is not UTF-8 text": b"\x93NUMPY\x01\x00",
}


@pytest.mark.parametrize(("message", "text"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_names_the_file_the_line_and_the_cause(tmp_path, message, text):
    with pytest.raises(InputError, match=f"paths.csv.*{message}"):
        read(tmp_path, text)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, len(CLEAN)), st.integers(0, 40), st.text('",;\t \n#-.1e\r', max_size=4))
def test_damage_gives_finite_paths_or_a_message(tmp_path_factory, start, length, damage):
    try:
        table = read(
            tmp_path_factory.getbasetemp(), CLEAN[:start] + damage + CLEAN[start + length :]
        )
    except InputError as error:
        assert "paths.csv" in str(error)
    else:
        assert np.isfinite(table.series.gain).all()


def test_a_missing_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_path_table(tmp_path / "absent.csv")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path, CLEAN)


def test_elevation_is_measured_up_from_the_horizon(tmp_path):
    table = read(tmp_path, "gain_db,ue_azimuth_deg,bs_azimuth_deg,bs_elevation_deg\n0,0,0,-10\n")
    assert table.series.bs_angles_deg[1].tolist() == [100]


def test_links_keep_their_order_and_names_and_snapshots_go_by_time(tmp_path):
    paths = pd.DataFrame(
        {
            "link": ["1.10", "1.1", "1.10", "1.10"],
            "time_s": [2.0, 0, 1, 2],
            "gain_db": [0, 0, -np.inf, -20],
        }
    ).assign(ue_azimuth_deg=0, bs_azimuth_deg=0)
    write_path_table(paths, tmp_path / "out.csv")
    table = read_path_table(tmp_path / "out.csv")
    assert table.links == ["1.10", "1.1"]
    assert table[0].times_s.tolist() == [1, 2]
    assert [link.gain.tolist() for link in table] == [[0, 1, 0.1], [1]]
    assert table[0].starts.tolist() == [0, 1, 3]
