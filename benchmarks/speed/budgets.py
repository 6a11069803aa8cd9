"""Jobs with a time budget of their own."""

import tempfile
import time
from pathlib import Path
from typing import Any

from timing import BEAMSCOUT, markdown, measure, run_study, scaled, scenario_file, square

import beamscout


def agent_ms(agent: str, trials: int, **keys: Any) -> float:
    """Mean CPU time in the agent, once its code is loaded."""
    trials = scaled(trials)
    beamscout.run({**keys, "agents": [agent], "trials": 1, "seed": 0}, workers=1)
    study = beamscout.run({**keys, "agents": [agent], "trials": trials, "seed": 2027}, workers=1)
    return float(study.column(study.record.runs[0], "agent_ms").mean())


def tracking_seconds(**keys: Any) -> float:
    """The mean of two trials, once the code is loaded."""
    scenario = {**keys, "agents": ["tracker"], "timing": {"blocks": 1000}, "seed": 2027}
    beamscout.run(scenario, {"timing.blocks": 2, "trials": 1})
    started = time.perf_counter()
    beamscout.run(scenario, {"trials": (trials := scaled(2))}, workers=1)
    return (time.perf_counter() - started) / trials


def quickest(repeats: int, command: list[Any]) -> float:
    return min(measure(command).seconds for _ in range(scaled(repeats)))


def table() -> str:
    rows: list[list[Any]] = [
        ["`sbl`, 128², ms a trial", agent_ms("sbl", 100), "≤ 10"],
        ["`sbl`, 1024², ms a trial", agent_ms("sbl", 10, **square(1024)), "≤ 500"],
    ]
    for agent in ("scout", "chaser"):
        for snr_db in (0, -10):
            spent = agent_ms(agent, 100, link={"snr_db": snr_db})
            rows.append([f"`{agent}`, {snr_db} dB, ms a trial", spent, "≤ 50"])
    rows.append(["1,000 blocks of `tracker`, s", tracking_seconds(), "≤ 2"])
    rows.append(["the same at 1.4 m/s, s", tracking_seconds(motion={"speed_mps": 1.4}), "≤ 2"])
    rows.append(["`--help`, s", quickest(5, [*BEAMSCOUT, "--help"]), "≤ 0.3"])
    ten_trials = [*BEAMSCOUT, "run", "quickstart", "--set", "trials=10"]
    rows.append(["ten trials of `quickstart`, with the report, s", quickest(2, ten_trials), "≤ 4"])
    with tempfile.TemporaryDirectory() as folder:
        default = [*BEAMSCOUT, "run", scenario_file({"trials": 10}, Path(folder))]
        rows.append(
            ["the same of the default scenario, which loads torch, s", quickest(2, default), "≤ 4"]
        )
    study = {"agents": ["exhaustive", "sbl"], "trials": scaled(25_000 / (rows[0][1] + 2))}
    one, two = (run_study(study, "--workers", count, "--no-report").seconds for count in (1, 2))
    rows.append(
        [f"two workers against one, on a study of {one:.0f} s", f"{one / two:.2f}×", "≥ 1.7×"]
    )
    return markdown(["job", "measured", "goal"], rows)
