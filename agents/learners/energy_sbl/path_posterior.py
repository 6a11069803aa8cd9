"""The posterior of one more path, given the energies that the other paths leave unexplained.

A path adds `A·h` to the readings' SNRs, where `h = |fᴴa_ue|²·|wᴴa_bs|²` depends on its two
directions. `measurement.matched_filter` gives the sums `q` and `s` for each pair of directions.
Sparse Bayesian learning puts a zero-mean Gaussian prior on `A`, and chooses the variance that
maximises the marginal likelihood, or evidence. With `t = q²/s`, the log evidence then rises by
`(t − 1 − ln t)/2`, at `A ≈ q/s` (Tipping and Faul, 2003).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beamscout.agents.learners.energy_sbl import path_kernels as kernels
from beamscout.agents.learners.energy_sbl.beam_patterns import BeamPatterns, Cells
from beamscout.agents.learners.energy_sbl.energies import Energies
from beamscout.core.types import Floats, Ints

ZOOM_CELLS = 64
"""The number of cells at each end after they have been refined."""
KEPT_CELLS, KEPT_NATS = 8, 3.0
"""A coarse cell can miss a narrow peak inside it. So before cells are refined, the evidence is
tempered until this many cells lie within this many nats of the best. A planar array keeps twice as
many."""
LEAST_FLATTENING = 1.5
"""An end whose cells are fine enough is tempered by this much too, since refining the other end may
move its peak."""
STRENGTH_CAP = 1.3
"""A strength counts as at most this multiple of its geometric mean. Otherwise a few hypotheses in
deep nulls would dominate the posterior mean."""
NEGLIGIBLE = -30.0
"""The evidence is clipped this many nats below the best, so that single precision does not
underflow."""
LEAST_STRENGTH, LEAST_SHARE = 1e-9, np.float32(1e-12)
"""These keep logarithms finite."""


class Peak(NamedTuple):
    ue: int
    bs: int
    snr: float


@dataclass(frozen=True, eq=False)
class Path:
    """The posterior of one path over pairs of cells: arrays are (UE cells, BS cells)."""

    ue: Cells
    bs: Cells
    chance: Floats
    """The probability of each pair of cells, given that the path exists."""
    strength: Floats
    """`A`: the SNR of beams that point straight at the path."""
    log_odds: float
    """The log odds that the path exists."""

    @cached_property
    def factors(self) -> tuple[Floats, Floats]:
        """`left @ right.T` is the SNR that the path is expected to add to every pair."""
        typical = np.exp(np.vdot(self.chance, np.log(self.strength)))
        expected = self.chance * np.minimum(self.strength, STRENGTH_CAP * typical)
        return self.ue.gains @ expected, self.bs.gains

    @cached_property
    def peak(self) -> Peak:
        """The path's best pair, by the likeliest hypothesis."""
        ue, bs = divmod(int(self.chance.argmax()), self.chance.shape[1])
        snr = self.strength[ue, bs] * self.ue.best_gain[ue] * self.bs.best_gain[bs]
        return Peak(int(self.ue.best_beam[ue]), int(self.bs.best_beam[bs]), float(snr))

    def seen_at(self, ue: int, bs: int, snr: float) -> "Path":
        """The part of this posterior in which the path gives one pair at least `snr`."""
        seen = self.strength * self.ue.gains[ue, :, None] * self.bs.gains[bs] >= snr
        chance = self.chance * (seen + LEAST_SHARE)
        share = chance.sum()
        return replace(self, chance=chance / share, log_odds=self.log_odds + math.log(share))

    def snr_at(self, ue: Ints, bs: Ints) -> Floats:
        """What the path is expected to add to each pair `(ue[n], bs[n])`."""
        return kernels.entries(*self.factors, ue, bs)


def locate(
    energies: Energies,
    ue: Cells,
    bs: Cells,
    others: Floats,
    weights: Floats,
    zooms: int = 3,
    usual: float = 1.0,
    decay: float = 0.4,
    strongest: float = math.inf,
) -> Path:
    """The posterior of the path, among these cells, that explains what the SNRs `others` do not.

    `others` and the inverse variances `weights` have an entry for each reading. The cells are
    refined at most `zooms` times. The prior density of `ln A` is flat up to `A = usual`, and falls
    as `A` to the power `decay` above it. No `A` is above `strongest`.
    """
    residual = energies.snr - others
    while True:
        q, s = energies.correlate(ue.gains, bs.gains, weights, residual)
        strength = np.clip(q / s, LEAST_STRENGTH, strongest)
        t = np.maximum(strength * (2 * q - strength * s), 1)
        evidence = (t - 1 - np.log(t)) / 2
        evidence -= decay * np.log(np.maximum(strength / usual, 1))
        evidence += ue.log_prior[:, None]
        evidence += bs.log_prior
        top = evidence.max()
        evidence -= top
        if not zooms:
            break
        ue_best, bs_best = evidence.max(axis=1), evidence.max(axis=0)
        ue_sharpness = _sharpness(energies.ue_patterns, ue_best)
        bs_sharpness = _sharpness(energies.bs_patterns, bs_best)
        if max(ue_sharpness, bs_sharpness) < 1:
            break
        ue = _zoom(energies.ue_patterns, ue, ue_best / max(ue_sharpness, LEAST_FLATTENING))
        bs = _zoom(energies.bs_patterns, bs, bs_best / max(bs_sharpness, LEAST_FLATTENING))
        zooms -= 1
    chance = np.exp(np.maximum(evidence, NEGLIGIBLE))
    total = chance.sum()
    return Path(ue, bs, chance / total, strength, float(top + np.log(total)))


def predicted_rse(energies: Energies, paths: list[Path]) -> Floats:
    """Every pair's mean RSE by these paths, in the readings' own unit: (UE beams, BS beams)."""
    if not paths:
        return np.full(energies.shape, energies.noise.power)
    left, right = (np.hstack(side) for side in zip(*(p.factors for p in paths), strict=True))
    rse = np.multiply(left @ right.T, energies.unit, dtype=float)
    rse += energies.noise.power
    return rse


def _sharpness(patterns: BeamPatterns, evidence: Floats) -> float:
    """A measure that exceeds 1 where the posterior is too narrow for its cells."""
    kept = min(len(evidence), KEPT_CELLS * (1 + patterns.planar))
    return -float(np.sort(evidence)[-kept]) / KEPT_NATS


def _zoom(patterns: BeamPatterns, cells: Cells, log_shares: Floats) -> Cells:
    shares = np.exp(log_shares, dtype=float)
    return patterns.split(cells.squares, shares, ZOOM_CELLS * (1 + patterns.planar))
