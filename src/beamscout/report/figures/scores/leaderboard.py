"""The leaderboard's figures."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.report import style
from beamscout.report.figures.panels import MAX_PANELS, draw_points, panelled
from beamscout.report.figures.scales import frame_scores
from beamscout.report.grouping import grouped, spaced
from beamscout.report.metrics import HIT_RATE
from beamscout.report.standings import CAPS, Board, Freedoms, Standing
from beamscout.report.view import Line, by_agent
from beamscout.report.wording import cells_title, shown
from beamscout.study.analysis.omega90 import TARGET

CALIBRATED_WITHIN = 5
"""Percentage points between stated confidence and hit rate."""
ROW_INCHES = 0.17
COLUMN_INCHES = 0.42
"""The width of each column of numbers at the right of a panel."""
CAP_MARKERS = dict(zip(CAPS, "sD", strict=True))
BAND = "#EEEEEE"


def leaderboard_figures(board: Board) -> Iterator[tuple[str, Figure]]:
    """Those that apply to this study, with their files' names."""
    if board.has_curves:
        yield "leaderboard", _omega90_figure(board)
        yield "leaderboard_curves", _curves_figure(board)
    if stating := [line for line in board.lines if not np.isnan(line.scores["confidence"])]:
        yield "confidence", _confidence_figure(board, stating)


def _omega90_figure(board: Board) -> Figure:
    """A row for each agent, in the same order in every panel, under a band for its group."""
    links = spaced(list(board.standings), MAX_PANELS)
    groups = grouped((x for x in board.freedoms if x in board.drawn), board.freedoms.__getitem__)
    rows = [row for group, labels in groups.items() for row in (group, *labels)]
    caps = [*(cap for cap in CAPS if any(x.most_rounds > cap for x in board.lines)), None]
    plot_inches = 2.3 if len(links) > 1 else 4.1
    size = (0.6 + plot_inches + COLUMN_INCHES * len(caps), 0.9 + ROW_INCHES * len(rows))
    room = COLUMN_INCHES * len(caps) / plot_inches
    columns = {cap: 0.99 - n * room / (1 + room) / len(caps) for n, cap in enumerate(caps[::-1])}
    figure, axes = style.new_figure(len(links), panel_inches=size, sharex=True, sharey=True)
    spent = [line.scores["slots"] for line in board.lines if line.scores["slots"] > 0] or [1]
    least, most = min(spent) / 2, max(spent) * 1.3
    places = {row: place for place, row in enumerate(rows) if isinstance(row, str)}
    for panel, cells in zip(axes, links, strict=True):
        panel.set(xlim=(least, most * (most / least) ** room), ylim=(len(rows) - 0.4, -0.6))
        style.log_scale(panel, "x")
        panel.set_xticks([tick for tick in panel.get_xticks() if least <= tick <= most])
        panel.set_yticks(
            list(places.values()), [style.wrapped(x, 24, 1) for x in places], **style.LITERAL
        )
        panel.grid(False, axis="y")
        panel.tick_params(axis="y", length=0)
        for group in groups:
            place = rows.index(group)
            panel.axhspan(place - 0.45, place + 0.45, color=BAND, linewidth=0, zorder=1)
            _write(panel, place, _group_title(group, board.standings[cells]), None, style.GREY)
        for cap, across in columns.items() if len(caps) > 1 else ():
            _write(panel, 0, f"≤ {cap}" if cap else "any", across, style.GREY)
        for standing in (ranked := board.standings[cells]):
            if (label := standing.label) in places:
                _draw_standing(panel, places[label], standing, board.looks[label].colour, most)
                _write_standing(panel, places[label], standing, ranked, columns)
        style.title(panel, cells_title(cells))
    style.label_edges(figure, f"Ω90: slots for {TARGET:.0%} hits")
    lows = [x.within(None)[1] for cells in links for x in board.standings[cells]]
    note = "" if np.isnan(lows).all() else "Bars are 95% intervals, with an arrow if open-ended. "
    note += "Bold: first among its kind.\n"
    if len(caps) > 1:
        note += "Columns: the rounds allowed. A square marks one round"
        note += ", and a diamond three.\n" if len(caps) > 2 else ".\n"
    note += f"Hollow: short of {TARGET:.0%}, shown at its best run. "
    note += shown(len(links), len(board.standings), "panels, evenly spaced")
    caption = f"The fewest mean slots at which {TARGET:.0%} of trials hit, by what agents used."
    return style.captioned(figure, caption, note)


