"""One look for every figure. Nothing here uses pyplot, or leaves matplotlib's settings changed.

>>> figure, axes = new_figure()
>>> look = looks(["sbl", "mine"])
>>> _ = axes[0].plot([1, 10, 100], [2, 5, 4], **look["mine"].line)
>>> log_scale(axes[0], "x")
>>> legend(figure, look)
"""

import io
import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from beamscout.core.output import Output
from beamscout.report.grouping import packed
from beamscout.report.pdf_fonts import without_shaping_tables

FONT_PT = 9
SMALL_PT = 8
PNG_DPI = 200
SCREEN_DPI = 115
LEGEND_LINE_INCHES = 1.55 * SMALL_PT / 72
LEGEND_MARGIN_INCHES = 0.2
TITLE_LINES = 3
LOG_TICKS = {3: (1,), 2.1: (1, 3), 0.8: (1, 2, 5), -math.inf: (1, 1.5, 2, 3, 5, 7)}
"""The ticks in each decade of an axis that spans more than so many decades."""
GREY = "#555555"
LITERAL: dict[str, Any] = {"parse_math": False}
"""Pass this with any text that a user wrote, so that `$` stays a dollar sign."""
SAVING: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42, "savefig.bbox": "standard"}
"""TrueType, since publishers often refuse the default, Type 3; and the size as it was drawn."""

Dash = str | tuple[int, tuple[float, ...]]
DASHED, DOTTED, DASH_DOT = (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2))


class Look(NamedTuple):
    colour: str
    marker: str
    dash: Dash
    is_hollow: bool = False

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for `plot` and `errorbar`."""
        return {
            "color": self.colour,
            "marker": self.marker,
            "linestyle": self.dash,
            "linewidth": 1.3,
            "markersize": 7 if self.marker == "*" else 4.5,
        } | ({"markerfacecolor": "white"} if self.is_hollow else {})


# The colours are from Okabe and Ito's and Paul Tol's colour-blind safe sets. No such set has 18
# members, and grey has fewer still, so no two agents have the same marker.
LOOKS = {
    "sbl": Look("#0072B2", "o", "-"),
    "scout": Look("#D55E00", "D", "-"),
    "nmf": Look("#009E73", "v", DASHED),
    "mlp": Look("#CC79A7", "P", DASH_DOT),
    "mf": Look("#E69F00", "^", DASHED),
    "hierarchical": Look("#332288", "s", DASH_DOT),
    "correlated_sbl": Look("#56B4E9", "h", DASHED),
    "chaser": Look("#882255", "X", "-"),
    "local_search": Look("#999933", "<", "-"),
    "tracker": Look("#CC6677", ">", "-"),
    "hiepm": Look("#117733", "p", DOTTED),
    "compressive": Look("#AA4499", "d", DASHED),
    "sector_sweep": Look("#44AA99", "s", DOTTED, is_hollow=True),
    "gaussian_process": Look("#EE3377", "^", DASH_DOT, is_hollow=True),
    "bandit": Look("#DDCC77", "o", DASH_DOT, is_hollow=True),
    "mixture": Look("#661100", "P", "-", is_hollow=True),
    "predictor": Look("#0077BB", "D", DASH_DOT, is_hollow=True),
    "best_sounded": Look("#999999", "x", "-"),
    "exhaustive": Look("#000000", "*", DASHED),
}
GENIE = Look(GREY, "", DOTTED)
DASHES: list[Dash] = ["-", DASHED, DASH_DOT, DOTTED, (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2))]
MARKERS = [
    (marker, is_hollow)
    for markers in ("so^Dv", "X<>Pdph")
    for is_hollow in (True, False)
    for marker in markers
]
"""Those that are easiest to tell apart come first."""


def looks(labels: Iterable[str], agents: Mapping[str, str] | None = None) -> dict[str, Look]:
    """A different look for each label. Built-in names always get the same one.

    `agents` maps labels to built-in names, so that a relabelled agent keeps its look if it is free.
    """
    labels = list(dict.fromkeys(labels))
    free = dict(LOOKS)
    given = {label: free.pop(label) for label in labels if label in free}
    for label in labels:
        if label not in given and (name := (agents or {}).get(label)) in free:
            given[label] = free.pop(name)
    for label in labels:
        if label not in given:
            given[label] = _most_unlike(list(given.values()))
    return {label: given[label] for label in labels}


def _most_unlike(taken: list[Look]) -> Look:
    """The colour, the marker and the dash that have been used least. Black is exhaustive's."""
    colours, dashes = Counter(x.colour for x in taken), Counter(x.dash for x in taken)
    markers, shapes = Counter((x.marker, x.is_hollow) for x in taken), {x.marker for x in taken}
    palette = (look.colour for name, look in LOOKS.items() if name != "exhaustive")
    marker, is_hollow = min(MARKERS, key=lambda x: (markers[x], x[0] in shapes))
    twins = Counter(x.dash for x in taken if (x.marker, x.is_hollow) == (marker, is_hollow))
    dash = min(DASHES, key=lambda x: (twins[x], dashes[x]))
    return Look(min(palette, key=colours.__getitem__), marker, dash, is_hollow)


