"""Telling a matrix's numbers from the row and the column of ids that may frame them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from beamscout.formats.dialect import REAL, is_word, value_of
from beamscout.formats.files import quoted
from beamscout.formats.table import Label, Table

SHORTEST_COUNT = 3
"""Fewer numbers than this could count 0, 1, … by chance…"""
SHORTEST_IDS = 5
"""…and fewer than this could be evenly spaced, or be a matrix's only whole numbers."""
SAMPLED_LINES = 16
"""Enough to show what a matrix's values are like."""


@dataclass(frozen=True, eq=False)
class Matrix:
    table: Table
    """Without the row of ids, whose cells are now its `names`."""
    columns: list[int]
    """Those that hold values."""
    row_ids: list[Label] | None
    column_ids: list[Label] | None
    corner: str = ""
    """The header's cell above the rows' ids."""

    @classmethod
    def of(cls, table: Table, *, of_powers: bool = False) -> "Matrix":
        """`of_powers` says that the values, unlike phases, cannot pass for angles or indices."""
        if table.names:
            return cls._below_header(table)
        inner = _without_margins(table)
        if names := _numeric_header(inner, of_powers):
            rows = replace(inner, lines=inner.lines[1:], cells=inner.cells.iloc[1:])
            return cls._below_header(replace(rows, names=names, header_line=int(inner.lines[0])))
        inner = inner.without_empty_cells()
        side = _labels(inner, inner.cells[0].dropna())
        if all(map(_is_word, side)) or _leads(inner, inner.cells, "column", of_powers):
            return cls(inner, list(range(1, inner.width)), distinct_labels(inner, 0), None)
        # With no ids to say otherwise, empty margins are unsounded beams.
        return cls(table, list(range(table.width)), None, None)

    @classmethod
    def _below_header(cls, table: Table) -> "Matrix":
        columns = [i for i, name in enumerate(table.names) if has_digit(name)]
        column_ids = _labels(table, [table.names[i] for i in columns])
        if len(set(column_ids)) < len(column_ids):
            raise table.header_error("two columns have the same name")
        if not columns or columns[0] == 0 or table.cells[columns[0] - 1].isna().all():
            return cls(table, columns, None, column_ids)
        table, side = table.without_empty_cells(), columns[0] - 1
        return cls(table, columns, distinct_labels(table, side), column_ids, table.names[side])


def distinct_labels(table: Table, column: int) -> list[Label]:
    """A column that names each row."""
    codes, labels = table.labels(column)
    if (repeated := codes != np.arange(len(codes))).any():
        row = int(repeated.argmax())
        raise table.error(row, f"the name {quoted(labels[codes[row]])} appears twice")
    return labels


def has_digit(name: str) -> bool:
    """Columns of values are numbered, as in `7` or `Ant7`; columns of anything else are not."""
    return re.search(r"\d", name) is not None


def _without_margins(table: Table) -> Table:
    """Without the empty rows above it and columns beside it, as when it starts at a sheet's B2."""
    filled = table.cells.notna().to_numpy()
    if not filled.any():
        raise table.header_error("the table has no values")
    top, columns = filled.any(axis=1).argmax(), np.flatnonzero(filled.any(axis=0))
    cells = table.cells.iloc[top:, columns[0] : columns[-1] + 1]
    return replace(
        table, lines=table.lines[top:], cells=cells.set_axis(range(cells.shape[1]), axis=1)
    )


def _numeric_header(table: Table, of_powers: bool) -> list[str]:
    """The first row if it is ids, with a blank for a corner that holds none; or else nothing."""
    if len(table) == 1:
        return []
    corner, *top = _line(table, table.cells, 0)
    below = table.cells.iloc[1:].dropna(how="all")
    if _counts_around_gaps([corner, *top]):
        unnamed = [i for i, name in enumerate(top, 1) if name == "" and below[i].notna().any()]
        if unnamed:
            raise table.error(0, "this looks like a row of beam ids, but a column has no id in it")
        is_header = True
    elif corner == "":
        is_header = _are_ids(top) and _are_ids(_line(table, _columns(below), 0))
    elif _is_word(corner):
        is_header = not has_digit(str(corner)) and "" not in top
    elif corner == 0 and of_powers and _leads(table, below, "column", of_powers):
        # MATLAB's and NumPy's matrices can have no blank corner.
        corner, is_header = "", _leads(table, table.cells.iloc[:, 1:], "row", of_powers)
    else:
        is_header = _leads(table, table.cells, "row", of_powers)
    return [str(cell) for cell in (corner, *top)] if is_header else []


