"""One UE's place in its cell, and all that follows from it before any cluster is drawn."""

from math import atan2, degrees
from typing import NamedTuple

from beamscout.sim.channels.tr38901.cells import Cell, Span
from beamscout.sim.channels.tr38901.large_scale import Column, LargeScale, State


class Drop(NamedTuple):
    cell: Cell
    span: Span
    azimuth_deg: float
    """Of the UE, from the BS."""
    in_sight: bool
    """Whether the BS sees the UE or, if that is indoors, its building."""
    state: State
    column: Column
    large_scale: LargeScale
    clutter_m: float
    building_loss_db: float

    def loss_db(self, span: Span) -> float:
        """The path loss over a span, and the building's. Shadowing is not included."""
        return self.cell.path_loss_db(span, self.in_sight, self.clutter_m) + self.building_loss_db

    @property
    def centres_deg(self) -> tuple[float, float, float, float]:
        """What the azimuths of departure and arrival, and then the zeniths, are spread around."""
        span = self.span
        zod = degrees(atan2(span.ground_m, span.ue_height_m - span.bs_height_m))
        zoa = 90.0 if self.state is State.INDOORS else 180 - zod
        if not self.in_sight:
            zod += self.cell.hidden_zod_offset_deg(span)
        return self.azimuth_deg, self.azimuth_deg + 180, zod, zoa

    @property
    def ray_spreads_deg(self) -> tuple[float, float, float, float]:
        """The spreads of those four angles within a cluster."""
        column, zsd = self.column, 3 / 8 * 10 ** self.cell.mean_log_zsd(self.span, self.in_sight)
        return column["cluster ASD"], column["cluster ASA"], zsd, column["cluster ZSA"]
