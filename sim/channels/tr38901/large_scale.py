"""A link's shadowing, K-factor and spreads, which are correlated: TR 38.901, §7.5, step 4."""

from enum import IntEnum
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from beamscout.core.types import Floats
from beamscout.sim.channels.tr38901.cells import Cell
from beamscout.sim.channels.tr38901.urban_tables import LARGE_SCALE

WIDEST_AZIMUTHS_DEG, WIDEST_ZENITHS_DEG = 104.0, 52.0


class State(IntEnum):
    """The tables' columns."""

    IN_SIGHT = 0
    HIDDEN = 1
    INDOORS = 2


class LargeScale(NamedTuple):
    shadowing_db: float
    """Above 0, the link is stronger than its path loss says."""
    k_factor_db: float
    delay_spread_s: float
    spreads_deg: tuple[float, float, float, float]
    """Of the azimuths of departure and of arrival, and then of the zeniths."""


class Column(dict[str, float]):
    """One column of a cell's table, at one carrier."""

    def __init__(self, cell: Cell, state: State, in_sight: bool) -> None:
        for name, row in cell.table.items():
            # An indoor UE's zeniths of departure are those of the way to its building.
            entry = row[not in_sight] if name == "ZSD deviation" else row[state]
            self[name] = (
                entry[0] * cell.log_carrier + entry[1] if isinstance(entry, tuple) else float(entry)
            )
        correlation = np.eye(len(LARGE_SCALE))
        for (i, one), (j, other) in combinations(enumerate(LARGE_SCALE), 2):
            correlation[i, j] = correlation[j, i] = self.get(f"{one} with {other}", 0.0)
        deviations = np.array([self[f"{name} deviation"] for name in LARGE_SCALE])
        self._means = np.array([self.get(f"{name} mean", 0.0) for name in LARGE_SCALE])
        self._mixing: Floats = deviations[:, None] * np.linalg.cholesky(correlation)

    def draw(self, rng: np.random.Generator, mean_log_zsd: float) -> LargeScale:
        values = self._means + self._mixing.dot(rng.standard_normal(len(LARGE_SCALE)))
        shadowing_db, k_factor_db, ds, asd, asa, zsd, zsa = values.tolist()
        azimuths = min(10**asd, WIDEST_AZIMUTHS_DEG), min(10**asa, WIDEST_AZIMUTHS_DEG)
        zsd += mean_log_zsd
        zeniths = min(10**zsd, WIDEST_ZENITHS_DEG), min(10**zsa, WIDEST_ZENITHS_DEG)
        return LargeScale(shadowing_db, k_factor_db, 10**ds, azimuths + zeniths)


column = lru_cache(maxsize=64)(Column)