def _group_title(group: Freedoms, standings: list[Standing]) -> str:
    sizes = {x.training_sweeps for x in standings if x.freedoms == group}
    known = sorted(filter(None, sizes))
    if not known:
        return str(group)
    span = " to ".join(f"{size:,}" for size in sorted({known[0], known[-1]}))
    return f"{group} ({span} sweeps)"


def _draw_standing(panel: Axes, row: int, standing: Standing, colour: str, most: float) -> None:
    slots, low, high = standing.crossing.slots
    if standing.reaches:
        panel.hlines(row, low, min(high, most), color=colour, linewidth=1.1)
        panel.plot(slots, row, "o", color=colour, markersize=4.5)
        if high > most:
            panel.plot(most, row, ">", color=colour, markersize=3)
        for cap, marker in CAP_MARKERS.items():
            if (capped := standing.within(cap)[0]) > slots:
                panel.plot(capped, row, marker, color=colour, markersize=3)
    else:
        best = standing.best.scores
        panel.plot(best["slots"], row, "o", color=colour, markerfacecolor="white", markersize=4.5)


def _write_standing(
    panel: Axes, row: int, standing: Standing, ranked: list[Standing], columns: dict[Any, float]
) -> None:
    for cap, across in columns.items():
        if not np.isnan(slots := standing.within(cap)[0]):
            text = f"{slots:,.0f}" if round(slots, 1) >= 100 else f"{slots:.1f}"
            _write(panel, row, text, across, "black", bold=standing.place(cap, ranked) == 1)
    if not standing.reaches:
        # Rounded down, or a run just short of the target would read as meeting it. The inner
        # rounding is for products such as 100 × 0.57, which is 56.99….
        percent = math.floor(round(100 * standing.best.scores["hit_rate"], 9))
        _write(panel, row, f"{percent}% hit", columns[None], style.GREY)


def _write(
    panel: Axes, row: int, text: str, right: float | None, colour: str, bold: bool = False
) -> None:
    """Write up to `right`, which is a share of the panel's width, or else from its left edge."""
    across, side = (0.02, "left") if right is None else (right, "right")
    font: dict[str, Any] = {"fontsize": style.SMALL_PT, "color": colour}
    font["fontweight"] = "bold" if bold else "normal"
    panel.text(
        across, row, text, transform=panel.get_yaxis_transform(), ha=side, va="center", **font
    )


def _curves_figure(board: Board) -> Figure:
    def draw(panel: Axes, lines: list[Line]) -> None:
        panel.axhline(100 * TARGET, color=style.GREY, linewidth=0.8)
        for label, own in by_agent(lines).items():
            own = sorted(own, key=lambda line: line.scores["slots"])
            slots = [line.scores["slots"] for line in own]
            draw_points(panel, slots, HIT_RATE.of_each(own), board.looks[label])
        if any(line.scores["slots"] > 0 for line in lines):
            style.log_scale(panel, "x")
        frame_scores(panel, HIT_RATE)

    caption = "Hit rate against mean slots. Each point is one budget or one set of options."
    return panelled(board, board.links, draw, ("Mean slots, Ω", HIT_RATE.label), caption)


def _confidence_figure(board: Board, stating: list[Line]) -> Figure:
    def draw(panel: Axes, lines: list[Line]) -> None:
        ends = np.array([0, 100])
        band = ends - CALIBRATED_WITHIN, ends + CALIBRATED_WITHIN
        panel.fill_between(ends, *band, color=BAND, linewidth=0, zorder=0)
        panel.plot(ends, ends, color=style.GREY, linewidth=0.8)
        for label, own in by_agent(lines).items():
            stated = [100 * line.scores["confidence"] for line in own]
            draw_points(panel, stated, HIT_RATE.of_each(own), board.looks[label], linestyle="none")
        least = min(min(line.scores["confidence"], line.scores["hit_rate"]) for line in lines)
        limits = max(0, 100 * least - 2 * CALIBRATED_WITHIN), 101
        panel.set(xlim=limits, ylim=limits)

    caption = (
        "Hit rate against the agent's own mean confidence. "
        f"The band is {CALIBRATED_WITHIN} points either side of agreement."
    )
    links = grouped(stating, lambda line: line.at(board.condition_keys))
    return panelled(board, links, draw, ("Stated confidence (%)", HIT_RATE.label), caption)
