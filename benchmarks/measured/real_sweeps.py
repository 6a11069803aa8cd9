"""Every agent that can run on three public sets of measured sweeps, as Markdown tables.

    python benchmarks/measured/real_sweeps.py DATA_FOLDER

`docs/data/measurements.md` says where the files come from and how the folder is laid out.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import beamscout
from beamscout.agents.base import Agent
from beamscout.agents.registry import AGENTS, agent_class
from beamscout.core.task import HIT_DB
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.trial import simulate

SEED = 2027
LEFT_OUT = "exhaustive", "tracker", "mixture", "predictor"
OVERHEADS = (0.125, 0.25)
TRIALS = {"UAV": range(4 * 47), "DeepSense": range(0, 915, 5), "UCLA": range(0, 1509, 8)}
"""Each UAV scan four times, and about as many sweeps from all through the other two sets."""
TRACKING_SLOTS = 16
SWEEP_SLOTS = (4, 8, TRACKING_SLOTS)
SHOWN_SHARE = 0.3
"""Of a scan's readings, for completion. The rest are hidden."""
UAV_ORDER = [*range(41, 31, -1), *range(10)]


def scenarios(folder: Path) -> dict[str, dict[str, Any]]:
    columns = {"ue_beam": "tx_beam", "bs_beam": "rx_beam", "power_dbm": "pRx"}
    uav = {
        "file": folder / "uav_terragraph_pairs/dataset.csv",
        "columns": {**columns, "scan": ["altitude", "distance", "tx_gain_idx"]},
        "repeats": "new_scan",
        "ue_order": UAV_ORDER,
        "bs_order": UAV_ORDER,
    }
    sweeps = {"axes": ["scan", "bs"]}
    deepsense = {"file": folder / "deepsense_sweeps/scenario6_unit1_pwr_60ghz_1-915.npy", **sweeps}
    ucla = {"file": folder / "ucla_multipath/results_awv0_ext_dft.csv", "missing": -100, **sweeps}
    weights = folder / "ucla_multipath/awv_dft64_pn36_qpd10_dftsa10.csv"
    panel = {"antennas": 36, "spacing": 0.57, "codebook": {"file": weights, "beams": ["dft[0-9]*"]}}
    return {
        "UAV": {"channel": uav},
        "DeepSense": {"channel": deepsense},
        "UCLA": {"channel": {**ucla, "known_beams": True}, "bs": panel},
    }


def setup_of(scenario: dict[str, Any], **sections: Any) -> Setup:
    """All three testbeds measure one beam at a time."""
    channel = {"model": "measured", **scenario["channel"]}
    bs = {"rf_chains": 1, **scenario.get("bs", {})}
    return Setup.model_validate({"seed": SEED, "channel": channel, "bs": bs, **sections})


def scored(rows: Iterable[dict[str, Any]]) -> str:
    loss_db = np.array([row["loss_db"] for row in rows])
    return f"{np.mean(loss_db <= HIT_DB):.0%}, {loss_db.mean():.1f} dB"


def aligning(sets: dict[str, dict[str, Any]], scans: int | None) -> pd.DataFrame:
    """The share within 1 dB, and the mean loss."""
    table = {}
    for name, scenario in sets.items():
        for overhead in OVERHEADS:
            setup = setup_of(scenario, budget={"overhead": overhead})
            task = setup.task(Streams(SEED, 0))
            table[f"{name}, {setup.budget_slots} slots"] = {
                label: scored(simulate(setup, kind, trial)[0] for trial in TRIALS[name][:scans])
                for label, kind in ((label, agent_class(label)) for label in AGENTS)
                if label not in LEFT_OUT and not kind().refusal(task)
            }
    return pd.DataFrame(table)


def tracking(scenario: dict[str, Any], folder: Path, scans: int | None) -> pd.DataFrame:
    """One sweep to a block, through every pass."""
    passes = folder / "deepsense_sweeps/scenario6_seq_index_1-915.npy"
    lengths = np.unique(np.load(passes), return_counts=True)[1][:scans]
    channel = {**scenario["channel"], "in_sequence": True, "passes_file": passes}
    setup = setup_of({"channel": channel}, timing={"blocks": int(lengths.max())})
    tracker = agent_class("tracker")
    contenders: dict[str, tuple[Callable[[], Agent], Iterable[int]]] = {
        "tracker": (tracker, [TRACKING_SLOTS]),
        "tracker, hysteresis_db: 0": (partial(tracker, hysteresis_db=0), [TRACKING_SLOTS]),
        **{
            f"{name}, in every block": (agent_class(name), SWEEP_SLOTS)
            for name in ("sector_sweep", "gaussian_process")
        },
        "exhaustive, in every block": (agent_class("exhaustive"), [setup.exhaustive_slots]),
    }
    table = []
    for label, (make_agent, budgets) in contenders.items():
        for slots in budgets:
            played = [
                pd.DataFrame(simulate(setup, make_agent, trial, budget_slots=slots)[:length])
                for trial, length in enumerate(lengths)
            ]
            rows = pd.concat(played)
            switches = np.mean([np.count_nonzero(each.bs_beam.diff()[1:]) for each in played])
            cells = f"{rows.slots.mean():.1f}", scored(rows.to_dict("records")), f"{switches:.0f}"
            table.append((label, *cells))
    columns = ["agent", "slots a block", "within 1 dB, mean loss", "switches a pass"]
    return pd.DataFrame(table, columns=columns).set_index("agent")


def completing(sets: dict[str, dict[str, Any]], scans: int | None) -> pd.DataFrame:
    """The median over scans of the RMS error on the readings that are hidden."""
    table: dict[str, dict[str, str]] = {}
    for name, scenario in sets.items():
        setup, rng = setup_of(scenario), np.random.default_rng(SEED)
        errors: dict[str, list[float]] = {"gaussian_process": [], "nmf": [], "a constant": []}
        for trial in TRIALS[name][::4][:scans]:
            truth = 10 * np.log10(setup.draw_links(trial)[0].snr_matrix(0))
            shown = np.where(rng.random(truth.shape) < SHOWN_SHARE, truth, np.nan)
            for agent, found in errors.items():
                guess = np.nanmean(shown)
                if agent in AGENTS:
                    stated = {"unit": "db", "ids": False, "check_values": False}
                    guess = beamscout.complete(shown, agent=agent, **stated).matrix.to_numpy()
                found.append(np.sqrt(np.nanmean((guess - truth)[np.isnan(shown)] ** 2)))
        table[name] = {agent: f"{np.median(found):.1f} dB" for agent, found in errors.items()}
    return pd.DataFrame(table)


def print_table(table: pd.DataFrame) -> None:
    rows = [["", *table.columns], ["---"] * (1 + table.shape[1]), *table.fillna("").itertuples()]
    print("".join(f"| {' | '.join(row)} |\n" for row in rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--scans", type=int, help="use only this many scans, or passes, of a set")
    options = parser.parse_args()
    folder, scans = options.folder, options.scans
    sets = scenarios(folder)
    print_table(aligning(sets, scans))
    print_table(tracking(sets["DeepSense"], folder, scans))
    print_table(completing(sets, scans))


if __name__ == "__main__":
    main()
