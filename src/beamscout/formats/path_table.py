"""Path tables: a row per path, grouped into links, and a link into snapshots in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beamscout.core.types import Complexes, Floats, Ints
from beamscout.formats import path_doubts
from beamscout.formats.account import account, counted
from beamscout.formats.path_extras import (
    MAX_GAIN_DB,
    POLARIZATION_COLUMNS,
    RANGE_COLUMNS,
    complex_gain,
    read_polarization,
    read_ranges_m,
)
from beamscout.formats.tables.reader import read_table
from beamscout.formats.tables.table import Label, Table

PATH_COLUMNS = (
    "gain_db",
    "phase_deg",
    "delay_ns",
    "ue_azimuth_deg",
    "ue_zenith_deg",
    "bs_azimuth_deg",
    "bs_zenith_deg",
)
POSITION_COLUMNS = "ue_x_m", "ue_y_m", "ue_z_m"
REQUIRED_COLUMNS = "gain_db", "ue_azimuth_deg", "bs_azimuth_deg"
NUMBER_COLUMNS = "time_s", *PATH_COLUMNS, "ue_elevation_deg", "bs_elevation_deg"
KNOWN_COLUMNS = "link", *NUMBER_COLUMNS, "carrier_ghz"
"""Those whose misspelling would change the channel."""
OPTIONAL_COLUMNS = *POSITION_COLUMNS, *RANGE_COLUMNS, *POLARIZATION_COLUMNS
MAX_CARRIER_GHZ = 1e4
ANGLE_ROUNDING_DEG = 0.01
MAX_PATHS = 100_000
"""In one link at one instant."""


@dataclass(frozen=True, eq=False)
class PathSeries:
    """Snapshots of paths, one after another."""

    times_s: Floats
    """(snapshots,)."""
    starts: Ints
    """Snapshot `j` has the paths from `starts[j]` up to `starts[j + 1]`."""
    gain: Complexes
    """`α`: (paths,). A snapshot with no path holds one whose gain is 0."""
    delay_s: Floats
    ue_angles_deg: Floats
    """Azimuth and zenith: (2, paths)."""
    bs_angles_deg: Floats
    ue_position_m: Floats | None = None
    """(snapshots, 3), if the table has any of the coordinates. One that it lacks is 0."""
    ranges_m: Floats | None = None
    """From the UE and from the BS to the nearest bounce, (2, paths), if the table has either. One
    that it lacks is infinite."""
    polarization: Complexes | None = None
    """Each path's four gains over `gain`, (paths, 2, 2), if the table has them."""

    def part(self, first: int, stop: int) -> "PathSeries":
        """The snapshots from `first` up to `stop`."""
        paths = slice(self.starts[first], self.starts[stop])
        return PathSeries(
            self.times_s[first:stop],
            self.starts[first : stop + 1] - self.starts[first],
            self.gain[paths],
            self.delay_s[paths],
            self.ue_angles_deg[:, paths],
            self.bs_angles_deg[:, paths],
            None if self.ue_position_m is None else self.ue_position_m[first:stop],
            None if self.ranges_m is None else self.ranges_m[:, paths],
            None if self.polarization is None else self.polarization[paths],
        )


@dataclass(frozen=True, eq=False)
class PathTable(Sequence[PathSeries]):
    """A file's links, in its order. Each is a series of snapshots in order of time."""

    links: list[Label]
    link_starts: Ints
    """Link `i` has the snapshots from `link_starts[i]` up to `link_starts[i + 1]`."""
    series: PathSeries
    carrier_ghz: float | None = None
    """The carrier that the paths were traced at, if the table states it."""
    passes: Ints | None = None
    """The pass of each link, counted from 0, if the table has a column `pass`."""

    def __len__(self) -> int:
        return len(self.links)

    def __getitem__(self, link: int) -> PathSeries:  # type: ignore[override]
        index = range(len(self))[link]
        return self.series.part(*self.link_starts[index : index + 2])


