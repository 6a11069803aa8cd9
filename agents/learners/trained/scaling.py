"""The scales on which a site's readings and side information are learnt."""

import numpy as np

from beamscout.core.types import Floats

FLOOR_QUANTILE = 0.01
"""Of a site's readings. The very weakest could be a null of any depth."""
FLOOR_SAMPLES = 1 << 20
FAINTEST_SHARE = -30.0
"""In nats. Smaller shares would be subnormal numbers, which processors handle slowly."""
FURTHEST_CONTEXT = 6.0
"""In standard deviations. A wild value, such as a lost GPS fix, then does bounded harm."""


def site_floor(rse: Floats) -> float:
    """The energy that stands for every weaker reading, and for a missing one."""
    sample = rse[:: max(1, rse.size // FLOOR_SAMPLES)]
    sample = sample[sample > 0]
    return float(np.quantile(sample, FLOOR_QUANTILE)) if sample.size else 1.0


def levels_of(rse: Floats, floor: Floats | float) -> Floats:
    """`ln(rse / floor)` in single precision, and 0 for a reading that is weaker or NaN.

    >>> levels_of(np.array([np.nan, 0.0, 2.0, 20.0]), floor=2.0).astype(float).round(2)
    array([0. , 0. , 0. , 2.3])
    """
    levels = np.divide(rse, floor, out=np.empty(rse.shape, np.float32), casting="same_kind")
    return np.log(np.fmax(levels, 1, out=levels), out=levels)


def log_shares(values: Floats) -> Floats:
    """The logarithm of the softmax along the last axis."""
    values = values - values.max(axis=-1, keepdims=True)
    return values - np.log(np.exp(values.clip(FAINTEST_SHARE)).sum(axis=-1, keepdims=True))


def context_scale(context: Floats | None) -> Floats:
    """Each feature's mean and standard deviation over a site, (2, features)."""
    if context is None:
        return np.zeros((2, 0))
    known = np.ma.masked_invalid(context)
    # A constant feature tells nothing, and its deviation is a rounding error.
    spread = np.where((known.ptp(axis=0) > 0).filled(False), known.std(axis=0), np.inf)
    return np.array([known.mean(axis=0).filled(0), spread])


def scaled_context(context: Floats | None, scale: Floats, links: tuple[int, ...] = ()) -> Floats:
    """Standardised features, (*links, features). One that is NaN counts as the site's mean."""
    if context is None or not scale.size:
        return np.zeros((*links, scale.shape[1]), np.float32)
    scaled = np.nan_to_num((context - scale[0]) / scale[1])
    return scaled.clip(-FURTHEST_CONTEXT, FURTHEST_CONTEXT).astype(np.float32)
