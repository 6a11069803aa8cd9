"""A study's summary and failures, for a terminal."""

import math
from heapq import nlargest
from pathlib import Path

from beamscout.core.notices import say
from beamscout.study.analysis.export import scenario_file
from beamscout.study.analysis.results import Results
from beamscout.tools.replay import faults

SHOWN = {
    "slots": ("slots", "{:.1f}"),
    "hit_rate": ("hit rate", "{:.1%}"),
    "top1": ("top-1", "{:.1%}"),
    "top2": ("top-2", "{:.1%}"),
    "top3": ("top-3", "{:.1%}"),
    "top5": ("top-5", "{:.1%}"),
    "loss_db": ("mean loss", "{:.1f} dB"),
    "loss_db_median": ("median loss", "{:.1f} dB"),
    "effective_rate": ("bit/s/Hz", "{:.2f}"),
    "rate_vs_exhaustive": ("vs exhaustive", "{:.2f}x"),
    "outage_share": ("outage", "{:.1%}"),
    "sum_rate": ("sum rate", "{:.2f}"),
    "training_sweeps": ("training sweeps", "{:,.0f}"),
}
MAX_LINES = 200
MAX_FAILURES = 5


def print_summary(results: Results) -> None:
    summary = results.summary
    runs = [results.record.runs[index] for index in summary.index[:MAX_LINES]]
    table = summary[[name for name in ("agent", "variant") if name in summary]].head(MAX_LINES)
    for place, key in enumerate(results.swept_keys):
        # As written: a column of the summary would turn [null, 2] into NaN and 2.0.
        cells = [run.swept[key] for run in runs]
        table.insert(place, key, ["null" if cell is None else str(cell) for cell in cells])
    for name, (title, pattern) in SHOWN.items():
        if name in summary and summary[name].notna().any():
            values = summary[name].head(MAX_LINES)
            table[title] = ["" if math.isnan(value) else pattern.format(value) for value in values]
    if "links_played" in summary and (summary["links_played"] < summary["links_in_file"]).any():
        counts = summary[["links_played", "links_in_file"]].dropna()
        table["links played"] = counts.apply(lambda x: "{:,.0f} of {:,.0f}".format(*x), axis=1)
        table["links played"] = table["links played"].fillna("")
    if summary["failed"].any():
        table["failed"] = summary["failed"]
    print(table.to_string(index=False))
    if len(summary) > MAX_LINES:
        print(f"... and {len(summary) - MAX_LINES:,} more lines in summary.csv")


def print_failures(results: Results, folder: Path) -> int:
    """Show each agent's first failure with the command that replays it, and return their number."""
    found = faults(results, scenario_file(folder, results.record.scenario))
    for trials, first, command in nlargest(MAX_FAILURES, found.values(), lambda x: x.trials):
        say(f"{first.run.label}: {trials:,} failed, first in trial {first.trial}: {first.error}")
        say(f"  replay it: {command}")
    if len(found) > MAX_FAILURES:
        say(f"{len(found) - MAX_FAILURES} more agents failed; see the error column of trials.csv.")
    return sum(fault.trials for fault in found.values())
