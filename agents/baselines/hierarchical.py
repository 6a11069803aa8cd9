"""Hierarchical search: wide beams first, then narrower ones inside the strongest."""

from math import ceil, log2

from pydantic import Field

from beamscout.agents.base import Agent, Needs, most_probes
from beamscout.agents.baselines.sector_search import Stage, descend, narrowest_scan, planned_slots
from beamscout.agents.shaped.sectors import OVERLAP, Level, whole_space
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task


class Hierarchical(Agent):
    """Scan pairs of wide sectors, then split the strongest few until both ends are codebook beams.

    This is the multi-resolution search of Alkhateeb, El Ayach, Leus and Heath (IEEE JSTSP 8(5),
    2014), with constant-modulus sectors and several survivors. Each round halves the UE's sector
    and splits the BS's among its chains, unless fewer rounds call for wider splits. Where the
    budget is too small, it keeps fewer pairs, and then starts from wider sectors.

    With `N` RF chains, `U_r` UE beams and `B_r` BS beams in round `r`, and `k_r` pairs surviving
    that round, a search takes about

        U_1·⌈B_1/N⌉ + Σ_r k_r·⌈U_(r+1)/U_r⌉·⌈B_(r+1)/(B_r·N)⌉

    slots. Here that is 4, and then 2 in each of three more rounds:

    >>> import beamscout
    >>> link = {"ue": {"antennas": 32}, "bs": {"antennas": 256}, "trials": 2, "seed": 1}
    >>> options = {"ue_sectors": 4, "bs_sectors": 4, "keep_first": 1, "keep": 1}
    >>> study = beamscout.run({"agents": [{"agent": "hierarchical", **options}], **link}, workers=1)
    >>> study.trials["pilot_slots"].tolist()
    [10, 10]
    """

    ue_sectors: int = Field(16, ge=1, le=4096)
    """UE sectors in the first scan. Narrower ones cost more slots and reach weaker links."""
    bs_sectors: int = Field(8, ge=1, le=4096)
    """BS sectors in the first scan."""
    keep_first: int = Field(4, ge=1, le=256)
    """Pairs that survive the first scan, which has the least gain and so errs most."""
    keep: int = Field(2, ge=1, le=256)
    """Pairs that survive each later round."""
    sift: bool = False
    """Split only the BS's sector in the second round, so that each survivor costs one slot."""
    rounds: int | None = Field(None, ge=2, le=32)
    """The most rounds of feedback, within `budget.rounds`. By default, the number that costs the
    fewest slots in all."""
    overlap: float = Field(OVERLAP, ge=0.01, le=0.45)
    """A narrower beam is sounded if more than this share of its width lies in a surviving sector.
    Lower values sound more beams at the edges, where sectors do not divide the codebook evenly."""

    needs = Needs(weights=True, shaped_beams=True)

    def align(self, task: Task) -> Alignment:
        if task.rounds == 1:
            return descend(task, [narrowest_scan(task)])
        search = self
        while planned_slots(stages := search._stages(task), task.chains) > task.budget:
            if (cheaper := search._cheaper(task.chains)) is None:
                break
            search = cheaper
        return descend(task, stages, self.overlap)

    def _stages(self, task: Task) -> list[Stage]:
        first = Stage(
            whole_space(task.ue.codebook).split(self.ue_sectors),
            whole_space(task.bs.codebook).split(self.bs_sectors),
            self.keep_first,
        )
        if self.rounds is not None:
            return self._narrowing(first, int(min(self.rounds, most_probes(task))), task.chains)
        # Most rounds first, so that a tie goes to the plan whose beams gain soonest.
        most = int(min(1 + self.sift + max(1, ceil(log2(max(task.shape)))), most_probes(task)))
        plans = [self._narrowing(first, n, task.chains) for n in range(most, 1, -1)]
        return min(
            plans, key=lambda p: planned_slots(p, task.chains) + task.feedback_slots * len(p)
        )

    def _narrowing(self, first: Stage, rounds: int, chains: int) -> list[Stage]:
        stages, (ue, bs, _) = [first], first
        while not (ue.is_codebook and bs.is_codebook):
            left = rounds - len(stages)
            if self.sift and len(stages) == 1 and left > 1:
                bs = bs.split(max(2, chains))
            elif left == 1:
                ue, bs = ue.finest, bs.finest
            else:
                ue, bs = ue.split(_parts(ue, left)), bs.split(max(_parts(bs, left), chains))
            stages.append(Stage(ue, bs, self.keep))
        return stages

    def _cheaper(self, chains: int) -> "Hierarchical | None":
        """The search with one option halved, or `None` if none can be."""
        if self.keep > 1:
            option = "keep"
        elif self.keep_first > 1:
            option = "keep_first"
        elif self.ue_sectors > 2 or self.bs_sectors > max(chains, 2):
            ue_is_finer = self.ue_sectors > 2 and self.ue_sectors * chains >= self.bs_sectors
            option = "ue_sectors" if ue_is_finer else "bs_sectors"
        else:
            return None
        return self.model_copy(update={option: ceil(getattr(self, option) / 2)})


def _parts(level: Level, rounds: int) -> int:
    """The least power of two whose splits reach the codebook in so many rounds."""
    return 2 ** max(1, ceil(log2(len(level.finest) / len(level)) / rounds))
