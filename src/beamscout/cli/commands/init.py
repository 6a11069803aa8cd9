"""`beamscout init`."""

import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from beamscout.cli.options import ForceOption
from beamscout.core.errors import InputError, suggestion
from beamscout.core.notices import say
from beamscout.core.output import Output


def init(
    scenario: Annotated[str, typer.Argument(help="A bundled scenario's name.")] = "quickstart",
    out: Annotated[
        Path | None, typer.Option(help="The file to write, or its folder. Default: <name>.yaml.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Copy out a bundled scenario to edit, with the files that it reads."""
    from beamscout.study.scenario.file_names import files_in
    from beamscout.study.scenario.loading import bundled_scenarios, load_scenario

    bundled = bundled_scenarios()
    if scenario not in bundled:
        hint = suggestion(scenario, bundled)
        raise InputError(
            f"there is no bundled scenario '{scenario}'; {hint} (--out names the copy)"
        )
    source = bundled[scenario]
    target = out or Path(source.name)
    if target.is_dir() or not target.suffix:
        target /= source.name
    inputs = {
        target.parent / file.name: file for file in files_in(load_scenario(source).document.data)
    }
    copies = {
        copy: file
        for copy, file in inputs.items()
        if not (copy.is_file() and copy.read_bytes() == file.read_bytes())
    } | {target: source}
    for copy in copies:
        if os.path.lexists(copy) and not force:
            raise InputError(
                f"{copy}: it exists already; write elsewhere with --out, or replace it with --force"
            )
    Output(target.parent, [source, *inputs.values()], force).claim(*(copy.name for copy in copies))
    target.parent.mkdir(parents=True, exist_ok=True)
    # The copies are the user's from the start, so they are not listed as ours.
    for copy, file in copies.items():
        copy.unlink(missing_ok=True)
        shutil.copyfile(file, copy)
    say(f"Wrote {', '.join(map(str, [target, *inputs]))}. Edit it, then: beamscout run {target}")
