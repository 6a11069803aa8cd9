"""What a path table may hold by mistake. Each doubt is a refusal that `check_values` lifts."""

import re
import unicodedata

import numpy as np

from beamscout.core.types import Bools, Floats, Ints
from beamscout.formats.files import quoted
from beamscout.formats.scans.markers import marker_among_phases
from beamscout.formats.tables.dialect import name_key
from beamscout.formats.tables.table import Label, Table
from beamscout.formats.tables.totals import named_total

OVERRIDE = "If the table is right, add `check_values: false`"
TOTALS = f"this looks like a spreadsheet's row of totals; remove it. {OVERRIDE}"
LIKELY_GAINS_DB = -900.0, 30.0
"""Below lie markers such as −999. Above lie losses: a metre of free space takes 32 dB at 1 GHz."""
ABSOLUTE_BELOW_DB = -50.0
"""Gains that all lie below this are not relative to a strongest path."""
DELAY_ROUNDING_NS = 1e-6
RADIAN_ROUNDING_DEG = 0.03
"""That of radians with three decimals."""
AZIMUTHS = "ue_azimuth_deg", "bs_azimuth_deg"
OTHER_NAMES = {
    "link": r"(ue|user|rx|receiver|bs|tx|transmitter)(id|idx|index|no|number)?",
    "time_s": r"t|ts|tms|timestamp|(time)?step|(snapshot|frame|scene)(id|idx|index)?",
    "delay_ns": r"(tau|toa)(s|us|ns)?",
}
"""Names that misspell nothing, yet stand for a column. They match a name's letters alone."""
ZENITH_LIKE = re.compile(r"zen|theta|(?<![a-z])(zo[ad]|el|elev|elevation)(?![a-z])", re.I)


def refuse_named_totals(table: Table) -> None:
    """A row that calls itself a total or a mean. Its cells may be no numbers at all."""
    for _, cells in table.cells.select_dtypes(exclude="number").items():
        total = named_total(cells.tolist())
        if total is not None and (cells == cells.iloc[total]).sum() == 1:
            raise table.error(total, TOTALS)


def refuse_alike_links(table: Table, link: Ints, names: list[Label]) -> None:
    """One link's name typed in two ways would split its paths between two links."""
    seen: dict[str, Label] = {}
    for index, name in enumerate(names):
        key = unicodedata.normalize("NFKC", str(name)).casefold().rstrip(".")
        if seen.setdefault(key, name) != name:
            cause = (
                f"the links {quoted(seen[key])} and {quoted(name)} seem to be one; spell them alike"
            )
            _doubt(table, link == index, cause)


def refuse_doubtful(table: Table, columns: dict[str, Floats], firsts: Ints) -> None:
    """`columns` are those that are read, and `firsts` gives each row's snapshot's first row."""
    _doubt_totals(table, columns)
    _doubt_values(table, columns)
    _doubt_units(table, columns, firsts)
    _doubt_ignored(table, columns, firsts)
    for name, values in columns.items():
        if re.fullmatch("ue_[xyz]_m", name):
            cause = f"{name} changes within a link at one instant; is link or time_s missing?"
            table.refuse(abs(values - values[firsts]) > 1e-3, f"{cause} {OVERRIDE}")


def _doubt(table: Table, rows: Bools, cause: str) -> None:
    table.refuse(rows, f"{cause}. {OVERRIDE}")


def _doubt_totals(table: Table, columns: dict[str, Floats]) -> None:
    """A last row that is the sum or the mean of those above it, and has no name that says so."""
    rows = np.column_stack([columns[name] for name in ("gain_db", *AZIMUTHS)])
    above, last = rows[:-1], rows[-1]
    # With fewer numbers than these, a table typed by hand matches by chance.
    results = [above.sum(axis=0)] if (np.count_nonzero(above, axis=0) > 1).sum() > 1 else []
    if len(above) > 3 and np.isfinite(above).all() and (np.ptp(above, axis=0) > 1).sum() > 1:
        results.append(above.mean(axis=0))
    if np.isfinite(last[0]) and any(np.allclose(each, last, 1e-6, 0.01) for each in results):
        raise table.error(-1, TOTALS)


