"""Everything that decides a trial, but for the agent."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, SerializeAsAny, field_validator, model_validator

from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.protocol import Aligner, is_exhaustive
from beamscout.core.task import End, Task, exhaustive_slots
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.channels.base import ChannelModel, Site
from beamscout.sim.channels.registry import channel_from
from beamscout.sim.links.base import Link
from beamscout.sim.settings.ends import BSSettings, EndSettings
from beamscout.sim.settings.sections import (
    DEFAULT_CARRIER_GHZ,
    BlockageSettings,
    Budget,
    LinkSettings,
    Motion,
    Timing,
)
from beamscout.sim.settings.training import Training
from beamscout.sim.streams import Purpose, Streams


class Setup(Options):
    """One point of a sweep."""

    seed: int = Field(1, ge=0, lt=2**64)
    """Decides every random draw."""
    ue: EndSettings = Field(default_factory=EndSettings)
    bs: BSSettings = Field(default_factory=BSSettings)
    channel: SerializeAsAny[ChannelModel] = Field(default_factory=lambda: channel_from({}))
    link: LinkSettings = Field(default_factory=LinkSettings)
    timing: Timing = Field(default_factory=Timing)
    budget: Budget = Field(default_factory=Budget)
    motion: Motion = Field(default_factory=Motion)
    blockage: BlockageSettings = Field(default_factory=BlockageSettings)
    training: Training = Field(default_factory=Training)
    users: int = Field(1, ge=1, le=256)
    """UEs that contend for the BS's slots, each with its own channel and its own agent."""

    @field_validator("channel", mode="before")
    @classmethod
    def _by_model_name(cls, value: Any) -> Any:
        return channel_from(value)

    @model_validator(mode="after")
    def _channel_fits(self) -> Self:
        if reason := self.channel.refusal(self):
            raise ValueError(f"channel: {reason}")
        if self.link.receiver == "complex" and (
            self.ue.codebook.patterns or self.bs.codebook.patterns
        ):
            raise ValueError("link: measured patterns have no phase, so no receiver can be complex")
        if self.timing.ssb and self.link.direction == "uplink":
            raise ValueError("timing: the BS sends the ssb, so it needs link.direction: downlink")
        if self.link.report and self.link.report.counts_dbm and not self.channel.has_rate:
            raise ValueError(
                "link: a report's range counts from the noise, so give the scans' noise_floor, "
                "or set report.range_dbm: null"
            )
        return self

    @cached_property
    def ends(self) -> tuple[End, End]:
        """The UE and the BS. Reads their codebook files, and the channel's."""
        carrier_ghz = self.carrier_ghz
        ue, bs = self.ue.build(1, carrier_ghz), self.bs.build(self.bs.rf_chains, carrier_ghz)
        return self.channel.ends(ue, bs)

    @cached_property
    def sounding_ends(self) -> tuple[End, End]:
        """The ends as a probe may use them. A downlink's slot gives the UE's one reading."""
        ue, bs = self.ends
        return ue, replace(bs, rf_chains=1) if self.link.direction == "downlink" else bs

    @cached_property
    def panels(self) -> tuple[Panel, Panel]:
        """The UE and the BS before a trial draws their errors and their orientation."""
        return Panel(self.ends[0], self.ue), Panel(self.ends[1], self.bs)

    @cached_property
    def carrier_ghz(self) -> float:
        carrier_ghz = self.link.carrier_ghz or self.channel.carrier_ghz or DEFAULT_CARRIER_GHZ
        if self.link.beam_squint and self.link.frequencies_hz[0] <= -carrier_ghz * 1e9:
            raise InputError(
                f"link.bandwidth_mhz: {self.link.bandwidth_mhz:g} MHz around a carrier of "
                f"{carrier_ghz:g} GHz reaches below 0 Hz"
            )
        return carrier_ghz

    @cached_property
    def exhaustive_slots(self) -> int:
        return exhaustive_slots(*self.sounding_ends)

    @cached_property
    def budget_slots(self) -> int:
        return self.budget.pilot_slots(self.exhaustive_slots)

    def budget_for(self, agent: Aligner) -> int:
        """The pilot slots that an agent may spend. Exhaustive search is exempt from the budget."""
        return self.exhaustive_slots if is_exhaustive(agent) else self.budget_slots

    def task(self, streams: Streams, budget_slots: int | None = None) -> Task:
        """What the agent is told. Its context is all zeros until a block of a link fills it in."""
        (ue, bs), link, channel = self.sounding_ends, self.link, self.channel
        report, has_paths = link.report_form, channel.has_paths
        step_db = max(report.step_db, report.difference_step_db) if report else link.step_db
        return Task(
            ue=ue,
            bs=bs,
            budget=budget_slots or self.budget_slots,
            rng=streams[Purpose.AGENT],
            subcarriers=link.subcarriers,
            noise_power=channel.noise_power,
            block_slots=self.timing.block_slots,
            feedback_slots=self.timing.feedback_slots + link.report_slots,
            rounds=self.budget.rounds,
            reading_step_db=step_db,
            complex_samples=link.receiver == "complex" and has_paths,
            shaped_beams=has_paths and ue.takes_weights and bs.takes_weights,
            context=np.zeros(channel.context_size) if channel.context_size else None,
            carrier_ghz=self.carrier_ghz if has_paths else None,
            bandwidth_mhz=link.bandwidth_mhz if has_paths else None,
            beam_squint=link.beam_squint and channel.has_directions,
            report=report,
        )

    def row_origin(self, trial: int, block: int, user: int) -> dict[str, Any]:
        """The columns that say what a row was played on, which a failed trial has too."""
        origin, timing = self.channel.origin(trial, user), self.timing
        start_s = origin.start_s + block * timing.block_slots * timing.slot_s
        return {
            "block": block,
            "user": user,
            "link": origin.name,
            # Rounding gives 0.3 and not 0.30000000000000004, so that a join on the time matches.
            "time_s": round(start_s, 9),
            "group_id": origin.group,
        }

    def for_links(self, numbers: Iterable[int]) -> Self:
        """A copy for a worker that draws only the links `trial + user` in `numbers`."""
        channel = self.channel.for_links(numbers)
        return self.model_copy(update={"channel": channel, "training": Training()})

    def draw_links(self, trial: int) -> list[Link]:
        """Each user's channel in a trial. Agents may share links, which keep no state of a run."""
        return [self.draw_link(trial, user) for user in range(self.users)]

    def draw_link(self, trial: int, user: int = 0) -> Link:
        streams = Streams(self.seed, trial, user)
        ue = self.panels[0].drawn(streams, Purpose.UE_ELEMENTS)
        bs = self.panels[1].drawn(streams, Purpose.BS_ELEMENTS)
        settings = self.link, self.timing, self.motion
        return self.channel.link(Site(streams, ue, bs, *settings, self.carrier_ghz, self.users))
