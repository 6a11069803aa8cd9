"""`beamscout paper`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from beamscout.cli.options import ForceOption, ResultsOption, WorkersOption
from beamscout.core.notices import say

Paper = Literal["ktari", "prasanna"]
"""Each names a module of `beamscout.papers` that has a function `reproduce`."""


def paper(
    name: Annotated[Paper, typer.Argument(help="Whose paper.")],
    out: ResultsOption = None,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Trials for each point. Default: the published run's.")
    ] = None,
    small: Annotated[bool, typer.Option("--small", help="A version that takes seconds.")] = False,
    workers: WorkersOption = None,
    force: ForceOption = False,
) -> None:
    """Rerun every experiment of a paper, and write its tables and figures."""
    out = out or Path("results", name)
    import_module(f"beamscout.papers.{name}").reproduce(out, trials, small, workers, force)
    say(f"Results are in {out}")
