"""A site's sweeps as what a probe would read of them, and as labels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from beamscout.agents.learners.trained.denoising import denoised
from beamscout.agents.learners.trained.scaling import (
    FAINTEST_SHARE,
    context_scale,
    levels_of,
    log_shares,
    scaled_context,
    site_floor,
)
from beamscout.core.report import Report
from beamscout.core.types import Floats, Ints

SHARPNESS = 8
"""A beam's label goes as its energy to this power, so one that just hits gets 16% of the best's."""
NATS_PER_DB = math.log(10) / 10


class Links(NamedTuple):
    """Some sweeps, each shifted along the UE's beams and along the BS's."""

    sweeps: Ints
    shifts: Ints
    """(2, links, 1)."""


class Examples:
    """A site's sweeps, to draw training links from.

    Some are shifted along each end's beams, to stand for links that the sweeps never showed. Their
    share is `pairs / (pairs + sweeps)`, as if there were one shifted sweep for each pair. A shift
    is typically one beam, with a heavy tail.

    Sweeps that came in reports are cleaned of the error, and each reading then gets a new one.
    """

    def __init__(
        self,
        rse: Floats,
        context: Floats | None,
        report: Report | None = None,
        floor: float | None = None,
    ) -> None:
        self.floor, self.report = floor or site_floor(rse), report
        self.levels, self.shape = levels_of(rse, self.floor), (rse.shape[1], rse.shape[2])
        self.error = report.deviation_db * NATS_PER_DB if report else 0.0
        """The deviation of a level in a report."""
        if self.error:
            self.levels = denoised(self.levels, self.error)
        labels = (np.exp(log_labels(self.levels.max(axis=other))) for other in (2, 1))
        self._labels = [sliding_window_view(np.tile(end, 2), end.shape[1], 1) for end in labels]
        """Each end's, as (sweeps, shift, beams)."""
        self.context_scale = context_scale(context)
        self.contexts = scaled_context(context, self.context_scale, (len(rse),))

    def __len__(self) -> int:
        return len(self.levels)

    def drawn(self, count: int, rng: np.random.Generator) -> Links:
        sweeps, *beams = self.levels.shape
        chosen = rng.integers(sweeps, size=count)
        shifted = rng.random((count, 1)) * (sweeps + math.prod(beams)) > sweeps
        shifts = shifted * rng.standard_cauchy((2, count, 1)).clip(-1e6, 1e6)
        return Links(chosen, shifts.round().astype(int))

    def first(self, count: int) -> Links:
        """Up to `count` sweeps from all through the site, each once and as it is."""
        chosen = np.linspace(0, len(self) - 1, min(count, len(self))).round().astype(int)
        return Links(chosen, np.zeros((2, len(chosen), 1), int))

    def read(self, links: Links, pairs: Ints, rng: np.random.Generator) -> Floats:
        """One probe's levels, (links, readings). `pairs` are flat indices, for all or for each."""
        rows, columns = self.shape
        ue, bs = (pairs // columns + links.shifts[0]) % rows, (pairs + links.shifts[1]) % columns
        levels = self.levels[links.sweeps[:, None], ue, bs]
        if not self.report:
            return levels
        return levels_of(as_reported(self.floor * np.exp(levels), self.report, rng), self.floor)

    def labels(self, links: Links) -> Floats:
        """(links, UE beams + BS beams)."""
        ends = zip(self._labels, links.shifts[..., 0], strict=True)
        return np.hstack([end[links.sweeps, shift % end.shape[2]] for end, shift in ends])


def as_reported(rse: Floats, report: Report, rng: np.random.Generator) -> Floats:
    """What a UE that measures with the report's error sends of each row, as an agent gets it."""
    error = np.exp(report.error_db * NATS_PER_DB * rng.standard_normal(rse.shape, np.float32))
    return np.nan_to_num(report.of(rse * error))


def log_labels(levels: Floats) -> Floats:
    """The logarithms of soft labels, which sum to 1 along the last axis, from log energies."""
    return log_shares(SHARPNESS * levels).clip(FAINTEST_SHARE)
