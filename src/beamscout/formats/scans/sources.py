"""Which reader a file, an array or a DataFrame of scans goes to."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.formats.binary import array_shapes, is_binary, read_array, read_numbers
from beamscout.formats.scans.long_arrays import named_vectors, numbered, real_numbers
from beamscout.formats.scans.long_form import long_scans
from beamscout.formats.scans.matrix_form import array_scans, bare_matrix, matrix_scans, table_scans
from beamscout.formats.scans.matrix_ids import Matrix, text_matrix
from beamscout.formats.scans.names import axis_in
from beamscout.formats.scans.options import POWER_COLUMNS, Request, ScanFormat, Scans
from beamscout.formats.tables.dialect import is_word
from beamscout.formats.tables.reader import FRAME, frame_table, read_table
from beamscout.formats.tables.table import Label, Table, has_digit

ARRAY = Path("the array")
"""Stands for a file's name in messages."""


def name_of(source: Any) -> Path:
    import pandas as pd

    if isinstance(source, Path):
        return source
    return FRAME if isinstance(source, pd.DataFrame | pd.Series) else ARRAY


def scans_in(source: Any, request: Request) -> Scans:
    """The scans as the source has them, on its own beams."""
    if not isinstance(source, Path):
        if name_of(source) is FRAME:
            return _from_frame(source, request)
        return array_scans(Matrix(_as_array(source)), request)
    form = request.form
    names = form.column_names()
    known = [name for each in names.values() for name in each if is_word(name)]
    if not is_binary(source):
        labels = [name for key, each in names.items() if key not in POWER_COLUMNS for name in each]
        table = read_table(source, known, labels, form.variable)
        return _from_table(table, request)
    if not form.variable and (vectors := named_vectors(source, known)):
        return long_scans(vectors, request)
    return array_scans(_stored_matrix(source, form), request)


def _from_table(table: Table, request: Request) -> Scans:
    form = request.form
    if not form.columns:
        if table.width == len(table.names) == 1 and not has_digit(table.names[0]):
            return matrix_scans(bare_matrix(table, request), request)
        if _is_matrix(table, form):
            return table_scans(table, request)
    elif table.names and form.columns.keys() <= {"pass", "time_s"} and _is_matrix(table, form):
        return table_scans(table, request)
    if form.axes:
        raise table.header_error("`axes` is for a matrix, and this is a row per reading")
    return long_scans(table if table.names else numbered(table), request)


def _is_matrix(table: Table, form: ScanFormat) -> bool:
    """Whether the header, if any, is beams. Only its corner may be a name of the long form."""
    if any(table.find(name) not in (None, 0) for name in POWER_COLUMNS):
        return False
    names = [name for name in table.names if name]
    if sum(axis_in(name) in ("ue", "bs") for name in names) > 1:
        return False
    return bool(form.ids) or 2 * sum(map(has_digit, names)) >= len(names)


def _stored_matrix(file: Path, form: ScanFormat) -> Matrix:
    """An array with its variable's name, and with the ids that `complete` saves beside it."""
    shapes = array_shapes(file)
    values = real_numbers(file, read_numbers(file, form.variable))
    name = form.variable or next((each for each in shapes if shapes[each] == values.shape), "")
    ids: list[list[Label] | None] = [None, None]
    if values.ndim == 2 and not form.axes and {"ue_ids", "bs_ids"} <= shapes.keys():
        stored = [_labels(np.ravel(read_array(file, each))) for each in ("ue_ids", "bs_ids")]
        if tuple(len(set(each)) for each in stored) == values.shape:
            ids = [*stored]
    return Matrix(values, ids[0], ids[1], ["ue" if ids[0] else "", name])


def _labels(values: Any) -> list[Label]:
    return list(map(frame_table(values).label, values.tolist()))


def _as_array(source: Any) -> Any:
    try:
        values = np.asanyarray(source)
        values = values.astype(float) if values.dtype == object else values
    except (TypeError, ValueError):
        cause = "a scan is a file, a DataFrame, or numbers in rows of equal length"
        raise InputError.at(ARRAY, None, cause) from None
    return np.where(np.ma.getmaskarray(values), np.nan, real_numbers(ARRAY, np.asarray(values)))


def _from_frame(frame: Any, request: Request) -> Scans:
    """A DataFrame's index and columns are its ids, and their names say which end is which."""
    import pandas as pd

    form = request.form
    frame = frame.to_frame(frame.name or "") if isinstance(frame, pd.Series) else frame
    titles = []
    while frame.columns.nlevels > 1 and len(top := frame.columns.unique(0)) == 1:
        frame, titles = frame.droplevel(0, axis=1), [str(top[0])]  # As `pivot` leaves the values.
    if frame.columns.nlevels > 1:
        raise InputError.at(FRAME, None, "its columns have several levels; keep one, the beams")
    # This is what pandas calls a blank corner.
    frame = frame.rename(columns=lambda name: re.sub(r"^Unnamed: \d+$", "", str(name)))
    table = frame_table(frame)
    has_index = frame.index.name is not None or list(frame.index) != list(range(len(frame)))
    columns_name = str(frame.columns.name or "")
    if not (has_index or columns_name) and table.names == list(map(str, range(table.width))):
        return array_scans(Matrix(table.readings(table.cells)), request)
    is_sweep = frame.shape[1] == frame.index.nlevels == 1 and not form.columns
    has_beams = not any(map(axis_in, table.names)) and not form.columns
    is_wide = not form.columns and frame.index.nlevels == 1 and _is_matrix(table, form)
    if not (columns_name or is_sweep or is_wide or (has_index and has_beams)) or (
        columns_name and frame.index.nlevels > 1
    ):
        return _from_table(table, request)
    if has_index or columns_name or is_sweep:
        ids = pd.DataFrame({str(frame.index.name or ""): frame.index})
        table = frame_table(pd.concat([ids, frame.reset_index(drop=True)], axis=1))
    if is_sweep and not columns_name:
        titles, table = [table.names[1]], replace(table, names=[table.names[0], "0"])
    is_named = (has_index or bool(columns_name)) and not is_wide
    matrix = text_matrix(table, True if is_named else form.ids, request)
    assert matrix is not None
    matrix = replace(matrix, titles=[*(matrix.titles or [""]), columns_name, *titles])
    return matrix_scans(matrix, request)
