"""What a user can say about a file of measured scans, and what is read from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import BeforeValidator, model_validator

from beamscout.core.options import Options
from beamscout.core.types import Floats, Ints
from beamscout.formats.doubts import Doubts
from beamscout.formats.options import Ids, listed, ours_first
from beamscout.formats.tables.table import Label

POWER_COLUMNS = ("power_dbm", "power_db", "rse")
Column = Literal["scan", "pass", "time_s", "ue_beam", "bs_beam", "power_dbm", "power_db", "rse"]
Axis = Literal["scan", "ue", "bs"]
Unit = Literal["dbm", "db", "linear", "loss_db"]


def to_linear(values: Any, unit: Unit) -> Any:
    """A power, in mW if the unit is dBm. A loss becomes a gain."""
    return values if unit == "linear" else 10 ** (values / (-10 if unit == "loss_db" else 10))


def from_linear(power: Floats, unit: Unit) -> Floats:
    with np.errstate(divide="ignore"):
        return power if unit == "linear" else (-10 if unit == "loss_db" else 10) * np.log10(power)


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class ScanFormat(Options):
    """How to read a file of scans."""

    columns: Annotated[dict[Column, str | list[str]], ours_first(Column)] = {}  # noqa: RUF012
    """The file's own name for a column of the long form or, where there is no header, its number
    from 1. `scan` and `pass` may take several."""
    axes: list[Axis] | None = None
    """What a matrix's axes are: [scan, bs] has a one-sided sweep in each row. Default: what the
    file's names or the stated arrays say, or else [bs], [ue, bs] or [scan, ue, bs]."""
    ids: Ids | None = None
    """Whether a matrix's first row and column are ids, where its corner does not say. `row` or
    `column` says that only that one is."""
    variable: str | None = None
    """The array to read from a `.mat` or `.npz` file, or the sheet of a workbook, among several."""
    unit: Annotated[Unit | None, BeforeValidator(_lower_case)] = None
    """The unit of the values; with `loss_db`, the smallest is the best. Default: the unit in the
    file's names, or else dB if a value is negative, and linear if all lie within 0 to 1."""
    missing: Annotated[list[float], BeforeValidator(listed)] = []  # noqa: RUF012
    """A value that marks a missing reading, such as -100, or several. Blanks and NaN always do."""
    check_values: bool = True
    """`false` accepts values that look impossible, such as a 0 among dBm or a row of totals."""
    repeats: Literal["mean", "new_scan"] | None = None
    """For a pair that appears again within a scan: average the powers, or start a new scan there.
    Default: such a file is refused."""
    count_from: Literal[0, 1] | None = None
    """The id of a stated array's first beam, where the ids in the file do not show it."""
    ue_order: list[Label] | None = None
    """Every UE beam's id, in order of angle. Default: a matrix's own order, or else sorted."""
    bs_order: list[Label] | None = None
    """The same for the BS."""

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        for name in ("axes", "ue_order", "bs_order"):
            values = getattr(self, name)
            if values is not None and not 0 < len(values) == len(set(values)):
                raise ValueError(f"{name} must list each entry once")
        if self.axes == ["scan"]:
            raise ValueError("axes must include ue or bs")
        if sum(name in self.columns for name in POWER_COLUMNS) > 1:
            raise ValueError(f"columns: give only one of {', '.join(POWER_COLUMNS)}")
        for key, names in self.columns.items():
            if not names or (isinstance(names, list) and key not in ("scan", "pass")):
                raise ValueError(f"columns: {key} takes one column's name")
        return self

    def column_names(self) -> dict[str, list[str]]:
        """Each column's names in the file."""
        return {key: listed(self.columns.get(key, key)) for key in get_args(Column)}


@dataclass(eq=False)
class Request(Doubts):
    """One read of some scans: what the caller states, and what is in doubt."""

    form: ScanFormat
    sizes: dict[str, int]
    """How many beams `ue` and `bs` are known to have."""
    timed: bool
    """Whether `time_s` is needed. It then tells the scans apart, if no column names them."""

    def doubt_totals(self, kind: str, line: int | None, place: str = "") -> None:
        cause = f"{place or f'this {kind}'} looks like a spreadsheet's {kind} of totals; remove it"
        self.doubt(f"{cause}, or add {self.option('check_values', False)} if it was read", line)


@dataclass(frozen=True, eq=False)
class Beams:
    """One end's beams as a file has them."""

    ids: list[Label]
    complete: bool = False
    """Whether the file lays out every beam in its own order, as a matrix does."""
    lines: Ints | None = None
    """Where each id first appears."""


@dataclass(frozen=True, eq=False)
class Passes:
    numbers: Ints
    """The pass of each scan, counted from 0 in order of appearance."""
    names: list[str]
    """The file's name for each pass."""


@dataclass(frozen=True, eq=False)
class Scans:
    power: Floats
    """Linear, in mW if the file is in dBm, and NaN where missing: (scans, UE beams, BS beams)."""
    unit: Unit
    """That of the file's values."""
    names: list[str]
    ue: Beams | None
    """`None` for the fixed end of a one-sided sweep."""
    bs: Beams | None
    passes: Passes | None = None
    times_s: Floats | None = None
    layout: str = ""
    """How the file was laid out, in words."""
    column: Callable[[str], Ints] | None = None
    """For a table of readings or of sweeps: gives the index of each scan's value in a column."""

    @property
    def in_db(self) -> bool:
        return self.unit != "linear"
