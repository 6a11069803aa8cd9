"""Write what the tests of polarisation compare with: Sionna's own channels for turned handsets.

It needs the `sionna-rt` package as well as `sionna`. The ends here are those of the tests.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd

import beamscout

CARRIER_HZ = 28e9
UE_DEG, BS_DEG = (150.0, -20.0, 35.0), (25.0, 15.0, 0.0)
"""Bearing, downtilt and slant. Both ends are cross-polarised, with TR 38.901's element."""
COLUMNS = 4
"""Of each end's array, in the ray trace. On CDL each end has one element."""
DRAWS = 20_000


def ray_traced(folder: Path) -> None:
    """A trace with bare antennas, as a path table, and each pair's gain between the real arrays."""
    from sionna import rt

    scene = rt.load_scene(rt.scene.simple_street_canyon)
    scene.frequency = CARRIER_HZ
    scene.add(bs := rt.Transmitter("bs", position=[-25, -3, 12]))
    scene.add(ue := rt.Receiver("ue", position=[5, 4, 1.5]))

    def traced(columns: int, pattern: str, polarization: str) -> rt.Paths:
        scene.tx_array = scene.rx_array = rt.PlanarArray(
            num_rows=1, num_cols=columns, pattern=pattern, polarization=polarization
        )
        return rt.PathSolver()(scene, max_depth=2, samples_per_src=100_000)

    beamscout.from_sionna(traced(1, "iso", "VH"), folder / "canyon_paths.csv", force=True)
    ue.orientation, bs.orientation = np.radians([UE_DEG, BS_DEG]).tolist()
    gain, _ = traced(COLUMNS, "tr38901", "cross").cir(normalize_delays=False, out_type="numpy")
    at_carrier = gain[0, :, 0, :, :, 0].sum(axis=-1)
    y = scene.tx_array.normalized_positions.y.numpy()
    beams = np.exp(-2j * np.pi * np.outer(-1 + 2 * np.arange(COLUMNS) / COLUMNS, y))
    beams = np.kron(np.eye(2), beams / math.sqrt(COLUMNS))
    gains_db = 20 * np.log10(abs(beams @ at_carrier @ beams.T))
    np.savetxt(folder / "canyon_gains_db.csv", gains_db, "%.3f", ",")


def clustered(folder: Path) -> None:
    """Each pair of polarisations' mean power, and the size of its correlation with the first."""
    import torch
    from sionna.phy import config
    from sionna.phy.channel.tr38901 import CDL, AntennaArray

    config.seed, rows = 1, []
    ue, bs = (AntennaArray(1, 1, "dual", "cross", "38.901", CARRIER_HZ) for _ in range(2))
    turns = torch.deg2rad(torch.tensor([UE_DEG, BS_DEG]))
    for profile in "ABCDE":
        model = CDL(profile, 30e-9, CARRIER_HZ, ue, bs, "uplink", *turns)
        taps = np.concatenate([model(500, 1, 1.0)[0].numpy() for _ in range(DRAWS // 500)])
        gains = taps[:, 0, :, 0, :, :, 0].sum(axis=-1).swapaxes(1, 2).reshape(DRAWS, 4)
        powers = (abs(gains) ** 2).mean(axis=0)
        alike = abs(gains[:, 0].conj() @ gains) / DRAWS / np.sqrt(powers * powers[0])
        for pair in range(4):
            rows.append((profile, *divmod(pair, 2), 10 * np.log10(powers[pair]), alike[pair]))
    table = pd.DataFrame(rows, columns=["profile", "ue_port", "bs_port", "power_db", "correlation"])
    table.to_csv(folder / "cdl_ports.csv", index=False, float_format="%.3f", lineterminator="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder, such as tests/data/sionna-polarization")
    out = parser.parse_args().out
    out.mkdir(exist_ok=True)
    clustered(out)
    ray_traced(out)
