"""Beams that are listed by the direction that they point in."""

import re
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.types import Floats
from beamscout.formats.codebooks.labels import NAME_COLUMN, name_column
from beamscout.formats.codebooks.options import Angle
from beamscout.formats.codebooks.phases import ONE_TURN, RADIANS_PER, UNIT_NAMES, phase_unit_in
from beamscout.formats.codebooks.source import Source
from beamscout.formats.doubts import option
from beamscout.formats.files import quoted
from beamscout.formats.tables.table import Table

SPELLINGS: dict[Angle, str] = {
    "azimuth_deg": "az|azim|azimuths?",
    "zenith_deg": "zen|zeniths?",
    "elevation_deg": "el|elev|elevations?",
    "off_broadside_deg": "offbroadside",
    "around_broadside_deg": "aroundbroadside",
}
RANGES: dict[Angle, tuple[int, int]] = {"zenith_deg": (0, 180), "elevation_deg": (-90, 90)}
OTHER_ANGLE = ".*(theta|phi|θ|φ|ϕ|tilt|pitch|yaw|angle|azim|elev|zen|vert|horiz).*"
GAIN = ".*(gain|snr|power|rss|dbi|dbm).*"
ANGLE_UNITS = "", "deg", "degree", "degrees", "rad", "radian", "radians"
ANGLE_SUFFIXES = [word + unit for word in ("", "angle") for unit in ANGLE_UNITS]
ANGLE_SUFFIX = f"({'|'.join(ANGLE_SUFFIXES)})"
PAIRS: list[set[Angle]] = [
    {"azimuth_deg", "zenith_deg"},
    {"azimuth_deg", "elevation_deg"},
    {"off_broadside_deg", "around_broadside_deg"},
]


def cosines(azimuth_deg: ArrayLike, zenith_deg: ArrayLike) -> tuple[Floats, Floats]:
    """The direction cosines y and z of angles in a panel's own frame."""
    azimuth, zenith = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(zenith_deg))
    return np.sin(zenith) * np.sin(azimuth), np.cos(zenith)


def angle_columns(source: Source, table: Table) -> dict[Angle, int]:
    """The columns that the user, or else the header, says are angles."""
    if source.options.columns:
        return {angle: table.column(name) for angle, name in source.options.columns.items()}
    found: dict[Angle, int] = {}
    for angle, spelling in SPELLINGS.items():
        for i in table.matching(f"(beam|steer(ing)?)?({spelling}){ANGLE_SUFFIX}"):
            if found.setdefault(angle, i) != i:
                raise table.header_error(f"two columns give {angle}; choose with `columns`")
    return found


def directions(source: Source, table: Table, columns: dict[Angle, int]) -> tuple[Floats, Floats]:
    """Each beam's cosines y and z, as a grid if the rows run through one, or else as one row."""
    if not any(set(columns) <= pair for pair in PAIRS) or set(columns) < PAIRS[2]:
        raise table.header_error(
            "a direction is azimuth_deg with zenith_deg or elevation_deg, or off_broadside_deg "
            "with around_broadside_deg; choose with `columns`"
        )
    if len(columns) == 1 and not source.options.columns:
        table.refuse_misspelt(get_args(Angle)[:3], ignoring=columns.values())
        if _unnamed_angles(table, columns):
            raise unnamed(table, columns)
    gains = [table.names[i] for i in table.matching(GAIN)]
    if gains and not source.options.columns and name_column(table) is None:
        source.doubt(
            f"with {quoted(gains[0])} and no beam names, this could be one beam's measured "
            "pattern, which is no codebook; if each row is a beam, add "
            + option("columns", {angle: table.names[i] for angle, i in columns.items()})
        )
    angles = _degrees(source, table, columns)
    if "off_broadside_deg" in angles:
        off, around = (np.radians(angles[name]) for name in get_args(Angle)[3:])
        y, z = np.sin(off) * np.cos(around), np.sin(off) * np.sin(around)
    else:
        zenith = angles.get("zenith_deg", 90 - angles.get("elevation_deg", 0))
        y, z = cosines(angles.get("azimuth_deg", 0), zenith)
    shape = _grid(*angles.values()) if len(angles) == 2 else (1, len(table))
    return y.reshape(shape), z.reshape(shape)


