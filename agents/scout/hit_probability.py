"""From samples of the channel to the probability that each codebook pair is a hit."""

from typing import NamedTuple

import numpy as np

from beamscout.agents.scout.compiled import amplitude_variance, f32, inlined, kernel, normal
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.pattern_tables import CELLS_PER_PATCH, PatternTables
from beamscout.agents.scout.prior import COHERENCE, GAIN, IS_DETECTED, PATTERN_ERROR, Particles
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints

NO_SIGNAL = 1e-18
"""Stands for an SNR of zero, so that it causes no division by zero."""


class _Model(NamedTuple):
    particles: Particles
    tables: PatternTables
    sounded: Floats
    least_share: float
    model_error: float
    noise_sigmas: float


class HitProbability:
    """The Monte Carlo estimate, from `N` particles, of the probability that pair `b` is a hit:

        P(b) = (1/N)·Σ_i [s_i(b) ≥ 10^(−0.1)·max_c s_i(c)]

    `s_i(b)` is the pair's SNR in particle `i`. It includes a random draw of what the model leaves
    out, which is fading and pattern error. If the pair itself has been sounded, the draw is first
    conditioned on that reading by a scalar Kalman update. Pairs are numbered `ue·(BS beams) + bs`.

    The answer is the pair with the highest `P(b)` or, `for_rate`, the highest mean `ln(1 + s_i)`.
    Either is first multiplied by `unsounded_trust` if the pair has never been sounded.
    """

    def __init__(self, particles: Particles, measurements: Measurements, for_rate: bool) -> None:
        parameters, sounded, size = measurements.parameters, measurements.sounded, len(particles[0])
        numbers = f32([getattr(parameters, name) for name in _Model._fields[3:]])
        self.particles, self.measurements = particles, measurements
        self._model = _Model(particles, measurements.tables, sounded, *numbers)
        found = np.zeros((size, 2), np.int64)
        _evaluate(self._model, np.zeros(0, np.int64), found, best := np.zeros((1, size), f32))
        self.targets = np.arange(size), found[:, 1]
        """Indexes the ray that gives each particle its best pair."""

        # The strongest sounded pair is always listed, in case no particle explains it.
        strongest = sounded[0, np.argsort(sounded[1])[-1:]].astype(np.int64)
        pairs, classes = np.unique(np.append(found[:, 0], strongest), return_inverse=True)
        counts = np.bincount(classes, np.where(np.arange(len(classes)) < size, 1, size))
        listed = np.argsort(-counts, kind="stable")[: parameters.shortlist]
        snr = self.snr(pairs[listed])
        best = np.maximum(best[0], snr.max(axis=0))
        least = 10 ** (-HIT_DB / 10)
        chances, rates = (snr >= least * best).mean(axis=1), np.log1p(snr).sum(axis=1)
        trust = np.where(np.isin(pairs[listed], sounded[0]), 1, parameters.unsounded_trust)
        order = np.lexsort((-rates, -trust * (rates if for_rate else chances)))
        listed, shares = listed[order], snr[order] / best
        self.pairs, self.chance = pairs[listed], float(chances[order[0]])
        """The shortlist, with the answer first, and the answer's probability of a hit."""
        self.answer = int(self.pairs[0])
        self.is_sounded = self.answer in sounded[0]
        self.confidence = float(trust[order[0]] * self.chance)
        """That probability, discounted if the answer has never been sounded."""
        self.regret = float(1 - (trust * rates)[order[0]] / np.log1p(best).sum())
        """The share of the best pair's expected rate that the answer loses, with that discount."""

        # For the rate, any loss above the answer's mean loss is worth resolving.
        good = shares >= (max(least, shares[0].mean()) if for_rate else least)
        self.is_good = good[0]
        """Whether the answer is good enough in each particle."""
        self.is_hidden = ~good[0] & (particles.rays[self.targets][:, IS_DETECTED] == 0)
        """Whether, in each particle, it loses to a ray that no reading has detected."""
        self.classes = np.where(good.any(axis=0), listed[good.argmax(axis=0)], classes[:size])
        """Each particle's class: the first listed pair that is good enough, or else its best."""

    def snr(self, pairs: Ints) -> Floats:
        """Each particle's SNR on these pairs, (pairs, particles)."""
        snr = np.empty((len(pairs), len(self.particles.rays)), f32)
        _evaluate(self._model, pairs, np.zeros((0, 2), np.int64), snr)
        return snr


