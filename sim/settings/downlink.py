"""The parts of a scenario that only a downlink has: its reports and its reference signals."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from beamscout.core.options import Options
from beamscout.core.report import Report
from beamscout.sim.settings.unions import one_message

CountOrAll = Annotated[
    PositiveInt | Literal["all"], one_message("must be a whole number from 1, or all")
]


class ReportSettings(Options):
    """What the UE sends back after each probe. The defaults are NR's L1-RSRP report."""

    beams: CountOrAll = 4
    """How many of the probe's strongest readings it holds. To an agent, the others read 0."""
    rounding: Literal["differential", "absolute", "none"] = "differential"
    """`differential` gives the strongest reading in dBm, and the others as 4-bit differences from
    it. `absolute` gives each in dBm, and `none` leaves them exact."""
    step_db: float = Field(1.0, ge=1e-3, le=100)
    """The step of a power in dBm."""
    difference_step_db: float = Field(2.0, ge=1e-3, le=100)
    """The step of a difference."""
    range_dbm: tuple[float, float] | None = (-140.0, -44.0)
    """The powers on one subcarrier that a report can tell apart. `null` is no limit."""
    subcarrier_spacing_khz: float = Field(120.0, gt=0, le=1e7)
    """The width of that subcarrier. With `link.noise_figure_db`, it places the noise in dBm."""
    error_db: float = Field(0.0, ge=0, le=100)
    """The RMS of a Gaussian error in each reading, which is added before the UE chooses and
    rounds."""
    delay_slots: int = Field(0, ge=0, le=10**9)
    """From a probe's last pilot until the BS has the report."""

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range_dbm and self.range_dbm[0] >= self.range_dbm[1]:
            raise ValueError("range_dbm must run from low to high")
        return self

    @property
    def counts_dbm(self) -> bool:
        """Whether it matters where the noise lies in dBm."""
        return self.rounding != "none" and self.range_dbm is not None

    def build(self, noise_dbm_per_hz: float) -> Report:
        noise_dbm = noise_dbm_per_hz + 10 * math.log10(self.subcarrier_spacing_khz * 1e3)
        has_differences = self.rounding == "differential" and self.beams != 1
        return Report(
            beams=None if self.beams == "all" else self.beams,
            step_db=0.0 if self.rounding == "none" else self.step_db,
            difference_step_db=self.difference_step_db if has_differences else 0.0,
            noise_dbm=noise_dbm if self.counts_dbm else 0.0,
            range_dbm=self.range_dbm if self.counts_dbm else None,
            error_db=self.error_db,
        )


class ReferenceSignal(Options):
    """CSI-RS, which carries every pilot that an SSB does not."""

    period_slots: int | None = Field(None, ge=1, le=10**9)
    """A burst starts at each multiple of this. Default: pilots are sent as soon as they are asked
    for."""
    symbols: int = Field(1, ge=1, le=64)
    """The slots that one pilot takes."""
    beams: int = Field(64, ge=1, le=2**24)
    """The most pilots in one burst. A longer probe goes on in the next."""

    @model_validator(mode="after")
    def _burst_fits(self) -> Self:
        if self.period_slots and self.beams * self.symbols > self.period_slots:
            raise ValueError(
                f"a burst of {self.beams} beams takes {self.beams * self.symbols} slots, which is "
                f"more than period_slots, {self.period_slots}; lower beams, or raise the period"
            )
        return self

    def next_burst(self, slot: int) -> int:
        """The first slot, from this one on, in which a burst starts."""
        return slot + -slot % (self.period_slots or 1)


class SSB(ReferenceSignal):
    """The synchronisation signal's bursts, which carry each alignment's first probe."""

    period_slots: int = Field(2240, ge=1, le=10**9)
    """A burst starts at each multiple of this. The default is 20 ms of symbols at 120 kHz."""
    symbols: int = Field(4, ge=1, le=64)
    """The slots that one pilot takes."""
