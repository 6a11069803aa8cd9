"""`beamscout compare`."""

from pathlib import Path
from typing import Annotated

import typer

from beamscout.cli.options import FolderArgument, ForceOption, StudyOption


def compare(
    folder: FolderArgument,
    a: Annotated[str, typer.Argument(metavar="A", help="An agent's label.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The label of the agent to subtract.")],
    metric: Annotated[
        str | None,
        typer.Option(help="A score, such as top3. Default: the rate or, with none, the hit rate."),
    ] = None,
    study: StudyOption = None,
    out: Annotated[Path | None, typer.Option(help="A CSV file to write the table to.")] = None,
    force: ForceOption = False,
) -> None:
    """Test the paired difference between two agents, at each sweep point."""
    from beamscout.api import load
    from beamscout.cli.printing import MAX_LINES
    from beamscout.core.output import Output
    from beamscout.study.analysis.export import write_table
    from beamscout.study.storage.store import FILE_NAME

    stored = load(folder, study)
    table = stored.compare(a, b, metric)
    if out:
        inputs = [folder / FILE_NAME, *stored.inputs]
        write_table(Output(out.parent, inputs, force), out.name, table)
    print(f"{table['metric'][0]} of {a} less that of {b}, with its 95% interval:")
    idle = [name for name in ("failed_a", "failed_b", "note") if not table[name].any()]
    shown = table.drop(columns=["metric", *idle])
    print(
        shown.to_string(index=False, max_rows=MAX_LINES, float_format="{:.4g}".format, na_rep="-")
    )
