"""Scans in long form with no header: named vectors, or bare rows of indices and a power."""

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Array, Floats
from beamscout.formats.binary import array_shapes, read_numbers
from beamscout.formats.scans.options import Request
from beamscout.formats.tables.dialect import name_key
from beamscout.formats.tables.reader import frame_table
from beamscout.formats.tables.table import Table

ID_COLUMNS = ["scan", "ue_beam", "bs_beam"]


def real_numbers(file: Path, values: Array) -> Floats:
    """MATLAB and NumPy leave `h .* conj(h)` complex, though every imaginary part is zero."""
    if values.dtype.kind not in "iufc":
        raise InputError.at(file, None, f"a scan holds numbers, not {values.dtype}")
    # A fused multiply and add leaves a rounding error in place of the zero.
    rounding = np.finfo(np.result_type(values.real, 1.0)).eps * np.abs(values.real)
    if np.iscomplexobj(values) and (np.abs(values.imag) > rounding).any():
        cause = "a scan holds real powers, and these are complex; give their squared magnitudes"
        raise InputError.at(file, None, cause)
    # Through its text, a float32's -99.9 stays -99.9, which `missing` can name.
    is_narrow = values.real.dtype in (np.float16, np.float32)
    return _widened(values.real) if is_narrow else values.real.astype(float)


def _widened(values: Array) -> Floats:
    wide = values.astype(float)
    if (finite := values[np.isfinite(values)]).size:
        for extreme in (finite.min(), finite.max()):
            wide[values == extreme] = float(str(extreme))
    return wide


def named_vectors(file: Path, known: Collection[str]) -> Table | None:
    """The variables of a `.mat` or `.npz` file as columns, if several have `known` names."""
    keys = {name_key(name) for name in known}
    shapes = {name: shape for name, shape in array_shapes(file).items() if name_key(name) in keys}
    names = [name for name, shape in shapes.items() if math.prod(shape) > 1]
    if len(names) < 2 or any(math.prod(shapes[name]) > max(shapes[name]) for name in names):
        return None
    columns = {name: real_numbers(file, read_numbers(file, name)).ravel() for name in names}
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError.at(file, None, f"{', '.join(columns)} must be equally long")
    return frame_table(columns, file)


def numbered(table: Table) -> Table:
    """A table with no header, with its columns named from 1, as `columns` calls them."""
    table = replace(table, names=[]).without_empty_cells()
    return replace(table, names=[str(number + 1) for number in range(table.width)])


def doubt_bare_rows(values: Floats, request: Request) -> bool:
    """Whether each row could be beams and then a power. If so, it doubts that, and puts the
    `columns` that read it so into the request."""
    if request.form.axes or request.form.ids is not None or not _could_be_rows(values):
        return False
    power = values[:, -1]
    key = "power_dbm" if (power < 0).any() else "power_db" if (power > 1).any() else "rse"
    keys = [*ID_COLUMNS[1 - values.shape[1] :], key]
    columns = {each: number for number, each in enumerate(keys, 1)}
    cause = "this could be a row per reading, or a matrix; "
    cause += f"add {request.option('columns', columns)} for the first"
    if key == "power_db" and not request.form.unit:
        cause += ", with `unit: linear` or `unit: loss_db` if the values are not powers in dB"
    request.doubt(f"{cause}; or add `axes: [ue, bs]` and `ids: false` for a matrix")
    names = {each: str(number) for each, number in columns.items()}
    request.form = request.form.model_copy(update={"columns": names})
    return True


def _could_be_rows(values: Floats) -> bool:
    if values.ndim != 2 or not 2 <= values.shape[1] <= 1 + len(ID_COLUMNS) or len(values) < 2:
        return False
    beams, is_tall = values[:, :-1], len(values) > values.shape[1]
    is_index = ((values >= 0) & (values == np.rint(values))).all(axis=0)
    repeat = [2 * len(np.unique(column)) <= len(values) for column in beams.T]
    if values.shape[1] == 2:
        return bool(is_index[0] and repeat[0] and len(np.unique(beams)) > 1)
    is_grid_of_angles = all(repeat) and len(np.unique(beams, axis=0)) == len(values)
    if is_grid_of_angles and np.isfinite(beams).all() and (beams.max(axis=0) >= 0).all():
        return True
    return bool(is_index[:-1].all() and (is_tall or not is_index[-1]))
