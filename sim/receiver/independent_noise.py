"""Energies with independent noise: one noncentral χ² draw for each reading.

Only one of a reading's 2K real dimensions holds the signal, so
`K·RSE = (√(K·SNR) + n/√2)² + G`, with `n` standard normal and `G ~ Gamma(K − ½)`.
"""

import numpy as np

from beamscout.core.types import Floats, Ints
from beamscout.sim.streams import Purpose, Streams

FEW_SUBCARRIERS = 8
"""Below this, too many of the gamma's proposals fail for the vectorised draw to pay."""
ROUNDING_MARGIN = 1e-3
"""Exceeds the error of a proposal's probability in single precision, on up to 4,096 subcarriers."""
CACHED_READINGS = 2**14
"""The noise of this many readings is drawn within the processor's cache."""
DRAWN_AHEAD = 1024
"""The noise of this many readings takes only twice as long to draw as that of one."""


def noncentral_energies(snr: Floats, subcarriers: int, streams: Streams) -> Floats:
    if subcarriers < FEW_SUBCARRIERS:
        return streams[Purpose.NOISE].noncentral_chisquare(
            2 * subcarriers, 2 * subcarriers * snr
        ) / (2 * subcarriers)
    rse = np.sqrt(snr.ravel())
    for first in range(0, len(rse), CACHED_READINGS):
        part = rse[first : first + CACHED_READINGS]
        normal, gamma = _next_noise(len(part), subcarriers, streams)
        part += normal
        part *= part
        part += gamma
    return rse.reshape(snr.shape)


def _next_noise(count: int, subcarriers: int, streams: Streams) -> tuple[Floats, Floats]:
    """`n/√(2K)` and `G/K` of the next readings. A second probe is taken as a sign of many more."""
    if streams.spare_noise is None:
        normal, gamma = _drawn(count, subcarriers, streams)
    else:
        normal, gamma = streams.spare_noise
        if count > len(normal):
            more = _drawn(max(count - len(normal), DRAWN_AHEAD), subcarriers, streams)
            if len(normal):
                more = np.concatenate([normal, more[0]]), np.concatenate([gamma, more[1]])
            normal, gamma = more
    streams.spare_noise = normal[count:], gamma[count:]
    return normal[:count], gamma[:count]


def _drawn(count: int, subcarriers: int, streams: Streams) -> tuple[Floats, Floats]:
    """Box–Muller, then one round of Marsaglia and Tsang's method, in single precision.

    NumPy's own samplers branch on every draw, and take twice as long. Noise is most of the cost
    of an exhaustive search, so the arrays are reused, which keeps them in the processor's cache.
    """
    radius, angle, chance = _uniform_triples(count, streams[Purpose.NOISE])
    np.log(np.subtract(1, radius, out=radius), out=radius)
    radius *= -2
    np.sqrt(radius, out=radius)
    angle *= 2 * np.pi
    shape = subcarriers - 0.5
    d = shape - 1 / 3
    root = np.cos(angle)
    root *= radius
    root *= (9 * d) ** -0.5
    root += 1
    normal = np.sin(angle, out=angle)
    normal *= radius
    normal *= (0.5 / subcarriers) ** 0.5
    gamma = np.multiply(root, d, out=radius)
    gamma *= root
    gamma *= root
    if len(refused := _refused(root, d, chance)):
        gamma[refused] = streams[Purpose.NOISE_REDRAWS].standard_gamma(shape, len(refused))
    gamma *= 1 / subcarriers
    return normal, gamma


def _refused(root: Floats, d: float, chance: Floats) -> Ints:
    """A proposal d·(1 + t)³ is accepted with probability exp(3d·(ln(1 + t) − t + t²/2 − t³/3)).

    That is above 1 − 3d·t⁴ for any t that can be drawn, so few proposals need it worked out.
    """
    bound = root - 1
    bound *= bound
    bound *= bound
    bound *= 3 * d
    bound += chance
    doubtful = (bound > 1 - ROUNDING_MARGIN).nonzero()[0]
    if not len(doubtful):
        return doubtful
    t = (root := root[doubtful]) - 1
    log_chance = 3 * d * (np.log(root) - t + t * t * (0.5 - t * (1 / 3)))
    return doubtful[np.exp(log_chance) < chance[doubtful]]


def _uniform_triples(count: int, rng: np.random.Generator) -> Floats:
    """`rng.random((count, 3), np.float32).T` in half the time. An odd count is rounded up, since
    each of the generator's words holds two numbers."""
    words = rng.bit_generator.random_raw(3 * -(-count // 2)).astype("<u8", copy=False).view("<u4")
    words >>= 8
    uniform = words.view("<i4").reshape(-1, 3).T.astype(np.float32, order="C")
    uniform *= 2.0**-24
    return uniform
