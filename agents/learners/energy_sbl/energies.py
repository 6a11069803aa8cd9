"""The readings as SNRs, and the variances with which a sum of paths is expected to match them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from beamscout.agents.learners.energy_sbl.beam_patterns import BeamPatterns, Cells, patterns_of
from beamscout.agents.learners.energy_sbl.measured_patterns import measured_patterns_of
from beamscout.agents.measurement.matched_filter import codebook_matched_filter
from beamscout.agents.measurement.noise import Noise, reading_variance
from beamscout.core.codebook import Codebook
from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.core.types import Bools, Floats, Ints

DYNAMIC_RANGE = 1e7
"""The noise counts as at least the strongest reading divided by this, so that sums fit in single
precision."""
FEWEST_BINS = 9
"""A search covers at least this many bins: a planar beam's own, and those around it."""
LEAST_NORM = np.float32(1e-30)
"""This is added to `s`, which is a divisor and rounds to zero where no sounded pair has any
gain."""


@dataclass(frozen=True)
class Tolerance:
    """The errors of modelling energies as a sum over paths. All are relative."""

    misfit: float
    """The standard deviation of any reading about its model, beside noise."""
    others: float
    """The standard deviation of the part that other paths are said to explain."""
    interference: float
    """Two paths' cross term has this variance times the product of their SNRs, in a wide band."""


@dataclass(frozen=True, eq=False)
class Energies:
    """What `n` codebook pairs read."""

    ue_patterns: BeamPatterns
    bs_patterns: BeamPatterns
    ue: Ints
    bs: Ints
    snr: Floats
    """`(RSE − noise.power) / unit`, which noise can make negative: (n,)."""
    noise: Noise
    unit: float
    """The noise power, unless that is past the dynamic range."""

    @classmethod
    def of(
        cls, ue: Codebook, bs: Codebook, pairs: Ints, rse: Floats, noise: Noise, band: float = 0.0
    ) -> "Energies":
        """From `pairs`, (n, 2), and their `rse`, (n,). `band` is as `squint.relative_band`."""
        ue_patterns, bs_patterns = (
            measured_patterns_of(codebook, bool(noise.power))
            if isinstance(codebook, PatternCodebook)
            else patterns_of(codebook, band)
            for codebook in (ue, bs)
        )
        noise = noise.completed(rse)
        unit = float(max(noise.power, rse.max() / DYNAMIC_RANGE)) or 1.0
        ue_beams, bs_beams = np.ascontiguousarray(pairs.T, dtype=np.int64)
        snr = (rse - noise.power) / unit
        return cls(ue_patterns, bs_patterns, ue_beams, bs_beams, snr, noise, unit)

    @property
    def shape(self) -> tuple[int, int]:
        return self.ue_patterns.codebook.size, self.bs_patterns.codebook.size

    @cached_property
    def best(self) -> float:
        """The strongest reading's SNR, or 0."""
        return max(float(self.snr.max()), 0.0)

    def anchor(self, fitted: Floats, weights: Floats, among: Bools, sigmas: float) -> int | None:
        """The number of the reading furthest above the model, if any is `sigmas` deviations above
        it."""
        residual = self.snr - fitted
        excess = np.where(among & (residual * np.sqrt(weights) > sigmas), residual, 0)
        return int(excess.argmax()) if excess.any() else None

    def cells_around(self, anchor: int, reach: float, detail: float = 1.0) -> tuple[Cells, Cells]:
        """The cells at each end where a path may lie, if reading number `anchor` is its strongest.

        The sparser the readings, the further off the path can be. So the cells cover `reach` bins
        times the number of pairs per reading.
        """
        bins = max(int(reach * self.shape[0] * self.shape[1] / len(self.snr)) + 1, FEWEST_BINS)
        return (
            self.ue_patterns.around(int(self.ue[anchor]), bins, detail),
            self.bs_patterns.around(int(self.bs[anchor]), bins, detail),
        )

    def weights(self, tolerance: Tolerance, others: Floats, own: Floats | float = 0.0) -> Floats:
        """Each reading's inverse variance, (n,), given the SNRs of one path and of all the others.

        The noise's variance depends on the SNR. Taking that SNR a third of the way from the model
        to the reading brings the weighted squared error close to the deviance of the χ² law.
        """
        fitted, looks = others + own, self.noise.looks
        level = np.maximum(self.snr + 2 * fitted, 0) / 3
        largest = np.maximum(self.snr, fitted)
        # In a narrow band, paths interfere whatever their delays.
        interference = (tolerance.interference + 2 / looks) * others * (largest - others)
        model = (tolerance.misfit * largest) ** 2 + (tolerance.others * others) ** 2
        noise = reading_variance(level, looks) + (self.noise.jitter * (1 + largest)) ** 2
        return 1 / (noise + interference + model)

    def correlate(
        self, ue_gains: Floats, bs_gains: Floats, weights: Floats, residual: Floats
    ) -> tuple[Floats, Floats]:
        """The matched filter's `q` and `s` for every pair of cells, each (UE cells, BS cells)."""
        q, s = codebook_matched_filter(ue_gains, bs_gains, self.ue, self.bs, weights, residual)
        return q, s + LEAST_NORM
