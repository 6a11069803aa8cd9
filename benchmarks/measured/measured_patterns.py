"""What a testbed's measured beam patterns are worth: the table in `docs/data/codebooks.md`.

    python benchmarks/measured/measured_patterns.py DATA_FOLDER

`docs/data/measurements.md` says where the files come from.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
from real_sweeps import SEED, print_table

import beamscout

SWEEPS = {6: 915, 7: 856}
"""Of each DeepSense scenario."""


def scenario(folder: Path, site: int) -> dict[str, Any]:
    sweeps = folder / f"deepsense_sweeps/scenario{site}_unit1_pwr_60ghz_1-{SWEEPS[site]}.npy"
    patterns = {
        "file": str(folder / "deepsense_codebook/built_in_beam_pattern_*.mat"),
        "azimuth_range_deg": [176, -4],
        "broadside_deg": 90,
    }
    channel = {"model": "measured", "file": sweeps, "axes": ["scan", "bs"], "known_beams": True}
    return {
        "seed": SEED,
        "channel": channel,
        "ue": {"antennas": 1},
        "bs": {"rf_chains": 1, "codebook": {"patterns": patterns}},
        "budget": {"slots": 12},
        "agents": ["best_sounded", "local_search", "sbl", "chaser"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    folder = parser.parse_args().folder
    table = {}
    for site, sweeps in SWEEPS.items():
        runs = beamscout.run(scenario(folder, site), workers=1).summary.set_index("agent")
        hits = runs["hit_rate"].map("{:.0%}".format)
        hits["chaser"] += f", in {runs['slots']['chaser']:.1f} slots"
        table[f"scenario {site}, {sweeps} sweeps"] = hits
    print_table(pd.DataFrame(table).T)


if __name__ == "__main__":
    main()
