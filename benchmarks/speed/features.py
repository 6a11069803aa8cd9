"""Learning from a site and driving a radio, at a usual size and at ten times that."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import BEAMSCOUT, markdown, measure, scaled, scenario_file

import beamscout

SITE = {
    "seed": 2027,
    "ue": {"antennas": 1},
    "bs": {"antennas": 16, "rf_chains": 1, "codebook": {"size": 64}},
    "link": {"snr_db": 10},
    "budget": {"slots": 8},
}
TRAINED = {"mlp": {"agent": "mlp", "trained": True}, "mixture": {"agent": "mixture"}}


class Job(NamedTuple):
    title: str
    """With a place for the size."""
    size: int
    call: Callable[[int], Any]
    command: Callable[[int], list[Any]] | None = None


def jobs(folder: Path) -> Iterator[Job]:
    def site(agent: str, sweeps: int) -> dict[str, Any]:
        return SITE | {"agents": [TRAINED[agent]], "training": {"trials": sweeps}}

    def saved(trials: int) -> dict[str, Any]:
        return SITE | {"agents": [{"agent": "mixture", "model_file": model}], "trials": trials}

    def file(scenario: dict[str, Any]) -> Path:
        return scenario_file(scenario, folder)

    for agent in TRAINED:
        yield Job(
            f"`train`, `{agent}`, on {{:,}} drawn sweeps of 64 beams",
            500,
            lambda size, agent=agent: beamscout.train(site(agent, size), agent),
            lambda size, agent=agent: (
                ["train", file(site(agent, size)), "--agent", agent, "--out", "model.npz"]
            ),
        )
    beamscout.train(site("mixture", scaled(500, 20)), "mixture", model := folder / "mixture.npz")
    yield Job(
        "`run`, {:,} trials of that `mixture`",
        100,
        lambda size: beamscout.run(saved(size), workers=1),
        lambda size: ["run", file(saved(size)), "--workers", 1, "--no-report"],
    )
    yield Job(
        "`dataset`, {:,} links of 128²",
        100,
        lambda size: beamscout.dataset({"trials": size}).snr,
        lambda size: ["dataset", file({"trials": size}), "--out", "links.npz"],
    )
    yield Job("`Env`, {:,} steps of 128²", 500, steps)
    yield Job("`align`, `sbl`, {:,} beam pairs", 128**2, partial(alignment, "sbl"))


def steps(count: int) -> None:
    """Random probes, in episodes of 50 slots."""
    env = beamscout.Env({"budget": {"slots": 50}})
    env.reset(seed=0)
    for beams in np.random.default_rng(0).integers(128, size=(count, 5)):
        if env.step([0, *beams])[2]:
            env.reset()


def alignment(agent: str, pairs: int) -> None:
    """On a stand-in radio with one path."""
    beams, rng = round(pairs**0.5), np.random.default_rng(0)
    ue_gain, bs_gain = beams * np.sinc(np.arange(beams) - rng.uniform(0, beams - 1, (2, 1))) ** 2

    def read(ue: np.ndarray, bs: np.ndarray) -> np.ndarray:
        return ue_gain[ue, None] * bs_gain[bs] + rng.gamma(64, 1 / 64, bs.shape)

    beamscout.align(agent, read, ue=beams, bs=beams, unit="linear", noise_floor=1.0)


def table() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, usual, call, command in jobs(Path(folder)):
            size = scaled(usual, 20)
            call(max(size // 10, 20))
            row: list[Any] = [title.format(size)]
            for each in (size, 10 * size):
                started = time.perf_counter()
                call(each)
                row.append(time.perf_counter() - started)
            for each in (size, 10 * size):
                row.append(str(measure([*BEAMSCOUT, *command(each)])) if command else "–")
            rows.append(row)
    header = ["job", "from Python, s", "at ten times that", "by the command", "at ten times that"]
    return markdown(header, rows)
