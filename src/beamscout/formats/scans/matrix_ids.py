"""A matrix's readings, and the row and the column of ids that may frame them."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from beamscout.core.types import Floats, Ints
from beamscout.formats.files import quoted
from beamscout.formats.options import Ids
from beamscout.formats.scans.id_lines import could_be_ids, lies_apart
from beamscout.formats.scans.long_form import columns_for
from beamscout.formats.scans.names import axis_in, stem, unit_in
from beamscout.formats.scans.options import Request
from beamscout.formats.tables.dialect import is_word
from beamscout.formats.tables.table import Label, Table, distinct_labels, has_digit

WHAT = {True: "row and column", "row": "row", "column": "column"}
UNIT = re.compile(r"[(\[]?([mµμun]?s|sec(onds)?|deg(rees?)?|°|rad(ians?)?)[)\]]?\s*", re.I)
"""That of a time or an angle."""


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Floats
    """Of one to three axes."""
    row_ids: list[Label] | None = None
    column_ids: list[Label] | None = None
    titles: list[str] = field(default_factory=list)
    """What else the file calls the rows or the values, such as its corner."""
    lines: Ints | None = None
    """The line of each row."""
    table: Table | None = None
    """The same rows with all of their columns, if they are under a header."""


def numeric_ids(
    values: Floats, stated: Ids | None, request: Request, line: int | None, *, is_text: bool
) -> Ids:
    """The ids of a matrix with no word in its corner. Only in text can a corner be blank."""
    if stated not in (None, True):
        return stated
    found = _suspected(values)
    if stated:
        # Where only one line can be ids, and runs on through the corner, `true` means that one.
        return found or True
    if is_text and np.isnan(values[0, 0]) and min(values.shape) > 1:
        edges = values[0, 1:], values[1:, 0]
        if all(np.isfinite(edge).all() and len(set(edge)) == len(edge) for edge in edges):
            if not are_like_readings(values):
                return True
            found = True  # The first pair may just not have been sounded.
    elif found and not is_text:
        within = values[int(found != "column") :, int(found != "row") :]
        if _suspected(within):
            return False  # A computed ramp, whose every line is as regular as its first.
    if found:
        doubt_ids(found, request, line)
    return found


def doubt_ids(found: Ids, request: Request, line: int | None, otherwise: Ids = False) -> None:
    as_ids, as_readings = (request.option("ids", each) for each in (found, otherwise))
    what = WHAT[found] if not otherwise else "row" if otherwise == "column" else "column"
    cause = f"the first {what} could be beam ids or readings"
    request.doubt(f"{cause}; add {as_ids} for ids, or {as_readings} for readings", line)


def are_like_readings(values: Floats) -> bool:
    """Whether nothing sets the first row or column apart from the values within."""
    inner, edges = values[1:, 1:], (values[0, 1:], values[1:, 0])
    if inner.size == 1:
        return not all(edge[0] >= 0 and edge[0] % 1 == 0 for edge in edges)
    return not any(could_be_ids(edge, inner) or lies_apart(edge, inner) for edge in edges)


def _suspected(values: Floats) -> Ids:
    if min(values.shape) < 2:
        return False
    inner = values[1:, 1:]
    top, side = could_be_ids(values[0, 1:], inner), could_be_ids(values[1:, 0], inner)
    top_apart, side_apart = lies_apart(values[0, 1:], inner), lies_apart(values[1:, 0], inner)
    if (top and (side or side_apart)) or (side and top_apart):
        return True
    row, column = could_be_ids(values[0], values[1:]), could_be_ids(values[:, 0], values[:, 1:])
    if row != column:
        return "row" if row else "column"
    # MATLAB and NumPy fill a corner with 0 or NaN.
    return row or ((top or side) and not abs(values[0, 0]) > 0)


def text_matrix(table: Table, stated: Ids | None, request: Request) -> Matrix | None:
    """A table's matrix, or `None` if it has no ids at all."""
    if table.names:
        return _below_header(table, stated, request)
    table = table.without_margins()
    top, side = table.edges()
    ids = _text_ids(table, top, side, stated, request)
    if ids == "column":
        table = table.without_empty_cells()
        return _framed(table, list(range(1, table.width)), 0, None, [])
    if not ids:
        return None
    if len(table) == 1:
        raise table.header_error("there are no readings below the ids")
    columns = list(range(ids is True, table.width))
    return _with_header(table.headed_by(top), columns, 0 if ids is True else None)


def _text_ids(
    table: Table, top: list[Label], side: list[Label], stated: Ids | None, request: Request
) -> Ids:
    corner, line = str(top[0]), int(table.lines[0])
    has_names = any(side[1:]) and all(is_word(str(each)) for each in side[1:] if each != "")
    if not is_word(corner) and not has_names:
        # A column headed `note`, or a row called `Total`, says nothing of the corner.
        kept = ([not is_word(str(each)) for each in edge] for edge in (side, top))
        return numeric_ids(_numbers(table)[np.ix_(*kept)], stated, request, line, is_text=True)
    # As `ue0` is, above `ue1` and `ue2`.
    is_row_name = has_names and has_digit(corner) and stem(corner) == stem(side[1])
    if stated is not None:
        return "column" if stated is True and is_row_name else stated
    if len(table) == 1:
        return "column"
    if not is_word(corner) or ((axis_in(corner) or unit_in(corner)) and not is_row_name):
        return True
    values = _numbers(table)
    if not has_names:
        if are_like_readings(values):
            cause = f"{quoted(corner)} is not a number, and the first row looks like readings"
            request.doubt(f"{cause}; add {request.option('ids', True)} if it is beam ids", line)
        return True
    # The corner may be one of the rows' names, or their title.
    if could_be_ids(values[0, 1:], values[1:, 1:]) and not is_row_name:
        doubt_ids(True, request, line, otherwise="column")
        return True
    return "column"


