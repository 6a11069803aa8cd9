"""Sparse Bayesian learning of correlated sparse vectors (Prasanna, 2020), on plain arrays."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from beamscout.agents.learners.correlated_sbl.evidence import Evidence, Hyperparameters
from beamscout.agents.learners.correlated_sbl.prior import FAMILIES, MAX_RHO, Correlation
from beamscout.agents.learners.correlated_sbl.solvers import (
    MIN_NOISE,
    Search,
    Solution,
    expectation_maximisation,
    quasi_newton,
)
from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.types import Array, Floats, Ints

MOST_EM_ATOMS = 4096
"""EM holds several N × N matrices. The fast solver holds none."""


@dataclass(frozen=True, eq=False)
class CorrelatedFit:
    """What was learnt, in the units of the data."""

    powers: Floats
    """`γ`, (N,)."""
    rho: float
    noise_power: float
    """`λ`."""
    costs: Floats
    """`log|C| + tr(C⁻¹S)` at the start and after each iteration; with pruning, of the refit."""
    gain: Array
    """`Σ·Aᴴ·C⁻¹`, (N, M), which takes snapshots to their posterior mean."""

    def support(self, share: float = 0.1) -> Ints:
        """The atoms whose `γ` exceeds this share of the largest."""
        return np.flatnonzero(self.powers > share * self.powers.max())


class CorrelatedSBLEstimator(Options):
    """Recovers a sparse `X` whose entries are correlated, from `Y = A·X + W`.

    `A` is the dictionary, (M, N), and `Y` holds `L` snapshots. The noise `W` is white, with
    variance `λ`. Each column of `X` is `CN(0, Σ)`, where `Σ = D·U·D`, `U` is a correlation matrix,
    and `D = diag(√γ)` holds the atoms' powers `γ`. The fit maximises the marginal likelihood:

        minimise  log|C| + tr(C⁻¹·Y·Yᴴ)/L,    where C = λI + A·Σ·Aᴴ

    The estimate is the posterior mean `Σ·Aᴴ·C⁻¹·Y`. The model is that of Prasanna, "A Novel Sparse
    Bayesian Algorithm for Recovery of Spatially Correlated Sparse Vectors", IISc, 2020. With
    `rho=0` it is multiple-snapshot SBL (M-SBL). Real `A` and `Y` give real results.

    >>> rng = np.random.default_rng(0)
    >>> dictionary, signal = rng.normal(size=(8, 30)), np.zeros((30, 50))
    >>> signal[[3, 17]] = rng.normal(size=50) + rng.normal(size=(2, 50))
    >>> snapshots = dictionary @ signal + 0.1 * rng.normal(size=(8, 50))
    >>> CorrelatedSBLEstimator().fit(dictionary, snapshots).result.support()
    array([ 3, 17])
    """

    correlation: Any = "uniform"
    """`uniform` (`ρ` off the diagonal), `exponential` (`ρ^|i−j|`), or the N × N matrix `U`."""
    rho: float | None = Field(None, ge=0, le=MAX_RHO)
    """The correlation coefficient, or `None` to learn it. A given matrix has none."""
    noise_power: float | None = Field(None, ge=0)
    """The variance of each entry of `W`, or `None` to learn it."""
    prune: float = Field(0.0, ge=0, le=1)
    """Drop the atoms whose `γ` is below this share of the largest, and fit the rest again."""
    solver: Literal["fast", "em"] = "fast"
    """`fast` is L-BFGS-B on the cost itself. `em` is Prasanna's EM, with steps that never raise the
    cost."""
    max_iterations: int = Field(1000, ge=1)
    """The most iterations of the solver."""
    tolerance: float = Field(1e-6, ge=0)
    """An iteration that lowers the cost by less than this is the last."""
    initial_rho: float = Field(0.5, ge=0, le=MAX_RHO)
    """The value at which a learnt `ρ` starts."""
    initial_noise: float = Field(0.1, gt=0, le=1)
    """The value at which a learnt `λ` starts, as a share of the snapshots' power."""
    warm_steps: int = Field(4, ge=0)
    """The M-SBL steps that `fast` takes first, to tell strong atoms from weak ones."""

    _result: CorrelatedFit | None = None

    def fit(self, dictionary: ArrayLike, snapshots: ArrayLike) -> Self:
        """Learn from `A`, (M, N), and `Y`, (M, L) or (M,)."""
        atoms, norms = _unit_atoms(dictionary)
        rows, count = atoms.shape
        data = _snapshots(snapshots, rows).reshape(rows, -1)
        if self.solver == "em" and count > MOST_EM_ATOMS:
            raise InputError(f"em takes at most {MOST_EM_ATOMS:,} atoms; use the fast solver")
        correlation = _correlation(self.correlation, count)
        atoms = atoms.astype(np.result_type(atoms, data, correlation.times(atoms[0], 0)))
        # The model is the same at any scale of the atoms and the data; the solvers are not.
        power = float(np.mean(np.abs(data) ** 2)) or 1.0
        data = data / np.sqrt(power)

        evidence, kept = Evidence(atoms, data, correlation), np.ones(count, bool)
        point, costs = self._solve(evidence, self._start(evidence, power))
        if self.prune:
            found = (point.scales / norms) ** 2
            kept = found >= self.prune * found.max()
            evidence = Evidence(atoms[:, kept], data, correlation.restricted(kept))
            point, costs = self._solve(evidence, replace(point, scales=point.scales[kept]))

        scales, gain = np.zeros(count), np.zeros((count, rows), atoms.dtype)
        scales[kept], gain[kept] = point.scales, evidence.gain(point)
        self._result = CorrelatedFit(
            powers=power * (scales / norms) ** 2,
            rho=float(point.rho),
            noise_power=float(power * point.noise),
            costs=np.array(costs) + rows * np.log(power),
            gain=gain / norms[:, None],
        )
        return self

    def predict(self, snapshots: ArrayLike) -> Array:
        """The posterior mean of `X`, (N, L) or (N,), for these snapshots or for new ones."""
        return self.result.gain @ _snapshots(snapshots, self.result.gain.shape[1])

    @property
    def result(self) -> CorrelatedFit:
        if self._result is None:
            raise InputError(f"this {type(self).__name__} has not been fitted; call fit first")
        return self._result

    @property
    def _learns_rho(self) -> bool:
        return self.rho is None and isinstance(self.correlation, str)

    def _start(self, evidence: Evidence, power: float) -> Hyperparameters:
        """Start with equal atoms that share all the power, like Prasanna's `γ = 1`."""
        noise = self.initial_noise if self.noise_power is None else self.noise_power / power
        return Hyperparameters(
            scales=np.full(evidence.atoms, np.sqrt(evidence.rows / evidence.atoms)),
            rho=self.initial_rho if self._learns_rho else self.rho or 0.0,
            noise=max(noise, MIN_NOISE),
        )

    def _solve(self, evidence: Evidence, start: Hyperparameters) -> Solution:
        solver = quasi_newton if self.solver == "fast" else expectation_maximisation
        learnt = self._learns_rho, self.noise_power is None
        search = Search(*learnt, self.warm_steps, self.max_iterations, self.tolerance)
        return solver(evidence, start, search)