def _counts_around_gaps(row: list[Label]) -> bool:
    """Whether a row counts up from 0 or 1, but for blank cells in its middle."""
    filled = [label for label in row if label != ""]
    ids = _indices(filled)
    if "" not in row[1:] or len(ids) < max(len(filled), SHORTEST_IDS - 1) or ids[0] > 1:
        return False
    return all(1 <= b - a <= 2 for a, b in pairwise(ids))


def _leads(table: Table, cells: Any, kind: Literal["row", "column"], of_powers: bool) -> bool:
    """Whether the first row or column of these cells is ids, with no blank corner to say so."""
    cells = cells if kind == "row" else _columns(cells)
    if len(cells) < 2:
        return False
    first = _line(table, cells, 0)
    if _evenly_spaced(_line(table, cells, 1)) and of_powers:
        return False  # A made-up matrix, such as an outer product.
    size = len(first)
    if size >= SHORTEST_COUNT and first in ([*range(size)], [*range(1, size + 1)]):
        return True
    if not of_powers or size < SHORTEST_COUNT or not _are_ids(first):
        return False
    if size >= SHORTEST_IDS and _evenly_spaced(first):
        return any(value_of(str(each)) >= 0 for each in first)  # Angles reach 0; dBm do not.
    sample = cells.iloc[1 : SAMPLED_LINES + 1].dropna(how="all").to_numpy()
    others = [[label for label in _labels(table, line) if label != "nan"] for line in sample]
    if (verdict := _lead_by_contrast(first, others)) is None:
        cause = (
            f"the first {kind} could be beam ids or readings; "
            "to say which, give the matrix a row and a column of ids, with a blank corner"
        )
        raise table.error(0, cause)
    return verdict


def _lead_by_contrast(first: list[Label], others: list[list[Label]]) -> bool | None:
    """Whether distinct labels are ids, by how they differ from the other lines. None is doubt."""
    values = [label for line in others for label in line]
    ids, whole = _indices(first), _indices(values)
    is_long, few_are_whole = len(first) >= SHORTEST_IDS, 4 * len(whole) < len(values)
    if is_long and few_are_whole:
        return True
    if len(ids) < len(first) or not values:
        return False
    counts = 2 * sum(abs(b - a) == 1 for a, b in pairwise(ids)) >= len(ids) - 1
    if is_long and counts and min(ids) <= 1:
        return True
    in_order = counts or (_rise(ids) and not all(_rise(_indices(line)) for line in others))
    stand_apart = few_are_whole or max(ids) < min(whole)
    # A few readings often show one of these signs by chance, and many hardly ever do.
    in_doubt = (in_order or stand_apart) if is_long else (in_order and stand_apart)
    return None if in_doubt else False


def _indices(labels: list[Label]) -> list[int]:
    return [int(label) for label in labels if _is_index(label)]


def _rise(numbers: list[int]) -> bool:
    return numbers == sorted(numbers)


def _columns(cells: Any) -> Any:
    """The first few, as rows."""
    return cells.iloc[:, : SAMPLED_LINES + 1].T


def _line(table: Table, cells: Any, row: int) -> list[Label]:
    return _labels(table, cells.iloc[row].astype(object).fillna(""))


def _labels(table: Table, cells: Iterable[object]) -> list[Label]:
    return [table.label(cell) for cell in cells]


def _is_word(label: Label) -> bool:
    return is_word(str(label))


def _is_index(label: Label) -> bool:
    return isinstance(label, int) and label >= 0


def _are_ids(labels: list[Label]) -> bool:
    """Whether these are distinct names or indices, or a run of angles, as readings hardly are."""
    if len(labels) < 2 or len(set(labels)) < len(labels) or "" in labels:
        return False
    return all(_is_word(each) or _is_index(each) for each in labels) or _evenly_spaced(labels)


def _evenly_spaced(labels: list[Label]) -> bool:
    if len(labels) < SHORTEST_COUNT or not all(REAL.fullmatch(str(each)) for each in labels):
        return False
    steps = np.diff([value_of(str(each)) for each in labels])
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=0.01, atol=0))
