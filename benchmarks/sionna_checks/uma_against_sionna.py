"""Compare our UMa and UMi channels with Sionna's, by the gains of the beams.

Prints both sets of quantiles. `--out` writes the table of Sionna's that the tests compare with.
"""

import argparse
import csv
import json
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sionna.phy import SPEED_OF_LIGHT
from sionna.phy.channel import subcarrier_frequencies
from sionna.phy.channel.tr38901 import AntennaArray, UMa, UMi
from sionna_trial import prepare

import beamscout
from beamscout.sim.setup import Setup

PERCENTS = (5, 25, 50, 75, 95)
BATCH = 50
GRID = {
    "azimuths_deg": [7.5 * beam - 56.25 for beam in range(16)],
    "zeniths_deg": [100, 110, 120, 130],
}
CROSS = {"polarization": "dual", "polarization_slant_deg": -45}


def scenario(channel: dict, carrier_ghz: float, ue: dict, bs: dict, band_mhz: float = 80) -> dict:
    link = {"carrier_ghz": carrier_ghz, "bandwidth_mhz": band_mhz, "tx_power_dbm": 80}
    bs = {"rf_chains": 1, "element": "tr38901"} | bs
    return {"ue": ue, "bs": bs, "channel": channel, "link": link | {"noise": "mean"}}


CASES = {
    "UMa": scenario({"model": "uma"}, 30, {"antennas": 1}, {"antennas": [4, 8], "codebook": GRID}),
    "UMi": scenario(
        {"model": "umi", "distance_m": [10, 200]},
        28,
        {"antennas": [1, 2]},
        {"antennas": [8, 4], "downtilt_deg": 10},
    ),
    "UMa, indoors": scenario(
        {"model": "uma", "distance_m": [35, 290], "indoor_share": 0.8},
        3.5,
        {"antennas": 1},
        {"antennas": [8, 2], "downtilt_deg": 12},
        20,
    ),
    "UMi, high-loss walls": scenario(
        {"model": "umi", "distance_m": [30, 100], "indoor_share": 1, "high_loss_share": 1},
        39,
        {"antennas": 1},
        {"antennas": [1, 16]},
    ),
    "UMa, cross-polarised": scenario(
        {"model": "uma", "distance_m": [50, 500], "indoor_share": 0.3, "bs_height_m": 35},
        15,
        {"antennas": [2, 1]} | CROSS,
        {"antennas": [2, 4]} | CROSS,
    ),
}


