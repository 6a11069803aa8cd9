"""The chosen and the best beams, block by block."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from beamscout.core.task import HIT_DB
from beamscout.core.types import Bools, Floats
from beamscout.report import style
from beamscout.report.course import Beams, Course, course_of, is_tracked, spells
from beamscout.report.figures import panels, scales
from beamscout.report.figures.scores.losses import LOSS_TICKS_DB, loss_scale
from beamscout.report.view import Line, View

MAX_AGENTS = 6
MAX_NAMES = 10
LARGE_MARKER_BLOCKS = 50
RASTER_FROM_BLOCKS = 2000
"""More markers than this would make a PDF slow to open."""
BEST = style.Look("#BBBBBB", "", "-")
LOST_COLOUR = "#F6D9C6"


def beams_against_time(view: View) -> Iterator[Figure]:
    """A figure for each of a few conditions that have several blocks."""
    return panels.per_condition(view, is_tracked, MAX_AGENTS, _figure)


def _figure(view: View, lines: list[Line]) -> Figure:
    figure, axes = style.new_figure(3 * len(lines), panel_inches=(3.0, 1.8), sharex=True)
    figure.has_row_titles = True
    style.label_edges(figure, "Time (s)")
    courses = [course_of(line) for line in lines]
    # Every agent's row has the same scale, so that the best beam looks the same in each.
    ue_ids = {beam for course in courses for beams in course.ue_beams for beam in beams}
    bs_ids = {beam for course in courses for beams in course.bs_beams for beam in beams}
    for row, (line, course) in enumerate(zip(lines, courses, strict=True)):
        run, look = line.run, view.looks[line.run.label]
        time_s = np.arange(run.blocks) * course.block_s
        marks: dict[str, Any] = look.line | {
            "linestyle": "none",
            "markersize": 4 if run.blocks <= LARGE_MARKER_BLOCKS else 2,
            "markeredgewidth": 0.6,
            "rasterized": run.blocks > RASTER_FROM_BLOCKS,
        }
        ue, bs, loss = axes[3 * row : 3 * row + 3]
        _draw_beams(ue, time_s, course.ue_beams, ue_ids, np.isinf(course.loss_db), marks)
        _draw_beams(bs, time_s, course.bs_beams, bs_ids, np.isinf(course.loss_db), marks)
        ue.set_ylabel("UE beam")
        bs.set_ylabel("BS beam")
        loss.plot(time_s, np.minimum(course.loss_db, LOSS_TICKS_DB[-1]), **marks)
        _shade_lost(loss, course)
        loss.set_ylabel("Loss (dB)")
        loss_scale(loss, "y")
        style.title(bs, f"{view.names[run.label]}, trial {course.trial}")
    style.legend(
        figure,
        {"best beam": BEST} | {view.names[x.run.label]: view.looks[x.run.label] for x in lines},
    )
    caption = "The chosen beam (markers) and the best one (grey) in each block, with the loss."
    caption += f" In shaded blocks the beam is lost, as the loss is above {HIT_DB:g} dB."
    caption += " A block with no path has no best beam, and its loss is drawn at the top."
    caption += " This is the first user." if lines[0].run.users > 1 else ""
    return style.captioned(figure, caption)


def _shade_lost(panel: Axes, course: Course) -> None:
    """A block's marker stands at its start, so the shading is centred there too."""
    spans = (spells(course.is_lost) - 0.5) * course.block_s
    panel.broken_barh(
        [(start, stop - start) for start, stop in spans],
        (0, 1),
        transform=panel.get_xaxis_transform(),
        color=LOST_COLOUR,
        linewidth=0.5,
        zorder=0,
        rasterized=len(spans) > RASTER_FROM_BLOCKS,
    )


def _draw_beams(
    panel: Axes, time_s: Floats, beams: Beams, ids: set[Any], is_dead: Bools, marks: dict[str, Any]
) -> None:
    chosen, best = beams
    if any(isinstance(beam, str) for beam in ids):
        # Shorter names first puts b2 before b10.
        names = sorted(map(str, ids), key=lambda name: (len(name), name))
        places = {name: place for place, name in enumerate(names)}
        chosen, best = (tuple(places[str(beam)] for beam in own) for own in beams)
        scales.name_ticks(panel, names, "y", MAX_NAMES)
    else:
        margin = max(0.8, 0.06 * (max(ids) - min(ids)))
        panel.set_ylim(min(ids) - margin, max(ids) + margin)
        panel.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    panel.plot(
        time_s,
        np.where(is_dead, np.nan, best),
        color=BEST.colour,
        linewidth=3,
        drawstyle="steps-mid",
    )
    panel.plot(time_s, chosen, **marks)
