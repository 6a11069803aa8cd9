"""Ktari's measure of a prediction's error, for the simulator and the learners alike."""

import numpy as np

from beamscout.core.types import Floats


def relative_nmse(predicted: Floats | float, rse: Floats) -> float:
    """The mean of `((predicted − RSE)/RSE)²`, over the positive RSEs; NaN if there are none."""
    is_known = rse > 0
    errors = np.subtract(predicted, rse, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        errors /= rse
    errors[~is_known] = 0
    known = int(np.count_nonzero(is_known))
    return float(np.vdot(errors, errors)) / known if known else np.nan
