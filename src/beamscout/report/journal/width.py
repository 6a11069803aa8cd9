"""Laying a finished figure out again, for a column of a given width. Lengths are in inches.

It works on any figure from `style.new_figure`, so the code that draws one need not know of it.
"""

import math
from collections.abc import Iterable
from numbers import Real
from typing import cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from beamscout.core.errors import InputError
from beamscout.report import style
from beamscout.report.journal import inset_text, lettering

LEAST_WIDTH_IN, MOST_WIDTH_IN = 2, 20
EDGE_IN = 0.05
LABELS_IN = 0.6
"""About what the labels of a panel take, of its height or its width."""
NAMES_SHARE = 0.45
"""Of a panel's width: the most that the names of its rows may take."""
MOST_HEIGHT_IN, MOST_MAP_IN = 3.0, 5.0
LEAST_ENTRY_IN = 0.8
LEGEND_SHARES = 1.25, 1
TIGHT_LEGEND = {
    "borderpad": 0,
    "borderaxespad": 0,
    "labelspacing": 0.35,
    "handlelength": 3,
    "handletextpad": 0.4,
    "columnspacing": 0.8,
}
"""In units of the font's size."""
HANDLE_IN = (3 + 0.4 + 0.8) * style.SMALL_PT / 72


def check_width(width_in: float) -> None:
    if not isinstance(width_in, Real) or not LEAST_WIDTH_IN <= width_in <= MOST_WIDTH_IN:
        raise InputError(
            f"a figure's width must be a number of inches from {LEAST_WIDTH_IN} to "
            f"{MOST_WIDTH_IN}, not {width_in!r}; a journal's column is about 3.5"
        )


def fit_width(drawn: Figure, width_in: float) -> Figure:
    """The same figure, exactly this wide, with 8-point text and its legend underneath."""
    check_width(width_in)
    figure = cast(style.PanelFigure, drawn)
    panels = figure.panels
    columns = max(1, min(figure.columns, int(width_in / figure.least_panel_in)))
    rows, column_in = math.ceil(len(panels) / columns), width_in / columns
    if columns < figure.columns:
        _rearrange(figure, rows, columns)
    for text in figure.findobj(Text):
        text.set_fontsize(style.SMALL_PT)
    # It starts with room to spare, since a layout that does not fit is not worked out at all.
    panel_in = _panel_height(figure, (width_in - LABELS_IN) / columns)
    figure.set_size_inches(width_in, rows * (panel_in + 3 * LABELS_IN) + 2 * LABELS_IN)
    for text in figure.texts:
        lettering.wrap(text, width_in - 2 * EDGE_IN)
    legend_in = _legend_below(figure, width_in)
    figure.set_figheight(figure.get_figheight() + legend_in)
    for panel in panels:
        lettering.wrap_names(panel.yaxis, NAMES_SHARE * column_in)
        for text in panel.texts:
            text.set_in_layout(False)

    _lay_out(figure, legend_in)
    plot_in, height_in = _size(panels[0])
    if figure.panel_inches:
        inset_text.keep_columns(panels, figure.panel_inches[0] - LABELS_IN, plot_in)
    laid_out = _lettering(panels)
    panel_in = max(panel_in, *(1.05 * height_in * lettering.crowding(x.yaxis) for x in panels))
    for panel in panels:
        lettering.wrap(panel.yaxis.label, panel_in + 2 * EDGE_IN)
        lettering.separate_x_ticks(panel.xaxis, _size(panel)[0])
    # A layout takes long, and is repeated only if some text has changed.
    if (wrapped := _lettering(panels)) != laid_out:
        _lay_out(figure, legend_in)
    for panel in panels:
        for text in (panel.title, panel.xaxis.label):
            lettering.wrap(text, _size(panel)[0] + EDGE_IN)
        lettering.separate_x_ticks(panel.xaxis, _size(panel)[0])
    if _lettering(panels) != wrapped:
        _lay_out(figure, legend_in)
    figure.set_figheight(figure.get_figheight() + rows * (panel_in - _size(panels[0])[1]))
    _lay_out(figure, legend_in)
    for place, panel in enumerate(panels):
        inset_text.keep_headings(panel, place % columns * column_in + EDGE_IN)
    return figure


