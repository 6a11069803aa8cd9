"""An estimate of the mutual information between a slot's readings and the answer."""

from typing import NamedTuple

from beamscout.agents.scout.compiled import f32, kernel, log
from beamscout.core.types import Floats, Ints


class Forecast(NamedTuple):
    """What a subsample of the particles, its *members*, would read in one slot."""

    weights: Floats
    """The inverse of each member's probability of being in the subsample, (members,)."""
    classes: Ints
    """The answer that each member supports."""
    earlier: Floats
    """The product of `k_il` over the round's earlier slots, (members, members)."""
    together: Floats
    """The same with this slot included. `information` fills it in."""
    amplitudes: Floats
    """Each member's predicted `√(s + ½)`, whose noise does not depend on `s`: (chains, members)."""
    precisions: Floats
    """The inverse variances of the kernel about those amplitudes."""


@kernel
def information(forecast: Forecast) -> float:
    """The mean of `ln p(class | readings)`, for this slot together with the round's earlier slots.

    The mutual information between the readings and the class is this plus the classes' entropy.
    Member `i` predicts the amplitude `a_ij` on chain `j`, and the probability is a kernel estimate:

        k_il = exp(−Σ_j (a_ij − a_lj)²/v_ij)
        p(class of i | readings of i) ≈ Σ k_il over l in i's class ÷ Σ k_il over all l

    The sums and the mean are weighted. If two equally likely classes read alike, it is −ln 2:

    >>> import numpy as np
    >>> classes, ones = np.arange(64, dtype=np.int32) % 2, np.ones((64, 64), f32)
    >>> round(information(Forecast(ones[0], classes, ones, ones.copy(), ones[:1], ones[:1])), 2)
    -0.69
    """
    weights, classes, earlier, together, amplitudes, precisions = forecast
    nats = total = f32(0)
    for i in range(len(weights)):
        row, overall, within = together[i], f32(0), f32(0)
        for j in range(len(amplitudes)):
            own, precision = amplitudes[j, i], precisions[j, i]
            for k in range(len(row)):
                row[k] = (row[k] if j else f32(0)) + precision * (amplitudes[j, k] - own) ** 2
        for k in range(len(row)):
            # This is nearly exp(−x). The floors keep clear of slow subnormal numbers.
            near = max(f32(1) - row[k] * f32(1 / 16), f32(0.25)) ** 16
            row[k] = alike = max(earlier[i, k] * near, f32(1e-9))
            overall += weights[k] * alike
            within += weights[k] * alike * f32(classes[k] == classes[i])
        nats, total = nats + weights[i] * log(within / overall), total + weights[i]
    return nats / total
