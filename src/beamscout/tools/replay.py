"""One trial of a study again, with everything that happened in it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from beamscout.core.errors import InputError, check_index, suggestion
from beamscout.core.types import Array, Floats
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.score import sounded_pairs
from beamscout.sim.trace import Trace, TracedAlignment
from beamscout.sim.trial import Row, simulate
from beamscout.study.analysis.results import Failure, Results
from beamscout.study.execution.training import agent_maker
from beamscout.study.planning.plan import Plan, Run
from beamscout.study.planning.user_code import temporary_imports
from beamscout.study.scenario.loading import ScenarioSource, load_scenario

EVENT_COLUMNS = ("slot", "slots", "time_ms", "block", "user", "actor", "event")


@dataclass(frozen=True, repr=False)
class Replay:
    """One trial as numbers. Matrices are linear, with shape (UE beams, BS beams).

    `events` and `rows` cover the whole trial. The rest is of one user's alignment in one block, and
    raises the trial's `error` if that alignment was never finished.
    """

    run: Run
    trial: int
    trace: Trace
    rows: list[Row]
    """The trial's scores, as in `trials.csv`: a mapping for each block and user."""
    error: BaseException | None
    """What stopped the trial. The trace then holds the events until that moment."""
    user: int = 0
    inputs: list[Path] = field(default_factory=list)
    """The files that were read."""

    @property
    def events(self) -> pd.DataFrame:
        """What happened and when, as in `events.csv`."""
        run = self.run.record
        rows = [
            (slot, slots, round(slot * run.slot_us * 1e-3, 9), slot // run.block_slots, *rest)
            for slot, slots, *rest in sorted(self.trace.events, key=lambda event: event.slot)
        ]
        return pd.DataFrame(rows, columns=list(EVENT_COLUMNS))

    @property
    def alignment(self) -> TracedAlignment:
        for kept in self.trace.alignments:
            if kept.user == self.user:
                return kept
        raise self.error or LookupError(f"user {self.user} made no alignment")

    @property
    def ue(self) -> int:
        """The chosen UE beam's index."""
        return self.alignment.pair[0]

    @property
    def bs(self) -> int:
        """The chosen BS beam's index."""
        return self.alignment.pair[1]

    @property
    def snr(self) -> Floats:
        """Every pair's noise-free SNR when the alignment ends, which is what it is scored on."""
        return self.alignment.snr

    @property
    def probes(self) -> list[tuple[Burst, Array]]:
        """Each probe, with its `ue` and `bs` beams as the hardware made them, and its readings."""
        return self.alignment.soundings

    @property
    def readings(self) -> Floats:
        """Each codebook pair's latest reading, or NaN."""
        return reading_matrix(self.probes, self.alignment.task.shape)

    @property
    def predicted(self) -> Floats | None:
        """The agent's prediction of every pair's mean reading, if it makes one."""
        predicted = self.alignment.decision.predicted
        return None if predicted is None else np.asarray(predicted, dtype=float)

    @property
    def confidence(self) -> float | None:
        return self.alignment.decision.confidence

    def __repr__(self) -> str:
        failure = "" if self.error is None else f", which failed: {self.error!r}"
        return f"<Replay of {self.run.record.label!r} in trial {self.trial}{failure}>"


def reading_matrix(soundings: list[tuple[Burst, Array]], shape: tuple[int, int]) -> Floats:
    matrix = np.full(shape, np.nan)
    matrix.put(*sounded_pairs(soundings, shape[1]))
    return matrix


@temporary_imports()
def trace(
    scenario: ScenarioSource,
    agent: str,
    trial: int = 0,
    overrides: Mapping[str, Any] | None = None,
    *,
    point: int = 0,
    variant: str | None = None,
    block: int = 0,
    user: int = 0,
) -> Replay:
    """Play one trial of a scenario again, exactly as its study does, and return it as numbers.

    `agent` is a label, `point` counts the sweep's points from 0, and `variant` is as in the
    results. `block` and `user` choose the alignment that is kept whole. An agent that learns from
    the site is trained first.

    >>> small = {"ue": {"antennas": 8}, "bs": {"antennas": 8}, "agents": ["exhaustive"]}
    >>> replay = trace(small, "exhaustive", trial=3)
    >>> bool(replay.readings[replay.ue, replay.bs] == replay.readings.max())
    True
    """
    plan = Plan(load_scenario(scenario, overrides))
    run = _find(plan, agent, point, variant)
    check_index("block", block, run.record.blocks, "blocks")
    check_index("user", user, run.record.users, "users")
    if trial < 0:
        raise InputError(f"--trial {trial}: trials count from 0")
    record, budget, make = Trace(block), run.record.budget_slots, agent_maker(run, trial)
    try:
        with threadpool_limits(1):
            rows = simulate(run.setup, make, trial, budget_slots=budget, trace=record)
    except (Exception, SystemExit) as error:
        return Replay(run, trial, record, [], error, user, plan.input_files)
    return Replay(run, trial, record, rows, None, user, plan.input_files)


class Fault(NamedTuple):
    """An agent's failed trials: how many there are, the first, and the command that replays it."""

    trials: int
    first: Failure
    command: str


def faults(results: Results, scenario: Path) -> dict[str, Fault]:
    """By the agent's label. `scenario` is the study's resolved one."""
    found: dict[str, Fault] = {}
    for failure in results.failures():
        fault = found.get(failure.run.label) or Fault(0, failure, _command(failure, scenario))
        found[failure.run.label] = fault._replace(trials=fault.trials + 1)
    return found


def _command(failure: Failure, scenario: Path) -> str:
    run = failure.run
    words = [
        "beamscout",
        "trace",
        str(scenario),
        "--agent",
        run.label,
        "--trial",
        str(failure.trial),
    ]
    words += ["--point", str(run.point)] if run.point else []
    words += ["--variant", run.variant] if run.variant else []
    return shlex.join([*words, "--out", str(scenario.parent / "trace")])


def runs_of(label: str, runs: list[Run]) -> list[Run]:
    """Those of the agent that `--agent` names."""
    if not (own := [run for run in runs if run.record.label == label]):
        hint = suggestion(label, {run.record.label for run in runs})
        raise InputError(f"--agent {label}: the scenario has no such agent; {hint}")
    return own


def _find(plan: Plan, label: str, point: int, variant: str | None) -> Run:
    check_index("point", point, plan.runs[-1].record.point + 1, "sweep's points")
    here = [run for run in plan.runs if run.record.point == point]
    variants = {run.record.variant: run for run in runs_of(label, here)}
    if variant is not None and variant not in variants:
        raise InputError(
            f"--variant {variant}: there is none such; {suggestion(variant, variants)}"
        )
    return next(iter(variants.values())) if variant is None else variants[variant]
