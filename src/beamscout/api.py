"""Running and loading studies from Python. The commands call these too."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beamscout.core.output import Output
from beamscout.study.analysis.export import (
    STUDY_FILES,
    claim_lock,
    export,
    inputs_of,
    stored_inputs,
    study_output,
)
from beamscout.study.analysis.results import Results
from beamscout.study.execution.runner import Execution, compute, sole_writer
from beamscout.study.planning.plan import Plan
from beamscout.study.planning.user_code import temporary_imports
from beamscout.study.scenario.loading import Scenario, ScenarioSource, load_scenario
from beamscout.study.storage.record import RunRecord
from beamscout.study.storage.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Folder = str | PathLike[str]


class Study(Results):
    """A study's results: `trials` and `summary` as DataFrames, and its figures."""

    inputs: Sequence[Path] = ()
    """The files that the run read, which `write` never replaces."""

    def figures(self, width_in: float | None = None) -> dict[str, "Figure"]:
        """The report's figures by name, to restyle or to save."""
        from beamscout.report.figures.selection import figures

        return figures(self, width_in)

    def write(self, folder: Folder, report: bool = True, force: bool = False) -> None:
        """Write the tables, the resolved scenario and, with `report`, the figures and the page.

        A file that beamscout did not write is replaced only with `force`, and an input never.
        """
        inputs = [*self.inputs, *stored_inputs(self)]
        output = _claimed(Path(folder), self.record.runs, inputs, report, force)
        export(self, output)
        if report:
            from beamscout.report.page.writing import write_report

            write_report(self, output)

    def _repr_html_(self) -> str:
        from beamscout.report.page.writing import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<Study {self.name!r}: {len(self.record.runs)} runs>"


def run(
    scenario: ScenarioSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: Folder | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool = False,
    report: bool = True,
    force: bool = False,
) -> Study:
    """Run a scenario: a file, a bundled scenario's name, or a mapping of its keys.

    `overrides` maps dotted keys to values. With `out`, rows are stored there as they finish, only
    the missing ones are computed, and the tables, figures and page are written; `report=False`
    leaves out the last two. `workers` defaults to all cores, and `scheduler` is a Dask address.
    A trial that takes more than `timeout` seconds fails. A path table may be a DataFrame.
    `force` lets the files in `out` replace the user's own, but never an input.
    """
    execution = Execution(workers, scheduler, timeout, progress)
    folder = None if out is None else Path(out)
    return run_loaded(load_scenario(scenario, overrides, folder), folder, execution, report, force)


@temporary_imports()
def run_loaded(
    scenario: Scenario, folder: Path | None, execution: Execution, report: bool, force: bool = False
) -> Study:
    """`run`, for a caller that has read the scenario already."""
    plan = Plan(scenario)
    inputs = inputs_of(plan)
    if folder is not None:
        _claimed(folder, [run.record for run in plan.runs], inputs, report, force)
        claim_lock(folder)
    with sole_writer(folder):
        store = compute(plan, folder, execution)
        study = Study(store, store.study())
        study.inputs = inputs
        if folder is not None:
            study.write(folder, report, force)
    return study


def load(folder: Folder, study: str | int | None = None) -> Study:
    """Open stored results, with no simulation.

    A folder keeps every study that ran in it. The default is the latest; `study` picks another by
    its name, or by its number counted from 1.
    """
    store = Store(Path(folder))
    return Study(store, store.study(study))


def _claimed(
    folder: Path, runs: Sequence[RunRecord], inputs: Sequence[Path], report: bool, force: bool
) -> Output:
    """The folder, once it is certain that all of a study's files may be written in it."""
    names = list(STUDY_FILES)
    if report:
        from beamscout.report.page.writing import report_files

        names += report_files(runs)
    output = study_output(folder, inputs, force)
    output.claim(*names)
    return output
