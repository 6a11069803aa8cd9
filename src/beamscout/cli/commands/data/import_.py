"""`beamscout import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from beamscout.cli.options import ForceOption
from beamscout.core.notices import say


def import_(
    context: typer.Context,
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", help="A file or folder of NIST Q-D, ns-3 Q-D, InSite or DeepMIMO."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The path table to write, as CSV.")],
    transmitter: Annotated[
        str, typer.Option(metavar="bs|ue", help="Which end the source's transmitters are.")
    ] = "bs",
    tx: Annotated[
        list[str] | None, typer.Option(help="Keep only this transmitter. May be repeated.")
    ] = None,
    rx: Annotated[
        list[str] | None, typer.Option(help="Keep only this receiver. May be repeated.")
    ] = None,
    every: Annotated[int, typer.Option(help="Keep one receiver in so many.")] = 1,
    carrier_ghz: Annotated[
        float | None, typer.Option(help="The carrier, where the source does not state it.")
    ] = None,
    step_ms: Annotated[float | None, typer.Option(help="The time between a series' steps.")] = None,
    steps: Annotated[
        int | None, typer.Option(help="The time steps in a Q-D text trace with several arrays.")
    ] = None,
    phase_output: Annotated[
        bool | None,
        typer.Option(help="Whether Q-D ran with enablePhaseOutput.", show_default=False),
    ] = None,
    tx_power_dbm: Annotated[float, typer.Option(help="What InSite's transmitter sent.")] = 0.0,
    force: ForceOption = False,
) -> None:
    """Turn a ray tracer's output into a path table."""
    from beamscout.formats.account import counted
    from beamscout.formats.tracers.importing import import_paths

    # The command's parameters are the function's, under the same names.
    given: dict[str, Any] = context.params | {"transmitter": transmitter.lower()}
    table = import_paths(**given)
    paths, links = (table.gain_db > -float("inf")).sum(), table.link.iloc[-1] + 1
    instants = f", at {table.time_s.nunique()} instants" if "time_s" in table else ""
    say(
        f"Wrote {out}: {counted(paths, 'path')} on {counted(links, 'link')}{instants}. "
        f"Left out {counted(table.attrs['links_without_paths'], 'link')} with no path."
    )
