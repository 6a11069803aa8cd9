import io
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.formats.binary import read_numbers
from beamscout.formats.scans.options import ScanFormat
from beamscout.formats.scans.reader import read_scans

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


def matlab_v73(**variables):
    """HDF5 behind MATLAB's header, with reversed axes, and complex numbers as records."""
    with h5py.File(stream := io.BytesIO(), "w", userblock_size=512) as file:
        for name, values in variables.items():
            if np.iscomplexobj(values):
                values = np.rec.fromarrays([values.real, values.imag], names="real,imag")
            file[name] = values.T
            file[name].attrs["MATLAB_class"] = np.bytes_("char" if name == "note" else "double")
    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
    return header + stream.getvalue()[len(header) :]


def workbook(**sheets):
    with pd.ExcelWriter(stream := io.BytesIO(), engine="openpyxl") as writer:
        for name, (frame, options) in sheets.items():
            frame.to_excel(writer, sheet_name=name, **options)
    return stream.getvalue()


NOTES = pd.DataFrame({"Operator": ["day shift"]}), {}
FORMS = {
    "matrix.xlsx": (workbook(a=(FRAME, {})), {}),
    "from-c3.xlsx": (workbook(a=(FRAME, {"startrow": 2, "startcol": 2})), {}),
    "long.xlsx": (workbook(notes=NOTES, scan=(LONG, {"index": False})), {}),
    "sheets.xlsx": (workbook(a=(FRAME.T, {}), b=(FRAME, {})), {"variable": "b"}),
    "v73.mat": (matlab_v73(p=DBM, note=np.ones((5, 5), np.uint16)), {}),
    "complex-v73.mat": (matlab_v73(p=DBM + 0j), {}),
    "complex.npy": (saved(lambda file: np.save(file, DBM + 0j)), {}),
    "complex.txt": (saved(lambda file: np.savetxt(file, np.nan_to_num(DBM) + 0j)), {"missing": 0}),
    "degrees.csv": (FRAME.rename(index="{}°".format, columns="{} °".format).to_csv(), {}),
    "long-degrees.csv": (LONG.assign(bs_beam=LONG.bs_beam.map("{}°".format)).to_csv(), {}),
    "losses.csv": ((-FRAME).to_csv(), {"unit": "loss_db"}),
    "rows.csv": (
        LONG.to_csv(index=False, header=False),
        {"columns": {"ue_beam": 1, "bs_beam": 2, "power_dbm": 3}},
    ),
    "bare.csv": (BARE, {}),
    "title.csv": ("Scan\nDate,2026-01-01\n\n" + BARE, {}),
    "spreadsheet.csv": (BARE.replace(",", ";").replace(".", ","), {}),
    "trailing.csv": (BARE.replace("\n", ",\n"), {}),
    "pandas.csv": (FRAME.to_csv(), {}),
    "no-index.csv": (FRAME.to_csv(index=False), {"ids": "row"}),
    "no-header.csv": (FRAME.to_csv(header=False), {"ids": "column"}),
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


REPEATED = "ue_beam,bs_beam,rse\n0,0,1\n0,1,2\n0,0,3\n1,1,4\n"


def test_a_repeated_pair_is_averaged_or_starts_a_new_scan(tmp_path):
    averaged = read(tmp_path, REPEATED, repeats="mean")[0]
    np.testing.assert_array_equal(averaged.power, [[[2, 2], [np.nan, 4]]])
    scans = read(tmp_path, REPEATED, repeats="new_scan")[0]
    assert scans.names == ["0", "0#2"]
    assert np.nansum(scans.power, axis=(1, 2)).tolist() == [3, 7]


def test_an_array_has_its_times_as_a_table_does():
    rows = np.array([[0.0, 0, -70], [0.0, 1, -80], [0.5, 0, -75], [0.5, 1, -60]])
    form = ScanFormat(columns={"time_s": 1, "bs_beam": 2, "power_dbm": 3})
    assert read_scans(rows, form, timed=True)[0].times_s.tolist() == [0.0, 0.5]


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


@pytest.mark.parametrize(
    ("content", "options", "shape"),
    [
        ("-70\n-61\n-75\n", {}, (1, 1, 3)),
        ("-70\n-61\n-75\n", {"axes": ["bs"]}, (1, 1, 3)),
        ("-70\n-61\n-75\n", {"axes": ["ue", "bs"]}, (1, 3, 1)),
        ("-70\n-61\n-75\n", {"ue": 3, "bs": 1}, (1, 3, 1)),
        ("power_dbm\n-70\n-61\n-75\n", {}, (1, 1, 3)),
        ("RSSI\n-70\n-61\nNaN\n", {}, (1, 1, 3)),
        ("NaN\n-70\n-61\n", {}, (1, 1, 3)),
        ('-70\n""\n-61\n', {}, (1, 1, 3)),
        ("Sweep of 5 May\nCarrier,60\n\n-70\n-61\n-75\n", {}, (1, 1, 3)),
        ("-70,-61,-75\n", {"axes": ["bs"]}, (1, 1, 3)),
        (saved(lambda file: savemat(file, {"p": DBM[2, :, None]})), {"name": "a.mat"}, (1, 1, 4)),
        (BARE, {"ue": 4, "bs": 3}, (1, 4, 3)),
        (BARE, {"ue": 1, "bs": 4}, (3, 1, 4)),
        ("-70,-61,nan\n-75,-64,nan\nnan,nan,nan\n", {}, (1, 3, 3)),
        ("sweep,0,1\n7,-70,-61\n8,-75,-64\n9,-72,-62\n", {}, (3, 1, 2)),
        (",UE 0,UE 1\nBS 0,-70,-61\nBS 1,-75,-64\nBS 2,-72,-62\n", {}, (1, 2, 3)),
    ],
    ids=range(16),
)
def test_axes_follow_the_user_the_file_the_arrays_and_then_convention(
    tmp_path, content, options, shape
):
    assert read(tmp_path, content, **options)[0].power.shape == shape


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("SNR (dB)", "db"),
        ("snr_db", "db"),
        ("rxPowerdBm", "dbm"),
        ("RSRP [dBm] at 28GHz", "dbm"),
        ("Power (mW)", "linear"),
        ("rse", "linear"),
    ],
)
def test_a_unit_in_a_name_holds(tmp_path, name, unit):
    stored = saved(lambda file: np.savez(file, **{name: [[0.5, 27.5]]}))
    for file, content in {
        "corner.csv": f"{name},0,1\n0,0.5,27.5\n",
        "long.csv": f"bs_beam,{name}\n0,0.5\n1,27.5\n",
        "variable.npz": stored,
    }.items():
        scans = read(tmp_path, content, file)[0]
        assert scans.unit == unit
        assert scans.power[0, 0, 1] == pytest.approx(27.5 if unit == "linear" else 562.34, 1e-4)


