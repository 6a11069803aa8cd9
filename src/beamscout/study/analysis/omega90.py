"""Ω90: the fewest mean slots at which 90% of trials hit, from one agent's runs on one link.

Each run is a point (mean slots, hit rate). Choosing between two runs at random, trial by trial,
reaches any point on the line between them, and so does skipping some trials, which is the point
(0, 0). Ω90 is where the best of those lines crosses 90%.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from beamscout.core.types import Floats, Ints
from beamscout.study.analysis.intervals import Estimate
from beamscout.study.analysis.results import Results
from beamscout.study.analysis.summary import trial_scores
from beamscout.study.storage.record import RunRecord

TARGET = 0.9
RESAMPLES = 1000
MOST_BUNDLES = 1000
"""Links are resampled in this many bundles at most, so a huge study takes no longer."""


@dataclass(frozen=True)
class Crossing:
    slots: Estimate
    """Ω90 and its 95% interval: infinite where no run reaches the target; none on one link."""
    shares: Floats
    """The share of trials that each run gets there; any rest is skipped. NaN if there is none."""


def omega90(results: Results, runs: Sequence[RunRecord]) -> Crossing:
    """Ω90 of some runs. The bootstrap draws whole links or passes, and the same for all runs."""
    groups = [results.groups(run) for run in runs]
    known = np.unique(np.concatenate(groups, axis=None))
    bundles = min(MOST_BUNDLES, len(known))
    totals = np.array(
        [
            _totals(results, run, np.searchsorted(known, own).ravel() % bundles, bundles)
            for run, own in zip(runs, groups, strict=True)
        ]
    )
    trials, slots, hits = (totals @ _resamples(bundles)).swapaxes(0, 1)
    mean_slots, hit_rates = slots / np.maximum(trials, 1), hits / np.maximum(trials, 1)
    value, shares = cheapest_mix(mean_slots[:, 0], hit_rates[:, 0])
    if bundles == 1:
        return Crossing((value, np.nan, np.nan), shares)
    # Hesterberg's expanded percentiles, since the plain ones are too narrow on a few links.
    tail = ndtr(stdtrit(bundles - 1, 0.025) * np.sqrt(bundles / (bundles - 1)))
    # Order statistics, since interpolating towards an infinite value gives NaN.
    lines = _lines(mean_slots[:, 1:], hit_rates[:, 1:])
    resampled = np.min([costs.min(axis=0) for costs, _ in lines], axis=0)
    low, high = np.quantile(resampled, [tail, 1 - tail], method="nearest")
    return Crossing((value, min(float(low), value), max(float(high), value)), shares)


def cheapest_mix(slots: Floats, hit_rates: Floats) -> tuple[float, Floats]:
    """The fewest mean slots that reach the target, and each point's share in that.

    >>> cheapest_mix(np.array([10.0, 20.0]), np.array([0.8, 1.0]))
    (15.0, array([0.5, 0.5]))
    """
    costs, upper = np.array(list(_lines(slots[:, None], hit_rates[:, None])))[..., 0].swapaxes(0, 1)
    below, above = np.unravel_index(costs.argmin(), costs.shape)
    if np.isinf(costs[below, above]):
        return np.inf, np.full(len(hit_rates), np.nan)
    shares = np.zeros(len(costs))
    shares[[below, above]] = 1 - upper[below, above], upper[below, above]
    return float(costs[below, above]), shares[:-1]


@lru_cache(maxsize=4)
def _resamples(bundles: int) -> Floats:
    """How often each bundle counts, in the study and then in each resample: (bundles, 1 + n)."""
    draws = np.random.default_rng(0).multinomial(bundles, np.full(bundles, 1 / bundles), RESAMPLES)
    return np.vstack([np.ones(bundles), draws]).T


def _lines(slots: Floats, hit_rates: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each point in turn, and then (0, 0): where its lines up to the others cross the target.

    Each gives the slots there, which are infinite for a line that does not cross, and the upper
    point's share. All shapes are (points, resamples).
    """
    # A mean of shares can fall a rounding error short of a target that it meets.
    hit_rates = hit_rates.round(12)
    for start, rate in [*zip(slots, hit_rates, strict=True), (0.0, 0.0)]:
        crosses = (rate < TARGET) & (hit_rates >= TARGET)
        upper = (TARGET - rate) / np.where(crosses, hit_rates - rate, 1)
        yield np.where(crosses, (1 - upper) * start + upper * slots, np.inf), upper


def _totals(results: Results, run: RunRecord, bundle: Ints, bundles: int) -> Floats:
    """Each bundle's trials, slots and hits. A failed trial misses, and spends its whole budget."""
    slots = np.nan_to_num(results.column(run, "slots"), nan=run.budget_slots).mean(axis=1).ravel()
    hits = trial_scores(results.store, run, "hit_rate").ravel()
    return np.array([np.bincount(bundle, weights, bundles) for weights in (None, slots, hits)])
