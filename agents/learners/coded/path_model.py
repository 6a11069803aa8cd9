"""The fit of a given number of paths to the readings, and the evidence for them.

Path `p` gives a reading the complex amplitude `h_p`, which is its own amplitude times both beams'
responses. With `c_pq` as the correlation of two paths across the band, the reading's SNR is

    s = Σ_p |h_p|² + 2·Re Σ_{p<q} c_pq·h_p*·h_q

The root of a reading has Student's t distribution about `√(1 + s)`. Its variance is that of the
noise, plus a misfit that is estimated. The misfit covers weaker paths and errors in the arrays.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dposv

from beamscout.agents.learners.coded.options import CodedOptions
from beamscout.agents.learners.coded.sounded_beams import SoundedBeams
from beamscout.agents.learners.energy_sbl.energies import DYNAMIC_RANGE
from beamscout.agents.measurement.noise import Noise, reading_variance
from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Complexes, Floats, Ints

LEAST_MISFIT = 1e-4
"""The misfit's variance is at least this share of the mean reading: 1% in amplitude."""
LONGEST_STEP = 0.3
"""The model is nearly linear over this many bins, or nepers of amplitude."""
AMPLITUDE_PRECISION, DIRECTION_PRECISION = 1.0, 4.0
"""Where the readings say little, a path is still held to a neper and to half a bin."""
RIDGE = 1e-4
"""This relative addition to the diagonal keeps a single-precision Hessian positive definite."""
CONVERGED_NATS = 0.25


@dataclass(frozen=True, eq=False)
class Paths:
    """A hypothesis about the channel."""

    parameters: Floats
    """Each path's log amplitude, UE direction and BS direction: (paths, 1 + axes of both ends)."""
    log_priors: Floats
    """The log prior probability of each path's pair of bins."""
    correlations: Complexes
    """`c_pq`, (paths, paths). It is 0 on the diagonal, and for the pairs that are not fitted."""

    def __len__(self) -> int:
        return len(self.parameters)

    def select(self, kept: Array) -> "Paths":
        return Paths(self.parameters[kept], self.log_priors[kept], self.correlations[kept][:, kept])

    def added(self, parameters: Floats, log_prior: float) -> "Paths":
        """These paths and another. Any of its parameters that are not given start at 0."""
        new = np.zeros(self.parameters.shape[1])
        new[: len(parameters)] = parameters
        correlations = np.zeros((len(self) + 1,) * 2, np.complex64)
        correlations[:-1, :-1] = self.correlations
        log_priors = np.append(self.log_priors, log_prior)
        return Paths(np.vstack([self.parameters, new]), log_priors, correlations)


@dataclass(frozen=True, eq=False)
class Fit:
    """Paths, and how they explain the readings."""

    paths: Paths
    snr: Floats
    """`s` of each reading."""
    variance: Floats
    """That of each reading's root."""
    misfit: float
    evidence: float
    """The log probability of the readings and of these paths, by Laplace's approximation."""
    significance: Floats
    """The square of each path's amplitude, in standard errors."""


