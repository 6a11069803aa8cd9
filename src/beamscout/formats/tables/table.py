"""A table's cells as numbers and labels, with errors that name their line."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Bools, Floats, Ints
from beamscout.formats.files import quoted
from beamscout.formats.tables.dialect import (
    COMPLEX,
    REAL,
    Dialect,
    complex_of,
    meant_as,
    name_key,
    without_degree_sign,
)

MISSING = ["", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "None", "-"]
TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|[Σ∑]|all|mean|average|avg|median|max|min|std(ev|dev)?) ?:?", re.I
)

Label = int | str


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells. Columns go by position, and `find` gives the position of a name."""

    file: Path
    dialect: Dialect
    names: list[str]
    """The header's cells, or none if the table has no header."""
    header_line: int | None
    lines: Ints
    """The line of the file on which each row starts."""
    cells: Any
    """A DataFrame."""
    has_lines: bool = True
    """Without them, as in a DataFrame, `lines` counts the rows from 1."""
    text: bytes = b""
    """The rows as they were written, where only their place says which beams they are."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def file_lines(self) -> Ints | None:
        return self.lines if self.has_lines else None

    def find(self, name: str) -> int | None:
        found = [i for i, each in enumerate(self.names) if name_key(each) == name_key(name)]
        if len(found) > 1:
            raise self.header_error(f"the column {name} appears twice")
        return found[0] if found else None

    def matching(self, pattern: str | re.Pattern[str]) -> list[int]:
        """The columns whose whole name matches, once it is in lower case with no punctuation."""
        return [i for i, name in enumerate(self.names) if re.fullmatch(pattern, name_key(name))]

    def column(self, name: str) -> int:
        """The position of a column that must be there."""
        if (position := self.find(name)) is None:
            raise self.header_error(f"there is no column {name}; found {self.listing()}")
        return position

    def listing(self) -> str:
        return ", ".join(quoted(name) for name in self.names[:30]) or "no header"

    def refuse_misspelt(self, known: Collection[str], ignoring: Collection[int] = ()) -> None:
        """A column that would be ignored must not look like a known one that is absent."""
        absent = [name for name in known if self.find(name) is None]
        keys = {name_key(name) for name in known}
        for i, name in enumerate(self.names):
            is_unknown = i not in ignoring and name_key(name) not in keys
            if is_unknown and (meant := meant_as(name, absent)):
                raise self.header_error(f"unknown column {quoted(name)}; did you mean '{meant}'?")

    def numbers(self, column: int, *, gaps: bool = False, zero_db: bool = False) -> Floats:
        """A column of finite numbers. `gaps` allows missing ones, as NaN; `zero_db` allows −inf."""
        cells = self.cells[column]
        if cells.dtype.kind in "fiu":
            values = cells.to_numpy(dtype=float)
        else:
            values = np.array([self._number(row, column, cell) for row, cell in enumerate(cells)])
        if not gaps:
            self.refuse(np.isnan(values), f"{self.title(column)} is empty or NaN")
        is_infinite = np.isposinf(values) if zero_db else np.isinf(values)
        self.refuse(is_infinite, f"{self.title(column)} is infinite")
        return values

    def readings(self, columns: Iterable[int]) -> Floats:
        """Some columns of powers, which may be missing or −inf: (rows, columns)."""
        return np.stack([self.numbers(i, gaps=True, zero_db=True) for i in columns], axis=1)

    def labels(
        self, column: int, *, totals: bool = True, are_names: bool = True
    ) -> tuple[Ints, list[Label]]:
        """Each row's index into a column's distinct labels, and those in order of appearance.

        With `totals`, a last row that is named like a spreadsheet's sum is refused. With
        `are_names`, numbers beside words stay text, as they do when pandas reads the column.
        """
        codes, cells = self.cells[column].factorize()
        labels = [self.label(cell) for cell in cells]
        if are_names and not all(REAL.fullmatch(self.dialect.plain(str(each))) for each in labels):
            labels = [
                text if re.fullmatch(r"0\d+", text := str(cell).strip()) else str(label)
                for cell, label in zip(cells, labels, strict=True)
            ]
        blank = np.array([label == "" for label in labels] + [True])
        self.refuse(blank[codes], f"{self.title(column)} is empty")
        is_last_new = len(self) > 1 and codes[-1] > codes[:-1].max()
        if totals and is_last_new and TOTAL.fullmatch(str(labels[-1])):
            raise self.error(-1, "this looks like a spreadsheet's row of totals; remove it")
        position = {label: index for index, label in enumerate(dict.fromkeys(labels))}
        return np.array([position[label] for label in labels])[codes], list(position)

    def column_labels(self, columns: Iterable[int]) -> list[Label]:
        """The labels in the header of some columns, which must be distinct."""
        labels = [self.label(self.names[i]) for i in columns]
        if len(set(labels)) < len(labels):
            raise self.header_error("two columns have the same name")
        return labels

    def edges(self) -> tuple[list[Label], list[Label]]:
        """The first row and the first column as labels, in which a gap is empty text."""
        top, side = (each.astype(object).fillna("") for each in (self.cells.iloc[0], self.cells[0]))
        return list(map(self.label, top)), list(map(self.label, side))

    def value_of_each(self, name: str, group_of_row: Ints, noun: str) -> Ints:
        """For each group of rows, the index of its value in a column, which must not vary in it."""
        codes, _ = self.labels(self.column(name), totals=False)
        values = codes[np.unique(group_of_row, return_index=True)[1]]
        self.refuse(codes != values[group_of_row], f"{quoted(name)} changes within one {noun}")
        return values

    def label(self, cell: object) -> Label:
        """A whole number as an integer, however it is spelt, and anything else as text."""
        text = unicodedata.normalize("NFC", " ".join(str(cell).split()))
        plain = self.dialect.plain(text) if isinstance(cell, str) else text
        if re.fullmatch(r"[-+]?\d{1,30}", plain):
            return int(plain)
        if REAL.fullmatch(plain) and "," not in plain and float(plain).is_integer():
            return int(float(plain))
        return without_degree_sign(text) if REAL.fullmatch(plain) else text

    def without_empty_cells(self) -> "Table":
        """Without rows of bare separators, and without the column that a last separator makes."""
        rows = self._filled().any(axis=1)
        trailing = not self.names and self.cells[self.width - 1].isna().all()
        cells = self.cells.iloc[rows, : self.width - trailing]
        return replace(self, lines=self.lines[rows], cells=cells)

    def without_margins(self) -> "Table":
        """Without the empty rows and columns around it, as when it starts at a sheet's B2."""
        filled = self._filled()
        rows, columns = (np.flatnonzero(filled.any(axis=axis)) for axis in (1, 0))
        kept = slice(rows[0], rows[-1] + 1)
        cells = self.cells.iloc[kept, columns[0] : columns[-1] + 1]
        cells = cells.set_axis(range(cells.shape[1]), axis=1)
        return replace(self, lines=self.lines[kept], cells=cells)

    def headed_by(self, top: list[Label]) -> "Table":
        """With its first row, whose labels are `top`, as the header."""
        rows = replace(self, lines=self.lines[1:], cells=self.cells.iloc[1:])
        return replace(rows, names=list(map(str, top)), header_line=int(self.lines[0]))

    def written(self) -> Bools:
        """Which cells of `text` hold anything, be it only `NaN`."""
        rows = self.dialect.rows(self.text.decode().split("\n"))
        return np.array([[bool(cell.strip()) for cell in row[: self.width]] for row in rows])

    def title(self, column: int) -> str:
        named = column < len(self.names) and self.names[column]
        return f"column {quoted(self.names[column])}" if named else f"column {column + 1}"

    def refuse(self, rows: Bools, cause: str) -> None:
        """Stop at the first of these rows, if there is one."""
        if rows.any():
            raise self.error(int(rows.argmax()), cause)

    def error(self, row: int, cause: str) -> InputError:
        if not self.has_lines:
            return InputError.at(f"{self.file}, row {self.lines[row]}", None, cause)
        return InputError.at(self.file, int(self.lines[row]), cause)

    def header_error(self, cause: str) -> InputError:
        line = self.header_line or int(self.lines[0]) if self.has_lines else None
        return InputError.at(self.file, line, cause)

    def _filled(self) -> Bools:
        if not (filled := self.cells.notna().to_numpy()).any():
            raise self.header_error("the table has no values")
        return filled

    def _number(self, row: int, column: int, cell: object) -> float:
        if isinstance(cell, float):
            return cell
        if str(cell).strip() in MISSING:
            return np.nan
        try:
            text = self.dialect.plain(str(cell))
            if not COMPLEX.fullmatch(text):
                return float(text)
            number = complex_of(text)
            if number.imag == 0:
                return number.real
            cause = f"{quoted(cell)} in {self.title(column)} is not a real number"
        except ValueError:
            cause = f"{quoted(cell)} in {self.title(column)} is not a number"
            if REAL.fullmatch(str(cell).strip()):
                cause += f" with this file's decimal mark, '{self.dialect.decimal}'"
        raise self.error(row, cause)


def distinct_labels(table: Table, column: int, *, totals: bool = True) -> list[Label]:
    """A column that names each row."""
    codes, labels = table.labels(column, totals=totals, are_names=False)
    if (repeated := codes != np.arange(len(codes))).any():
        row = int(repeated.argmax())
        raise table.error(row, f"the name {quoted(labels[codes[row]])} appears twice")
    return labels


def has_digit(name: str) -> bool:
    """Columns of values are numbered, as in `7` or `Ant7`; columns of anything else are not."""
    return re.search(r"\d", name) is not None
