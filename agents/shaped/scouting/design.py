"""A random search for the most informative shaped slot.

Monopulse pairs and sloped beams come out of it; none is written down. In a slot, `j` numbers the
beams, with 0 the UE's, and `a` is the axis within the beam.
"""

import numpy as np
from numpy.random import Generator

from beamscout.agents.shaped.scouting.atlas import AXES, CELLS_PER_BIN, Atlas
from beamscout.agents.shaped.scouting.information import Forecast, Jury, foresee, gap, information
from beamscout.agents.shaped.scouting.kernels import inlined, kernel, pick
from beamscout.agents.shaped.scouting.slots import CENTRE, SHAPE, STEP
from beamscout.agents.shaped.scouting.votes import Rays
from beamscout.core.types import Ints

INVENTED = 0.3
"""The share of the candidates that are new. Each of the rest is a mutation of the best so far."""
FAMILIAR = 0.4
"""The share of inventions whose widths are near the last slot's."""
REAIM, NUDGE_UE, NUDGE_BS, WIDEN_ALL = np.cumsum([0.25, 0.3, 0.33, 0.12])
"""The mutations' shares, accumulated."""
TRIES_INSIDE, INSIDE = 30, 0.6
"""Targets drawn in search of one that lies within so many widths of the UE beam's centre."""
LEAST_BINS, UE_OCTAVES = 0.3, 0.7
"""A new beam spans the gap between two targets and so many bins more; the UE's is this much wider,
and the BS's are an octave narrower than that."""
FAMILIAR_SCATTER, NEW_SCATTER = 1.2, 2.0
"""Of an invention's width, in steps."""
JITTER = 0.3
"""How far a beam's centre strays, in its widths."""
RESIZING, RESHAPING = 0.5, 0.25
"""The chances that a mutation also changes a beam's width, and its shape."""
PITCHES = (0.7, 1.1)
"""A comb's spacing, in widths: beams overlap a little, so that their ratios place a ray."""


@kernel
def search(
    best: Ints,
    trial: Ints,
    last: Ints,
    rays: Rays,
    jury: Jury,
    atlas: Atlas,
    forecast: Forecast,
    candidates: int,
    rng: Generator,
) -> float:
    """Leave the best slot found in `best`, and return its information. `trial` is room to work."""
    most = -np.inf
    for candidate in range(candidates):
        if candidate < INVENTED * candidates:
            _invent(trial, last, rays, jury, atlas, rng)
        else:
            _copy(trial, best)
            _mutate(trial, rays, jury, atlas, rng)
        worth = information(forecast, foresee(trial, rays, jury, atlas, forecast))
        if candidate == 0 or worth > most:
            most = worth
            _copy(best, trial)
    return most


@inlined
def _invent(slot: Ints, last: Ints, rays: Rays, jury: Jury, atlas: Atlas, rng: Generator) -> None:
    """Beams around one member's target, about as wide as the distance to another's."""
    anchor = _any_target(jury, rng)
    other, familiar = _nearby_target(anchor, rays, jury, atlas, rng), rng.random() < FAMILIAR
    for axis in range(AXES):
        j, a = divmod(axis, 2)
        bins = gap(atlas, axis, rays.cells[anchor, axis], rays.cells[other, axis]) / CELLS_PER_BIN
        # The UE's one beam must span both targets; the BS has several to put between them.
        step = last[j, a, STEP] if familiar else 2 * (np.log2(bins + LEAST_BINS) + UE_OCTAVES - j)
        step += (FAMILIAR_SCATTER if familiar else NEW_SCATTER) * rng.standard_normal()
        shape = pick(rng, 2)
        for k in range(j, len(slot) if j else 1):
            _resize(slot, atlas, k, a, step)
            slot[k, a, SHAPE] = shape
    for a in range(2):
        _aim(slot, atlas, 0, a, rays.cells[anchor, a], rng.random() - 0.5)
    if rng.random() < 0.5:
        _comb(slot, atlas, rays.cells[anchor], rng)
    else:
        for j in range(1, len(slot)):
            _aim_inside(slot, rays, jury, atlas, j, rng)


