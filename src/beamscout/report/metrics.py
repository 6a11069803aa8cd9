"""The scores that figures draw."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from beamscout.core.errors import InputError, suggestion
from beamscout.core.task import HIT_DB
from beamscout.report.view import Line, estimate_in
from beamscout.study.analysis.intervals import Estimate
from beamscout.study.storage.record import RunRecord


class Metric(NamedTuple):
    name: str
    """In file names."""
    column: str
    title: str
    unit: str
    most: float | None = None
    """What it cannot exceed, in its unit."""

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})"

    def caption(self, against: str) -> str:
        return f"{self.title}, against {against}."

    def scale(self, line: Line) -> int:
        """What takes the column's value to the axis's unit."""
        return line.run.users if self is SUM_RATE else 100 if self.unit == "%" else 1

    def of(self, line: Line) -> Estimate:
        """The value in the axis's unit, and its interval, which is NaN where there is none."""
        value, low, high = estimate_in(line.scores, self.column)
        if self in TOP_K and self.is_scored(line):
            value, low, high = line.share(self.column)
        scale = self.scale(line)
        return scale * value, scale * low, scale * high

    def is_known(self, run: RunRecord) -> bool:
        return run.has_rate or self.column not in ("effective_rate", "fairness")

    def is_scored(self, line: Line) -> bool:
        return math.isfinite(line.scores.get(self.column, math.nan))

    @property
    def why_unscored(self) -> str:
        """The end of a message."""
        if self in TOP_K:
            return "; it needs an agent that gives `scores` or `predicted`"
        return "; scans with no noise_floor have no rate" * (self.unit == "bit/s/Hz")

    def of_each(self, lines: Iterable[Line]) -> list[Estimate]:
        return [self.of(line) for line in lines]

    def of_genie(self, lines: Iterable[Line]) -> float:
        """NaN where the genie has no such score. It is taken over as many trials as there are."""
        fullest = max(lines, key=lambda line: line.scores["trials"] - line.scores["failed"])
        if self.column == "hit_rate":
            return 100 * fullest.live_share
        rate = self.scale(fullest) * fullest.scores["genie_rate"]
        return rate if self.column == "effective_rate" else math.nan


RATE = Metric("rate", "effective_rate", "Effective rate", "bit/s/Hz")
HIT_RATE = Metric("hit_rate", "hit_rate", f"Hit rate, within {HIT_DB:g} dB", "%", most=100)
OUTAGE = Metric("outage", "outage_share", "Blocks in outage", "%")
USER_RATE = RATE._replace(title="Rate per user")
WAIT = Metric("wait", "wait_slots", "Wait for alignment", "slots")
SUM_RATE = RATE._replace(name="sum_rate", title="Sum rate")
FAIRNESS = Metric("fairness", "fairness", "Fairness", "Jain's index", most=1)
TOP_K = [Metric(f"top{k}", f"top{k}", f"Top-{k} accuracy", "%", most=100) for k in (1, 2, 3, 5)]
USUAL_TOP_K = [metric for metric in TOP_K if metric.column != "top2"]
"""Those that are drawn without being asked for."""
METRICS = RATE, HIT_RATE, OUTAGE, WAIT, SUM_RATE, FAIRNESS, *TOP_K
"""Those that a report may draw."""
LOSS = Metric("loss", "loss_db", "Mean loss", "dB")
ON_REQUEST = (
    LOSS,
    Metric("median_loss", "loss_db_median", "Median loss", "dB"),
    Metric("p90_loss", "loss_db_p90", "90th percentile loss", "dB"),
    Metric("gain", "rate_vs_exhaustive", "Rate ÷ exhaustive", "ratio"),
    Metric("slots", "slots", "Mean cost", "slots"),
    Metric("rounds", "rounds", "Feedback", "rounds"),
    Metric("overhead", "overhead", "Overhead", "%"),
    Metric("overhead_saved", "overhead_saved", "Overhead saved", "%", most=100),
    Metric("confidence", "confidence", "Stated confidence", "%", most=100),
    Metric("recovery", "recovery_ms", "Recovery", "ms"),
    Metric("switches", "switches", "Beam switches", "per trial"),
    Metric("cpu", "agent_ms", "Agent CPU", "ms"),
)


def metric_named(name: str) -> Metric:
    """By its column in the summary, or by its name in figures' files."""
    known = (*METRICS, *ON_REQUEST)
    if found := [metric for metric in known if name in (metric.column, metric.name)]:
        return found[0]
    hint = suggestion(str(name), {SUM_RATE.name, *(metric.column for metric in known)})
    raise InputError(f"there is no metric '{name}' to draw; {hint}")


def metrics_of(runs: Sequence[RunRecord]) -> list[Metric]:
    """What is worth drawing of these runs."""
    found = [RATE, HIT_RATE]
    if any(run.users > 1 for run in runs):
        found = [USER_RATE, HIT_RATE, SUM_RATE, WAIT, FAIRNESS]
    found += [OUTAGE] * any(run.blocks > 1 for run in runs)
    return [metric for metric in found if any(map(metric.is_known, runs))]
