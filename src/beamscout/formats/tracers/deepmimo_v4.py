"""DeepMIMO v4 scenarios: a file for each quantity, (users, paths), padded with NaN.

The format has zeniths that point outward, powers for 0 dBW sent, and phases that hold the
carrier's. Three of the makers' four converters depart from that, and `_corrected` undoes it.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.formats.binary import read_numbers
from beamscout.formats.files import read_lines
from beamscout.formats.tracers import rays as rows
from beamscout.formats.tracers.deepmimo import as_carrier_hz, expecting, name_parts, parameters_file
from beamscout.formats.tracers.rays import Format, ImportOptions, Rays, propagation_phase_deg

NAME = re.compile(r"power_t(\d+)_tx(\d+)_r(\d+)\.(mat|npz|npy)")
FIELDS = ("power", "phase", "delay", "aod_az", "aod_el", "aoa_az", "aoa_el")
PARAMETERS = "params.json"


def read_v4(file: Path, options: ImportOptions) -> Iterator[Rays]:
    tx_set, point, rx_set = map(int, name_parts(NAME, file)[:3])
    tx, source = f"{tx_set}_{point}", parameters_file(file, PARAMETERS)
    if options.skips(tx):
        return
    description = _description(source)
    with expecting(source, "version 4"):
        sets, tracer = description.get("txrx_sets", {}), description.get("rt_params", {})
        stations = {int(name.split("_")[-1]) for name, each in sets.items() if each["is_tx"]}
        stated_hz = as_carrier_hz(tracer.get("frequency"))
    if rx_set in stations and _receiving_sets(file) - stations:
        return
    carrier_hz, power = options.carrier_hz(source, stated_hz), read_numbers(file, "power")
    with expecting(file, "version 4"):
        # Where all nodes are stations, their links are kept, but for that of one to itself.
        others = np.flatnonzero((np.arange(len(power)) != point) | (rx_set != tx_set))
        user, path = np.nonzero(~np.isnan(power[others]))
    values = np.stack([_field(file, name, power.shape)[others[user], path] for name in FIELDS])
    rx_m = _positions_m(file, "rx_pos", len(power))
    has_points = _sibling(file, "inter_pos").is_file()
    tx_m = _positions_m(file, "tx_pos", 1) if options.transmitter == "ue" or has_points else None
    if has_points and tx_m is not None and rx_m is not None:
        points_m = _points_m(file, power.shape)[others[user], path]
        values = np.vstack([values, rows.ranges_m(tx_m, points_m, rx_m[others[user]])])
    values = _corrected(values, source, tracer, carrier_hz)
    names = [f"{rx_set}_{number}" for number in others]
    rx_m = None if rx_m is None else rx_m[others]
    yield Rays(file, tx, names, values, user, carrier_hz=carrier_hz, tx_m=tx_m, rx_m=rx_m)


def _corrected(values: Floats, source: Path, tracer: Any, carrier_hz: float | None) -> Floats:
    """Each case follows the folder of that name in the makers' `deepmimo/converters`."""
    name = str(tracer.get("raytracer_name", "")).lower()
    if "sionna" in name:
        # It takes `Paths.a`, which leaves out propagation.
        if carrier_hz is None:
            cause = "its phases lack the carrier's, and it states no frequency; add --carrier-ghz"
            raise InputError.at(source, None, cause)
        values[rows.PHASE_DEG] += propagation_phase_deg(values[rows.DELAY_S], carrier_hz)
    elif "aerial omniverse" in name or "aodt" in name:
        # It writes elevations above the horizon, and the arrival as the direction of travel.
        values[rows.TX_ZENITH] = 90 - values[rows.TX_ZENITH]
        values[rows.RX_ZENITH] += 90
        values[rows.RX_AZIMUTH] = 180 - -values[rows.RX_AZIMUTH] % 360
    elif "matlab" in name:
        # It copies `PhaseShift`, which is a lag of +2πd/λ, and adds a power and two antenna gains.
        values[rows.PHASE_DEG] *= -1
        with expecting(source, "version 4"):
            added = (tracer.get(key, 0) for key in ("tx_power_dbw", "tx_gain_db", "rx_gain_db"))
            values[rows.GAIN_DB] -= sum(added)
    return values


def _receiving_sets(file: Path) -> set[int]:
    names = (NAME.fullmatch(each.name) for each in file.parent.glob("power_*"))
    return {int(named[3]) for named in names if named}


def _sibling(power_file: Path, name: str) -> Path:
    return power_file.with_name(power_file.name.replace("power", name, 1))


def _field(power_file: Path, name: str, shape: tuple[int, ...]) -> Floats:
    values = read_numbers(file := _sibling(power_file, name), name)
    if values.shape != shape:
        raise InputError.at(file, None, f"its shape is {values.shape}, and the powers' {shape}")
    return values.astype(float)


def _positions_m(power_file: Path, name: str, count: int) -> Floats | None:
    if not (file := _sibling(power_file, name)).is_file():
        return None
    values = read_numbers(file, name)
    with expecting(file, "version 4"):
        return values.astype(float).reshape(count, 3)


def _points_m(power_file: Path, shape: tuple[int, ...]) -> Floats:
    """The points of interaction, (users, paths, most, 3)."""
    values = read_numbers(file := _sibling(power_file, "inter_pos"), "inter_pos")
    with expecting(file, "version 4"):
        if values.size and values.shape[:2] != shape:
            raise ValueError(f"its shape is {values.shape}, and the powers' {shape}")
        return values.reshape(*shape, values.size // max(3 * shape[0] * shape[1], 1), 3)


def _description(source: Path) -> Any:
    with expecting(source, "version 4"):
        return json.loads("\n".join(read_lines(source)))


def _is_scene(file: Path) -> bool:
    """`num_scenes` says so. Without it, a description that is shared from the folder above does."""
    description = _description(source := parameters_file(file, PARAMETERS))
    with expecting(source, "version 4"):
        scenes = description.get("scene", {}).get("num_scenes")
        return source != file.with_name(PARAMETERS) if scenes is None else bool(scenes > 1)


def _companions(file: Path) -> list[Path]:
    siblings = (_sibling(file, name) for name in (*FIELDS, "tx_pos", "rx_pos", "inter_pos"))
    return [parameters_file(file, PARAMETERS), *siblings]


DEEPMIMO_V4 = Format("DeepMIMO v4", NAME, read_v4, _companions, _is_scene)
