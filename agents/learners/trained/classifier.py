"""The trained MLP: from a fixed probe's readings to the chance that each pair is the best."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from beamscout.agents.learners.trained.examples import SHARPNESS, Examples
from beamscout.agents.learners.trained.scaling import levels_of, log_shares, scaled_context
from beamscout.core.types import Array, Bools, Floats, Ints

FEW_SWEEPS, MANY_SWEEPS = 3_000, 120_000
"""Between these, more sweeps earn a longer training, and need less variety added to them."""
SCALE_LINKS = 4096
"""Links whose readings set the scale of the network's inputs."""
ENTRIES_AT_ONCE = 1 << 17
"""Small batches are drawn many at a time, which spares the cost of each call."""


@dataclass(frozen=True)
class NetworkOptions:
    """The size of a dense ReLU network, and how Adam trains it."""

    depth: int = 2
    """The number of hidden layers."""
    width: int = 96
    """The number of neurons in each hidden layer."""
    steps: int = 600
    """The number of updates of the weights."""
    batch_size: int = 96
    """The examples in each step."""
    step_size: float = 0.02
    """Adam's step size. It rises during the warm-up, and falls to zero by the last step."""
    warm_up: float = 0.1
    """The share of the steps over which the step size rises."""
    device: str = "cpu"
    """Where PyTorch trains it."""


@dataclass(frozen=True)
class BeamClassifier(NetworkOptions):
    """A ReLU network that names the best beam at each end.

    Its inputs `x` are the standardised `features` of the readings, and any context. Its output is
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

    reading_jitter: float = 0.03
    """Noise added to the readings in training, in their standard deviations, so that no sweep is
    learnt by heart. Large sites get less."""
    context_jitter: float = 0.05
    """The same for the context."""

    def train(
        self, rse: Floats, sounded: Ints, context: Floats | None, rng: np.random.Generator
    ) -> dict[str, Array]:
        """The model of sweeps, (sweeps, UE beams, BS beams), read at the flat indices `sounded`."""
        return self.train_on(Examples(rse, context), sounded, rng)

    def train_on(
        self, examples: Examples, sounded: Ints, rng: np.random.Generator
    ) -> dict[str, Array]:
        from beamscout.agents.learners.trained.dense_network import DenseNetwork

        typical = examples.read(examples.first(SCALE_LINKS), sounded, rng)
        model = input_scales(typical, examples.floor, examples.context_scale, examples.shape[0])
        deviation = float((typical - typical.mean(axis=0)).std())
        jitter = self.reading_jitter * deviation / relative_size(len(examples))
        count = max(1, ENTRIES_AT_ONCE // (self.batch_size * (len(sounded) + sum(examples.shape))))

        def batches() -> Iterator[tuple[Floats, Floats]]:
            while True:
                links = examples.drawn(count * self.batch_size, rng)
                levels = jittered(examples.read(links, sounded, rng), jitter, rng)
                contexts = jittered(examples.contexts[links.sweeps], self.context_jitter, rng)
                both = inputs_of(model, levels, contexts), examples.labels(links)
                yield from zip(*(np.split(each, count) for each in both), strict=True)

        inputs = len(model["centre"]) + examples.contexts.shape[1]
        return model | DenseNetwork(inputs, examples.shape, self, rng).fitted(batches())


def relative_size(sweeps: int) -> float:
    """How many times more sweeps there are than a small site has, from 1 to 40."""
    return min(max(sweeps, FEW_SWEEPS), MANY_SWEEPS) / FEW_SWEEPS


def features(levels: Any, library: Any = np) -> list[Any]:
    """The strongest level of each row, and the others against it, as logarithms and amplitudes.

    The best beam depends on the ratios, whereas path loss moves all the levels by far more.
    `library` is NumPy or PyTorch.
    """
    top = library.amax(levels, axis=-1, keepdims=True)
    return [top, levels - top, library.exp((levels - top) / 2)]


def input_scales(
    levels: Floats, floor: float, context_scale: Floats, ue_beams: int
) -> dict[str, Array]:
    """All of a model but its layers, from typical levels, (links, readings)."""
    kinds = features(levels)
    spreads = [(kind - kind.mean(axis=0)).std() if np.ptp(kind, 0).any() else 1 for kind in kinds]
    return {
        "floor": np.array(floor),
        "centre": np.hstack(kinds).mean(axis=0),
        "spread": np.repeat(spreads, [kind.shape[1] for kind in kinds]).astype(np.float32),
        "context_scale": context_scale,
        "ue_beams": np.array(ue_beams),
    }


def inputs_of(model: Mapping[str, Array], levels: Floats, contexts: Floats) -> Floats:
    """The network's inputs from a probe's levels and the scaled contexts, each (links, n)."""
    return np.hstack([(np.hstack(features(levels)) - model["centre"]) / model["spread"], contexts])


def jittered(values: Floats, deviation: float, rng: np.random.Generator) -> Floats:
    return values + deviation * rng.standard_normal(values.shape, np.float32)


def network_output(model: Mapping[str, Array], inputs: Floats, name: str = "") -> Floats:
    """The output of the trained layers whose names begin with `name`. It needs no PyTorch."""
    values, layer = inputs, 0
    while f"{name}weights{layer}" in model:
        values = np.maximum(values, 0) if layer else values
        values = values @ model[f"{name}weights{layer}"] + model[f"{name}biases{layer}"]
        layer += 1
    return values


def end_chances(model: Mapping[str, Array], inputs: Floats, name: str = "") -> list[Floats]:
    """`ln P(u)` and `ln P(b)`, each (links, beams), by the layers whose names begin with `name`."""
    logits = network_output(model, inputs, name).astype(float)
    return [log_shares(end) for end in np.split(logits, [int(model["ue_beams"])], 1)]


def link_inputs(
    model: Mapping[str, Array], rse: Floats, context: Floats | None = None
) -> tuple[Floats, Floats]:
    """One link's levels and inputs, each (1, n), from the readings of the model's probe."""
    levels = levels_of(rse, model["floor"])[None]
    return levels, inputs_of(model, levels, scaled_context(context, model["context_scale"])[None])


def pair_chances(model: Mapping[str, Array], inputs: Floats, name: str = "") -> Floats:
    """One link's `ln P(u, b)`, (UE beams, BS beams)."""
    ue, bs = end_chances(model, inputs, name)
    return np.add.outer(ue[0], bs[0])


def log_chances(model: Mapping[str, Array], rse: Floats, context: Floats | None = None) -> Floats:
    """The same from the readings of the model's probe."""
    return pair_chances(model, link_inputs(model, rse, context)[1])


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
