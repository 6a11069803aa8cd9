"""The posterior's inner loops, compiled."""

import math

import numpy as np

from beamscout.agents.compiled import compiled
from beamscout.core.types import Floats, Ints

Components = tuple[Floats, Ints, Ints, Ints]
"""`table`, `starts`, `layouts` and `places`. Component `c` has its row for `pair` at
`table[starts[c] + places[layouts[c], pair]]`: the pair's mean, its own variance and its factors."""
State = tuple[Floats, Floats, Floats, Floats]
"""`centres`, `roots`, `misfits` and `log_variances`. Given the readings, component `c`'s factor
coefficients have the mean `centres[c]` and the covariance `roots[c].T @ roots[c]`. The other two
are `q` and `log|Σ|` of `Posterior`."""


@compiled
def condition(
    components: Components, state: State, live: Ints, pairs: Ints, levels: Floats
) -> None:
    """Give readings to the `live` components, by Potter's square-root form of Kalman's update."""
    table, starts, layouts, places = components
    centres, roots, misfits, log_variances = state
    rank = centres.shape[1]
    spread, gain = np.empty(rank, np.float32), np.empty(rank, np.float32)
    for c in live:
        for n in range(len(pairs)):
            row = starts[c] + places[layouts[c], pairs[n]]
            error, own = levels[n] - table[row, 0], table[row, 1]
            variance = own
            gain[:] = 0
            for i in range(rank):
                error -= table[row, 2 + i] * centres[c, i]
                total = np.float32(0)
                for j in range(rank):
                    total += roots[c, i, j] * table[row, 2 + j]
                spread[i] = total
                variance += total * total
                for j in range(rank):
                    gain[j] += total * roots[c, i, j]
            shrink = np.float32(1 / (variance + math.sqrt(variance * own)))
            for i in range(rank):
                centres[c, i] += gain[i] * error / variance
                step = shrink * spread[i]
                for j in range(rank):
                    roots[c, i, j] -= step * gain[j]
            misfits[c] += error * error / variance
            log_variances[c] += math.log(variance)


@compiled
def draw_maps(
    components: Components, state: State, chosen: Ints, scales: Floats, pool: Floats, firsts: Ints
) -> Floats:
    """A map from each `chosen` component, (draws, pairs), at `scales` times its deviation.

    Draw `n` takes its standard normal numbers from `pool`, from `firsts[n]` on.
    """
    table, starts, layouts, places = components
    centres, roots, _, _ = state
    rank, size = centres.shape[1], places.shape[1]
    maps, coefficients = np.empty((len(chosen), size), np.float32), np.empty(rank, np.float32)
    for n, c in enumerate(chosen):
        noise, scale = pool[firsts[n] :], np.float32(scales[n])
        for j in range(rank):
            coefficients[j] = centres[c, j]
        for i in range(rank):
            step = scale * noise[size + i]
            for j in range(rank):
                coefficients[j] += step * roots[c, i, j]
        rows, place = table[starts[c] :], places[layouts[c]]
        for pair in range(size):
            row = np.uint64(place[pair])
            level = rows[row, 0] + scale * np.sqrt(rows[row, 1]) * noise[pair]
            for j in range(rank):
                level += rows[row, 2 + j] * coefficients[j]
            maps[n, pair] = level
    return maps


@compiled
def add_hidden_lobes(
    maps: Floats,
    pairs: Ints,
    levels: Floats,
    shape: Floats,
    offsets: Ints,
    places: Floats,
    taller: Floats,
    edges: Floats,
) -> None:
    """Give some maps a second, taller lobe, in a place where no reading would have shown it.

    Each map takes the first of its tries that the readings allow, which is rejection sampling. The
    last three arrays are (maps, tries). A try has a uniform number for its place, and a height as
    a multiple of the map's, where 1 is no lobe. It ends where its `shape` falls to its edge.
    """
    for n in range(len(maps)):
        for attempt in range(taller.shape[1]):
            if taller[n, attempt] <= 1:
                break
            start = offsets[-1] - offsets[int(places[n, attempt] * len(offsets))]
            floor, edge = maps[n].mean(), edges[n, attempt]
            height = (maps[n].max() - floor) * taller[n, attempt]
            is_hidden = True
            for i in range(len(pairs)):
                share = shape[start + offsets[pairs[i]]]
                if share > edge and floor + height * share > levels[i]:
                    is_hidden = False
                    break
            if is_hidden:
                for pair in range(len(offsets)):
                    share = shape[start + offsets[pair]]
                    if share > edge:
                        maps[n, pair] = max(maps[n, pair], floor + height * share)
                break
