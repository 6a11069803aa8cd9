"""Whether paired differences have a mean of 0, where only their groups are independent."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from beamscout.core.types import Floats, Ints
from beamscout.study.analysis.intervals import mean_interval

LEVEL = 0.05
FEWEST_DIFFERING = 6
"""With fewer, even differences that all have one sign come by chance over 5% of the time."""
ROUNDING = 1e-12


class Difference(NamedTuple):
    difference: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    note: str = ""


def paired_test(first: Floats, second: Floats, groups: Ints, span: float | None) -> Difference:
    """Student's paired test over the groups. `span` is the range of a score, if it is bounded.

    Where the differences show too little spread for that test, it is the exact sign test, and the
    interval allows for a kind of link that is too rare to have been seen.
    """
    if not first.size:
        return Difference(math.nan, note="no trial has this score for both")
    mean, low, high = mean_interval(first - second, groups)
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return Difference(mean, note="one link gives no interval")
    count = sizes.sum() ** 2 / (sizes @ sizes)
    span = span or float(max(np.abs(first).max(), np.abs(second).max()))
    means = np.bincount(group_of, first - second) / sizes
    above, below = (int((sign * means > ROUNDING * span).sum()) for sign in (1, -1))
    differing = above + below
    if np.ptp(means) > ROUNDING * span and differing >= min(FEWEST_DIFFERING, len(sizes)):
        freedom = max(count - 1, 1)
        error = (high - mean) / stdtrit(freedom, 1 - LEVEL / 2)
        return Difference(mean, low, high, float(2 * stdtr(freedom, -abs(mean) / error)))

    p_value = min(1.0, float(2 * bdtr(min(above, below), differing, 0.5)))
    # This share of links could differ by the whole span, and yet be missing from the sample.
    unseen = 1 - (LEVEL / 2) ** (1 / count)
    ends = [low, high, mean - unseen * (span + mean), mean + unseen * (span - mean)]
    ends += [0.0] * (p_value >= LEVEL)
    note = f"only {differing} of {len(sizes):,} links differ" if differing else "no link differs"
    note = "every link differs alike" if differing == len(sizes) else note
    low, high = (float(min(ends)), float(max(ends))) if span else (math.nan, math.nan)
    return Difference(mean, low, high, p_value, f"{note}: sign test")
