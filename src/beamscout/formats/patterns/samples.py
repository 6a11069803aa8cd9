"""One file's samples of gain over angle, from a table or from an array."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from beamscout.core.types import Floats
from beamscout.formats.axes import arranged
from beamscout.formats.binary import read_numbers
from beamscout.formats.codebooks.angles import ANGLE_SUFFIX, ANGLE_SUFFIXES, OTHER_ANGLE
from beamscout.formats.codebooks.phases import ONE_TURN, phase_unit_in
from beamscout.formats.doubts import Doubts, as_yaml, option
from beamscout.formats.files import quoted
from beamscout.formats.options import listed
from beamscout.formats.patterns.options import Axis, Column, PatternFiles
from beamscout.formats.scans.names import stem
from beamscout.formats.tables.dialect import name_key
from beamscout.formats.tables.name_order import NameOrder
from beamscout.formats.tables.reader import read_table
from beamscout.formats.tables.table import Label, Table, has_digit

AZIMUTH_WORDS = "az", "azim", "azimuth", "pan", "angle"
AZIMUTHS = [word + suffix for word in AZIMUTH_WORDS for suffix in ANGLE_SUFFIXES]
SPELLINGS: dict[Column, str] = {
    "beam": "(beam|sector)(id|idx|index|name)?|name|id",
    "azimuth": "|".join(AZIMUTHS),
    "zenith": f"(zen|zenith){ANGLE_SUFFIX}",
    "elevation": f"(el|elev|elevation){ANGLE_SUFFIX}",
    "gain": "gain(dbi?|lin(ear)?)?",
}


@dataclass(frozen=True, eq=False)
class Samples:
    """One beam's readings, in the file's units but for angles, which are in degrees."""

    name: Label | None
    title: str
    """What the file calls the values."""
    azimuth: Floats
    zenith: Floats
    values: Floats


def table_samples(doubts: Doubts, options: PatternFiles) -> list[Samples]:
    if options.axes or options.azimuth_range_deg or options.zenith_range_deg:
        raise doubts.error("a table lists its own angles, so leave out `axes` and the ranges")
    stated = [name for names in options.columns.values() for name in listed(names)]
    usual = ["beam", "gain_dbi", *AZIMUTHS]
    table = read_table(doubts.file, [*stated, *usual], ["beam"], options.variable)
    table = table.without_empty_cells()
    found = {role: _columns(table, role, options) for role in get_args(Column)}
    if len(found["azimuth"]) != 1:
        cause = f"one column must be the azimuth; found {table.listing()}"
        raise table.header_error(f"{cause}; add `columns: {{azimuth: ITS NAME}}`")
    if len(found["zenith"] + found["elevation"]) > 1 or len(found["beam"]) > 1:
        raise table.header_error("two columns give the zenith, or the beam; choose with `columns`")
    taken = {column for columns in found.values() for column in columns}
    others = [i for i, name in enumerate(table.names) if name and i not in taken]
    angles = [table.names[i] for i in table.matching(OTHER_ANGLE) if i in others]
    if angles and not options.columns:
        choices = option("columns", {"zenith": angles[0]}, {"elevation": angles[0]})
        raise table.header_error(f"{quoted(angles[0])} may be an angle; add {choices}")
    gains = found["gain"] or _only_gains(table, others, doubts)
    if found["beam"] and len(gains) > 1:
        raise table.header_error("with a column of beams, only one column can be the gain")
    azimuth = _degrees(table, found["azimuth"][0], doubts, options)
    zenith = np.full(len(table), 90.0)
    for role in ("zenith", "elevation"):
        for column in found[role]:
            zenith = _degrees(table, column, doubts, options)
            zenith = zenith if role == "zenith" else 90 - zenith
            table.refuse(np.abs(zenith - 90) > 90.01, f"{table.title(column)} is no {role}")
    columns = [(table.names[i], table.numbers(i, gaps=True, zero_db=True)) for i in gains]
    if not found["beam"]:
        return [
            Samples(table.label(title) if len(gains) > 1 else None, title, azimuth, zenith, values)
            for title, values in columns
        ]
    (title, values), (codes, names) = columns[0], table.labels(found["beam"][0])
    by_beam = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return [
        Samples(name, title, azimuth[rows], zenith[rows], values[rows])
        for name, rows in zip(names, by_beam, strict=True)
    ]


def _columns(table: Table, role: Column, options: PatternFiles) -> list[int]:
    if role in options.columns:
        return [table.column(name) for name in listed(options.columns[role])]
    stated = {name_key(name) for names in options.columns.values() for name in listed(names)}
    return [i for i in table.matching(SPELLINGS[role]) if name_key(table.names[i]) not in stated]


def _only_gains(table: Table, others: list[int], doubts: Doubts) -> list[int]:
    """The one column that is left, or those that are numbered alike, in their numbers' order."""
    names = [table.names[column] for column in others]
    if not others:
        raise table.header_error("there is no column of gains")
    numbered = [column for column in others if has_digit(table.names[column])]
    order = NameOrder(table.names[column] for column in numbered)
    if len(numbered) > 1 and len(set(map(stem, order.names))) == 1:
        return [numbered[index] for index in order.indices]
    if len(others) > 1:
        one, all_of = option("columns", {"gain": names[0]}), option("columns", {"gain": names[:8]})
        doubts.doubt(f"several columns could be the gain; add {one}, or {all_of} for a beam each")
    return others[:1]


