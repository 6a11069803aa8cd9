"""NumPy and MATLAB files. Nothing in them is executed or unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from beamscout.core.errors import InputError, suggestion
from beamscout.core.types import Array
from beamscout.formats.files import MAX_FILE_BYTES, check_readable, decoding

SUFFIXES = (".npy", ".npz", ".mat")
MAX_NUMBERS = MAX_FILE_BYTES // 8
"""A compressed file may hold no more than the largest plain one."""


def is_binary(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def read_numbers(file: Path, variable: str | None = None) -> Array:
    """A numeric array: the one named, or else the only one. `data.H` is a MATLAB struct's field."""
    if variable is None:
        variable = chosen_variable(file, array_shapes(file), None)
    is_matlab = file.suffix.lower() == ".mat"
    name, *fields = variable.split(".") if is_matlab else [variable]
    values = read_array(file, name)
    while is_matlab and isinstance(values, np.ndarray) and values.dtype.names and values.size == 1:
        held = {f"{name}.{field}": values[field].item() for field in values.dtype.names}
        shapes = {each: np.shape(value) for each, value in held.items()}
        name = chosen_variable(file, shapes, f"{name}.{fields.pop(0)}" if fields else None)
        values = held[name]
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iufc":
        raise not_numbers(file, name, np.asarray(values).dtype)
    if fields:
        raise InputError.at(file, None, f"{name} is an array, so it has no field '{fields[0]}'")
    return values


def not_numbers(file: Path, name: str, kind: np.dtype[Any]) -> InputError:
    cause = f"{name} is not a plain array of numbers"
    if file.suffix.lower() == ".mat" and kind.hasobject:
        cause += "; join the arrays of a cell or struct array in MATLAB, as with cat(3, H{:})"
    return InputError.at(file, None, cause)


def chosen_variable(file: Path, shapes: dict[str, tuple[int, ...]], variable: str | None) -> str:
    """The one named, or else the only array beside scalars, or beside vectors."""
    if variable is not None:
        if variable not in shapes:
            cause = f"there is no variable '{variable}'; {suggestion(variable, shapes)}"
            raise InputError.at(file, None, cause)
        return variable
    if len(candidates := main_arrays(shapes)) != 1:
        held = ", ".join(f"{name} {shapes[name]}" for name in candidates) or "no array"
        raise InputError.at(file, None, f"it holds {held}; choose one with `variable`")
    return candidates[0]


def main_arrays(shapes: dict[str, tuple[int, ...]]) -> list[str]:
    """The matrices among some variables or, failing those, the vectors, or else the scalars."""
    axes = {name: min(2, sum(size > 1 for size in shape)) for name, shape in shapes.items()}
    return [name for name in shapes if axes[name] == max(axes.values())]


def read_array(file: Path, variable: str) -> Array:
    """A variable as it is stored, MATLAB cells and structs included. A `.npy` has only one."""
    suffix, shapes = file.suffix.lower(), array_shapes(file)
    if suffix != ".npy":
        chosen_variable(file, shapes, variable)
    if math.prod(shapes.get(variable, ())) > MAX_NUMBERS:
        raise InputError.at(file, None, f"{variable} is past the limit of {MAX_NUMBERS:,} numbers")
    with decoding(file):
        if _is_v73(file):
            from beamscout.formats import mat_v73

            return mat_v73.load(file, variable)
        if suffix == ".mat":
            from scipy.io import loadmat

            return loadmat(file, variable_names=[variable])[variable]
        with file.open("rb") as stream:
            stored = np.load(stream, allow_pickle=False)
            return stored[variable] if suffix == ".npz" else stored


def array_shapes(file: Path) -> dict[str, tuple[int, ...]]:
    """The name and shape of each variable, from the headers alone."""
    check_readable(file)
    with decoding(file):
        if _is_v73(file):
            from beamscout.formats import mat_v73

            return mat_v73.shapes(file)
        if file.suffix.lower() == ".mat":
            from scipy.io import whosmat

            return {name: shape for name, shape, _ in whosmat(file)}
        if file.suffix.lower() == ".npy":
            return {"the array": np.lib.format.open_memmap(file, mode="r").shape}
        with zipfile.ZipFile(file) as archive:
            return {
                name.removesuffix(".npy"): npy_header(archive.open(name))[0]
                for name in archive.namelist()
            }


def _is_v73(file: Path) -> bool:
    if file.suffix.lower() != ".mat":
        return False
    from scipy.io.matlab import matfile_version

    return matfile_version(str(file), appendmat=False)[0] == 2


def npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the order is Fortran's, and the type. The numbers follow in `stream`."""
    if np.lib.format.read_magic(stream) == (1, 0):
        return np.lib.format.read_array_header_1_0(stream)
    return np.lib.format.read_array_header_2_0(stream)
