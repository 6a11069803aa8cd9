"""What every ray tracer's reader yields, and what a user may add to its files."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.types import Floats, Ints
from beamscout.formats.path_extras import POLARIZATION_COLUMNS, RANGE_COLUMNS

GAIN_DB, PHASE_DEG, DELAY_S, TX_AZIMUTH, TX_ZENITH, RX_AZIMUTH, RX_ZENITH = range(7)
"""The rows of `Rays.values`. Angles are in degrees, and point outward from their end."""
TX_RANGE_M, RX_RANGE_M = 7, 8
"""Further rows, from a source that has the points of interaction."""
POLARIZATION = 9
"""From a source with both polarisations, six more rows from here: the gain and the phase of VH, HV
and HH, where the first letter is the receiver's. The first rows are then those of VV."""
STRAIGHT = 1e-6
"""A ray whose length exceeds the distance between its ends by less than this share has not bent."""
SAME_CARRIER = 1e-6
"""The relative difference that single precision may leave between two statements of a carrier."""


class ImportOptions(Options):
    transmitter: Literal["bs", "ue"] = "bs"
    """Which end the source's transmitters are."""
    tx: list[str] = []  # noqa: RUF012
    """Keep only these transmitters. `3` stands for `3_0`, `3_1`, … too."""
    rx: list[str] = []  # noqa: RUF012
    """Keep only these receivers, named in the same way."""
    every: int = Field(1, ge=1)
    """Keep one in so many of each transmitter's receivers."""
    carrier_ghz: float | None = Field(None, gt=0, le=1e4)
    """The carrier, for a source that does not state it."""
    step_ms: float | None = Field(None, gt=0, le=1e9)
    """The time between the steps of a series."""
    steps: int | None = Field(None, ge=1)
    """How many time steps a Q-D text trace holds. Its other blocks are further pairs of arrays."""
    phase_output: bool | None = None
    """Whether Q-D ran with `enablePhaseOutput`, so that its phases hold the carrier's."""
    tx_power_dbm: float = Field(0.0, ge=-200, le=200)
    """What was sent, for a source that gives received power and not gain."""

    @field_validator("tx", "rx", mode="before")
    @classmethod
    def _as_names(cls, value: Any) -> list[str]:
        names = value if isinstance(value, list | tuple | set | range | np.ndarray) else [value]
        return [str(name) for name in names if name is not None]

    def skips(self, tx: str) -> bool:
        """Whether a transmitter's file need not be read. Its name may yet gain its folder's."""
        return not is_among(tx, self.tx) and not any(is_among(name, [tx]) for name in self.tx)

    def carrier_hz(self, file: Path, stated_hz: float | None) -> float | None:
        """The carrier that the source or the user states. If both do, they must agree."""
        if self.carrier_ghz is None:
            return stated_hz
        if stated_hz and not math.isclose(stated_hz, self.carrier_ghz * 1e9, rel_tol=SAME_CARRIER):
            cause = f"it was traced at {stated_hz / 1e9:g} GHz, not at {self.carrier_ghz:g}"
            raise InputError.at(file, None, f"{cause}; leave out --carrier-ghz")
        return self.carrier_ghz * 1e9


@dataclass(frozen=True, eq=False)
class Rays:
    """Paths from one transmitter, as one file gives them.

    That is either one instant of many receivers, or a whole series of one receiver.
    """

    file: Path
    tx: str
    receivers: list[str]
    """All of them, with paths or without."""
    values: Floats
    """(7 or more, paths). The phase includes the carrier's."""
    receiver: Ints | int = 0
    """Of each path."""
    step: Ints | int = 0
    """The time step of each path."""
    steps: int = 1
    """How many the source has."""
    step_s: float | None = None
    carrier_hz: float | None = None
    tx_m: Floats | None = None
    """Positions: (3,), or a row for each receiver or step. NaN where one is not known."""
    rx_m: Floats | None = None

    @property
    def strongest_db(self) -> Floats:
        """Each path's gain on its best pair of polarisations."""
        return np.max([self.values[GAIN_DB], *self.values[POLARIZATION::2]], axis=0)

    def __post_init__(self) -> None:
        # A gain of −inf dB is how some sources write a path that carries nothing.
        is_finite = np.isfinite(self.values[PHASE_DEG:TX_RANGE_M]).all(axis=0)
        wrong = ~(is_finite & (self.values[GAIN_DB] < np.inf))
        if wrong.any():
            receiver = self.receivers[np.broadcast_to(self.receiver, wrong.shape)[wrong.argmax()]]
            cause = f"a path from {self.tx} to {receiver} has a NaN or an infinite value"
            raise InputError.at(self.file, None, cause)


