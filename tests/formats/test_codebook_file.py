import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from beamscout.core.array import AntennaArray
from beamscout.core.errors import InputError
from beamscout.formats.codebook_file import read_codebook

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
    "pandas-phases.csv": lambda file: pd.DataFrame(PHASES).to_csv(file, index=False),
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
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_unmirrored_beams(tmp_path, name):
    WRITERS[name](tmp_path / name)
    codebook = read_codebook(tmp_path / name, ARRAY)
    np.testing.assert_allclose(codebook.weights, WEIGHTS / 2, atol=1e-6)
    assert peaks_deg(codebook) == [-30, 0, 30]


def test_beams_are_picked_by_name_and_conjugating_mirrors_them(tmp_path):
    (file := tmp_path / "beams.csv").write_text(NAMED)
    codebook = read_codebook(file, ARRAY, ["r*", "mid"], conjugate=True)
    assert codebook.ids == ("right", "mid")
    assert peaks_deg(codebook) == [-30, 0]
    with pytest.raises(InputError, match="did you mean 'left'"):
        read_codebook(file, ARRAY, ["lfet"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NAMED.replace("mid", "left"), "line 3: the name 'left' appears twice"),
        (NAMED.replace("90,180", "NaN,180"), "line 4: column 'Ant2' is empty or NaN"),
        ("0,90,180\n0,0,0\n0,0,90\n0,90,0\n", "3 weights, and the array 4 elements; each row must"),
        (NAMED.replace("Ant4", "Gain1"), "line 1: .*4 elements.* 3 like 'Ant1' and 1 like 'Gain1'"),
        ("name,0,1,2,Gain1\nup,0,90,180,12\n", "line 1: .*3 like '0' and 1 like 'Gain1'"),
        ("Amp1,Phase1,Amp2,Phase2\n1,0,1,90\n", "2 like 'Amp1' and 2 like 'Phase1'"),
        ("a1,a2,a3,a4,p1,p2,p3,p4\n9,9,9,9,0,0,0,0\n", "4 like 'a1' and 4 like 'p1'"),
        ("Ant1,Ant2,Atn3,Ant4,Ant5\n0,10,20,30,40\n", "4 like 'Ant1' and 1 like 'Atn3'"),
        ("0,1.57,3.14,4.71\n", "look like radians"),
        ("1+0j,1+0j,1+0j,1+0j\n0j,0j,0j,0j\n", "line 2: beam 1's weights are all zero"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (file := tmp_path / "beams.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_codebook(file, ARRAY)


def test_uclas_beams_point_where_their_file_says(shared_data):
    file = shared_data / "ucla_multipath" / "awv_dft64_pn36_qpd10_dftsa10.csv"
    array = AntennaArray(1, 36, spacing=0.57)
    assert read_codebook(file, array).size == 120
    assert peaks_deg(read_codebook(file, array, ["dft32", "dft63"])) == [0, 43.4]
    sweep = read_codebook(file, array, ["dft[0-9]*"])
    assert peaks_deg(sweep) == pytest.approx(-44.8 + 1.4 * np.arange(64))


def test_unwrapped_radians_are_not_taken_for_degrees(tmp_path):
    file = tmp_path / "beams.csv"
    np.savetxt(file, np.pi * np.outer([-0.8, 0.1, 0.5], range(16)), delimiter=",")
    with pytest.raises(InputError, match="look like radians"):
        read_codebook(file, AntennaArray(1, 16))
