import logging
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.io import savemat

from beamscout.core.array import AntennaArray
from beamscout.core.errors import InputError
from beamscout.formats.codebooks.options import CodebookFormat
from beamscout.formats.codebooks.reader import read_codebook

ARRAY = AntennaArray(1, 4)
PHASES = np.outer([-90.0, 0, 90], np.arange(4))
"""A quarter turn per half wavelength points at ±30°."""
WEIGHTS = np.exp(1j * np.radians(PHASES))
NAMED = """\
name,angle,Ant1,Ant2,Ant3,Ant4
left,-30,0,-90,-180,-270
mid,0,0,0,0,0
right,30,0,90,180,270
"""


def read(file, array=ARRAY, **options):
    return read_codebook(file, array, CodebookFormat(**options))


def as_advised(file, array=ARRAY):
    """The file is refused, and then read with the first option that each doubt names."""
    with pytest.raises(InputError) as refusal:
        read(file, array)
    doubts = str(refusal.value).split(". Also, ")
    options = yaml.safe_load("\n".join(re.search(r"add `(.*?)`", each)[1] for each in doubts))
    return options, read(file, array, **options)


def text(content):
    return lambda file: file.write_text(content)


def csv(values):
    return lambda file: np.savetxt(file, values, delimiter=",", fmt="%g")


def peaks_deg(codebook):
    angles = np.arange(-600, 601) / 10
    return angles[np.abs(codebook.response(np.sin(np.radians(angles)))).argmax(axis=1)].tolist()


def parts(file):
    columns = {
        f"w{n}_{part}": getattr(WEIGHTS[:, n], part) for n in range(4) for part in ("real", "imag")
    }
    pd.DataFrame(columns).to_csv(file, index=False)


def as_matlab(file):
    file.write_text("\n".join(",".join(f"{w.real:g}{w.imag:+g}i" for w in row) for row in WEIGHTS))


