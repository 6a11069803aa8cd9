"""The control for every learner, which takes the same readings and learns nothing from them."""

from typing import Annotated, Literal, cast

from beamscout.agents.sounding.patterns import Pattern, Sounding, sounding_probe
from beamscout.agents.sounding.readings import Readings
from beamscout.agents.sounding.set_b import (
    BeamIds,
    is_set_b,
    name_or_beams,
    set_b_plan,
    set_b_refusal,
)
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task

Even = Literal["even"]
PatternOrSetB = Annotated[Pattern | Even | BeamIds, name_or_beams(Pattern, Even)]


class BestSounded(Sounding):
    """Sound a pattern of pairs, and answer with the strongest reading."""

    sounding: PatternOrSetB = "spread"  # type: ignore[assignment]
    """Which pairs to sound: pairs that are evenly `spread`, a spread quarter of them and then the
    `likeliest`, `random` pairs, Ktari's `product` of two sub-codebooks, or a Set B of the BS's
    beams: `even` ones, or a list."""

    def refusal(self, task: Task) -> str | None:
        return set_b_refusal(self.sounding, task, task.budget) if is_set_b(self.sounding) else None

    def align(self, task: Task) -> Alignment:
        if is_set_b(self.sounding):
            probe = Probe(*set_b_plan(self.sounding, task, task.budget))
        else:
            probe = sounding_probe(cast(Pattern, self.sounding), task, task.budget)
        readings = Readings(task.shape)
        yield from readings.take(probe)
        return Decision(*readings.best())