@kernel
def _evaluate(model: _Model, pairs: Ints, found: Ints, snr: Floats) -> None:
    """Fill `snr` for each of `pairs`. With no pairs, fill it for each particle's best pair, and
    put that pair and the ray behind it in `found`."""
    particles, tables = model.particles, model.tables
    bs_beams, peaks = tables.codebook_sizes[1], tables.peaks
    peak = peaks[0, 0, 0] * peaks[1, 0, 0] * peaks[2, 0, 0] * peaks[3, 0, 0]
    for k in range(len(pairs)):
        ue, bs = pairs[k] // bs_beams, pairs[k] % bs_beams
        for i in range(snr.shape[1]):
            snr[k, i] = _pair_snr(model, i, ue, bs)
    for i in range(len(found)):
        for r in range(particles.counts[i]):
            if peak * particles.rays[i, r, GAIN] < model.least_share * snr[0, i]:
                break
            bs_patch = _patch(model, np.int64(1), particles.cells[i, r])
            for ue in tables.best_beams[0, _patch(model, np.int64(0), particles.cells[i, r])]:
                for bs in tables.best_beams[1, bs_patch]:
                    value = _pair_snr(model, i, ue, bs) if ue >= 0 and bs >= 0 else f32(0)
                    if value > snr[0, i]:
                        snr[0, i], found[i, 0], found[i, 1] = value, ue * bs_beams + bs, r


@inlined
def _patch(model: _Model, end: int, cells: Ints) -> int:
    """A ray's patch at one end. Its strongest beams are found when it is first asked for."""
    tables, starts, least = model.tables, model.tables.codebook_starts, f32(-1)
    z, y = cells[2 * end] // CELLS_PER_PATCH, cells[2 * end + 1] // CELLS_PER_PATCH
    patch = z * -(-tables.cells[2 * end + 1] // CELLS_PER_PATCH) + y
    beams = tables.best_beams[end, patch]
    if beams[0] < 0:
        z = min(z * CELLS_PER_PATCH + CELLS_PER_PATCH // 2, tables.cells[2 * end] - 1)
        y = min(y * CELLS_PER_PATCH + CELLS_PER_PATCH // 2, tables.cells[2 * end + 1] - 1)
        for rank in range(len(beams)):
            most, before = least, beams[rank - 1]
            for beam in range(tables.codebook_sizes[end]):
                gain = tables.gains[starts[2 * end, beam] + z]
                gain *= tables.gains[starts[2 * end + 1, beam] + y]
                if gain > most and beam != beams[0] and beam != before:
                    most, beams[rank] = gain, beam
            least = max(least, model.least_share * most)
    return patch


@inlined
def _pair_snr(model: _Model, i: int, ue: int, bs: int) -> float:
    """`s_i(b)` for the pair `b = (ue, bs)`."""
    particles, tables, sounded = model.particles, model.tables, model.sounded
    gains, starts, cells = tables.gains, tables.codebook_starts, particles.cells[i]
    snr = squares = leak = precision = weighted = f32(0)
    for r in range(particles.counts[i]):
        at_ue = gains[np.uint64(starts[0, ue] + cells[r, 0])]
        at_ue *= gains[np.uint64(starts[1, ue] + cells[r, 1])]
        at_bs = gains[np.uint64(starts[2, bs] + cells[r, 2])]
        at_bs *= gains[np.uint64(starts[3, bs] + cells[r, 3])]
        part = particles.rays[i, r, GAIN] * at_ue * at_bs
        snr, squares = snr + part, squares + part * part
        leak += particles.rays[i, r, GAIN] * (at_ue + at_bs)
    coherence, error = particles.nuisance[i, COHERENCE], particles.nuisance[i, PATTERN_ERROR]
    variance = amplitude_variance(snr, squares, coherence, f32(0), f32(NO_SIGNAL))
    variance += f32(0.5) * (error * leak + model.model_error**2 * snr)
    amplitude, pair = np.sqrt(snr), ue * tables.codebook_sizes[1] + bs
    for k in range(sounded.shape[1]):
        weight = sounded[2, k] if sounded[0, k] == f32(pair) else f32(0)
        precision, weighted = precision + weight, weighted + weight * sounded[1, k]
    if precision > 0:
        error, noise = weighted / precision - amplitude, f32(1) / precision
        # A particle that is far from a reading is wrong, however small its own variance is.
        variance += max(error * error - model.noise_sigmas**2 * (variance + noise), f32(0))
        amplitude += variance / (variance + noise) * error
        variance *= noise / (variance + noise)
    # The draw is a hash of the particle and the pair, so asking twice gives one answer.
    draw = normal((pair * 4096 + i) * (pair + 2 * i + 1) * 2654435761 >> 16)
    return max(amplitude + draw * np.sqrt(variance), f32(0)) ** 2 + f32(NO_SIGNAL)
