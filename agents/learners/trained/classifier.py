"""The trained MLP: from a fixed probe's readings to the chance that each pair is the best."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from beamscout.agents.learners.trained.scaling import (
    context_scale,
    levels_of,
    scaled_context,
    site_floor,
)
from beamscout.core.types import Array, Bools, Floats, Ints

SHARPNESS = 8
"""A beam's label goes as its energy to this power, so one that just hits gets 16% of the best's."""
FAINTEST_LABEL = -30.0
"""In nats. Smaller labels would be subnormal numbers, which processors handle slowly."""
WARM_UP = 0.1
"""The share of the steps over which the step size rises. It then falls to zero."""
READING_JITTER, CONTEXT_JITTER = 0.03, 0.05
"""Noise added to the standardised inputs in training, so that no sweep is learnt by heart."""
ENTRIES_AT_ONCE = 1 << 17
"""Small batches are drawn many at a time, which spares the cost of each call."""


@dataclass(frozen=True)
class BeamClassifier:
    """A ReLU network that names the best beam at each end.

    Its inputs `x` are the standardised logarithms of the readings, and any context. Its output is
    `P(u, b) = softmax(g(x))_u · softmax(h(x))_b`, where `g` and `h` share the hidden layers. So it
    grows with the number of beams, and not of pairs. Adam minimises the cross-entropy to soft
    labels, in which each beam counts as `(its best energy / the sweep's best)⁸`. Naming the best
    beam from a few fixed beams' energies follows mmRAPID (arXiv:2007.12060).

    >>> beams, rng = np.arange(16), np.random.default_rng(0)
    >>> def sweep(peak): return 1 + 100 * np.exp(-((beams - peak) ** 2) / 8)
    >>> sounded, learner = np.array([2, 7, 12]), BeamClassifier(steps=200)
    >>> model = learner.train(sweep(rng.uniform(0, 15, (200, 1, 1))), sounded, None, rng)
    >>> int(log_chances(model, sweep(9)[sounded]).argmax())
    9
    """

    depth: int = 2
    width: int = 96
    steps: int = 600
    batch_size: int = 96
    step_size: float = 0.02
    device: str = "cpu"

    def train(
        self, rse: Floats, sounded: Ints, context: Floats | None, rng: np.random.Generator
    ) -> dict[str, Array]:
        """The model of sweeps, (sweeps, UE beams, BS beams), read at the flat indices `sounded`."""
        from beamscout.agents.learners.mlp.adam import one_thread
        from beamscout.agents.learners.trained.dense_network import DenseNetwork

        examples = Examples(rse, sounded, context)
        inputs = len(sounded) + examples.contexts.shape[1]
        network = DenseNetwork(self.sizes(inputs), (rse.shape[1], rse.shape[2]), rng, self.device)
        batches = examples.batches(self.batch_size, rng)
        with one_thread():
            for share, batch in zip(self.schedule(), batches, strict=False):
                network.backpropagate(*map(network.tensor, batch))
                network.step(share * self.step_size)
        return examples.scales | network.arrays()

    def sizes(self, inputs: int) -> list[int]:
        return [inputs, *[self.width] * self.depth]

    def schedule(self) -> Iterator[float]:
        """Each step's size, as a share of the largest."""
        for step in range(self.steps):
            done = (step + 0.5) / self.steps
            yield min(done / WARM_UP, 1) * (1 - done)


