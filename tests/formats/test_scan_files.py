import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.formats.scan_format import ScanFormat
from beamscout.formats.scans import read_scans

DBM = np.array([[np.nan, -70.5, -81, -90], [np.nan] * 4, [-60.25, np.nan, -75, -77]])
FRAME = pd.DataFrame(DBM)
BARE = FRAME.to_csv(header=False, index=False)
LONG = (
    FRAME.rename_axis("ue_beam")
    .reset_index()
    .melt("ue_beam", var_name="bs_beam", value_name="power_dbm")
)


def read(tmp_path, content, name="scan.csv", ue=None, bs=None, **form):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    known = [size and Codebook.dft(AntennaArray(1, size)) for size in (ue, bs)]
    return read_scans(file, ScanFormat(**form), *known)


def saved(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


FORMS = {
    "bare.csv": (BARE, {}),
    "title.csv": ("Scan\nDate,2026-01-01\n\n" + BARE, {}),
    "spreadsheet.csv": (BARE.replace(",", ";").replace(".", ","), {}),
    "trailing.csv": (BARE.replace("\n", ",\n"), {}),
    "pandas.csv": (FRAME.to_csv(), {}),
    "no-index.csv": (FRAME.to_csv(index=False), {}),
    "no-header.csv": (FRAME.to_csv(header=False), {}),
    "pivot.csv": (FRAME.to_csv(index_label="ue_beam"), {}),
    "transposed.csv": (FRAME.T.to_csv(index_label="bs_beam"), {}),
    "wide.csv": (FRAME.reset_index(names="ue_beam").assign(note="indoors").to_csv(), {}),
    "decimal-ids.csv": (FRAME.to_csv(sep=";", decimal=","), {}),
    "corner.csv": (FRAME.to_csv(index_label="tx \\ rx"), {}),
    "numpy.txt": (saved(lambda file: np.savetxt(file, DBM)), {}),
    "marker.csv": (FRAME.to_csv(header=False, index=False, na_rep="-100"), {"missing": -100}),
    "linear.csv": ((10 ** (FRAME / 10)).to_csv(), {}),
    "long.csv": (LONG.to_csv(), {}),
    "shuffled.csv": (LONG[::-1].to_csv(index=False), {}),
    "mapped.csv": (
        LONG.to_csv(header=["Tx", "Rx", "P rx"]),
        {"columns": {"ue_beam": "tx", "bs_beam": "rx", "power_dbm": "P rx"}},
    ),
    "mapped-from.csv": (
        LONG.to_csv(header=["Tx", "Rx", "P rx"]),
        {"columns": {"tx": "ue_beam", "rx": "bs_beam", "P rx": "power_dbm"}},
    ),
    "zeros.csv": (FRAME.fillna(0).to_csv(), {"missing": 0}),
    "long.npz": (saved(lambda file: np.savez(file, **LONG.astype(float))), {}),
    "long.mat": (saved(lambda file: savemat(file, LONG.to_dict("list") | {"scan": 3})), {}),
    "with-angles.mat": (saved(lambda file: savemat(file, {"p": DBM, "angles": [0, 5, 9]})), {}),
    "rse.csv": (
        LONG.assign(rse=10 ** (LONG.power_dbm / 10)).drop(columns="power_dbm").to_csv(),
        {},
    ),
    "scan.npy": (saved(lambda file: np.save(file, DBM)), {}),
    "turned.NPY": (
        saved(lambda file: np.save(file, DBM.T[..., None])),
        {"axes": ["bs", "ue", "scan"]},
    ),
    "scan.npz": (saved(lambda file: np.savez(file, a=DBM, b=DBM.T)), {"variable": "a"}),
    "scan.mat": (saved(lambda file: savemat(file, {"p": DBM, "carrier": 6e10})), {}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_scan(tmp_path, caplog, name):
    content, form = FORMS[name]
    scans, ue, bs = read(tmp_path, content, name, **form)
    np.testing.assert_allclose(scans.power, [10 ** (DBM / 10)])
    assert (ue.ids, bs.ids, ue.array) == ((0, 1, 2), (0, 1, 2, 3), None)
    assert not caplog.text


IDS = {
    "none": None,
    "from 1": lambda size: list(range(1, size + 1)),
    "angles": lambda size: list(range(-20, 10 * size - 20, 10)),
    "with a jump": lambda size: [0, 1, 2, *range(32, 29 + size)],
}


@pytest.mark.parametrize("sheet", ["plain", "from B2", "titled"])
@pytest.mark.parametrize("across", IDS)
@pytest.mark.parametrize("down", IDS)
def test_ids_are_never_taken_for_readings_nor_readings_for_ids(tmp_path, down, across, sheet):
    rng = np.random.default_rng(0)
    for values in (rng.integers(-90, -60, (6, 7)), rng.uniform(0, 1, (6, 7)).round(3)):
        frame = pd.DataFrame(values).mask(rng.random(values.shape) < 0.3)
        ids = [IDS[name] and IDS[name](size) for name, size in ((down, 6), (across, 7))]
        frame = pd.DataFrame(frame.to_numpy(), *ids)
        corner = "0" if sheet == "titled" else ""
        text = frame.to_csv(index=bool(ids[0]), header=bool(ids[1]), index_label=corner)
        if sheet == "from B2" and any(ids):
            text = "".join(f",{line},,\n" for line in ["," * (6 + bool(ids[0])), *text.split()])
        elif sheet == "titled":
            text = "Carrier,60" + "," * (5 + bool(ids[0])) + "\n" + text
        scans, ue, bs = read(tmp_path, text)
        np.testing.assert_allclose(scans.power[0], 10 ** (frame / 10) if scans.in_db else frame)
        assert (ue.ids, bs.ids) == (tuple(frame.index), tuple(frame.columns))


COUNTS = np.array([[31, 42, 51, 38, 29, 3], [33, 98, 2210, 64, 30, 31.5], [9, 41, 76, 45, 31, 28]])
"""Linear powers, nearly all of them whole numbers."""


def beside_ids(values, ids, kind):
    frame = pd.DataFrame(values[:, : len(ids)], columns=ids)
    return frame.to_csv(index=False) if kind == "row" else frame.T.to_csv(header=False)


@pytest.mark.parametrize("kind", ["row", "column"])
@pytest.mark.parametrize("ids", [(0, 1, 2, 32, 33, 34), (1, 2, 4, 5, 7, 8), (34, 33, 32, 0, 1, 2)])
def test_ids_that_skip_are_told_from_whole_readings(tmp_path, ids, kind):
    axes = ["ue", "bs"] if kind == "row" else ["bs", "ue"]
    scans, _, bs = read(tmp_path, beside_ids(COUNTS, ids, kind), axes=axes)
    np.testing.assert_array_equal(scans.power, [COUNTS])
    assert bs.ids == ids


@pytest.mark.parametrize("kind", ["row", "column"])
@pytest.mark.parametrize(
    "ids", [(0, 2, 5, 9, 14, 700), (41, 42, 43, 45, 46, 47), (5, 17, 2, 40, 9, 11), (0, 1, 4, 5)]
)
def test_what_could_be_ids_or_readings_is_refused_until_it_is_framed(tmp_path, ids, kind):
    values = 100 * COUNTS[[0, 1, 2, 0], : len(ids)]
    with pytest.raises(InputError, match=f"line 1: the first {kind} could be beam ids or readings"):
        read(tmp_path, beside_ids(values, ids, kind), axes=["ue", "bs"])
    scans, _, bs = read(tmp_path, pd.DataFrame(values, columns=ids).to_csv())
    np.testing.assert_array_equal(scans.power, [values])
    assert bs.ids == ids


@pytest.mark.parametrize(("corner", "side"), [("", [""] * 3), (",", ["0,", "1,", "2,"])])
def test_a_gap_in_the_ids_is_a_spacer_or_else_is_refused(tmp_path, corner, side):
    rows = [",".join(map(str, row)) for row in COUNTS]
    lost = f"{corner}0,1,,3,4,5\n" + "\n".join(map(str.__add__, side, rows))
    with pytest.raises(InputError, match=r"line 1: .*a column has no id"):
        read(tmp_path, lost, axes=["ue", "bs"])
    spaced = [row.replace(",", ",,", 1) for row in rows]
    text = f"{corner}0,,1,2,3,4,5\n" + "\n".join(map(str.__add__, side, spaced))
    np.testing.assert_array_equal(read(tmp_path, text, axes=["ue", "bs"])[0].power, [COUNTS])


def test_whole_readings_with_no_ids_keep_their_first_row_and_column(tmp_path):
    rising = np.outer([3, 1, 9, 2, 4], [10, 30, 40, 90, 200])
    for rse in (COUNTS, rising):
        text = pd.DataFrame(rse).to_csv(index=False, header=False)
        np.testing.assert_array_equal(read(tmp_path, text)[0].power, [rse])


def test_a_made_up_matrix_that_counts_keeps_its_first_row_and_column(tmp_path):
    rse = np.outer(range(1, 6), range(1, 7))
    text = pd.DataFrame(rse).to_csv(index=False, header=False)
    np.testing.assert_array_equal(read(tmp_path, text, unit="linear")[0].power, [rse])


GUESSES = {
    "bare.csv": (LONG.to_csv(index=False, header=False), (1, 3, 4), "each row as ue_beam,bs_beam"),
    "bare.npy": (
        saved(lambda file: np.save(file, LONG.astype(float))),
        (1, 3, 4),
        "each row as ue_beam,bs_beam",
    ),
    "sweeps.csv": ("-1,-2\n" * 300, (300, 1, 2), "300 rows as one-sided sweeps"),
    "zeros.csv": ("0,0.5\n0.25,0\n", (1, 2, 2), "0 appears 2 times"),
    "cut.csv": (BARE[:-3], (1, 3, 4), "line 3: the file seems cut off"),
}


@pytest.mark.parametrize("name", GUESSES)
def test_a_guess_is_announced(tmp_path, caplog, name):
    content, shape, message = GUESSES[name]
    assert read(tmp_path, content, name)[0].power.shape == shape
    assert message in caplog.text


REPEATED = "ue_beam,bs_beam,rse\n0,0,1\n0,1,2\n0,0,3\n1,1,4\n"


def test_a_repeated_pair_is_averaged_with_a_warning_or_starts_a_new_scan(tmp_path, caplog):
    np.testing.assert_array_equal(read(tmp_path, REPEATED)[0].power, [[[2, 2], [np.nan, 4]]])
    assert "line 4: a pair is repeated" in caplog.text
    scans = read(tmp_path, REPEATED, repeats="new_scan")[0]
    assert scans.names == ["0", "0#2"]
    assert np.nansum(scans.power, axis=(1, 2)).tolist() == [3, 7]


def test_ids_sort_naturally_unless_their_order_is_stated(tmp_path):
    text = "bs_beam,rse\nb10,1\nb2,2\nb1,3\n"
    assert read(tmp_path, text)[2].ids == ("b1", "b2", "b10")
    scans, ue, _ = read(tmp_path, text, bs_order=["b2", "b7", "b10", "b1"])
    np.testing.assert_array_equal(scans.power, [[[2, np.nan, 1, 3]]])
    assert ue.size == 1


def test_known_codebooks_keep_their_unsounded_beams_counted_from_0_or_1(tmp_path):
    scans, ue, bs = read(tmp_path, "ue_beam,bs_beam,rse\n0,4,1\n2,1,2\n", ue=8, bs=4)
    assert (scans.power[0, 0, 3], scans.power[0, 2, 0]) == (1, 2)
    assert (ue.size, bs.ids, bs.is_dft) == (8, (1, 2, 3, 4), True)
    assert read(tmp_path, "-1,-2,\n-3,-4,\n,,\n", ue=3, bs=3)[0].power.shape == (1, 3, 3)
    assert read(tmp_path, "-1,-2,\n-3,-4,\n,,\n")[0].power.shape == (1, 2, 2)


def test_an_undeclared_marker_is_pointed_out(tmp_path, caplog):
    read(tmp_path, FORMS["marker.csv"][0])
    assert "-100 appears 6 times" in caplog.text


MISTAKES = [
    ("41.5,44\n53.2,47\n", {}, "could be dB or linear"),
    ("0.5,-1\n-1,0.25\n", {}, "could be dB or linear"),
    ("ue_beam,bs_beam,rse\n0,0,1\n0,1,-70\n", {}, "line 3: a linear power is negative"),
    ("tx,rx,rssi\n0,0,-70\n", {}, "line 1: there is no column power_dbm.*'rssi'; `columns`"),
    ("ue_beam,bs_bean,rse\n0,0,1\n", {}, "did you mean 'bs_beam'"),
    ("tx,bs_beam,rse\n0,0,1\n1,0,2\n", {}, "line 3: this beam appears again.*no column ue_beam"),
    ("0,0,70\n0,1,71\n1,0,72\n1,1,73\n", {}, "a row per reading, or a matrix"),
    (FRAME.fillna(0).to_csv(), {}, "line 2: 0 dB is far above every reading"),
    ("bs_beam,power_dbm\n" + "0,-80.5\n1,-80.25\n" * 10 + "2,-8", {}, "line 22: .*cut off.*'-8'"),
    (saved(lambda f: np.savez(f, bs_beam=[0, 1], rse=[1, 2, 3])), {"name": "scan.npz"}, "equally"),
    ("error,-70,-71,,,\n" + "-60,,,,,-65\n", {}, "line 1: 'error' in column 1 is not a number"),
    (BARE[:-10], {}, "line 3: .*cut off"),
    (BARE, {"ue": 8}, "the matrix has 3 ue beams, and the codebook 8"),
    (REPEATED + "9,0,1\n", {"ue": 4}, "line 6: ue beam '9' is not in the codebook's 0 to 3"),
    (REPEATED, {"bs_order": [0, 5]}, "line 3: bs beam '1' is not in bs_order"),
    (REPEATED + "Total,2,10\n", {}, "line 6: .*row of totals"),
    ("ue_beam,bs_beam,rse\n0,0,\n", {}, "no reading"),
    (FORMS["scan.npz"][0], {"name": "scan.npz"}, r"holds a \(3, 4\), b \(4, 3\); choose"),
    (FORMS["scan.npy"][0][:-9], {"name": "scan.npy"}, "cut off"),
    (FORMS["scan.mat"][0][:200], {"name": "scan.mat"}, "cut off"),
    (BARE, {"name": "scan.mat"}, r"no \.mat file"),
]


@pytest.mark.parametrize(("content", "options", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_mistakes_are_named(tmp_path, content, options, message):
    with pytest.raises(InputError, match=f"scan.*{message}"):
        read(tmp_path, content, **options)


CELLS = st.sampled_from(["", "", "0", "1", "2", "-70", "-60.5", "0.5", "a", "b7", "nan", "-inf"])


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 6).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n))))
def test_any_grid_gives_a_scan_or_a_message(tmp_path_factory, rows):
    try:
        scans = read(tmp_path_factory.getbasetemp(), "".join(",".join(r) + "\n" for r in rows))[0]
    except InputError as error:
        assert "scan.csv" in str(error)
    else:
        assert np.nanmin(scans.power) >= 0


class Toucher:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_nothing_is_unpickled(tmp_path, name, save):
    content = saved(lambda file: save(file, np.array([Toucher(tmp_path / "touched")] * 2)))
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path, content, name)
    assert not (tmp_path / "touched").exists()