class PanelFigure(Figure):
    """A figure that remembers how it was arranged, so that it can be fitted to another width."""

    panels: list[Axes]
    columns: int
    panel_inches: tuple[float, float] | None
    entries: Mapping[str, Look]
    """Those of its legend."""
    has_row_titles = False
    """Whether the title of one panel in a row stands for the whole row."""
    least_panel_in = 2.2
    """Panels that would be narrower than this are stacked."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(SAVING):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """A plain figure shows itself in a notebook only once pyplot is in use."""
        return png_bytes(self), {"width": screen_width(self)}


def new_figure(
    panels: int = 1,
    columns: int = 3,
    *,
    panel_inches: tuple[float, float] | None = None,
    **sharing: Any,
) -> tuple[PanelFigure, list[Axes]]:
    """A figure and its panels, row by row. `sharing` takes `sharex` and `sharey`."""
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    width, height = panel_inches or ((5.2, 3.3) if panels == 1 else (3.1, 2.6))
    figure = PanelFigure((columns * width, rows * height), layout="constrained")
    # This canvas keeps its renderer, and with it the sizes of the texts that it has measured.
    FigureCanvasAgg(figure)
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[panels:]:
        spare.remove()
    for panel in axes[:panels]:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=SMALL_PT, length=3, labelbottom=True)
        panel.grid(color="#E6E6E6", linewidth=0.6)
        panel.set_axisbelow(True)
        for label in (panel.xaxis.label, panel.yaxis.label):
            label.set(fontsize=FONT_PT, **LITERAL)
    figure.panels, figure.columns, figure.panel_inches = axes[:panels], columns, panel_inches
    return figure, axes[:panels]


def columns_for(panels: int) -> int:
    """Four panels make a square, and not a row of three with one left over."""
    return 2 if panels == 4 else 3


def label_edges(figure: PanelFigure, x: str, y: str = "") -> None:
    """Name the x axis under each column of panels, and the y axis beside each row."""
    for panel in figure.panels[-figure.columns :]:
        panel.set_xlabel(x)
    for panel in figure.panels[:: figure.columns]:
        panel.set_ylabel(y)


def title(panel: Axes, text: str, letters: int = 38) -> None:
    """Lines end at commas if they can, so that a setting stays beside its value."""
    parts = re.split(r"(?<=,) ", text)
    lines = [" ".join(x) for x in packed(parts, [len(part) + 1 for part in parts], letters + 1)]
    fits = len(lines) <= TITLE_LINES and max(map(len, lines)) <= letters
    text = "\n".join(lines) if fits else wrapped(text, letters, TITLE_LINES)
    panel.set_title(text, fontsize=FONT_PT, y=1, **LITERAL)


def heading(figure: Figure, *lines: str) -> None:
    text = "\n".join(wrapped(line, 90) for line in lines)
    figure.suptitle(text, fontsize=FONT_PT + 1, **LITERAL)


def captioned(figure: Figure, caption: str, note: str = "") -> Figure:
    """The caption becomes the figure's label. A note is also printed on the figure."""
    figure.set_label(f"{caption} {note}".strip())
    if note:
        figure.supxlabel(note.strip(), fontsize=SMALL_PT, color=GREY, **LITERAL)
    return figure


