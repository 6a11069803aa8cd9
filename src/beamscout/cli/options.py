"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from beamscout.core.errors import InputError

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a bundled scenario's name.")
]
FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]
StudyOption = Annotated[
    str | None,
    typer.Option(help="An earlier study of that folder, by name or number. Default: the latest."),
]
ResultsOption = Annotated[
    Path | None, typer.Option(help="The results folder. Default: results/<name>.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as link.snr_db=-10."),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Processes to use. Default: all cores.")
]
ForceOption = Annotated[
    bool,
    typer.Option("--force", help="Replace files that beamscout did not write, but never an input."),
]


def parse_overrides(settings: list[str] | None, option: str = "--set") -> dict[str, Any]:
    """Each value is YAML, so `ue.antennas=[4,4]` is a list. Errors name the `option`."""
    from ruamel.yaml import YAMLError

    from beamscout.study.scenario.document import parse_yaml, yaml_problem

    overrides = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"{option} {setting}: write KEY=VALUE, such as link.snr_db=-10")
        try:
            overrides[key.strip()] = parse_yaml(value)
        except (YAMLError, ValueError) as error:
            raise InputError(f"{option} {setting}: {yaml_problem(error)}") from None
    return overrides
