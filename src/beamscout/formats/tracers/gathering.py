"""The rays of many files, gathered into one path table of numbered links and their instants."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from beamscout.core.errors import InputError
from beamscout.core.types import Floats, Ints
from beamscout.formats.path_doubts import LIKELY_GAINS_DB
from beamscout.formats.path_table import POSITION_COLUMNS
from beamscout.formats.tracers.rays import SAME_CARRIER, ImportOptions, Rays, is_among, path_columns

MAX_PATHS = 8_000_000
"""About as many as fit in the largest path table that can be read back."""
NO_PATH = np.array([-np.inf, 0, 0, 0, 90, 0, 90])
"""The row that marks an instant at which a link is dead."""


def gather(source: Path, found: Iterable[Rays], options: ImportOptions) -> pd.DataFrame:
    """The path table of the links that ever have a path, in order of link and time."""
    numbers: dict[tuple[str, str], int] = {}
    counts, passed = 0, Counter[tuple[str, int]]()
    clocks, paths, places, carriers, seen = [], [], [], {}, set()
    for rays in found:
        if not is_among(rays.tx, options.tx) or not rays.receivers:
            continue
        scene = rays.step if isinstance(rays.step, int) else 0
        if (rays.tx, rays.receivers[0], scene) in seen:
            cause = f"the link from {rays.tx} to {rays.receivers[0]} is given a second time here"
            raise InputError.at(rays.file, None, cause)
        seen.add((rays.tx, rays.receivers[0], scene))
        wanted = [i for i, rx in enumerate(rays.receivers) if is_among(rx, options.rx)]
        chosen = wanted[-passed[rays.tx, scene] % options.every :: options.every]
        passed[rays.tx, scene] += len(wanted)
        number, known = np.full(len(rays.receivers), -1), len(numbers)
        number[chosen] = [
            numbers.setdefault((rays.tx, rays.receivers[i]), len(numbers)) for i in chosen
        ]
        clocks.append(np.tile([[rays.steps], [rays.step_s or np.nan]], len(numbers) - known))
        link, step, gain_db = np.broadcast_arrays(
            number[rays.receiver], rays.step, rays.strongest_db
        )
        kept = (link >= 0) & (gain_db >= LIKELY_GAINS_DB[0])
        paths.append((link[kept], step[kept], rays.values[:, kept]))
        _check_size(source, counts := counts + int(kept.sum()))
        if chosen:
            carriers[rays.carrier_hz] = rays.file
            places.append(_ue_places(rays, number, options))
    if not counts:
        sides = ("from transmitter", options.tx), ("to receiver", options.rx)
        part = "".join(f" {side} {', '.join(names)}" for side, names in sides if names)
        raise InputError.at(source, None, f"there is no path{part} in it")

    rows = max(len(values) for *_, values in paths)
    paths = [(link, step, _padded(values, rows)) for link, step, values in paths]
    link, step, values = map(np.hstack, zip(*paths, strict=True))
    del paths  # It is as large as the table that is about to be made.
    alive, link = np.unique(link, return_inverse=True)
    steps, step_s = np.hstack(clocks)[:, alive]
    link, step, values = _with_dead_steps(source, link, step, values, steps.astype(int))

    columns: dict[str, Any] = {"link": link}
    if step.any():
        seconds = options.step_ms / 1e3 if options.step_ms else np.nan_to_num(step_s)[link]
        columns["time_s"] = step * seconds
    columns |= path_columns(values, options.transmitter)
    columns["tx"], columns["rx"] = np.array(list(numbers), object)[alive[link]].T
    if (ue_m := _ue_positions_m(np.vstack(places), alive[link], step)) is not None:
        columns |= dict(zip(POSITION_COLUMNS, ue_m.T, strict=True))
    if carrier_hz := _one_carrier(source, carriers):
        columns["carrier_ghz"] = carrier_hz / 1e9
    table = pd.DataFrame(columns)
    table.attrs["links_without_paths"] = len(numbers) - len(alive)
    return table


def _ue_places(rays: Rays, number: Ints, options: ImportOptions) -> Floats:
    """Rows of a link, a step, and the UE's x, y and z there."""
    position_m = rays.tx_m if options.transmitter == "ue" else rays.rx_m
    if position_m is None:
        return np.zeros((0, 5))
    steps = rays.step if isinstance(rays.step, int) else np.arange(rays.steps)
    link, step = np.broadcast_arrays(number, steps)
    places = np.column_stack([link, step, np.broadcast_to(position_m, (len(link), 3))])
    return places[(link >= 0) & np.isfinite(places).all(axis=1)]


def _ue_positions_m(places: Floats, link: Ints, step: Ints) -> Floats | None:
    """Where the source lacks a step's position, as InSite does with no path, the last one holds."""
    known = pd.DataFrame(places[:, 2:], pd.MultiIndex.from_arrays([*places[:, :2].T.astype(int)]))
    rows = known.reindex(pd.MultiIndex.from_arrays([link, step]))
    position_m = rows.groupby(level=0).ffill().groupby(level=0).bfill().to_numpy()
    return None if np.isnan(position_m).any() else position_m


def _one_carrier(source: Path, files: dict[float | None, Path]) -> float | None:
    """`files` has one for each carrier. If any states none, the table has none."""
    stated = sorted(filter(None, files))
    if stated and not math.isclose(stated[0], stated[-1], rel_tol=SAME_CARRIER):
        both = " and ".join(
            f"{hz / 1e9:g} GHz in {files[hz].parent}" for hz in (stated[0], stated[-1])
        )
        cause = f"a path table has one carrier, and this holds {both}; import one at a time"
        raise InputError.at(source, None, cause)
    return None if None in files else stated[0]


def _with_dead_steps(
    source: Path, link: Ints, step: Ints, values: Floats, steps: Ints
) -> tuple[Ints, Ints, Floats]:
    """The paths in order of link and step, with a row for each step at which a link has none."""
    _check_size(source, int(steps.sum()))
    starts = steps.cumsum() - steps
    instant = starts[link] + step
    dead = np.flatnonzero(np.bincount(instant, minlength=steps.sum()) == 0)
    instant = np.r_[instant, dead]
    order = np.argsort(instant, kind="stable")
    link = np.searchsorted(starts, instant[order], side="right") - 1
    values = np.hstack([values, _padded(np.tile(NO_PATH[:, None], len(dead)), len(values))])
    return link, instant[order] - starts[link], values[:, order]


def _padded(values: Floats, rows: int) -> Floats:
    """With NaN for the rows that only other files have."""
    missing = rows - len(values)
    return np.pad(values, ((0, missing), (0, 0)), constant_values=np.nan) if missing else values


def _check_size(source: Path, paths: int) -> None:
    if paths > MAX_PATHS:
        cause = (
            f"it is past the limit of {MAX_PATHS:,} paths; take a part, with --tx, --rx or --every"
        )
        raise InputError.at(source, None, cause)
