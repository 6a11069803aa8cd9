"""The predictor's network while it trains, in PyTorch."""

import torch
from torch import Tensor

from beamscout.agents.learners.trained.dense_network import DenseNetwork


class ScoringNetwork(DenseNetwork):
    """Gives each candidate a level. Only their differences are fitted, by least squares."""

    def backpropagate(self, inputs: Tensor, labels: Tensor) -> Tensor:
        """`inputs` is (examples, candidates, inputs), and `labels` is (examples, candidates)."""
        outputs = [inputs.flatten(0, 1)]
        for weights, biases in zip(self.layers[:-2:2], self.layers[1:-2:2], strict=True):
            outputs.append(torch.addmm(biases, outputs[-1], weights).relu_())
        errors = torch.addmm(self.layers[-1], outputs[-1], self.layers[-2]).view_as(labels) - labels
        return self.backward(outputs, (errors - errors.mean(1, keepdim=True)).view(-1, 1))
