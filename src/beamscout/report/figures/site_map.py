"""The loss over a site, at each UE's position."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats
from beamscout.report import style
from beamscout.report.figures.panels import MAX_PANELS, per_condition
from beamscout.report.view import Line, View
from beamscout.report.wording import best_settings_note
from beamscout.study.analysis.positions import has_positions, positions_m

TICKS_DB = (0, HIT_DB, 3, 10, 30)
UNSCORED = style.Look("#D55E00", "x", "none")
LEAST_DOT, MOST_DOT = 0.008, 0.035
"""Of the site's length. A few dots are large, and thousands do not merge."""
LEAST_MARGIN_M = 1.0
TITLE_LETTERS = 26


def loss_maps(view: View) -> Iterator[Figure]:
    """A figure for each of a few conditions whose links have positions."""
    store = view.results.store
    return per_condition(view, lambda line: has_positions(store, line.run), MAX_PANELS, _figure)


def _figure(view: View, lines: list[Line]) -> Figure:
    places = [_mean_losses(view, line) for line in lines]
    everywhere = np.vstack([at for at, _ in places])
    low, high = everywhere.min(axis=0), everywhere.max(axis=0)
    # A straight street still gets a panel that can be read.
    longest = max(high - low)
    sides = np.maximum(high - low, longest / 2.5) + 2 * max(0.04 * longest, LEAST_MARGIN_M)
    (left, bottom), (right, top) = (low + high - sides) / 2, (low + high + sides) / 2
    columns, shape = style.columns_for(len(lines)), sides[1] / sides[0]
    width = (3.6 if len(lines) == 1 else 2.5) / max(shape, 1) ** 0.5
    size = (max(width, 2) + 0.4, width * shape + 0.8 + 0.8 / -(-len(lines) // columns))
    figure, axes = style.new_figure(
        len(lines), columns, panel_inches=size, sharex=True, sharey=True
    )
    figure.least_panel_in = 1.6 if len(lines) > 2 else 2.2
    scale = ScalarMappable(SymLogNorm(HIT_DB, 0.5, vmin=0, vmax=TICKS_DB[-1]), "viridis_r")
    for panel, line, (at, losses) in zip(axes, lines, places, strict=True):
        _draw(panel, at, losses, scale, max(sides))
        panel.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        slots = "" if np.isnan(spent := line.scores["slots"]) else f", {round(spent, 1):g} slots"
        style.title(panel, view.names[line.run.label] + slots, TITLE_LETTERS)
    style.label_edges(figure, "x (m)", "y (m)")
    bar = {"ticks": TICKS_DB, "format": "{x:g}", "extend": "max", "location": "bottom"}
    style.colour_bar(
        scale, axes, "Loss against the best pair (dB)", aspect=45, shrink=0.8, pad=0.01, **bar
    )
    figure.axes[-1].minorticks_off()
    if any(np.isnan(losses).any() for _, losses in places):
        style.legend(figure, {"no path, or failed": UNSCORED})
    caption = "The mean loss at each position of the UE. Darker is worse."
    return style.captioned(figure, caption + best_settings_note(view))


def _mean_losses(view: View, line: Line) -> tuple[Floats, Floats]:
    """Each position once, and its mean loss: NaN if no block there has one."""
    rows = positions_m(view.results.store, line.run).reshape(-1, 2)
    losses = view.results.column(line.run, "loss_db").ravel()
    at, place = np.unique(rows, axis=0, return_inverse=True)
    known = np.isfinite(losses)
    totals, counts = (np.bincount(place.ravel(), x) for x in (np.where(known, losses, 0), known))
    return at, totals / np.where(counts > 0, counts, np.nan)


def _draw(panel: Axes, at: Floats, losses: Floats, scale: ScalarMappable, length_m: float) -> None:
    known = ~np.isnan(losses)
    # In metres, so that the dots shrink with the panel.
    size = length_m * np.clip(0.6 / len(at) ** 0.5, LEAST_DOT, MOST_DOT)
    dots = EllipseCollection(
        size, size, 0, units="xy", offsets=at[known], offset_transform=panel.transData
    )
    dots.set(array=losses[known], norm=scale.norm, cmap=scale.cmap, linewidth=0)
    panel.add_collection(dots, autolim=False)
    (crosses,) = panel.plot(*at[~known].T, **UNSCORED.line)
    crosses.set(markersize=3, markeredgewidth=0.6)
    panel.grid(False)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(MaxNLocator(4))
    panel.ticklabel_format(useOffset=False, style="plain")