def unnamed(table: Table, columns: dict[Angle, int]) -> Exception:
    """The refusal of a table whose angles have names that people use in several ways."""
    others = [table.names[i] for i in _unnamed_angles(table, columns)]
    known = {angle: table.names[i] for angle, i in columns.items()}
    theta, phi = (
        next((name for name in others if re.search(letter, name, re.I)), None)
        for letter in ("theta|θ", "phi|φ|ϕ")
    )
    choices: list[dict[Angle, str]]
    if known:
        missing = [angle for pair in PAIRS[:2] if set(known) < pair for angle in pair - set(known)]
        choices = [known | {angle: others[0]} for angle in missing] + [known]
    elif theta and phi:
        choices = [
            {"off_broadside_deg": theta, "around_broadside_deg": phi},
            {"zenith_deg": theta, "azimuth_deg": phi},
            {"azimuth_deg": theta, "elevation_deg": phi},
        ]
    elif others:
        choices = [dict(zip(("azimuth_deg", "elevation_deg"), others, strict=False))]
    else:
        return table.header_error(
            "no column is numbered as an element, as Ant1, Ant2, … would be, or is called "
            f"azimuth_deg; found {table.listing()}; if one holds the beams' azimuths, add "
            "`columns: {azimuth_deg: ITS NAME}`, and if they hold phases or weights, "
            "`axes: [beam, element]` or `axes: [element, beam]`"
        )
    return table.header_error(
        f"the header does not say what is measured by {' and '.join(map(quoted, others))}; "
        f"add {option('columns', *choices)}"
    )


def _unnamed_angles(table: Table, columns: dict[Angle, int]) -> list[int]:
    named = *columns.values(), *table.matching(NAME_COLUMN)
    return [i for i in table.matching(OTHER_ANGLE) if i not in named]


def _degrees(source: Source, table: Table, columns: dict[Angle, int]) -> dict[Angle, Floats]:
    options, angles = source.options, {}
    if options.phase_codes or options.unit == "weights":
        raise source.error("the beams are listed by angle, so they have no codes or weights")
    units = {i: options.unit or phase_unit_in(table.names[i]) or "deg" for i in columns.values()}
    for angle, i in columns.items():
        angles[angle] = values = np.degrees(table.numbers(i) * RADIANS_PER[units[i]])
        low, high = RANGES.get(angle, (-360, 360))
        # π printed short may pass 180° by a little.
        if (wrong := (values < low - 1) | (values > high + 1)).any():
            source.doubt_values(
                f"{table.title(i)} on line {table.lines[wrong.argmax()]} is "
                f"{values[wrong][0]:g}°, and {angle} lies from {low}° to {high}°; "
                "correct it or `columns`"
            )
    given = np.array([table.numbers(i) for i in units])
    is_small = np.abs(given).max() < ONE_TURN and (given % 1).any()
    if is_small and not options.unit and "deg" in units.values():
        source.doubt_values("the angles look like radians; add `unit: rad`")
    names = " and ".join(angle.removesuffix("_deg").replace("_", " ") for angle in columns)
    source.notes.append(f"steered by {names} in {UNIT_NAMES[next(iter(units.values()))]}")
    return angles


def _grid(first: Floats, second: Floats) -> tuple[int, int]:
    """The rows and columns of a list in which one angle steps while the other repeats."""
    for slow, fast in ((first, second), (second, first)):
        rows = len(np.unique(slow))
        if 1 < rows < len(slow) and len(slow) % rows == 0:
            slow, fast = slow.reshape(rows, -1), fast.reshape(rows, -1)
            if (slow == slow[:, :1]).all() and (fast == fast[0]).all():
                return rows, slow.shape[1]
    return 1, len(first)
