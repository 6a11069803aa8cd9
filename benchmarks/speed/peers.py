"""The simulator side by side with Sionna, on one thread."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sionna_trial
import timing
import uma_against_sionna
from timing import (
    BEAMSCOUT,
    Contest,
    Cost,
    contests_table,
    measure,
    run_study,
    scaled,
    scenario_file,
    square,
)

PANELS = {"ue": {"antennas": [4, 4]}, "bs": {"antennas": [8, 8]}}
EXHAUSTIVE = {
    "128": (square(128), 4_000),
    "256": (square(256), 2_000),
    "1024": (square(1024), 150),
    "CDL-A": ({**PANELS, "channel": {"model": "cdl", "profile": "A"}}, 3_000),
    "CDL-D": ({**PANELS, "channel": {"model": "cdl", "profile": "D"}}, 4_000),
}
"""Each job's keys, and its trials."""
WITH_SQUINT = {"128": 16, "1024": 5}
"""The jobs that are also run with beam squint, which Sionna leaves out, and their goals."""
PEER_SECONDS = 1.5


def each_ms(cost_of: Callable[[int], Cost], count: int) -> float:
    """The time that each of many adds to a command that does one."""
    count = scaled(count)
    return (cost_of(1 + count).seconds - cost_of(1).seconds) / count * 1e3


def exhaustive(keys: dict[str, Any], trials: int) -> Cost:
    study = keys | {"agents": ["exhaustive"], "trials": trials}
    return run_study(study, "--workers", 1, "--no-report")


def bare_numpy_ms(antennas: int, trials: int, subcarriers: int = 64) -> float:
    """The paths' quadratic form and one noncentral χ² for each pair, with no simulator."""
    rng, frequencies = np.random.default_rng(0), np.arange(subcarriers) * 100e6 / subcarriers
    started = time.process_time()
    for _ in range(trials):
        gain = rng.normal(0, 0.5, 4).view(complex)
        tones = gain[:, None] * np.exp(
            -2j * np.pi * np.outer(rng.uniform(0, 160e-9, 2), frequencies)
        )
        sines = np.sin(rng.uniform(-np.pi / 2, np.pi / 2, (2, 2, 1)))
        ends = np.fft.fft(np.exp(1j * np.pi * sines * np.arange(antennas))) / antennas**0.5
        ue, bs = ((end[:, None] * end.conj()).reshape(4, -1) for end in ends)
        energy = ((ue.T * (tones @ tones.conj().T).ravel()) @ bs).real.clip(0)
        rng.noncentral_chisquare(2 * subcarriers, 2 * energy).argmax()
    return (time.process_time() - started) / trials * 1e3


def table() -> str:
    rows = []
    for job, (keys, trials) in EXHAUSTIVE.items():
        name = f"exhaustive trial, {job}{'²' * job.isdigit()}"
        channel = sionna_trial.AS_SIONNA["channel"] | keys.get("channel", {})
        ours = each_ms(
            partial(exhaustive, keys | sionna_trial.AS_SIONNA | {"channel": channel}), trials
        )
        theirs = sionna_trial.trial_ms(job, PEER_SECONDS * timing.SCALE)
        rows.append(Contest(name, ours, "Sionna", theirs, 20))
        if job == "1024":
            rows.append(Contest(name, ours, "bare NumPy", bare_numpy_ms(1024, scaled(20)), 1))
        if job in WITH_SQUINT:
            ours = each_ms(partial(exhaustive, keys), trials)
            rows.append(Contest(f"{name}, with squint", ours, "Sionna", theirs, WITH_SQUINT[job]))
    return contests_table([*rows, uma_links()])


def uma_links() -> Contest:
    def dataset(links: int) -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            file = scenario_file(uma_against_sionna.CASES["UMa"] | {"trials": links}, Path(folder))
            return measure([*BEAMSCOUT, "dataset", file, "--out", "links.npz"])

    dataset(1)  # This may have to compile.
    theirs = uma_against_sionna.link_ms("UMa", PEER_SECONDS * timing.SCALE)
    return Contest("a UMa link's 64 beam gains", each_ms(dataset, 8_000), "Sionna", theirs, 5)
