"""The design of the `spread` pattern.

A path raises one row and one column of the RSE matrix, by an amount that falls with the square of
the distance from its peak. Readings that are close along a row or a column therefore carry much the
same information. The design starts from a random pattern, and swaps beams to lower the sum of the
similarities between its readings.

A lattice would spread the readings slightly better. But it splits the beams into groups that share
no reading, and a factorisation cannot relate those groups to one another.
"""

from functools import lru_cache

import numpy as np

from beamscout.agents.compiled import compiled_exactly
from beamscout.core.types import Floats, Ints

WIDEST_REACH = 1024
"""The largest number of matrix entries that count as near one reading."""
MOST_SWEEPS, MOST_WORK = 1500, 250_000_000
"""These bound the design's work, so a very large pattern stays closer to a random one."""
TRY_WORK = 10
"""Trying a swap costs about as much as updating this many entries."""
SWEEP_SCALE, SWEEP_POWER = 1 / 8, -4
"""The number of sweeps is this scale times this power of the density. A dense pattern gains little
from many sweeps, and would turn into a lattice."""
ROUNDING = 1e-6
"""A swap that gains less than this is a tie in single precision."""
GOLDEN = (5**0.5 - 1) / 2
"""The multiples of the golden ratio, modulo 1, are spread most evenly."""


@lru_cache(maxsize=32)
def spread_plan(
    ue_grid: tuple[int, int],
    bs_grid: tuple[int, int],
    slots: int,
    chains: int,
    half_width: float = 0.6,
    neighbours: int = 16,
) -> tuple[Ints, Ints]:
    """The pattern's UE beams, (slots,), and BS beams, (slots, chains).

    They depend on the arguments alone. Two readings that are `half_width` beams apart have a
    similarity of ½. Each reading is compared with about `neighbours` others, whatever the pattern's
    density.
    """
    ue_similarity, bs_similarity = (_similarity(grid, half_width) for grid in (ue_grid, bs_grid))
    rng = np.random.default_rng(0)
    ue = _even_beams(ue_grid, slots)
    rows = ue.repeat(chains)
    columns = _balanced_columns(rows, len(bs_similarity), rng.random(len(rows)))
    if len(rows) < len(bs_similarity):
        # Swaps cannot change which beams are read, which is all that matters in a one-sided sweep.
        columns = _even_beams(bs_grid, len(rows))[columns.argsort().argsort()]
    density = len(rows) / (len(ue_similarity) * len(bs_similarity))
    reach = min(int(neighbours / density), WIDEST_REACH)
    ue_near, bs_near = (
        np.argsort(-t, kind="stable")[:reach] for t in (ue_similarity, bs_similarity)
    )
    weights = np.outer(ue_similarity[ue_near], bs_similarity[bs_near])
    # Entries tied with the weakest stay too, so that the kernel is symmetric.
    down, across = np.nonzero(weights >= np.sort(weights, axis=None)[-min(reach, weights.size)])
    kernel = ue_near[down], bs_near[across], weights[down, across]
    sweeps = int(np.clip(SWEEP_SCALE * density**SWEEP_POWER, 1, MOST_SWEEPS))
    partners = rng.integers(len(rows), size=sweeps)
    _swap_columns(rows, columns, ue_similarity, bs_similarity, *kernel, partners)
    return ue, columns.reshape(slots, chains)


def _even_beams(grid: tuple[int, int], slots: int) -> Ints:
    """Sorted beams, each used as often as any other or once more."""
    each, extra = divmod(slots, grid[0] * grid[1])
    z, y = np.divmod(np.arange(extra) * grid[0] * grid[1] // max(extra, 1), grid[1])
    # Shearing a planar grid keeps evenly spaced beams from lining up in a few of its columns.
    extras = z * grid[1] + (y + (z * GOLDEN * grid[1]).astype(int)) % grid[1]
    return np.sort(np.append(np.arange(grid[0] * grid[1]).repeat(each), extras))


def _similarity(grid: tuple[int, int], half_width: float) -> Floats:
    """The similarity of two beams, by the difference of their indices modulo the codebook's
    size."""
    offsets = np.arange(grid[0] * grid[1])
    offsets = np.minimum(offsets, len(offsets) - offsets)
    z = np.rint(offsets / grid[1])
    return 1 / ((1 + (z / half_width) ** 2) * (1 + ((offsets - z * grid[1]) / half_width) ** 2))


@compiled_exactly
def _balanced_columns(rows: Ints, beams: int, draws: Floats) -> Ints:
    """Give the readings BS beams from successive random permutations, with no repeat in a row."""
    permutation, columns, held = np.arange(beams), np.empty_like(rows), 0
    for n in range(len(rows)):
        held = held + 1 if n and rows[n] == rows[n - 1] else 0
        place = n % beams
        # The beams that this row took from the last permutation now lie at the end of this one.
        pick = place + int(draws[n] * max(beams - max(held, place), 0))
        permutation[place], permutation[pick] = permutation[pick], permutation[place]
        columns[n] = permutation[place]
    return columns


@compiled_exactly
def _swap_columns(
    rows: Ints,
    columns: Ints,
    ue_similarity: Floats,
    bs_similarity: Floats,
    down: Ints,
    across: Ints,
    weights: Floats,
    partners: Ints,
) -> None:
    """Swap two readings' BS beams wherever that lowers the total similarity. Each beam is used as
    often as before."""
    overlap = np.zeros((len(ue_similarity), len(bs_similarity)), np.float32)
    taken = np.zeros(overlap.shape, np.bool_)
    work = len(rows) * len(weights)
    if work > MOST_WORK:
        return
    for n in range(len(rows)):
        taken[rows[n], columns[n]] = True
        _add_kernel(overlap, rows[n], columns[n], down, across, weights, 1.0)
    for partner in partners:
        for n in range(len(rows)):
            work += TRY_WORK
            if work > MOST_WORK:
                return
            # Negative indices wrap around, here and below.
            m = n - partner
            u, i, v, j = rows[n], columns[n], rows[m], columns[m]
            if taken[u, j] or taken[v, i]:
                continue
            change = overlap[u, j] + overlap[v, i] - overlap[u, i] - overlap[v, j]
            change += 2 * (1 - ue_similarity[u - v]) * (1 - bs_similarity[i - j])
            if change < -ROUNDING:
                columns[n], columns[m] = j, i
                for row, column, sign in ((u, i, -1.0), (v, j, -1.0), (u, j, 1.0), (v, i, 1.0)):
                    taken[row, column] = sign > 0
                    _add_kernel(overlap, row, column, down, across, weights, sign)
                work += 4 * len(weights)


@compiled_exactly
def _add_kernel(
    overlap: Floats, row: int, column: int, down: Ints, across: Ints, weights: Floats, sign: float
) -> None:
    for k in range(len(weights)):
        overlap[row - down[k], column - across[k]] += sign * weights[k]
