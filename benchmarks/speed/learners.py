"""MF, NMF and the MLP beside cmfrec, scikit-surprise and a plain torch loop, to the same error.

The job is to complete an RSE matrix from 10% of its entries. The arrays have 8 antennas, so that
there is something to learn. The error to reach is the peer's best over its settings after 20
sweeps (the MLP: 20 epochs at 128², 1 at 1024²), plus a tenth. Each side is then timed at its
quickest setting that reaches it. Our time includes checking and scaling the readings; a peer gets
them already scaled and in its own data structure.
"""

import functools
import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import threadpoolctl
from timing import Contest, contests_table, scaled

from beamscout.agents.learners.factorization import MFLearner, NMFLearner
from beamscout.agents.learners.iterative import Scale
from beamscout.agents.learners.mlp import MLPLearner
from beamscout.core.types import Floats
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario
from beamscout.tools.cross_validation import Sample

SEED = 2027
CHANNELS = {128: 15, 1024: 3}
SLACK, REPEATS = 1.1, 3
PEER_SWEEPS = (1, 2, 3, 4, 5, 7, 10, 14, 20)
OUR_SWEEPS = (*PEER_SWEEPS, 30, 50)
RANKS, RIDGES = (2, 4), (0.03, 0.1, 0.3)


@dataclass(frozen=True, eq=False)
class Problem:
    sample: Sample
    truth: Floats
    scale: Scale
    targets: Floats

    def nmse(self, predicted: Floats) -> float:
        errors = (predicted - self.truth).ravel()
        errors[self.sample.pairs @ [self.sample.shape[1], 1]] = 0
        return float(np.nan_to_num(errors @ errors / self.unsounded_energy, nan=np.inf))

    @functools.cached_property
    def unsounded_energy(self) -> float:
        return np.sum(self.truth**2) - np.sum(self.truth[*self.sample.pairs.T] ** 2)


Fit = Callable[[Problem], Floats]
Ladder = list[Fit]
"""One setting, trained for longer and longer."""


@functools.cache
def problems(size: int) -> list[Problem]:
    end = {"antennas": 8, "codebook": {"size": size}}
    scenario = {"seed": SEED, "ue": end, "bs": end, "link": {"snr_db": 10}, "agents": ["mf"]}
    (run,) = Plan(load_scenario(scenario)).runs
    found = []
    for trial in range(scaled(CHANNELS[size])):
        sample, truth = Sample.sounded(run, trial), run.setup.draw_links(trial)[0].snr_matrix(0) + 1
        found.append(Problem(sample, truth, *Scale.fitted(sample.rse, logarithmic=False)))
    return found


def ours(learner: type, **options: Any) -> Fit:
    def fit(problem: Problem) -> Floats:
        model, sample = learner(energies="linear", **options), problem.sample
        return model.fit(sample.pairs, sample.rse, sample.shape).predict_matrix()

    return fit


def cmfrec_fit(**options: Any) -> Fit:
    from cmfrec import CMF

    plain = dict.fromkeys(["user_bias", "item_bias", "center", "precompute_for_predictions"], False)

    def fit(problem: Problem) -> Floats:
        model = CMF(nthreads=1, finalize_chol=False, **plain, **options).fit(_sparse(problem))
        return problem.scale.rse(model.A_ @ model.B_.T)

    return fit


def surprise_fit(algorithm: str, ridge: float, **options: Any) -> Fit:
    import surprise

    def fit(problem: Problem) -> Floats:
        model = getattr(surprise, algorithm)(
            reg_pu=ridge, reg_qi=ridge, biased=False, random_state=0, **options
        )
        model.fit(_trainset(problem, algorithm == "NMF"))
        matrix = model.pu @ model.qi.T
        return problem.scale.rse(matrix)

    return fit


def torch_fit(epochs: float, step_size: float) -> Fit:
    """What one would first write: 3 × 64 on the one-hot pair, batches of 64, and Adam."""
    import torch
    from torch import nn

    def fit(problem: Problem) -> Floats:
        torch.manual_seed(0)
        rows, columns = problem.sample.shape
        ue, bs = nn.Embedding(rows, 64), nn.Embedding(columns, 64)
        for embedding in (ue, bs):
            nn.init.normal_(embedding.weight, std=0.01)
        hidden = [layer for _ in range(2) for layer in (nn.Linear(64, 64), nn.ReLU())]
        head = nn.Sequential(nn.ReLU(), *hidden, nn.Linear(64, 1))
        weights = nn.ModuleList([ue, bs, head]).parameters()
        adam = torch.optim.Adam(weights, step_size, fused=True)
        pairs, targets = torch.tensor(problem.sample.pairs), torch.tensor(problem.targets).float()
        order = torch.cat([torch.randperm(len(pairs)) for _ in range(math.ceil(epochs))])
        for batch in order[: int(epochs * len(pairs))].split(64):
            adam.zero_grad()
            output = head(ue(pairs[batch, 0]) + bs(pairs[batch, 1]))[:, 0]
            nn.functional.mse_loss(output, targets[batch]).backward()
            adam.step()
        with torch.inference_mode():
            matrix = torch.cat([head(some[:, None] + bs.weight) for some in ue.weight.split(2)])
        return problem.scale.rse(matrix[..., 0].numpy())

    return fit