@inlined
def _mutate(slot: Ints, rays: Rays, jury: Jury, atlas: Atlas, rng: Generator) -> None:
    kind, change = rng.random(), 2.0 * pick(rng, 2) - 1
    j = 0 if REAIM <= kind < NUDGE_UE else 1 + pick(rng, len(slot) - 1)
    a = _any_axis(atlas, j, rng)
    if kind < REAIM:
        _aim_inside(slot, rays, jury, atlas, j, rng)
    elif kind < NUDGE_BS:
        _aim(slot, atlas, j, a, slot[j, a, CENTRE], JITTER * rng.standard_normal())
        if rng.random() < RESIZING:
            _resize(slot, atlas, j, a, slot[j, a, STEP] + change * (1 + pick(rng, 2)))
        if rng.random() < RESHAPING:
            slot[j, a, SHAPE] ^= 1
    else:
        for j in range(1, len(slot)):
            _resize(slot, atlas, j, a, slot[j, a, STEP] + change)
        if rng.random() < RESIZING:
            a = _any_axis(atlas, 0, rng)
            _resize(slot, atlas, 0, a, slot[0, a, STEP] - change)


@inlined
def _comb(slot: Ints, atlas: Atlas, cells: Ints, rng: Generator) -> None:
    """Set the BS's beams side by side around a ray: along z, along y, or in a grid."""
    chains, layout = len(slot) - 1, pick(rng, 4) if atlas.cells[2] > 1 else 0
    columns = chains if layout == 0 else 1 if layout == 1 else int(np.sqrt(chains))
    pitch = PITCHES[0] + (PITCHES[1] - PITCHES[0]) * rng.random()
    for a in range(2):
        count = columns if a else -(-chains // columns)
        middle = (count - 1) / 2 + (rng.random() - 0.5) * max(1, count / 2)
        for j in range(1, len(slot)):
            line = (j - 1) % columns if a else (j - 1) // columns
            _aim(slot, atlas, j, a, cells[2 + a], pitch * (line - middle))


@inlined
def _aim_inside(slot: Ints, rays: Rays, jury: Jury, atlas: Atlas, j: int, rng: Generator) -> None:
    """Point a BS beam near some target that the UE's beam lights."""
    target, tries, inside = 0, 0, False
    while not inside and tries < TRIES_INSIDE:
        target, tries, inside = _any_target(jury, rng), tries + 1, True
        for a in range(2):
            distance = gap(atlas, a, rays.cells[target, a], slot[0, a, CENTRE])
            inside &= distance < INSIDE * atlas.widths[a, slot[0, a, STEP]]
    for a in range(2):
        _aim(slot, atlas, j, a, rays.cells[target, 2 + a], JITTER * (2 * rng.random() - 1))


@inlined
def _nearby_target(anchor: int, rays: Rays, jury: Jury, atlas: Atlas, rng: Generator) -> int:
    """The nearest of one to four targets, so that beams suit a cluster as well as the whole."""
    nearest, least = anchor, float(AXES)
    for _ in range(1 + pick(rng, 4)):
        other, distance = _any_target(jury, rng), 0.0
        for axis in range(AXES):
            cells = gap(atlas, axis, rays.cells[anchor, axis], rays.cells[other, axis])
            distance += cells / atlas.cells[axis]
        if distance <= least:
            nearest, least = other, distance
    return nearest


@inlined
def _any_target(jury: Jury, rng: Generator) -> int:
    return jury.targets[pick(rng, len(jury.targets))]


@inlined
def _any_axis(atlas: Atlas, j: int, rng: Generator) -> int:
    return pick(rng, 2) if atlas.cells[2 * (j > 0)] > 1 else 1


@inlined
def _resize(slot: Ints, atlas: Atlas, j: int, a: int, step: float) -> None:
    slot[j, a, STEP] = max(0, min(np.rint(step), atlas.widest[2 * (j > 0) + a]))


@inlined
def _aim(slot: Ints, atlas: Atlas, j: int, a: int, cell: int, widths: float) -> None:
    """Centre a beam some of its `widths` away from a cell."""
    axis = 2 * (j > 0) + a
    centre = cell + widths * atlas.widths[axis, slot[j, a, STEP]]
    slot[j, a, CENTRE] = int(centre) % atlas.cells[axis]


@inlined
def _copy(into: Ints, source: Ints) -> None:
    for j in range(len(into)):
        for a in range(2):
            for field in range(3):
                into[j, a, field] = source[j, a, field]
