"""Saving a paper's figures and tables."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from beamscout.core.output import Output
from beamscout.report import style

PRINT_DPI = 400


def save(output: Output, items: Mapping[str, Figure | str]) -> list[Path]:
    """Nothing is written unless all of it may be."""
    tables = {f"{name}.tex": text for name, text in items.items() if isinstance(text, str)}
    figures = {name: figure for name, figure in items.items() if not isinstance(figure, str)}
    output.claim(*tables, *style.file_names(*figures))
    for name, figure in figures.items():
        engine = figure.get_layout_engine()
        style.save_in(output, name, figure, PRINT_DPI)
        # The figure is the caller's, who may go on to restyle it.
        figure.set_layout_engine(engine)
    for name, text in tables.items():
        with output.text(name) as stream:
            stream.write(text)
    return output.written