@dataclass(frozen=True)
class Format:
    """One kind of file."""

    name: str
    pattern: re.Pattern[str]
    """Of its files' names. A group `project` tells apart those that share a folder."""
    read: Callable[[Path, ImportOptions], Iterator[Rays]]
    companions: Callable[[Path], list[Path]]
    """The other files that `read` opens, if they exist."""
    is_scene: Callable[[Path], bool] = lambda file: False
    """Whether the scenario says that this file's folder is one instant of a series."""


def path_columns(values: Floats, transmitter: str) -> dict[str, Floats]:
    """The rows of `Rays.values` as a path table's columns. `transmitter` is `bs` or `ue`."""
    columns = {"gain_db": values[GAIN_DB]}
    columns["phase_deg"] = 180 - (180 - values[PHASE_DEG]) % 360
    columns["delay_ns"] = values[DELAY_S] * 1e9
    at_tx = values[TX_AZIMUTH], values[TX_ZENITH]
    at_rx = values[RX_AZIMUTH], values[RX_ZENITH]
    for end in ("ue", "bs"):
        azimuth, zenith = at_tx if end == transmitter else at_rx
        # A ray scattered about a steep path can lie past the pole.
        is_past = zenith % 360 > 180
        columns[f"{end}_azimuth_deg"] = np.where(is_past, (azimuth + 180) % 360, azimuth)
        columns[f"{end}_zenith_deg"] = np.where(is_past, -zenith, zenith) % 360
    if np.isfinite(ranges_m := values[TX_RANGE_M : RX_RANGE_M + 1]).any():
        ue_first = ranges_m if transmitter == "ue" else ranges_m[::-1]
        columns |= dict(zip(RANGE_COLUMNS, ue_first, strict=True))
    if len(values) > POLARIZATION:
        others = values[POLARIZATION:]
        others = others[[2, 3, 0, 1, 4, 5]] if transmitter == "ue" else others
        columns |= dict(zip(POLARIZATION_COLUMNS, others, strict=True))
    return columns


def is_among(name: str, chosen: list[str]) -> bool:
    """With none chosen, all are."""
    return not chosen or f"{name}_".startswith(tuple(f"{each}_" for each in chosen))


def propagation_phase_deg(delay_s: Floats, carrier_hz: float) -> Floats:
    """`−2π·f·τ`, in degrees."""
    return -360 * (carrier_hz * delay_s % 1)


def ranges_m(tx_m: Floats, points_m: Floats, rx_m: Floats) -> Floats:
    """From each end to its nearest bounce, or else to the other end: (2, paths).

    The ends are (paths, 3) or (3,). The points of interaction, (paths, most, 3), run from the
    transmitter and are padded with NaN. A ray that goes straight through a wall has not bounced.

    >>> points = np.array([[[1, 0, 0], [3, 0, 0], [np.nan] * 3]])
    >>> ranges_m(np.zeros(3), points, np.array([3, 4, 0])).ravel()
    array([3., 4.])
    """
    tx_m, rx_m = (np.broadcast_to(end, (len(points_m), 3)).astype(float) for end in (tx_m, rx_m))
    points = list(points_m.swapaxes(0, 1))
    return np.stack([_straight_m(tx_m, [*points, rx_m]), _straight_m(rx_m, [*points[::-1], tx_m])])


def _straight_m(start: Floats, points: list[Floats]) -> Floats:
    """How far each ray runs from its start before it bends. NaN if the start is not known."""
    here, travelled, straight = start, np.zeros(len(start)), np.zeros(len(start))
    for point in points:
        point = np.where(np.isnan(point), here, point)
        travelled += np.linalg.norm(point - here, axis=1)
        here, distance = point, np.linalg.norm(point - start, axis=1)
        straight = np.where(travelled <= distance * (1 + STRAIGHT), distance, straight)
    return np.where(straight > 0, straight, np.nan)


def parse_numbers(file: Path, line: int, cells: list[str]) -> list[float]:
    """The finite numbers on a line, counted from 1."""
    try:
        numbers = list(map(float, cells))
    except ValueError as error:
        raise InputError.at(file, line, str(error)[:100]) from None
    if not abs(sum(numbers)) < np.inf:
        raise InputError.at(file, line, "a value is NaN or infinite")
    return numbers
