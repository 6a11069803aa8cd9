"""NIST's Q-D Realization software: `qdOutput.json`, and the `Tx0Rx1.txt` traces that ns-3 reads.

Both give, per path: delay, gain, phase in radians, and then "elevation", which is zenith, and
azimuth, for departure and then for arrival. The phase leaves out propagation, unless the software
ran with `enablePhaseOutput`. Then it holds +2πd/λ, where the path table has −2πd/λ.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.formats.files import quoted, read_lines
from beamscout.formats.tables.dialect import name_key
from beamscout.formats.tracers.qd_routes import Routes, json_objects, matched_ranges_m, routes_of
from beamscout.formats.tracers.qd_scenario import SETTINGS_NAME, Scenario, scenario_files
from beamscout.formats.tracers.rays import (
    Format,
    ImportOptions,
    Rays,
    parse_numbers,
    propagation_phase_deg,
)

FIELDS = ("Delay", "Gain", "Phase", "AODEL", "AODAZ", "AOAEL", "AOAAZ")
TRACE_NAME = re.compile(r"Tx(\d+)Rx(\d+)\.txt", re.I)
PHASE_ROUNDING_RAD = 0.05
"""What six digits of a delay leave of the carrier's phase, indoors at 60 GHz."""

End = tuple[int, str]
"""A node's number, and the name of that end of the link."""


def read_qd_json(file: Path, options: ImportOptions) -> Iterator[Rays]:
    """One JSON object for each direction of each pair of arrays, normally one to a line."""
    scenario = Scenario(file, options)
    links = [_json_link(file, line, link) for line, link in json_objects(file)]
    has_panels = any(tx[1] or rx[1] for tx, rx, _ in links)
    for *ends, steps in links:
        tx, rx = ((node, f"{node}_{panel}" if has_panels else str(node)) for node, panel in ends)
        routes = routes_of(file, tx[0], rx[0]).get((ends[0][1], ends[1][1]))
        yield _rays(scenario, tx, rx, steps, routes)


def read_qd_trace(file: Path, options: ImportOptions) -> Iterator[Rays]:
    """A block for each time step. Nodes with several arrays have a block for each pair of them."""
    named = TRACE_NAME.fullmatch(file.name)
    tx, rx = named.groups() if named else ("0", "1")
    if options.skips(tx):
        return
    scenario, blocks = Scenario(file, options), list(_blocks(file))
    pairs = len(blocks) // scenario.steps_among(len(blocks))
    # A file of another name does not say which nodes it joins, so neither has a position.
    tx_node, rx_node = (int(tx), int(rx)) if named else (-1, -1)
    routes = [each for _, each in sorted(routes_of(file, tx_node, rx_node).items())]
    for pair in range(pairs):
        name = f"{rx}_{pair}" if pairs > 1 else rx
        own = routes[pair] if len(routes) == pairs else None
        yield _rays(scenario, (tx_node, tx), (rx_node, name), blocks[pair::pairs], own)


def _rays(scenario: Scenario, tx: End, rx: End, steps: list[Floats], routes: Routes | None) -> Rays:
    carrier_hz, step_s = scenario.carrier_and_step(len(steps))
    delay_s, gain_db, phase_rad, tx_zenith, tx_azimuth, rx_zenith, rx_azimuth = np.hstack(steps)
    propagation = propagation_phase_deg(delay_s, carrier_hz)
    if scenario.has_phase_output is None and _holds(phase_rad, -np.radians(propagation)):
        cause = (
            f"these phases seem to hold the carrier's, and there is no {SETTINGS_NAME} to say so; "
            "add --phase-output if Q-D ran with enablePhaseOutput, or else --no-phase-output"
        )
        raise InputError.at(scenario.file, None, cause)
    degrees = np.degrees(phase_rad)
    phase = -degrees if scenario.has_phase_output else degrees + propagation
    values = [gain_db, phase, delay_s, tx_azimuth, tx_zenith, rx_azimuth, rx_zenith]
    if routes and len(routes) == len(steps):
        values += [*np.hstack([*map(matched_ranges_m, routes, (step[0] for step in steps))])]
    return Rays(
        scenario.file,
        tx[1],
        [rx[1]],
        np.stack(values),
        step=np.repeat(np.arange(len(steps)), [step.shape[1] for step in steps]),
        steps=len(steps),
        step_s=step_s,
        carrier_hz=carrier_hz,
        tx_m=scenario.positions_m(tx[0], len(steps)),
        rx_m=scenario.positions_m(rx[0], len(steps)),
    )


