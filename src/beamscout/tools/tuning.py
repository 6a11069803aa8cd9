"""Grid search over a scenario's learners, by cross-validation on sounded pairs."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from pydantic import ValidationError

from beamscout.agents.learners.completion import Completing
from beamscout.agents.learners.iterative import IterativeLearner
from beamscout.core.errors import InputError, suggestion
from beamscout.study.analysis.export import study_output, write_scenario, write_table
from beamscout.study.execution.progress import progress_bar
from beamscout.study.execution.workers import results_of
from beamscout.study.planning.plan import Plan, Run
from beamscout.study.planning.resolved import resolved, resolved_text
from beamscout.study.planning.user_code import temporary_imports
from beamscout.study.scenario.entries import entry_label, entry_mapping
from beamscout.study.scenario.loading import ScenarioSource, load_scenario
from beamscout.tools.cross_validation import Sample, cross_validate, learner_of

SCORES = ("relative_nmse", "nmse")
MOST_FITS = 1_000_000
CANDIDATES_PER_JOB = 20
FITS_WORTH_A_POOL = 1000
"""Workers take a second or two to start, which fewer fits than this would not repay."""

Ranges = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Tuning:
    scores: pd.DataFrame
    """A row per agent and candidate. Each error is the median over the channels."""
    winners: dict[str, dict[str, Any]]
    """The best options, by the agent's label."""
    scenario: dict[str, Any]
    """The scenario with the winners in it, for `beamscout.run`."""
    plan: Plan = field(repr=False)
    """Of the scenario that was tuned."""

    def write(self, folder: str | PathLike[str], force: bool = False) -> Path:
        """Write `scores.csv` and the scenario, and return the scenario's file."""
        output = study_output(Path(folder), self.plan.input_files, force)
        write_table(output, "scores.csv", self.scores)
        return write_scenario(output, self.text_in(output.folder))

    def text_in(self, folder: Path) -> str:
        """The scenario as YAML, naming its files as seen from that folder."""
        stated = _with_winners(self.plan.scenario.document.data, self.winners)
        return resolved_text(self.plan.scenario, self.scenario, folder, stated)


@temporary_imports()
def tune(
    scenario: ScenarioSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    grid: Ranges | None = None,
    channels: int = 3,
    folds: int = 3,
    score: str = "relative_nmse",
    workers: int | None = None,
    progress: bool = False,
    force: bool = False,
) -> Tuning:
    """Find the best options of each `mf`, `nmf` and `mlp` agent that is not trained.

    The candidates are the agent as it stands and every point of Ktari's ranges, which `grid`
    replaces or adds to, option by option. `channels` are taken evenly from across the sweep.
    `force` lets the files in `out` replace the user's own.
    """
    if score not in SCORES:
        raise InputError(f"no score '{score}'; {suggestion(score, SCORES)}")
    if channels < 1 or folds < 2 or (workers is not None and workers < 1):
        raise InputError("tuning needs at least 1 channel, 2 folds and 1 worker")
    plan = Plan(load_scenario(scenario, overrides))
    runs = _learners_runs(plan, grid or {})
    ranges = {label: _ranges(own, grid or {}) for label, own in runs.items()}
    fits = channels * folds * sum(math.prod(map(len, own.values())) for own in ranges.values())
    if fits > MOST_FITS:
        raise InputError(f"this search needs {fits:,} fits, past the limit of {MOST_FITS:,}")
    candidates = {label: _candidates(runs[label][0], own) for label, own in ranges.items()}
    if out is not None:
        study_output(Path(out), plan.input_files, force).claim("scores.csv")
        Path(out).mkdir(parents=True, exist_ok=True)
    workers = workers or (-1 if fits > FITS_WORTH_A_POOL else 1)
    errors = _search(runs, candidates, channels, folds, workers, progress)
    best = errors[score].fillna(math.inf).groupby("agent", sort=False).idxmin()
    winners = {label: candidates[label][number] for label, number in best}
    options = pd.DataFrame([candidates[label][n] for label, n in errors.index], dtype=object)
    options.insert(0, "agent", errors.index.get_level_values("agent"))
    scores = options.join(errors.assign(best=errors.index.isin(best)).reset_index(drop=True))
    tuned = _with_winners(resolved(plan.scenario), winners)
    tuning = Tuning(scores, winners, tuned, plan)
    if out is not None:
        tuning.write(out, force)
    return tuning


