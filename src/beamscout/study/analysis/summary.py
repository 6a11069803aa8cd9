"""One line for each run. A failed trial counts as a miss, with a rate of 0."""

from collections.abc import Callable
from typing import Any

import numpy as np

from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints
from beamscout.sim.score import PREDICTION_COLUMNS
from beamscout.study.analysis.intervals import (
    Estimate,
    mean_interval,
    ratio_interval,
    share_interval,
)
from beamscout.study.storage.record import RunRecord
from beamscout.study.storage.store import Store

SHARES = ("hit_rate", "top1", "top2", "top3", "top5", "outage_share")
RATES = ("effective_rate", "sum_rate")
MEANS = ("slots", "pilot_slots", "rounds", "overhead", "genie_rate", "confidence")


def summarise(store: Store, run: RunRecord, exhaustive: RunRecord | None) -> dict[str, Any] | None:
    """The run's summary, or `None` if it has no rows yet. Reads a column at a time, for memory."""
    loss = store.column(run, "loss_db")
    if not len(loss):
        return None
    failed, groups = np.isnan(loss[:, 0, 0]), groups_of(store, run)
    loss[failed] = np.inf
    line: dict[str, Any] = {"trials": len(loss), "failed": int(failed.sum())}
    hits, rates = (trial_scores(store, run, metric) for metric in ("hit_rate", "effective_rate"))
    line |= _with_interval("hit_rate", share_interval(hits, groups, run.blocks))
    line |= _with_interval("effective_rate", mean_interval(rates, groups), lowest=0.0)
    versus = ratio_interval(*shared_trials(store, run, exhaustive)) if exhaustive else (np.nan,) * 3
    line |= _with_interval("rate_vs_exhaustive", versus)
    line["loss_db_median"], line["loss_db_p90"] = _quantiles(loss, [0.5, 0.9])
    line |= {name: _of_known(np.mean, store.column(run, name)) for name in MEANS}
    line["overhead_saved"] = 1 - line["overhead"]
    # The first trial in each process also loads code, which a mean would charge to the agent.
    line["agent_ms"] = _of_known(np.median, store.column(run, "agent_ms").mean(axis=(1, 2)))
    line |= {
        f"{name}_median": _of_known(np.median, store.column(run, name))
        for name in PREDICTION_COLUMNS
    }
    line |= {name: bool(np.any(store.column(run, name) == 1)) for name in ("shaped_beams", "phase")}
    line["outage_share"] = float(block_scores(store, run, "outage_share").mean())
    line["genie_rate"] = line["genie_rate"] if run.has_rate else np.nan
    if run.blocks > 1:
        line |= _over_time(store, run, loss)
    line["sum_rate"] = line["effective_rate"] * run.users
    line["fairness"] = _fairness(store, run) if run.users > 1 else 1.0
    # A lone user waits too, for a downlink's bursts.
    line["wait_slots"] = _of_known(np.mean, store.column(run, "wait_slots"))
    rank = store.column(run, "best_rank")
    line |= {f"top{k}": float(_in_top(k, rank, loss).mean()) for k in (1, 2, 3, 5)}
    line["loss_db"] = _of_known(np.mean, loss[np.isfinite(loss)])
    if run.training_sweeps:
        line["training_sweeps"] = run.training_sweeps
    if run.links_in_file:
        played = store.column(run, "trial + user")[:, 0] % run.links_in_file
        line |= {"links_played": len(np.unique(played)), "links_in_file": run.links_in_file}
    return line


def groups_of(store: Store, run: RunRecord) -> Ints:
    """The link or pass of each trial and user, (trials, users)."""
    return store.column(run, "coalesce(group_id, trial)")[:, 0].astype(int)


