"""Adam (Kingma and Ba, 2015) for small networks whose gradients are written out by hand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from beamscout.core.types import Floats

EPSILON = 1e-8
"""This keeps Adam from dividing by zero."""


@contextmanager
def one_thread(autograd: bool = False) -> Iterator[None]:
    """Sums then run in one order, so the result does not depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(not autograd):
            yield
    finally:
        torch.set_num_threads(threads)


def schedule(steps: int, warm_up: float) -> Floats:
    """Each step's size, as a share of the nominal one.

    It rises over the share `warm_up` of the steps, and falls to zero by the last.
    """
    done = (np.arange(steps) + 0.5) / steps
    return np.minimum(done / warm_up, 1) * (1 - done)


class FlatAdam:
    """A network's weights and gradients, with each layer's as a view of one flat vector.

    At these sizes, autograd and `torch.optim` spend more time on bookkeeping than on arithmetic.
    """

    def __init__(
        self, parts: Sequence[Floats], device: str = "cpu", betas: tuple[float, float] = (0.9, 0.99)
    ) -> None:
        self.steps, self.betas = 0, betas
        self.weights = torch.from_numpy(np.concatenate(parts, axis=None, dtype="f")).to(device)
        self.gradient, self.momentum, self.variance = self.weights.new_zeros(3, len(self.weights))
        self.layers, self.layer_gradients = (
            [
                piece.view(part.shape)
                for piece, part in zip(flat.split([p.size for p in parts]), parts, strict=True)
            ]
            for flat in (self.weights, self.gradient)
        )

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        """`values`, on the device that holds the weights."""
        return torch.from_numpy(values).to(self.weights.device)

    def forward(self, inputs: torch.Tensor) -> list[torch.Tensor]:
        """The input of each dense ReLU layer, and then the last one's output.

        Those layers are the last pairs in `layers`. If another layer comes first, `inputs` is its
        output, which gets its ReLU here.
        """
        outputs = [inputs]
        for place in range(len(self.layers) % 2, len(self.layers), 2):
            below = outputs[-1].relu_() if place else inputs
            outputs.append(torch.addmm(self.layers[place + 1], below, self.layers[place]))
        return outputs

    def backward(self, outputs: list[torch.Tensor], delta: torch.Tensor) -> torch.Tensor:
        """Set the gradients of the dense ReLU layers.

        `outputs` holds each one's input, and `delta` is the gradient at the last one's output. It
        returns the gradient before them, and before the ReLU of any layer that comes first.
        """
        for place in range(len(self.layers) - 2, -1, -2):
            below = outputs.pop()
            torch.mm(below.T, delta, out=self.layer_gradients[place])
            torch.sum(delta, 0, out=self.layer_gradients[place + 1])
            delta = delta.mm(self.layers[place].T)
            if place:
                delta *= below.sign_()
        return delta

    def step(self, step_size: float) -> None:
        """Move the weights against `gradient`."""
        beta1, beta2 = self.betas
        self.steps += 1
        self.momentum.lerp_(self.gradient, 1 - beta1)
        self.variance.lerp_(self.gradient.square(), 1 - beta2)
        unbias = (1 - beta2**self.steps) ** 0.5 / (1 - beta1**self.steps)
        spread = self.variance.add(EPSILON**2).sqrt_()
        self.weights.addcdiv_(self.momentum, spread, value=-step_size * unbias)
