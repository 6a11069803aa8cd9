"""`scout`: Bayesian search with shaped beams.

Start at `search`, which is the loop of one alignment. The model of a few rays is in `prior` and
`likelihood`, `sampler` draws from its posterior, and `hit_probability` turns those samples into an
answer. `power_map` is the model of many rays. `planner` chooses the next round under either, and
`parameters` holds every tuned number.
"""

from pydantic import Field

from beamscout.agents.base import Agent, Needs
from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.scout.pattern_tables import can_tabulate
from beamscout.core.codebook import FocusedCodebook
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task


class Scout(Agent):
    """Keep a posterior over the channel's rays, and sound the beams that say most about the best
    codebook pair.

    Where the rays are too many, it keeps a map of the pairs' powers instead. The arrays may be
    linear or planar. Given the readings `y`, the answer is the codebook pair `b` with the highest
    probability of a hit,

        P(SNR(b) is within 1 dB of the best pair's SNR | y)

    Choosing each slot for the information that it is expected to give is the Bayesian experimental
    design of Lindley (Annals of Mathematical Statistics 27(4), 1956). The number of slots in each
    round, and when to stop, are chosen for the highest expected effective rate, or for the fewest
    slots that reach `confidence`.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 32}, "budget": {"slots": 20}}
    >>> study = beamscout.run({"agents": ["scout"], "trials": 3, "seed": 1, **link}, workers=1)
    >>> study.trials["confidence"].ge(0.94).tolist()
    [True, True, True]
    """

    confidence: float | None = Field(None, gt=0, lt=1)
    """The probability of a hit at which it stops. By default it maximises the effective rate
    instead, or stops at 0.94 if feedback is free and `budget.rounds` is not set."""
    patience: int | None = Field(None, ge=1)
    """Slots after which it gives up on a link where it has found nothing. By default it grows with
    `confidence`, and is about 300 on the reference link."""
    confirm: bool = True
    """Sound the answer itself before stopping at `confidence`, if a round is left. `false` saves
    about a slot, but the stated confidence is then too high on poorly calibrated arrays."""
    parameters: ScoutParameters = Field(default_factory=ScoutParameters)
    """The parameters of the model and of the algorithm. The defaults are meant for any link."""

    needs = Needs(weights=True, shaped_beams=True)

    def refusal(self, task: Task) -> str | None:
        if reason := super().refusal(task):
            return reason
        for end in (task.ue, task.bs):
            if isinstance(end.codebook, FocusedCodebook):
                return "it models plane waves, so it cannot tell which range of ranges_m is best"
            if not (end.codebook.is_dft or can_tabulate(end.codebook, end.array)):
                return (
                    "it tabulates each beam of a codebook file, and can hold at most 2 million "
                    "beams × elements along an axis"
                )
        return None

    def align(self, task: Task) -> Alignment:
        # Listing the agents and their options must not load Numba.
        from beamscout.agents.scout.search import search

        return search(task, self)
