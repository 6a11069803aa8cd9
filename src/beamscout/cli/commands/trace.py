"""`beamscout trace`."""

import traceback
from pathlib import Path
from typing import Annotated, Any

import typer

from beamscout.cli.options import ForceOption, ScenarioArgument, SetOption, parse_overrides
from beamscout.core.notices import say
from beamscout.core.output import Output

MACHINERY = ("simpy.", "beamscout.sim.", "beamscout.study.", "beamscout.tools.")
"""The modules that stand between this command and an agent."""


def trace(
    scenario: ScenarioArgument,
    agent: Annotated[str, typer.Option(metavar="LABEL", help="The agent's label.")],
    trial: Annotated[int, typer.Option(metavar="N", help="The trial, counted from 0.")] = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("trace"),
    settings: SetOption = None,
    point: Annotated[int, typer.Option(help="The sweep point, counted from 0.")] = 0,
    variant: Annotated[
        str | None, typer.Option(help="As in the results' variant column. Default: the first.")
    ] = None,
    block: Annotated[int, typer.Option(help="The block whose alignment is drawn.")] = 0,
    user: Annotated[int, typer.Option(help="The user whose alignment is drawn.")] = 0,
    force: ForceOption = False,
) -> None:
    """Replay one trial: its events, and what was sounded, predicted and chosen."""
    from beamscout.report.trace.files import claim_trace, outcome, subject, write_trace
    from beamscout.tools import replay

    which: dict[str, Any] = {"point": point, "variant": variant, "block": block, "user": user}
    replayed = replay.trace(scenario, agent, trial, parse_overrides(settings), **which)
    output = Output(out, replayed.inputs, force)
    claim_trace(output)
    write_trace(replayed, output)
    print(f"{subject(replayed)}\n{outcome(replayed)}")
    say(f"Wrote {', '.join(file.name for file in output.written)} in {out}")
    if replayed.error is not None:
        say(_own_traceback(replayed.error))
        raise typer.Exit(1)


def _own_traceback(error: BaseException) -> str:
    """The error as the agent raised it, from the agent's first frame on."""
    # SimPy hands an error from process to process as a copy, whose cause is the original.
    while type(error.__cause__) is type(error) and not _own_frames(error):
        error = error.__cause__
    shown = traceback.TracebackException.from_exception(error)
    shown.stack = _own_frames(error)
    return "".join(shown.format(chain=bool(shown.stack))).rstrip()


def _own_frames(error: BaseException) -> traceback.StackSummary:
    return traceback.StackSummary.extract(
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(MACHINERY)
    )