def _doubt_values(table: Table, columns: dict[str, Floats]) -> None:
    """Values that no path has, such as those that mark a path as absent."""
    gain_db, (least, most) = columns["gain_db"], LIKELY_GAINS_DB
    is_path = gain_db > -np.inf
    absent = "remove a row that is no path, or give it a gain_db of -inf"
    if (delay_ns := columns.get("delay_ns")) is not None:
        _doubt(table, is_path & (delay_ns < -DELAY_ROUNDING_NS), f"delay_ns is negative; {absent}")
    _doubt(table, gain_db > most, f"gain_db is above +{most:g} dB; a loss needs a minus sign")
    _doubt(table, is_path & (gain_db < least), f"gain_db is below {least:g} dB; {absent}")
    for name in AZIMUTHS:
        _doubt(table, is_path & (abs(columns[name]) > 720), f"{name} is past two turns; {absent}")

    phase_deg = columns.get("phase_deg", np.zeros(len(table)))
    marker = marker_among_phases(phase_deg[is_path])
    # A phase that was never wrapped lies far out too, but has more decimals than a marker's nines.
    if marker is not None and re.fullmatch(r"-?\d+\.(0|9+)", str(marker)):
        cause = f"phase_deg is {marker:g}, where all others are within one turn; {absent}"
        _doubt(table, is_path & (phase_deg == marker), cause)

    is_zero, others = gain_db == 0, gain_db[is_path & (gain_db < 0)]
    if others.size and others.max() < ABSOLUTE_BELOW_DB:
        where = f"where all others are below {ABSOLUTE_BELOW_DB:g} dB"
        # Beside gains of 0 dB, the table is relative to one path, and may rise above it.
        is_positive = (gain_db > 0) & ~is_zero.any()
        _doubt(table, is_positive, f"gain_db is positive, {where}; a loss needs a minus sign")
        is_blank = (columns[AZIMUTHS[0]] == 0) & (columns[AZIMUTHS[1]] == 0)
        cause = f"gain_db is 0, {where}; {absent}"
        _doubt(table, is_zero & (is_blank | (is_zero.sum() < others.size)), cause)


def _doubt_units(table: Table, columns: dict[str, Floats], firsts: Ints) -> None:
    """Columns whose values all fit another unit than their name's."""
    is_path = columns["gain_db"] > -np.inf
    paths = {name: values[is_path] for name, values in columns.items()}
    in_radians = "as if in radians; convert them to degrees"
    causes = []
    for name in ("ue_zenith_deg", "bs_zenith_deg"):
        if _fractions_within(paths.get(name), np.pi):
            causes.append(f"every value of {name} is within π of overhead, {in_radians}")
    angles = {name: paths[name] for name in paths if re.fullmatch(r"(ue|bs)_.*_deg", name)}
    for what, names in (("angle", tuple(angles)), ("azimuth", AZIMUTHS)):
        if _fractions_within(np.concatenate([angles[name] for name in names]), 2 * np.pi) > 1:
            causes.append(f"every {what} is within 2π of 0, {in_radians}")
    for name in filter(lambda name: _are_round_as_radians(angles[name]), angles):
        causes.append(f"every value of {name} is a round angle times π/180, {in_radians}")
    # A path's phase counts only beside another path.
    has_company = np.bincount(firsts[is_path], minlength=1).max() > 1
    if has_company and _fractions_within(paths.get("phase_deg"), 2 * np.pi):
        causes.append(f"every value of phase_deg is within 2π of 0, {in_radians}")
    if "delay_ns" in paths and 1e-10 < paths["delay_ns"].max(initial=0) < 1e-3:
        causes.append(
            "every value of delay_ns is below 0.001, as if in seconds; convert them to ns"
        )
    if ((paths["gain_db"] >= 0) & (paths["gain_db"] <= 1)).all() and (paths["gain_db"] % 1).any():
        causes.append("every value of gain_db is within 0 to 1, as if linear; convert them to dB")
    if causes:
        raise table.header_error(f"{causes[0]}. {OVERRIDE}")


def _doubt_ignored(table: Table, columns: dict[str, Floats], firsts: Ints) -> None:
    """Columns that would be ignored, though the paths seem to depend on them."""
    read = {name_key(name) for name in columns}
    zeniths = {name[:2] for name in columns if ZENITH_LIKE.search(name)}
    for position, name in enumerate(table.names):
        if name_key(name) in read:
            continue
        meant = [known for known, like in OTHER_NAMES.items() if re.fullmatch(like, name_key(name))]
        if ZENITH_LIKE.search(name) and len(zeniths) < 2:
            cause = "zeniths are read from ue_zenith_deg and bs_zenith_deg"
        elif meant and meant[0] not in columns and _varies(table, position, firsts):
            cause = f"it changes between paths that are added up, so it may stand for {meant[0]}"
        else:
            continue
        cause = f"column {quoted(name)} would be ignored, but {cause}; rename it. {OVERRIDE}"
        raise table.header_error(cause)


def _varies(table: Table, column: int, firsts: Ints) -> bool:
    codes = table.cells[column].factorize()[0]
    return bool((codes != codes[firsts]).any())


def _are_round_as_radians(angles: Floats) -> bool:
    """As 0.5236 is 30°. Small angles are so by chance in about one table of 250, or fewer."""
    if not (count := _fractions_within(angles, 2 * np.pi)):
        return False
    step, degrees = 15 if count == 1 else 1, np.degrees(angles)
    return bool((abs(degrees - step * np.rint(degrees / step)) <= RADIAN_ROUNDING_DEG).all())


def _fractions_within(degrees: Floats | None, bound: float) -> int:
    """If all lie within ±`bound`, how many distinct ones are not the whole degrees people type."""
    if degrees is None or (abs(degrees) > bound + 0.01).any():
        return 0
    return len(np.unique(degrees[abs(degrees - degrees.round()) > 0.01]))
