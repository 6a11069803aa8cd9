"""The distance from each end to a path's nearest bounce, where a source has the points."""

import json

import numpy as np
import pytest

import beamscout
from beamscout.core.errors import InputError

from .tracer_files import P2M, QD, deepmimo_v3, deepmimo_v4, qd_settings, write

RANGES = ["bs_range_m", "ue_range_m"]
# The BS stands at (0, 0, 2) and the UE at (2, 2, 1).
ROUTES = {
    "R": ([[1, 1, 0]], [6**0.5, 3**0.5]),
    "": ([], [3, 3]),
    "T": ([[1, 1, 1.5]], [3, 3]),
    "T-R-D": ([[0, 1, 2], [0, 4, 2], [2, 2, 6]], [4, 5]),
}


@pytest.mark.parametrize("kinds", ROUTES)
@pytest.mark.parametrize("transmitter", ["bs", "ue"])
def test_insite_and_deepmimo_keep_the_ranges(tmp_path, kinds, transmitter):
    points, expected = ROUTES[kinds]
    text = P2M.replace("Tx-R-Rx", "-".join(filter(None, ["Tx", kinds, "Rx"])))
    text = text.replace("1 1 0\n", "".join("{} {} {}\n".format(*point) for point in points))
    write(tmp_path / "insite" / "city.paths.t001_01.r002.p2m", text)
    deepmimo_v4(tmp_path / "v4", [1])
    padded = np.full((2, 2, 4, 3), np.nan, np.float32)
    padded[1, 0, : len(points)] = np.reshape(points, (-1, 3))
    np.savez(tmp_path / "v4" / "inter_pos_t001_tx000_r000.npz", inter_pos=padded)
    for folder in ("insite", "v4"):
        table = beamscout.import_paths(tmp_path / folder, transmitter=transmitter)
        found = table[RANGES if transmitter == "bs" else RANGES[::-1]]
        np.testing.assert_allclose(found, [expected])


def qd_with_routes(folder, as_json):
    """A direct ray, a diffuse one, and two reflections of one length; then one reflection alone."""
    bs, ue, ends = [0, 0, 0], [14, 0, 0], {"TX": 0, "RX": 1, "PAA_TX": 0, "PAA_RX": 0}
    near_bs, near_ue = [*ue, 5, 12, 0, *bs], [*ue, 9, -12, 0, *bs]
    orders = [[bs + ue, [None] * 6], [[near_bs, near_ue], [near_ue, [None] * 9]], [[], []]]
    lines = [ends | {"Rorder": order, "MPC": rays} for order, rays in enumerate(orders)]
    write(folder / "Output" / "Visualizer" / "Mpc.json", "\n".join(map(json.dumps, lines)))
    steps = [[float(f"{m / 3e8:.6g}") for m in step] for step in ([14, 14.01, 28, 28], [28])]
    paths = {key: [[value] * len(step) for step in steps] for key, value in QD.items()}
    paths["Delay"], files = steps, qd_settings(folder, 2)
    links = [ends | paths, ends | paths | {"TX": 1, "RX": 0}]
    if as_json:
        return write(files / "qdOutput.json", "\n".join(map(json.dumps, links)))
    blocks = [[[len(steps[step])], *(rows[step] for rows in paths.values())] for step in (0, 1)]
    for name in ("Tx0Rx1.txt", "Tx1Rx0.txt"):
        write(files / name, "".join(f"{str(row)[1:-1]}\n" for rows in blocks for row in rows))


@pytest.mark.parametrize("as_json", [True, False])
def test_qd_keeps_the_ranges_of_its_specular_rays_in_both_directions(tmp_path, as_json):
    qd_with_routes(tmp_path, as_json)
    expected = [[14, 14], [np.nan, np.nan], [13, 15], [15, 13], [15, 13]]
    for tx, columns in (("0", RANGES), ("1", RANGES[::-1])):
        np.testing.assert_allclose(beamscout.import_paths(tmp_path, tx=tx)[columns], expected)


def test_qds_damaged_routes_are_named(tmp_path):
    qd_with_routes(tmp_path, as_json=True)
    write(tmp_path / "Output" / "Visualizer" / "Mpc.json", '{"TX": 0}')
    with pytest.raises(InputError, match=r"Mpc.json.*1.*not a line of Q-D's rays"):
        beamscout.import_paths(tmp_path)


def test_a_source_without_the_points_gives_no_ranges(tmp_path):
    deepmimo_v3(tmp_path, [1])
    assert not set(RANGES) & set(beamscout.import_paths(tmp_path))


def test_insites_ranges_agree_with_its_delays(shared_data):
    table = beamscout.import_paths(shared_data / "insite_p2m" / "insite.paths.t001_01.r004.p2m")
    length_m, (bs_m, ue_m) = table.delay_ns * 0.299792458, table[RANGES].to_numpy().T
    is_direct = np.isclose(bs_m, length_m, rtol=1e-3) & np.isclose(ue_m, length_m, rtol=1e-3)
    assert is_direct.any()
    assert np.isclose(bs_m + ue_m, length_m, rtol=1e-3).any()
    assert (is_direct | (bs_m + ue_m < 1.001 * length_m)).all()
