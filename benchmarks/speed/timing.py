"""Timing whole processes, as a user meets them."""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

BEAMSCOUT = [sys.executable, "-m", "beamscout"]
SCALE = 1.0
"""Multiplies the length of every run."""

# A process's peak memory starts from its parent's, so a small one stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mib:.0f} MiB"


class Contest(NamedTuple):
    """One job, done by beamscout and by another program."""

    job: str
    ours_ms: float
    peer: str
    peer_ms: float
    goal: int


def scaled(count: float, least: int = 1) -> int:
    return max(round(count * SCALE), least)


def measure(command: list[Any], expected_status: int = 0, **options: Any) -> Cost:
    """Wall time and peak memory of a command, run in an empty folder."""
    words = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, **options)
    if done.returncode != expected_status:
        raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def scenario_file(scenario: dict[str, Any], folder: Path) -> Path:
    file = folder / f"scenario{len(list(folder.glob('scenario*')))}.yaml"
    file.write_text(json.dumps(scenario, default=str))
    return file


def run_study(scenario: dict[str, Any], *arguments: Any) -> Cost:
    """`beamscout run` into a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        return measure([*BEAMSCOUT, "run", scenario_file(scenario, Path(folder)), *arguments])


def square(antennas: int) -> dict[str, Any]:
    return {"ue": {"antennas": antennas}, "bs": {"antennas": antennas}}


def contests_table(contests: list[Contest]) -> str:
    rows = []
    for job, ours_ms, peer, peer_ms, goal in contests:
        speed_up = f"{peer_ms / ours_ms:.1f}×" if math.isfinite(ours_ms) else "never reached"
        rows.append([job, ours_ms, peer, peer_ms, speed_up, f"{goal}×"])
    return markdown(["job", "ours, ms", "peer", "its ms", "speed-up", "goal"], rows)


def markdown(header: list[str], rows: list[list[Any]]) -> str:
    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)
