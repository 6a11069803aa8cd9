"""Slots that look for a ray which no reading has detected yet.

Such a ray could be anywhere, and a few hundred particles describe that too coarsely. So its
posterior is worked out on a grid of directions, for each of a few gains `g`:

    ln posterior = ln prior + g·q − g²·s/2

`q` and `s` are the outputs of the one-path matched filter (see `measurement.matched_filter`),
applied to what the detected rays leave unexplained. A pair of flat sectors that lifts the ray `ψ`
standard deviations above the noise detects it with the probability `1 − exp(−ψ²/noise_sigmas²)`.
Pairs that do so with the small probabilities `p` give about `Σ p·(1 − ln p)` nats.
"""

from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter

import numpy as np

from beamscout.agents.measurement.matched_filter import matched_filter
from beamscout.agents.scout.compiled import f32
from beamscout.agents.scout.likelihood import AMPLITUDE, EXPLAINED, PRECISION
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.pattern_tables import gaps
from beamscout.agents.scout.planner.sectors import best_sectors, cover, sector_levels
from beamscout.agents.scout.slots import Slots, flat_slot
from beamscout.core.types import Floats

SAMPLES = 4
"""The gains that stand for the ray's, and the cells that stand for a point along each axis."""


def scan_slots(read: Measurements, gains: Floats, share: float) -> Iterator[tuple[float, Slots]]:
    """Endless slots, each with the information that it adds to those before it, for a ray that has
    one of these gains and is there with the probability `share`."""
    task, tables, parameters = read.task, read.tables, read.parameters
    # The gains lean towards strong rays, which take few slots to find.
    gains = np.sort(gains)[(np.sqrt((np.arange(SAMPLES) + 0.5) / SAMPLES) * len(gains)).astype(int)]
    maps, points = share * _posterior(read, gains), tables.points
    ladder, shares = sector_levels(read)
    pair_gains = 1 / shares.prod(axis=1)
    sigmas = np.sqrt(task.subcarriers) * (np.sqrt(2 * np.outer(pair_gains, gains) + 1) - 1)
    detection = -np.expm1(-((sigmas / parameters.noise_sigmas) ** 2), dtype=f32)
    # This level suits a uniform posterior. A peaked one calls for narrower sectors.
    middle = int(np.argmax(detection.sum(axis=1) / np.maximum(pair_gains, task.chains)))
    while True:
        options = []
        for level in {min(middle + up, len(ladder) - 1) for up in parameters.scan_levels}:
            ue, _ = _cover(*points[:2], *shares[level, :2])
            bs, apart = _cover(*points[2:], *shares[level, 2:])
            chances = ue @ np.einsum("g,gub->ub", detection[level], maps) @ bs + 1e-12
            options.append((*best_sectors(chances, apart, task.chains), level, ue, bs))
        chance, at_ue, at_bs, level, ue, bs = max(options, key=itemgetter(0))
        lines = *divmod(at_ue, points[1]), *np.divmod(at_bs, points[3])
        axes = zip(lines, tables.cells / points, strict=True)
        centres = [(line + task.rng.random()) * cells for line, cells in axes]
        yield chance * (1 - np.log(chance / task.chains)), flat_slot(task, ladder[level], centres)
        maps *= 1 - detection[level, :, None, None] * np.outer(ue[at_ue], bs[at_bs].max(axis=0))


def _posterior(read: Measurements, gains: Floats) -> Floats:
    """The ray's posterior, (gains, UE points, BS points)."""
    tables, shape, means = read.tables, (read.slots, read.task.chains), []
    for first, cells, points in zip(read.first_row, tables.cells, tables.points, strict=False):
        # A point's gain is the mean over some of its cells, evenly spaced.
        rows = first + (2 * np.arange(SAMPLES * points) + 1) * cells // (2 * SAMPLES * points)
        means.append(read.gains[rows, : read.count].reshape(points, SAMPLES, *shape).mean(axis=1))
    ue = np.einsum("zs,ys->szy", means[0][..., 0], means[1][..., 0]).reshape(read.slots, -1)
    bs = np.einsum("zsc,ysc->sczy", *means[2:]).reshape(*shape, -1)
    fields = read.fields[:, : read.count].reshape(-1, *shape)
    energies = 1 + fields[EXPLAINED]
    # The second term is the least fading that the detected rays could have.
    variance = 4 * energies / fields[PRECISION] + fields[EXPLAINED] ** 2 / read.task.subcarriers
    q, s = matched_filter(ue, bs, 1 / variance, fields[AMPLITUDE] ** 2 - energies)
    logs = gains[:, None, None] * (q - gains[:, None, None] / 2 * s)
    maps = np.exp(np.maximum(logs - logs.max(axis=(1, 2), keepdims=True), -30)) * tables.point_prior
    return maps / (len(gains) * maps.sum(axis=(1, 2), keepdims=True))


@lru_cache(maxsize=256)
def _cover(rows: int, columns: int, height: float, width: float) -> tuple[Floats, Floats]:
    """`cover` on one end's grid of points."""
    places = np.indices((rows, columns)).reshape(2, -1) / [[rows], [columns]]
    return cover(gaps(places), np.array([height, width]), 1 / np.array([rows, columns]))
