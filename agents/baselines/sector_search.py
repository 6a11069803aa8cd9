"""A search from wide beams to narrow ones that follows the strongest few pairs."""

from collections.abc import Sequence
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from beamscout.agents.shaped.sectors import OVERLAP, Level, whole_space
from beamscout.agents.sounding.patterns import raster
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints


class Stage(NamedTuple):
    """One round: the beams that each end sounds, and how many pairs survive it."""

    ue: Level
    bs: Level
    keep: int


def planned_slots(stages: Sequence[Stage], chains: int) -> int:
    """The slots that `descend` needs when the survivors share no beam and sectors nest."""
    slots, survivors, ue_before, bs_before = 0, 1, 1, 1
    for ue, bs, keep in stages:
        slots += survivors * ceil(len(ue) / ue_before) * ceil(len(bs) / bs_before / chains)
        survivors, ue_before, bs_before = min(keep, len(ue) * len(bs)), len(ue), len(bs)
    return slots


def narrowest_scan(task: Task) -> Stage:
    """The narrowest sectors whose every pair the budget can sound, for a search of one round."""
    ends = task.ue.codebook, task.bs.codebook
    ue, bs = (
        [whole_space(end).split(2**n) for n in range(end.size.bit_length() + 1)] for end in ends
    )
    scans = [Stage(*levels, keep=1) for levels in product(ue, bs)]
    return max(
        (scan for scan in scans if planned_slots([scan], task.chains) <= task.budget),
        key=lambda scan: (len(scan.ue) * len(scan.bs), min(len(scan.ue), len(scan.bs))),
    )


def descend(task: Task, stages: Sequence[Stage], overlap: float = OVERLAP) -> Alignment:
    """Sound every pair of the first stage, then the children of each stage's strongest pairs.

    A sector's children are the finer beams with more than the share `overlap` of their width in it.
    If the budget ends first, the answer is the middle of the strongest sectors so far.
    """
    left, stage = task.budget, stages[0]
    ue, bs = raster(len(stage.ue), len(stage.bs), task.chains)
    for finer in [*stages[1:], None]:
        ue, bs = ue[:left], bs[:left]
        rse = yield Probe(stage.ue.beams(ue), stage.bs.beams(bs))
        left -= len(ue)
        pairs, places = np.unique((ue[:, None] * len(stage.bs) + bs).ravel(), return_inverse=True)
        energy = np.bincount(places, rse.ravel()) / np.bincount(places)
        strongest = pairs[np.argsort(-energy, kind="stable")[: stage.keep]]
        ue, bs = np.divmod(strongest, len(stage.bs))
        if finer is None or left == 0:
            break
        ue_distance = finer.ue.distance(stage.ue, ue, overlap)
        ue, bs = _children(ue_distance, finer.bs.distance(stage.bs, bs, overlap), task.chains)
        stage = finer
    return Decision(_middle_beam(stage.ue, ue[0]), _middle_beam(stage.bs, bs[0]))


def into_slots(ranked: Ints, count: int, chains: int) -> Ints:
    """The first `count` beams as (slots, chains). Spare chains take the beams ranked next."""
    chains = min(chains, len(ranked))
    return np.resize(ranked, (max(1, ceil(count / chains)), chains))


def _children(ue_distance: Floats, bs_distance: Floats, chains: int) -> tuple[Ints, Ints]:
    """The slots that cover the surviving pairs with finer beams, the strongest pair's first.

    The distances are from each pair's sector to each finer beam, (pairs, beams).
    """
    # A sparse codebook may leave a sector empty. Its nearest beam then stands in.
    inside = (ue_distance < 1) | (ue_distance == ue_distance.min(axis=1, keepdims=True))
    ue_beams, sweeps = [], []
    for beam in dict.fromkeys(np.nonzero(inside)[1].tolist()):
        distance = bs_distance[inside[:, beam]].min(axis=0)
        ranked = np.argsort(distance, kind="stable")
        sweeps.append(into_slots(ranked, int(np.sum(distance < 1)), chains))
        ue_beams += [beam] * len(sweeps[-1])
    return np.array(ue_beams), np.concatenate(sweeps)


def _middle_beam(level: Level, sector: int) -> int:
    """The codebook beam nearest to the centre of a sector."""
    if level.is_codebook:
        return int(sector)
    return int(level.finest.distance(level, np.array([sector])).argmin())
