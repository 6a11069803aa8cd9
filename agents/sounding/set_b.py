"""A fixed Set B, as 3GPP calls it: some of the BS's beams, each measured on every UE beam."""

import math
from contextlib import suppress
from typing import Any, TypeAlias, get_args

import numpy as np
from pydantic import StrictInt, ValidationError, WrapValidator

from beamscout.agents.sounding.patterns import raster, sounding_probe
from beamscout.core.protocol import Probe
from beamscout.core.task import Task
from beamscout.core.types import Ints

BeamIds: TypeAlias = list[StrictInt | str]


def name_or_beams(*names: Any) -> WrapValidator:
    """For an option that is a list of beams, or a name out of some `Literal`s."""
    known = ", ".join(name for each in names for name in get_args(each))

    def check(value: Any, handler: Any) -> Any:
        with suppress(ValidationError):
            valid = handler(value)
            if isinstance(valid, str) or 0 < len(valid) == len(set(map(str, valid))):
                return valid
        raise ValueError(f"must be one of {known}, or a list of BS beams with each only once")

    return WrapValidator(check)


def set_b_refusal(sounding: Any, task: Task, slots: int) -> str | None:
    """Why this cannot be sounded in so many slots, if it is a Set B and cannot."""
    if sounding != "even" and not isinstance(sounding, list):
        return None
    listed, ue_beams = [] if sounding == "even" else sounding, task.shape[0]
    known = _indices(task)
    if unknown := [beam for beam in listed if str(beam) not in known]:
        first, *_, last = [*known] * 2
        return f"its Set B lists beam {unknown[0]}, and the BS's beams are {first} to {last}"
    if (needed := ue_beams * max(1, math.ceil(len(listed) / task.chains))) > slots:
        each = f", with each of its beams on all {ue_beams} UE beams" * (ue_beams > 1)
        return f"its Set B needs {needed} slots{each}, and the budget leaves it {slots}"
    return None


def pattern_or_set_b(sounding: Any, task: Task, slots: int) -> Probe:
    """A list of beams whole, or as many `even` beams, or slots of a pattern, as `slots` allows."""
    if isinstance(sounding, list):
        known = _indices(task)
        beams = np.array([known[str(beam)] for beam in sounding])
    elif sounding == "even":
        count = min(slots // task.shape[0] * task.chains, task.shape[1])
        beams = even_beams(task.bs.codebook.shape, count)
    else:
        return sounding_probe(sounding, task, slots)
    ue, places = raster(task.shape[0], len(beams), task.chains)
    return Probe(ue, beams[places])


def even_beams(grid: tuple[int, int], count: int) -> Ints:
    """Beams at even steps across a codebook's columns, which take some even rows in turn.

    >>> np.sort(even_beams((4, 16), 8))
    array([ 1,  5,  9, 13, 35, 39, 43, 47])
    """
    rows, columns = grid
    # One row would say nothing of the zenith.
    least = min(max(2, math.sqrt(count * rows / columns)), rows)
    used = next(n for n in range(math.ceil(least), rows + 1) if rows % n == 0)
    turns = np.r_[0:used:2, 1:used:2] * (rows // used)
    return np.resize(turns, count) * columns + (2 * np.arange(count) + 1) * columns // (2 * count)


def _indices(task: Task) -> dict[str, int]:
    """Each BS beam's index by its id, which is how `trials.csv` names it."""
    return {str(task.bs.codebook.id_of(beam)): beam for beam in range(task.shape[1])}