def test_each_read_gives_an_account_of_itself(tmp_path, caplog):
    caplog.set_level("INFO", "beamscout.formats")
    read(tmp_path, LONG.to_csv())
    read(tmp_path, BARE, axes=["scan", "bs"])
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "3 × 4 beams, a row per reading, ids from the file, 6 readings, dBm",
        "3 scans of 4 BS beams, a row per scan, no ids, 6 readings, dB",
    ]


def test_a_file_from_matlab_itself_is_read_in_version_7_3():
    file = Path(scipy.io.__file__).parent / "matlab/tests/data/testhdf5_7.4_GLNX86.mat"
    if not file.exists():
        pytest.skip("this SciPy was installed without its test data")
    np.testing.assert_allclose(read_numbers(file), [np.arange(9) * np.pi / 4])


MISTAKES = [
    ("ue_beam,0,1,,3\n0,-81,-78,-72,-75\n1,-79,-69,-64,-74\n", {}, "line 1: column 4 .* no id"),
    (",0,1,,3\n0,-81,-78,-72,-75\n1,-79,-69,-64,-74\n", {}, "line 1: .*ids"),
    ("-70\n-61\n\n-75\n", {}, "line 4: an empty line comes before"),
    ("#DIV/0!\n-70\n-61\n", {}, "line 1: '#DIV/0!' .*not a number"),
    ("9000,400,70000\n25000,1500,3000\n", {"unit": "db", "ids": False}, "`unit: linear`"),
    ("-70,5\n-61,25\n-75,5\n", {}, "one column with decimal commas"),
    (FORMS["sheets.xlsx"][0], {"name": "scan.xlsx"}, "sheets 'a', 'b'.*`variable: a`"),
    (FORMS["matrix.xlsx"][0][:-50], {"name": "scan.xlsx"}, "cut off"),
    (FORMS["v73.mat"][0][:900], {"name": "scan.mat"}, "cut off"),
    (saved(lambda file: np.save(file, DBM + 1j)), {"name": "scan.npy"}, "these are complex"),
    (BARE[:-4], {}, "line 3: the file seems cut off"),
    ("ue_beam,bs_beam,rse\n0,0,1\n0,1,-70\n", {}, "line 3: -70 .*`unit: db`"),
    ("tx,rx,rssi\n0,0,-70\n", {}, "line 1: there is no column power_dbm.*'rssi'; .*`columns"),
    ("ue_beam,bs_bean,rse\n0,0,1\n", {}, "did you mean 'bs_beam'"),
    ("tx,bs_beam,rse\n0,0,1\n1,0,2\n", {}, "line 3: this beam was already read.*holds the ue_beam"),
    ("0,0,70\n0,1,71\n1,0,72\n1,1,73\n", {}, "a row per reading, or a matrix"),
    ("bs_beam,power_dbm\n" + "0,-80.5\n1,-80.25\n" * 10 + "2,-8", {}, "line 22: .*cut off.*'-8'"),
    (saved(lambda f: np.savez(f, bs_beam=[0, 1], rse=[1, 2, 3])), {"name": "scan.npz"}, "equally"),
    ("error,-70,-71\n-60,-72,-65\n-66,-80,-75\n", {}, "line 1: 'error' is not a number"),
    (BARE[:-10], {}, "line 3: .*cut off"),
    (BARE, {"ue": 8}, "the matrix has 3 ue beams, and the codebook 8"),
    (
        REPEATED + "9,0,1\n",
        {"ue": 4, "repeats": "mean"},
        "line 6: ue beam '9' is not in the codebook's 0 to 3",
    ),
    (REPEATED, {"bs_order": [0, 5], "repeats": "mean"}, "line 3: bs beam '1' is not in bs_order"),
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


SWEEPS = pd.DataFrame(
    {"Sweep No.": [1, 2, 3, 4], "Pass": [7, 7, 9, 9], "time_s": [0, 0.5, 8, 8.25]}
    | {"Room": list("abba"), "Beam 1": [-70, -61, -75, -72], "Beam 2": [-63, -77, -64.5, -69]}
    | {"Beam 3": [-80.5, -66, -71, -62], "Beam 4": [-68, -79.5, -73, -74]}
)


@pytest.mark.parametrize("dropped", [[], ["Sweep No."], ["Sweep No.", "time_s", "Room"]])
def test_a_row_per_sweep_keeps_its_pass_and_its_time(tmp_path, dropped):
    text = "Drive tests\n" + SWEEPS.drop(columns=dropped).to_csv(index=False)
    scans = read(tmp_path, text)[0]
    assert 10 * np.log10(scans.power[:, 0]) == pytest.approx(SWEEPS.iloc[:, -4:].to_numpy())
    assert (scans.passes.numbers.tolist(), scans.passes.names) == ([0, 0, 1, 1], ["7", "9"])
    if "time_s" not in dropped:
        assert scans.times_s.tolist() == [0, 0.5, 8, 8.25]
        assert scans.column("room").tolist() == [0, 1, 1, 0]


def test_a_row_per_sweep_may_have_its_own_name_for_the_pass(tmp_path):
    text = SWEEPS.drop(columns="time_s").rename(columns={"Pass": "Drive"}).to_csv(index=False)
    assert read(tmp_path, text)[0].power.shape == (4, 1, 4)
    assert read(tmp_path, text, columns={"pass": "Drive"})[0].passes.names == ["7", "9"]
    with pytest.raises(InputError, match="no column Lap"):
        read(tmp_path, text, columns={"pass": "Lap"})


@pytest.mark.parametrize("minus", "-−")
def test_negative_angles_with_a_unit_are_in_order_of_angle(tmp_path, minus):
    ids, dbm = [f"{minus}30deg", f"{minus}10deg", "10deg", "30deg"], [-70.5, -61, -82, -93.5]
    rows = "".join(f"{name},{power}\n" for name, power in zip(ids, dbm, strict=True))
    matrix = f"{','.join(ids)}\n{','.join(map(str, dbm))}\n"
    for content in (f"bs_beam,power_dbm\n{rows}", matrix):
        scans, _, bs = read(tmp_path, content, bs=4 if content is matrix else None)
        assert bs.ids == tuple(ids)
        assert 10 * np.log10(scans.power.ravel()) == pytest.approx(dbm)


@pytest.mark.parametrize(("corner", "unit"), [("time_s", "s"), ("ue_beam", "[deg]"), ("ue", "°")])
def test_a_row_of_units_is_not_the_title_of_the_rows(tmp_path, corner, unit):
    text = f"{corner},Beam 1,Beam 2\n{unit},-,-\n0.5,-70.5,-61\n1.5,-71.5,-63\n"
    with pytest.raises(InputError, match="line 2: this looks like a row of units"):
        read(tmp_path, text)


def swept(tmp_path, ids, **form):
    """The ids in the order that they are read in, from a matrix on a stated array."""
    dbm = {name: -60.5 - 7 * i % 11 for i, name in enumerate(ids)}
    text = f"{','.join(dbm)}\n{','.join(map(str, dbm.values()))}\n"
    scans, _, bs = read(tmp_path, text, bs=len(ids), ids="row", **form)
    assert 10 * np.log10(scans.power.ravel()) == pytest.approx([dbm[name] for name in bs.ids])
    return list(bs.ids)


@pytest.mark.parametrize(
    "ids",
    [
        "az-30 az-10 az10",
        "az-30 az0 az+30",
        "az−30 az−20 az−10",
        "az_-30 az_-20 az_-10",
        "az-7.5 az-7.25 az-7 az0.05 az0.1",
        "-7.5deg -7.25deg -0.5deg 0.5deg",
        "beam-1 beam-2 beam-10",
        "beam-1 beam0 beam1",
        "tx-1_az-30 tx-1_az10 tx-2_az-30",
        "b1.1 b1.2 b1.10",
    ],
)
def test_numbers_in_names_keep_their_signs_and_fractions(tmp_path, ids):
    ids = ids.split()
    assert swept(tmp_path, ids) == swept(tmp_path, sorted(ids)) == ids
    rows = "".join(f"{name},{-60.5 - i}\n" for i, name in enumerate(reversed(ids)))
    assert list(read(tmp_path, f"bs_beam,power_dbm\n{rows}")[2].ids) == ids


def test_names_with_no_numbers_keep_the_order_of_the_matrix(tmp_path):
    assert swept(tmp_path, ["right", "centre", "left"]) == ["right", "centre", "left"]


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        ("az-30 az-20 az-10", "a hyphen or a minus sign"),
        ("beam-1 beam-2 beam3", "a hyphen or a minus sign"),
        ("b1.2 b1.10 b1.3", "a decimal point or a separator"),
        ("m30 m10 p10 p30", "differ in more than one number"),
        ("az-30_el0 az30_el0 az-30_el10 az30_el10", "differ in more than one number"),
    ],
)
def test_names_that_leave_their_order_open_need_it_stated(tmp_path, ids, cause):
    ids = ids.split()
    with pytest.raises(InputError, match=f"{cause}.*`bs_order`"):
        swept(tmp_path, ids)
    assert swept(tmp_path, ids, bs_order=ids) == ids
