"""The two kinds of slot that `scout` sounds, and their weights.

A *shaped* slot is an integer array, (1 + chains, 2, 3). It holds the UE's beam and then the BS's,
each along z and y, each as its shape, its step of width and the cell at its centre.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from beamscout.agents.shaped.scouting.atlas import (
    CELLS_PER_BIN,
    axis_beam,
    axis_gains,
    kronecker_factors,
)
from beamscout.core.array import quantise_phases
from beamscout.core.task import End, Task
from beamscout.core.types import Complexes, Floats, Ints

SHAPE, STEP, CENTRE = range(3)


class Direct(NamedTuple):
    """A slot of codebook beams."""

    ue: int
    bs: Ints

    def pairs(self, task: Task) -> Ints:
        return self.ue * task.shape[1] + self.bs


Slot: TypeAlias = Ints | Direct


class Beams(NamedTuple):
    """One end's beams in a slot, each (beams, elements), with their Kronecker factors."""

    weights: Complexes
    along_z: Complexes
    along_y: Complexes


def beams_of(slot: Slot, task: Task) -> tuple[Beams, Beams]:
    """The UE's beam and the BS's, as the phase shifters will make them."""
    if isinstance(slot, Direct):
        return _from_codebook(task.ue, np.array([slot.ue])), _from_codebook(task.bs, slot.bs)
    return _shaped(task.ue, slot[:1]), _shaped(task.bs, slot[1:])


def patterns_of(slots: Sequence[Beams]) -> list[Floats]:
    """The gains along z and along y, each (beams, cells), of one end's beams in several slots."""
    along_z, along_y = [beams.along_z for beams in slots], [beams.along_y for beams in slots]
    return [axis_gains(np.concatenate(weights)) for weights in (along_z, along_y)]


def _from_codebook(end: End, beams: Ints) -> Beams:
    weights = end.codebook.weights_of(beams)
    return Beams(weights, *kronecker_factors(weights, end.array))


def _shaped(end: End, beams: Ints) -> Beams:
    # Quantising each factor keeps the product on the phase shifters' steps, and separable.
    along_z = quantise_phases(_steered(end.array.rows, beams[:, 0]), end.phase_bits)
    along_y = quantise_phases(_steered(end.array.columns, beams[:, 1]), end.phase_bits)
    return Beams((along_z[:, :, None] * along_y[:, None]).reshape(len(beams), -1), along_z, along_y)


def _steered(elements: int, beams: Ints) -> Complexes:
    if elements == 1:
        return np.ones((len(beams), 1), complex)
    cycles = np.outer(beams[:, CENTRE], np.arange(elements)) / (CELLS_PER_BIN * elements)
    designs = [axis_beam(elements, shape, step) for shape, step, _ in beams.tolist()]
    return np.exp(2j * np.pi * cycles) * designs
