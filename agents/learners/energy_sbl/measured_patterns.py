"""Cells of directions for beams that are known by their measured patterns.

Such beams may look behind the panel, so directions are counted in angle, and not in cosines. A bin
is about a beamwidth, and the bins cover the angles that were measured.
"""

from functools import lru_cache

import numpy as np

from beamscout.agents.learners.energy_sbl.beam_patterns import BeamPatterns
from beamscout.agents.measurement.dirichlet import NULL_DEPTH
from beamscout.agents.measurement.noise import QUANTILES
from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.core.types import Floats

FEWEST_BINS = 8
"""Along an axis that was measured, however wide the beams are."""
HIGHEST_FLOOR = 0.5
"""As a share of the peak, so that a beam with no nulls keeps some gain."""
POINTS_PER_BIN = 4
"""A beam's mean gain in a bin is taken from this many directions along each axis."""


class MeasuredPatterns(BeamPatterns):
    codebook: PatternCodebook

    def __init__(self, codebook: PatternCodebook, noise_is_known: bool) -> None:
        self.codebook, self._floor = codebook, 0.0
        if not noise_is_known:
            # The weakest readings then count as noise, so the weakest gains must not count again.
            weakest = np.quantile(codebook.gains, QUANTILES[0]) / codebook.full_gain
            self._floor = min(float(weakest), HIGHEST_FLOOR)
        axes = codebook.zeniths_deg, codebook.azimuths_deg
        self.bins = self.elements = np.array([_bins(codebook, axis) for axis in (0, 1)])
        self.planar = len(axes[0]) > 1
        self._width_deg = np.array([np.ptp(angles) for angles in axes]) / self.bins
        self._first_deg = np.array([angles[0] for angles in axes]) + self._width_deg / 2
        centres = np.argwhere(np.ones(self.bins)).astype(float)
        zeniths = np.radians(self._angles(centres.T)[0])
        self._set_prior(centres, np.sin(zeniths) if self.planar else np.ones(len(centres)))

    def gains(self, directions: Floats, beams: list[int] | None = None) -> Floats:
        zenith, azimuth = self._angles(directions)
        gains = self.codebook.gain(azimuth, zenith, beams) / self.codebook.full_gain
        return (np.maximum(gains - self._floor, 0) + NULL_DEPTH).astype(np.float32)

    def _angles(self, directions: Floats) -> Floats:
        within = directions.clip(-0.5, self.bins[:, None] - 0.5)
        return self._first_deg[:, None] + within * self._width_deg[:, None]

    def _mean_gains(self, beam: int) -> Floats:
        steps = (np.arange(POINTS_PER_BIN) + 0.5) / POINTS_PER_BIN - 0.5
        offsets = np.reshape(np.meshgrid(steps if self.planar else 0, steps), (2, 1, -1))
        directions = (self._squares[:, :2].T[..., None] + offsets).reshape(2, -1)
        return self.gains(directions, [beam]).reshape(len(self._squares), -1).mean(1, float)


measured_patterns_of = lru_cache(maxsize=8)(MeasuredPatterns)
"""A codebook's patterns, kept from trial to trial."""


def _bins(codebook: PatternCodebook, axis: int) -> int:
    """The span of the zeniths (0) or the azimuths (1), over the beams' median half-power width."""
    angles = (codebook.zeniths_deg, codebook.azimuths_deg)[axis]
    if len(angles) == 1:
        return 1
    widths = []
    for cut in codebook.gains.max(axis=2 - axis):
        peak, weak = cut.argmax(), np.flatnonzero(cut < cut.max() / 2)
        before, after = (
            weak[weak < peak].max(initial=0),
            weak[weak > peak].min(initial=len(cut) - 1),
        )
        widths.append(angles[after] - angles[before])
    return max(FEWEST_BINS, round(np.ptp(angles) / np.median(widths)))
