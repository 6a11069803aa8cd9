"""Saving a paper's figures and tables."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from beamscout.core.output import Output
from beamscout.report import style

PRINT_DPI = 400


def save(output: Output, figures: Mapping[str, Figure], tables: Mapping[str, str]) -> list[Path]:
    """Nothing is written unless all of it may be."""
    output.claim(*style.file_names(*figures), *(f"{name}.tex" for name in tables))
    for name, figure in figures.items():
        engine = figure.get_layout_engine()
        style.save_in(output, name, figure, PRINT_DPI)
        # The figure is the caller's, who may go on to restyle it.
        figure.set_layout_engine(engine)
    for name, text in tables.items():
        with output.text(f"{name}.tex") as stream:
            stream.write(text)
    return output.written
