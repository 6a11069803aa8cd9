"""Remcom Wireless InSite's `*.paths.*.p2m` files.

A path's line is: its number, its interactions, received power, phase (in later versions, and
with propagation in it), delay, and then zenith and azimuth, for arrival and then for departure.
Its interactions follow, and then the points along it, from the transmitter to the receiver.
"""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats, Ints
from beamscout.formats.files import naming, quoted, read_lines
from beamscout.formats.tracers.rays import (
    Format,
    ImportOptions,
    Rays,
    parse_numbers,
    propagation_phase_deg,
    ranges_m,
)

NAME = re.compile(r"(?P<project>.*)\.paths\.t(\d+)_(\d+)\.r(\d+)\.p2m", re.I)
"""The project, the transmitter's number, its set, and the set of receivers."""
WITH_PHASE, WITHOUT_PHASE = 9, 8
"""Numbers on a path's line."""
UNKNOWN_ENDS = [np.nan] * 6


def read_p2m(file: Path, options: ImportOptions) -> Iterator[Rays]:
    named = NAME.fullmatch(file.name)
    point, tx_set, rx_set = map(int, named.groups()[1:]) if named else (1, 1, 1)
    tx = f"{tx_set}_{point}"
    if options.skips(tx):
        return
    receivers, counts, paths, (tx_m, rx_m), ranges = _parse(file)
    carrier_hz = options.carrier_hz(file, _stated_carrier_hz(file))
    columns = np.array(paths).T if paths else np.zeros((WITH_PHASE, 0))
    power_dbm, (delay_s, rx_zenith, rx_azimuth, tx_zenith, tx_azimuth) = columns[2], columns[-5:]
    if len(columns) == WITH_PHASE:
        phase = columns[3]
    elif carrier_hz:
        phase = propagation_phase_deg(delay_s, carrier_hz)
    else:
        cause = "these paths have no phase; add --carrier-ghz, to derive it from their delays"
        raise InputError.at(file, None, cause)
    gain_db = power_dbm - options.tx_power_dbm
    values = np.stack([gain_db, phase, delay_s, tx_azimuth, tx_zenith, rx_azimuth, rx_zenith])
    values = np.vstack([values, ranges])
    names = np.array([f"{rx_set}_{receiver}" for receiver in receivers], object)
    # A node is a transceiver, or else a transmitter and a receiver in one place.
    is_other = ~((names == tx) & bool(named) | (tx_m == rx_m).all(axis=1))
    yield Rays(
        file,
        tx,
        list(names[is_other]),
        values[:, np.repeat(is_other, counts)],
        np.repeat(np.arange(is_other.sum()), np.array(counts, int)[is_other]),
        carrier_hz=carrier_hz,
        tx_m=tx_m[is_other],
        rx_m=rx_m[is_other],
    )


def _setup_files(file: Path) -> list[Path]:
    """InSite writes the paths in a study area's folder, below that of the project's `.setup`."""
    named = NAME.fullmatch(file.name)
    return [up / f"{named['project']}.setup" for up in file.resolve().parents[:2]] if named else []


def _stated_carrier_hz(file: Path) -> float | None:
    """That of the project's waveforms, if they all have the same."""
    if (setup := next(filter(Path.is_file, _setup_files(file)), None)) is None:
        return None
    # As bytes, since the names in a project are in the code page of whoever made it.
    with naming(setup):
        found = re.findall(
            rb"^CarrierFrequency\s+(\d+\.?\d*(?:[eE]\+?\d+)?)", setup.read_bytes(), re.M
        )
    carriers = set(map(float, found))
    return carriers.pop() or None if len(carriers) == 1 else None


def _parse(file: Path) -> tuple[list[int], list[int], list[list[float]], Floats, Floats]:
    """Each receiver's number and count of paths; each path's numbers; both ends of each link; and
    each path's ranges."""
    text = read_lines(file)
    split = ((line, row.split()) for line, row in enumerate(text, 1) if not row.startswith("#"))
    # Lines of three numbers are a receiver's totals and the points along a path.
    rows = (
        (line, cells) for line, cells in split if cells and (len(cells) != 3 or "Tx" in cells[0])
    )

    def take(what: str, *widths: int) -> tuple[int, list[str]]:
        line, cells = next(rows, (len(text) - (not text[-1]), []))
        if not cells:
            raise InputError.at(file, line, f"the file ends before {what}; is it cut off?")
        if widths and len(cells) not in widths:
            cause = f"expected {what} of an InSite paths file, and found {quoted(' '.join(cells))}"
            raise InputError.at(file, line, cause)
        return line, cells

    receivers, counts, paths, ends_m = [], [], list[list[float]](), []
    points_m, sizes = array("d"), []
    for _ in range(int(parse_numbers(file, *take("the number of receivers", 1))[0])):
        number, count = parse_numbers(file, *take("a receiver's number and count of paths", 2))
        receivers.append(int(number))
        counts.append(max(int(count), 0))
        ends_m.append(UNKNOWN_ENDS)
        for path in range(counts[-1]):
            widths = [len(paths[0])] if paths else [WITH_PHASE, WITHOUT_PHASE]
            paths.append(parse_numbers(file, *take("a path's numbers", *widths)))
            line, cells = take("a path's interactions")
            if not cells[0].startswith("Tx"):
                raise InputError.at(file, line, "expected a path's interactions, such as Tx-R-Rx")
            points_m.fromlist(route := _route(file, text, line, cells[0].count("-") + 1))
            sizes.append(len(route) // 3)
            if path == 0:
                ends_m[-1] = route[:3] + route[-3:]
    if extra := next(rows, None):
        raise InputError.at(file, extra[0], "this line is cut off, or is past the announced paths")
    ranges = _ranges_m(np.reshape(points_m, (-1, 3)), np.array(sizes, int))
    return receivers, counts, paths, np.reshape(ends_m, (-1, 2, 3)).swapaxes(0, 1), ranges


def _route(file: Path, text: list[str], after: int, count: int) -> list[float]:
    """The coordinates of the `count` points that follow a line. With any other number of points,
    the route is unknown."""
    route = []
    for index in range(after, len(text)):
        if len(cells := text[index].split()) == 3:
            route += parse_numbers(file, index + 1, cells)
        elif cells:
            break
    return route if len(route) == 3 * count > 3 else UNKNOWN_ENDS


def _ranges_m(points_m: Floats, sizes: Ints) -> Floats:
    """From the points of each route in turn, with both of its ends, and how many each has."""
    padded = np.full((len(sizes), sizes.max(initial=2), 3), np.nan)
    padded[np.arange(padded.shape[1]) < sizes[:, None]] = points_m
    # A shorter route's last point then comes twice, which adds nothing to its length.
    return ranges_m(padded[:, 0], padded[:, 1:-1], points_m[sizes.cumsum() - 1])


INSITE = Format("Wireless InSite", NAME, read_p2m, _setup_files)
