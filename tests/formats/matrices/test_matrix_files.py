"""Every container and layout gives the same matrices, or a message that names the cause."""

import logging
import pickle
import tracemalloc

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from beamscout import InputError
from beamscout.formats.matrices import reader

AXES = ["link", "time", "subcarrier", "bs", "ue"]
SIZES = {"bs": 6, "ue": 4}
H = np.random.default_rng(0).normal(size=(5, 3, 2, 6, 4, 2)).view(complex)[..., 0]


def records(values, names):
    return np.rec.fromarrays([values.real, values.imag], names=names)


def save_hdf5(file, values, name="H", **storage):
    with h5py.File(file, "w") as stored:
        stored.create_dataset(name, data=values, **storage)
        stored["carrier"], stored["note"] = 28e9, "a text"


def save_v73(file, values, name="H"):
    """As MATLAB does: a header, reversed axes, records for complex numbers, and compression."""
    with h5py.File(file, "w", userblock_size=512) as stored:
        array = stored.create_dataset(name, data=records(values.T, "real,imag"), compression="gzip")
        array.attrs["MATLAB_class"] = np.bytes_("double")
        stored["#refs#/a"] = np.zeros((3, 3))
        stored["title"] = np.full((4, 4), 65, np.uint16)
        stored["title"].attrs["MATLAB_class"] = np.bytes_("char")
    with file.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "plain.npy": np.save,
    "fortran.npy": lambda file, values: np.save(file, np.asfortranarray(values)),
    "big-endian.npy": lambda file, values: np.save(file, values.astype(">c16")),
    "single.npy": lambda file, values: np.save(file, values.astype(np.complex64)),
    "plain.npz": lambda file, values: np.savez(file, f=np.arange(3), H=values),
    "packed.npz": lambda file, values: np.savez_compressed(file, H=values, fc=28e9),
    "v5.mat": lambda file, values: savemat(file, {"H": values, "fc": 28e9}),
    "v7.mat": lambda file, values: savemat(file, {"H": values}, do_compression=True),
    "v7-struct.mat": lambda file, values: savemat(file, {"data": {"H": values, "note": "a"}}),
    "v73.mat": save_v73,
    "struct.mat": lambda file, values: save_v73(file, values, "data/H"),
    "h5py.h5": save_hdf5,
    "h5py.mat": save_hdf5,
    "group.HDF5": lambda file, values: save_hdf5(file, values, "site/H", compression="lzf"),
    "julia.h5": lambda file, values: save_hdf5(file, records(values, "re,im")),
}


def read(file, axes=AXES, sizes=SIZES, variable=None):
    _, links = reader.read_matrices(file, variable, axes, sizes, True)
    links = pickle.loads(pickle.dumps(links))
    return np.array([[link[instant] for instant in range(len(link))] for link in links])


