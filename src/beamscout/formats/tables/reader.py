"""The one reader of tables: path tables, scans and codebooks all come through it."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.formats.tables.dialect import Dialect, name_key
from beamscout.formats.tables.layout import Layout
from beamscout.formats.tables.table import MISSING, Table

FRAME = Path("the DataFrame")
"""Stands for a file's name in messages."""


def read_table(
    file: Path, known: Collection[str] = (), labels: Collection[str] = (), sheet: str | None = None
) -> Table:
    """Read a table, however a person or a spreadsheet has saved it, as text or as `.xlsx`.

    The header is the line with the most `known` names. Where no line has one, the table is a
    matrix, which need have no header, and in which a row of bare separators is a row of gaps.
    Columns named in `labels` keep their text, so that the links `1.1` and `1.10` stay apart.
    `sheet` picks one of a workbook's several.
    """
    import pandas as pd

    layout = Layout.of(file, known, sheet)
    dialect, names, width = layout.dialect, layout.names, layout.width
    keys = {name_key(name) for name in labels}
    as_text = [i for i, name in enumerate(names) if name_key(name) in keys]
    try:
        cells = pd.read_csv(
            io.BytesIO(layout.body),
            sep=dialect.separator,
            decimal=dialect.decimal,
            header=None,
            names=range(width),
            usecols=range(width),
            dtype=dict.fromkeys(as_text, object),
            na_values={i: [""] if i in as_text else MISSING for i in range(width)},
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError.at(file, None, f"this is not a table ({error})") from None
    text = b"" if len(names) > 1 else layout.body
    return Table(file, dialect, names, layout.header_line, layout.lines, cells, text=text)


def frame_table(data: Any, file: Path = FRAME) -> Table:
    """Whatever makes a DataFrame: its columns, after those levels of its index that have a name."""
    import pandas as pd

    frame = pd.DataFrame(data)
    if frame.empty:
        raise InputError.at(file, None, "the table has no rows")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    cells = pd.DataFrame({i: _plain(column) for i, (_, column) in enumerate(frame.items())})
    names = [str(name).strip() for name in frame.columns]
    return Table(file, Dialect(",", "."), names, None, np.arange(1, len(frame) + 1), cells, False)


def _plain(column: Any) -> Any:
    """A column as NumPy holds it, with NaN for every kind of gap that pandas has."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return column.to_numpy()
    return column.astype(object).where(column.notna(), np.nan).infer_objects().to_numpy()
