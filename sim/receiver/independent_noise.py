"""Energies with independent noise: one noncentral χ² draw for each reading.

Only one of a reading's 2K real dimensions holds the signal, so
`K·RSE = (√(K·SNR) + n/√2)² + G`, with `n` standard normal and `G ~ Gamma(K − ½)`.
"""

import numpy as np

from beamscout.core.types import Floats
from beamscout.sim.streams import Purpose, Streams

FEW_SUBCARRIERS = 8
"""Below this, too many of the gamma's proposals fail for the vectorised draw to pay."""


def noncentral_energies(snr: Floats, subcarriers: int, streams: Streams) -> Floats:
    if subcarriers < FEW_SUBCARRIERS:
        return streams[Purpose.NOISE].noncentral_chisquare(
            2 * subcarriers, 2 * subcarriers * snr
        ) / (2 * subcarriers)
    normal, gamma = _normal_and_gamma(snr.size, subcarriers - 0.5, streams)
    normal *= (0.5 / subcarriers) ** 0.5
    gamma *= 1 / subcarriers
    rse = np.sqrt(snr)
    rse += normal.reshape(snr.shape)
    rse *= rse
    rse += gamma.reshape(snr.shape)
    return rse


def _normal_and_gamma(count: int, shape: float, streams: Streams) -> tuple[Floats, Floats]:
    """Box–Muller, then one round of Marsaglia and Tsang's method, in single precision.

    NumPy's own samplers branch on every draw, and take twice as long. Noise is most of the cost
    of an exhaustive search.
    """
    uniform = streams[Purpose.NOISE].random((count, 3), np.float32)
    radius = np.log(1 - uniform[:, 0])
    radius *= -2
    np.sqrt(radius, out=radius)
    angle = uniform[:, 1] * (2 * np.pi)
    # The proposal is d·(1 + t)³, accepted with probability exp(3d·(ln(1 + t) − t + t²/2 − t³/3)).
    d = shape - 1 / 3
    root = np.cos(angle) * radius * (9 * d) ** -0.5 + 1
    t = root - 1
    log_chance = 3 * d * (np.log(root) - t + t * t * (0.5 - t * (1 / 3)))
    gamma = d * root * root * root
    refused = (np.exp(log_chance) < uniform[:, 2]).nonzero()[0]
    if len(refused):
        gamma[refused] = streams[Purpose.NOISE_REDRAWS].standard_gamma(shape, len(refused))
    return np.sin(angle) * radius, gamma
