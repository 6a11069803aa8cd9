"""Where in a text file the table lies: its header, its rows and the line of each."""

import csv
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_high

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Ints
from beamscout.formats.files import quoted, read_lines
from beamscout.formats.tables.dialect import Dialect, is_number, is_word, name_key, trimmed
from beamscout.formats.tables.workbook import is_workbook, sheet_lines

HEADER_WITHIN_LINES = 100
COMMENTS = "# ", "```"
MAX_COLUMNS = 20_000
"""Room for the real and imaginary parts of the largest array's weights."""
STEADY_ROWS = 20
"""So many rows show how a program wrote its numbers."""


@dataclass(frozen=True, eq=False)
class Layout:
    dialect: Dialect
    names: list[str]
    header_line: int | None
    width: int
    lines: Ints
    """The line on which each row starts, counted from 1."""
    body: bytes
    """The rows alone."""

    @classmethod
    def of(cls, file: Path, known: Collection[str], sheet: str | None = None) -> "Layout":
        if is_workbook(file):
            text = sheet_lines(file, sheet, known)
            dialect = Dialect.of(text, separators="\t")
        else:
            text = read_lines(file)
            dialect = Dialect.of(text)
        if dialect.separator == " ":
            text = [line.strip() for line in text]
        try:
            head = [
                [cell.strip() for cell in next(dialect.rows([line]), [])] if line.strip(" ") else []
                for line in text[:HEADER_WITHIN_LINES]
            ]
        except csv.Error:
            raise InputError.at(file, 1, "this is not a table: a cell is far too long") from None
        usual = median_high([len(row) for row in head if any(map(is_number, row))] or [0])
        header = _named_header(head, known, usual)
        is_matrix = header is None
        header, start = _matrix_start(head, usual) if header is None else (header, header + 1)
        names = [] if header is None else trimmed(head[header])
        width = len(names) or len(head[start]) or 1
        if width > MAX_COLUMNS:
            raise InputError.at(file, start + 1, f"a table has at most {MAX_COLUMNS:,} columns")
        lines, rows = _rows(file, text, dialect, start, width, is_matrix)
        if not rows:
            raise InputError.at(file, start, "the table has no rows")
        _check_last_number(file, text, dialect)
        header_line = None if header is None else header + 1
        return cls(dialect, names, header_line, width, np.array(lines), "\n".join(rows).encode())


def _named_header(head: list[list[str]], known: Collection[str], width: int) -> int | None:
    """The line with the most known names. A title may hold one too, but has fewer cells."""
    keys = {name_key(name) for name in known}
    scores = [(sum(name_key(cell) in keys for cell in row), sum(map(bool, row))) for row in head]
    names, cells = max(scores)
    is_header = names > 1 or (names and 2 * cells > width)
    return scores.index((names, cells)) if is_header else None


def _matrix_start(head: list[list[str]], width: int) -> tuple[int | None, int]:
    """The header, if there is one, and the first row, of a table with no known name."""
    header = None
    last = next((row for row in reversed(head) if any(map(is_number, row))), [])
    # Where beams have names, only a header below it shows that a line is a title.
    headers = (index for index, row in enumerate(head) if 2 * sum(map(is_word, row)) > width)
    titles = next(headers, 0) if _starts_with_word(last) else len(head)
    for index, row in enumerate(head):
        numbers = sum(map(is_number, row))
        words = sum(map(is_word, row))
        is_sparse = numbers <= words and 2 * sum(map(bool, row)) <= width
        if index < titles and is_sparse and _starts_with_word(row):
            continue  # A title such as `Carrier,60`, which a spreadsheet pads to the full width.
        if width == 1 and row and not row[0].startswith(COMMENTS):
            if not _starts_with_word(row) or (len(row) == 1 and re.search(r"\d\.\d", row[0])):
                break  # In a single column, a gap or a misprint is a beam too.
            header = index if len(row) == 1 else None
        elif width == 1:
            header = None
        elif numbers > words or (numbers and len(row) >= width):
            break
        elif words and 2 * words > width:
            header = index
        elif not words and len(row) >= max(width, 2) and not any(map(any, head[:index])):
            break  # The first beam was not sounded at all.
    else:
        return header, 0 if header is None else header + 1
    return header, index if header is None else header + 1


def _starts_with_word(row: list[str]) -> bool:
    return is_word(next(filter(None, row), ""))


def _rows(
    file: Path, text: list[str], dialect: Dialect, start: int, width: int, is_matrix: bool
) -> tuple[list[int], list[str]]:
    """Each row's line and text, without empty lines and comments. All must be equally wide."""
    lines, rows = [], []
    reader = dialect.rows(islice(text, start, None))
    end = start
    try:
        for cells in reader:
            first, end = end, start + reader.line_num
            row = text[first] if end == first + 1 else _joined(file, text, first, end)
            if len(cells) != width or not cells[0] or cells[0][0] in "#`\t":
                is_empty = not "".join(cells).strip()
                has_cells = len(cells) >= width and (width > 1 or row == '""')
                if row.startswith(COMMENTS) or (is_empty and not (is_matrix and has_cells)):
                    continue
                if len(cells) < width or "".join(cells[width:]).strip():
                    raise InputError.at(file, first + 1, _wrong_width(len(cells), width))
            lines.append(first + 1)
            rows.append(row)
    except csv.Error:
        raise InputError.at(file, end + 1, "a quotation mark is never closed") from None
    return lines, rows


def _joined(file: Path, text: list[str], first: int, end: int) -> str:
    """A row in which a quoted cell runs over several lines."""
    row = " ".join(text[first:end])
    if row.count('"') % 2:
        raise InputError.at(file, first + 1, "a quotation mark is never closed")
    return row


def _wrong_width(cells: int, width: int) -> str:
    hint = "is the file cut off?" if cells < width else "is there a separator inside a value?"
    return f"this row has {cells} cell{'s' * (cells != 1)} where the table has {width}; {hint}"


def _check_last_number(file: Path, text: list[str], dialect: Dialect) -> None:
    """A file cut inside its last number has every cell, but a short last one and no line end."""
    *above, last = (
        line.rpartition(dialect.separator)[2].strip() for line in text[-STEADY_ROWS - 1 :]
    )
    above = [*filter(is_number, above)]
    if not above or not (is_number(last) or last == "-"):
        return
    decimals = {_decimals(number, dialect) for number in above}
    lacks_decimals = len(decimals) == 1 and _decimals(last, dialect) < min(decimals)
    # One character may be a sign, or a last zero that was not written.
    is_short = lacks_decimals or len(last) + 1 < min(map(len, above))
    # Below -81.5, a bare -8 is plainly cut, even in a short file.
    lacks_digits = last[0] == "-" and all(
        number[0] == "-" and number.find(dialect.decimal) > len(last) for number in above
    )
    if lacks_digits or (is_short and len(above) == STEADY_ROWS):
        cause = f"the file seems cut off inside its last number, {quoted(last)}"
        raise InputError.at(file, len(text), f"{cause}; if it is whole, end the line")


def _decimals(number: str, dialect: Dialect) -> int:
    return len(number.partition(dialect.decimal)[2])
