"""What a codebook's numbers are: weights, phases in some unit, or a phase shifter's codes."""

import re

import numpy as np

from beamscout.core.types import Complexes, Floats
from beamscout.formats.codebooks.options import Unit
from beamscout.formats.codebooks.source import Source, Stored
from beamscout.formats.doubts import option
from beamscout.formats.scans.markers import marker_among_phases
from beamscout.formats.tables.totals import computed_total

RADIANS_PER = {"deg": np.pi / 180, "rad": 1.0, "turns": 2 * np.pi}
UNIT_NAMES = {"deg": "degrees", "rad": "radians", "turns": "turns"}
ONE_TURN = 6.3
"""2π, with room for rounding. Degrees that stay below it would make every beam much the same."""
CODES = 256
"""Phase shifters have up to 8 bits, as a rule, so whole numbers that span more are no codes."""
ROUND_DEGREES = 15
"""Multiples of it, such as 45° and 90°, are what people type, and what codes hardly ever are."""
ROUNDED_BEND = 2
"""Rounding to whole numbers makes two steps of an even ramp differ by at most this."""


def phase_unit_in(name: str) -> Unit | None:
    """The unit that a column's name states, as `Ant1 (rad)` and `phaseDeg1` do."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|°", name)
    for word in map(str.lower, words):
        if word in ("deg", "degree", "degrees", "°"):
            return "deg"
        if word in ("rad", "radian", "radians"):
            return "rad"
    return None


def weights_of(source: Source, stored: Stored) -> Complexes:
    """Complex weights, in the shape that they were stored in."""
    options, values = source.options, stored.values
    said = options.unit or options.phase_codes
    if np.iscomplexobj(values) and said in (None, "weights"):
        sizes = np.abs(values)
        could_be_phases = not values.imag.any() and sizes.max() > 1 and np.ptp(sizes) > 0
        if could_be_phases and options.check_values and not said:
            source.doubt(
                "the numbers are complex, but none has an imaginary part; "
                f"add {option('unit', 'deg')} for phases, or {option('unit', 'weights')}"
            )
            return _phasors(source, values.real, "deg")
        source.notes.append("complex weights")
        return values.astype(complex)
    if values.imag.any():
        name = "unit" if options.unit else "phase_codes"
        raise source.error(f"these are complex weights, so leave out {option(name, said)}")
    real = values.real.astype(float)
    if options.check_values and real.ndim == 2:
        _doubt_totals(source, real, stored)
    if options.phase_codes:
        return _from_codes(source, real, options.phase_codes)
    if stored.are_codes:
        return _doubt_codes(source, real, "each digit seems to be a phase shifter's code")
    unit = options.unit or stored.unit
    if (marker := marker_among_phases(real)) is not None:
        cause = f"{marker:g} among phases within one turn looks like a mark for a missing value"
        source.doubt_values(f"{cause}; correct it")
    if unit is None and options.check_values:
        return _without_unit(source, real)
    if stored.unit and not options.unit:
        _doubt_header(source, real, stored.unit)
    return _phasors(source, real, unit or "deg")


def _phasors(source: Source, real: Floats, unit: Unit) -> Complexes:
    if unit == "weights":
        source.notes.append("real weights")
        return real.astype(complex)
    source.notes.append(f"phases in {UNIT_NAMES[unit]}")
    return np.exp(1j * (real * RADIANS_PER[unit]))


def _from_codes(source: Source, codes: Floats, bits: int) -> Complexes:
    """Code `k` is a phase of `k/2^bits` turns. Signed codes, and codes from 1, wrap round."""
    levels = 2**bits
    if (wrong := codes[(codes % 1 != 0) | (np.abs(codes) > levels)]).size:
        source.doubt_values(f"{wrong[0]:g} is no {bits}-bit code; correct `phase_codes`")
    elif np.ptp(codes) >= levels:
        cause = f"codes {_span(codes)} need more than {bits} bits"
        source.doubt_values(f"{cause}; correct `phase_codes`")
    source.notes.append(f"{bits}-bit phase codes")
    return np.exp(2j * np.pi * codes / levels)


def _without_unit(source: Source, real: Floats) -> Complexes:
    """Degrees, by convention, unless the values could as well be something else."""
    span = _span(real)
    if set(np.unique(real / (np.abs(real).max() or 1))) == {-1, 1} and real.max() <= 1:
        source.doubt(f"values {span} look like weights; add {option('unit', 'weights')}")
        return _phasors(source, real, "weights")
    if _could_be_codes(real):
        cause = f"whole numbers {span} could be a phase shifter's codes"
        return _doubt_codes(source, real, cause, otherwise=", or `unit: deg`")
    if real.any() and _step_like_radians(source, real):
        others = option("unit", "turns", "weights", "deg")
        source.doubt(
            f"values {span} look like radians; add {option('unit', 'rad')}, or else {others}"
        )
        return _phasors(source, real, "rad")
    return _phasors(source, real, "deg")


def _doubt_codes(source: Source, real: Floats, cause: str, otherwise: str = "") -> Complexes:
    """Ask for `phase_codes`, and read on with the fewest bits that hold the numbers."""
    bits = _fewest_bits(real)
    source.doubt(f"{cause}; add `phase_codes: {bits}`, or however many bits it has{otherwise}")
    return _from_codes(source, real, bits)


def _could_be_codes(real: Floats) -> bool:
    if (real % 1).any() or not real.any() or np.abs(real).max() > 2**16:
        return False
    is_round = not (real % ROUND_DEGREES).any() and np.abs(real).max() >= 90
    spans_degrees = np.ptp(real) > CODES and (real.max() <= 360 or real.min() < 0)
    return not is_round and (not spans_degrees or _wrap_like_codes(real))


def _wrap_like_codes(real: Floats) -> bool:
    """Whether ramps of phase jump back by a power of two, where degrees would jump by 360."""
    levels = 2 ** _fewest_bits(real)
    for axis in range(real.ndim):
        bends = np.abs(np.diff(real, 2, axis=axis))
        bends = bends[bends > ROUNDED_BEND]
        # A panel's ramps also bend where each of its rows ends.
        if 4 * np.count_nonzero(np.abs(bends - levels) <= ROUNDED_BEND) > bends.size:
            return True
    return False


def _fewest_bits(codes: Floats) -> int:
    """Codes may count from 0, from 1, or from −2^(bits − 1)."""
    low, high = int(codes.min()), int(codes.max())
    largest = max(high - (low > 0), 2 * -low - 1, high - low, 1)
    return min(largest.bit_length(), 16)


def _step_like_radians(source: Source, real: Floats) -> bool:
    """Whether phases stay within 2π, or are fractions that step by less along the array."""
    if np.abs(real).max() < ONE_TURN:
        return True
    array = source.array
    steps = [
        np.median(np.abs(np.diff(real, axis=axis)), axis=axis).max()
        for axis, size in enumerate(real.shape)
        if size > 1 and size in (array.elements, array.rows, array.columns)
    ]
    return bool((real % 1).any()) and any(0 < step < ONE_TURN for step in steps)


def _doubt_header(source: Source, real: Floats, unit: Unit) -> None:
    if real.any() and _step_like_radians(source, real) != (unit == "rad"):
        other = "deg" if unit == "rad" else "rad"
        cause = f"the file says {UNIT_NAMES[unit]}, but values {_span(real)}"
        source.doubt_values(f"{cause} look like {UNIT_NAMES[other]}; add {option('unit', other)}")


def _doubt_totals(source: Source, real: Floats, stored: Stored) -> None:
    for kind, rows in (("row", real), ("column", real.T)):
        if (found := computed_total(rows)) is None or rows.shape[1] != source.array.elements:
            continue
        # Even ramps of phase add up to another, which is a beam in its own right.
        if len(steps := np.diff(rows[found])) > 1 and np.ptp(steps) > ROUNDED_BEND:
            line = None if stored.lines is None or kind == "column" else int(stored.lines[found])
            cause = f"{kind} {found + 1} of {len(rows)} looks like a spreadsheet's {kind} of totals"
            source.doubt_values(f"{cause}; remove it", line)


def _span(values: Floats) -> str:
    return f"from {values.min():g} to {values.max():g}"
