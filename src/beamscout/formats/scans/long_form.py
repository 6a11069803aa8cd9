"""Scans in long form: a row per reading."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import get_args

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Bools, Floats, Ints
from beamscout.formats.binary import MAX_NUMBERS
from beamscout.formats.scans.names import unit_in
from beamscout.formats.scans.options import POWER_COLUMNS, Beams, Column, Passes, Request, Scans
from beamscout.formats.scans.powers import linear_power
from beamscout.formats.tables.name_order import NameOrder
from beamscout.formats.tables.table import Table
from beamscout.formats.tables.totals import named_total

NAME_THE_COLUMNS = (
    "give the file's own names in `columns: {ue_beam: NAME, bs_beam: NAME, power_dbm: NAME}`"
)


def long_scans(table: Table, request: Request) -> Scans:
    found = _find_columns(table, request)
    if request.form.check_values:
        _check_totals(table, found, request)
    (ue, ue_beams), (bs, bs_beams) = (_beams(table, found.get(f"{e}_beam")) for e in ("ue", "bs"))
    naming = found.get("scan") or (found.get("time_s", []) if request.timed else [])
    scan, names = _groups(table, found.get("pass", []) + naming)

    power_key = next(key for key in found if key in POWER_COLUMNS)
    column = found[power_key][0]
    values = table.numbers(column, gaps=True, zero_db=True)

    def locate(marked: Bools) -> tuple[int | None, str]:
        return _place(table, int(marked.argmax()))

    power, unit = linear_power(values, request, locate, table.names[column], power_key)

    shape = int(ue.max()) + 1, int(bs.max()) + 1
    pair, pairs = ue * shape[1] + bs, shape[0] * shape[1]
    if request.form.repeats == "new_scan":
        scan, names = _split_at_repeats(scan, pair, names)
    if len(names) * pairs > MAX_NUMBERS:
        cause = f"{len(names):,} scans of {pairs:,} pairs are past the limit of {MAX_NUMBERS:,}"
        raise request.error(cause)
    read = np.flatnonzero(~np.isnan(power))
    places, first, place, counts = np.unique(
        scan[read] * pairs + pair[read], return_index=True, return_inverse=True, return_counts=True
    )
    if request.form.repeats is None and len(places) < len(read):
        _doubt_repeats(table, int(np.delete(read, first)[0]), found, request)
    matrices = np.full((len(names), *shape), np.nan)
    matrices.flat[places] = np.bincount(place, power[read]) / counts

    layout = "a row per reading, ids from the file"
    scans = Scans(matrices, unit, names, ue_beams, bs_beams, layout=layout)
    return with_scan_columns(scans, table, scan, request)


def columns_for(table: Table, key: str, request: Request) -> list[int]:
    """The columns that the user has named for `key`, which must be there, or else the one that
    has that name, unless the user has named it for something else."""
    stated, names = request.form.columns, request.form.column_names()
    if key in stated:
        return [table.column(name) for name in names[key]]
    taken = [table.find(name) for each in stated for name in names[each]]
    return [] if (position := table.find(key)) is None or position in taken else [position]


def with_scan_columns(scans: Scans, table: Table, scan: Ints, request: Request) -> Scans:
    """With what the table's other columns say of each scan. `scan` is that of each row."""
    passes, times = (columns_for(table, key, request) for key in ("pass", "time_s"))
    starts = np.unique(scan, return_index=True)[1]
    if times and (times_s := _times_s(table, times[0], request.timed)) is not None:
        np.fmin.at(earliest_s := times_s[starts], scan, times_s)
        scans = replace(scans, times_s=earliest_s)
    if passes:
        pass_of_row, names = _groups(table, passes)
        scans = replace(scans, passes=Passes(pass_of_row[starts], names))
    return replace(scans, column=partial(table.value_of_each, group_of_row=scan, noun="scan"))


def _find_columns(table: Table, request: Request) -> dict[str, list[int]]:
    """The positions of the columns that are there. One that the user has named must be."""
    # The user's come first, so that the powers are those that the user has named.
    keys = [*request.form.columns, *get_args(Column)]
    found = {key: columns for key in keys if (columns := columns_for(table, key, request))}
    wanted = ["scan", "ue_beam", "bs_beam"]
    taken = set(chain(*found.values()))
    left = [i for i, name in enumerate(table.names) if name and i not in taken]
    unitless = [i for i in left if not unit_in(table.names[i])]
    has_power = found.keys() & POWER_COLUMNS or len(left) == 2
    if has_power and len(unitless) == 1 and not found.keys() & {"ue_beam", "bs_beam"}:
        _doubt_beam_column(table, unitless[0], request)
        found["bs_beam"] = unitless
        left.remove(unitless[0])
    if not found.keys() & POWER_COLUMNS:
        if len(left) == 1 and (unit := unit_in(table.names[left[0]])):
            found["rse" if unit == "linear" else "power_db"] = left
        else:
            wanted.append("power_dbm")
    absent = [key for key in wanted if key not in found]
    try:
        table.refuse_misspelt(absent, ignoring=set(chain(*found.values())))
    except InputError as error:
        raise InputError(f"{error} Rename it, or {NAME_THE_COLUMNS}") from None
    for needed in (POWER_COLUMNS, ("ue_beam", "bs_beam")):
        if not found.keys() & needed:
            cause = f"there is no column {' or '.join(needed)}; found {table.listing()}"
            otherwise = "" if found else ", or add `ids: true` if the header is a matrix's beams"
            raise table.header_error(f"{cause}; {NAME_THE_COLUMNS}{otherwise}")
    return found


