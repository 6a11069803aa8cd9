"""`beamscout overheads`."""

from typing import Annotated

import typer

from beamscout.cli.options import FolderArgument, ForceOption
from beamscout.core.notices import say


def overheads(
    folder: FolderArgument,
    hit_rate: Annotated[
        float | None, typer.Option(help="The hit rate to reach. Default: 0.9, if nothing else is.")
    ] = None,
    loss_db: Annotated[float | None, typer.Option(help="The median loss to stay within.")] = None,
    relative_nmse: Annotated[
        float | None, typer.Option(help="The median relative test NMSE to stay within.")
    ] = None,
    block_slots: Annotated[
        list[int] | None, typer.Option(metavar="T", help="A block length to judge; may repeat.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Find each agent's least overhead for a quality, and its best for each block length."""
    from beamscout.api import load
    from beamscout.cli.printing import MAX_LINES
    from beamscout.study.analysis.export import study_output, write_table
    from beamscout.study.analysis.overheads import best_overhead, least_overhead

    study = load(folder)
    output = study_output(folder, study.inputs, force)
    output.claim("least_overhead.csv", "best_overhead.csv")
    limits = {"hit_rate": hit_rate, "loss_db": loss_db, "relative_nmse": relative_nmse}
    tables = {
        "least_overhead": least_overhead(study, **limits),
        "best_overhead": best_overhead(study, block_slots),
    }
    hidden = "_(?:low|high)$" + ("" if relative_nmse else "|^relative_nmse")
    for name, table in tables.items():
        write_table(output, f"{name}.csv", table)
        if table.empty:
            print("These scans have no noise_floor, so they have no rate, and no best overhead.")
            continue
        shown = table.loc[:, ~table.columns.str.contains(hidden)]
        print(f"{name.replace('_', ' ').capitalize()}:")
        print(shown.to_string(index=False, max_rows=MAX_LINES, float_format="{:.5g}".format), "\n")
    say(f"Wrote least_overhead.csv and best_overhead.csv in {folder}")
