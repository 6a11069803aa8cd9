"""A check of the model: whether the strongest reading lies on a lobe too wide for a plane wave.

In the near field, one path lights a run of beams almost evenly. A fit of plane waves explains that
run as the sidelobes of far stronger paths, which it places in the gaps between the readings.

A plane wave's energy falls as the square of the distance from its peak. So of readings that are
spread out, only the two on either side of that peak can be about equally strong. A third shows that
the lobe is wider than the gaps, and then the readings have already seen its top.
"""

import numpy as np

from beamscout.core.codebook import Codebook
from beamscout.core.types import Floats


def on_wide_lobe(signal: Floats, beam: int, codebook: Codebook) -> bool:
    """Whether at least two of the four readings nearest to `beam` have half of its power.

    `signal` is what each of the codebook's beams read above the noise, and NaN if it is unsounded.

    >>> def every_other(*readings):
    ...     signal = np.full(14, np.nan)
    ...     signal[::2] = readings
    ...     return on_wide_lobe(signal, 4, Codebook((1, 14)))
    >>> every_other(0.4, 1, 9, 9, 1, 0.4, 0.2)  # a plane wave at beam 5
    False
    >>> every_other(0.4, 1, 9, 8, 7, 1, 0.2)
    True
    """
    read = np.flatnonzero(~np.isnan(signal))
    read = read[read != beam]
    is_strong = signal[read] > signal[beam] / 2
    if 2 * is_strong.sum() >= len(read):
        return False  # Far sidelobes are level too, but a lobe stands above most readings.
    shape = np.array(codebook.shape)[:, None]
    offsets = np.subtract(np.divmod(read, shape[1]), np.divmod([beam], shape[1]))
    if codebook.wraps:
        offsets = (offsets + shape // 2) % shape - shape // 2
    nearest = np.argsort(np.hypot(*offsets), kind="stable")[:4]
    return bool(np.sum(is_strong[nearest]) >= 2)
