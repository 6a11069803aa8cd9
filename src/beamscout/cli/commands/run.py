"""`beamscout run`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from beamscout.cli.options import (
    ForceOption,
    ResultsOption,
    ScenarioArgument,
    SetOption,
    WorkersOption,
    parse_overrides,
)
from beamscout.core.notices import say

RESUME = "Finished trials are stored; the same command resumes."


def run(
    scenario: ScenarioArgument,
    out: ResultsOption = None,
    settings: SetOption = None,
    workers: WorkersOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Fail a trial that takes longer than this."),
    ] = None,
    report: Annotated[bool, typer.Option(help="Draw the figures and the page.")] = True,
    force: ForceOption = False,
) -> None:
    """Run a scenario, computing only what its folder lacks."""
    from beamscout import api
    from beamscout.cli.printing import print_failures, print_summary
    from beamscout.study.execution.runner import Execution
    from beamscout.study.scenario.loading import load_scenario

    loaded = load_scenario(scenario, parse_overrides(settings))
    out = out or Path("results", re.sub(r"[^\w.-]+|^\.+", "_", loaded.settings.name))
    try:
        study = api.run_loaded(
            loaded, out, Execution(workers, scheduler, timeout, True), report, force
        )
    except KeyboardInterrupt:
        say(f"Interrupted. {RESUME}")
        raise
    print_summary(study)
    say(f"Results are in {out}" + (f"; open {out / 'report.html'}" if report else ""))
    if print_failures(study, out):
        raise typer.Exit(1)