class PathModel:
    """Readings `rse`, (slots, chains), of one UE beam for each slot and one BS beam each."""

    def __init__(
        self, ue: SoundedBeams, bs: SoundedBeams, rse: Floats, noise: Noise, options: CodedOptions
    ) -> None:
        self.ue, self.bs, self.noise, self.options = ue, bs, noise, options
        self.shape = rse.shape
        self.unit = max(noise.power, float(rse.max()) / DYNAMIC_RANGE)
        self.energies = (1 + (rse.ravel() - noise.power) / self.unit).astype(np.float32)
        self._roots = np.sqrt(self.energies)
        self._least_misfit = LEAST_MISFIT * float(self.energies.mean())
        self._first_bs = 1 + len(ue.bins)

    def empty(self) -> Fit:
        """The fit of no paths, which any path beats: some pair has to be chosen."""
        none, zeros = np.zeros(0), np.zeros_like(self.energies)
        parameters = np.zeros((0, self._first_bs + len(self.bs.bins)))
        thermal = self._variance(zeros, 0.0)
        misfit = max(float(np.mean((self._roots - 1) ** 2 - thermal)), self._least_misfit)
        paths = Paths(parameters, none, np.zeros((0, 0), np.complex64))
        return Fit(paths, zeros, thermal + misfit, misfit, -math.inf, none)

    def fit(self, paths: Paths, misfit: float, steps: int) -> Fit:
        """The best fit within `steps` Gauss–Newton steps of these paths."""
        fits, pairs = [], None
        for _ in range(steps + 1):
            amplitudes = self._amplitudes(paths.parameters)
            if pairs is None:
                pairs = self._overlapping(amplitudes[0])
                paths = _with_correlations(paths, pairs, paths.correlations[pairs])
            fit, step, promise = self._linearise(paths, pairs, amplitudes, misfit)
            fits.append(fit)
            if len(fits) > steps or (len(fits) > 1 and promise < CONVERGED_NATS):
                break
            moves, changes = step[: paths.parameters.size], step[paths.parameters.size :]
            moves = moves.reshape(-1, len(paths)).T.clip(-LONGEST_STEP, LONGEST_STEP)
            values = paths.correlations[pairs] + np.dot([1, 1j], changes.reshape(2, -1))
            paths = replace(paths, parameters=paths.parameters + moves)
            paths = _with_correlations(paths, pairs, values / np.maximum(np.abs(values), 1))
            misfit = fit.misfit
        return max(fits, key=lambda fit: fit.evidence)

    def rse_matrix(self, paths: Paths, ue: Codebook, bs: Codebook) -> Floats:
        """Every codebook pair's mean RSE, (UE beams, BS beams)."""
        f, w, correlations = self._codebook_terms(paths, ue, bs)
        p, q = np.nonzero(correlations)
        left, right = f[:, p].conj() * f[:, q] * correlations[p, q], w[:, p].conj() * w[:, q]
        rse = np.hstack([left.real, -left.imag]) @ np.hstack([right.real, right.imag]).T
        np.maximum(rse, 0, out=rse)
        rse *= self.unit * self.ue.array.elements * self.bs.array.elements
        rse += self.noise.power
        return rse

    def _codebook_terms(
        self, paths: Paths, ue: Codebook, bs: Codebook
    ) -> tuple[Complexes, Complexes, Complexes]:
        """The paths' amplitudes at each end, (beams, paths), and all their correlations."""
        log_amplitude, at_ue, at_bs = np.split(paths.parameters, [1, self._first_bs], axis=1)
        f = ue.response(*self.ue.cosines(at_ue)) * np.exp(log_amplitude.T)
        return f, bs.response(*self.bs.cosines(at_bs)), paths.correlations + np.eye(len(paths))

    def _amplitudes(self, parameters: Floats) -> Complexes:
        """The derivatives of `h` by each parameter, (parameters of a path, paths, readings).

        The first is by the log amplitude, and so is `h` itself.
        """
        ue = self.ue.response(parameters[:, 1 : self._first_bs]).repeat(self.shape[1], axis=2)
        ue *= np.exp(parameters[:, :1], dtype=np.float32)
        bs = self.bs.response(parameters[:, self._first_bs :])
        return np.concatenate([ue * bs[0], bs[1:] * ue[0]])

    def _overlapping(self, h: Complexes) -> tuple[Ints, Ints]:
        """The pairs of paths whose cross terms can change the readings most."""
        powers = np.abs(h) ** 2
        overlaps = (powers / (1 + powers.sum(axis=0))) @ powers.T
        p, q = np.nonzero(~np.tri(len(h), dtype=bool))
        kept = np.argsort(-overlaps[p, q], kind="stable")[: self.options.max_cross_terms]
        return p[kept], q[kept]

    def _variance(self, snr: Floats, interference: Floats | float) -> Floats:
        """The variance of a reading's root, but for the misfit."""
        energy = reading_variance(snr, self.noise.looks) + interference
        return energy / (4 + 4 * snr) + self.noise.jitter**2 / 4 * self.energies

    def _linearise(
        self, paths: Paths, pairs: tuple[Ints, Ints], amplitudes: Complexes, misfit: float
    ) -> tuple[Fit, Floats, float]:
        """The fit of these paths, the Gauss–Newton step, and the nats that the step promises."""
        options, h, (p, q) = self.options, amplitudes[0], pairs
        slopes = (amplitudes * (h + paths.correlations @ h).conj()).real
        snr = np.maximum(slopes[0].sum(axis=0), 0)
        interference = 0.0
        if len(p) < math.comb(len(h), 2):
            powers, unfitted = np.abs(h) ** 2, 1 - np.eye(len(h), dtype=np.float32)
            unfitted[p, q] = unfitted[q, p] = 0
            interference = options.coherence * (powers * (unfitted @ powers)).sum(axis=0)
        known = self._variance(snr, interference)
        mean = np.sqrt(np.maximum(1 + snr - known, 0.5))
        residual = self._roots - mean
        squares, freedom = residual**2, options.degrees_of_freedom
        misfit = self._misfit(squares, known, misfit, paths.parameters.size + len(p))
        variance = known + misfit
        cost = np.log(variance) + (freedom + 1) * np.log1p(squares / (freedom * variance))

        cross, c = h[p].conj() * h[q], paths.correlations[p, q]
        root_weights = np.sqrt((freedom + 1) / (freedom * variance + squares))
        jacobian = np.concatenate([slopes.reshape(-1, len(snr)), cross.real, -cross.imag])
        jacobian *= root_weights / mean
        # The prior density of `c` is `κ/(π·(κ + |c|²)²)`, whose long tail admits coherent paths.
        spread = options.coherence + np.abs(c) ** 2
        precision = np.concatenate(
            [np.full(paths.parameters.size, DIRECTION_PRECISION), 4 / spread, 4 / spread]
        )
        precision[: len(h)] = AMPLITUDE_PRECISION
        gradient = (jacobian @ (root_weights * residual)).astype(float)
        gradient[paths.parameters.size :] -= 4 * np.concatenate([c.real / spread, c.imag / spread])
        hessian = (jacobian @ jacobian.T).astype(float)
        information = hessian.diagonal().copy()
        np.fill_diagonal(hessian, information * (1 + RIDGE) + precision)
        factor, step, _ = dposv(hessian, gradient)

        log_prior = paths.log_priors.sum() + np.log(2 * options.coherence / spread**2).sum()
        log_volume = (paths.parameters.size - len(h)) * math.log(2 * math.pi) / 2
        log_volume -= np.log(factor.diagonal()).sum()
        evidence = float(log_prior + log_volume) - float(cost.sum()) / 2
        fit = Fit(paths, snr, variance, misfit, evidence, information[: len(h)])
        return fit, step, float(step @ gradient) / 2

    def _misfit(self, squares: Floats, known: Floats, misfit: float, fitted: int) -> float:
        """Two steps of Fisher scoring. `fitted` parameters have taken their share of `squares`."""
        freedom = self.options.degrees_of_freedom
        share = max(1 - fitted / len(squares), 0.25)
        for _ in range(2):
            variance = known + misfit
            ratios = (freedom + 1) * squares / (freedom * variance + squares) / share
            change = float(((ratios - 1) / variance).sum() / (variance**-2).sum())
            misfit = max(misfit + change, misfit / 8, self._least_misfit)
        return misfit


def _with_correlations(paths: Paths, pairs: tuple[Ints, Ints], values: Complexes) -> Paths:
    correlations = np.zeros_like(paths.correlations)
    correlations[pairs], correlations[pairs[::-1]] = values, values.conj()
    return Paths(paths.parameters, paths.log_priors, correlations)
