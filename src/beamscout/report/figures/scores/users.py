"""What each of several users gets."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from beamscout.report.figures import panels, scales
from beamscout.report.metrics import Metric
from beamscout.report.view import Line, View
from beamscout.report.wording import best_settings_note
from beamscout.study.analysis.intervals import mean_interval
from beamscout.study.analysis.summary import trial_scores


def by_user(view: View, metric: Metric) -> Figure:
    shared = {cells: lines for cells, lines in view.conditions.items() if lines[0].run.users > 1}
    caption = f"{metric.title} of each user.{best_settings_note(view)}"
    draw = partial(_draw, view, metric)
    labels = "User", metric.label
    return panels.panelled(view, shared, draw, labels, caption, of=metric, has_genie=False)


def _draw(view: View, metric: Metric, panel: Axes, lines: list[Line]) -> None:
    for line in lines:
        means = trial_scores(view.results.store, line.run, metric.column)
        groups = view.results.groups(line.run)
        known = ~np.isnan(means[:, 0])
        estimates = list(map(mean_interval, means[known].T, groups[known].T))
        panels.draw_points(panel, range(line.run.users), estimates, view.looks[line.run.label])
    panel.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    scales.frame_scores(panel, metric)