WRITERS = {
    "phases.csv": lambda file: np.savetxt(file, PHASES, delimiter=","),
    "spaces.txt": lambda file: np.savetxt(file, PHASES),
    "numpy.csv": lambda file: np.savetxt(file, WEIGHTS, delimiter=","),
    "pandas.csv": lambda file: pd.DataFrame(WEIGHTS).to_csv(file),
    "matlab.csv": as_matlab,
    "parts.csv": parts,
    "named.csv": lambda file: file.write_text(NAMED),
    "stray.csv": lambda file: file.write_text(NAMED.replace("angle", "Width (3 dB)")),
    "pandas-twice.csv": lambda file: (
        pd.DataFrame(PHASES).add_prefix("w").reset_index(names="Unnamed: 0").to_csv(file)
    ),
    "pandas-reversed.csv": lambda file: pd.DataFrame(PHASES).iloc[:, ::-1].to_csv(file),
    "reversed.csv": lambda file: file.write_text(
        "\n".join(";".join(line.split(",")[::-1]) for line in NAMED.split())
    ),
    "weights.npy": lambda file: np.save(file, WEIGHTS),
    "phases.npy": lambda file: np.save(file, PHASES.astype(int)),
    "weights.mat": lambda file: savemat(file, {"W": WEIGHTS, "spacing": 0.5}),
    "columns.mat": lambda file: savemat(file, {"W": WEIGHTS.T, "angles": [-30, 0, 30]}),
    "columns.csv": csv(PHASES.T),
    "columns-pandas.csv": lambda file: pd.DataFrame(WEIGHTS.T).to_csv(file),
    "columns-numbered.csv": lambda file: (
        pd.DataFrame(PHASES.T).add_prefix("beam").to_csv(file, index=False)
    ),
    "columns-named.csv": text(
        "element,left,mid,right\n2,-180,0,180\n0,0,0,0\n1,-90,0,90\n3,-270,0,270\n"
    ),
    "columns-by-angle.csv": lambda file: (
        pd.DataFrame(PHASES.T, columns=[-30, 0, 30]).rename_axis("element").to_csv(file)
    ),
    "numbered-header.csv": text("name,1,2,3,4\na,0,-90,-180,-270\nb,0,0,0,0\nc,0,90,180,270\n"),
    "long-ids.csv": text("id,azimuth_deg\n1001,-30\n1002,0\n1003,30\n"),
    "panel.npy": lambda file: np.save(file, WEIGHTS[:, None]),
    "radians.csv": lambda file: (
        pd.DataFrame(np.radians(PHASES)).add_prefix("Ant").add_suffix(" (rad)").to_csv(file)
    ),
    "degree-signs.csv": text("0°,-90°,-180°,-270°\n0°,0°,0°,0°\n0°,90°,180°,270°\n"),
    "sheet.xlsx": lambda file: pd.DataFrame(PHASES).to_excel(file, startrow=1, startcol=1),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_unmirrored_beams(tmp_path, name):
    WRITERS[name](tmp_path / name)
    codebook = read_codebook(tmp_path / name, ARRAY)
    np.testing.assert_allclose(np.abs((codebook.weights.conj() * WEIGHTS).sum(axis=1)), 2)
    assert peaks_deg(codebook) == [-30, 0, 30]


def test_beams_are_picked_by_name_and_conjugating_mirrors_them(tmp_path):
    (file := tmp_path / "beams.csv").write_text(NAMED)
    codebook = read(file, beams=["r*", "mid"], conjugate=True)
    assert codebook.ids == ("right", "mid")
    assert peaks_deg(codebook) == [-30, 0]
    with pytest.raises(InputError, match="did you mean 'left'"):
        read(file, beams=["lfet"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NAMED.replace("mid", "left"), "line 3: the name 'left' appears twice"),
        (NAMED.replace("90,180", "NaN,180"), "line 4: column 'Ant2' is empty or NaN"),
        ("0,90,180\n0,0,0\n", r"\(2, 3\), and the array has 4 .* are \(beams, 4\)"),
        ("Ant1,Ant2\n0,0\n0,90\n0,180\n0,270\n", "a beam has 2 weights, and the array 4 elements"),
        ("0,90,-999,270\n0,0,0,0\n", "-999 .* missing value; .* `check_values: false`"),
        ("0000\n0123\n022\n0321\n", "line 3: '022' is not a string of 4 digits"),
        ("beam,code\nfar left,321\nmid,0000\nright,0123\n", "line 2: '321' is not a string of 4"),
        ("beam,code\nleft,\nmid,0000\nright,0123\n", "line 2: '' is not a string of 4"),
        ("0\n123\n202\n321\n111\n", "leading zeros"),
        ("-30\n0\n15\n30\n", "one beam or a list of angles; .* headed azimuth_deg"),
        ("1\n1\n1\n1\n0\n11.22\n13.85\n", "ns-3's WiGig"),
        ("azimuth_deg,zenith_deg\n0,80\n10,-10\n", "line 3 is -10°, and zenith_deg lies from 0°"),
        ("azimuth_deg,zenth_deg\n0,80\n", "did you mean 'zenith_deg'"),
        ("-30,0,30\n", r"the shape is \(1, 3\).* `azimuths_deg`"),
        ("azimuth,gain_db\n0,9\n1,8\n", "measured pattern"),
        ("beam,element,phase\n0,0,0\n0,1,90\n", "a row for each element of each beam"),
        ("az,el,zenith\n0,0,90\n", "a direction is azimuth_deg with"),
        (NAMED.replace("Ant4", "Gain1"), "line 1: .*4 elements.* 3 like 'Ant1' and 1 like 'Gain1'"),
        ("name,0,1,2,Gain1\nup,0,90,180,12\n", "line 1: .*3 like '0' and 1 like 'Gain1'"),
        ("Amp1,Phase1,Amp2,Phase2\n1,0,1,90\n", "2 like 'Amp1' and 2 like 'Phase1'"),
        ("a1,a2,a3,a4,p1,p2,p3,p4\n9,9,9,9,0,0,0,0\n", "4 like 'a1' and 4 like 'p1'"),
        ("Ant1,Ant2,Atn3,Ant4,Ant5\n0,10,20,30,40\n", "4 like 'Ant1' and 1 like 'Atn3'"),
        ("0,1.57,3.14,4.71\n", "look like radians"),
        ("1+0j,1+0j,1+0j,1+0j\n0j,0j,0j,0j\n", "line 2: beam 1's weights are all zero"),
    ],
)
def test_mistakes_are_named(tmp_path, content, message):
    (file := tmp_path / "beams.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_codebook(file, ARRAY)


def test_uclas_beams_point_where_their_file_says(shared_data):
    file = shared_data / "ucla_multipath" / "awv_dft64_pn36_qpd10_dftsa10.csv"
    array = AntennaArray(1, 36, spacing=0.57)
    assert read_codebook(file, array).size == 120
    assert peaks_deg(read(file, array, beams=["dft32", "dft63"])) == [0, 43.4]
    sweep = read(file, array, beams=["dft[0-9]*"])
    assert peaks_deg(sweep) == pytest.approx(-44.8 + 1.4 * np.arange(64))


def test_unwrapped_radians_are_not_taken_for_degrees(tmp_path):
    file = tmp_path / "beams.csv"
    np.savetxt(file, np.pi * np.outer([-0.8, 0.1, 0.5], range(16)), delimiter=",")
    with pytest.raises(InputError, match="look like radians"):
        read_codebook(file, AntennaArray(1, 16))


INDEX, CODES = np.arange(3)[:, None], PHASES % 360 / 90
DOUBTFUL = {
    "radians.csv": (csv(np.radians(PHASES)), {"unit": "rad"}),
    "said-degrees.csv": (
        lambda file: pd.DataFrame(np.radians(PHASES)).add_prefix("deg").to_csv(file),
        {"unit": "rad"},
    ),
    "said-radians.csv": (
        lambda file: pd.DataFrame(PHASES).add_prefix("rad").to_csv(file),
        {"unit": "deg"},
    ),
    "2-bit.npy": (lambda file: np.save(file, CODES.astype(np.uint8)), {"phase_codes": 2}),
    "8-bit.csv": (csv(CODES * 64), {"phase_codes": 8}),
    "10-bit.csv": (csv(CODES * 256), {"phase_codes": 10}),
    "signed.csv": (csv((CODES + 2) % 4 * 8 - 16), {"phase_codes": 5}),
    "from-one.csv": (csv(CODES + 1), {"phase_codes": 2}),
    "digits.csv": (text('beam,code\na,"0321"\nb,"0000"\nc,"0123"\n'), {"phase_codes": 2}),
    "digits-first.csv": (
        text("Rev. B\ncode;name;note\n0321;far left;\n0000;mid;spare\n0123;far right;\n"),
        {"phase_codes": 2},
    ),
    "hex.txt": (text("0c84\n0000\n048C"), {"phase_codes": 4}),
    "digits.mat": (lambda file: savemat(file, {"W": ["0321", "0000", "0123"]}), {"phase_codes": 2}),
    "index-row.csv": (
        lambda file: pd.DataFrame(PHASES).to_csv(file, index=False),
        {"ids": "row"},
    ),
    "index-column.csv": (csv(np.hstack([INDEX + 1, PHASES])), {"ids": "column"}),
    "angle-column.csv": (csv(np.hstack([30 * INDEX - 30, PHASES])), {"ids": "column"}),
    "angle-row.csv": (csv(np.hstack([30 * INDEX - 30, PHASES]).T), {"ids": "row"}),
    "both-indices.csv": (csv(np.vstack([range(5), np.hstack([INDEX + 1, PHASES])])), {"ids": True}),
    "indexed-codes.csv": (
        csv(np.hstack([INDEX, CODES * 16])),
        {"ids": "column", "phase_codes": 6},
    ),
    "complex-degrees.npy": (lambda file: np.save(file, PHASES + 0j), {"unit": "deg"}),
    "two.npz": (lambda file: np.savez(file, ue=np.eye(2), bs=WEIGHTS), {"variable": "bs"}),
    "angle.csv": (
        text("id,Angle (°)\n1,-30\n2,0\n3,30\n"),
        {"columns": {"azimuth_deg": "Angle (°)"}},
    ),
    "angle-radians.csv": (text("azimuth\n-0.5236\n0\n0.5236\n"), {"unit": "rad"}),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubt_names_the_options_that_settle_it(tmp_path, name):
    write, expected = DOUBTFUL[name]
    write(tmp_path / name)
    options, codebook = as_advised(tmp_path / name)
    assert options == expected
    assert peaks_deg(codebook) == [-30, 0, 30]


@pytest.mark.parametrize("seed", range(12))
def test_a_square_array_is_never_read_the_wrong_way_round(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sines = rng.uniform(-1, 1, 4) * [seed % 2, 1, 1, 1]
    beams = ARRAY.steering(sines) if seed < 8 else np.exp(2j * np.pi * rng.random((4, 4)))
    beams = beams / beams[:, :1] if seed % 4 < 2 else beams
    np.save(file := tmp_path / "beams.npy", beams.T)
    with pytest.raises(InputError, match=r"`axes: \[element, beam\]`"):
        read(file)
    weights = read(file, axes=["element", "beam"]).weights
    np.testing.assert_allclose(np.angle(weights / beams), 0, atol=1e-12)


def test_a_square_array_needs_no_option_where_it_is_symmetric_or_labelled(tmp_path):
    np.save(file := tmp_path / "dft.npy", np.fft.fft(np.eye(4)))
    assert read(file).is_orthogonal
    phases = np.random.default_rng(0).uniform(0, 360, (4, 4))
    pd.DataFrame(phases.T).add_prefix("Beam ").to_csv(file := tmp_path / "beams.csv", index=False)
    np.testing.assert_allclose(read(file).weights, np.exp(1j * np.radians(phases)) / 2)


PANEL = AntennaArray(4, 5)
GRID = PANEL.steering(*np.meshgrid([-0.5, 0.1, 0.6], [-0.2, 0.3]))


@pytest.mark.parametrize(
    ("stored", "shape"),
    [
        (GRID, (2, 3)),
        (GRID.transpose(2, 0, 1), (2, 3)),
        (GRID.reshape(2, 3, 4, 5), (2, 3)),
        (GRID.reshape(6, 4, 5), (1, 6)),
        (GRID.reshape(6, 4, 5).transpose(1, 2, 0), (1, 6)),
    ],
)
def test_the_sizes_say_which_axes_are_a_panel_and_a_grid_of_beams(tmp_path, stored, shape):
    savemat(file := tmp_path / "beams.mat", {"W": stored})
    codebook = read(file, PANEL)
    assert codebook.shape == shape
    np.testing.assert_allclose(codebook.weights, GRID.reshape(6, 20))


def test_a_panel_stored_columns_first_is_not_scrambled(tmp_path):
    np.save(file := tmp_path / "beams.npy", GRID.reshape(6, 4, 5).swapaxes(1, 2))
    options, codebook = as_advised(file, PANEL)
    assert options == {"axes": ["beam", "column", "row"]}
    np.testing.assert_allclose(codebook.weights, GRID.reshape(6, 20))


def test_real_weights_are_read_once_that_is_stated(tmp_path):
    csv([[1, 1, 1, 1], [1, -1, 1, -1]])(file := tmp_path / "beams.csv")
    options, codebook = as_advised(file)
    assert options == {"unit": "weights"}
    assert codebook.is_orthogonal


@pytest.mark.parametrize("start", [0, -180])
def test_whole_degrees_over_a_full_turn_are_degrees(tmp_path, start):
    degrees = np.random.default_rng(0).integers(start, start + 360, (9, 4))
    csv(degrees)(file := tmp_path / "beams.csv")
    np.testing.assert_allclose(read(file).weights, np.exp(1j * np.radians(degrees)) / 2)


def test_codes_past_the_stated_bits_are_refused_unless_values_are_unchecked(tmp_path):
    csv(CODES * 16)(file := tmp_path / "beams.csv")
    with pytest.raises(InputError, match="48 is no 4-bit code"):
        read(file, phase_codes=4)
    assert peaks_deg(read(file, phase_codes=4, check_values=False)) == [0, 0, 0]


@pytest.mark.parametrize(
    "content",
    [
        "azimuth_deg,zenith_deg\n-30,60\n0,60\n-30,90\n0,90\n",
        "Beam;El (deg);Az (deg)\na;30;-30\nb;30;0\nc;0;-30\nd;0;0\n",
        "azimuth_rad,elevation_rad\n-0.523599,0.523599\n0,0.523599\n-0.523599,0\n0,0\n",
    ],
)
def test_beams_listed_by_angle_point_there_and_keep_their_grid(tmp_path, content):
    (file := tmp_path / "beams.csv").write_text(content)
    codebook = read(file, PANEL)
    assert codebook.shape == (2, 2)
    gains = np.abs(codebook.response([-(3**0.5) / 4, 0, -0.5, 0], [0.5, 0.5, 0, 0]))
    np.testing.assert_allclose(gains.diagonal(), 1, atol=1e-9)


NS3 = """\
ns3::UniformPlanarArray
AntennaElement,ns3::IsotropicAntennaModel
AntennaVerticalSpacing,0.500
AntennaHorizontalSpacing,0.500
NumRows,1
NumColumns,4
1
4
(0.5,0);(0,-0.5);(-0.5,0);(0,0.5)
"""


def test_an_ns3_codeword_cancels_the_phases_of_the_direction_that_it_points_in(tmp_path):
    """ns-3 sums weight × channel, and a wave from +30° gains a quarter turn at each element."""
    (file := tmp_path / "1x4.txt").write_text(NS3)
    assert peaks_deg(read(file)) == [30]


@pytest.mark.parametrize(
    ("content", "array", "message"),
    [
        (NS3, AntennaArray(2, 2), r"`antennas: \[1, 4\]`"),
        (NS3, AntennaArray(1, 4, 0.7), "`spacing: 0.5`"),
        (NS3.replace("4\n1\n", "4\n2\n"), ARRAY, "announces 2 beams and has 1"),
        (NS3[:-5], ARRAY, r"line 9: '\(0,' is not"),
        (NS3[:60], ARRAY, "five attributes"),
    ],
)
def test_an_ns3_codebook_must_be_whole_and_suit_the_panel(tmp_path, content, array, message):
    (file := tmp_path / "1x4.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read(file, array)


def test_a_read_gives_an_account_of_itself(tmp_path, caplog):
    (file := tmp_path / "beams.csv").write_text(NAMED)
    with caplog.at_level(logging.INFO, "beamscout.formats"):
        read(file)
    account = "3 beams of 4 elements, phases in degrees, axes [beam, element], ids from the file"
    assert caplog.messages == [f"{file}: {account}"]


@pytest.mark.parametrize("names", ["Ant-2,Ant-1,Ant0,Ant1", "Ant-1.5,Ant-0.5,Ant0.5,Ant1.5"])
def test_elements_may_count_from_the_centre(tmp_path, names):
    (file := tmp_path / "beams.csv").write_text(NAMED.replace("Ant1,Ant2,Ant3,Ant4", names))
    assert peaks_deg(read(file)) == [-30, 0, 30]
