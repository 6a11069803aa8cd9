"""Single trials of Ktari's grid: how the learners train, and what they learn from."""

from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from beamscout.core.numerics.relative_error import relative_nmse
from beamscout.core.types import Floats
from beamscout.papers.ktari_printed import PRINTED_OVERHEAD
from beamscout.study.planning.plan import Run
from beamscout.tools.cross_validation import Sample, learner_of

CURVES = (
    ("mf-bcd", 256, 0.1, "5b"),
    ("nmf-bcd", 1024, 0.1, "5c"),
    ("mf-bgd", 512, 0.1, "5d"),
    ("nmf-bgd", 512, 0.1, ""),
    ("mf-sgd", 128, 0.1, "5e"),
    ("nmf-sgd", 128, 0.1, ""),
    ("mlp", 256, 0.1, "7a"),
    ("mlp", 512, 0.1, "7b"),
    ("mlp", 128, 0.3, "7c"),
)
"""The learner, size and overhead of each curve, and the paper's figure that shows it."""
TIMED_TRIALS = 5
CONVERGED = 0.01
"""A learner has converged when this share of its whole fall in cost, from 1, is left."""
TO_THE_END = {"sweeps": 200, "tolerance": 1e-5}
SINGULAR_VALUES = 12


def learning_curves(grid: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """Train and test NMSE by iteration, in the first trial at 1 W."""
    curves = []
    for label, size, eta, figure in CURVES:
        size = min(size, grid["size"].max())
        (index,) = grid.query(
            "agent == @label and size == @size and eta == @eta and power_w == 1"
        ).index
        sample, truth = Sample.sounded(runs[index], 0), _snr_matrix(runs[index]) + 1
        with threadpool_limits(1):
            rows = learner_of(runs[index]).learning_curve(sample.pairs, sample.rse, truth)
        truth[tuple(sample.pairs.T)] = np.nan
        constant = relative_nmse(np.full(truth.shape, sample.rse.mean()), truth)
        case = {"agent": label, "size": size, "overhead": eta, "paper_figure": figure}
        curves += [{**case, **row, "constant": constant} for row in rows]
    return pd.DataFrame(curves).drop(columns="cpu_s")


def convergence(grid: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """Each learner's median iterations and CPU time to converge, at 10% and 1 W."""
    rows = []
    points = grid[(grid["eta"] == PRINTED_OVERHEAD) & (grid["power_w"] == 1)]
    for index, point in points.dropna(subset="test_median").iterrows():
        learner = learner_of(runs[index])
        learner.set_params(**({} if point["kind"] == "mlp" else TO_THE_END))
        for trial in range(min(point["trials"], TIMED_TRIALS)):
            sample = Sample.sounded(runs[index], trial)
            with threadpool_limits(1):
                curve = learner.learning_curve(sample.pairs, sample.rse)
            final = curve[-1]["cost"]
            row = next(row for row in curve if row["cost"] - final <= CONVERGED * abs(1 - final))
            rows.append(
                (point["agent"], point["size"], row["iteration"], 1e3 * row["cpu_s"], final)
            )
    table = pd.DataFrame(rows, columns=["agent", "size", "iterations", "cpu_ms", "final_cost"])
    return table.groupby(["agent", "size"], sort=False, as_index=False).median()


def singular_values(grid: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """The largest singular values of the first trial's matrix, for the smallest arrays at 1 W."""
    run = runs[grid.query("power_w == 1")["size"].idxmin()]
    snr, whole = _snr_matrix(run), Sample.sounded(run, 0, run.setup.exhaustive_slots)
    matrices = {"noise_free": snr, "mean_rse": snr + 1, "readings": whole.rse.reshape(whole.shape)}
    table: dict[str, Any] = {"index": np.arange(1, SINGULAR_VALUES + 1)}
    for name, matrix in matrices.items():
        table[name] = np.linalg.svd(matrix, compute_uv=False)[:SINGULAR_VALUES]
    return pd.DataFrame(table)


def _snr_matrix(run: Run) -> Floats:
    return run.setup.draw_links(0)[0].snr_matrix(0)
