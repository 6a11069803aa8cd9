"""The trained agents on public measured sweeps, as the tables of `docs/results/trained-results.md`.

    python benchmarks/measured/trained_sites.py DATA_FOLDER [TABLE ...]

`docs/data/measurements.md` says where the files come from. Rows and models are kept in `--out`.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from real_sweeps import SEED, print_table, scenarios

import beamscout
from beamscout.core.task import HIT_DB
from beamscout.study.analysis.omega90 import omega90

DEEPSENSE_SWEEPS = {6: 915, 1: 2422, 7: 856}
FULL_BUDGET = {"overhead": 1}
LEARNERS = [{"agent": name, "trained": True} for name in ("mf", "nmf", "mlp")]


class Sites:
    def __init__(self, folder: Path, out: Path, workers: int | None) -> None:
        self.out, self.workers = out, workers
        known = {name: each["channel"] for name, each in scenarios(folder).items()}
        ucla = {key: value for key, value in known["UCLA"].items() if key != "known_beams"}
        other_capture = folder / "ucla_multipath/NLOS6/results_awv0_ext_dft.csv"
        channels = {
            **{f"DeepSense {number}": deepsense(folder, number) for number in DEEPSENSE_SWEEPS},
            "UCLA": ucla,
            "UCLA NLOS6": ucla | {"file": other_capture},
            "UAV": known["UAV"],
        }
        self.channels = {name: {"model": "measured", **each} for name, each in channels.items()}

    def run(self, site: str, agents: list[Any], **sections: Any) -> Any:
        channel = self.channels[site] | sections.pop("channel", {})
        scenario = {"seed": SEED, "channel": channel, "bs": {"rf_chains": 1}, "agents": agents}
        out = self.out / site.replace(" ", "-")
        return beamscout.run(scenario | sections, out=out, workers=self.workers, report=False)


def deepsense(folder: Path, number: int) -> dict[str, Any]:
    def file(kind: str) -> Path:
        return folder / f"deepsense_sweeps/scenario{number}_{kind}_1-{DEEPSENSE_SWEEPS[number]}.npy"

    files = {"passes_file": file("seq_index"), "context_file": file("unit2_loc")}
    return {"file": file("unit1_pwr_60ghz"), "axes": ["scan", "bs"], **files}


def slots_for_90_percent(sites: Sites) -> pd.DataFrame:
    mixture = {"agent": "mixture", "vary": {"confidence": [0.4, 0.6, 0.75, 0.9]}}
    mlp = {"agent": "mlp", "trained": True, "vary": {"budget.slots": [3, 4, 5, 6, 8]}}
    table: dict[str, dict[str, str]] = {}
    for site in ("DeepSense 6", "DeepSense 7", "UCLA", "UCLA NLOS6"):
        study = sites.run(site, [mixture, mlp], budget=FULL_BUDGET)
        for label in ("mixture", "mlp"):
            runs = [run for run in study.record.runs if run.label == label]
            value, low, high = omega90(study, runs).slots
            cell = f"{value:.1f} ({low:.1f}–{high:.1f})" if np.isfinite(value) else "over 8"
            table.setdefault(site, {})[label] = cell.replace("–inf", " or more")
    return pd.DataFrame(table)


def at_a_fixed_budget(sites: Sites) -> pd.DataFrame:
    with_gps = {"agent": "mixture", "label": "mixture, with GPS", "use_context": True}
    table = {}
    for site, slots, extra, training in (
        ("DeepSense 6", 2, [with_gps], {}),
        ("DeepSense 6", 8, [], {}),
        ("UCLA", 8, [], {}),
        ("UAV", 50, [], {"by": "altitude"}),
    ):
        agents = ["best_sounded", *LEARNERS, "mixture", *extra]
        summary = sites.run(site, agents, budget={"slots": slots}, training=training).summary
        table[f"{site}, {slots} slots"] = {
            line.agent: f"{line.hit_rate:.1%}, {line.top1:.0%}, {line.loss_db:.2f} dB"
            for line in summary.itertuples()
        }
    return pd.DataFrame(table)


def at_home_and_away(sites: Sites) -> pd.DataFrame:
    at_8_slots = [agent | {"vary": {"budget.slots": [8]}} for agent in LEARNERS]
    table = {}
    for learnt, played in (
        *((site, site) for site in ("DeepSense 6", "DeepSense 7", "UCLA", "UCLA NLOS6")),
        ("DeepSense 6", "DeepSense 1"),
        ("DeepSense 6", "DeepSense 7"),
        ("UCLA", "UCLA NLOS6"),
        ("UCLA NLOS6", "UCLA"),
    ):
        training = {} if learnt == played else {"channel": sites.channels[learnt]}
        study = sites.run(played, ["mixture", *at_8_slots], budget=FULL_BUDGET, training=training)
        mixture, *others = study.summary.itertuples()
        table[learnt if learnt == played else f"{learnt} → {played}"] = {
            "mixture's hits": f"{mixture.hit_rate:.1%}",
            "its confidence": f"{mixture.confidence:.1%}",
            "its slots": f"{mixture.slots:.1f}",
            **{line.agent: f"{line.hit_rate:.0%}" for line in others},
        }
    return pd.DataFrame(table).T


def tracking(sites: Sites) -> pd.DataFrame:
    """One sweep to a block. Blocks after the end of a pass are left out."""
    agents = [
        {"agent": "tracker", "label": "tracker, untrained"},
        {"agent": "tracker", "trained": True},
        {"agent": "tracker", "label": "tracker, with GPS", "trained": True, "use_context": True},
    ]
    table = {}
    for site in ("DeepSense 6", "DeepSense 7"):
        lengths = pd.Series(np.load(sites.channels[site]["passes_file"]).ravel()).value_counts()
        sections = {"timing": {"blocks": int(lengths.max())}, "budget": {"slots": 16}}
        rows = sites.run(site, agents, channel={"in_sequence": True}, **sections).trials
        table[site] = {
            label: f"{(own.loss_db <= HIT_DB).mean():.1%} at {own.slots.mean():.2f} slots"
            for label, own in rows[rows.block < rows.link.map(lengths)].groupby("agent", sort=False)
        }
    return pd.DataFrame(table)


TABLES = {
    "omega90": slots_for_90_percent,
    "budget": at_a_fixed_budget,
    "away": at_home_and_away,
    "tracking": tracking,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--out", type=Path, default=Path("results/trained-sites"))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    sites = Sites(options.folder, options.out, options.workers)
    for name in options.tables or TABLES:
        print_table(TABLES[name](sites))


if __name__ == "__main__":
    main()
