"""A first run says that it is compiling."""

import os
import subprocess
import sys

from beamscout.core.numerics.compiling import COMPILING

STUDY = """
import beamscout
keys = {"ue": {"antennas": 4}, "bs": {"antennas": 8}, "trials": 8, "agents": ["best_sounded"]}
beamscout.run(keys, workers=WORKERS)
"""


def test_workers_say_once_that_they_compile_and_a_later_run_says_nothing(tmp_path):
    def messages(workers):
        command = [sys.executable, "-c", STUDY.replace("WORKERS", str(workers))]
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run(command, env=env, check=True, text=True, capture_output=True).stderr

    assert messages(workers=2) == COMPILING + "\n"
    assert messages(workers=1) == ""


def test_scout_is_heard_though_it_sets_its_own_options_for_numba():
    notice = "beamscout.core.numerics.compiling"
    script = f"import sys, beamscout.agents.scout.search; sys.modules['{notice}']"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
