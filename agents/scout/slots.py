"""The weights of the slots that `scout` sounds.

A *direct* slot holds codebook beams. A *shaped* slot is described by an integer array,
(4, 2 + chains), with a row for each axis. A row holds the beams' shape, their step of width, and
then the cell at the centre of each beam. The UE has one beam, and ignores its other centres.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beamscout.agents.scout.pattern_tables import CELLS_PER_BIN, axis_beam, kronecker_factors
from beamscout.core.array import quantise_phases
from beamscout.core.task import Task
from beamscout.core.types import Complexes, Ints

SHAPE, STEP, CENTRE = range(3)
NO_PAIR = -1


class Slots(NamedTuple):
    """The weights that the phase shifters will make, each (slots, beams, elements)."""

    pairs: Ints
    """Each reading's codebook pair, `ue·(BS beams) + bs`, or `NO_PAIR`: (slots, chains)."""
    ue: Complexes
    bs: Complexes
    ue_z: Complexes
    """This and the next three are the beams' Kronecker factors."""
    ue_y: Complexes
    bs_z: Complexes
    bs_y: Complexes


def axis_sizes(task: Task) -> tuple[int, ...]:
    """The elements along each of the four axes."""
    return task.ue.array.rows, task.ue.array.columns, task.bs.array.rows, task.bs.array.columns


def steered(beam: Complexes, centres: Ints) -> Complexes:
    """A broadside beam of one axis, turned to each of these cells: (centres, elements)."""
    cycles = np.outer(centres, np.arange(len(beam))) / (CELLS_PER_BIN * len(beam))
    return np.exp(2j * np.pi * cycles) * beam


def from_axes(task: Task, axes: Sequence[Complexes]) -> Slots:
    """The slots whose beams are the Kronecker products of these weights on the four axes."""
    # Quantising each factor keeps the product on the phase shifters' steps, and separable.
    ends = task.ue, task.ue, task.bs, task.bs
    axes = [quantise_phases(axis, end.phase_bits) for axis, end in zip(axes, ends, strict=True)]
    ue, bs = (z[..., None] * y[..., None, :] for z, y in (axes[:2], axes[2:]))
    pairs = np.full(bs.shape[:2], NO_PAIR)
    return Slots(pairs, ue.reshape(len(ue), 1, -1), bs.reshape(*pairs.shape, -1), *axes)


def shaped_slot(task: Task, design: Ints) -> Slots:
    rows = zip(axis_sizes(task), [*design[:2, : CENTRE + 1], *design[2:]], strict=True)
    axes = [steered(axis_beam(n, *row[:CENTRE].tolist()), row[CENTRE:]) for n, row in rows]
    return from_axes(task, [axis[None] for axis in axes])


def flat_slot(task: Task, steps: Ints, centres: Sequence[ArrayLike]) -> Slots:
    """The slot of flat sectors with these steps of width and these centres on each axis."""
    design = np.zeros((len(steps), CENTRE + task.chains), np.int64)
    design[:, STEP], design[:, CENTRE:] = steps, np.broadcast_arrays(*centres)
    return shaped_slot(task, design)


def direct_slot(task: Task, pairs: Ints) -> Slots:
    """The slot of these codebook pairs, which share their UE beam."""
    ues, bss = np.divmod(pairs, task.shape[1])
    ue, bs = task.ue.codebook.weights_of(ues[:1]), task.bs.codebook.weights_of(bss)
    axes = *kronecker_factors(ue, task.ue.array), *kronecker_factors(bs, task.bs.array)
    return Slots(pairs[None], *(part[None] for part in (ue, bs, *axes)))
