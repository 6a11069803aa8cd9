"""Slots that narrow down the parts of a `PowerMap` in which the best pair may lie."""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from beamscout.agents.scout.compiled import f32
from beamscout.agents.scout.pattern_tables import CELLS_PER_BIN, gaps
from beamscout.agents.scout.planner.sectors import best_sectors, cover, sector_levels
from beamscout.agents.scout.power_map import PowerMap
from beamscout.agents.scout.slots import Slots, direct_slot, flat_slot

MOST_BEAMS = 96
"""A limit on the time: a round is planned over this many of each end's weightiest beams."""


def narrowing_slots(
    power: PowerMap, most_pairs: float, enough: float
) -> Iterator[tuple[float, Slots]]:
    """Slots, each with the share of the map's weighted variance that it removes, until only the
    share `enough` is left.

    A sector over `n` pairs leaves them the variance of pairs that are among `n`, and a codebook
    pair leaves itself none. Sectors of `most_pairs`, and of a half and a quarter of that, compete
    with the codebook pairs.
    """
    read = power.measurements
    task, tables = read.task, read.tables
    ue_beams, bs_beams = (np.argsort(-power.weights.sum(axis=a))[:MOST_BEAMS] for a in (1, 0))
    weights, variance = (x[np.ix_(ue_beams, bs_beams)] for x in (power.weights, power.variance))
    ue_centres, bs_centres = tables.centres[:2, ue_beams], tables.centres[2:, bs_beams]
    ue_gaps = gaps(ue_centres / tables.cells[:2, None])
    bs_gaps = gaps(bs_centres / tables.cells[2:, None])
    (ladder, shares), bins = sector_levels(read), np.minimum(CELLS_PER_BIN / tables.cells, 1)
    sizes, covers = (shares / bins).prod(axis=1), {}
    for level in {int(np.argmax(sizes <= max(most_pairs / n, 1))) for n in (1, 2, 4, np.inf)}:
        ue, _ = cover(ue_gaps, shares[level, :2], bins[:2])
        bs, apart = cover(bs_gaps, shares[level, 2:], bins[2:])
        left = read.parameters.map_variance * np.log1p(sizes[level]) * (sizes[level] > 1)
        covers[level] = ue**2, bs**2, apart, f32(left)

    total = (weights * variance).sum()
    while (weights * variance).sum() >= enough * total:
        options = []
        for level, (ue, bs, apart, left) in covers.items():
            values = ue @ (weights * np.maximum(variance - left, 0)) @ bs + 1e-20
            options.append((*best_sectors(values, apart, task.chains), level))
        removed, at_ue, at_bs, level = max(options, key=itemgetter(0))
        if sizes[level] > 1:
            slot = flat_slot(task, ladder[level], [*ue_centres[:, at_ue], *bs_centres[:, at_bs]])
        else:
            slot = direct_slot(task, ue_beams[at_ue] * task.shape[1] + bs_beams[at_bs])
        yield removed / total, slot
        ue, bs, _, left = covers[level]
        variance -= np.outer(ue[at_ue], bs[at_bs].max(axis=0)) * np.maximum(variance - left, 0)
