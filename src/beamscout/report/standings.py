"""Each agent's Ω90 on each link, among the agents that had the same freedoms."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from beamscout.report.view import Cells, Line, View, by_agent
from beamscout.study.analysis.intervals import Estimate
from beamscout.study.analysis.omega90 import Crossing, omega90

CAPS = (1, 3)
"""Agents are also ranked within this many rounds."""


class Freedoms(NamedTuple):
    """What an agent was seen to use. Sorted, the most restricted come first."""

    trained: bool
    """It learnt from sweeps of a site before it played."""
    phase: bool
    shaped_beams: bool
    feedback: bool
    """More than the one message that carries the decision."""

    @classmethod
    def of(cls, lines: list[Line]) -> "Freedoms":
        phase, shaped = (any(x.scores[name] for x in lines) for name in ("phase", "shaped_beams"))
        trained = any(line.run.training_sweeps for line in lines)
        return cls(trained, phase, shaped, any(line.scores["rounds"] > 1 for line in lines))

    @property
    def apart_from_feedback(self) -> "Freedoms":
        """Agents that agree in this are ranked together once their rounds are capped alike."""
        return self._replace(feedback=False)

    def __str__(self) -> str:
        beams = "shaped beams" if self.shaped_beams else "codebook"
        used = [beams, *["feedback"] * self.feedback, *["phase"] * self.phase]
        return ", ".join([*["trained"] * self.trained, *used])


@dataclass(frozen=True)
class Standing:
    """One agent's curve on one link."""

    label: str
    freedoms: Freedoms
    lines: list[Line]
    crossing: Crossing
    capped: dict[int, Crossing]
    """Ω90 from only the runs that kept within each of `CAPS`, if any did."""

    def within(self, cap: int | None) -> Estimate:
        """Ω90 and its interval within so many rounds, or any. NaN if it is not reached."""
        crossing = self.crossing if cap is None else self.capped.get(cap)
        return crossing.slots if crossing and np.isfinite(crossing.slots[0]) else (np.nan,) * 3

    def place(self, cap: int | None, others: list["Standing"]) -> float:
        """Its rank by `within`, from 1, among the others with its freedoms apart from feedback."""
        own, group = self.within(cap)[0], self.freedoms.apart_from_feedback
        rivals = [x.within(cap)[0] for x in others if x.freedoms.apart_from_feedback == group]
        return np.nan if np.isnan(own) else 1 + sum(slots < own for slots in rivals)

    @property
    def reaches(self) -> bool:
        return bool(np.isfinite(self.crossing.slots[0]))

    @property
    def best(self) -> Line:
        """The run with the most hits."""
        return max(self.lines, key=lambda line: line.scores["hit_rate"])

    @property
    def rank(self) -> tuple[Any, ...]:
        return self.freedoms, self.crossing.slots[0], -self.best.scores["hit_rate"]

    @property
    def mix(self) -> dict[Line, float]:
        """The runs that give Ω90, with their shares; or else the best run alone."""
        shares = zip(self.lines, self.crossing.shares, strict=True)
        return {line: share for line, share in shares if share} if self.reaches else {self.best: 1}

    @property
    def training_sweeps(self) -> int | None:
        """The largest training set in the mix."""
        return max(line.run.training_sweeps or 0 for line in self.mix) or None

    def cost(self, name: str) -> float:
        """A score's mean over the mix."""
        scores = [line.scores[name] for line in self.mix]
        return float(np.average(scores, weights=list(self.mix.values())))


class Board(View):
    """A study seen as a leaderboard: one curve for each label under each condition."""

    @cached_property
    def freedoms(self) -> dict[str, Freedoms]:
        found = {label: Freedoms.of(lines) for label, lines in by_agent(self.lines).items()}
        return dict(sorted(found.items(), key=lambda item: item[1]))

    @cached_property
    def names(self) -> dict[str, str]:
        return {label: f"{label} ({freedoms})" for label, freedoms in self.freedoms.items()}

    @cached_property
    def standings(self) -> dict[Cells, list[Standing]]:
        """For each link, group by group, the fewest slots first."""
        return {
            cells: sorted(map(self._standing, by_agent(lines).values()), key=lambda x: x.rank)
            for cells, lines in self.links.items()
        }

    @cached_property
    def has_curves(self) -> bool:
        """Whether any agent ran with several budgets or options on one link."""
        return any(len(by_agent(lines)) < len(lines) for lines in self.links.values())

    def _standing(self, lines: list[Line]) -> Standing:
        @cache
        def crossing(*chosen: Line) -> Crossing:
            return omega90(self.results, [line.run for line in chosen])

        within = {cap: [x for x in lines if x.most_rounds <= cap] for cap in CAPS}
        capped = {cap: crossing(*chosen) for cap, chosen in within.items() if chosen}
        label = lines[0].run.label
        return Standing(label, self.freedoms[label], lines, crossing(*lines), capped)
