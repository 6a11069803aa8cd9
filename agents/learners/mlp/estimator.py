"""Completion of the RSE matrix by a multi-layer perceptron (MLP)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from beamscout.agents.learners.iterative import IterativeLearner, Progress
from beamscout.core.errors import InputError
from beamscout.core.types import Floats, Ints

BATCHES_PER_EPOCH, SMALLEST_BATCH, LARGEST_BATCH = 8, 32, 2048
"""These set the default batch size. The bounds limit a step's noise and a fit's time."""
REPORTS = 30
"""The number of points on a learning curve."""


class MLPLearner(IterativeLearner):
    """A ReLU network from a pair of beams to its reading, trained by Adam.

        h_1 = relu(E_u + E_i)        h_j = relu(h_{j−1}·W_j + b_j)        ẑ_ui = h_depth·w + b

    The input is the one-hot pair of UE beam `u` and BS beam `i`, so the first layer adds two rows
    of its weights `E`. Training minimises the mean of `(z_ui − ẑ_ui)²` over the sounded pairs,
    where `z_ui` is the scaled reading. The model is that of Ktari, Ghauch and Rekaya-Ben Othman,
    Entropy 26(8), 626, 2024.

    >>> rng = np.random.default_rng(0)
    >>> truth = 1 + 100 * np.outer(np.hanning(17), np.hanning(25)) ** 4
    >>> sounded = rng.random(truth.shape) < 0.5
    >>> predicted = MLPLearner().fit(np.argwhere(sounded), truth[sounded], rng=0).predict_matrix()
    >>> bool(np.linalg.norm(predicted - truth) < 0.3 * np.linalg.norm(truth))
    True
    """

    depth: int = Field(2, ge=1, le=8)
    """The number of hidden layers."""
    width: int = Field(32, ge=1, le=1024)
    """The number of neurons in each hidden layer."""
    batch_size: int | None = Field(None, ge=1, le=65_536)
    """The readings in each step. By default it is an eighth of them, kept between 32 and 2,048."""
    step_size: float = Field(0.03, gt=0, le=1)
    """Adam's step size. It rises during the warm-up, and falls to zero by the last step."""
    steps: int = Field(300, ge=1, le=10_000_000)
    """The number of updates of the weights."""
    warm_up: float = Field(0.25, gt=0, le=1)
    """The share of the steps over which the step size rises. Full steps from the start would switch
    many ReLUs off for good. A `trained` agent's default is 0.1."""
    initial_spread: float = Field(0.01, gt=0, le=10)
    """The standard deviation of the first layer's initial weights. If it is small, a beam with few
    readings stays much like the others."""
    beta1: float = Field(0.9, ge=0, lt=1)
    """Adam's decay rate for the mean of the gradient."""
    beta2: float = Field(0.99, ge=0, lt=1)
    """Adam's decay rate for the mean of the squared gradient."""
    device: str = Field("cpu", pattern=r"^(cpu|mps|cuda(:(0|[1-9]\d?))?)$")
    """Where PyTorch trains it: `cpu`, `cuda`, `cuda:1` and so on, or `mps`."""

    def paper_ranges(self) -> dict[str, list[Any]]:
        return {
            "depth": [1, 2, 3],
            "width": [8, 16, 32, 64, 128],
            "batch_size": [2, 4, 8, 16, 32, 64, 128],
            "step_size": [1e-1, 1e-2, 1e-3, 1e-4],
        }

    def missing_device(self) -> str | None:
        """Why `device` cannot be used on this machine, if it cannot."""
        if self.device == "cpu":
            return None
        import torch

        kind, _, index = self.device.partition(":")
        found = torch.cuda.device_count() if kind == "cuda" else torch.mps.device_count()
        if int(index or 0) < found:
            return None
        return (
            f"device is {self.device}, but PyTorch finds {found or 'no'} {kind.upper()} "
            f"GPU{'s' * (found > 1)} on this machine; set device: cpu"
        )

    def iterate(
        self, pairs: Ints, targets: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> Iterator[Progress]:
        from beamscout.agents.learners.mlp.adam import schedule
        from beamscout.agents.learners.mlp.network import Network

        if reason := self.missing_device():
            raise InputError(reason)
        network = Network(shape, self, rng)
        usual = min(max(len(targets) // BATCHES_PER_EPOCH, SMALLEST_BATCH), LARGEST_BATCH)
        batches = network.batches(pairs, targets, self.batch_size or usual, rng)
        step_sizes = self.step_size * schedule(self.steps, self.warm_up)
        for some in np.array_split(step_sizes, min(REPORTS, self.steps)):
            cost = network.descend(batches, some)
            yield Progress(network.steps, cost, network.matrix, network.entries)
