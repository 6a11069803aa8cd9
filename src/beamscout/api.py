"""Running and loading studies from Python. The commands call these too."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from beamscout.core.output import Output
from beamscout.report.choice import Names, Where
from beamscout.study.analysis.comparison import compare
from beamscout.study.analysis.export import STUDY_FILES, export, study_output
from beamscout.study.analysis.positions import keep_positions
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

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The table of `leaderboard.csv`. It is empty unless an agent ran with several settings."""
        from beamscout.report.leaderboard import leaderboard

        return leaderboard(self)

    def compare(self, a: str, b: str, metric: str | None = None) -> pd.DataFrame:
        """Agent `a`'s score less agent `b`'s, on the trials that both played.

        There is a row for each sweep point and pair of variants. It has the `difference`, its 95%
        interval from `low` to `high`, and a two-sided `p_value`, which count each link or pass
        once. `metric` is a column of the summary: by default the rate or, with none, the hit rate.
        """
        return compare(self, a, b, metric)

    def figures(
        self,
        width_in: float | None = None,
        *,
        agents: Names = None,
        metric: Names = None,
        x: str | None = None,
        where: Where = None,
    ) -> dict[str, "Figure"]:
        """Figures by name, to restyle or to save. With no arguments, they are the report's.

        `width_in` draws them exactly that wide, with 8-point text. `agents` are the labels to
        show, and `where` maps swept or varied keys to the values to keep. `metric` is one or more
        columns of the summary. `x` is `overhead`, `slots`, `rounds`, `training_sweeps`, a swept
        or varied key, or `position` for a map.
        """
        from beamscout.report.figures.chosen import figures

        return figures(self, width_in, agents, metric, x, where)

    def latex(
        self,
        table: str = "summary",
        *,
        columns: Names = None,
        agents: Names = None,
        where: Where = None,
    ) -> str:
        """The `summary` or the `leaderboard`, as LaTeX tables that each fit a page.

        `columns` are the scores to show. `agents` and `where` choose the rows, as in `figures`.
        """
        from beamscout.report.journal.tables import latex

        return latex(self, table, columns, agents, where)

    def save(
        self,
        folder: Folder,
        figures: Mapping[str, "Figure"] | None = None,
        tables: Mapping[str, str] | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Write each figure as `NAME.pdf` and `NAME.png`, and each LaTeX table as `NAME.tex`.

        Nothing is removed. A file that beamscout did not write is replaced only with `force`.
        """
        from beamscout.report.journal.files import save

        return save(Output(folder, self.inputs, force), figures or {}, tables or {})

    def write(self, folder: Folder, report: bool = True, force: bool = False) -> None:
        """Write the tables, the resolved scenario and, with `report`, the figures and the page.

        A file that beamscout did not write is replaced only with `force`, and an input never.
        """
        output = _claimed(Path(folder), self.record.runs, self.inputs, report, force)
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
    if folder is not None:
        _claimed(folder, [run.record for run in plan.runs], plan.input_files, report, force)
    with sole_writer(folder):
        store = compute(plan, folder, execution)
        keep_positions(plan.runs, store)
        study = Study(store, store.study())
        study.inputs += plan.input_files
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
