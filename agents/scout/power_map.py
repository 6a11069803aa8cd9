"""`scout`'s model of a channel whose rays are too many to locate one by one."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.special import ndtr

from beamscout.agents.scout.compiled import f32
from beamscout.agents.scout.likelihood import AMPLITUDE
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.pattern_tables import CELLS_PER_BIN
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints

LEVELS = 8
"""The SNRs among which the typical one of the best pair is interpolated."""


class PowerMap:
    """The SNR of every codebook pair, each with a log-normal uncertainty of its own.

    Beams that point apart fade independently, as in Sayeed's virtual channel (IEEE Transactions on
    Signal Processing 50(10), 2002). So reading `m` is a weighted mean of the pairs' SNRs `x`:

        s_m = Σ_b A_mb·x_b,    Σ_b A_mb = 1

    `A_mb` is in proportion to the reading's gain in the direction of pair `b`. The map is fitted by
    multiplicative steps with smoothing between them (Silverman, Jones, Wilson and Nychka, JRSS B
    52(2), 1990), which spread a wide beam's power over all the pairs that could hold it.

    If a pair supplies at most the share `1/n` of any reading, it counts as one among `n` that no
    reading has told apart. Each halving of such a set splits its power at random, so the variance
    of `ln x_b` is taken to be `map_variance·ln(1 + n)`. That of a sounded pair is its noise alone.
    The beams of an oversampled codebook fade together, so `n` counts only orthogonal pairs.

    `answer`, `confidence`, `regret` and `is_sounded` are as in `HitProbability`.
    """

    def __init__(self, read: Measurements) -> None:
        self.measurements, parameters = read, read.parameters
        snr, self.among = _fit(read)
        """Each pair's `n`. This and the other arrays are (UE beams, BS beams)."""
        self.variance = f32(parameters.map_variance) * np.log1p(self.among)
        pairs, repeats = np.unique(read.sounded[0].astype(int), return_inverse=True)
        precision = np.bincount(repeats, read.sounded[2])
        amplitude = np.bincount(repeats, read.sounded[1] * read.sounded[2]) / precision
        snr.flat[pairs], self.among.flat[pairs] = amplitude**2 + 1e-9, 1
        self.variance.flat[pairs] = np.log1p(4 / (precision * amplitude**2 + 4))

        logs, deviations = (np.log(snr) - self.variance / 2).ravel(), np.sqrt(self.variance).ravel()
        # The map is too rough to be trusted over a pair's own reading.
        self.is_sounded = len(pairs) > 0
        self.answer = int(pairs[logs[pairs].argmax()] if self.is_sounded else logs.argmax())
        # Unlike a log-normal's tail, a pair can hold no more than all the power of its set.
        to_beat = min(np.exp(logs.max()), snr.max())  # Rounding must not leave every pair out.
        rivals = np.flatnonzero(parameters.headroom * snr * self.among >= to_beat)
        margins = logs[self.answer] + HIT_DB * np.log(10) / 10 - logs[rivals]
        beaten = ndtr(margins / np.hypot(deviations[rivals], deviations[self.answer]))
        self.confidence = float(beaten[rivals != self.answer].prod())

        best, excess = expected_maximum(logs[rivals], deviations[rivals])
        self.regret = float(1 - np.logaddexp(0, logs[self.answer]) / np.logaddexp(0, best))
        self.weights = np.zeros(snr.shape, f32)
        """How much each pair is expected to add to the best SNR, as a share of what all add."""
        self.weights.flat[rivals] = excess / excess.sum()


def covers_most_directions(read: Measurements) -> bool:
    """Whether most bins at each end hold a codebook beam. If not, the map seeks the power of rays
    between the beams in pairs that do not have it."""
    bins = read.tables.centres // CELLS_PER_BIN
    return all(
        2 * np.unique(beams[:, : end.codebook.size], axis=1).shape[1] > end.array.elements
        for end, beams in ((read.task.ue, bins[:2]), (read.task.bs, bins[2:]))
    )


def expected_maximum(means: Floats, deviations: Floats) -> tuple[float, Floats]:
    """A bound on the expected maximum of some normal variables, and each one's part in it.

    For any `t`, `E max x ≤ t + Σ E(x − t)⁺`. The bound is tightest where one variable is expected
    to exceed `t` (Lai and Robbins, PNAS 73(2), 1976).
    """
    top = means.argmax()
    levels = np.linspace(means[top] - deviations[top], (means + 3 * deviations).max(), LEVELS)
    exceeding = f32([ndtr((means - f32(level)) / deviations).sum() for level in levels])
    level = np.interp(0, -np.log(exceeding + 1e-9), levels)
    z = (means - level) / deviations
    excess = deviations * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
    return float(level + excess.sum()), np.maximum(excess, 0)


