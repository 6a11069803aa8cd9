"""The classifier's and the predictor's networks while they train, in PyTorch."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from beamscout.agents.learners.mlp.adam import FlatAdam, one_thread, schedule
from beamscout.agents.learners.trained.classifier import NetworkOptions
from beamscout.core.types import Floats

Batches = Iterator[tuple[Floats, Floats]]

FIRST_BIASES = 0.5
"""Their spread at the start. With few inputs, ReLUs that all bend at zero would be too alike."""


class DenseNetwork(FlatAdam):
    """ReLU layers, and then a softmax over each end's beams."""

    def __init__(
        self, inputs: int, heads: tuple[int, int], options: NetworkOptions, rng: np.random.Generator
    ) -> None:
        """`heads` counts each end's beams."""
        parts: list[Floats] = []
        for below, above in pairwise([inputs, *[options.width] * options.depth, sum(heads)]):
            biases = rng.normal(0, 0 if parts else FIRST_BIASES, above)
            parts += [rng.normal(0, below**-0.5, (below, above)), biases]
        super().__init__(parts, options.device)
        self.heads, self.options, self.rng = heads, options, rng
        self.schedule: list[float] = schedule(options.steps, options.warm_up).tolist()

    def loss_gradient(self, logits: Tensor, labels: Tensor) -> Tensor:
        """That of the batch's summed cross-entropy, with respect to the last layer's output."""
        chances = [head.softmax(1) for head in logits.split_with_sizes(self.heads, 1)]
        return torch.cat(chances, 1).sub_(labels)

    def backpropagate(self, inputs: Tensor, labels: Tensor) -> Tensor:
        """Set `gradient` to that of the batch's loss, and return that of `inputs`."""
        *outputs, logits = self.forward(inputs.flatten(0, -2))
        return self.backward(outputs, self.loss_gradient(logits, labels))

    def batches(self, inputs: Floats, labels: Floats) -> Batches:
        """Batches without end, of examples that are drawn with replacement."""
        while True:
            chosen = self.rng.integers(len(inputs), size=self.options.batch_size)
            yield inputs[chosen], labels[chosen]

    def fitted(self, batches: Batches, decay: float = 0) -> dict[str, Floats]:
        """The `arrays` after training on batches of inputs and labels.

        Each step also shrinks the weights by `decay` times its size.
        """
        with one_thread():
            for share, batch in zip(self.schedule, batches, strict=False):
                self.backpropagate(*map(self.tensor, batch))
                self.step(share * self.options.step_size)
                if decay:
                    self.weights *= max(1 - share * self.options.step_size * decay, 0)
        return self.arrays()

    def arrays(self) -> dict[str, Floats]:
        return {
            f"{('weights', 'biases')[place % 2]}{place // 2}": layer.cpu().numpy().copy()
            for place, layer in enumerate(self.layers)
        }


class ScoringNetwork(DenseNetwork):
    """Gives each candidate a level. Only their differences are fitted, by least squares.

    The inputs are (examples, candidates, inputs), and the labels (examples, candidates).
    """

    def loss_gradient(self, logits: Tensor, labels: Tensor) -> Tensor:
        errors = logits.view_as(labels) - labels
        return (errors - errors.mean(1, keepdim=True)).view(-1, 1)