def _with_winners(data: dict[str, Any], winners: dict[str, dict[str, Any]]) -> dict[str, Any]:
    entries = map(entry_mapping, data["agents"])
    return data | {"agents": [entry | winners.get(entry_label(entry), {}) for entry in entries]}


def _learners_runs(plan: Plan, grid: Ranges) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {}
    for run in plan.runs:
        # These scores are of one link's readings, and say nothing of what a site teaches.
        is_trained = run.record.training_sweeps is not None
        if not (run.agent.code or is_trained) and isinstance(run.agent.make(), IterativeLearner):
            runs.setdefault(run.record.label, []).append(run)
    if not runs:
        cause = "there is no mf, nmf or mlp agent to tune; trained ones are left as they are"
        raise plan.scenario.document.error(("agents",), cause)
    known = {name for own in runs.values() for name in _learnt_with(own[0])}
    for name, values in grid.items():
        if name not in known:
            raise InputError(f"--grid {name}: no learner here has it; {suggestion(name, known)}")
        if not isinstance(values, list | tuple | range) or not values:
            raise InputError(f"--grid {name}: needs a list of values, such as [2, 4]")
    return runs


def _learnt_with(run: Run) -> set[str]:
    """The options that change a fit. Those of the pattern and the choice cannot be scored so."""
    return set(run.agent.options) - set(Completing.model_fields)


def _ranges(runs: list[Run], grid: Ranges) -> Ranges:
    """What to search. An option that the scenario itself varies is left to it."""
    first, ranges = runs[0], dict[str, Sequence[Any]]()
    for run in runs:
        ranges |= learner_of(run).paper_ranges()
    return {
        name: values
        for name, values in {**ranges, **grid}.items()
        if name in _learnt_with(first)
        and f"agents.{first.record.label}.{name}" not in first.record.swept
        and all(run.agent.options.get(name) == first.agent.options[name] for run in runs)
    }


def _candidates(run: Run, ranges: Ranges) -> list[dict[str, Any]]:
    learner, checked = learner_of(run), []
    for name, values in ranges.items():
        try:
            checked.append([getattr(learner.set_params(**{name: value}), name) for value in values])
        except ValidationError as error:
            raise InputError(f"--grid {name}: {error.errors()[0]['msg']}") from None
    own = tuple(run.agent.options[name] for name in ranges)
    points = dict.fromkeys([own, *itertools.product(*checked)])
    return [dict(zip(ranges, point, strict=True)) for point in points]


def _search(
    runs: dict[str, list[Run]],
    candidates: dict[str, list[dict[str, Any]]],
    channels: int,
    folds: int,
    workers: int,
    progress: bool,
) -> pd.DataFrame:
    """The median errors, indexed by the agent's label and the candidate's number."""

    def jobs() -> Iterator[Any]:
        for label, trial in itertools.product(runs, range(channels)):
            run = runs[label][(2 * trial + 1) * len(runs[label]) // (2 * channels)]
            report = run.setup.link.report_form
            if report and report.beams and report.beams < run.setup.budget_slots:
                cause = f"a report holds only {report.beams} readings; set link.report.beams: all"
                raise InputError(f"{label}: {cause}")
            sample = Sample.sounded(run, trial)
            if len(sample.rse) < folds:
                cause = f"{len(sample.rse)} readings cannot make {folds} folds; raise the budget"
                raise InputError(f"{label}: {cause}")
            for first in range(0, len(candidates[label]), CANDIDATES_PER_JOB):
                some = candidates[label][first : first + CANDIDATES_PER_JOB]
                yield delayed(cross_validate)(learner_of(run), some, sample, folds)

    index = [
        (label, n) for label in runs for _ in range(channels) for n in range(len(candidates[label]))
    ]
    rows = []
    with progress_bar(len(index), progress) as advance:
        for scores in results_of(Parallel(workers, return_as="generator", batch_size=1), jobs()):
            rows += scores
            advance(len(scores))
    errors = pd.DataFrame(rows, pd.MultiIndex.from_tuples(index, names=["agent", "candidate"]))
    return errors.groupby(["agent", "candidate"], sort=False).median()
