"""Two agents of a study, set against each other on the trials that both played."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from beamscout.core.errors import InputError, suggestion
from beamscout.study.analysis.paired_test import FEWEST_DIFFERING, Difference, paired_test
from beamscout.study.analysis.results import Results, variant_cells
from beamscout.study.analysis.summary import RATES, SHARES, block_scores
from beamscout.study.storage.record import RunRecord

METRICS = (*RATES, *SHARES, "loss_db", "slots", "pilot_slots", "rounds", "overhead", "wait_slots")
"""The summary's columns that are means over the blocks."""
ALIASES = {"rate": "effective_rate", "outage": "outage_share", "wait": "wait_slots"}


def compare(results: Results, a: str, b: str, metric: str | None = None) -> pd.DataFrame:
    """A row for each sweep point, and for each pair of variants that agree in what both vary."""
    runs_a, runs_b = results.runs_of(a), results.runs_of(b)
    has_rate = [run.has_rate for run in runs_a + runs_b]
    metric = metric or ("effective_rate" if all(has_rate) else "hit_rate")
    if (metric := ALIASES.get(metric, metric)) not in METRICS:
        raise InputError(f"agents cannot be compared by '{metric}'; {suggestion(metric, METRICS)}")
    if metric in RATES and not any(has_rate):
        raise InputError("these scans have no noise_floor, and so no rate; compare by hit_rate")
    varies = any(run.variant for run in runs_a + runs_b)
    rows = [
        first.swept
        | ({"variant_a": first.variant, "variant_b": second.variant} if varies else {})
        | {"metric": metric}
        | _compared(results, first, second, metric)
        for first, second in _pairs(runs_a, runs_b)
    ]
    if not rows:
        cause = "it has only one variant" if a == b else "they share no sweep point and variant"
        raise InputError(f"'{a}' cannot be compared with '{b}', as {cause}")
    return pd.DataFrame(rows)


def _pairs(
    runs_a: list[RunRecord], runs_b: list[RunRecord]
) -> Iterator[tuple[RunRecord, RunRecord]]:
    """No variant is chosen for its score, since that would flatter its p-value."""
    at_point: dict[int, tuple[list[RunRecord], list[RunRecord]]] = {}
    for side, runs in enumerate((runs_a, runs_b)):
        for run in runs:
            at_point.setdefault(run.point, ([], []))[side].append(run)
    for own, others in at_point.values():
        if own == others:
            yield from itertools.combinations(own, 2)
            continue
        pairs = list(itertools.product(own, others))
        yield from [pair for pair in pairs if _vary_alike(*pair)] or pairs


def _vary_alike(first: RunRecord, second: RunRecord) -> bool:
    own, other = variant_cells(first.variant), variant_cells(second.variant)
    return all(own[key] == other[key] for key in own.keys() & other.keys())


def _compared(results: Results, first: RunRecord, second: RunRecord, metric: str) -> dict[str, Any]:
    runs = first, second
    played = [results.column(run, "trial")[:, 0, 0] for run in runs]
    shared = [np.isin(own, other) for own, other in zip(played, played[::-1], strict=True)]
    sides = list(zip(runs, shared, strict=True))
    a, b = (block_scores(results.store, run, metric)[kept] for run, kept in sides)
    groups, other_groups = (results.groups(run)[kept] for run, kept in sides)
    failed = [
        int(results.column(run, "error IS NOT NULL")[kept, 0, 0].sum()) for run, kept in sides
    ]
    counts = {"trials": len(a), "failed_a": failed[0], "failed_b": failed[1]}
    if a.shape != b.shape or not np.array_equal(groups, other_groups):
        unpaired = Difference(math.nan, note="they did not play the same links, blocks and users")
        return _row([math.nan] * 2, unpaired, {"links": 0, **counts}, [])

    known = ~np.isnan(a + b)
    notes = []
    if len(a) < max(map(len, played)):
        notes.append(f"they share {len(a):,} of {max(map(len, played)):,} trials")
    if known.any() and not known.all():
        notes.append(f"left out {(~known).sum():,} blocks that failed or had no path")
    elif known.any() and any(failed):
        notes.append("a failed trial is a miss, with no rate")
    if not known.any() and metric in ("top2", "top3", "top5") and len(a):
        notes.append("an agent does not rank the pairs")
    links = np.broadcast_to(groups[:, None], known.shape)
    hit_a, hit_b = (block_scores(results.store, run, "hit_rate")[kept] for run, kept in sides)
    misses = len(np.unique(links[hit_a != hit_b]))
    a, b, links = a[known], b[known], links[known]
    found = paired_test(a, b, links, 1.0 if metric in SHARES else None)
    if metric in (*RATES, "loss_db") and misses < FEWEST_DIFFERING and not found.note:
        notes.append(f"their hits differ on only {misses} links, so the interval may be too narrow")
    means = [float(each.mean()) if each.size else math.nan for each in (a, b)]
    return _row(means, found, {"links": len(np.unique(links)), **counts}, notes)


def _row(
    means: list[float], found: Difference, counts: dict[str, int], notes: list[str]
) -> dict[str, Any]:
    *numbers, _ = found._asdict().items()
    note = "; ".join(filter(None, [found.note, *notes]))
    return {"mean_a": means[0], "mean_b": means[1], **dict(numbers), **counts, "note": note}