def _degrees(table: Table, column: int, doubts: Doubts, options: PatternFiles) -> Floats:
    angles = table.numbers(column)
    unit = options.angle_unit or phase_unit_in(table.names[column])
    if unit is None and 0 < np.abs(angles).max() <= ONE_TURN:
        choices = option("angle_unit", "rad", "deg")
        doubts.doubt(f"{table.title(column)} lies within ±2π, so add {choices}")
        unit = "rad"
    angles = np.degrees(angles) if unit == "rad" else angles
    table.refuse(np.abs(angles) > 360.01, f"{table.title(column)} is past 360°")
    return angles


def array_samples(doubts: Doubts, options: PatternFiles) -> list[Samples]:
    if options.columns or options.angle_unit:
        raise doubts.error("an array has no columns, so leave out `columns` and `angle_unit`")
    values = read_numbers(doubts.file, options.variable)
    if np.iscomplexobj(values):
        raise doubts.error("a pattern is a power, and these are complex; save their squared sizes")
    shape, values = values.shape, values.squeeze().astype(float)
    order: list[Axis] = ["beam", "zenith", "azimuth"]
    axes = options.axes or order[2:]
    if values.ndim != len(axes) or len(set(axes)) < len(axes) or "azimuth" not in axes:
        example = option("axes", order if values.ndim > 2 else order[::2])
        cause = f"its shape {shape} is not {as_yaml(axes)}; name each axis longer than 1, as in"
        raise doubts.error(f"{cause} {example}")
    if not options.azimuth_range_deg or ("zenith" in axes) != bool(options.zenith_range_deg):
        raise doubts.error(
            f"an array has no angles; add {option('azimuth_range_deg', ['FIRST', 'LAST'])}, and "
            "`zenith_range_deg` if, and only if, it has an axis of zeniths"
        )
    values = arranged(values, axes, order)
    first, last = options.zenith_range_deg or (90.0, 90.0)
    zenith, azimuth = np.meshgrid(
        np.linspace(first, last, values.shape[1]),
        np.linspace(*options.azimuth_range_deg, values.shape[2]),
        indexing="ij",
    )
    title = options.variable or ""
    rows = values.reshape(-1, azimuth.size)
    return [Samples(None, title, azimuth.ravel(), zenith.ravel(), row) for row in rows]