def block_scores(store: Store, run: RunRecord, metric: str) -> Floats:
    """A rate, a share or a column in each block, (trials, blocks, users). NaN where it is unknown.

    A failed trial is a miss and an outage, with a rate of 0.
    """
    if metric in RATES:
        rates = store.column(run, "coalesce(effective_rate, 0)" if run.has_rate else "NULL")
        return rates * (run.users if metric == "sum_rate" else 1)
    if metric == "outage_share":
        # Format 1, whose rows have no group, took any power under 0 dBm for an outage.
        outage = "outage" if run.has_rate else "iif(group_id IS NULL, error IS NOT NULL, outage)"
        return store.column(run, f"coalesce({outage}, 1)")
    if metric not in SHARES:
        values = store.column(run, metric)
        return np.where(np.isfinite(values), values, np.nan)
    loss = store.column(run, "loss_db")
    if metric == "hit_rate":
        return (loss <= HIT_DB).astype(float)
    return _in_top(int(metric.removeprefix("top")), store.column(run, "best_rank"), loss)


def trial_scores(store: Store, run: RunRecord, metric: str = "effective_rate") -> Floats:
    """Each user's mean of `block_scores` in each trial, (trials, users)."""
    return block_scores(store, run, metric).mean(axis=1)


def shared_trials(
    store: Store, run: RunRecord, other: RunRecord, metric: str = "effective_rate"
) -> tuple[Floats, Floats, Ints]:
    """Two runs' scores on the trials that both have, and the groups of those trials."""
    trials, other_trials = (store.column(each, "trial")[:, 0, 0] for each in (run, other))
    shared, other_shared = np.isin(trials, other_trials), np.isin(other_trials, trials)
    return (
        trial_scores(store, run, metric)[shared],
        trial_scores(store, other, metric)[other_shared],
        groups_of(store, run)[shared],
    )


def _in_top(places: int, rank: Floats, loss: Floats) -> Floats:
    """Whether the agent ranked the best pair within so many places, in each block."""
    if not np.isnan(rank[np.isfinite(loss)]).any():
        return (rank <= places).astype(float)
    # An agent that gives only its answer has a top-1, and nothing beyond it.
    is_first = np.where(np.isnan(rank), loss == 0, rank == 1)
    return is_first.astype(float) if places == 1 else np.full(loss.shape, np.nan)


def _over_time(store: Store, run: RunRecord, loss: Floats) -> dict[str, float]:
    missed = loss > HIT_DB
    spells = missed[:, 0].sum() + (missed[:, 1:] & ~missed[:, :-1]).sum()
    block_ms = run.block_slots * run.slot_us * 1e-3
    # A beam's id may be text, so the comparison is SQLite's.
    before = "lag(ue_beam || '|' || bs_beam) OVER (PARTITION BY trial, user ORDER BY block)"
    switched = store.column(run, f"ue_beam || '|' || bs_beam != {before}")
    return {
        "recovery_ms": float(missed.sum() / spells * block_ms) if spells else np.nan,
        "switches": _of_known(np.mean, switched[:, 1:].sum(axis=1)),
    }


def _fairness(store: Store, run: RunRecord) -> float:
    """Jain's index of the users' rates, averaged over the trials."""
    rates = store.column(run, "effective_rate").mean(axis=1)
    with np.errstate(invalid="ignore"):
        jain = rates.sum(axis=1) ** 2 / (run.users * (rates**2).sum(axis=1))
    return _of_known(np.mean, jain)


def _with_interval(name: str, estimate: Estimate, lowest: float = -np.inf) -> dict[str, float]:
    value, low, high = estimate
    return {name: value, f"{name}_low": float(np.maximum(low, lowest)), f"{name}_high": high}


def _of_known(statistic: Callable[[Floats], Any], values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(statistic(known)) if len(known) else np.nan


def _quantiles(loss: Floats, levels: list[float]) -> list[float]:
    # Beside the infinite loss of a failed trial or a dead block, interpolating gives NaN.
    with np.errstate(invalid="ignore"):
        between = np.quantile(loss, levels)
    return np.where(np.isnan(between), np.quantile(loss, levels, method="higher"), between).tolist()