def _numbers(name: str, values: ArrayLike) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "iufc" or array.size == 0 or not np.isfinite(array).all():
        raise InputError(f"{name} must hold finite numbers, and at least one")
    return array.astype(np.result_type(array, float), copy=False)


def _unit_atoms(dictionary: ArrayLike) -> tuple[Array, Floats]:
    atoms = _numbers("dictionary", dictionary)
    if atoms.ndim != 2:
        raise InputError(f"dictionary must have shape (M, N), not {atoms.shape}")
    norms = np.linalg.norm(atoms, axis=0)
    if not norms.all():
        raise InputError(f"column {norms.argmin()} of the dictionary is all zeros")
    return atoms / norms, norms


def _snapshots(values: ArrayLike, rows: int) -> Array:
    array = _numbers("snapshots", values)
    if array.ndim not in (1, 2) or len(array) != rows:
        raise InputError(f"snapshots must have shape ({rows}, L) or ({rows},), not {array.shape}")
    return array


def _correlation(choice: Any, atoms: int) -> Correlation:
    if isinstance(choice, str):
        if choice not in FAMILIES:
            raise InputError(
                f"correlation must be {', '.join(FAMILIES)} or a matrix, not {choice!r}"
            )
        return FAMILIES[choice]
    matrix = _numbers("correlation", choice)
    if matrix.shape != (atoms, atoms):
        raise InputError(f"correlation must have shape ({atoms}, {atoms}), not {matrix.shape}")
    if not (np.allclose(matrix, matrix.conj().T) and np.allclose(matrix.diagonal(), 1)):
        raise InputError("correlation must be Hermitian, with ones on its diagonal")
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError("correlation must be positive definite") from None
    return Correlation.fixed(matrix)
