"""A table of weights or phases: which cells are values, and what its labels state."""

import re

import numpy as np

from beamscout.core.types import Array
from beamscout.formats.codebooks.axes import element_order
from beamscout.formats.codebooks.labels import BEAM, ELEMENT
from beamscout.formats.codebooks.options import Axis, Unit
from beamscout.formats.codebooks.phases import phase_unit_in
from beamscout.formats.codebooks.source import Source, Stored
from beamscout.formats.files import quoted
from beamscout.formats.tables.dialect import COMPLEX, complex_of, name_key
from beamscout.formats.tables.table import Label, Table, distinct_labels, has_digit
from beamscout.formats.tables.totals import named_total

DEFAULT_NAME = re.compile(r"(var|v|col|column|x)?")
"""What pandas, MATLAB, R and spreadsheets call a column. It says nothing of what is in it."""
IMAGINARY_PART = re.compile(r"(?<![a-z])im(ag)?(?![a-z])", re.I)
REAL_PART = re.compile(r"(?<![a-z])re(al)?(?![a-z])", re.I)
UNIT_WORDS = re.compile(r"(phase)?(deg(rees?)?|rad(ians?)?)?$")

BY_ROW: list[Axis] = ["beam", "element"]
BY_COLUMN: list[Axis] = ["element", "beam"]


def numbered_columns(table: Table) -> list[int]:
    return [i for i, name in enumerate(table.names) if has_digit(name)]


def stored_in(source: Source, table: Table, side: int | None) -> Stored:
    """A table's values. `side` is the column that labels its rows, if one does."""
    rows = None if side is None else distinct_labels(table, side, totals=False)
    if (total := named_total(rows or [])) is not None:
        cause = "this looks like a spreadsheet's row of totals; remove it"
        source.doubt_values(cause, int(table.lines[total]))
    others = [i for i in range(table.width) if i != side]
    if not table.names:
        values = _values(table, others)
        axes = _stated_axes(source, "", rows, None)
        return Stored(values, axes, _unit(table, others), (rows, None), table.lines)
    numbered = [i for i in numbered_columns(table) if i != side] or others
    values, columns = _named_values(source, table, numbered)
    names = table.column_labels(columns)
    corner = "" if side is None else table.names[side]
    axes = _stated_axes(source, corner, rows, names)
    return Stored(values, axes, _unit(table, columns, corner), (rows, names), table.lines)


def _stated_axes(
    source: Source, corner: str, rows: list[Label] | None, columns: list[Label] | None
) -> list[Axis] | None:
    """What the labels say: `Ant1` names an element, and `beam1` or `left` a beam."""
    row, column = (_stem(str(labels[0])) if labels else "" for labels in (rows, columns))
    if ELEMENT.fullmatch(column):
        return BY_ROW
    if BEAM.fullmatch(column) or ELEMENT.fullmatch(row) or ELEMENT.fullmatch(name_key(corner)):
        return BY_COLUMN
    if BEAM.fullmatch(name_key(corner)) or not DEFAULT_NAME.fullmatch(row):
        return BY_ROW
    is_series = columns and len(columns) == source.array.elements
    return BY_ROW if is_series and not DEFAULT_NAME.fullmatch(column) else None


def _stem(name: str) -> str:
    """A label without its number, its unit and the word for a real part."""
    return UNIT_WORDS.sub("", re.sub(r"\d", "", name_key(REAL_PART.sub("", name)))) or (
        "phase" if "phase" in name.lower() else ""
    )


def _unit(table: Table, columns: list[int], corner: str = "") -> Unit | None:
    """From the columns' names, the corner, or a degree sign in a cell."""
    names = [table.names[i] for i in columns] if table.names else []
    first = "°" * any("°" in str(cell) for cell in table.cells[columns].iloc[0])
    units = {phase_unit_in(text) for text in (*names, corner, first)} - {None}
    if len(units) > 1:
        raise table.header_error("some columns are in degrees and some in radians")
    return units.pop() if units else None


def _named_values(source: Source, table: Table, numbered: list[int]) -> tuple[Array, list[int]]:
    """The values, from a column each or from a real and an imaginary one, and those columns."""
    real, imaginary = (
        _series(source, table, [i for i in numbered if part.search(table.names[i])])
        for part in (REAL_PART, IMAGINARY_PART)
    )
    if not imaginary:
        columns = _series(source, table, numbered) if numbered_columns(table) else numbered
        return _values(table, columns), columns
    if len(real) != len(imaginary):
        raise table.header_error("each element needs one real and one imaginary column")
    real, imaginary = (
        [part[i] for i in element_order([table.names[i] for i in part])]
        for part in (real, imaginary)
    )
    return _values(table, real) + 1j * _values(table, imaginary), real


def _series(source: Source, table: Table, numbered: list[int]) -> list[int]:
    """The columns that are named alike, as Ant1, Ant2, … are, without a stray Gain1."""
    by_stem: dict[str, list[int]] = {}
    for i in numbered:
        by_stem.setdefault(re.sub(r"\d", "", name_key(table.names[i])), []).append(i)
    series, *strays = sorted(by_stem.values(), key=len, reverse=True) or [[]]
    if not strays:
        return series
    numbers = {i: [int(each) for each in re.findall(r"\d+", table.names[i])] for i in numbered}
    own, elements = [numbers[i] for i in series], source.array.elements
    # A misspelt element fills a gap, and a second series may be the amplitudes.
    first, last = min(own), max(own)
    fills_gap = any(first < each < last and each not in own for each in numbers.values())
    if len(series) != elements or fills_gap or 2 * len(strays[0]) > elements:
        found = " and ".join(
            f"{len(each)} like {quoted(table.names[each[0]])}" for each in (series, strays[0])
        )
        raise table.header_error(
            f"the array has {elements} elements, and the numbered columns are {found}; "
            "name the elements' columns alike, and leave numbers out of other names"
        )
    return series


def _values(table: Table, columns: list[int]) -> Array:
    if not columns:
        raise table.header_error("the table has names, but no weights or phases")
    return np.stack([_column(table, column) for column in columns], axis=1)


def _column(table: Table, column: int) -> Array:
    """Real numbers, or complex ones as NumPy, pandas and MATLAB write them."""
    cells = table.cells[column]
    if cells.dtype.kind in "fiu" or not any(COMPLEX.fullmatch(str(c).strip()) for c in cells):
        return table.numbers(column)
    values = []
    for row, cell in enumerate(cells):
        try:
            values.append(complex_of(table.dialect.plain(str(cell))))
        except ValueError:
            cause = f"{quoted(cell)} in {table.title(column)} is not a complex number"
            raise table.error(row, cause) from None
    return np.array(values)
