"""What passes between an agent and the link."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from beamscout.core.task import Task
from beamscout.core.types import Array


@dataclass(frozen=True)
class Probe:
    """Some slots to sound. The agent gets back their RSEs, with shape (slots, chains).

    A pair that a measured scan lacks reads NaN. A reading that a report leaves out is 0.
    """

    ue: ArrayLike
    """Codebook indices, (slots,), or unit-norm weights, (slots, elements)."""
    bs: ArrayLike
    """Codebook indices, (slots, chains), or unit-norm weights, (slots, chains, elements)."""
    samples: bool = False
    """Ask for complex samples, (slots, chains, subcarriers), in place of their energies."""


@dataclass(frozen=True)
class Decision:
    """The chosen pair, as codebook indices."""

    ue: Any
    bs: Any
    predicted: ArrayLike | None = None
    """The model's mean RSE of every pair, sounded or not, noise included: (UE beams, BS beams)."""
    confidence: float | None = None
    """The agent's own estimate of the chance that this is a hit."""
    scores: ArrayLike | None = None
    """Ranks all pairs, without claiming to predict their energies: (UE beams, BS beams)."""


Alignment: TypeAlias = Generator[Probe, Array, Decision]


class Aligner(Protocol):
    """All that an agent has to be."""

    def align(self, task: Task) -> Alignment: ...


def is_exhaustive(agent: Aligner) -> bool:
    """Whether the agent says that it sounds every pair, as the reference for the others."""
    return bool(getattr(agent, "is_exhaustive", False))
