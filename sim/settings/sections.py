"""The sections of a scenario that describe the link, its timing and what moves."""

import math
from fractions import Fraction
from typing import Literal, Self

from pydantic import Field, model_validator

from beamscout.core.options import Options
from beamscout.core.report import Report
from beamscout.core.task import subcarrier_offsets_hz
from beamscout.core.types import Floats
from beamscout.sim.settings.downlink import SSB, ReferenceSignal, ReportSettings

THERMAL_NOISE_DBM_PER_HZ = -174.0
DEFAULT_CARRIER_GHZ = 28.0


class LinkSettings(Options):
    """Direction, power, band and receiver."""

    direction: Literal["uplink", "downlink"] = "uplink"
    """On the `uplink` the UE sends the pilots, and the BS measures one beam on each of its chains.
    On the `downlink` the BS sends one beam at a time, and the UE measures it."""
    snr_db: float | None = Field(None, ge=-200, le=200)
    """SNR per antenna, before any beam gain. 0 unless `tx_power_dbm` is given instead."""
    tx_power_dbm: float | None = Field(None, ge=-200, le=200)
    """Transmit power. The channel's gains then count as they stand, against thermal noise."""
    noise_figure_db: float = Field(7.0, ge=0, le=100)
    """Added to thermal noise, with `tx_power_dbm`."""
    path_loss_db: float | None = Field(None, ge=0, le=300)
    """Taken from `tx_power_dbm`. CDL and Saleh–Valenzuela have a mean gain of 1, so they need it.
    On other channels it adds to their own loss."""
    subcarriers: int = Field(64, ge=1, le=4096)
    """K, over which each energy is averaged."""
    bandwidth_mhz: float = Field(100.0, gt=0, le=1e5)
    """The band that the subcarriers span."""
    carrier_ghz: float | None = Field(None, gt=0, le=1e4)
    """Sets beam squint, the near field, Doppler shifts and a geometric channel's losses.
    Default: a path table's carrier, or else 28."""
    beam_squint: bool = True
    """Each subcarrier has the steering vector of its own frequency, while the weights are the
    carrier's. `false` uses the carrier's steering vector across the band."""
    noise: Literal["drawn", "mean"] = "drawn"
    """`mean` replaces the noise by its mean energy."""
    receiver: Literal["energy", "complex"] = "energy"
    """`complex` lets an agent ask for each subcarrier's complex sample."""
    reading_step_db: float | None = Field(None, gt=0, le=100)
    """Round each energy to a multiple of this."""
    reading_bits: int | None = Field(None, ge=1, le=16)
    """Report each energy as the nearest of 2^bits levels, spread over `reading_range_db`, or a
    `reading_step_db` apart from its lower end."""
    reading_range_db: tuple[float, float] | None = None
    """The lowest and highest level, relative to the noise. `reading_bits` needs it."""
    outage_snr_db: float | None = None
    """A block whose chosen pair is weaker than this is an outage. Default: 0 dB, or no limit on
    scans whose noise floor is unknown."""
    report: ReportSettings | None = None
    """On a downlink, what the UE sends back of its readings. `{}` is NR's L1-RSRP report. Default:
    every reading, exactly and at once."""
    max_rate: float | None = Field(None, gt=0, le=1000)
    """The most bit/s/Hz that a slot carries, as the highest modulation and coding sets it. It
    holds for the genie too. Default: no limit."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.snr_db is not None and self.tx_power_dbm is not None:
            raise ValueError("give snr_db or tx_power_dbm, not both")
        if self.tx_power_dbm is None and self.path_loss_db:
            raise ValueError("path_loss_db goes with tx_power_dbm, not with snr_db")
        if self.tx_power_dbm is None and self.snr_db is None:
            self.snr_db = 0.0
        if self.reading_bits and self.reading_range_db is None:
            raise ValueError(
                "reading_bits: its levels need a range that reaches the best pair's SNR, beam "
                "gain included; add one such as reading_range_db: [0, 60]"
            )
        if self.reading_range_db and self.reading_range_db[0] >= self.reading_range_db[1]:
            raise ValueError("reading_range_db must run from low to high")
        if self.receiver == "complex" and (self.noise == "mean" or self.step_db):
            raise ValueError("complex samples need drawn noise and readings that are not quantised")
        if self.report and self.direction == "uplink":
            raise ValueError("report is what a UE sends back, so it needs direction: downlink")
        if self.report and self.receiver == "complex":
            raise ValueError("a report holds powers, so the receiver cannot be complex")
        if self.report and self.step_db:
            raise ValueError(
                "a report does its own rounding; give report.step_db in place of reading_step_db "
                "and reading_bits"
            )
        return self

    @property
    def report_form(self) -> Report | None:
        """The report as an agent is told of it."""
        noise_dbm_per_hz = THERMAL_NOISE_DBM_PER_HZ + self.noise_figure_db
        return self.report.build(noise_dbm_per_hz) if self.report else None

    @property
    def report_slots(self) -> int:
        return self.report.delay_slots if self.report else 0

    @property
    def power(self) -> float:
        """P: the SNR per antenna of a path of unit gain."""
        if self.tx_power_dbm is None:
            return 10 ** ((self.snr_db or 0.0) / 10)
        noise_dbm = THERMAL_NOISE_DBM_PER_HZ + 10 * math.log10(self.bandwidth_mhz * 1e6)
        received_dbm = self.tx_power_dbm - (self.path_loss_db or 0.0)
        return 10 ** ((received_dbm - noise_dbm - self.noise_figure_db) / 10)

    @property
    def frequencies_hz(self) -> Floats:
        """`f_k = (k − K//2)·B/K`, from the carrier."""
        return subcarrier_offsets_hz(self.subcarriers, self.bandwidth_mhz)

    @property
    def step_db(self) -> float:
        """The gap between neighbouring readings; 0 if they are exact."""
        if self.reading_step_db is None and self.reading_bits and self.reading_range_db:
            lowest_db, highest_db = self.reading_range_db
            return (highest_db - lowest_db) / (2**self.reading_bits - 1)
        return self.reading_step_db or 0.0


class Timing(Options):
    """Slots, blocks and feedback."""

    block_slots: int = Field(11_200, ge=1, le=10**9)
    """T: the slots in a block, for alignment and then data."""
    blocks: int = Field(1, ge=1, le=100_000)
    """Consecutive blocks in a trial. The agent keeps its state between them."""
    slot_us: float = Field(8.92, gt=0, le=1e7)
    """How long a slot lasts."""
    feedback_slots: int = Field(0, ge=0, le=10**9)
    """How long each message from the BS to the UE takes."""
    turn_slots: int | None = Field(None, ge=1)
    """The most pilots that a user sends before the next user's turn. Default: a whole probe."""
    ssb: SSB | None = None
    """On a downlink, send each alignment's first probe in periodic SSB bursts. `{}` is NR's."""
    csi_rs: ReferenceSignal = Field(default_factory=ReferenceSignal)
    """On a downlink, when the other pilots are sent, and what each costs."""

    def signal_of(self, is_first_probe: bool) -> ReferenceSignal:
        return self.ssb if self.ssb and is_first_probe else self.csi_rs

    @property
    def slot_s(self) -> float:
        return self.slot_us * 1e-6


