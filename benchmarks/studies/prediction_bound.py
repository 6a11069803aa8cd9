"""The least mean loss that fast fading leaves to any predictor in `bm-case2`.

An oracle knows every ray's angles, delay and power at the moment that is scored, but not the rays'
phases, and takes the beam with the least mean loss over them. It chooses on the very draws that it
is scored on, which flatters it, so its loss is a lower bound.
"""

import argparse
from bisect import bisect_right
from dataclasses import replace

import numpy as np

from beamscout.sim.links.clustered.link import ClusteredLink
from beamscout.sim.propagation import Snapshots
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario

CASE = "UMa at 30 km/h"
PHASES = 60
HELD = 6
"""Holding is scored with the best beams of this many instants, 1 ms apart, to steady its mean."""


def losses_db(link: ClusteredLink, slot: int, rng: np.random.Generator) -> tuple[float, float]:
    """The mean loss of holding, and that of the oracle."""
    paths = link.propagation.paths(bisect_right(link.jumps, slot), slot * link.slot_s)
    gains = paths.gain * np.exp(2j * np.pi * rng.random((PHASES, len(paths.gain))))
    links = (replace(link, propagation=Snapshots.still(replace(paths, gain=x))) for x in gains)
    levels_db = 10 * np.log10([each.snr_matrix(0).ravel() for each in links])
    by_beam = (levels_db.max(axis=1, keepdims=True) - levels_db).mean(axis=0)
    past = slot - link.age_slots + np.arange(HELD) * round(1e-3 / link.slot_s)
    return by_beam[[link.snr_matrix(int(at)).argmax() for at in past]].mean(), by_beam.min()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=2000)
    parser.add_argument("--aging-ms", type=int, default=320, choices=(80, 160, 320, 640))
    options, rng = parser.parse_args(), np.random.default_rng(1)
    setup = next(
        run.setup
        for run in Plan(load_scenario("bm-case2")).runs
        if run.record.swept["case"] == CASE and run.setup.channel.aging_ms == options.aging_ms
    )
    slots = rng.integers(setup.timing.blocks, size=options.links) * setup.timing.block_slots
    found = [losses_db(setup.draw_link(n), int(slot), rng) for n, slot in enumerate(slots)]
    holding, oracle = np.transpose(found)
    ratio = oracle.mean() / holding.mean()
    error = 1.96 * (oracle - ratio * holding).std() / holding.mean() / options.links**0.5
    print(f"holding {holding.mean():.3f} dB, oracle {oracle.mean():.3f} dB")
    print(f"ratio {ratio:.3f} ± {error:.3f}, at 95%")


if __name__ == "__main__":
    main()
