"""A random search for the shaped slot with the most information about the answer.

The search finds monopulse pairs and sloped beams by itself; none is written into it. A *target* is
the ray that gives one of the subsample's members its best pair.
"""

from typing import NamedTuple

import numpy as np

from beamscout.agents.scout import compiled
from beamscout.agents.scout.compiled import copy, f32, gauss, inlined, kernel, log, pick, uniform
from beamscout.agents.scout.likelihood import errors
from beamscout.agents.scout.pattern_tables import AXES, CELLS_PER_BIN, PatternTables
from beamscout.agents.scout.planner.information import Forecast, information
from beamscout.agents.scout.prior import COHERENCE, PATTERN_ERROR
from beamscout.agents.scout.slots import CENTRE, SHAPE, STEP
from beamscout.core.types import Floats, Ints


class Search(NamedTuple):
    """The members' channels, and the search's settings. The last five are `ScoutParameters`."""

    gains: Floats
    """The gains of the detected rays, the strongest first, and 0 for the rest: (rays, members)."""
    cells: Ints
    """(members, rays, 4)."""
    nuisance: Floats
    """(NUISANCES, members)."""
    targets: Ints
    """The targets' cells, (targets, 4)."""
    highest: Floats
    """Working space, for each member's highest SNR in the slot."""
    random: Ints
    thermal: float
    """The variance that noise gives an amplitude, which is `1/(2K)`."""
    candidates: float
    fresh_share: float
    jitter: float
    model_error: float
    kernel_width: float


@kernel
def optimise(slots: Ints, search: Search, tables: PatternTables, out: Forecast) -> float:
    """Put the best slot found in `slots[0]` and its readings in `out`, and return `information`.

    `slots[1]` is working space. Some candidates are drawn afresh, and the rest vary the best.
    """
    best, trial, most, nats = slots[0], slots[1], -np.inf, f32(0)
    for candidate in range(int(search.candidates) + 1):
        copy(trial.reshape(-1), best.reshape(-1))
        if candidate < search.candidates:
            _vary(trial, candidate < search.fresh_share * search.candidates, search, tables)
        _predict(trial, search, tables, out)
        nats = information(out)
        if nats > most:
            most = nats
            copy(best.reshape(-1), trial.reshape(-1))
    return nats


@inlined
def _gap(cells: int, one: int, other: int) -> float:
    """The distance between two of an axis's cells, the short way round."""
    return f32(min(abs(one - other), cells - abs(one - other)))


@inlined
def _vary(slot: Ints, is_fresh: bool, search: Search, tables: PatternTables) -> None:
    """Set the beams side by side around a target, or else make one change to the slot: resize one
    axis's beams, shift one beam along one axis, or turn one BS beam to a target."""
    targets, random, cells, chains = search.targets, search.random, tables.cells, len(slot[0]) - 2
    target, other = targets[pick(random, len(targets))], targets[pick(random, len(targets))]
    kind, beam, chosen = uniform(random), pick(random, chains), int(uniform(random) * AXES)
    chosen |= cells[chosen] == 1
    columns = 1 + beam if cells[2] > 1 else chains
    for axis in range(AXES):
        row, beams = slot[axis], chains if axis > 1 else 1
        if is_fresh or (axis == chosen and kind < 0.25):
            # Together, an end's beams span about twice the gap between two targets.
            bins = (2 * _gap(cells[axis], target[axis], other[axis]) + 1) / CELLS_PER_BIN
            step = log(f32(bins**2 / beams)) / np.log(2) if is_fresh else row[STEP]
            step = np.rint(step + 4 * uniform(random) - 2)
            row[STEP] = max(min(step, tables.widest[axis]), 0)
            row[SHAPE] = uniform(random) < 0.5
        width, offset = tables.widths[axis, row[STEP]], uniform(random) - 0.5
        count = 1 if axis < 2 else columns if axis == 3 else (chains - 1) // columns + 1
        for j in range(beams):
            centre, shift = row[CENTRE + j] + 0.0, search.jitter * width * gauss(random)
            if is_fresh:
                line = (j % columns if axis == 3 else j // columns) - (count - 1) / 2
                centre = target[axis] + width * (line + offset * max(count / 2, 1.0))
            elif kind > 0.75:
                centre = target[axis] + shift if axis > 1 and j == beam else centre
            elif axis == chosen and j == beam % beams:
                centre += shift
            row[CENTRE + j] = int(np.rint(centre)) % cells[axis]


@inlined
def _predict(slot: Ints, search: Search, tables: PatternTables, out: Forecast) -> None:
    """Fill in what the members would read in a slot."""
    gains, cells, highest, starts = tables.gains, search.cells, search.highest, tables.shaped_starts
    ue_z, ue_y = (0, slot[0, SHAPE], slot[0, STEP]), (1, slot[1, SHAPE], slot[1, STEP])
    bs_z, bs_y = (2, slot[2, SHAPE], slot[2, STEP]), (3, slot[3, SHAPE], slot[3, STEP])
    a, b = starts[ue_z] - slot[0, CENTRE], starts[ue_y] - slot[1, CENTRE]
    c, d, snr, squares = starts[bs_z], starts[bs_y], out.amplitudes, out.precisions
    for i in range(len(cells)):
        highest[i] = 0
        for j in range(len(snr)):
            snr[j, i] = squares[j, i] = 0
        for r in range(len(search.gains)):
            sent = search.gains[r, i] * gains[np.uint64(a + cells[i, r, 0])]
            sent *= gains[np.uint64(b + cells[i, r, 1])]
            for j in range(len(snr) if sent > 0 else 0):
                part = sent * gains[np.uint64(c - slot[2, CENTRE + j] + cells[i, r, 2])]
                part *= gains[np.uint64(d - slot[3, CENTRE + j] + cells[i, r, 3])]
                snr[j, i], squares[j, i] = snr[j, i] + part, squares[j, i] + part * part
                highest[i] = max(highest[i], snr[j, i])

    peaks = tables.peaks[ue_z] * tables.peaks[ue_y], tables.peaks[bs_z] * tables.peaks[bs_y]
    for j in range(len(snr)):
        # Beams share noise by `|wᴴw'|²`, which is taken as if their patterns were rectangles.
        overlap, own, fading = f32(0), snr[j], search.nuisance[COHERENCE]
        for k in range(len(snr)):
            shared = f32(1)
            for axis in range(2, AXES):
                gap = _gap(tables.cells[axis], slot[axis, CENTRE + j], slot[axis, CENTRE + k])
                shared *= max(f32(1) - gap / tables.widths[axis, slot[axis, STEP]], f32(0))
            overlap += shared * shared
        for i in range(len(own)):
            misfit, leakage = errors(own[i], highest[i], search.gains[0, i], peaks[0], peaks[1])
            variance = compiled.amplitude_variance(own[i], squares[j, i], fading[i], f32(0), f32(1))
            variance += search.model_error**2 * misfit + search.nuisance[PATTERN_ERROR, i] * leakage
            squares[j, i] = f32(1) / ((variance + search.thermal) * overlap * search.kernel_width)
            own[i] = np.sqrt(own[i] + f32(0.5))