class SionnaCell:
    """Sionna's channel for a scenario. Beams are applied to the taps before the subcarriers are."""

    def __init__(self, keys: dict) -> None:
        self.setup = setup = Setup.model_validate(keys)
        self.rng, channel, link = np.random.default_rng(1), setup.channel, setup.link
        (ue, self.ue_beams), (bs, self.bs_beams) = map(self.end, (setup.ue, setup.bs), setup.ends)
        walls = "high" if channel.high_loss_share else "low"
        kind = UMa if channel.model == "uma" else UMi
        self.model = kind(setup.carrier_ghz * 1e9, walls, ue, bs, "downlink")
        spacing_hz = link.bandwidth_mhz * 1e6 / link.subcarriers
        self.frequencies = subcarrier_frequencies(link.subcarriers, spacing_hz)

    def end(self, settings: Any, end: Any) -> tuple[AntennaArray, torch.Tensor]:
        """An array, and its conjugated beams, (beams, elements)."""
        carrier_hz, shape = self.setup.carrier_ghz * 1e9, settings.array
        kind = ("dual", "cross") if settings.polarization == "dual" else ("single", "V")
        pattern = "38.901" if settings.element == "tr38901" else "omni"
        array = AntennaArray(shape.rows, shape.columns, *kind, pattern, carrier_hz)
        codebook = end.port_codebook or end.codebook
        z, y = (torch.tensor(each).float() for each in codebook.pointing(np.arange(codebook.size)))
        _, along_y, along_z = (array.ant_pos * (carrier_hz / SPEED_OF_LIGHT)).T
        beams = torch.exp(-2j * math.pi * (torch.outer(y, along_y) + torch.outer(z, along_z)))
        ports = [array.ant_ind_pol1, *([array.ant_ind_pol2] if kind[0] == "dual" else [])]
        masks = [torch.isin(torch.arange(array.num_ant), port) for port in ports]
        return array, torch.cat([beams * mask for mask in masks]) / math.sqrt(shape.elements)

    def drop(self) -> None:
        channel, rng = self.setup.channel, self.rng
        ground = np.sqrt(rng.uniform(*np.square(channel.distance_m), BATCH))
        place = ground * np.exp(1j * np.radians(channel.sector_deg) * rng.uniform(-0.5, 0.5, BATCH))
        indoors = rng.random(BATCH) < channel.indoor_share
        heights = 1.5 + 3 * indoors * rng.integers(0, rng.integers(4, 9, BATCH))
        ue = torch.tensor(np.column_stack([place.real, place.imag, heights])).float()[:, None]
        bs, tilt, zeros = torch.zeros(3, BATCH, 1, 3)
        bs[..., 2], tilt[..., 1] = channel.bs_height_m, math.radians(self.setup.bs.downtilt_deg)
        if channel.indoor_share:
            # Sionna would otherwise keep each UE's distance from its wall.
            self.model.reset_topology()
        self.model.set_topology(ue, bs, zeros, tilt, zeros, torch.tensor(indoors)[:, None])

    def gains(self) -> np.ndarray:
        """A batch of new links: every pair's gain, with path loss, (links, pairs)."""
        self.drop()
        taps, delays = self.model(1, 1.0)
        at_bs = torch.einsum("im,bnmp->bnip", self.bs_beams, taps[:, 0, :, 0, :, :, 0])
        both = torch.einsum("un,bnip->buip", self.ue_beams, at_bs).flatten(1, 2)
        tones = torch.exp(-2j * math.pi * delays[:, 0, 0, :, None] * self.frequencies)
        return torch.view_as_real(both @ tones).square().sum(-1).mean(-1).numpy()


def our_gains(keys: dict, links: int) -> np.ndarray:
    snr = beamscout.dataset(keys | {"trials": links}).snr
    return snr.reshape(links, -1) / Setup.model_validate(keys).link.power


def quantiles(gains: np.ndarray) -> dict[str, str]:
    """Of the best pair's gain, and of its lead over the median pair."""
    gains_db = 10 * np.log10(gains)
    best = gains_db.max(axis=1)
    return {
        f"{name}_p{percent}_db": f"{np.percentile(values, percent):.2f}"
        for name, values in (("best", best), ("lead", best - np.median(gains_db, axis=1)))
        for percent in PERCENTS
    }


@torch.inference_mode()
def link_ms(case: str = "UMa", seconds: float = 1.0) -> float:
    """Sionna's CPU milliseconds for one link's gains, over about `seconds`, after a warm-up."""
    prepare()
    cell, links = SionnaCell(CASES[case]), 0
    cell.gains()
    started = time.process_time()
    while (spent := time.process_time() - started) < seconds:
        links += len(cell.gains())
    return 1e3 * spent / links


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=10_000, help="for each case")
    parser.add_argument("--out", type=Path, help="a CSV file for Sionna's quantiles")
    options = parser.parse_args()
    prepare()
    table = []
    for name, keys in CASES.items():
        cell = SionnaCell(keys)
        gains = np.concatenate([cell.gains() for _ in range(math.ceil(options.links / BATCH))])
        theirs, ours = quantiles(gains), quantiles(our_gains(keys, len(gains)))
        print(name, "\n  Sionna   ", *theirs.values(), "\n  beamscout", *ours.values(), flush=True)
        table.append({"case": name, "links": len(gains), **theirs, "scenario": json.dumps(keys)})
    if options.out:
        with options.out.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(table[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(table)


if __name__ == "__main__":
    main()
