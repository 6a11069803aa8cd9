"""The figures of Ktari's paper, drawn from our tables."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.papers.ktari_printed import PRINTED_OVERHEAD
from beamscout.report.style import (
    DASH_DOT,
    DASHED,
    GENIE,
    LOOKS,
    Dash,
    Look,
    legend,
    log_scale,
    new_figure,
    title,
)

FIGURE_5A_SIZE = 512
ERRORS = {"train_median": "train NMSE (relative)", "test_median": "test NMSE (relative)"}
FIRST, SECOND = Look("#0072B2", "", "-"), Look("#D55E00", "", DASHED)


def against_overhead(grid: pd.DataFrame) -> Figure:
    """Figure 5a, and the hit rate beside it."""
    size = min(FIGURE_5A_SIZE, grid["size"].max())
    runs = grid[(grid["size"] == size) & (grid["power_w"] == 1)]
    figure, axes = new_figure(3)
    for panel, (column, name) in zip(axes, {**ERRORS, "hit_rate": "hit rate"}.items(), strict=True):
        _lines(panel, runs, "eta", column)
        panel.set(xlabel="overhead η", ylabel=name, xticks=runs["eta"].unique())
        title(panel, f"{size} × {size}, 1 W")
    axes[-1].set_ylim(-0.03, 1.03)
    legend(figure, {**_looks(runs), "a constant": GENIE})
    return figure


def against_power(grid: pd.DataFrame) -> Figure:
    """Figures 8 to 10, for every size."""
    runs = grid[grid["eta"] == PRINTED_OVERHEAD].dropna(subset="test_median")
    sizes = runs["size"].unique()
    figure, axes = new_figure(2 * len(sizes), len(sizes), panel_inches=(2.6, 2.3), sharey="row")
    panels = iter(axes)
    for column, name in ERRORS.items():
        for size in sizes:
            panel = next(panels)
            _lines(panel, runs[runs["size"] == size], "power_w", column)
            log_scale(panel, "x")
            panel.set(xlabel="transmit power (W)", ylabel=name if size == sizes[0] else "")
            title(panel, f"{size} × {size}, η = {PRINTED_OVERHEAD}")
    legend(figure, {**_looks(runs), "a constant": GENIE})
    return figure


def learning_curves(curves: pd.DataFrame) -> Figure:
    """Figures 5b to 5e and 7, and the same for the solvers that those leave out."""
    cases = curves.groupby(["agent", "size", "overhead", "paper_figure"], sort=False)
    figure, axes = new_figure(cases.ngroups, panel_inches=(2.9, 2.2))
    entries = {"train": FIRST, "test": SECOND, "constant": GENIE}
    for panel, ((label, size, eta, number), curve) in zip(axes, cases, strict=True):
        for column, look in entries.items():
            panel.semilogy(curve["iteration"], curve[column], **look.line)
        panel.set(xlabel="step" if label == "mlp" else "sweep", ylabel="NMSE (relative)")
        panel.xaxis.get_major_locator().set_params(integer=True, nbins=6)  # type: ignore[call-arg]
        title(
            panel, f"{label}, {size} × {size}, η = {eta}" + (f" (Fig. {number})" if number else "")
        )
    legend(figure, {"train": FIRST, "test": SECOND, "a constant, test": GENIE})
    return figure


def convergence(table: pd.DataFrame) -> Figure:
    figure, axes = new_figure(2)
    names = {"cpu_ms": "CPU time to converge (ms)", "iterations": "sweeps, or the MLP's steps"}
    for panel, (column, name) in zip(axes, names.items(), strict=True):
        _lines(panel, table, "size", column)
        log_scale(panel, "y")
        log_scale(panel, "x")
        panel.set(xlabel="beams at each end", ylabel=name, xticks=table["size"].unique())
    legend(figure, _looks(table))
    return figure


def singular_values(table: pd.DataFrame) -> Figure:
    figure, (panel,) = new_figure()
    entries = {
        "noise_free": ("without noise", FIRST._replace(marker="o")),
        "mean_rse": ("with the noise's mean", SECOND._replace(marker="s")),
        "readings": ("as read", GENIE._replace(marker="x")),
    }
    for column, (_, look) in entries.items():
        panel.semilogy(table["index"], table[column], **look.line)
    panel.set(xlabel="index", ylabel="singular value of the RSE matrix", xticks=table["index"])
    legend(figure, dict(entries.values()))
    return figure


def _looks(runs: pd.DataFrame) -> dict[str, Look]:
    """A factorisation keeps its agent's colour, and its solver sets the marker and the dash."""
    solvers: dict[str, tuple[str, Dash]] = {
        "bcd": ("o", "-"),
        "bgd": ("s", DASHED),
        "sgd": ("^", DASH_DOT),
    }
    found = {}
    for label in runs["agent"].unique():
        kind, _, solver = label.partition("-")
        found[label] = Look(LOOKS[kind].colour, *solvers[solver]) if solver else LOOKS[kind]
    return found


def _lines(panel: Axes, runs: pd.DataFrame, x: str, y: str) -> None:
    for label, look in _looks(runs).items():
        own = runs[runs["agent"] == label]
        panel.plot(own[x], own[y], **look.line)
    if y == "test_median":
        constant = runs.groupby(x)["constant_median"].median()
        panel.plot(constant.index, constant, **GENIE.line, zorder=3)
    if y in ERRORS:
        panel.set_yscale("log")
