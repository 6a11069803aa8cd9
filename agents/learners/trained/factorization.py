"""MF and NMF over a whole site: factors that all its links share, and coefficients for each."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from beamscout.agents.learners.trained.scaling import (
    context_scale,
    levels_of,
    scaled_context,
    site_floor,
)
from beamscout.core.types import Array, Floats, Ints

TINY = 1e-6
"""Keeps a system solvable where a factor is unused, as when there are more factors than sweeps."""


@dataclass(frozen=True)
class SiteFactorization:
    """Completes an RSE matrix from the factors of a site's sweeps.

    A sweep's levels `z = ln(rse / floor)`, with one entry for each pair of beams, are modelled as
    `Ψᵀc`. The factors `Ψ`, (rank, pairs), belong to the site, and the coefficients `c` to the link.
    Training minimises `Σ ‖z − Ψᵀc‖²` over the sweeps by alternating least squares. For NMF that
    goes a factor at a time, with nothing below zero (HALS; Cichocki and Phan, 2009).

    A new link reads only the pairs `S`. Its coefficients, non-negative for NMF, minimise

        ‖z_S − Ψ_Sᵀc‖² + λ·d·(c − μ)ᵀΣ⁻¹(c − μ)

    `μ` and `Σ` are the mean and covariance of the coefficients of its `neighbours`: the training
    sweeps nearest to it in those readings and in the context. `d` is their mean squared difference
    from the readings, and `λ` is `regularization`.

    >>> beams, rng = np.arange(16), np.random.default_rng(0)
    >>> def sweep(peak): return 1 + 100 * np.exp(-((beams - peak) ** 2) / 8)
    >>> learner = SiteFactorization(rank=8)
    >>> model = learner.train(sweep(rng.uniform(0, 15, (200, 1, 1))), None, rng)
    >>> sounded = np.array([2, 7, 12])
    >>> int(learner.predict(model, sounded, sweep(9)[sounded]).argmax())
    9
    """

    non_negative: bool = False
    """Whether factors and coefficients are kept from going below zero, as in NMF."""
    rank: int = 48
    """The most factors."""
    sweeps: int = 40
    """The most passes over the training set."""
    tolerance: float = 1e-3
    """Stop once a pass lowers the squared error by less than this share of it."""
    neighbours: int = 10
    """How many of the most similar training sweeps guide a link's coefficients."""
    regularization: float = 0.2
    """`λ`, the weight of that guidance against the readings."""
    site_share: float = 0.01
    """The share of the whole site's covariance that joins `Σ`, so that every factor stays free."""
    context_weight: float = 10.0
    """A feature of the context counts as this many readings, each in its own standard
    deviations."""

    def train(
        self, rse: Floats, context: Floats | None, rng: np.random.Generator
    ) -> dict[str, Array]:
        """The model of some sweeps, (sweeps, UE beams, BS beams), and their context."""
        floor, scale = site_floor(rse), context_scale(context)
        levels = levels_of(rse, floor).reshape(len(rse), -1)
        coefficients, factors = self.factorise(levels, rng)
        centred = coefficients - coefficients.mean(axis=0)
        return {
            "floor": np.array(floor),
            "factors": factors,
            "coefficients": coefficients,
            "covariance": centred.T @ centred / len(centred),
            "context_scale": scale,
            "contexts": scaled_context(context, scale, (len(rse),)),
        }

    def factorise(self, levels: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Coefficients, (sweeps, rank), and factors of unit norm, (rank, pairs)."""
        rank = min(self.rank, *levels.shape)
        # Starting from actual sweeps gives NMF sensible parts. The jitter separates equal ones.
        factors = levels[rng.choice(len(levels), rank, replace=False)].astype(float)
        factors = _unit_rows(factors + 0.01 * rng.random(factors.shape))
        coefficients, error = np.zeros((rank, len(levels))), np.inf
        total = float(np.einsum("np,np->", levels, levels, dtype=float))
        for _ in range(self.sweeps):
            self._solve(coefficients, factors @ factors.T, factors.astype(np.float32) @ levels.T)
            gram, overlaps = coefficients @ coefficients.T, coefficients.astype(np.float32) @ levels
            self._solve(factors, gram, overlaps)
            previous, error = error, total + np.vdot(factors, gram @ factors - 2 * overlaps)
            coefficients *= np.linalg.norm(factors, axis=1, keepdims=True)
            factors = _unit_rows(factors)
            if previous - error <= self.tolerance * error:
                break
        return coefficients.T.copy(), factors.astype(np.float32)

    def predict(
        self, model: Mapping[str, Array], sounded: Ints, rse: Floats, context: Floats | None = None
    ) -> Floats:
        """Every pair's RSE, (pairs,), from the readings `rse` at the flat indices `sounded`."""
        levels, known = levels_of(rse, model["floor"]), model["coefficients"]
        factors = model["factors"][:, sounded].astype(float)
        gram, overlaps = factors @ factors.T, factors @ levels
        misfits = np.vecdot(known @ gram - 2 * overlaps, known) + np.vdot(levels, levels)
        variance = np.vdot(gram, model["covariance"]) / len(sounded) + TINY
        offsets = model["contexts"] - scaled_context(context, model["context_scale"])
        distances = misfits / variance + self.context_weight * np.vecdot(offsets, offsets)
        nearest = np.argsort(distances, kind="stable")[: self.neighbours]

        mean, identity = known[nearest].mean(axis=0), np.eye(len(gram))
        centred = known[nearest] - mean
        covariance = centred.T @ centred / len(nearest) + self.site_share * model["covariance"]
        weight = self.regularization * max(misfits[nearest].mean(), 0) / len(sounded) + TINY
        penalty = weight * np.linalg.inv(covariance + TINY * identity)
        solve = non_negative_minimum if self.non_negative else np.linalg.solve
        coefficients = solve(gram + penalty, overlaps + penalty @ mean)
        completed = (coefficients.astype(np.float32) @ model["factors"]).astype(float)
        return model["floor"] * np.exp(completed)

    def _solve(self, unknown: Floats, gram: Floats, overlaps: Floats) -> None:
        """Lower `tr(XᵀGX − 2XᵀB)` over `X`, (rank, n), in place."""
        gram = gram + TINY * np.eye(len(gram))
        if not self.non_negative:
            unknown[:] = np.linalg.solve(gram, overlaps)
            return
        for row, (weights, wanted) in enumerate(zip(gram, overlaps, strict=True)):
            unknown[row] = np.maximum(unknown[row] + (wanted - weights @ unknown) / weights[row], 0)


def non_negative_minimum(matrix: Floats, vector: Floats) -> Floats:
    """The `x ≥ 0` that minimises `xᵀAx − 2bᵀx`, for a positive definite `A`.

    This is block principal pivoting (Kim and Park, 2011): every variable on the wrong side changes
    sides at once, and when that stops helping only the last does, which cannot cycle.

    >>> non_negative_minimum(np.array([[2.0, 1.0], [1.0, 2.0]]), np.array([4.0, -1.0]))
    array([2., 0.])
    """
    free, fewest = np.ones(len(vector), bool), len(vector) + 1
    for _ in range(10 * len(vector)):
        x = np.zeros(len(vector))
        x[free] = np.linalg.solve(matrix[np.ix_(free, free)], vector[free])
        wrong = np.flatnonzero(np.where(free, x < 0, matrix @ x < vector))
        if not len(wrong):
            break
        free[wrong if len(wrong) < fewest else wrong[-1]] ^= True
        fewest = min(fewest, len(wrong))
    return np.maximum(x, 0)


def _unit_rows(matrix: Floats) -> Floats:
    norms = np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix / np.where(norms > 0, norms, 1)
