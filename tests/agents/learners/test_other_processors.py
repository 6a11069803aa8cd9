"""A learner's choice must come from its readings, and not from the processor's rounding errors."""

import os
import platform
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from beamscout.agents.registry import agent_class
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

OLDER_PROCESSOR = {
    "OPENBLAS_CORETYPE": "Sandybridge",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX2 FMA3 AVX512F",
    "ATEN_CPU_CAPABILITY": "default",
    "MKL_CBWR": "COMPATIBLE",
}
# Most BS beams get one reading or none, so the readings leave most of a model undecided.
SPARSE_READINGS = {
    "ue": {"antennas": [4, 4]},
    "bs": {"antennas": [16, 16]},
    "channel": {
        "model": "paths",
        "file": Path(__file__).parents[3] / "scenarios/data/munich_paths.csv",
    },
    "budget": {"overhead": 0.03},
}
LEARNERS = [
    *((name, {"solver": solver}) for name in ("mf", "nmf") for solver in ("bcd", "bgd", "sgd")),
    ("mf", {"regularization": 0}),
    ("sbl", {}),
    ("mlp", {"steps": 20}),
]
TRIALS = 100


def choices():
    """Each learner's pair in each trial, (learners, trials, 2)."""
    setup = Setup.model_validate(SPARSE_READINGS)
    links = [setup.draw_links(trial) for trial in range(TRIALS)]
    rows = [
        simulate(setup, partial(agent_class(name), **options), trial, links=link)[0]
        for name, options in LEARNERS
        for trial, link in enumerate(links)
    ]
    return np.reshape([(row["ue_beam"], row["bs_beam"]) for row in rows], (-1, TRIALS, 2))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it imitates an older x86 processor")
def test_learners_choose_the_same_pairs_on_an_older_processor(tmp_path):
    file = tmp_path / "choices.npy"
    subprocess.run([sys.executable, __file__, file], env=os.environ | OLDER_PROCESSOR, check=True)
    agreement = (choices() == np.load(file)).all(axis=2).mean(axis=1)
    assert agreement.min() >= 0.99, list(zip(LEARNERS, agreement, strict=True))


if __name__ == "__main__":
    np.save(sys.argv[1], choices())
