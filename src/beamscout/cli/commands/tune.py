"""`beamscout tune`."""

from pathlib import Path
from typing import Annotated

import typer

from beamscout.cli.options import (
    ForceOption,
    ScenarioArgument,
    SetOption,
    WorkersOption,
    parse_overrides,
)
from beamscout.core.notices import say


def tune(
    scenario: ScenarioArgument,
    out: Annotated[Path, typer.Option(help="The folder for the scores and the tuned scenario.")],
    settings: SetOption = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="OPTION=LIST", help="Values to try, such as rank=[2,4,8]."),
    ] = None,
    channels: Annotated[int, typer.Option(min=1, help="Channels to score each candidate on.")] = 3,
    folds: Annotated[int, typer.Option(min=2, help="Parts to split the readings into.")] = 3,
    score: Annotated[str, typer.Option(help="relative_nmse or nmse.")] = "relative_nmse",
    workers: WorkersOption = None,
    force: ForceOption = False,
) -> None:
    """Grid-search the learners' options, by cross-validation on sounded pairs."""
    from beamscout.study.analysis.export import scenario_file
    from beamscout.tools import tuning

    found = tuning.tune(
        scenario,
        parse_overrides(settings),
        out=out,
        grid=parse_overrides(grid, "--grid"),
        channels=channels,
        folds=folds,
        score=score,
        workers=workers,
        progress=True,
        force=force,
    )
    print(found.scores[found.scores["best"]].drop(columns="best").fillna("").to_string(index=False))
    tuned = scenario_file(out, found.text_in(out))
    say(f"The scores are in {out / 'scores.csv'}. Next: beamscout run {tuned}")
