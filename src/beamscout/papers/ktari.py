"""Every experiment of Ktari, Ghauch and Rekaya-Ben Othman, Entropy 2024, 26, 626.

Each runs in two versions: `printed`, a reading of the equations that fits the paper's tables, and
`physical`, the link that the paper describes.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from beamscout import api
from beamscout.core.errors import StudyStopped
from beamscout.core.notices import say
from beamscout.core.output import Output
from beamscout.papers import ktari_figures as figures
from beamscout.papers.ktari_printed import SIZES
from beamscout.papers.ktari_tables import TABLES, grid_of, quality_table
from beamscout.papers.ktari_training import convergence, learning_curves, singular_values
from beamscout.report.style import file_names, save_in
from beamscout.study.analysis.export import STUDY_FILES, study_output, write_table
from beamscout.study.analysis.unlisted_files import is_of_paper
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario

VERSIONS = ("printed", "physical")
FIGURES = {"nmse_vs_overhead": figures.against_overhead, "nmse_vs_power": figures.against_power}
"""Those that are drawn from the grid."""
TRAINING = {
    "learning_curves": (learning_curves, figures.learning_curves),
    "convergence": (convergence, figures.convergence),
    "singular_values": (singular_values, figures.singular_values),
}
"""Each has a table, and a figure that is drawn from it."""


def reproduce(
    out: Path, trials: int | None, small: bool, workers: int | None, force: bool = False
) -> None:
    """Write each version's study, tables and figures into `out/<version>`."""
    outputs = {version: _claimed(out / version, force) for version in VERSIONS}
    for version, output in outputs.items():
        name, folder = f"ktari-{version}", output.folder
        overrides = (_shrunk(name) if small else {}) | ({"trials": trials} if trials else {})
        say(f"{name}: the grid")
        study = api.run(
            name, overrides, out=folder, workers=workers, progress=True, report=False, force=force
        )
        if failure := next(study.failures(), None):
            raise StudyStopped(f"{failure.run.label} failed in {name}: {failure.error}")
        say(f"{name}: learning curves")
        grid, runs = grid_of(study, version), Plan(load_scenario(name, overrides)).runs
        for stem in TABLES:
            write_table(output, f"{stem}.csv", _rounded(quality_table(study, grid, version, stem)))
        for stem, draw in FIGURES.items():
            save_in(output, f"figures/{stem}", draw(grid))
        for stem, (tabulate, draw_table) in TRAINING.items():
            table = tabulate(grid, runs)
            write_table(output, f"{stem}.csv", _rounded(table))
            save_in(output, f"figures/{stem}", draw_table(table))


def _claimed(folder: Path, force: bool) -> Output:
    study_output(folder, (), force).claim(*STUDY_FILES)
    output = Output(folder, force=force, recognise=is_of_paper)
    output.claim(
        *(f"{stem}.csv" for stem in (*TABLES, *TRAINING)),
        *file_names(*(f"figures/{stem}" for stem in (*FIGURES, *TRAINING))),
    )
    return output


def _shrunk(name: str) -> dict[str, Any]:
    """The overrides that leave one trial, the smallest arrays, two overheads and a brief MLP."""
    sizes, rows = next(iter(load_scenario(name).settings.sweep.items()))
    return {
        "trials": 1,
        "agents.mlp.steps": 30,
        f"sweep.{sizes}": [row for row in rows if row[0] == SIZES[0]],
        "sweep.budget.overhead": [0.1, 0.3],
    }


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """To four figures, for people to read. The studies' summaries keep every digit."""
    floats = table.select_dtypes(float)
    return table.assign(**floats.map(lambda value: float(f"{value:.4g}")))
