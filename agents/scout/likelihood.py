"""The likelihood of an energy reading, given a channel.

Ray `p`, of gain `g_p`, adds `s_p = g_p·F(p)·W(p)` to the SNR of a reading whose UE and BS beams
have the gains `F` and `W` towards it. With `s = Σ s_p`, the root of the reading `y`, in units of
the noise power, is modelled as Student's t with this location and squared scale:

    √y ~ t(√(1 + s − v), v + e)

`v` is the variance that noise and fading give `√y` (see `measurement.amplitude`). It stands in for
the rays' phases, which the model leaves out. `e` covers the arrays' calibration, the cells' size,
rays that are too weak to model and the rounding of the readings. For one ray and `e = 0`, this is
close to the energy detector's noncentral χ² law (Urkowitz, Proceedings of the IEEE 55(4), 1967).
"""

from typing import Any, NamedTuple

import numpy as np

from beamscout.agents.scout.compiled import amplitude_variance, f32, inlined, log
from beamscout.core.types import Floats, Ints

AMPLITUDE, FLOOR, LEAKAGE, FREEDOM, EXPONENT, IS_NEW, PRECISION, PROPOSAL, EXPLAINED = range(9)
"""The rows of `Likelihood.fields`. For each reading they hold:

- `AMPLITUDE`: `√y`.
- `FLOOR` and `LEAKAGE`: the fixed part of `e`, and its part per unit of pattern error.
- `FREEDOM`: the degrees of freedom of the t distribution.
- `EXPONENT`: the power, from 0 to 1, to which tempering has so far raised its likelihood.
- `IS_NEW`: 1 if it belongs to the latest round, and otherwise 0.
- `PRECISION`: its typical inverse variance, which weighs it in a ray's received energy.
- `PROPOSAL`: its weight in the density of the data-driven proposals.
- `EXPLAINED`: the mean SNR that the particles' detected rays give it.
"""


class Likelihood(NamedTuple):
    """The readings so far, laid out for the compiled loops."""

    gains: Floats
    """Each reading's gain in each cell, (cells of all four axes, readings)."""
    first_row: Ints
    """The row of `gains` at which each axis begins, and then the number of rows, (5,)."""
    cell_at: Ints
    """As in `PatternTables`."""
    fields: Floats
    """(rows, readings)."""
    proposals: Floats
    """Data-driven proposals: the quantiles of directions inside beams that read high, (n, 4)."""
    padded: int
    """The number of readings, rounded up to a whole pass of the vectorised loops."""
    thermal: float
    """`1/K`, for `K` subcarriers."""
    detectable: float
    """A ray is *detected* if it changes the readings by more than this many squared deviations."""


@inlined
def log_likelihood(fields: Floats, m: int, snr: float, squares: float, channel: Any) -> Any:
    """The log-likelihood of reading `m`, up to a constant.

    `snr` is `s` and `squares` is `Σ s_p²`. `channel` holds `1/K`, the coherence and the pattern
    error.
    """
    snr, (thermal, coherence, error) = max(snr, f32(0)), channel
    variance = amplitude_variance(snr, squares, coherence, thermal, f32(1))
    residual = fields[AMPLITUDE, m] - np.sqrt(f32(1) + snr - variance)
    variance += fields[FLOOR, m] + error * fields[LEAKAGE, m]
    tail = log(f32(1) + residual * residual / (fields[FREEDOM, m] * variance))
    return f32(-0.5) * (log(variance) + (fields[FREEDOM, m] + f32(1)) * tail)


@inlined
def errors(snr: Any, slot_snr: Any, gain: Any, ue_peak: Any, bs_peak: Any) -> tuple[Any, Any]:
    """The variance of `√y` per unit of squared `model_error`, and per unit of pattern error.

    Pattern errors leak power through each end's beam. `slot_snr` is the highest SNR in the
    reading's slot, `gain` is the strongest ray's gain, and the peaks are the two beams' highest
    gains. They may be arrays.
    """
    leakage = snr / ue_peak + slot_snr / bs_peak + f32(0.5) * gain * (ue_peak + bs_peak)
    return slot_snr + gain * ue_peak * bs_peak, f32(0.5) * leakage
