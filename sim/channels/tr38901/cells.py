"""What sets an urban macrocell apart from a street canyon's microcell, beyond their tables.

These are TR 38.901's Tables 7.4.1-1, 7.4.2-1, 7.5-7 and 7.5-8, and its §7.4.3.1.
"""

from abc import ABC, abstractmethod
from functools import lru_cache
from math import exp, hypot, log10
from typing import ClassVar, NamedTuple

from beamscout.sim.channels.tr38901.urban_tables import UMA, UMI, Table
from beamscout.sim.oxygen import oxygen_db_per_m
from beamscout.sim.paths import LIGHT_M_PER_S

NEAREST_M, FARTHEST_M = 10.0, 5000.0
"""Along the ground, the range in which the path loss holds."""
STREET_HEIGHT_M = 1.5
ALWAYS_IN_SIGHT_M = 18.0


class Span(NamedTuple):
    """From the BS to a UE."""

    ground_m: float
    bs_height_m: float
    ue_height_m: float

    @property
    def direct_m(self) -> float:
        return hypot(self.ground_m, self.bs_height_m - self.ue_height_m)


class Cell(ABC):
    table: ClassVar[Table]
    near_loss: ClassVar[tuple[float, float]]
    """With a line of sight: the loss in dB at 1 m and 1 GHz, and what each decade of distance adds
    up to the breakpoint. Beyond it, each adds 40 dB."""
    sight_decay_m: ClassVar[float]

    def __init__(self, carrier_ghz: float) -> None:
        self.carrier_ghz = carrier_ghz
        self.oxygen_db_per_m = float(oxygen_db_per_m(carrier_ghz * 1e9))

    @classmethod
    @lru_cache(maxsize=16)
    def at(cls, carrier_ghz: float) -> "Cell":
        """One object for all the links at a carrier."""
        return cls(carrier_ghz)

    @property
    @abstractmethod
    def log_carrier(self) -> float:
        """What the table's slopes multiply."""

    @abstractmethod
    def hidden_loss_db(self, span: Span) -> float: ...

    @abstractmethod
    def mean_log_zsd(self, span: Span, in_sight: bool) -> float: ...

    @abstractmethod
    def hidden_zod_offset_deg(self, span: Span) -> float:
        """How far the departures lie below the direct line, if there is no line of sight."""

    def sight_probability(self, outdoor_m: float, ue_height_m: float) -> float:
        near = ALWAYS_IN_SIGHT_M / max(outdoor_m, ALWAYS_IN_SIGHT_M)
        return near + (1 - near) * exp(-outdoor_m / self.sight_decay_m)

    def clutter_height_m(self, span: Span, chance: float, choice: float) -> float:
        """The height of what reflects between the two ends, from two uniform numbers."""
        return 1.0

    def path_loss_db(self, span: Span, in_sight: bool, clutter_m: float = 1.0) -> float:
        heights = (span.bs_height_m - clutter_m) * (span.ue_height_m - clutter_m)
        breakpoint_m = 4 * heights * self.carrier_ghz * 1e9 / LIGHT_M_PER_S
        at_one_metre, slope = self.near_loss
        loss = at_one_metre + slope * log10(span.direct_m) + 20 * log10(self.carrier_ghz)
        if span.ground_m > breakpoint_m:
            at_breakpoint = span._replace(ground_m=breakpoint_m)
            loss += (40 - slope) * log10(span.direct_m / at_breakpoint.direct_m)
        return loss if in_sight else max(loss, self.hidden_loss_db(span))


class Macrocell(Cell):
    table, near_loss, sight_decay_m = UMA, (28.0, 22.0), 63.0

    @property
    def log_carrier(self) -> float:
        return log10(max(self.carrier_ghz, 6))

    def hidden_loss_db(self, span: Span) -> float:
        loss = 13.54 + 39.08 * log10(span.direct_m) + 20 * log10(self.carrier_ghz)
        return loss - 0.6 * (span.ue_height_m - STREET_HEIGHT_M)

    def mean_log_zsd(self, span: Span, in_sight: bool) -> float:
        fall = 2.1 * span.ground_m / 1000 + 0.01 * (span.ue_height_m - STREET_HEIGHT_M)
        return max(-0.5, (0.75 if in_sight else 0.9) - fall)

    def hidden_zod_offset_deg(self, span: Span) -> float:
        x = self.log_carrier
        exponent = (0.208 * x - 0.782) * log10(max(25, span.ground_m)) + 2.03 - 0.13 * x
        return 7.66 * x - 5.96 - 10 ** (exponent - 0.07 * (span.ue_height_m - STREET_HEIGHT_M))

    def sight_probability(self, outdoor_m: float, ue_height_m: float) -> float:
        at_street = super().sight_probability(outdoor_m, ue_height_m)
        return at_street * (1 + _over_roofs(outdoor_m, ue_height_m))

    def clutter_height_m(self, span: Span, chance: float, choice: float) -> float:
        highest_m = min(span.ue_height_m, span.bs_height_m) - 1.5
        if highest_m < 12 or chance * (1 + _over_roofs(span.ground_m, span.ue_height_m)) < 1:
            return 1.0
        return 12.0 + 3 * int(choice * ((highest_m - 12) // 3 + 1))


class StreetCanyon(Cell):
    table, near_loss, sight_decay_m = UMI, (32.4, 21.0), 36.0

    @property
    def log_carrier(self) -> float:
        return log10(1 + max(self.carrier_ghz, 2))

    def hidden_loss_db(self, span: Span) -> float:
        loss = 22.4 + 35.3 * log10(span.direct_m) + 21.3 * log10(self.carrier_ghz)
        return loss - 0.3 * (span.ue_height_m - STREET_HEIGHT_M)

    def mean_log_zsd(self, span: Span, in_sight: bool) -> float:
        above_m, ground_km = span.ue_height_m - span.bs_height_m, span.ground_m / 1000
        if in_sight:
            return max(-0.21, 0.83 - 14.8 * ground_km + 0.01 * abs(above_m))
        return max(-0.5, 0.2 - 3.1 * ground_km + 0.01 * max(above_m, 0))

    def hidden_zod_offset_deg(self, span: Span) -> float:
        return -(10 ** (3.3 - 1.5 * log10(max(10, span.ground_m))))


def _over_roofs(ground_m: float, ue_height_m: float) -> float:
    """The report's C(d, h), by which a UE on a high floor sees more of a macrocell's BS."""
    if ue_height_m <= 13 or ground_m <= ALWAYS_IN_SIGHT_M:
        return 0.0
    return ((ue_height_m - 13) / 10) ** 1.5 * 1.25 * (ground_m / 100) ** 3 * exp(-ground_m / 150)


def wall_loss_db(carrier_ghz: float, is_high_loss: bool) -> tuple[float, float]:
    """The mean and the standard deviation of an outer wall's loss: Tables 7.4.3-1 and 7.4.3-2."""
    concrete_db = 5 + 4 * carrier_ghz
    if is_high_loss:
        glass_share, glass_db, deviation_db = 0.7, 25.4 + 0.11 * carrier_ghz, 6.5
    else:
        glass_share, glass_db, deviation_db = 0.3, 2 + 0.2 * carrier_ghz, 4.4
    passed = glass_share * 10 ** (-glass_db / 10) + (1 - glass_share) * 10 ** (-concrete_db / 10)
    return 5 - 10 * log10(passed), deviation_db
