"""`beamscout report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beamscout.cli.options import FolderArgument, ForceOption, StudyOption, parse_overrides
from beamscout.core.errors import InputError
from beamscout.core.notices import say

if TYPE_CHECKING:
    from beamscout.api import Study

PAGE_HEIGHT_IN = 9


def _repeated(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text}; may repeat.")


def report(
    folder: FolderArgument,
    study: StudyOption = None,
    width_in: Annotated[
        float | None, typer.Option(help="Draw figures this many inches wide, such as 3.5.")
    ] = None,
    agent: Annotated[list[str] | None, _repeated("LABEL", "An agent to show")] = None,
    metric: Annotated[list[str] | None, _repeated("NAME", "A score to draw, such as top3")] = None,
    x: Annotated[
        str | None,
        typer.Option(
            "--x",
            metavar="KEY",
            help="The x axis: overhead, slots, rounds, training_sweeps, position or a swept key.",
        ),
    ] = None,
    where: Annotated[list[str] | None, _repeated("KEY=VALUE", "Keep only these runs")] = None,
    latex: Annotated[
        bool, typer.Option("--latex", help="Write the summary and the leaderboard as LaTeX.")
    ] = False,
    column: Annotated[list[str] | None, _repeated("NAME", "A score for the LaTeX tables")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where these figures and tables go. Default: DIR/paper.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Redraw the report from stored results, or make figures and tables for a paper.

    Any option from --width-in to --out writes to DIR/paper, and leaves the report as it is.
    """
    from beamscout.api import load
    from beamscout.report.journal.tables import latex_tables

    if column and not latex:
        raise InputError("--column chooses the scores of the LaTeX tables, so it needs --latex")
    stored = load(folder, study)
    if stored.summary.empty:
        raise InputError(f"{folder}: no trial of '{stored.name}' has finished; run it again")
    draws = width_in is not None or metric or x is not None
    if draws or latex or agent or where or out:
        rows: dict[str, Any] = {"agents": agent, "where": _conditions(where)}
        tables = latex_tables(stored, column, **rows) if latex else {}
        figures = stored.figures(width_in, metric=metric, x=x, **rows) if draws or not latex else {}
        print(*stored.save(out or folder / "paper", figures, tables, force), sep="\n")
        if tall := [
            name for name, each in figures.items() if each.get_figheight() > PAGE_HEIGHT_IN
        ]:
            say(f"Taller than a page: {', '.join(tall)}. Choose panels with --where or --agent.")
    else:
        _redraw(stored, folder, force)
    if not stored.is_complete:
        say("This study was interrupted, so some trials are missing; run it again to finish it.")


def _redraw(stored: "Study", folder: Path, force: bool) -> None:
    from beamscout.cli.printing import print_summary
    from beamscout.study.execution.runner import sole_writer

    with sole_writer(folder):
        stored.write(folder, force=force)
    print_summary(stored)
    say(f"Open {folder / 'report.html'}")


def _conditions(settings: list[str] | None) -> dict[str, Any]:
    """A key that is given several times keeps all of those values."""
    values: dict[str, list[Any]] = {}
    for setting in settings or ():
        ((key, value),) = parse_overrides([setting], "--where").items()
        values.setdefault(key, []).append(value)
    return {key: own if len(own) > 1 else own[0] for key, own in values.items()}
