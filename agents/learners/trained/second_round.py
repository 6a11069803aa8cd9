"""A second network, which decides from the first probe and from the candidates read after it."""

from collections.abc import Mapping

import numpy as np

from beamscout.agents.learners.trained.classifier import (
    NetworkOptions,
    end_chances,
    inputs_of,
    pair_chances,
)
from beamscout.agents.learners.trained.examples import Examples, Links
from beamscout.agents.learners.trained.scaling import levels_of
from beamscout.agents.sounding.best_slots import best_slots
from beamscout.agents.sounding.readings import Readings
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats, Ints

NAME = "second_"
"""Begins the names of this network's arrays in a model."""
MOST_LINKS = 40_000
"""Each training link's candidates are chosen as in an alignment, one link at a time."""
READING_WEIGHT = 3.0
"""Few beams are read, so each counts for more than a standardised input."""


def train_second_round(
    options: NetworkOptions,
    model: Mapping[str, Array],
    examples: Examples,
    links: Links,
    first: Floats,
    task: Task,
) -> dict[str, Array]:
    """The second network, from links whose first probe, `model`'s own, read the levels `first`."""
    from beamscout.agents.learners.trained.dense_network import DenseNetwork

    inputs = inputs_of(model, first, examples.contexts[links.sweeps])
    chances, sounded = end_chances(model, inputs), np.zeros(task.shape, bool)
    probed = np.zeros(0, int)
    if model["ue"].ndim == 1:
        probed = _flat(model["ue"], model["bs"], task)
        sounded.flat[probed] = True
    slots, candidates = task.budget - len(model["ue"]) * int(model.get("repeats", 1)), []
    for ue, bs in zip(*chances, strict=True):
        probe = best_slots(np.add.outer(ue, bs), sounded, slots, task.chains)
        candidates.append(_flat(np.asarray(probe.ue), np.asarray(probe.bs), task))
    pairs = np.hstack([np.tile(probed, (len(first), 1)), candidates])
    levels = np.hstack(
        [first[:, : len(probed)], examples.read(links, np.array(candidates), task.rng)]
    )
    rows, labels = _inputs(inputs, chances, first, pairs, levels), examples.labels(links)
    network = DenseNetwork(rows.shape[1], task.shape, options, task.rng)
    layers = network.fitted(network.batches(rows, labels))
    return {NAME + name: layer for name, layer in layers.items()}


def has_second_round(model: Mapping[str, Array]) -> bool:
    return f"{NAME}weights0" in model


def second_log_chances(
    model: Mapping[str, Array], first: Floats, inputs: Floats, readings: Readings
) -> Floats:
    """`ln P(u, b)` from the first probe's levels and inputs, each (1, n), and all that was read."""
    pairs = np.flatnonzero(readings.sounded)[None]
    levels = levels_of(readings.rse.take(pairs), model["floor"])
    row = _inputs(inputs, end_chances(model, inputs), first, pairs, levels)
    return pair_chances(model, row, NAME)


def _inputs(
    inputs: Floats, chances: list[Floats], first: Floats, pairs: Ints, levels: Floats
) -> Floats:
    """The first network's inputs and, for each beam of each end, its chance and what it read.

    Like the output, they grow with the number of beams and not of pairs.
    """
    top = levels.max(axis=1, keepdims=True)
    parts, link = [inputs, first.max(axis=1, keepdims=True) - top], np.arange(len(top))[:, None]
    for beams, end in zip(np.divmod(pairs, chances[1].shape[1]), chances, strict=True):
        energy = np.full(end.shape, -1, np.float32)
        np.maximum.at(energy, (link, beams), READING_WEIGHT * np.exp(levels - top))
        parts += [energy >= 0, energy.clip(0), READING_WEIGHT * np.exp(end / 2)]
    return np.hstack(parts, dtype=np.float32)


def _flat(ue: Ints, bs: Ints, task: Task) -> Ints:
    return (ue[:, None] * task.shape[1] + bs).ravel()
