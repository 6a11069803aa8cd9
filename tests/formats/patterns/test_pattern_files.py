"""Each way to save measured patterns gives the same beams, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.io import savemat

from beamscout import InputError
from beamscout.formats.patterns.options import PatternFiles
from beamscout.formats.patterns.reader import read_patterns

AZIMUTHS = np.array([-60, -30, 0, 30, 60])
DB = np.random.default_rng(0).uniform(-10, 12, (11, 5)).round(2)
LONG = pd.DataFrame(
    {"Beam": np.arange(11).repeat(5), "Az (°)": np.tile(AZIMUTHS, 11), "Gain (dBi)": DB.ravel()}
)
RANGE = {"azimuth_range_deg": [-60, 60], "unit": "dbi"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(file, **options):
    return read_patterns(PatternFiles(file=file, **options))


def from_text(text, **options):
    with open("p.csv", "w") as stream:
        stream.write(text.replace(" ", "\n") + "\n")
    return read("p.csv", **options)


def test_columns_of_gain_go_by_their_numbers_values():
    codebook = from_text("azimuth_deg,0.5,-0.25,0.25 -30,1,2,3 30,4,5,6", unit="dbi")
    assert codebook.ids == ("-0.25", "0.25", "0.5")


def test_a_minus_sign_in_the_name_of_a_column_or_a_file_counts():
    codebook = from_text("az,b10,b-10,b-30 -30,1,2,3 30,4,5,6", unit="dbi")
    assert codebook.ids == ("b-30", "b-10", "b10")
    for angle in (10, -10, -30):
        LONG.iloc[:5, 1:].to_csv(f"az{angle}.csv", index=False)
    assert read("az*.csv").ids == ("-30", "-10", 10)


@pytest.mark.parametrize("name", ["az_deg", "Az(°)", "azim", "pan_deg", "AzimuthAngle(degrees)"])
def test_any_name_of_the_azimuth_heads_a_row_of_bare_numbers(name):
    codebook = from_text(f"{name},1,2,3 -30,1,2,3 30,4,5,6", unit="dbi")
    assert (codebook.ids, codebook.azimuths_deg.tolist()) == ((1, 2, 3), [-30, 30])


def test_a_suggested_option_is_yaml_whatever_a_column_is_called():
    text = "az_deg,Co[dB],Cross[dB] -30,-1,-22 30,-4,-25"
    with pytest.raises(InputError, match="several columns could be the gain") as refusal:
        from_text(text)
    suggested = yaml.safe_load(str(refusal.value).split("`")[1])
    assert len(from_text(text, **suggested)) == 1


def test_every_form_gives_the_same_beams():
    LONG.sort_values(["Beam", "Gain (dBi)"]).to_csv("long.csv", sep=";", decimal=",", index=False)
    wide = pd.DataFrame(DB.T, pd.Index(np.radians(AZIMUTHS), name="pan_rad"))
    wide.iloc[:, ::-1].assign(note="x").to_csv("wide.csv")
    np.save("all.npy", DB.T)
    for beam, row in enumerate(DB):
        savemat(f"v2_beam_{beam}.mat", {"pattern": row[::-1]})
    for codebook in (
        read("long.csv"),
        read("wide.csv", unit="dbi"),
        read("all.npy", axes=["azimuth", "beam"], **RANGE),
        read("v2_*.mat", azimuth_range_deg=[150, 30], broadside_deg=90, unit="dbi"),
    ):
        assert 10 * np.log10(codebook.gain(AZIMUTHS)) == pytest.approx(DB, abs=1e-4)
        assert codebook.ids is None


def test_gaps_are_interpolated_and_only_a_whole_circle_wraps():
    cut = from_text("az,b1,b2 -90,0.2,0.1 0,,0.3 90,0.6,0.5", peak_gain_dbi=10 * np.log10(6))
    assert cut.gain([0, 45, 180], 20) == pytest.approx(np.array([[4, 5, 1], [3, 4, 1]]))
    circle = from_text("az,gain_dbi 0,10 90,0 180,0 270,0")
    assert circle.gain([-45, 315, 45])[0] == pytest.approx([5.5] * 3)


def test_elevations_count_upwards_and_a_scale_without_calibration_has_a_mean_of_one():
    grid = from_text("az,el,snr_db -20,0,30 20,0,30 -20,40,40 20,40,40")
    assert grid.gain(0, 50) / grid.gain(0, 90) == pytest.approx(10)
    assert from_text("az,power -20,0.3 0,0.3 20,0.3").gain(5) == pytest.approx(1)
    assert from_text("az,power -20,0.1 20,0.5", noise_floor=0.1).gain([-20, 20])[0].tolist() == [
        0,
        2,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("az,gain_db -1.5,0 1.5,3", "`angle_unit: rad`"),
        ("az,gain_db 0,0 180,3", "`broadside_deg: 90`"),
        ("az,level -10,20 10,30", "`unit: db`"),
        ("az,left,right -10,-2,3 10,3,-2", r"`columns: \{gain: \[left, right\]\}`"),
        ("az,theta,gain_db -10,90,3 10,90,4", "'theta' may be an angle"),
        ("phi,gain_db -10,3 10,4", "one column must be the azimuth"),
        ("az,gain_db -10,3 10,4 10,5", "two gains at azimuth 10°"),
        ("az,gain_db -10,3 0,-999 10,4", "no gain is -999 dB"),
        ("az,b0,b1 -10,-3, 10,4,", "beam b1 has gains at fewer than two azimuths"),
        ("az,gain_db -10,3 10,x", "line 3: 'x'"),
    ],
)
def test_a_doubt_or_a_mistake_is_refused(text, message):
    with pytest.raises(InputError, match=f"p.csv.*{message}"):
        from_text(text)


def test_an_array_must_be_given_its_axes_and_angles():
    np.save("all.npy", DB)
    with pytest.raises(InputError, match=r"`axes: \[beam, azimuth\]`"):
        read("all.npy", **RANGE)
    with pytest.raises(InputError, match="`azimuth_range_deg"):
        read("all.npy", axes=["beam", "azimuth"])


def peak_deg(codebook, beam):
    return codebook.azimuths_deg[codebook.gains[beam, 0].argmax()]


def test_the_talon_routers_sectors(shared_data):
    files = str(shared_data / "talon_patterns" / "*.csv")
    codebook = read(files, columns={"gain": "snr_mean"}, unit="db", peak_gain_dbi=38.918)
    assert codebook.ids == (0, 1, 20, 63, "rx")
    assert [peak_deg(codebook, n) for n in (0, 3, 4)] == pytest.approx([-24.609, 9.694, 26.1], 1e-4)
    assert 10 * np.log10(codebook.gains[[0, 3]].max(axis=(1, 2))) == pytest.approx(
        [31.801, 38.102], abs=1e-3
    )


def test_the_deepsense_beams(shared_data):
    files = str(shared_data / "deepsense_codebook" / "*.mat")
    codebook = read(files, azimuth_range_deg=[176, -4], broadside_deg=90)
    peaks = [90 + peak_deg(codebook, beam) for beam in (1, 32, 62)]
    assert peaks == pytest.approx([40.57, 85.14, 125.43], abs=0.01)
