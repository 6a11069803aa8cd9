"""The base of the built-in agents. A user's agent needs only an `align` method."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from beamscout.core.options import Options
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task


@dataclass(frozen=True)
class Needs:
    """What an agent cannot do without."""

    weights: bool = False
    """It models the beams, so it must know the arrays and the codebooks' weights."""
    shaped_beams: bool = False
    """It sounds beams from outside the codebooks."""
    phase: bool = False
    """It reads complex samples."""
    takes_patterns: bool = False
    """It models only the beams' gains, so measured patterns will do in place of weights."""


def most_probes(task: Task) -> float:
    """How many probes `budget.rounds` allows, which is infinite if the rounds are not capped."""
    return task.rounds or math.inf


class Agent(Options):
    """An agent whose fields are its options in a scenario."""

    is_exhaustive: ClassVar[bool] = False
    """Whether it sounds every pair. Such an agent is exempt from the budget, and is the reference
    that the other agents' rates are compared with."""
    needs: ClassVar[Needs] = Needs()
    """Where it depends on the options, it may be a property."""

    @abstractmethod
    def align(self, task: Task) -> Alignment:
        """Yield probes, receive their readings, and return a decision."""

    def refusal(self, task: Task) -> str | None:
        """The reason why this agent cannot do such a task, if any. A study asks before any trial
        runs."""
        if self.needs.phase and not task.complex_samples:
            return (
                "it needs complex samples, and this receiver gives energies only; "
                "on a simulated channel, set link.receiver: complex"
            )
        if self.needs.shaped_beams and not task.shaped_beams:
            return f"it shapes its own beams, and {task.why_codebook_only}"
        unknown = [end for end in (task.ue, task.bs) if end.codebook.array is None]
        if self.needs.weights and unknown and all(end.has_patterns for end in unknown):
            cause = "it needs the beams' weights, which measured patterns do not give"
            return None if self.needs.takes_patterns else cause
        if self.needs.weights and unknown:
            return (
                "it needs the beams' weights, which the scans do not give; "
                "describe them under ue and bs, and set channel.known_beams: true"
            )
        return None
