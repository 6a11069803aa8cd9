"""The probability that a path as strong as the best reading has gone undetected.

A path of strength `A` adds `A·φ` to the readings' SNRs, where `φ` holds each reading's gain towards
it. With the readings' inverse variances `W`, its deflection is `z = A·√(φᵀWφ)` standard deviations,
and it is taken to go undetected with the probability `exp(−(z/detection_sigmas)²)`. By default that
is a smooth stand-in for a threshold at 2.5 standard deviations, where it is one half. It is
averaged over the prior on directions, so it applies to any arrays, codebooks, bandwidth and pattern
of readings.
"""

from functools import lru_cache

import numpy as np

from beamscout.agents.chaser.parameters import Parameters
from beamscout.agents.learners.energy_sbl.beam_patterns import BeamPatterns, Cells
from beamscout.agents.learners.energy_sbl.energies import LEAST_NORM, Energies
from beamscout.agents.learners.energy_sbl.path_posterior import NEGLIGIBLE
from beamscout.core.types import Floats

DIRECTIONS = 128
"""The points at each end with which the mean over directions is taken."""


def undetected_among(
    energies: Energies, ue: Cells, bs: Cells, weights: Floats, parameters: Parameters
) -> Floats:
    """The probability that a path among these cells is in each pair of them, and undetected.

    The path is as strong as the best reading. The shape is (UE cells, BS cells).
    """
    deflection = _deflection(energies, ue, bs, weights, energies.best, parameters)
    return np.outer(ue.prior, bs.prior) * np.exp(-deflection)


def growth_needed(
    energies: Energies, weights: Floats, snr: float, most: float, parameters: Parameters
) -> float:
    """By what share, up to `most`, exploration must grow for a path to be detected as `risk` asks.

    The path may lie in any direction, and gives its best pair this `snr`.
    """
    ue, bs = _everywhere(energies.ue_patterns), _everywhere(energies.bs_patterns)
    deflection = _deflection(energies, ue, bs, weights, snr, parameters)
    growths, undetected = [0.0], list[float]()
    while True:
        grown = deflection * min((1 + growths[0]) ** parameters.growth_power, 1 / LEAST_NORM)
        undetected.insert(0, float(ue.prior @ np.exp(np.maximum(-grown, NEGLIGIBLE)) @ bs.prior))
        if undetected[0] <= parameters.risk or growths[0] == most:
            return float(np.interp(parameters.risk, undetected, growths))
        growths.insert(0, min(2 * growths[0] or parameters.growth, most))


def _deflection(
    energies: Energies, ue: Cells, bs: Cells, weights: Floats, snr: float, parameters: Parameters
) -> Floats:
    """`(z/detection_sigmas)²` for a path in each pair of cells, up to where it is certain."""
    _, s = energies.correlate(ue.gains, bs.gains, weights, energies.snr)
    tail = max(parameters.gaussian_looks / energies.noise.looks, 1)
    # Where no beam has any gain, a path's strength squared is past single precision.
    strength = snr / np.outer(ue.best_gain.astype(float), bs.best_gain)
    deflection = s * strength**2 / (parameters.detection_sigmas**2 * tail)
    return np.minimum(deflection, -NEGLIGIBLE).astype(np.float32)


@lru_cache(maxsize=8)
def _everywhere(patterns: BeamPatterns) -> Cells:
    return patterns.everywhere(DIRECTIONS)