@pytest.fixture(params=[2**21, 100, 300], ids=["whole", "part of a link", "two links"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_NUMBERS", request.param)


@pytest.mark.parametrize("name", WRITERS)
def test_every_container_gives_the_same_matrices(tmp_path, name, blocks):
    order = np.random.default_rng(list(name.encode())).permutation(5)
    WRITERS[name](tmp_path / name, H.transpose(order))
    assert read(tmp_path / name, [AXES[axis] for axis in order]) == pytest.approx(H, rel=1e-6)


def test_several_axes_of_links_spare_axes_and_an_axis_of_parts(tmp_path, blocks):
    sionna = H[:4].reshape(2, 2, 1, 3, 2, 6, 4).transpose(0, 2, 5, 1, 6, 3, 4)
    np.save(file := tmp_path / "H.npy", np.stack([sionna.real, sionna.imag]))
    assert (read(file, ["re_im", "link", "bs", "link", "ue", "time", "subcarrier"]) == H[:4]).all()


def test_matlab_may_drop_a_last_axis_of_one(tmp_path):
    savemat(file := tmp_path / "H.mat", {"H": H[..., 0]})
    assert (read(file, sizes={"bs": 6, "ue": 1}) == H[..., :1]).all()


def test_axes_come_from_labels_or_from_the_only_order_that_fits(tmp_path, caplog):
    save_v73(file := tmp_path / "H.mat", H[:, 0].T, "data/H")
    with caplog.at_level(logging.INFO, "beamscout.formats"):
        assert (read(file, None, SIZES | {"subcarrier": 2}, "data.H") == H[:, :1]).all()
    assert "5 links, 2 subcarriers, 6 BS × 4 UE elements, axes [ue, bs, subc" in caplog.text
    with h5py.File(file := tmp_path / "H.h5", "w") as stored:
        for axis, label in zip(stored.create_dataset("H", data=H).dims, AXES, strict=True):
            axis.label = label
    assert (read(file, None) == H).all()


def with_entry(value):
    changed = H.copy()
    changed[4, 2, 0, 1, 3] = value
    return changed


@pytest.mark.parametrize(
    ("values", "axes", "message"),
    [
        (H[:, 0, 0], None, r"`axes: \[link, bs, ue\]` or `axes: \[subcarrier, bs, ue\]`"),
        (H[0, 0, 0, :5], None, "check that the BS has 6 antennas"),
        (H, AXES[1:], "a name for each of its 5 axes"),
        (H.T, AXES, r"reverse order would fit: `axes: \[ue, bs, subcarrier, time, link\]`"),
        (H[..., :3], AXES, r"3 UE elements, and ue.antennas makes 4; set `ue: \{antennas: 3\}`"),
        (H, ["link", "re_im", *AXES[2:]], "re_im must have length 2"),
        (np.abs(H), AXES, "its numbers are real.*`check_values: false`"),
        (with_entry(np.nan), AXES, r"entry \[4, 2, 0, 1, 3\], counted from 0, is \(nan"),
        (with_entry(1e300), AXES, r"entry \[4, 2, 0, 1, 3\]"),
        (0 * H, AXES, "every entry is 0"),
        (H[:0], AXES, "holds no channel matrices"),
        (H.astype(object), AXES, "not a plain array of numbers"),
    ],
)
def test_a_doubt_or_a_mistake_is_refused(tmp_path, values, axes, message, blocks):
    np.save(file := tmp_path / "H.npy", values)
    with pytest.raises(InputError, match=f"H.npy: .*{message}"):
        read(file, axes)


@pytest.mark.parametrize("name", ["plain.npy", "plain.npz", "v7.mat", "v73.mat", "h5py.h5"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, name):
    WRITERS[name](file := tmp_path / name, H)
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(InputError, match=f"{name}: .*cut off"):
        read(file)


def test_two_arrays_need_a_variable(tmp_path):
    np.savez(file := tmp_path / "H.npz", up=H, down=2 * H)
    with pytest.raises(InputError, match="choose one with `variable`"):
        read(file)
    assert (read(file, variable="down") == 2 * H).all()


@pytest.mark.parametrize("name", ["plain.npy", "fortran.npy", "packed.npz", "h5py.h5"])
def test_a_large_file_is_never_held_whole(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reader, "BLOCK_NUMBERS", 2**14)
    values = np.ones((128, 32, 16, 8), complex) * np.arange(1, 129)[:, None, None, None]
    WRITERS[name](file := tmp_path / name, values)
    tracemalloc.start()
    _, links = reader.read_matrices(file, None, AXES[:1] + AXES[2:], {"bs": 16, "ue": 8}, True)
    assert (links[77][0] == 78).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 4


def test_a_file_that_changes_during_a_study_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_NUMBERS", 100)
    np.save(file := tmp_path / "H.npy", H)
    _, links = reader.read_matrices(file, None, AXES, SIZES, True)
    np.save(file, H[:4])
    with pytest.raises(InputError, match="changed during the study"):
        links[0][0]


def test_a_matlab_struct_gives_its_named_field_and_a_cell_says_what_to_do(tmp_path):
    cell = np.empty(2, object)
    cell[:] = H[0], H[1]
    savemat(file := tmp_path / "H.mat", {"data": {"los": H, "nlos": {"H": 2 * H}}, "each": cell})
    assert (read(file, variable="data.nlos.H") == 2 * H).all()
    for variable, cause in [
        ("data.loss", "did you mean 'data.los'"),
        ("data.los.H", "no field 'H'"),
        ("each", r"cat\(3, H\{:\}\)"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(file, variable=variable)