def _below_header(table: Table, stated: Ids | None, request: Request) -> Matrix:
    """Beams' names have numbers, unless `ids` says that the whole header is beams."""
    names = table.names
    if stated is False or stated == "column":
        raise table.header_error("`ids` says that the first row is readings, but it holds names")
    passes, times = (columns_for(table, key, request) for key in ("pass", "time_s"))
    columns = [i for i, name in enumerate(names) if has_digit(name) and i not in passes + times]
    if stated and 2 * len(columns) < len(names):
        columns = [i for i, name in enumerate(names) if name][stated is True and bool(names[0]) :]
    elif len(columns) > 1 and stated != "row":
        # A corner such as `RSRP 28GHz` has a number too, but is not named as the beams are.
        first, rest = names[columns[0]], {stem(names[i]) for i in columns[1:]}
        if columns[0] == 0 and stem(first) not in rest and len(rest) == 1:
            if not (stated or unit_in(first) or rest == {""}):
                doubt_ids(True, request, table.header_line, otherwise="row")
            columns = columns[1:]
    if not columns:
        raise table.header_error("this is neither a table of readings nor a matrix of them")
    stems = Counter(stem(names[i]) for i in columns)
    odd = [names[i] for i in columns if stems[stem(names[i])] == 1]
    if not stated and len(stems) == 2 and len(odd) == 1:
        keep = request.option("ids", True if columns[0] else "row")
        cause = f"the column {quoted(odd[0])} is not named as the beams are; remove it, or add"
        request.doubt(f"{cause} {keep} if it is a beam", table.header_line)
    before = [i for i in range(columns[0]) if table.cells[i].notna().any() and i not in passes]
    # Of several columns before the beams, the ids are in the one whose name says the most.
    side = max(before, key=lambda i: (bool(axis_in(names[i])), bool(names[i])), default=None)
    unnamed = [i for i in range(columns[0], table.width) if not names[i]]
    is_sweeps = (passes or times) and (side is None or not axis_in(names[side]))
    table = table.without_empty_cells() if is_sweeps else table
    matrix = _with_header(table, sorted(columns + unnamed), side)
    return replace(matrix, titles=["scan", *matrix.titles]) if is_sweeps else matrix


def _with_header(table: Table, columns: list[int], side: int | None) -> Matrix:
    for i in columns:
        if not table.names[i] and table.cells[i].notna().any():
            raise table.header_error(f"column {i + 1} has readings, but no id in the row of ids")
    columns = [i for i in columns if table.names[i]]
    if not any(is_word(table.names[i]) and has_digit(table.names[i]) for i in columns[:1]):
        columns = [i for i in columns if has_digit(table.names[i])] or columns
    ids = table.column_labels(columns)
    if side is None:
        return _framed(table, columns, None, ids, [])
    table, titles = table.without_empty_cells(), [table.names[side]]
    if rows_title := _title_below_corner(table, columns, side):
        table = replace(table, lines=table.lines[1:], cells=table.cells.iloc[1:])
        titles.insert(0, rows_title)
    return _framed(table, columns, side, ids, titles)


def _title_below_corner(table: Table, columns: list[int], side: int) -> str | None:
    """pandas may put the columns' title in the corner, and the rows' on a line of its own."""
    first, *ids = map(str, table.cells[side])
    if not ids or table.cells[columns].iloc[0].notna().any():
        return None
    if UNIT.fullmatch(first):
        # Taken for the rows' title, it would make the corner the columns', and swap the axes.
        raise table.error(0, "this looks like a row of units; remove it")
    are_titles = all(is_word(each) and not has_digit(each) for each in (first, table.names[side]))
    return first if axis_in(first) or (are_titles and all(map(has_digit, ids))) else None


def _framed(
    table: Table, columns: list[int], side: int | None, ids: list[Label] | None, titles: list[str]
) -> Matrix:
    if not columns:
        raise table.header_error("there are no readings beside the ids")
    row_ids = None if side is None else distinct_labels(table, side, totals=False)
    return Matrix(table.readings(columns), row_ids, ids, titles, table.file_lines, table)


def _numbers(table: Table) -> Floats:
    """Every cell's number, and NaN for a cell that holds none."""
    import pandas as pd

    def plain(cell: object) -> object:
        return table.dialect.plain(cell) if isinstance(cell, str) else cell

    columns = (
        cells if cells.dtype.kind in "fiu" else pd.to_numeric(cells.map(plain), errors="coerce")
        for _, cells in table.cells.items()
    )
    return np.stack([column.to_numpy(float) for column in columns], axis=1)
