"""From files of measured patterns to a codebook."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from beamscout.core.codebook import Ids
from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.formats.account import account, counted
from beamscout.formats.binary import is_binary
from beamscout.formats.doubts import Doubts, option
from beamscout.formats.patterns.grid import mean_gain, on_one_grid
from beamscout.formats.patterns.options import PatternFiles, Unit
from beamscout.formats.patterns.samples import Samples, array_samples, table_samples
from beamscout.formats.scans.names import unit_in

POSSIBLE_DB = (-400, 200)
"""Even a computed null is not deeper than the first, so anything beyond is a marker."""
HIGHEST_DBI = 70
HALF_TURN_DEG = (-10, 190)
"""Azimuths that all lie within these may count from the array's axis, with broadside at 90°."""
ANGLE_DECIMALS = 4
UNIT_NAMES = {"dbi": "dBi", "db": "dB", "linear": "linear"}


def read_patterns(options: PatternFiles) -> PatternCodebook:
    """The beams, in the files' order. What the files and options leave in doubt is refused."""
    files, beams = options.file, list[Samples]()
    more = f" and {len(files) - 1:,} more" * (len(files) > 1)
    with Doubts(Path(f"{files[0]}{more}")) as doubts:
        for file, name in zip(files, _names_of(files), strict=True):
            with Doubts(file) as own:
                found = (array_samples if is_binary(file) else table_samples)(own, options)
            if len(files) > 1 and len(found) > 1:
                raise own.error("it holds several beams, and each of several files must hold one")
            beams += [replace(found[0], name=name)] if len(files) > 1 else found
        beams = beams[::-1] if options.reverse else beams
        unit = _unit(beams, options, doubts)
        codebook = on_one_grid(_from_broadside(beams, options, doubts), unit, doubts)
        if options.noise_floor is not None:
            codebook = _above_noise(codebook, unit, options.noise_floor, doubts)
        codebook, scaling = _calibrated(codebook, unit, options, doubts)
    ids = None if options.reverse and _is_counted(beams[::-1]) else _ids(beams, doubts)
    azimuths, zeniths = codebook.azimuths_deg, codebook.zeniths_deg
    angles = f"azimuths {azimuths[0]:.1f}° to {azimuths[-1]:.1f}°"
    angles += f", zeniths {zeniths[0]:.1f}° to {zeniths[-1]:.1f}°" * (len(zeniths) > 1)
    peak = f"a peak of {10 * np.log10(codebook.full_gain):.1f} dBi"
    names = "counted from 0" if ids is None else "ids from the file"
    count = counted(len(beams), "pattern")
    account(doubts.file, ", ".join([count, angles, f"{UNIT_NAMES[unit]} {scaling}", peak, names]))
    return replace(codebook, ids=ids)


def _names_of(files: list[Path]) -> list[int | str]:
    """What differs between the files' names, in whole words."""
    words = [re.findall(r"\d+|[^\W\d_]+|.", str(file.with_suffix(""))) for file in files]
    start = _shared(words)
    end = _shared([each[start:][::-1] for each in words])
    names = ["".join(each[start : len(each) - end]) for each in words]
    return [int(name) if name.isdecimal() else name for name in names]


def _shared(lists: list[list[str]]) -> int:
    """How many of their first words agree."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def _is_counted(beams: list[Samples]) -> bool:
    return all(beam.name in (None, index) for index, beam in enumerate(beams))


def _ids(beams: list[Samples], doubts: Doubts) -> Ids | None:
    if _is_counted(beams):
        return None
    names = tuple(beam.name if beam.name is not None else "" for beam in beams)
    if len(set(names)) < len(names):
        raise doubts.error("two beams have the same name")
    return names


def _unit(beams: list[Samples], options: PatternFiles, doubts: Doubts) -> Unit:
    values = np.concatenate([beam.values for beam in beams])
    values, title = values[~np.isnan(values)], beams[0].title.lower()
    named = unit_in(beams[0].title)
    unit: Unit | None = options.unit
    if unit is None and named in ("db", "dbm"):
        unit = "dbi" if "dbi" in title or "gain" in title else "db"
    elif unit is None and (named == "linear" or ((values >= 0) & (values <= 1)).all()):
        unit = "linear"
    elif unit is None:
        if named or values.min() >= 0:
            choices = option("unit", "db", "dbi", "linear")
            doubts.doubt(f"the gains could be in dB or linear; add {choices}")
        unit = "dbi" if "gain" in title else "db"
    if unit == "linear":
        if (is_wrong := (values < 0) | np.isinf(values)).any():
            raise doubts.error(f"a linear gain cannot be {values[is_wrong][0]:g}")
        return unit
    is_too_low = options.check_values & np.isfinite(values) & (values < POSSIBLE_DB[0])
    if (is_wrong := is_too_low | (values > POSSIBLE_DB[1])).any():
        raise doubts.error(f"no gain is {values[is_wrong][0]:g} dB; leave a missing value blank")
    return unit


def _from_broadside(beams: list[Samples], options: PatternFiles, doubts: Doubts) -> list[Samples]:
    azimuths = np.concatenate([beam.azimuth for beam in beams])
    least, most = azimuths.min(), azimuths.max()
    if most - least > 360.01:
        raise doubts.error(f"its azimuths, from {least:g}° to {most:g}°, go round more than once")
    is_half_turn = least >= HALF_TURN_DEG[0] and 90 < most <= HALF_TURN_DEG[1]
    if is_half_turn and options.broadside_deg is None:
        choices = option("broadside_deg", 90, 0)
        doubts.doubt(f"its azimuths run from {least:g}° to {most:g}°, so add {choices}")
    return [
        replace(
            beam,
            azimuth=(beam.azimuth - (options.broadside_deg or 0)).round(ANGLE_DECIMALS),
            zenith=beam.zenith.round(ANGLE_DECIMALS),
        )
        for beam in beams
    ]


def _above_noise(
    codebook: PatternCodebook, unit: Unit, stated: float, doubts: Doubts
) -> PatternCodebook:
    floor = stated if unit == "linear" else 10 ** (min(stated, POSSIBLE_DB[1]) / 10)
    if not 0 <= floor < codebook.full_gain:
        raise doubts.error(f"its gains are {UNIT_NAMES[unit]}, and noise_floor is not below them")
    return replace(codebook, gains=np.maximum(codebook.gains - floor, 0))


def _calibrated(
    codebook: PatternCodebook, unit: Unit, options: PatternFiles, doubts: Doubts
) -> tuple[PatternCodebook, str]:
    if not (peak := codebook.full_gain):
        raise doubts.error("every gain is 0")
    if options.peak_gain_dbi is not None:
        scale, how = 10 ** (options.peak_gain_dbi / 10) / peak, "scaled to peak_gain_dbi"
    elif unit == "dbi":
        if options.check_values and peak > 10 ** (HIGHEST_DBI / 10):
            doubts.doubt(f"no panel has {10 * np.log10(peak):.0f} dBi; add `unit: db`")
        scale, how = 1.0, "as they stand"
    else:
        scale, how = 1 / mean_gain(codebook), "scaled to a mean of 0 dBi"
    return replace(codebook, gains=codebook.gains * scale), how
