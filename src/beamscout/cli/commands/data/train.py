"""`beamscout train`."""

from pathlib import Path
from typing import Annotated

import typer

from beamscout.cli.options import ForceOption, ScenarioArgument, SetOption, parse_overrides
from beamscout.core.notices import say


def train(
    scenario: ScenarioArgument,
    agent: Annotated[str, typer.Option(metavar="LABEL", help="The agent's label.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model's file, such as site.npz.")],
    settings: SetOption = None,
    force: ForceOption = False,
) -> None:
    """Train one agent on the scenario's whole site, and save it."""
    from beamscout.tools.train import train

    train(scenario, agent, out, parse_overrides(settings), force=force)
    say(f"Wrote {out}. To use it, give the agent `model_file: {out}`.")
