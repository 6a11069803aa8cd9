"""Ktari's measure of a prediction's error, for the simulator and the learners alike."""

import numpy as np

from beamscout.core.types import Floats


def relative_nmse(predicted: Floats | float, rse: Floats) -> float:
    """The mean of `((predicted − RSE)/RSE)²`, over the positive RSEs; NaN if there are none."""
    known = rse > 0
    errors = (predicted - rse)[known] / rse[known]
    return float(errors @ errors) / len(errors) if len(errors) else np.nan
