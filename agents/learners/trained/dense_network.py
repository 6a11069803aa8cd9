"""The classifier's network while it trains, in PyTorch."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from beamscout.agents.learners.mlp.adam import FlatAdam
from beamscout.core.types import Floats

FIRST_BIASES = 0.5
"""Their spread at the start. With few inputs, ReLUs that all bend at zero would be too alike."""


class DenseNetwork(FlatAdam):
    """ReLU layers, and then a softmax over each end's beams."""

    def __init__(
        self,
        sizes: list[int],
        heads: tuple[int, int],
        rng: np.random.Generator,
        device: str = "cpu",
    ) -> None:
        """`sizes` counts the inputs and each hidden layer, and `heads` each end's beams."""
        parts: list[Floats] = []
        for inputs, outputs in pairwise([*sizes, sum(heads)]):
            biases = rng.normal(0, 0 if parts else FIRST_BIASES, outputs)
            parts += [rng.normal(0, inputs**-0.5, (inputs, outputs)), biases]
        super().__init__(parts, device)
        self.heads = heads

    def backpropagate(self, inputs: Tensor, labels: Tensor) -> Tensor:
        """Set the gradient of the batch's summed cross-entropy, and return that of `inputs`."""
        outputs = [inputs]
        for weights, biases in zip(self.layers[:-2:2], self.layers[1:-2:2], strict=True):
            outputs.append(torch.addmm(biases, outputs[-1], weights).relu_())
        logits = torch.addmm(self.layers[-1], outputs[-1], self.layers[-2])
        delta = torch.cat([head.softmax(1) for head in logits.split_with_sizes(self.heads, 1)], 1)
        return self.backward(outputs, delta.sub_(labels))

    def arrays(self) -> dict[str, Floats]:
        return {
            f"{('weights', 'biases')[place % 2]}{place // 2}": layer.cpu().numpy().copy()
            for place, layer in enumerate(self.layers)
        }
