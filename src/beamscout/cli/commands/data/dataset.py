"""`beamscout dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from beamscout.cli.options import ForceOption, ScenarioArgument, SetOption, parse_overrides
from beamscout.core.notices import say


def dataset(
    scenario: ScenarioArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="Where to write.")],
    settings: SetOption = None,
    point: Annotated[int, typer.Option(help="The sweep point, counted from 0.")] = 0,
    every_block: Annotated[
        bool,
        typer.Option("--every-block", help="A row for each block and user, not only each trial."),
    ] = False,
    force: ForceOption = False,
) -> None:
    """Write every pair's SNR on each of a scenario's links, to train on."""
    from beamscout.tools.learning import dataset

    data = dataset.dataset(
        scenario, parse_overrides(settings), point=point, every_block=every_block
    )
    data.save(out, force, progress=True)
    rows, ue_beams, bs_beams = data.shape
    swept = "".join(f", at {key} = {cell}" for key, cell in data.point.swept.items())
    say(f"Wrote {out}: {rows:,} sweeps of {ue_beams} UE × {bs_beams} BS beams{swept}.")
