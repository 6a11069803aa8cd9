"""Random input files of any size, in each format that beamscout reads."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io

PATHS = 25


def _links(count: int) -> np.ndarray:
    """(links, 7, paths): delay, gain, phase, and zenith and azimuth of departure and arrival."""
    low, high = np.array([[1e-8, -130, -3, 0, 0, 0, 0], [9e-7, -80, 3, 180, 360, 180, 360]])[
        ..., None
    ]
    return np.random.default_rng(count).uniform(low, high, (count, 7, PATHS))


def path_table(folder: Path, rows: int) -> Path:
    names = ["delay_ns", "gain_db", "phase_deg", "bs_zenith_deg", "bs_azimuth_deg"]
    values = _links(rows // PATHS).transpose(0, 2, 1).reshape(-1, 7) * [1e9, 1, 57, 1, 1, 1, 1]
    table = pd.DataFrame(values.round(4), columns=[*names, "ue_zenith_deg", "ue_azimuth_deg"])
    table.insert(0, "link", np.arange(len(table)) // PATHS)
    table.to_csv(folder / f"paths{rows}.csv", index=False)
    return folder / f"paths{rows}.csv"


def nist_json(folder: Path, rows: int) -> Path:
    keys = ["Delay", "Gain", "Phase", "AODEL", "AODAZ", "AOAEL", "AOAAZ"]
    steps = dict(zip(keys, _links(rows // PATHS).transpose(1, 0, 2).tolist(), strict=True))
    file = folder / f"qd{rows}.json"
    file.write_text(json.dumps({"TX": 0, "RX": 1, "PAA_TX": 0, "PAA_RX": 0, **steps}) + "\n")
    return file


def ns3_trace(folder: Path, rows: int) -> Path:
    file = folder / f"ns3-{rows}" / "Tx0Rx1.txt"
    file.parent.mkdir()
    with file.open("w") as stream:
        for step in _links(rows // PATHS):
            np.savetxt(stream, step, "%.6g", ",", header=str(PATHS), comments="")
    return file


def insite(folder: Path, rows: int) -> Path:
    file = folder / f"scene{rows}.paths.t001_01.r002.p2m"
    lines = ["# Receiver Set: grid", str(rows // PATHS)]
    for receiver, link in enumerate(_links(rows // PATHS), 1):
        lines += [f"{receiver} {PATHS}", "-80 1e-7 1e-8"]
        for number, (delay, gain, phase, *angles) in enumerate(link.T, 1):
            values = " ".join(f"{value:.6g}" for value in (gain, phase, delay, *angles))
            lines += [f"{number} 0 {values}", "Tx-Rx", "0 0 10", "5 5 1"]
    file.write_text("\n".join(lines) + "\n")
    return file


def deepmimo(folder: Path, rows: int) -> Path:
    scene, users = folder / f"deepmimo{rows}", rows // PATHS
    scene.mkdir()
    channels = np.empty((1, users), object)
    channels[0] = [
        {"p": np.vstack([link[[2, 0, 1, 6, 5, 4, 3]], np.zeros(PATHS)])} for link in _links(users)
    ]
    content = {"channels": channels, "rx_locs": np.zeros((users, 5)), "tx_loc": np.zeros(3)}
    scipy.io.savemat(scene / f"BS1_UE_0-{users}.mat", content)
    scipy.io.savemat(scene / "params.mat", {"carrier_freq": 28e9, "transmit_power": 0, "num_BS": 1})
    return scene


def scans(folder: Path, beams: int, count: int, share: float) -> Path:
    """Sweeps of one path over a noise floor, each with a share of its pairs sounded."""
    rng, frames = np.random.default_rng(beams), []
    for scan in range(count):
        ue, bs = np.sinc(np.arange(beams) - rng.uniform(0, beams - 1, (2, 1))) ** 2
        power = beams**2 * np.outer(ue, bs) + rng.gamma(64, 1 / 64, (beams, beams))
        rows, columns = np.nonzero(rng.random(power.shape) < share)
        dbm = (10 * np.log10(power[rows, columns]) - 80).round(2)
        frames.append(
            pd.DataFrame({"scan": scan, "ue_beam": rows, "bs_beam": columns, "power_dbm": dbm})
        )
    pd.concat(frames).to_csv(folder / f"scans{beams}-{count}.csv", index=False)
    return folder / f"scans{beams}-{count}.csv"


def matrices(folder: Path, antennas: int, links: int = 8) -> Path:
    """Channel matrices of one subcarrier, (links, BS elements, UE elements)."""
    parts = np.random.default_rng(antennas).normal(size=(links, antennas, 2 * antennas))
    np.save(file := folder / f"matrices{antennas}.npy", parts.view(complex))
    return file


def patterns(folder: Path, beams: int) -> Path:
    """Each beam's gain at every degree of azimuth."""
    beam, azimuth = np.meshgrid(np.arange(beams), np.arange(-180, 180), indexing="ij")
    gain = np.maximum(15 - 12 * ((azimuth - (120 * beam / beams - 60)) / 10) ** 2, -15)
    table = {
        "beam": beam.ravel(),
        "azimuth_deg": azimuth.ravel(),
        "gain_dbi": gain.ravel().round(2),
    }
    pd.DataFrame(table).to_csv(file := folder / f"patterns{beams}.csv", index=False)
    return file