class Examples:
    """A site's sweeps as inputs and labels.

    Some are shifted along each end's beams, to stand for links that the sweeps never showed. Their
    share is `pairs / (pairs + sweeps)`, as if there were one shifted sweep for each pair. A shift
    is typically one beam, with a heavy tail.
    """

    def __init__(self, rse: Floats, sounded: Ints, context: Floats | None) -> None:
        floor, readings = site_floor(rse), rse.reshape(len(rse), -1)[:, sounded]
        self.scales = input_scales(readings, floor, context, rse.shape[1])
        self.levels, self.pairs = levels_of(rse, floor), np.divmod(sounded, rse.shape[2])
        labels = (np.exp(log_labels(self.levels.max(axis=other))) for other in (2, 1))
        self.labels = [sliding_window_view(np.tile(end, 2), end.shape[1], 1) for end in labels]
        """Each end's, as (sweeps, shift, beams)."""
        self.contexts = scaled_context(context, self.scales["context_scale"], (len(rse),))

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        """Inputs, (size, inputs), and labels, (size, UE beams + BS beams), without end."""
        per_batch = size * (len(self.pairs[0]) + sum(self.levels.shape[1:]))
        count = max(1, ENTRIES_AT_ONCE // per_batch)
        while True:
            inputs, labels = self.drawn(count * size, rng)
            yield from zip(np.split(inputs, count), np.split(labels, count), strict=True)

    def drawn(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        sweeps, *beams = self.levels.shape
        chosen = rng.integers(sweeps, size=count)
        shifted = rng.random((count, 1)) * (sweeps + math.prod(beams)) > sweeps
        shifts = (shifted * rng.standard_cauchy((2, count, 1)).clip(-1e6, 1e6)).round().astype(int)
        places, labels = [], []
        for at, label, shift, size in zip(self.pairs, self.labels, shifts, beams, strict=True):
            places.append((at + shift) % size)
            labels.append(label[chosen, shift[:, 0] % size])
        levels = standardised(self.scales, self.levels[chosen[:, None], *places])
        inputs = (
            jittered(levels, READING_JITTER, rng),
            jittered(self.contexts[chosen], CONTEXT_JITTER, rng),
        )
        return np.hstack(inputs), np.hstack(labels)


def input_scales(
    readings: Floats, floor: float, context: Floats | None, ue_beams: int
) -> dict[str, Array]:
    """All of a model but its layers, from typical readings, (links, readings)."""
    levels = levels_of(readings, floor)
    centre = levels.mean(axis=0)
    return {
        "floor": np.array(floor),
        "centre": centre,
        "spread": np.array((levels - centre).std() if np.ptp(levels, axis=0).any() else 1, "f"),
        "context_scale": context_scale(context),
        "ue_beams": np.array(ue_beams),
    }


def standardised(model: Mapping[str, Array], levels: Floats) -> Floats:
    return (levels - model["centre"]) / model["spread"]


def jittered(values: Floats, deviation: float, rng: np.random.Generator) -> Floats:
    return values + deviation * rng.standard_normal(values.shape, np.float32)


def log_labels(levels: Floats) -> Floats:
    """The logarithms of soft labels, which sum to 1 along the last axis, from log energies."""
    return _log_softmax(SHARPNESS * levels).clip(FAINTEST_LABEL)


def log_chances(model: Mapping[str, Array], rse: Floats, context: Floats | None = None) -> Floats:
    """`ln P(u, b)`, (UE beams, BS beams), from the readings of the model's probe."""
    levels = standardised(model, levels_of(rse, model["floor"]))
    values, layer = np.append(levels, scaled_context(context, model["context_scale"])), 0
    while f"weights{layer}" in model:
        values = np.maximum(values, 0) if layer else values
        values = values @ model[f"weights{layer}"] + model[f"biases{layer}"]
        layer += 1
    ue, bs = np.split(values.astype(float), [int(model["ue_beams"])])
    return np.add.outer(_log_softmax(ue), _log_softmax(bs))


def with_readings(chances: Floats, sounded: Bools, rse: Floats) -> Floats:
    """`chances`, with all that the sounded pairs hold shared out again by what they read.

    So a pair that read far less than another cannot win, and a full sweep is exhaustive search.

    >>> rse = np.array([1.0, np.nan, 9.0])
    >>> with_readings(np.array([0.3, 0.4, 0.3]), ~np.isnan(rse), rse).round(2)
    array([0. , 0.4, 0.6])
    """
    chances, read = chances.copy(), np.fmax(rse[sounded], 0)
    shares = (read / read.max()) ** SHARPNESS if read.any() else read
    chances[sounded] = shares * chances[sounded].sum() / max(shares.sum(), 1)
    return chances


def _log_softmax(values: Floats) -> Floats:
    values = values - values.max(axis=-1, keepdims=True)
    return values - np.log(np.exp(values.clip(FAINTEST_LABEL)).sum(axis=-1, keepdims=True))