def _panel_height(figure: style.PanelFigure, plot_in: float) -> float:
    """Of the plotting area. A figure that has stated a height needs it, as for a list of agents."""
    if figure.panels[0].get_aspect() == 1:
        return min(plot_in * figure.panels[0].get_data_ratio(), MOST_MAP_IN)
    if figure.panel_inches:
        return figure.panel_inches[1] - LABELS_IN
    shape = 0.68 if len(figure.panels) == 1 else 0.52
    return min(max(shape * plot_in, 1.4), MOST_HEIGHT_IN)


def _rearrange(figure: style.PanelFigure, rows: int, columns: int) -> None:
    """Fewer columns. A panel keeps the labels that it shared with its old row and column."""
    panels, old = figure.panels, figure.columns
    with_row = [(own, *panels[place - place % old :][:old]) for place, own in enumerate(panels)]
    titled = with_row if figure.has_row_titles else [(own,) for own in panels]
    titles = [_first(x.get_title() for x in row) for row in titled]
    ys = [_first(x.get_ylabel() for x in row) for row in with_row]
    xs = [_first(x.get_xlabel() for x in panels[place::old]) for place in range(len(panels))]
    grid = figure.add_gridspec(rows, columns)
    for place, panel in enumerate(panels):
        panel.set_subplotspec(grid[place])
        starts_row, below = place % columns == 0, place + columns
        panel.set_title(titles[place], y=1, **style.LITERAL)
        panel.set_ylabel(ys[place] if starts_row or ys[place] != ys[place - 1] else "")
        panel.set_xlabel(xs[place] if xs[below : below + 1] != [xs[place]] else "")
        if len(panel.get_shared_y_axes().get_siblings(panel)) > 1:
            panel.tick_params(labelleft=starts_row)
            for label in panel.get_yticklabels():
                label.set(**style.LITERAL)


def _legend_below(figure: style.PanelFigure, width_in: float) -> float:
    """In the number of columns that takes the least height, above any note. Returns that height."""
    if not figure.legends:
        return 0.0
    notes = [x for x in figure.texts if x.get_position()[1] < 0.5]
    foot_in = EDGE_IN + sum(lettering.box_of(note).height + EDGE_IN for note in notes)
    room_in = width_in - 2 * EDGE_IN

    def draw(columns: int) -> float:
        figure.legends[0].remove()
        box = style.legend_box(
            figure,
            figure.entries,
            ncols=columns,
            loc="lower center",
            bbox_to_anchor=(width_in / 2, foot_in),
            bbox_transform=figure.dpi_scale_trans,
            **TIGHT_LEGEND,
        )
        # Long names first try for more than an even share, which short ones may leave free.
        for share in LEGEND_SHARES:
            if box.get_window_extent().width <= room_in * figure.dpi:
                break
            name_in = min(share * room_in / columns, room_in) - HANDLE_IN
            for text, label in zip(box.get_texts(), figure.entries, strict=True):
                text.set_text(label)
                if not lettering.wrap_at_spaces(text, name_in):
                    if columns > 1:
                        return math.inf
                    text.set_text(label)
                    lettering.wrap(text, name_in, max_lines=4)
        return box.get_window_extent().height / figure.dpi

    most = max(1, min(len(figure.entries), int(room_in / LEAST_ENTRY_IN)))
    return draw(min(range(1, most + 1), key=draw)) + 2 * EDGE_IN


def _lay_out(figure: Figure, legend_in: float) -> None:
    bottom = legend_in / figure.get_figheight()
    engine = ConstrainedLayoutEngine(hspace=0, rect=(0, bottom, 1, 1 - bottom))
    figure.set_layout_engine(engine)
    engine.execute(figure)


def _lettering(panels: list[Axes]) -> list[tuple[str, float]]:
    """The words and the angle of each text around the panels."""
    texts = [text for x in panels for text in (x.title, x.xaxis.label, x.yaxis.label)]
    texts += [text for panel in panels for text in panel.get_xticklabels()]
    return [(text.get_text(), text.get_rotation()) for text in texts]


def _size(panel: Axes) -> tuple[float, float]:
    assert isinstance(panel.figure, Figure)
    width, height = panel.get_position(original=True).size * panel.figure.get_size_inches()
    return width, height


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")