def _fit(read: Measurements) -> tuple[Floats, Floats]:
    """The pairs' mean SNRs, and the number of pairs that each is among."""
    task, steps = read.task, read.parameters.map_steps
    (ue, ue_points, smooth_ue), (bs, bs_points, smooth_bs) = _end(read, 0), _end(read, 1)
    ue, bs = ue[:: task.chains].copy(), bs.reshape(read.slots, task.chains, -1)
    energies = read.fields[AMPLITUDE, : read.count].reshape(bs.shape[:2]) ** 2
    # On a strong link, errors come from leakage, which grows with the first round's mean SNR.
    noise = f32(task.subcarriers**-0.5 * max(energies.flat[: read.opening].mean() - 1, 1))
    measured = np.maximum(energies - 1, noise / 2)

    def predicted(snr: Floats) -> Floats:
        return np.einsum("sb,scb->sc", ue @ snr, bs)

    def spread_back(readings: Floats, ue: Floats = ue, bs: Floats = bs) -> Floats:
        return ue.T @ np.einsum("sc,scb->sb", readings, bs) + 1e-30

    prior = read.tables.point_prior[np.ix_(ue_points, bs_points)]
    snr = prior * (measured.mean() / prior.mean())
    for step in range(steps):
        fitted = predicted(snr)
        # A strong reading's error is mostly fading, which is in proportion to its power.
        weights = 1 / ((fitted + 2 * noise) * (measured + 2 * noise))
        # Without damping, a pair that the readings barely see would grow to explain their errors.
        damping = f32(min(read.opening / snr.size, 1)) / snr
        snr *= spread_back(weights * measured) + damping
        snr /= spread_back(weights * fitted) + damping
        # The last steps are not smoothed, so that the map can follow narrow beams' readings.
        if step < 0.75 * steps:
            snr = prior * (smooth_ue @ (snr / prior) @ smooth_bs.T)
    snr = np.maximum(snr, 1e-9, order="C")
    # A norm of order 4 stands in for the largest share of a reading, because it is separable.
    ceilings = ((np.maximum(predicted(snr), measured) + 2 * noise) / measured.mean()).clip(1e-8)
    per_snr = spread_back(ceilings**-4, (ue**4).clip(1e-15), (bs**4).clip(1e-15)) ** 0.25
    among = measured.mean() / (snr * per_snr)
    per_bin = [max(end.codebook.size / end.array.elements, 1) for end in (task.ue, task.bs)]
    return snr, np.maximum(among / f32(np.prod(per_bin)), 1)


def _end(read: Measurements, end: int) -> tuple[Floats, Ints, csr_array]:
    """One end's factor of `A`, (readings, beams), its beams' points in `point_prior`, and the
    matrix that smooths over its beams."""
    tables, axes = read.tables, slice(2 * end, 2 * end + 2)
    centres, cells = tables.centres[axes, : tables.codebook_sizes[end]], tables.cells[axes, None]
    gains = read.gains[read.first_row[axes, None] + centres, : read.count].prod(axis=0).T + 1e-9
    z, y = centres * tables.points[axes, None] // cells
    width = read.parameters.smoothing_bins * CELLS_PER_BIN
    smoothing = _smoothing((centres / width).tobytes(), tuple(cells.ravel() / width))
    shares = np.divide(gains, gains.sum(axis=1, keepdims=True), order="C")
    return shares, z * tables.points[2 * end + 1] + y, smoothing


@lru_cache(maxsize=4)
def _smoothing(places: bytes, periods: tuple[float, float]) -> csr_array:
    """A Gaussian kernel between directions, which come as bytes so that they can be a key. They and
    their periods are in standard deviations of the kernel."""
    tree = KDTree(np.frombuffer(places).reshape(2, -1).T, boxsize=periods)
    near = tree.sparse_distance_matrix(tree, 3 - 1e-6, output_type="ndarray")
    rows, kernel = near["i"], np.exp(-(near["v"] ** 2) / 2)
    return csr_array((f32(kernel / np.bincount(rows, kernel)[rows]), (rows, near["j"])))