def _holds(phase_rad: Floats, carrier_rad: Floats) -> bool:
    """Whether most phases that are more than reflections' half turns match the carrier's."""
    telling = abs(np.sin(phase_rad)) > PHASE_ROUNDING_RAD
    matching = abs(np.sin(phase_rad - carrier_rad)) < PHASE_ROUNDING_RAD
    return bool(2 * (telling & matching).sum() > telling.sum())


def _json_link(file: Path, line: int, link: dict[str, Any]) -> tuple[Any, Any, list[Floats]]:
    """The node and the array at each end, and the paths of each step."""
    # In a scene with sensing targets, `PAA_TX` is spelt `paaTx`, `AODEL` is `aodEl`, and so on.
    link = {name_key(key): value for key, value in link.items()}
    if absent := [key for key in ("TX", "RX", *FIELDS) if key.lower() not in link]:
        raise InputError.at(file, line, f"this is not a link of the Q-D software: no {absent[0]}")
    try:
        tx, rx = ((int(link[end]), int(link.get(f"paa{end}", 0))) for end in ("tx", "rx"))
        # MATLAB writes a list of one number as the number.
        fields = [link[key.lower()] for key in FIELDS]
        series = [field if isinstance(field, list) else [field] for field in fields]
        steps = [np.array(step, float).reshape(7, -1) for step in zip(*series, strict=True)]
    except (TypeError, ValueError, OverflowError):
        cause = f"{', '.join(FIELDS)} must each hold a number for every path of every step"
        raise InputError.at(file, line, cause) from None
    # A step with no path is padded with nulls by some versions.
    steps = [step[:, ~np.isnan(step).all(axis=0)] for step in steps] or [np.zeros((7, 0))]
    if not all(np.isfinite(step).all() for step in steps):
        raise InputError.at(file, line, "a path has a null, a NaN or an infinite value")
    return tx, rx, steps


def _blocks(file: Path) -> Iterator[Floats]:
    text = read_lines(file)
    lines = ((line, row.strip(", \t")) for line, row in enumerate(text, 1) if row.strip())
    if not any(map(str.strip, text)):
        raise InputError.at(file, None, "the file is empty")
    for line, count in lines:
        if not re.fullmatch(r"[0-9]{1,9}", count):
            cause = f"a step of a Q-D trace starts with its number of paths, not {quoted(count)}"
            raise InputError.at(file, line, cause)
        block = []
        for name in FIELDS if int(count) else ():
            line, row = next(lines, (line, ""))
            cells = row.split(",") if row else []
            if len(cells) != int(count):
                cause = f"{name} has {len(cells)} values for {count} paths; is the file cut off?"
                raise InputError.at(file, line, cause)
            block.append(parse_numbers(file, line, cells))
        # Where angles have decimals, a last one with none and no line end was cut short.
        if block and line == len(text) and "." not in cells[-1] and (np.array(block[3:]) % 1).any():
            cause = "the file seems cut off inside its last number; if it is whole, end the line"
            raise InputError.at(file, line, cause)
        yield np.array(block).reshape(7, -1)


QD_JSON = Format("NIST Q-D", re.compile(r"qdOutput\.json", re.I), read_qd_json, scenario_files)
QD_TRACE = Format("NIST Q-D", TRACE_NAME, read_qd_trace, scenario_files)
