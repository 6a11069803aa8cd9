"""Prasanna's experiments on correlated SBL, and the slides' two open questions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from beamscout.agents.learners.correlated_sbl.prior import FAMILIES
from beamscout.core.notices import say
from beamscout.core.output import Output
from beamscout.papers.prasanna_figures import FIGURES
from beamscout.papers.prasanna_problem import Case
from beamscout.papers.prasanna_scores import score
from beamscout.papers.prasanna_slides import convergence, speed
from beamscout.report.style import file_names, save_in
from beamscout.study.analysis.export import write_table
from beamscout.study.analysis.unlisted_files import is_of_paper
from beamscout.study.execution.workers import results_of

TRIALS, SMALL_TRIALS = 100, 2
ITERATIONS, SMALL_ITERATIONS = 1000, 30
"""Of each solver, for the convergence curves."""
TIMED_TRIALS = 5
MAP_TRIAL_SHARE = 0.2
"""The phase transition has many more points than the rest, so each gets fewer trials."""
SLIDES_CASES = Case("uniform", 0.5), Case("exponential", 0.75)
TARGET = Case("uniform", 0.75)
LARGE = replace(TARGET, atoms=400, rows=80, sparsity=80)

COMPARED: dict[str, dict[str, Any]] = {"correlated SBL": {}, "M-SBL": {"rho": 0}}
"""Each estimator's options. It is told `U` and `λ` unless they say otherwise."""
VARIANTS: dict[str, dict[str, Any]] = {
    "ρ learnt": {"rho": None},
    "ρ and λ learnt": {"rho": None, "noise_power": None},
    "ρ and λ learnt, pruned": {"rho": None, "noise_power": None, "prune": 0.1},
}


class Experiment(NamedTuple):
    cases: Sequence[Case]
    estimators: Mapping[str, Mapping[str, Any]]
    trial_share: float = 1.0


def experiments(small: bool) -> dict[str, Experiment]:
    """Every experiment that averages over random problems, by its table's name."""

    def points(*values: Any) -> Sequence[Any]:
        return (values[1], values[-2]) if small else values

    rhos = points(0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)
    by_rho = [Case(family, rho) for family in FAMILIES for rho in rhos]
    counts = points(5, 10, 20, 30, 50, 100, 200)
    by_count = [replace(case, snapshots=count) for case in SLIDES_CASES for count in counts]
    by_size = [
        replace(case, rows=rows, sparsity=sparsity)
        for case in SLIDES_CASES
        for rows in points(5, 10, 15, 20, 25, 30, 35, 40)
        for sparsity in points(10, 20, 30, 40, 50, 60, 70)
    ]
    assumed = {f"ρ = {rho}": {"rho": rho} for rho in points(0, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9)}
    return {
        "target": Experiment([TARGET], COMPARED | VARIANTS),
        "correlation": Experiment(by_rho, COMPARED),
        "snapshots": Experiment(by_count, COMPARED),
        "phase_transition": Experiment(by_size, COMPARED, MAP_TRIAL_SHARE),
        "wrong_rho": Experiment(SLIDES_CASES[:1], assumed),
        "learning_rho": Experiment(by_rho, {"ρ learnt": VARIANTS["ρ learnt"]}),
    }


def reproduce(
    out: Path, trials: int | None, small: bool, workers: int | None, force: bool = False
) -> None:
    """Write a CSV table for each experiment into `out`, and figures into `out/figures`.

    `small` keeps two points of each sweep. Only `speed.csv` depends on the machine or the workers.
    """
    trials = trials or (SMALL_TRIALS if small else TRIALS)
    output = Output(out, force=force, recognise=is_of_paper)
    output.claim(
        *(f"{name}.csv" for name in (*experiments(small), "convergence", "speed")),
        *file_names(*(f"figures/{name}" for name in FIGURES)),
    )
    out.mkdir(parents=True, exist_ok=True)
    tables: dict[str, pd.DataFrame] = {}

    def keep(name: str, rows: list[dict[str, Any]]) -> None:
        tables[name] = pd.DataFrame(rows)
        write_table(output, f"{name}.csv", tables[name])
        say(f"wrote {out / name}.csv")

    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(workers or (1 if small else -1), return_as="generator")
        for name, (cases, estimators, share) in experiments(small).items():
            count = max(1, round(share * trials))
            scores = results_of(pool, (delayed(score)(case, estimators, count) for case in cases))
            keep(name, [row for rows in scores for row in rows])
        iterations = SMALL_ITERATIONS if small else ITERATIONS
        keep(
            "convergence",
            [row for case in SLIDES_CASES for row in convergence(case, 0, iterations)],
        )
        timed = [TARGET] if small else [TARGET] * TIMED_TRIALS + [LARGE]
        keep("speed", [speed(case, trial) for trial, case in enumerate(timed)])
    for name, draw in FIGURES.items():
        save_in(output, f"figures/{name}", draw(tables[name]))
