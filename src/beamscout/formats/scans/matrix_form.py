"""Scans as matrices: a table, or an array in a NumPy or MATLAB file."""

from dataclasses import replace
from typing import Any

import numpy as np

from beamscout.core.types import Bools
from beamscout.formats.axes import arranged
from beamscout.formats.scans.long_arrays import doubt_bare_rows, numbered
from beamscout.formats.scans.long_form import long_scans, with_scan_columns
from beamscout.formats.scans.matrix_axes import AXES, Axes, matrix_axes
from beamscout.formats.scans.matrix_ids import Matrix, numeric_ids, text_matrix
from beamscout.formats.scans.names import shared_stem, unit_in
from beamscout.formats.scans.options import Beams, Request, Scans
from beamscout.formats.scans.powers import linear_power
from beamscout.formats.tables.reader import frame_table
from beamscout.formats.tables.table import Table
from beamscout.formats.tables.totals import computed_total, named_total

WORDS = {"scan": "scan", "ue": "UE beam", "bs": "BS beam"}


def array_scans(matrix: Matrix, request: Request) -> Scans:
    values, form = matrix.values, request.form
    if not values.size or values.ndim == 0:
        raise request.error(f"an array of shape {values.shape} is no scan")
    if values.ndim != 2:
        if form.columns or form.ids:
            cause = f"`columns` and `ids` are for rows and columns, and the shape is {values.shape}"
            raise request.error(cause)
    elif not matrix.row_ids:
        if form.columns or doubt_bare_rows(values, request):
            return long_scans(numbered(frame_table(values, request.file)), request)
        if ids := numeric_ids(values, form.ids, request, None, is_text=False):
            table = replace(frame_table(values, request.file), names=[])
            framed = text_matrix(table, ids, request) or matrix
            matrix = replace(framed, titles=["", *matrix.titles])
    return matrix_scans(matrix, request)


def table_scans(table: Table, request: Request) -> Scans:
    if not table.names and all(kind.kind in "fiu" for kind in table.cells.dtypes):
        _check_decimal_commas(table, request)
        rows = numbered(table)
        if doubt_bare_rows(rows.cells.to_numpy(float), request):
            return long_scans(rows, request)
    if matrix := text_matrix(table, request.form.ids, request):
        if matrix.row_ids is None and "scan" not in matrix.titles:
            kept = _counted(~np.isnan(matrix.values).all(axis=1), request.sizes.get("ue"))
            matrix = replace(matrix, values=matrix.values[:kept])
        return matrix_scans(matrix, request)
    return matrix_scans(bare_matrix(table, request), request)


def bare_matrix(table: Table, request: Request) -> Matrix:
    """A table with no ids, where only a cell's place says which beams it belongs to."""
    values, form, sizes = table.readings(range(table.width)), request.form, request.sizes
    if table.width == 1 and table.has_lines:
        steps = np.diff(table.lines)
        cause = "an empty line comes before this one; remove it, or write NaN for an unsounded beam"
        table.refuse(np.r_[False, steps > steps.min(initial=len(table) + table.lines[-1])], cause)
    filled = ~np.isnan(values)
    if table.text and not (filled[[0, -1]].any(axis=1).all() and filled[:, [0, -1]].any(0).all()):
        filled = table.written()
    lengths = []
    edges: list[Any] = [filled.any(axis=1), filled.any(axis=0)]
    ends = form.axes if form.axes and len(form.axes) == 2 else AXES[1:]
    for kind, end, used in zip(("row", "column"), ends, edges, strict=True):
        lengths.append(_counted(used, sizes.get(end)))
        is_margin = not used[0] and np.trim_zeros(used).all() and lengths[-1] != sizes.get(end)
        if is_margin and form.ids is None:
            cause = f"the first {kind} is empty; remove it if it is a margin, or add"
            request.doubt(f"{cause} {request.option('ids', False)} if it is an unsounded beam")
    values = values[: lengths[0], : lengths[1]]
    return Matrix(values, titles=["", *table.names], lines=table.file_lines)


def matrix_scans(matrix: Matrix, request: Request) -> Scans:
    def locate(marked: Bools) -> tuple[int | None, str]:
        place = np.argwhere(marked)[0].tolist()
        return (None, f" at {place}") if matrix.lines is None else (int(matrix.lines[place[0]]), "")

    if not matrix.values.size:
        raise request.error("there is no reading in it")
    axes = matrix_axes(matrix, request)
    if request.form.check_values and matrix.values.ndim < 3:
        _check_totals(matrix, request)
    names = [*matrix.titles, shared_stem(matrix.column_ids or [])]
    power, unit = linear_power(matrix.values, request, locate, next(filter(unit_in, names), ""))
    ids = [matrix.row_ids, matrix.column_ids, *[None] * power.ndim]
    beams = {
        # Ids say which of a codebook's beams a smaller matrix has.
        axis: Beams(own or list(range(size)), not own or size >= request.sizes.get(axis, 0))
        for axis, own, size in zip(axes, ids, power.shape, strict=False)
        if axis
    }
    power = np.ascontiguousarray(arranged(power, axes, AXES))
    names = [str(name) for name in beams["scan"].ids] if "scan" in beams else ["0"]
    layout = _in_words(axes, matrix)
    scans = Scans(power, unit, names, beams.get("ue"), beams.get("bs"), layout=layout)
    if axes[0] == "scan" and matrix.table is not None and len(matrix.table) == len(names):
        return with_scan_columns(scans, matrix.table, np.arange(len(names)), request)
    return scans


def _in_words(axes: Axes, matrix: Matrix) -> str:
    named = [axis for axis in axes if axis]
    order = f"a row per {WORDS[named[0]]}" if len(named) == 2 else f"axes [{', '.join(named)}]"
    if bool(matrix.row_ids) == bool(matrix.column_ids):
        return f"{order}, {'ids from the file' if matrix.row_ids else 'no ids'}"
    return f"{order}, ids from the first {'column' if matrix.row_ids else 'row'}"


def _counted(used: Any, size: int | None) -> int:
    """How many rows count. Empty ones at the end are what a spreadsheet leaves behind, but they
    are unsounded beams if the array is stated, or if others are empty too."""
    last = len(np.trim_zeros(used, "b"))
    if size is not None and last <= size <= len(used):
        return size
    return last if used[:last].all() else len(used)


def _check_totals(matrix: Matrix, request: Request) -> None:
    cells = matrix.values.reshape(len(matrix.values), -1)
    for kind, rows, ids in (("row", cells, matrix.row_ids), ("column", cells.T, matrix.column_ids)):
        found = named_total(ids or [])
        if (found := computed_total(rows) if found is None else found) is None:
            continue
        if kind == "row" and matrix.lines is not None:
            request.doubt_totals(kind, int(matrix.lines[found]))
        else:
            request.doubt_totals(kind, None, f"{kind} {found + 1} of {len(rows)}")


def _check_decimal_commas(table: Table, request: Request) -> None:
    """A single column with decimal commas has no other separator to give it away."""
    if table.width != 2 or table.dialect.separator != "," or b"." in table.text:
        return
    whole, decimals = table.cells.to_numpy(float).T
    if request.form.ids is None and len(table) > 1 and (whole <= 0).all() and (decimals >= 0).all():
        cause = "this could be one column with decimal commas; write them as points, or add"
        request.doubt(f"{cause} {request.option('ids', False)} for two columns of readings")
