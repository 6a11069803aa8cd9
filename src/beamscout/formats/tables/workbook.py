"""Excel workbooks. A sheet becomes lines of text, and is then read like any other table."""

import warnings
from collections.abc import Collection, Iterable
from pathlib import Path

from beamscout.core.errors import InputError, suggestion
from beamscout.formats.files import check_readable, decoding, quoted
from beamscout.formats.tables.dialect import name_key, trimmed

SUFFIXES = (".xlsx", ".xlsm")


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def sheet_lines(file: Path, sheet: str | None, known: Collection[str]) -> list[str]:
    """A sheet's rows, with tabs between their cells.

    The sheet is the one named, or the only one in use, or the only one with `known` columns.
    """
    sheets = _used_sheets(file)
    if not sheets:
        raise InputError.at(file, None, "the workbook is empty")
    if sheet is None:
        sheet = _only_sheet(file, sheets, known)
    elif sheet not in sheets:
        raise InputError.at(file, None, f"there is no sheet '{sheet}'; {suggestion(sheet, sheets)}")
    width = max(map(len, sheets[sheet]))
    return [_line(row, width) for row in sheets[sheet]] + [""]


def _used_sheets(file: Path) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    check_readable(file)
    sheets = {}
    with decoding(file), file.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They concern styles and charts, which are not read.
        for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs store wrong ones.
            rows = trimmed([_cells(row) for row in sheet.iter_rows(values_only=True)])
            if rows:
                sheets[sheet.title] = rows
    return sheets


def _only_sheet(file: Path, sheets: dict[str, list[list[str]]], known: Collection[str]) -> str:
    keys = {name_key(name) for name in known}
    tables = [
        title
        for title, rows in sheets.items()
        if len(sheets) > 1 and any(len(keys & {*map(name_key, row)}) > 1 for row in rows)
    ]
    first, *others = tables or sheets
    if others:
        cause = f"it has the sheets {', '.join(map(quoted, [first, *others]))}; "
        raise InputError.at(file, None, f"{cause}keep one, or choose one with `variable: {first}`")
    return first


def _cells(row: Iterable[object]) -> list[str]:
    return trimmed(["" if cell is None else " ".join(str(cell).split()) for cell in row])


def _line(cells: list[str], width: int) -> str:
    escaped = ('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in cells)
    return "\t".join([*escaped, *[""] * (width - len(cells))]) or '""'
