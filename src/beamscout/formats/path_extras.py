"""A path table's optional columns for the near field and for polarisation."""

import numpy as np

from beamscout.core.types import Bools, Complexes, Floats, Ints
from beamscout.formats.tables.table import Table

RANGE_COLUMNS = "ue_range_m", "bs_range_m"
POLARIZATION_COLUMNS = tuple(
    name for pair in ("vh", "hv", "hh") for name in (f"gain_{pair}_db", f"phase_{pair}_deg")
)
"""The first letter is the UE's polarisation, and the second the BS's. `gain_db` is V to V."""
MAX_GAIN_DB = 300.0
NO_PATH_BELOW_DB = -1000.0
"""Weaker paths count as none, which keeps their squares clear of underflow."""


def complex_gain(gain_db: Floats, phase_deg: Floats) -> Complexes:
    amplitude = np.where(gain_db < NO_PATH_BELOW_DB, 0, 10 ** (gain_db / 20))
    return amplitude * np.exp(1j * np.radians(phase_deg))


def read_polarization(table: Table, gain: Complexes) -> tuple[Complexes, Complexes | None]:
    """The V to V gains, and each path's matrix relative to its own."""
    if all(table.find(name) is None for name in POLARIZATION_COLUMNS):
        return gain, None
    entries = [gain]
    for names in zip(POLARIZATION_COLUMNS[::2], POLARIZATION_COLUMNS[1::2], strict=True):
        gain_db, phase_deg = (
            table.numbers(table.column(name), gaps=True, zero_db=name == names[0]) for name in names
        )
        is_empty = np.isnan(gain_db) | np.isnan(phase_deg)
        table.refuse(is_empty & (gain != 0), f"{' or '.join(names)} is empty; a gain may be -inf")
        table.refuse(gain_db > MAX_GAIN_DB, f"{names[0]} is above {MAX_GAIN_DB:g} dB")
        entries.append(np.where(is_empty, 0, complex_gain(gain_db, np.nan_to_num(phase_deg))))
    matrices = np.stack(entries, axis=1)
    # A path that V to V misses altogether still needs a gain for the others to be relative to.
    gain = np.where(gain == 0, np.abs(matrices).max(axis=1) * np.finfo(float).eps, gain)
    return gain, (matrices / np.where(gain == 0, 1, gain)[:, None]).reshape(-1, 2, 2)


def read_ranges_m(table: Table, is_path: Bools, order: Ints) -> Floats | None:
    # Only a name that starts as theirs do is a misspelling. A plain `range_m` may be anything.
    table.refuse_misspelt(RANGE_COLUMNS, ignoring=table.matching("(?!uer|bsr).*"))
    columns = [table.find(name) for name in RANGE_COLUMNS]
    if columns == [None, None]:
        return None
    ranges_m = np.full((2, len(table)), np.inf)
    for values, name, column in zip(ranges_m, RANGE_COLUMNS, columns, strict=True):
        if column is not None:
            given = table.numbers(column, gaps=True)
            cause = f"{name} must be above 0; leave it empty where it is not known"
            table.refuse(is_path & (given <= 0), cause)
            np.copyto(values, given, where=given > 0)
    return ranges_m[:, order]