def wrapped(text: str, width: int = 42, max_lines: int = 3) -> str:
    return textwrap.fill(text, width, max_lines=max_lines, placeholder="…", break_on_hyphens=False)


def log_scale(panel: Axes, which: Literal["x", "y"]) -> None:
    """A logarithmic axis with plain numbers. Call it after plotting."""
    getattr(panel, f"set_{which}scale")("log")
    axis = getattr(panel, f"{which}axis")
    low, high = axis.get_view_interval()
    decades = math.log10(high / low)
    subs = next(subs for least, subs in LOG_TICKS.items() if decades > least)
    axis.set_major_locator(LogLocator(subs=subs))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def legend(figure: Figure, entries: Mapping[str, Look]) -> None:
    """One legend to the right of the panels. The figure widens to hold it."""
    room = (figure.get_figheight() - LEGEND_MARGIN_INCHES) / LEGEND_LINE_INCHES
    lines = sum(1 + wrapped(label).count("\n") for label in entries)
    columns = max(1, math.ceil(lines / room))
    box = legend_box(figure, entries, loc="outside right upper", ncols=columns, handlelength=3)
    figure.set_figwidth(figure.get_figwidth() + box.get_window_extent().width / figure.dpi)


def legend_box(figure: Figure, entries: Mapping[str, Look], **placing: Any) -> Legend:
    cast(PanelFigure, figure).entries = entries
    lines = [Line2D([], [], **look.line) for look in entries.values()]
    box = figure.legend(lines, [" "] * len(lines), fontsize=SMALL_PT, frameon=False, **placing)
    # Set afterwards, since some versions of matplotlib drop a label that starts with `_`.
    for text, label in zip(box.get_texts(), entries, strict=True):
        text.set(text=wrapped(label), **LITERAL)
    return box


def colour_bar(image: ScalarMappable, panels: list[Axes], label: str, **placing: Any) -> None:
    """One scale beside these panels."""
    bar = panels[0].figure.colorbar(image, ax=panels, **placing)
    bar.set_label(label, fontsize=FONT_PT)
    bar.ax.tick_params(labelsize=SMALL_PT)


def screen_width(figure: Figure) -> int:
    """In CSS pixels, so that a figure's text is about the size of a page's."""
    return round(SCREEN_DPI * figure.get_figwidth())


def png_bytes(figure: Figure, dpi: int = PNG_DPI) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=dpi, metadata={"Software": None})
    return stream.getvalue()


def file_names(*stems: str) -> list[str]:
    """The two files of each figure."""
    return [f"{stem}.{kind}" for stem in stems for kind in ("png", "pdf")]


def save(figure: Figure, stem: Path, force: bool = False) -> list[Path]:
    """Write `<stem>.png` and `<stem>.pdf`. Only `force` replaces a file of the user's."""
    return save_in(Output(stem.parent, force=force), stem.name, figure)


def save_in(output: Output, stem: str, figure: Figure, dpi: int = PNG_DPI) -> list[Path]:
    """The same figure gives the same bytes."""
    png, pdf = file_names(stem)
    output.claim(png, pdf)
    # Left on, the layout would be worked out, and the figure drawn, once more for each file.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    with output.binary(png) as stream:
        stream.write(png_bytes(figure, dpi))
    with matplotlib.rc_context(SAVING), without_shaping_tables(), output.binary(pdf) as stream:
        blank = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        figure.savefig(stream, format="pdf", metadata=blank)
    return [output.folder / png, output.folder / pdf]
