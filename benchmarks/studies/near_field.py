"""The table on the near field in docs/agents/sparse-search.md. No constant was tuned on this seed.

A geometric scene is fixed, so each case puts the UE at another random position.
"""

import numpy as np

import beamscout

POSITIONS = 40
LINKS = [(1, 256, 4), (1, 256, 12), (1, 512, 8), (16, 256, 4), (16, 256, 12), (64, 128, 3)]
"""The UE's elements, the BS's, and the middle of the ranges between them, in metres."""
AGENTS = [
    "best_sounded",
    "sbl",
    {"agent": "sbl", "label": "sbl-coded", "sounding": "coded"},
    {"agent": "chaser", "vary": {"budget.overhead": [1]}},
]


def main() -> None:
    rng, cases = np.random.default_rng(2027), {}
    for ue, bs, range_m in LINKS:
        for position in range(POSITIONS):
            place = range_m * rng.uniform(0.8, 1.2) * np.exp(1j * np.radians(rng.uniform(-60, 60)))
            cases[f"{ue} × {bs}, {range_m} m/{position}"] = {
                "ue.antennas": ue,
                "bs.antennas": bs,
                "channel.ue_positions_m": [[float(place.real), float(place.imag), 0]],
            }
    scenario = {
        "seed": 2027,
        "trials": 1,
        "channel": {"model": "geometric"},
        "link": {"snr_db": 0},
        "agents": AGENTS,
        "cases": cases,
    }
    rows = beamscout.run(scenario, workers=1, report=False).trials
    rows["link"], rows["hit"] = rows["case"].str.split("/").str[0], rows["loss_db"] <= 1
    means = rows.groupby(["link", "agent"], sort=False)[["hit", "loss_db", "pilot_slots"]].mean()
    print(means.round(2).to_string())


if __name__ == "__main__":
    main()
