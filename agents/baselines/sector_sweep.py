"""Sweep one end at a time, as IEEE 802.11ad and 5G NR do."""

import numpy as np
from pydantic import Field

from beamscout.agents.base import Agent, most_probes
from beamscout.agents.baselines.best_sounded import BestSounded
from beamscout.agents.baselines.sector_search import (
    Stage,
    descend,
    into_slots,
    narrowest_scan,
    planned_slots,
)
from beamscout.agents.shaped.sectors import whole_space
from beamscout.agents.sounding.readings import Readings
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Ints


class SectorSweep(Agent):
    """Sweep one end's beams while the other end holds wide ones, then swap.

    By default this is the sector-level sweep of IEEE 802.11ad: the UE sweeps its whole codebook
    while the BS listens in every direction, then the BS sweeps while the UE holds its best beam.
    With `ue_sectors` it is NR's P1, P2 and P3: wide beams at both ends, then the BS's narrow
    beams, then the UE's. A budget too small for the full sweep also starts from wide UE beams.
    With only two rounds, P2 and P3 are one sweep.

    Where only codebook beams can be sounded, as on measured scans, the BS listens on evenly spread
    codebook beams, and the ends take turns until the best pair stays the same.

    With `U` UE beams, `B` BS beams, `N` RF chains and `k` candidates, the default sweep takes about

        U + k·⌈B/N²⌉

    slots, since each candidate's sector holds `B/N` of the BS's beams.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 64, "rf_chains": 4}, "seed": 1}
    >>> keys = {"trials": 2, "budget": {"slots": 99}, "agents": ["sector_sweep"]}
    >>> beamscout.run(link | keys, workers=1).trials["pilot_slots"].tolist()
    [24, 24]
    """

    ue_sectors: int | None = Field(None, ge=1, le=4096)
    """The number of UE beams in the first sweep. By default it is the whole codebook."""
    bs_sectors: int | None = Field(None, ge=1, le=4096)
    """The number of BS sectors in the first sweep. By default there is one for each chain. A single
    sector is quasi-omnidirectional."""
    candidates: int = Field(2, ge=1, le=256)
    """The number of pairs that each sweep passes on to the next."""

    def align(self, task: Task) -> Alignment:
        arrays = task.ue.codebook.array, task.bs.codebook.array
        if not task.shaped_beams or None in arrays:
            return BestSounded().align(task) if task.rounds == 1 else _take_turns(task)
        if task.rounds == 1:
            return descend(task, [narrowest_scan(task)])
        widest = self.ue_sectors or task.shape[0]
        plans = [
            self._stages(task, widest >> halvings, keep)
            for halvings in range(widest.bit_length())
            for keep in (self.candidates, 1)
        ]
        # All plans within the budget tie, so the first of them wins; failing that, the cheapest.
        return descend(
            task, min(plans, key=lambda p: max(planned_slots(p, task.chains), task.budget))
        )

    def _stages(self, task: Task, ue_sectors: int, keep: int) -> list[Stage]:
        ue = whole_space(task.ue.codebook).split(ue_sectors)
        bs = whole_space(task.bs.codebook).split(self.bs_sectors or task.chains)
        bs_refined = [(ue, bs.finest)] if most_probes(task) > 2 else []
        sweeps = dict.fromkeys([(ue, bs), *bs_refined, (ue.finest, bs.finest)])
        return [Stage(*levels, keep) for levels in sweeps]


def _take_turns(task: Task) -> Alignment:
    """Each end in turn sweeps its codebook against the other's best beam."""
    readings, (ue_beams, bs_beams) = Readings(task.shape), task.shape
    bs_sweep = into_slots(np.arange(bs_beams), bs_beams, task.chains)
    # A short budget is shared between the two ends' sweeps in proportion to their lengths.
    first = max(1, task.budget * ue_beams // (ue_beams + len(bs_sweep)))
    ue = _evenly(ue_beams, first)
    yield from readings.take(Probe(ue, np.tile(_evenly(bs_beams, task.chains), (len(ue), 1))))

    while (left := task.budget - readings.slots) > 0 and readings.probes < most_probes(task):
        best_ue, best_bs = readings.best()
        if (bs := np.flatnonzero(~readings.sounded[best_ue])).size:
            bs = bs[_evenly(len(bs), left * task.chains)]
            sweep = into_slots(bs, len(bs), task.chains)
            probe = Probe(np.full(len(sweep), best_ue), sweep)
        elif (ue := np.flatnonzero(~readings.sounded[:, best_bs])).size:
            ue = ue[_evenly(len(ue), left)]
            nearest = np.argsort(np.abs(np.arange(bs_beams) - best_bs), kind="stable")
            probe = Probe(ue, np.tile(nearest[: task.chains], (len(ue), 1)))
        else:
            break
        yield from readings.take(probe)
    return Decision(*readings.best())


def _evenly(size: int, most: int) -> Ints:
    """The middles of up to `most` equal parts of `range(size)`."""
    count = min(size, most)
    return (2 * np.arange(count) + 1) * size // (2 * count)
