"""Measured scans from any source, laid out on the beams of two codebooks."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.formats.account import account, counted
from beamscout.formats.binary import MAX_NUMBERS, is_binary, read_numbers
from beamscout.formats.context import KEYS, rows_named, value_columns
from beamscout.formats.files import quoted
from beamscout.formats.scans.long_arrays import real_numbers
from beamscout.formats.scans.options import Beams, Passes, Request, ScanFormat, Scans
from beamscout.formats.scans.sources import name_of, scans_in
from beamscout.formats.tables.dialect import is_word
from beamscout.formats.tables.name_order import NameOrder
from beamscout.formats.tables.reader import read_table
from beamscout.formats.tables.table import Label, Table, has_digit

NO_CHOICE = Codebook.dft(AntennaArray(1, 1))
"""The fixed end of a one-sided sweep, which acts as one element would."""
UNITS = {"dbm": "dBm", "db": "dB", "linear": "linear", "loss_db": "losses in dB"}


def read_scans(
    source: Any,
    form: ScanFormat,
    ue: Codebook | None = None,
    bs: Codebook | None = None,
    *,
    timed: bool = False,
    single: bool = False,
) -> tuple[Scans, Codebook, Codebook]:
    """The scans, and the UE's and the BS's codebooks, which carry the file's ids.

    `source` is a `Path`, a DataFrame or an array. `ue` and `bs` are the beams that were swept,
    where their weights are known. With `single`, several scans are a doubt.
    """
    file, known = name_of(source), {"ue": ue, "bs": bs}
    sizes = {end: len(beams) for end, beams in known.items() if beams is not None}
    with Request(file, form, sizes, timed) as request:
        scans = scans_in(source, request)
        _doubt_first_id(scans, known, request)
        if single and len(scans.names) > 1:
            first = scans.names[0]
            choice = f"`--scan {shlex.quote(first)}`, or `scan={first!r}` in Python"
            request.doubt(f"it holds {len(scans.names):,} scans; choose one, as with {choice}")
    ue, ue_places = _place(request, "ue", scans.ue, ue)
    bs, bs_places = _place(request, "bs", scans.bs, bs)
    shape = len(scans.power), ue.size, bs.size
    if np.prod(shape) > MAX_NUMBERS:
        raise request.error(f"{shape} readings are past the limit of {MAX_NUMBERS:,}")
    power = np.full(shape, np.nan)
    power[:, np.array(ue_places)[:, None], bs_places] = scans.power
    power.flags.writeable = False
    scans = replace(scans, power=power)
    account(file, _in_words(scans))
    return scans, ue, bs


def read_passes(file: Path, scans: int, names: list[str] | None = None) -> Passes:
    """The pass of each scan, from a file with a number for each, in order or by `names`."""
    import pandas as pd

    if is_binary(file):
        numbers = real_numbers(file, read_numbers(file)).ravel()
    else:
        table = read_table(file, labels=KEYS).without_empty_cells()
        numbers = table.numbers(_pass_column(table))
        numbers = numbers[rows_named(table, names, "scan")] if names else numbers
    if len(numbers) != scans or not np.isfinite(numbers).all():
        cause = (
            f"it needs a pass number for each of {scans:,} scans, and has {len(numbers):,} values"
        )
        raise InputError.at(file, None, cause)
    passes, distinct = pd.factorize(numbers)
    account(file, f"{len(distinct):,} passes over {scans:,} scans")
    return Passes(passes, [f"{number:.15g}" for number in distinct])


def _pass_column(table: Table) -> int:
    """The one of that name, or else the only one besides those that count the rows."""
    if (named := table.find("pass")) is not None:
        return named
    counts = [[*range(first, first + len(table))] for first in (0, 1)]
    columns = value_columns(table)
    columns = [i for i in columns if table.cells[i].tolist() not in counts] or columns[-1:]
    if len(columns) != 1:
        raise table.header_error("head the column of pass numbers with the name pass")
    return columns[0]


def _in_words(scans: Scans) -> str:
    count, ue, bs = scans.power.shape
    beams = f"{ue} × {bs} beams"
    if scans.ue is None or scans.bs is None:
        beams = f"{ue * bs} {'UE' if scans.ue else 'BS'} beams"
    readings = int(np.count_nonzero(~np.isnan(scans.power)))
    size = f"{count:,} scans of {beams}" if count > 1 else beams
    if scans.passes and len(scans.passes.names) > 1:
        size += f" in {len(scans.passes.names):,} passes"
    return f"{size}, {scans.layout}, {counted(readings, 'reading')}, {UNITS[scans.unit]}"


def _doubt_first_id(scans: Scans, known: dict[str, Codebook | None], request: Request) -> None:
    """In a file with no beam 0, ids that stop short of the last beam could count from 0 or 1."""
    form = request.form
    ends = {"ue": (scans.ue, form.ue_order), "bs": (scans.bs, form.bs_order)}
    if form.count_from is not None or any(beams and 0 in beams.ids for beams, _ in ends.values()):
        return
    open_ends, firsts = [], [0, 1]
    for end, (beams, order) in ends.items():
        codebook = known[end]
        if order or beams is None or beams.complete or codebook is None:
            continue
        own = set(beams.ids)
        if own <= set(codebook.ids or ()):
            continue
        if own <= set(range(1, codebook.size)):
            open_ends.append(end)
        elif codebook.size in own:
            firsts = [1]  # `count_from` holds for both ends, and 0 would not fit this one.
    if open_ends:
        options = request.option("count_from", *firsts)
        cause = f"the {open_ends[0]} beams' ids could count from 0 or from 1; add {options}"
        request.doubt(f"{cause}, or list every id in `ue_order` and `bs_order`")


def _place(
    request: Request, end: str, beams: Beams | None, known: Codebook | None
) -> tuple[Codebook, list[int]]:
    """An end's codebook, and the place in it of each of the file's beams."""
    form = request.form
    order = form.ue_order if end == "ue" else form.bs_order
    if beams is None:
        if order:
            raise request.error(f"there is a {end}_order, and no {end} beam in the file")
        return NO_CHOICE, [0]
    ids = order or _ids_of_known(beams, known, form.count_from)
    ids = ids or _own_ids(request, end, beams, known)
    if known is not None and (order or beams.complete) and len(order or beams.ids) != known.size:
        source = f"{end}_order lists" if order else "the matrix has"
        cause = f"{source} {len(order or beams.ids)} {end} beams, and the codebook {known.size}"
        raise request.error(cause + ("" if order else "; `axes` names its axes"))
    place = {str(name): index for index, name in enumerate(ids)}
    for index, name in enumerate(beams.ids):
        if str(name) not in place:
            among = f"{end}_order" if order else f"the codebook's {ids[0]} to {ids[-1]}"
            hint = "" if order else f"; `{end}_order` can list the ids"
            line = None if beams.lines is None else int(beams.lines[index])
            raise request.error(f"{end} beam {quoted(name)} is not in {among}{hint}", line)
    codebook = Codebook((1, len(ids))) if known is None else known
    return replace(codebook, ids=tuple(ids)), [place[str(name)] for name in beams.ids]


def _ids_of_known(beams: Beams, known: Codebook | None, count_from: int | None) -> list[Label]:
    """What the file calls each beam of a codebook: its name, or its index from 0 or from 1.

    There are none if there is no codebook, or if a matrix of all its beams has ids of its own.
    """
    if known is None:
        return []
    own = set(beams.ids)
    counts: list[list[Label]] = [[*range(first, first + known.size)] for first in (0, 1)]
    if count_from is not None and not beams.complete:
        counts = [counts[count_from]]
    choices = [list(known.ids), *counts] if known.ids else counts
    if fitting := [ids for ids in choices if own <= set(ids)]:
        return fitting[0]
    return [] if beams.complete else choices[0]


def _own_ids(request: Request, end: str, beams: Beams, known: Codebook | None) -> list[Label]:
    """The file's ids in the beams' order. A matrix keeps its order, except that numbered names,
    such as `beam_7`, go onto a codebook by their numbers."""
    order = NameOrder(beams.ids)
    names, doubt = order.names, order.doubt()
    if beams.complete:
        if known is None or not all(map(is_word, names)) or not any(map(has_digit, names)):
            return beams.ids
        # A pivot table sorts its names as text, so that order states nothing.
        if names not in (order.sorted(), sorted(names)) and not order.differ_in_one_part():
            doubt = "they differ in more than one number, and the matrix does not have them sorted"
    if doubt:
        cause = f"the order of the {end} beams {quoted(', '.join(names))} is open: {doubt}"
        raise request.error(f"{cause}; list them in order of angle in `{end}_order`")
    return [beams.ids[index] for index in order.indices]
