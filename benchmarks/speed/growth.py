"""Every feature at its usual size and at ten times that, by the command line and from Python."""

import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import inputs
import timing
from timing import BEAMSCOUT, markdown, measure, run_study, scaled, scenario_file, square

import beamscout
from beamscout.agents.registry import AGENTS

SIZES = (128, 405)
"""Antennas at each end: the reference link's pairs, and ten times as many."""
MEMORY_CAP = 2 << 30
Job = tuple[str, Callable[[int], list[Any]]]
"""A title, and the command at a scale of 1 or 10."""


def trial_ms(scenario: dict[str, Any], seconds: float = 0.3) -> float:
    """What one more trial adds to a study from Python, once the code is loaded."""

    def timed(trials: int) -> float:
        started = time.perf_counter()
        beamscout.run({**scenario, "trials": trials, "seed": 2027}, workers=1)
        return time.perf_counter() - started

    timed(1)
    one, more = timed(1), 2
    while (spent := timed(1 + more) - one) < seconds * timing.SCALE / 2:
        more *= 4
    return 1e3 * spent / more


def trial_jobs(folder: Path, size: int) -> dict[str, dict[str, Any]]:
    """Each row's keys. A row that names no agent is of exhaustive search.

    `mixture` and `predictor` must be trained first. `features.py` times the former.
    """
    scatterers = {"model": "geometric", "scatterers_m": [[5, 5, 0], [9, -7, 1]]}
    channels = {
        "3 clusters of 10 rays": {"paths": 3, "rays": 10},
        "CDL-C": {"model": "cdl", "profile": "C"},
        "UMa": {"model": "uma"},
        "geometric, with plane waves": scatterers | {"wavefront": "plane"},
        "geometric, with spherical waves": scatterers,
        "a table of 25 paths a link": {"model": "paths", "file": inputs.path_table(folder, 2_500)},
        "matrices": {
            "model": "matrices",
            "file": inputs.matrices(folder, size),
            "axes": ["link", "bs", "ue"],
        },
    }
    panels = [{"bearing_deg": 90}, {"bearing_deg": -90}]
    handset = {
        "antennas": size // 4,
        "element": "tr38901",
        "polarization": "dual",
        "panels": panels,
    }
    patterns = {"codebook": {"patterns": inputs.patterns(folder, size)}}
    return {
        **{
            f"`{name}`": {"agents": [name], "link": {"receiver": "complex"}}
            for name in AGENTS
            if name not in ("mixture", "predictor")
        },
        "`sbl` with coded sounding, in 20 slots": {
            "agents": [{"agent": "sbl", "sounding": "coded"}],
            "budget": {"slots": 20},
        },
        "`exhaustive` without squint": {"link": {"beam_squint": False}},
        **{f"`exhaustive` on {name}": {"channel": keys} for name, keys in channels.items()},
        "`exhaustive` with a handset of four ports": {"ue": handset | {"orientation": "random"}},
        "`exhaustive` with measured patterns": {"bs": patterns},
        "`exhaustive` on the downlink": {"link": {"direction": "downlink"}},
    }


def trials_table() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        usual, large = (
            {
                name: {"agents": ["exhaustive"], **square(size), **keys}
                for name, keys in trial_jobs(Path(folder), size).items()
            }
            for size in SIZES
        )
        for name in usual:
            times = trial_ms(usual[name]), trial_ms(large[name])
            rows.append([name, *times, *run_study(large[name] | {"trials": 1}, "--no-report")])
    header = ["trial", "128², ms", "405², ms", "one at 405² by the command, s", "its MiB"]
    return markdown(header, rows)


def jobs(folder: Path) -> Iterator[Job]:
    def run(scenario: dict[str, Any]) -> list[Any]:
        file = scenario_file({"agents": ["exhaustive"], "trials": 5, **scenario}, folder)
        return ["run", file, "--no-report"]

    paths, table_rows, scans, trials = (
        25 * scaled(1_000),
        25 * scaled(4_000),
        scaled(100),
        scaled(5),
    )
    for make in (inputs.nist_json, inputs.ns3_trace, inputs.insite, inputs.deepmimo):
        extra = ["--carrier-ghz", 60, "--step-ms", 5] * (
            make in (inputs.nist_json, inputs.ns3_trace)
        )
        yield (
            f"`import`, {make.__name__}, {paths:,} paths",
            lambda n, make=make, extra=extra: [
                "import",
                make(folder, paths * n),
                "--out",
                "p.csv",
                *extra,
            ],
        )
    yield (
        f"`run` on a path table of {table_rows:,} rows",
        lambda n: run(
            {"channel": {"model": "paths", "file": inputs.path_table(folder, table_rows * n)}}
        ),
    )
    yield (
        f"`run` on {scans} measured 32² scans",
        lambda n: run(
            {"channel": {"model": "measured", "file": inputs.scans(folder, 32, scans * n, 1)}}
        ),
    )
    for title, arrays in (("with arrays", ("--ue", "--bs")), ("without", ())):

        def complete(n: int, arrays: tuple[str, ...] = arrays) -> list[Any]:
            beams = round(32 * n**0.5)
            stated = [word for option in arrays for word in (option, beams)]
            return ["complete", inputs.scans(folder, beams, 1, 0.3), "--out", "m.csv", *stated]

        yield f"`complete`, 32², {title}", complete

    def one(agent: str, n: int) -> Path:
        return scenario_file({**square(SIZES[n > 1]), "agents": [agent]}, folder)

    yield "`tune`, `nmf`, 128²", lambda n: ["tune", one("nmf", n), "--out", "t", "--workers", 1]
    yield (
        "`trace`, `sbl`, 128²",
        lambda n: ["trace", one("sbl", n), "--agent", "sbl", "--trial", 0, "--out", "t"],
    )

    def many_rows(n: int) -> list[Any]:
        keys = {**square(4), "trials": trials * n, "timing": {"blocks": 500}}
        return [
            *run({**keys, "sweep": {"link.snr_db": [0, -5, -10, -15]}}),
            "--out",
            folder / f"rows{n}",
        ]

    yield f"`run`, {2_000 * trials:,} rows", many_rows
    yield "`report` of those", lambda n: ["report", folder / f"rows{n}"]


def commands_table() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, command in jobs(Path(folder)):
            costs = [measure([*BEAMSCOUT, *command(scale)]) for scale in (1, 10)]
            rows.append([title, *map(str, costs)])
    return markdown(["command", "at that size", "at ten times that"], rows)


def refusals_table() -> str:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    with tempfile.TemporaryDirectory() as folder:
        huge = Path(folder, "huge.csv")
        with huge.open("w") as stream:
            stream.truncate(20 << 30)
        cases = {
            "a million antennas": square(10**6),
            "16,384² beam pairs": {end: {"codebook": {"size": 16_384}} for end in ("ue", "bs")},
            "a billion trials": {"trials": 10**9},
            "a sweep of a billion points": {
                "sweep": {key: [*range(1, 1001)] for key in ("seed", "trials", "users")}
            },
            "a path table of 20 GiB": {"channel": {"model": "paths", "file": huge}},
        }
        rows = []
        for title, scenario in cases.items():
            command = [*BEAMSCOUT, "run", scenario_file(scenario, Path(folder))]
            rows.append([title, measure(command, 2, preexec_fn=cap).seconds])
    return markdown(["refused, under a cap of 2 GiB", "s"], rows)
