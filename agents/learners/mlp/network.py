"""The MLP's network in PyTorch. It touches no global generator, and runs on one thread."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from beamscout.agents.learners.mlp.adam import FlatAdam, one_thread
from beamscout.agents.learners.mlp.estimator import MLPLearner
from beamscout.core.types import Floats, Ints

Batch = tuple[Tensor, Tensor, Tensor]
"""The first layer's rows for the UE beams, its rows for the BS beams, and the targets."""

ACTIVATIONS_AT_ONCE = 1 << 17
"""Predicting this many at a time keeps them in the processor's cache."""


class Network(FlatAdam):
    """The network that `MLPLearner` describes, and the state of its training.

    Back-propagation is Ktari's eq. 18.
    """

    def __init__(
        self, shape: tuple[int, int], options: MLPLearner, rng: np.random.Generator
    ) -> None:
        self.shape, self.device, width = shape, options.device, options.width
        parts = [rng.normal(0, options.initial_spread, (sum(shape), width))]
        for outputs in [width] * (options.depth - 1) + [1]:
            parts += [rng.normal(0, width**-0.5, (width, outputs)), np.zeros(outputs)]
        super().__init__(parts, options.device, (options.beta1, options.beta2))

    def batches(
        self, pairs: Ints, targets: Floats, size: int, rng: np.random.Generator
    ) -> Iterator[Batch]:
        """Mini-batches without end, shuffled afresh for each pass."""
        columns = pairs[:, 0], pairs[:, 1] + self.shape[0], targets.astype(np.float32)[:, None]
        while True:
            # Dropping the remainder keeps a tiny last batch from taking a full step.
            order = rng.permutation(len(targets))[: max(len(targets) // size, 1) * size]
            ue, bs, wanted = (self.tensor(column[order]).split(size) for column in columns)
            yield from zip(ue, bs, wanted, strict=True)

    def descend(self, batches: Iterator[Batch], step_sizes: Floats) -> float:
        """Take one step of Adam for each step size, and return the batches' mean squared error."""
        total = torch.zeros(1, 1, device=self.device)
        with one_thread():
            for step_size in step_sizes.tolist():
                errors = self.backpropagate(*next(batches))
                total.addmm_(errors.T, errors, alpha=1 / len(errors))
                self.step(step_size)
            return total.item() / len(step_sizes)

    def backpropagate(self, ue: Tensor, bs: Tensor, targets: Tensor) -> Tensor:
        """Set `gradient` to that of the batch's mean squared error, and return its errors."""
        outputs = self.forward(self._embedded(ue, bs))
        errors = outputs.pop().sub_(targets)
        delta = self.backward(outputs, errors * (2 / len(errors)))
        first = self.layer_gradients[0].zero_()
        for rows in (ue, bs):
            if self.device == "cpu":
                first.index_add_(0, rows, delta)
            else:
                # On a GPU, `index_add_` sums in whatever order its threads finish.
                first.index_put_((rows,), delta, accumulate=True)
        return errors

    def matrix(self) -> Floats:
        """The output for every pair, (UE beams, BS beams)."""
        with one_thread():
            ue, bs = self.layers[0].split(list(self.shape))
            rows = [
                self.forward((some[:, None] + bs).flatten(0, 1))[-1]
                for some in ue.split(max(1, ACTIVATIONS_AT_ONCE // bs.numel()))
            ]
            return torch.cat(rows).view(self.shape).cpu().numpy().astype(float)

    def entries(self, pairs: Ints) -> Floats:
        """The output for some pairs, (n,)."""
        with one_thread():
            rows = self.tensor(pairs + np.array([0, self.shape[0]]))
            at_once = ACTIVATIONS_AT_ONCE // self.layers[0].shape[1]
            parts = [self.forward(self._embedded(*some.T))[-1] for some in rows.split(at_once)]
            return torch.cat(parts).view(-1).cpu().numpy().astype(float)

    def _embedded(self, ue: Tensor, bs: Tensor) -> Tensor:
        return self.layers[0].index_select(0, ue).add_(self.layers[0].index_select(0, bs))
