"""How often `complete`'s learners name a best pair that was not sounded.

    python benchmarks/studies/unsounded_peak.py

This prints the first table of results in `docs/data/measurements.md`.
"""

import numpy as np

import beamscout

SEED, SCANS, BEAMS, SOUNDED_SHARE = 2027, 300, 32, 0.3
SNRS_DB = 10, 0, -10
ARRAYS = {"sbl": {"ue": BEAMS, "bs": BEAMS}, "gaussian_process": {}}
"""What each learner is told of the beams."""


def share_found(agent: str, snr_db: float) -> float:
    scenario = {
        "seed": SEED,
        "trials": SCANS,
        "ue": {"antennas": BEAMS},
        "bs": {"antennas": BEAMS},
        "channel": {"model": "saleh_valenzuela", "paths": 1},
        "link": {"snr_db": snr_db},
    }
    data, rng, found = beamscout.dataset(scenario), np.random.default_rng(SEED), 0
    form = {"unit": "linear", "ids": False, "check_values": False}
    for snr, rse in zip(data.snr, data.rse, strict=True):
        best = np.unravel_index(snr.argmax(), snr.shape)
        scan = np.where(rng.random(rse.shape) < SOUNDED_SHARE, rse, np.nan)
        scan[best] = np.nan
        result = beamscout.complete(scan, agent=agent, **ARRAYS[agent], **form)
        found += (result.ue_beam, result.bs_beam) == best
    return found / SCANS


if __name__ == "__main__":
    for agent in ARRAYS:
        cells = " | ".join(f"{share_found(agent, snr_db):.0%}" for snr_db in SNRS_DB)
        print(f"| `{agent}` | {cells} |", flush=True)
