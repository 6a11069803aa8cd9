"""Finding the one array in a file, and reading any box of it without the rest."""

import math
import shutil
import struct
import tempfile
import uuid
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.output import temporary_folder
from beamscout.core.types import Array
from beamscout.formats import mat_v73
from beamscout.formats.binary import (
    MAX_NUMBERS,
    chosen_variable,
    not_numbers,
    npy_header,
    read_numbers,
)
from beamscout.formats.files import MAX_FILE_BYTES, check_readable, decoding

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5")
COMPLEX_FIELDS = (("real", "imag"), ("re", "im"), ("r", "i"))
"""HDF5 stores a complex number as a record, whose fields each program names in its own way."""
ZIP_HEADER = struct.Struct("<26xHH")
"""A member's local header, up to the lengths of the two fields between it and the content."""


@dataclass(frozen=True)
class DiskArray:
    """An array that stays in its file. Slices of all its axes read that box."""

    file: Path
    shape: tuple[int, ...]
    is_reversed: bool
    """The file has the axes in reverse order, as MATLAB and Fortran store them."""
    place: str | tuple[int, np.dtype[Any]]
    """An HDF5 dataset's name, or the offset and the type of raw numbers."""
    stamp: tuple[int, int]
    """The file's size and time of change when it was opened."""
    labels: tuple[str, ...] = ()
    """The names that the file gives its axes."""

    def __getitem__(self, box: tuple[slice, ...]) -> Array:
        if not self.file.is_file() or _stamp(self.file) != self.stamp:
            cause = "it has changed during the study, or is not on this worker's machine"
            raise InputError.at(self.file, None, cause)
        order = -1 if self.is_reversed else 1
        with decoding(self.file):
            if isinstance(self.place, str):
                with h5py.File(self.file, "r", locking=False) as stored:
                    values = stored[self.place][box[::order]]
            else:
                # HDF5 reads a box of raw numbers too. A memory map would hold every page touched.
                (offset, kind), name = self.place, uuid.uuid4().hex
                raw = [(self.file, offset, kind.itemsize * math.prod(self.shape))]
                with h5py.File(name, "w", driver="core", backing_store=False) as stored:
                    array = stored.create_dataset(name, self.shape[::order], kind, external=raw)
                    values = array[box[::order]]
        if parts := _complex_fields(values.dtype):
            values = values[parts[0]] + 1j * values[parts[1]]
        return values.T if self.is_reversed else values


def open_array(file: Path, variable: str | None) -> DiskArray | Array:
    """The array that is named, or else the only one. A MAT-file before -v7.3 is read whole."""
    suffix = file.suffix.lower()
    if suffix not in (".npy", ".npz", ".mat", *HDF5_SUFFIXES):
        raise InputError.at(file, None, "matrices are read from .npy, .npz, .mat and .h5 files")
    check_readable(file, any_size=True)
    if suffix == ".npy":
        if variable is not None:
            raise InputError.at(file, None, "a .npy file holds one array, so remove `variable`")
        return _npy(file, file, 0)
    if suffix == ".npz":
        return _npz_member(file, variable)
    if suffix in HDF5_SUFFIXES or h5py.is_hdf5(file):
        return _dataset(file, variable)
    if file.stat().st_size > MAX_FILE_BYTES:
        cause = f"past 1 GiB, or {MAX_NUMBERS:,} numbers, a MAT-file must be saved with -v7.3"
        raise InputError.at(file, None, cause)
    return read_numbers(file, variable)


def _npy(named: Path, file: Path, offset: int) -> DiskArray:
    """The `.npy` content that starts at `offset` in `file`. Messages speak of `named`."""
    with decoding(named), file.open("rb") as stream:
        stream.seek(offset)
        shape, is_fortran, kind = npy_header(stream)
        start = stream.tell()
    _check_numeric(named, "the array", kind)
    if file.stat().st_size < start + kind.itemsize * math.prod(shape):
        raise InputError.at(named, None, f"it is cut off before the end of its {shape} array")
    return DiskArray(file, shape, is_fortran, (start, kind), _stamp(file))


def _npz_member(file: Path, variable: str | None) -> DiskArray:
    with decoding(file), zipfile.ZipFile(file) as archive, file.open("rb") as stream:
        members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
        shapes = {name: npy_header(archive.open(each))[0] for name, each in members.items()}
        member = members[chosen_variable(file, shapes, variable)]
        if member.compress_type != zipfile.ZIP_STORED:
            return _npy(file, _unpacked(file, archive.open(member), member.file_size), 0)
        stream.seek(member.header_offset)
        between = sum(ZIP_HEADER.unpack(stream.read(ZIP_HEADER.size)))
    return _npy(file, file, member.header_offset + ZIP_HEADER.size + between)


def _unpacked(file: Path, content: IO[bytes], size: int) -> Path:
    """A temporary copy, since a compressed stream can be read only from its start."""
    if size > shutil.disk_usage(folder := tempfile.gettempdir()).free:
        cause = f"unpacked, it takes {size / 2**30:,.1f} GiB, which {folder} has no room for"
        raise InputError.at(file, None, f"{cause}; save it without compression, or as HDF5")
    copy = temporary_folder() / "unpacked.npy"
    with copy.open("wb") as stream:
        shutil.copyfileobj(content, stream)
    return copy


def _dataset(file: Path, variable: str | None) -> DiskArray:
    found: dict[str, DiskArray] = {}

    def note(name: str, item: Any) -> None:
        if name.startswith("#") or not isinstance(item, h5py.Dataset):
            return
        array = DiskArray(file, item.shape or (), False, name, _stamp(file))
        if is_matlab or "MATLAB_class" in item.attrs:
            array = replace(array, shape=mat_v73.shape_of(item), is_reversed=True)
        elif array.shape:
            array = replace(array, labels=tuple(axis.label for axis in item.dims))
        found[name] = array

    with decoding(file), h5py.File(file, "r", locking=False) as stored:
        with file.open("rb") as stream:
            is_matlab = stream.read(6) == b"MATLAB"
        stored.visititems(note)
        if variable is not None and variable not in found:
            # A MATLAB struct is a group, so `data.H` is `data/H`.
            variable = variable.lstrip("/") if "/" in variable else variable.replace(".", "/")
        name = chosen_variable(file, {name: each.shape for name, each in found.items()}, variable)
        item = stored[name]
        _check_numeric(file, name, np.dtype(str) if mat_v73.is_text_or_object(item) else item.dtype)
        if item.is_virtual or item.external:
            cause = f"the numbers of {name} are in other files"
            raise InputError.at(file, None, f"{cause}, whose changes a study could not follow")
    return found[name]


def _check_numeric(file: Path, name: str, kind: np.dtype[Any]) -> None:
    if kind.kind not in "iufc" and not _complex_fields(kind):
        raise not_numbers(file, name, kind)


def _complex_fields(kind: np.dtype[Any]) -> tuple[str, str] | None:
    names = {name.lower(): name for name in kind.names or () if kind[name].kind in "iuf"}
    parts = next((each for each in COMPLEX_FIELDS if set(each) == names.keys()), None)
    return parts and (names[parts[0]], names[parts[1]])


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns
