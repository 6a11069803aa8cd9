"""Compare the best pair's gain on our CDL channels with that on Sionna's.

Prints both sets of quantiles. `--out` writes the table of Sionna's that the tests compare with.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import torch
from sionna_trial import AS_SIONNA, CDL_BS, CDL_UE, ClusteredLink, Receiver, prepare

from beamscout.sim.setup import Setup

DRAWS = 1000
PERCENTS = (5, 25, 50, 75, 95)
TURNED = [{"profile": profile, "element": "isotropic"} for profile in "ABCDE"]
HELD = [
    {"profile": profile, "element": "tr38901"}
    | {"ue_bearing_deg": 160.0, "bs_bearing_deg": 25.0, "bs_downtilt_deg": 15.0}
    for profile in "CD"
]
"""With the tables' own azimuths, so a mirrored axis or swapped ends would move the best pair."""


def sionna_matrices(case: dict, draws: int) -> np.ndarray:
    if case in HELD:
        held = [[case["ue_bearing_deg"], 0.0], [case["bs_bearing_deg"], case["bs_downtilt_deg"]]]
        link = ClusteredLink(case["profile"], "38.901", held)
    else:
        link = ClusteredLink(case["profile"])
    receiver, matrices = Receiver(), []
    while len(matrices) < draws:
        matrices += [receiver.rse(channel, noisy=False).numpy() for channel in link.draw()]
    return np.array(matrices[:draws])


def our_matrices(case: dict, draws: int) -> np.ndarray:
    def end(name: str, shape: tuple[int, int]) -> dict:
        angles = {key: case.get(f"{name}_{key}", 0.0) for key in ("bearing_deg", "downtilt_deg")}
        return {"antennas": shape, "element": case["element"]} | angles

    channel = {"model": "cdl", "profile": case["profile"], "random_azimuths": case not in HELD}
    setup = Setup.model_validate(
        {
            "ue": end("ue", CDL_UE),
            "bs": end("bs", CDL_BS),
            "channel": AS_SIONNA["channel"] | channel,
        }
        | {"link": AS_SIONNA["link"]}
    )
    return np.array([setup.draw_links(trial)[0].snr_matrix(0) for trial in range(draws)])


def summary(case: dict, matrices: np.ndarray) -> dict:
    gains_db = 10 * np.log10(matrices.max(axis=(1, 2)))
    row = {f"p{percent}_db": f"{np.percentile(gains_db, percent):.2f}" for percent in PERCENTS}
    if case in HELD:
        row["ue_beam"], row["bs_beam"] = divmod(
            int(matrices.mean(axis=0).argmax()), matrices.shape[2]
        )
    return row


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=DRAWS, help="channels for each case")
    parser.add_argument("--out", type=Path, help="a CSV file for Sionna's quantiles")
    options = parser.parse_args()
    prepare()
    rows = []
    for case in TURNED + HELD:
        theirs = summary(case, sionna_matrices(case, options.draws))
        ours = summary(case, our_matrices(case, options.draws))
        print(*case.values(), "\n  Sionna   ", *theirs.values(), "\n  beamscout", *ours.values())
        rows.append(case | {"draws": options.draws} | theirs)
    if options.out:
        with options.out.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[-1]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
