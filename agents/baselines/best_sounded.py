"""The control for every learner, which takes the same readings and learns nothing from them."""

from typing import Annotated, Literal

from beamscout.agents.sounding.patterns import Pattern, Sounding
from beamscout.agents.sounding.readings import Readings
from beamscout.agents.sounding.set_b import BeamIds, name_or_beams, pattern_or_set_b, set_b_refusal
from beamscout.core.protocol import Alignment, Decision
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
        return set_b_refusal(self.sounding, task, task.budget)

    def align(self, task: Task) -> Alignment:
        readings = Readings(task.shape)
        yield from readings.take(pattern_or_set_b(self.sounding, task, task.budget))
        return Decision(*readings.best())