@functools.cache
def _sparse(problem: Problem) -> Any:
    from scipy.sparse import coo_array

    ue, bs = problem.sample.pairs.T.astype(np.int32)
    return coo_array((problem.targets.astype(np.float32), (ue, bs)), problem.sample.shape)


@functools.cache
def _trainset(problem: Problem, non_negative: bool) -> Any:
    from surprise import Trainset

    rows, columns = problem.sample.shape
    by_ue, by_bs = ({beam: [] for beam in range(count)} for count in (rows, columns))
    targets = problem.targets.clip(0) if non_negative else problem.targets
    for (ue, bs), target in zip(problem.sample.pairs.tolist(), targets.tolist(), strict=True):
        by_ue[ue].append((bs, target))
        by_bs[bs].append((ue, target))
    return Trainset(by_ue, by_bs, rows, columns, len(targets), (-1e9, 1e9), {}, {})


def ladders(make: Callable[..., Fit], length: str, rungs: Any, **ranges: Any) -> list[Ladder]:
    settings = (dict(zip(ranges, v, strict=True)) for v in itertools.product(*ranges.values()))
    return [[make(**setting, **{length: rung}) for rung in rungs] for setting in settings]


def contests(size: int) -> Iterator[tuple[str, list[Ladder], str, list[Ladder]]]:
    for name, learner in (("MF", MFLearner), ("NMF", NMFLearner)):
        mine = functools.partial(ours, learner, tolerance=0)
        exact = ladders(mine, "sweeps", OUR_SWEEPS, rank=RANKS, regularization=RIDGES)
        solvers = {"use_cg": [True, False]} if name == "MF" else {"max_cd_steps": [3, 100]}
        settings = {"k": RANKS, "lambda_": RIDGES, "nonneg": [name == "NMF"], **solvers}
        yield (
            f"{name} by BCD",
            exact,
            "cmfrec",
            ladders(cmfrec_fit, "niter", PEER_SWEEPS, **settings),
        )

        settings = {"rank": RANKS, "regularization": RIDGES, "step_size": [0.03, 0.1]}
        stochastic = ladders(mine, "sweeps", OUR_SWEEPS, solver=["sgd"], **settings)
        if name == "MF":
            settings = {"algorithm": ["SVD"], "lr_all": [0.01, 0.02, 0.05], "init_mean": [0, 0.3]}
        else:
            settings = {"algorithm": ["NMF"]}
        settings |= {"n_factors": RANKS, "ridge": [1e-3, 0.06, 0.2] if name == "NMF" else [1e-3]}
        theirs = ladders(surprise_fit, "n_epochs", PEER_SWEEPS, **settings)
        yield f"{name} by SGD", stochastic, "scikit-surprise", theirs
    epochs = [(20 if size == 128 else 1) / share for share in (8, 4, 2, 1)]
    theirs = ladders(torch_fit, "epochs", epochs, step_size=[1e-3, 1e-2])
    mine = functools.partial(ours, MLPLearner)
    yield (
        "MLP",
        ladders(mine, "steps", (40, 60, 100, 150, 200, 300), step_size=[0.03, 0.1]),
        "a plain torch loop",
        theirs,
    )


@functools.cache
def error(fit: Fit, size: int) -> float:
    with np.errstate(all="ignore"):
        return statistics.median(problem.nmse(fit(problem)) for problem in problems(size))


def milliseconds(fit: Fit, size: int, repeats: int = REPEATS) -> float:
    times = []
    for problem in problems(size)[:1] * repeats:
        started = time.process_time()
        fit(problem)
        times.append(1e3 * (time.process_time() - started))
    return min(times)


def quickest(settings: list[Ladder], size: int, limit: float) -> float:
    """The least time in which any of the settings reaches the error `limit`."""
    best = math.inf
    for ladder in sorted(settings, key=lambda ladder: error(ladder[-1], size)):
        for fit in ladder:
            if milliseconds(fit, size, repeats=1) > 2 * best:
                break
            if error(fit, size) <= limit:
                best = min(best, milliseconds(fit, size))
                break
    return best


def table() -> str:
    import cmfrec  # noqa: F401  Its BLAS must be loaded for the limit below to reach it.
    import torch

    torch.set_num_threads(1)
    found = []
    # cmfrec scans the process's libraries on every sweep, which is not its solver's time.
    no_scan = mock.patch.object(
        threadpoolctl.ThreadpoolController, "_load_libraries", lambda _: None
    )
    with threadpoolctl.threadpool_limits(1), no_scan:
        for size in CHANNELS:
            for job, mine, peer, theirs in contests(size):
                limit = SLACK * min(error(ladder[-1], size) for ladder in theirs)
                title = f"{job}, {size}², to a median test NMSE of {limit:.2g}"
                ours_ms, peer_ms = (quickest(each, size, limit) for each in (mine, theirs))
                found.append(Contest(title, ours_ms, peer, peer_ms, 2))
    return contests_table(found)
