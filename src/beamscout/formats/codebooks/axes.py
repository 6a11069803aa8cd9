"""Which of an array's axes run over the beams, and which over the elements."""

import re

import numpy as np

from beamscout.core.array import AntennaArray
from beamscout.core.types import Array, Complexes
from beamscout.formats.axes import arranged, positions
from beamscout.formats.codebooks.options import Axis
from beamscout.formats.codebooks.phases import weights_of
from beamscout.formats.codebooks.source import Source, Stored
from beamscout.formats.doubts import option
from beamscout.formats.tables.name_order import NameOrder
from beamscout.formats.tables.table import Label

ROUNDING = 1e-2
"""Phasors that differ by less are the same: files print weights to a few digits."""
ANGLES_NEED = "angles need a column headed azimuth_deg, or `azimuths_deg` in the scenario"


def beam_grid(source: Source, stored: Stored) -> tuple[Complexes, list[Axis]]:
    """The weights as (beam rows, beam columns, elements), and the axes that they were stored in."""
    shape, stated = stored.values.shape, source.options.axes or stored.axes
    if len(shape) != (len(stated) if stated else 2):
        # MATLAB and NumPy both leave axes of one entry about.
        shape = tuple(size for size in shape if size > 1)
    if stated is None:
        shape = (1,) * (2 - len(shape)) + shape
        found = _axes_by_size(source, stored, shape)
    elif _fits(shape, stated, source.array):
        found = [stated]
    else:
        raise _misfit(source, stored, stated)
    weights = weights_of(source, stored).reshape(shape)
    axes = _chosen(source, weights, found)
    if "element" in axes and len(axes) == 2 and (names := stored.labels[axes.index("element")]):
        weights = weights.take(element_order(names), axis=axes.index("element"))
    return _arranged(weights, axes), axes


def element_order(names: list[Label]) -> list[int]:
    """Elements go by the numbers in their names, wherever they stand in the file."""
    numbers = [[int(each) for each in re.findall(r"\d+", str(name))] for name in names]
    if all(numbers) and len(set(map(tuple, numbers))) < len(numbers):
        return NameOrder(names).indices  # They count from the centre, as in `Ant-1, Ant0, Ant1`.
    return sorted(range(len(names)), key=numbers.__getitem__)


def _axes_by_size(source: Source, stored: Stored, shape: tuple[int, ...]) -> list[list[Axis]]:
    """Every order of axes that the sizes allow."""
    array = source.array
    found = _fitting(shape, array, ["element"], ["row", "column"])
    if not found:
        if not (found := _fitting(shape, array, ["column", "row"])):
            raise _misfit(source, stored, None)
        source.doubt(
            f"the shape {shape} has the panel's columns before its rows; "
            f"add {option('axes', found[0])}, or swap the two numbers in `antennas`"
        )
    elif stored.values.size == array.elements > 1 and np.isrealobj(stored.values):
        source.doubt(
            f"these {array.elements} numbers could be one beam or a list of angles; add "
            f"{option('axes', found[0])} if they are a beam; {ANGLES_NEED}"
        )
    return found


def _chosen(source: Source, weights: Complexes, found: list[list[Axis]]) -> list[Axis]:
    """Of several orders, the convention is the first, which has the beams first."""
    array, shape = source.array, weights.shape
    readings = [_arranged(weights, axes).reshape(-1, array.elements) for axes in found]
    rivals = [i for i in range(1, len(found)) if _could_be_meant(readings[i], readings[0])]
    if rivals:
        # The likelier reading is named first.
        order = sorted([0, *rivals], key=lambda i: _signs_of_beams(readings[i]), reverse=True)
        choices = option("axes", *(found[i] for i in order))
        source.doubt(f"the shape {shape} does not say which axis is the beams; add {choices}")
        return found[order[0]]
    return found[0]


def _fitting(shape: tuple[int, ...], array: AntennaArray, *panels: list[Axis]) -> list[list[Axis]]:
    """The orders of axes that fit, with the beams first and then with the beams last."""
    beams: list[list[Axis]] = [["beam"] * (len(shape) - len(panel)) for panel in panels]
    pairs = [(b, panel) for b, panel in zip(beams, panels, strict=True) if 1 <= len(b) <= 2]
    orders = [b + panel for b, panel in pairs] + [panel + b for b, panel in pairs]
    return [axes for axes in orders if _fits(shape, axes, array)]


def _fits(shape: tuple[int, ...], axes: list[Axis], array: AntennaArray) -> bool:
    sizes = {"element": array.elements, "row": array.rows, "column": array.columns}
    return len(shape) == len(axes) and all(
        sizes.get(axis, size) == size for axis, size in zip(axes, shape, strict=True)
    )


def _arranged(values: Array, axes: list[Axis]) -> Array:
    grid = (1, 1, *(values.shape[i] for i in positions(axes, "beam")))[-2:]
    return arranged(values, axes, ["beam", "row", "column", "element"]).reshape(*grid, -1)


def _could_be_meant(rival: Complexes, usual: Complexes) -> bool:
    """A rival reading is a doubt unless it changes nothing, or the usual one is plainly beams."""
    if np.allclose(rival, usual, rtol=0, atol=ROUNDING * np.abs(usual).max()):
        return False
    (shares, steers), (rival_shares, rival_steers) = map(_signs_of_beams, (usual, rival))
    return not shares or rival_shares or rival_steers > steers + ROUNDING


def _signs_of_beams(beams: Complexes) -> tuple[bool, float]:
    """Whether all start at the same phase, and how evenly their phases step, from 0 to 1."""
    phasors = np.exp(1j * np.angle(beams))
    steps = phasors[:, 1:] * phasors[:, :-1].conj()
    shares_reference = np.abs(phasors[:, 0] - phasors[0, 0]).max() < ROUNDING
    return bool(shares_reference), float(np.abs(steps.mean(axis=1)).mean())


def _misfit(source: Source, stored: Stored, axes: list[Axis] | None) -> Exception:
    array, shape = source.array, stored.values.shape
    elements, panel = array.elements, f"{array.rows}, {array.columns}"
    if source.options.axes:
        cause = f"the shape {shape} does not fit {option('axes', axes)} and a panel of ({panel})"
    elif axes:
        count = shape[axes.index("element")]
        cause = f"a beam has {count} weights, and the array {elements} elements; check `antennas`"
    else:
        cause = (
            f"the shape is {shape}, and the array has {elements} elements; the shapes that are "
            f"read are (beams, {elements}), (beams, {panel}) and (beam rows, beam columns, "
            f"{elements}), with the beams first or last"
        )
        if stored.values.size in shape:
            cause += f"; {ANGLES_NEED}; a string of phase codes needs its leading zeros"
        elif stored.lines is not None and shape[1] == 2 * elements:
            cause += "; real and imaginary parts need a header such as re0,im0,re1,im1,…"
    return source.error(cause, None if stored.lines is None else int(stored.lines[0]))
