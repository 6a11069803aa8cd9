"""From a ray tracer's rays to a path table."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from beamscout.core.errors import InputError
from beamscout.core.output import Output
from beamscout.formats.account import account, counted
from beamscout.formats.files import checked_options, naming
from beamscout.formats.path_extras import RANGE_COLUMNS
from beamscout.formats.path_table import POSITION_COLUMNS
from beamscout.formats.tracers.gathering import gather
from beamscout.formats.tracers.rays import ImportOptions
from beamscout.formats.tracers.sionna import SOURCE, read_sionna
from beamscout.formats.tracers.sources import Source

ROWS_AT_ONCE = 10_000


def import_paths(
    source: str | Path, out: str | Path | None = None, *, force: bool = False, **options: Any
) -> pd.DataFrame:
    """A ray tracer's file or folder as a path table, which is written to `out` if that is given.

    `force` and `options` are those of `beamscout import`. `attrs["links_without_paths"]` counts the
    links that were left out.
    """
    settings, files = checked_options(ImportOptions, options), Source.at(Path(source))
    _claim(out, [Path(source), *files.inputs()], force)
    table = gather(files.root, files.read(settings), settings)
    read = f"{files.tracer}, {counted(len(files.files), 'file')}"
    return _delivered(table, files.root, f"{read}, {_described(table, settings)}", out, force)


def from_sionna(
    paths: Any, out: str | Path | None = None, *, force: bool = False, **options: Any
) -> pd.DataFrame:
    """The same for the `Paths` of Sionna RT, or for a list of them, `step_ms` apart."""
    settings = checked_options(ImportOptions, options)
    series = paths if isinstance(paths, list | tuple) else [paths]
    if len(series) > 1 and settings.step_ms is None:
        raise InputError.at(SOURCE, None, "nothing gives the time between them; add step_ms")
    _claim(out, [], force)
    found = (
        rays
        for i, each in enumerate(series)
        for rays in read_sionna(each, settings, i, len(series))
    )
    table = gather(SOURCE, found, settings)
    return _delivered(table, SOURCE, _described(table, settings), out, force)


def write_path_table(paths: pd.DataFrame, file: str | Path, *, force: bool = False) -> None:
    """Write a DataFrame with a path table's columns, to ten significant digits."""
    file = Path(file)
    with naming(file), Output(file.parent, force=force).text(file.name) as stream:
        # `to_csv` takes twice as long to format numbers, which is most of an import's time.
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(paths.columns)
        for first in range(0, len(paths), ROWS_AT_ONCE):
            part = paths.iloc[first : first + ROWS_AT_ONCE]
            writer.writerows(zip(*(_cells(column) for _, column in part.items()), strict=True))


def _cells(column: pd.Series) -> list[Any]:
    """A missing value is an empty cell."""
    values = column.to_numpy(object, na_value="").tolist()
    if column.dtype.kind != "f":
        return list(values)
    return [value if value == "" else f"{value:.10g}" for value in values]


def _claim(out: str | Path | None, inputs: Iterable[Path], force: bool) -> None:
    if out is not None:
        if Path(out).suffix.lower() == ".xlsx":
            raise InputError.at(out, None, "a path table is written as CSV; name it *.csv")
        Output(Path(out).parent, inputs, force).claim(Path(out).name)


def _delivered(
    table: pd.DataFrame, source: Path, read: str, out: str | Path | None, force: bool
) -> pd.DataFrame:
    account(source, read)
    if out is not None:
        write_path_table(table, out, force=force)
    return table


def _described(table: pd.DataFrame, options: ImportOptions) -> str:
    parts = [
        f"{counted(table.tx.nunique(), 'transmitter')} as the {options.transmitter.upper()}",
        f"{table.time_s.max():g} s from first to last instant"
        if "time_s" in table
        else "one instant",
        f"{table.carrier_ghz.iloc[0]:g} GHz" if "carrier_ghz" in table else "no carrier",
        "UE positions" if POSITION_COLUMNS[0] in table else "no positions",
        "ranges" if RANGE_COLUMNS[0] in table else "no ranges",
    ]
    return ", ".join(parts)
