"""From a file's values to linear power, in the unit that is stated or that convention gives."""

from collections.abc import Callable

import numpy as np

from beamscout.core.types import Bools, Floats
from beamscout.formats.doubts import as_yaml
from beamscout.formats.files import quoted
from beamscout.formats.scans.markers import MOST_MARKERS, suspected_markers
from beamscout.formats.scans.names import unit_in
from beamscout.formats.scans.options import Request, Unit, to_linear

MAX_DBM = 75.0
"""More than any base station radiates."""
MAX_DB = 200.0
LARGEST_DB = 3000.0
"""Its linear power is near the largest float, so not even `check_values: false` passes more."""

Locate = Callable[[Bools], tuple[int | None, str]]
"""Where the first of the marked values is: its line, or else words such as " at [2, 0]"."""


def linear_power(
    values: Floats, request: Request, locate: Locate, name: str = "", key: str = ""
) -> tuple[Floats, Unit]:
    """The powers, with NaN for gaps, and the unit of `values`.

    `name` is what the file calls the values, and `key` is what `columns` calls them.
    """
    values = np.where(np.isin(values, request.form.missing), np.nan, values)
    readings = values[np.isfinite(values)]
    if not readings.size:
        raise request.error("there is no reading in it")
    unit = _stated_unit(readings, request, name, key)
    if request.form.check_values and (markers := suspected_markers(readings, unit)):
        is_marker = np.isin(values, markers)
        _doubt_markers(markers, unit, request, *locate(is_marker))
        values = np.where(is_marker, np.nan, values)
        readings = values[np.isfinite(values)]
    unit = unit or _conventional_unit(readings, request)
    if unit is None:
        return np.abs(values), "linear"
    _check_range(values, unit, request, locate)
    return to_linear(values, unit), unit


def _stated_unit(readings: Floats, request: Request, name: str, key: str) -> Unit | None:
    stated, named, mapped = request.form.unit, unit_in(name), unit_in(key)
    if named == "loss_db" and stated in (None, "db", "dbm"):
        # Tools write a loss with either sign, so the name cannot say which value is best.
        is_positive = readings.min() >= 0
        if stated is None or (is_positive and request.form.check_values):
            losses, powers = request.option("unit", "loss_db"), request.option("unit", "db")
            powers += " and `check_values: false`" * bool(is_positive)
            cause = f"{quoted(name)} names losses; add {losses} if the smallest value is the best"
            request.doubt(f"{cause}, or {powers} if the largest is")
            return "loss_db" if is_positive else "db"
    if not stated and named and mapped and (named == "linear") != (mapped == "linear"):
        cause = f"{quoted(name)} names another unit than {key} does"
        request.doubt(f"{cause}; add {request.option('unit', named)} if the file is right")
    return stated or named or mapped


def _conventional_unit(readings: Floats, request: Request) -> Unit | None:
    if (readings < 0).any():
        return "db"
    if (readings <= 1).all():
        return "linear"
    cause = f"values from {readings.min():g} to {readings.max():g} could be dB, linear or losses"
    request.doubt(f"{cause}; add {request.option('unit', 'db', 'linear', 'loss_db')}")
    return None


def _doubt_markers(
    markers: list[float], unit: Unit | None, request: Request, line: int | None, place: str
) -> None:
    every = [*request.form.missing, *markers]
    missing = request.option("missing", every if len(every) > 1 else every[0])
    cause = f"{' and '.join(map(as_yaml, markers))}{place} cannot be right beside the other values"
    otherwise = "`unit: db` if all are in dB" if unit == "linear" and min(markers) < 0 else None
    otherwise = otherwise or "`check_values: false` if it was really read"
    request.doubt(f"{cause}; add {missing} if it marks a gap, or {otherwise}", line)


def _check_range(values: Floats, unit: Unit, request: Request, locate: Locate) -> None:
    """Doubt what is no power in this unit. Infinite loss, or −inf dB, is a reading of no power."""
    limit, is_checked = MAX_DBM if unit == "dbm" else MAX_DB, request.form.check_values
    others: list[Unit]
    if unit == "linear":
        wrong, what, others = (values < 0) | np.isinf(values), "a linear power", ["db"]
    elif unit == "loss_db":
        wrong, what, others = values < (0 if is_checked else -LARGEST_DB), "a loss", ["db"]
    else:
        wrong = values > (limit if is_checked else LARGEST_DB)
        what = f"a power in {'dBm' if unit == 'dbm' else 'dB'}"
        others = ["linear"] if np.nanmax(values) > MAX_DB else ["loss_db", "db", "linear"]
    if not wrong.any():
        return
    line, place = locate(wrong)
    levels = np.unique(values[wrong]).tolist()
    cause = f"{values[wrong][0]:g}{place} cannot be {what}"
    if not np.isfinite(levels).all():
        raise request.error(f"{cause}; a power is never infinite", line)
    fixes = [request.option("unit", *others) + " if that is the unit"]
    if len(levels) <= MOST_MARKERS:
        missing = request.option("missing", [*request.form.missing, *levels])
        fixes.append(f"{missing} if it marks a gap")
    if is_checked and unit != "linear":
        fixes.append("`check_values: false` if it was really read")
    request.doubt(f"{cause}; add {', or '.join(fixes)}", line)
    values[wrong] = np.nan