class Budget(Options):
    """The most pilot slots that an alignment may spend. Exhaustive search alone is exempt."""

    overhead: float | None = Field(None, gt=0, le=1)
    """As a share of exhaustive search's slots, rounded up. 0.1 unless `slots` is given."""
    slots: int | None = Field(None, ge=1, le=2**24)
    """As a number of slots."""
    rounds: int | None = Field(None, ge=1)
    """The most rounds of feedback. The decision is one of them, so 1 means no feedback. Default:
    any number."""

    @model_validator(mode="after")
    def _one_of(self) -> Self:
        if self.overhead is not None and self.slots is not None:
            raise ValueError("give overhead or slots, not both")
        if self.overhead is None and self.slots is None:
            self.overhead = 0.1
        return self

    def pilot_slots(self, exhaustive_slots: int) -> int:
        # In binary floating point, 0.07 × 100 is above 7.
        return self.slots or math.ceil(Fraction(str(self.overhead)) * exhaustive_slots)


class Motion(Options):
    """How the UE moves."""

    speed_mps: float = Field(0.0, ge=0, le=1e4)
    """Gives each path its Doppler shift; on a geometric channel, moves the UE along its track."""
    heading_deg: float | None = None
    """The azimuth of travel. Default: random in each trial, or +y on a geometric channel."""
    rotation_deg_per_s: float = Field(0.0, ge=-1e5, le=1e5)
    """How fast the UE turns about the vertical, from +x towards +y."""


class BlockageSettings(Options):
    """Fades of single paths (a cluster counts as one), each independent of the others."""

    rate_per_s: float = Field(0.0, ge=0, le=1e3)
    """How often a clear path becomes blocked. 0 is no blockage."""
    duration_ms: float = Field(300.0, ge=0.1, le=1e7)
    """The mean of a blockage's exponentially distributed length."""
    depth_db: float = Field(20.0, ge=0, le=300)
    """How much a blocked path loses."""