def read_path_table(file: Path, *, check_values: bool = True) -> PathTable:
    """`check_values=False` accepts values that look impossible, such as a negative delay."""
    table = read_table(file, (*KNOWN_COLUMNS, *OPTIONAL_COLUMNS), labels=["link"])
    optional = [column for name in OPTIONAL_COLUMNS if (column := table.find(name)) is not None]
    table.refuse_misspelt(KNOWN_COLUMNS, ignoring=optional)
    link, links = _links(table, check_values)
    if check_values:
        path_doubts.refuse_named_totals(table)
    columns = {
        name: table.numbers(table.column(name), zero_db=name == "gain_db")
        for name in (*NUMBER_COLUMNS, *POSITION_COLUMNS)
        if name in REQUIRED_COLUMNS or table.find(name) is not None
    }
    zeros = np.zeros(len(table))
    time_s, gain_db = columns.get("time_s", zeros), columns["gain_db"]
    order, bounds = _snapshots(table, link, time_s)
    firsts = order[bounds[:-1]]
    table.refuse(gain_db > MAX_GAIN_DB, f"gain_db is above {MAX_GAIN_DB:g} dB")
    if check_values:
        path_doubts.refuse_alike_links(table, link, list(links))
        snapshot = np.empty(len(table), int)
        snapshot[order] = np.repeat(np.arange(len(firsts)), np.diff(bounds))
        path_doubts.refuse_doubtful(table, columns, firsts[snapshot])

    gain, polarization = read_polarization(
        table, complex_gain(gain_db, columns.get("phase_deg", zeros))
    )
    position_m = np.stack([columns.get(name, zeros)[firsts] for name in POSITION_COLUMNS], axis=1)
    series = PathSeries(
        time_s[firsts],
        bounds,
        gain[order],
        columns.get("delay_ns", zeros)[order] * 1e-9,
        _angles(table, columns, "ue")[:, order],
        _angles(table, columns, "bs")[:, order],
        position_m if columns.keys() & POSITION_COLUMNS else None,
        read_ranges_m(table, gain != 0, order),
        None if polarization is None else polarization[order],
    )
    link_starts = np.searchsorted(link[firsts], np.arange(len(links) + 1))
    passes = None if table.find("pass") is None else table.value_of_each("pass", link, "link")
    paths = PathTable(list(links), link_starts, series, _carrier_ghz(table), passes)
    account(table.file, _described(paths, columns))
    return paths


def read_link_column(file: Path, name: str) -> Ints:
    """For each link, the index of its value in one of the table's other columns."""
    table = read_table(file, (*KNOWN_COLUMNS, *OPTIONAL_COLUMNS), labels=["link", name])
    return table.value_of_each(name, _links(table, check_values=False)[0], "link")


def _links(table: Table, check_values: bool) -> tuple[Ints, list[Label]]:
    if (named := table.find("link")) is None:
        return np.zeros(len(table), int), [0]
    return table.labels(named, totals=check_values)


def _snapshots(table: Table, link: Ints, time_s: Floats) -> tuple[Ints, Ints]:
    """The rows in order of link and time, and the bounds of each snapshot in that order."""
    order = np.lexsort((time_s, link))
    is_new = (np.diff(link[order]) != 0) | (np.diff(time_s[order]) != 0)
    bounds = np.flatnonzero(np.r_[True, is_new, True])
    if (crowded := np.diff(bounds) > MAX_PATHS).any():
        cause = f"this link is past the limit of {MAX_PATHS:,} paths at one instant"
        raise table.error(order[bounds[crowded.argmax()] + MAX_PATHS], cause)
    return order, bounds


def _angles(table: Table, columns: dict[str, Floats], end: str) -> Floats:
    azimuth = columns[f"{end}_azimuth_deg"]
    zenith_name, elevation_name = f"{end}_zenith_deg", f"{end}_elevation_deg"
    from_elevation = 90 - columns.get(elevation_name, np.zeros(len(table)))
    table.refuse(
        abs(from_elevation - 90) > 90 + ANGLE_ROUNDING_DEG,
        f"{elevation_name} is outside -90 to 90; if it is measured from +z, call it {zenith_name}",
    )
    zenith = columns.get(zenith_name, from_elevation)
    table.refuse(
        abs(zenith - 90) > 90 + ANGLE_ROUNDING_DEG,
        f"{zenith_name} is outside 0 to 180; "
        f"if it is measured from the horizon, call it {elevation_name}",
    )
    if elevation_name in columns:
        table.refuse(
            abs(zenith - from_elevation) > ANGLE_ROUNDING_DEG,
            f"{zenith_name} and {elevation_name} disagree; they must add up to 90",
        )
    return np.stack([azimuth, zenith])


def _carrier_ghz(table: Table) -> float | None:
    """One row may state it for all."""
    if (column := table.find("carrier_ghz")) is None:
        return None
    values = table.numbers(column, gaps=True)
    table.refuse(
        (values <= 0) | (values > MAX_CARRIER_GHZ),
        f"carrier_ghz must be in GHz, above 0 and at most {MAX_CARRIER_GHZ:,.0f}",
    )
    if not len(stated := values[~np.isnan(values)]):
        return None
    table.refuse(
        abs(values / stated[0] - 1) > 1e-6,
        f"carrier_ghz differs from the {stated[0]:g} above; give each carrier a table of its own",
    )
    return float(stated[0])


def _described(paths: PathTable, columns: dict[str, Floats]) -> str:
    series = paths.series
    parts = [
        f"{counted(int((series.gain != 0).sum()), 'path')} on {counted(len(paths), 'link')}",
        "time_s" in columns and counted(len(series.times_s), "snapshot"),
        paths.carrier_ghz and f"{paths.carrier_ghz:g} GHz",
        series.ue_position_m is not None and "UE positions",
        series.ranges_m is not None and "ranges",
        series.polarization is not None and "both polarisations",
        *(f"no {name}" for name in ("phase_deg", "delay_ns") if name not in columns),
        *(
            f"{end.upper()} angles on the horizon"
            for end in ("ue", "bs")
            if not {f"{end}_zenith_deg", f"{end}_elevation_deg"} & columns.keys()
        ),
    ]
    return ", ".join(part for part in parts if isinstance(part, str))
