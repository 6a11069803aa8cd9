"""DeepMIMO scenario folders, in the layouts of versions 2 and 3.

The makers' package is not used: it loads arrays with unpickling allowed, and pins an older NumPy.
In both versions "elevation" and "theta" are zenith. A station's links to stations are left out.
"""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from beamscout.core.types import Floats
from beamscout.formats.binary import array_shapes, read_array, read_numbers
from beamscout.formats.files import decoding
from beamscout.formats.tracers.rays import Format, ImportOptions, Rays

V2_NAME = re.compile(r"(?P<project>.+)\.(\d+)\.CIR\.mat")
V3_NAME = re.compile(r"BS(\d+)_UE_(\d+)-(\d+)\.mat")
SCENE = re.compile(r"scene_\d+")
"""The folder in which the makers' readers look for an instant of a dynamic scenario."""
V3_PARAMETERS = "params.mat"
MIN_CARRIER_HZ = 1e6


def read_v2(file: Path, options: ImportOptions) -> Iterator[Rays]:
    """Flat lists: the count of users, and then for each its number, its count of paths, and four
    numbers a path. `CIR` has phase, delay and power; `DoD` and `DoA` have azimuth and zenith."""
    _, tx = name_parts(V2_NAME, file)
    if options.skips(tx):
        return
    *angle_files, users_file, stations_file, parameters = _v2_files(file)
    response, departure, arrival = (
        read_numbers(part).ravel().astype(float) for part in (file, *angle_files)
    )
    sent_dbm, carrier_hz = _parameters(parameters, options)
    with expecting(file, "version 2"):
        starts, counts, place = [], [], 1
        for _ in range(int(response[0])):
            starts.append(place + 2)
            counts.append(int(response[place + 1]))
            place += 2 + 4 * max(counts[-1], 0)
        if not place == len(response) == len(departure) == len(arrival):
            raise ValueError("CIR, DoD and DoA do not hold the paths that they count")
        user = np.repeat(np.arange(len(counts)), counts)
        path = np.arange(len(user)) - (np.cumsum(counts) - counts)[user]
        at = np.array(starts)[user] + 4 * path
    angles = departure[at + 1], departure[at + 2], arrival[at + 1], arrival[at + 2]
    values = np.stack([response[at + 3] - sent_dbm, response[at + 1], response[at + 2], *angles])
    station = slice(int(tx) - 1, int(tx))
    tx_m = _v2_positions_m(stations_file, station) if options.transmitter == "ue" else None
    rx_m = _v2_positions_m(users_file, slice(0, len(counts)))
    names = _numbered(0, len(counts))
    yield Rays(file, tx, names, values, user, carrier_hz=carrier_hz, tx_m=tx_m, rx_m=rx_m)


def read_v3(file: Path, options: ImportOptions) -> Iterator[Rays]:
    """A cell for each user, whose rows are phase, delay, power, and then azimuth and zenith, for
    arrival and then for departure. Of a dual-polarised scenario, the vertical part is taken."""
    tx, first, _ = name_parts(V3_NAME, file)
    if options.skips(tx):
        return
    held = array_shapes(file)
    cells = read_array(file, "channels_VV" if "channels_VV" in held else "channels")
    tx_m, rx_m = (
        read_numbers(file, name) if name in held else None for name in ("tx_loc", "rx_locs")
    )
    sent_dbm, carrier_hz = _parameters(parameters_file(file, V3_PARAMETERS), options)
    with expecting(file, "version 3"):
        users = [np.asarray(cell["p"].item(), float) for cell in cells.ravel()]
        users = [paths[:7] if paths.size else np.zeros((7, 0)) for paths in users]
        phase, delay_s, power_dbm, rx_azimuth, rx_zenith, tx_azimuth, tx_zenith = np.hstack(users)
        user = np.repeat(np.arange(len(users)), [paths.shape[1] for paths in users])
        tx_m = None if tx_m is None else tx_m.reshape(3)
        rx_m = None if rx_m is None else rx_m[:, :3].reshape(len(users), 3)
    values = [power_dbm - sent_dbm, phase, delay_s, tx_azimuth, tx_zenith, rx_azimuth, rx_zenith]
    names = _numbered(int(first), len(users))
    yield Rays(file, tx, names, np.stack(values), user, carrier_hz=carrier_hz, tx_m=tx_m, rx_m=rx_m)


def _v2_files(file: Path) -> list[Path]:
    """Departures, arrivals, the users' and the stations' positions, and the parameters."""
    scenario, tx = name_parts(V2_NAME, file)
    parts = f"{tx}.DoD", f"{tx}.DoA", "Loc", "TX_Loc"
    files = [file.with_name(f"{scenario}.{part}.mat") for part in parts]
    return [*files, parameters_file(file, f"{scenario}.params.mat")]


def _v3_files(file: Path) -> list[Path]:
    return [parameters_file(file, V3_PARAMETERS)]


def _v2_positions_m(file: Path, rows: slice) -> Floats | None:
    """Each row is a number, and then x, y and z."""
    if not file.is_file():
        return None
    table = read_numbers(file)
    with expecting(file, "version 2"):
        return table[rows, 1:4].astype(float).reshape(rows.stop - rows.start, 3)


def _parameters(source: Path, options: ImportOptions) -> tuple[float, float | None]:
    """What was sent, in dBm, and the carrier in Hz."""
    power_dbm = read_numbers(source, "transmit_power")
    carrier = read_numbers(source, "carrier_freq") if "carrier_freq" in array_shapes(source) else 0
    with expecting(source, "version 2 or 3"):
        sent_dbm, stated_hz = float(power_dbm.item()), as_carrier_hz(np.asarray(carrier).item())
    return sent_dbm, options.carrier_hz(source, stated_hz)


def _in_scene_folder(file: Path) -> bool:
    return bool(SCENE.fullmatch(file.absolute().parent.name))


def _is_v3_scene(file: Path) -> bool:
    """A dynamic scenario keeps its parameters above its scenes."""
    return _in_scene_folder(file) and (file.absolute().parent.parent / V3_PARAMETERS).is_file()


def as_carrier_hz(frequency: float | None) -> float | None:
    """A converter that does not know the carrier writes 0."""
    return float(frequency) if frequency and MIN_CARRIER_HZ <= frequency < np.inf else None


def parameters_file(file: Path, name: str) -> Path:
    """A scenario's parameters, which a series keeps in the folder above its scenes."""
    above = file.resolve().parent.parent / name
    return above if above.is_file() and not file.with_name(name).is_file() else file.with_name(name)


def name_parts(pattern: re.Pattern[str], file: Path) -> tuple[str, ...]:
    named = pattern.fullmatch(file.name)
    assert named, "a reader is chosen by its pattern"
    return named.groups()


def _numbered(first: int, count: int) -> list[str]:
    return list(map(str, range(first, first + count)))


def expecting(file: Path, version: str) -> AbstractContextManager[None]:
    return decoding(file, f"or is not laid out as in DeepMIMO {version}")


DEEPMIMO_V2 = Format("DeepMIMO v2", V2_NAME, read_v2, _v2_files, _in_scene_folder)
DEEPMIMO_V3 = Format("DeepMIMO v3", V3_NAME, read_v3, _v3_files, _is_v3_scene)
