"""Codebooks from files: a row per beam, of complex weights or of phases in degrees."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError, suggestion
from beamscout.core.types import Array, Ints
from beamscout.formats.binary import is_binary, read_numbers
from beamscout.formats.dialect import COMPLEX, is_number, name_key
from beamscout.formats.files import quoted
from beamscout.formats.matrix import Matrix, distinct_labels, has_digit
from beamscout.formats.table import Label, Table, read_table

NAME_COLUMN = re.compile(r"(beam|sector)?(label|name|id|index)?")
IMAGINARY_PART = re.compile(r"(?<![a-z])im(ag)?(?![a-z])", re.I)
REAL_PART = re.compile(r"(?<![a-z])re(al)?(?![a-z])", re.I)
RADIANS_UP_TO = 6.3
"""Phases in degrees that stay below 2π, or step by less, would make every beam much the same."""


def read_codebook(
    file: Path, array: AntennaArray, beams: list[str] | None = None, conjugate: bool = False
) -> Codebook:
    """A file's beams, or those that `beams` picks, in that order, by name or by pattern.

    Phases that rise along the array point towards +y. `conjugate` is for the other convention.
    """
    values, ids, lines = _from_array(file) if is_binary(file) else _from_table(file, array.elements)
    if values.shape[1] != array.elements:
        cause = f"a beam has {values.shape[1]} weights, and the array {array.elements} elements"
        hint = "; each row must be a beam" if len(values) == array.elements else ""
        raise InputError.at(file, None if lines is None else int(lines[0]), cause + hint)
    weights = values if np.iscomplexobj(values) else _from_phases(file, values)
    norms = np.linalg.norm(weights, axis=1)
    if (void := ~np.isfinite(norms) | (norms == 0)).any():
        row = int(void.argmax())
        cause = f"beam {row}'s weights are all zero, or not all finite"
        raise InputError.at(file, None if lines is None else int(lines[row]), cause)
    names = ids or list(range(len(weights)))
    rows = _picked(file, names, beams) if beams else list(range(len(names)))
    chosen = tuple(names[row] for row in rows) if ids or beams else None
    return Codebook.from_weights(array, (weights.conj() if conjugate else weights)[rows], chosen)


def _from_array(file: Path) -> tuple[Array, list[Label] | None, Ints | None]:
    values = read_numbers(file)
    if values.ndim not in (2, 3) or not values.size:
        cause = f"the shape is {values.shape}, not (beams, elements) or (beams, rows, columns)"
        raise InputError.at(file, None, cause)
    return values.reshape(len(values), -1), None, None


def _from_table(file: Path, elements: int) -> tuple[Array, list[Label] | None, Ints | None]:
    table = read_table(file).without_empty_cells()
    if table.names:
        columns = [i for i, name in enumerate(table.names) if has_digit(name)]
        ids = _beam_names(table, columns)
    else:
        matrix = Matrix.of(table)
        table, columns, ids = matrix.table, matrix.columns, matrix.row_ids
    if not columns:
        raise table.header_error("no column is numbered as an element, as Ant1, Ant2, … would be")
    values = _named_values(table, columns, elements) if table.names else _values(table, columns)
    return values, ids, table.lines


def _named_values(table: Table, numbered: list[int], elements: int) -> Array:
    """The elements' values, from a column each, or from a real and an imaginary one."""
    real, imaginary = (
        _series(table, [i for i in numbered if part.search(table.names[i])], elements)
        for part in (REAL_PART, IMAGINARY_PART)
    )
    if not imaginary:
        return _values(table, _series(table, numbered, elements))
    if len(real) != len(imaginary):
        raise table.header_error("each element needs one real and one imaginary column")
    return _values(table, real) + 1j * _values(table, imaginary)


def _series(table: Table, numbered: list[int], elements: int) -> list[int]:
    """The columns that are named alike, as Ant1, Ant2, … are, in order, without a stray Gain1."""
    numbers = {i: [int(each) for each in re.findall(r"\d+", table.names[i])] for i in numbered}
    by_stem: dict[str, list[int]] = {}
    for i in sorted(numbered, key=numbers.__getitem__):
        by_stem.setdefault(re.sub(r"\d", "", name_key(table.names[i])), []).append(i)
    series, *strays = sorted(by_stem.values(), key=len, reverse=True) or [[]]
    if not strays:
        return series
    own = [numbers[i] for i in series]
    # A misspelt element fills a gap, and a second long series may be the amplitudes.
    fills_gap = any(own[0] < each < own[-1] and each not in own for each in numbers.values())
    if len(series) != elements or fills_gap or 2 * len(strays[0]) > elements:
        found = " and ".join(
            f"{len(each)} like {quoted(table.names[each[0]])}" for each in (series, strays[0])
        )
        raise table.header_error(
            f"the array has {elements} elements, and the numbered columns are {found}; "
            "name the elements' columns alike, and leave numbers out of other names"
        )
    return series


def _beam_names(table: Table, elements: list[int]) -> list[Label] | None:
    """From a column called a name or an id; of several, one of words beats a bare index."""
    columns = [
        i
        for i, name in enumerate(table.names)
        if i not in elements and NAME_COLUMN.fullmatch(name_key(name))
    ]
    if not columns:
        return None
    return distinct_labels(
        table, min(columns, key=lambda i: is_number(str(table.cells[i].iloc[0])))
    )


def _values(table: Table, columns: list[int]) -> Array:
    return np.stack([_column(table, column) for column in columns], axis=1)


def _column(table: Table, column: int) -> Array:
    """Real numbers, or complex ones as NumPy, pandas and MATLAB write them."""
    cells = table.cells[column]
    if cells.dtype.kind in "fiu" or not any(COMPLEX.fullmatch(str(c).strip()) for c in cells):
        return table.numbers(column)
    values = []
    for row, cell in enumerate(cells):
        text = table.dialect.plain(str(cell)).replace(" ", "").replace("+-", "-")
        try:
            values.append(complex(text.replace("i", "j")))
        except ValueError:
            cause = f"{quoted(cell)} in {table.title(column)} is not a complex number"
            raise table.error(row, cause) from None
    return np.array(values)


def _from_phases(file: Path, degrees: Array) -> Array:
    with np.errstate(invalid="ignore"):
        steps = np.median(np.abs(np.diff(degrees, prepend=0.0)), axis=1)
        rise_slowly = (degrees % 1).any() and 0 < steps.max() < RADIANS_UP_TO
        weights = np.exp(1j * np.radians(degrees, dtype=float))
    if rise_slowly or 0 < np.abs(degrees).max() < RADIANS_UP_TO:
        cause = (
            "real numbers are read as phases in degrees, and these look like radians or weights; "
            "give degrees, or complex weights such as 1+0j"
        )
        raise InputError.at(file, None, cause)
    return weights


def _picked(file: Path, ids: list[Label], patterns: list[str]) -> list[int]:
    names = [str(each) for each in ids]
    rows: list[int] = []
    for pattern in patterns:
        found = [i for i, name in enumerate(names) if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            cause = f"no beam is called '{pattern}'; {suggestion(pattern, names[:200])}"
            raise InputError.at(file, None, cause)
        rows += found
    return list(dict.fromkeys(rows))
