"""The points of interaction that Q-D saves for its visualiser, in `Mpc.json`.

A line holds one pair of arrays and one order of reflection, as [step][ray][coordinates], padded
with nulls. It is written for one direction only. A direct ray runs from the transmitter, and a
reflected one from the receiver (`writeVisualizerJsonOutput.m` and `multipath.m`).
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.formats.files import read_lines
from beamscout.formats.tracers.rays import ranges_m

ROUTES_NAME = "Mpc.json"
BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
QD_LIGHT_M_PER_S = 3e8
SAME_DELAY = 1e-5
"""The relative error of a delay that is written with six digits."""

Routes = list[Floats]
"""For each step, the specular rays' delays, and their ranges from each end: (3, rays)."""
Pair = tuple[int, int]


def routes_file(file: Path) -> Path | None:
    """Beside the paths, or in the `Output/Visualizer` that goes with their `Output/Ns3/QdFiles`."""
    folders = file.parent, file.resolve().parent.parent.parent / "Visualizer"
    return next(filter(Path.is_file, (folder / ROUTES_NAME for folder in folders)), None)


def routes_of(file: Path, tx: int, rx: int) -> dict[Pair, Routes]:
    """Those between two nodes, by the array at each."""
    source = routes_file(file)
    return {} if source is None else _read(source, source.stat().st_mtime_ns).get((tx, rx), {})


def matched_ranges_m(routes: Floats, delay_s: Floats) -> Floats:
    """(2, paths). Each ray is the path of its delay, the earlier of equals first.

    The other paths are diffuse. Q-D gives them no points, so their ranges are NaN.
    """
    found, unmatched_s = np.full((2, len(delay_s)), np.nan), delay_s.copy()
    for own_s, *ranges in routes.T if len(delay_s) else ():
        path = np.abs(unmatched_s - own_s).argmin()
        if abs(unmatched_s[path] - own_s) <= SAME_DELAY * own_s:
            found[:, path], unmatched_s[path] = ranges, np.inf
    return found


@lru_cache(maxsize=1)
def _read(source: Path, _changed_ns: int) -> dict[Pair, dict[Pair, Routes]]:
    """Cached, since each pair of nodes has a trace of its own."""
    links: dict[Pair, dict[Pair, Routes]] = {}
    for line, rays in json_objects(source):
        try:
            nodes, arrays = ((int(rays[f"{of}TX"]), int(rays[f"{of}RX"])) for of in ("", "PAA_"))
            steps = [_step(step, int(rays["Rorder"])) for step in rays["MPC"]]
            earlier = links.setdefault(nodes, {}).get(arrays, [np.zeros((3, 0))] * len(steps))
            steps = [np.hstack(both) for both in zip(earlier, steps, strict=True)]
        except (KeyError, TypeError, ValueError, OverflowError):
            cause = "this is not a line of Q-D's rays; to import without ranges, move the file away"
            raise InputError.at(source, line, cause) from None
        links[nodes][arrays] = steps
        links.setdefault(nodes[::-1], {})[arrays[::-1]] = [step[[0, 2, 1]] for step in steps]
    return links


def _step(coordinates: Any, bounces: int) -> Floats:
    points = np.array(coordinates, float).reshape(-1, bounces + 2, 3)[:, ::-1]
    points = points[np.isfinite(points).all(axis=(1, 2))]
    length_m = np.linalg.norm(np.diff(points, axis=1), axis=2).sum(axis=1)
    ends_m = ranges_m(points[:, 0], points[:, 1:-1], points[:, -1])
    return np.vstack([length_m / QD_LIGHT_M_PER_S, ends_m])


def json_objects(file: Path) -> Iterator[tuple[int, Any]]:
    """Each object, with the line on which it starts."""
    text, decoder = "\n".join(read_lines(file)), json.JSONDecoder()
    start, end, line = 0, 0, 1
    while (gap := BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            link, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"this is not JSON, or is cut off ({error.msg})"
            raise InputError.at(file, error.lineno, cause) from None
        except (RecursionError, ValueError):
            link = None
        if not isinstance(link, dict):
            raise InputError.at(file, line, "this is not a link of the Q-D software")
        yield line, link
