"""Side information: a row of numbers for each scan or link, such as a position."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.formats.account import account
from beamscout.formats.binary import is_binary, read_numbers
from beamscout.formats.files import quoted
from beamscout.formats.tables.dialect import name_key
from beamscout.formats.tables.reader import read_table
from beamscout.formats.tables.table import Label, Table, distinct_labels

KEYS = [noun + ending for noun in ("link", "scan") for ending in ("", "id", "idx", "index", "name")]
"""A column with one of these names says whose row it is, and is no feature."""
ROW_NUMBERS = r"(unnamed\d+)?"
"""pandas writes them under an empty heading, which it reads back as `Unnamed: 0`."""


def read_context(file: Path, names: Sequence[Label], noun: str) -> Floats:
    """The rows of the links or scans with these names, in their order: (names, features)."""
    rows = _from_array(file) if is_binary(file) else _from_table(file, names, noun)
    if len(rows) != len(names):
        cause = f"it needs a row for each of {len(names):,} {noun}s, and has {len(rows):,} rows"
        raise InputError.at(file, None, cause)
    account(file, f"{rows.shape[1]} numbers of context for each of {len(rows):,} {noun}s")
    rows.flags.writeable = False
    return rows


def _from_array(file: Path) -> Floats:
    values = read_numbers(file)
    if values.ndim > 2 or np.iscomplexobj(values):
        raise InputError.at(file, None, "context is a matrix of real numbers, a row for each link")
    rows = values.astype(float).reshape(len(np.atleast_1d(values)), -1)
    if (gaps := ~np.isfinite(rows).all(axis=1)).any():
        raise InputError.at(file, None, f"row {gaps.argmax()}, counted from 0, lacks a number")
    return rows


def _from_table(file: Path, names: Sequence[Label], noun: str) -> Floats:
    table = read_table(file, labels=KEYS).without_empty_cells()
    if not (features := value_columns(table)):
        raise table.header_error("there is no column of numbers")
    rows = np.stack([table.numbers(column) for column in features], axis=1)
    return rows[rows_named(table, names, noun)]


def value_columns(table: Table) -> list[int]:
    """The columns that neither name nor number the rows."""
    has_header = any(map(name_key, table.names))
    others = table.matching("|".join([*KEYS, ROW_NUMBERS])) if has_header else []
    return [i for i in range(table.width) if i not in others]


def rows_named(table: Table, names: Sequence[Label], noun: str) -> list[int]:
    """The row of each of these links or scans. With no column of names, all rows in order."""
    own_first = sorted(KEYS, key=lambda key: not key.startswith(noun))
    keys = [column for key in own_first if (column := table.find(key)) is not None]
    if not keys:
        return list(range(len(table)))
    row_of = {name: row for row, name in enumerate(distinct_labels(table, keys[0]))}
    for name in names:
        if table.label(name) not in row_of:
            raise InputError.at(table.file, None, f"there is no row for {noun} {quoted(name)}")
    return [row_of[table.label(name)] for name in names]
