"""Flat sectors of every width, and the choice of those that cover the most of a map."""

import numpy as np

from beamscout.agents.scout.compiled import f32
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.core.types import Floats, Ints


def sector_levels(read: Measurements) -> tuple[Ints, Floats]:
    """From the widest sectors to the narrowest: the step of width on each axis, and the share of
    that axis which it spans. Both are (levels, 4)."""
    tables, chains = read.tables, read.task.chains
    # Each level narrows the widest axis by half an octave. The BS leads, as it has several chains.
    axes, steps = np.nonzero(np.arange(tables.widest.max()) < tables.widest[:, None])
    order = axes[np.argsort(-steps - np.log2(chains) * (axes > 1), kind="stable")]
    ladder = tables.widest - np.cumsum(np.append(-1, order)[:, None] == np.arange(AXES), axis=0)
    return ladder, np.minimum(tables.widths[np.arange(AXES), ladder] / tables.cells, 1)


def cover(distances: Floats, shares: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """For a sector centred on each of some directions: how much of each direction it covers, and
    how far it is from the other sectors. Both are from 0 to 1.

    `distances` are those directions' `gaps`. Along each axis, a sector spans one of `shares`, and
    fades out over one of `edges`.
    """
    covered = f32(1)
    for distance, share, edge in zip(distances, shares.tolist(), edges.tolist(), strict=True):
        inside = (share / 2 - distance) / edge + 0.5
        covered = covered * np.clip(inside, float(share == 1), min(share / edge, 1))
    shared = covered @ covered
    return covered, (1 - shared / shared.max()) ** 2


def best_sectors(values: Floats, apart: Floats, chains: int) -> tuple[float, int, Ints]:
    """A slot's value, its UE sector and its BS sectors, given the value of each pair of sectors.

    Each UE sector takes its BS sectors greedily. `values` is overwritten.
    """
    picks, found = np.zeros((chains, len(values)), int), np.zeros(len(values))
    for chain in range(chains):
        picks[chain] = values.argmax(axis=1)
        found += values[np.arange(len(values)), picks[chain]]
        values *= apart[picks[chain]]
    best = int(found.argmax())
    return float(found[best]), best, picks[:, best]
