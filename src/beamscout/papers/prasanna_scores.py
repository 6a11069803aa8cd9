"""The estimators' scores on Prasanna's random problems."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from beamscout.papers.prasanna_problem import Case, Problem

INFORMED = "informed"
"""The name of the estimator that is told the true covariance."""


def score(
    case: Case, estimators: Mapping[str, Mapping[str, Any]], trials: int
) -> list[dict[str, Any]]:
    """A row of means for each estimator, given by its options, and one for the informed one."""
    problems = [case.draw(trial) for trial in range(trials)]
    rows = []
    for name, options in estimators.items():
        scores = [_scores(case, problem, options) for problem in problems]
        means = np.array([list(each.values()) for each in scores], float).mean(axis=0)
        row = dict(zip(scores[0], means, strict=True))
        row["rho_rms_error"] = row.pop("rho_square_error") ** 0.5
        rows.append({"estimator": name} | row)
    informed = np.mean([problem.nmse(problem.informed_estimate()) for problem in problems])
    rows.append({"estimator": INFORMED, "nmse": informed})
    return [vars(case) | {"trials": trials} | row for row in rows]


def _scores(case: Case, problem: Problem, options: Mapping[str, Any]) -> dict[str, Any]:
    """`exact_support` and `support_found` judge the K largest `γ`, which favours a weak estimator.

    `exact_support_blind` judges the estimator's own support, which does not know K.
    """
    estimator = case.fit(problem, **options)
    fit = estimator.result
    largest = np.argsort(fit.powers)[-case.sparsity :]
    found = np.isin(largest[fit.powers[largest] > 0], problem.support).sum() / case.sparsity
    return {
        "exact_support": found == 1,
        "support_found": found,
        "exact_support_blind": np.array_equal(fit.support(), problem.support),
        "nmse": problem.nmse(estimator.predict(problem.snapshots)),
        "cost_rose": np.any(np.diff(fit.costs) > 0),
        "rho_used": fit.rho,
        "rho_square_error": (fit.rho - case.rho) ** 2,
    }