def _doubt_beam_column(table: Table, column: int, request: Request) -> None:
    stated, name = request.form.columns, table.names[column]
    bs, ue = (request.option("columns", {**stated, key: name}) for key in ("bs_beam", "ue_beam"))
    cause = f"there is no column ue_beam or bs_beam; add {bs} if the BS swept"
    request.doubt(f"{cause}, or {ue} if the UE did", table.header_line)


def _check_totals(table: Table, found: dict[str, list[int]], request: Request) -> None:
    """A beam that is named like a total, or a scan of that name with a single reading."""
    for key in ("ue_beam", "bs_beam", "scan", "pass"):
        for column in found.get(key, []):
            codes, names = table.cells[column].factorize()
            if (total := named_total(list(names))) is None:
                continue
            rows = np.flatnonzero(codes == total)
            if len(rows) == 1 or key.endswith("beam"):
                line, place = _place(table, int(rows[0]))
                request.doubt_totals("row", line, place.removeprefix(" in "))
                return


def _times_s(table: Table, column: int, is_needed: bool) -> Floats | None:
    """Times that only label the results may have gaps, or be no numbers, as dates are."""
    if is_needed:
        return table.numbers(column)
    with suppress(InputError):
        return table.numbers(column, gaps=True)
    return None


def _beams(table: Table, columns: list[int] | None) -> tuple[Ints, Beams | None]:
    """Each row's index into the sorted ids."""
    if columns is None:
        return np.zeros(len(table), int), None
    codes, ids = table.labels(columns[0], totals=False, are_names=False)
    order = NameOrder(ids).indices
    first_lines = table.lines[np.unique(codes, return_index=True)[1]]
    return np.argsort(order)[codes], Beams(
        [ids[index] for index in order], lines=first_lines[order] if table.has_lines else None
    )


def _groups(table: Table, columns: list[int]) -> tuple[Ints, list[str]]:
    """Each row's group by these columns, numbered in order of appearance, and the groups' names."""
    import pandas as pd

    group = np.zeros(len(table), int)
    labelled = [table.labels(column, totals=False) for column in columns]
    for codes, labels in labelled:
        group = pd.factorize(group * len(labels) + codes)[0]
    starts = np.unique(group, return_index=True)[1]
    names = [",".join(str(labels[codes[row]]) for codes, labels in labelled) for row in starts]
    return group, names if columns else ["0"]


def _split_at_repeats(scan: Ints, pair: Ints, names: list[str]) -> tuple[Ints, list[str]]:
    """A scan's second run is called `name#2`."""
    runs: dict[int, tuple[int, int, set[int]]] = {}
    split, split_names = [], list[str]()
    for group, each in zip(scan.tolist(), pair.tolist(), strict=True):
        if group not in runs or each in runs[group][2]:
            run = runs[group][1] + 1 if group in runs else 1
            runs[group] = len(split_names), run, set()
            split_names.append(names[group] + (f"#{run}" if run > 1 else ""))
        runs[group][2].add(each)
        split.append(runs[group][0])
    return np.array(split), split_names


def _place(table: Table, row: int) -> tuple[int | None, str]:
    number = int(table.lines[row])
    return (number, "") if table.has_lines else (None, f" in row {number}")


def _doubt_repeats(table: Table, row: int, found: dict[str, list[int]], request: Request) -> None:
    line, place = _place(table, row)
    mean, new_scan = (request.option("repeats", each) for each in ("mean", "new_scan"))
    absent = [key for key in ("ue_beam", "bs_beam", "scan") if key not in found]
    what = "pair" if absent in ([], ["scan"]) else "beam"
    cause = f"this {what}{place} was already read in this scan; add {mean} to average the powers"
    cause += f", or {new_scan} to start a new scan here"
    if "scan" in absent and "time_s" in found:
        cause += "; `columns: {scan: time_s}` makes a scan of each time"
    elif absent:
        cause += f"; if another column holds the {' or the '.join(absent)}, name it in `columns`"
    request.doubt(cause, line)
