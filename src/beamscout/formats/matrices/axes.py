"""Which of an array's axes are links, instants, subcarriers and the two ends' elements."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Literal, cast, get_args

from beamscout.core.errors import InputError
from beamscout.formats.axes import length, spread
from beamscout.formats.doubts import as_yaml, option

Axis = Literal["link", "time", "subcarrier", "bs", "ue", "re_im"]
AXES: tuple[Axis, ...] = get_args(Axis)
Axes = tuple[Axis | None, ...]
"""A name for each of an array's axes. Those of length 1 mean nothing, and have `None`."""
Sizes = dict[Axis, int]
"""The lengths that the scenario states: the elements, and perhaps the subcarriers. `time` is
among them, as any length above 1, only if the scenario expects that axis."""

MOST_AXES = 12


def matrix_axes(
    file: Path,
    shape: tuple[int, ...],
    labels: Sequence[str],
    stated: Sequence[Axis] | None,
    sizes: Sizes,
) -> Axes:
    """By the user's word, by the file's own labels, or by the one way that the sizes fit."""
    if 0 in shape or not 0 < len(shape) <= MOST_AXES:
        raise InputError.at(file, None, f"an array of shape {shape} holds no channel matrices")
    if stated is None and labels and all(label.lower() in AXES for label in labels):
        stated = [cast(Axis, label.lower()) for label in labels]
    if stated is None:
        return _from_sizes(file, shape, sizes)
    # MATLAB drops the last axes of an array if their length is 1.
    stated = stated[: len(shape)] if file.suffix.lower() == ".mat" else stated
    readings = list(dict.fromkeys(_spread(stated, shape)))
    fitting = [axes for axes in readings if not misfits(axes, shape, sizes)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting or not readings:
        cause = f"the shape {shape} needs a name for each of its {len(shape)} axes"
        raise InputError.at(file, None, f"{cause}, and has {as_yaml(list(stated))}")
    hint = ""
    if any(not misfits(axes, shape, sizes) for axes in _spread(stated[::-1], shape)):
        hint = f". The reverse order would fit: {option('axes', list(stated[::-1]))}"
    raise InputError.at(file, None, misfits(readings[0], shape, sizes) + hint)


def misfits(axes: Axes, shape: tuple[int, ...], sizes: Sizes) -> str:
    """Why an array does not suit the scenario's arrays. It is empty if it does."""
    causes = [
        f"it has {found:,} {end.upper()} elements, and {end}.antennas makes {sizes[end]:,}; set "
        f"`{end}: {{antennas: {found}}}`, or [rows, columns] for a panel"
        for end in AXES[3:5]
        if (found := length(end, axes, shape)) != sizes[end]
    ]
    if "re_im" in axes and length("re_im", axes, shape) != 2:
        causes.append("the axis re_im must have length 2")
    named = as_yaml([axis or 1 for axis in axes])
    return f"with the shape {shape} as {named}, {'. Also, '.join(causes)}" if causes else ""


def _spread(names: Sequence[Axis], shape: tuple[int, ...]) -> Iterator[Axes]:
    for axes in spread(names, shape):
        yield tuple(axis if size > 1 else None for axis, size in zip(axes, shape, strict=True))


def _from_sizes(file: Path, shape: tuple[int, ...], sizes: Sizes) -> Axes:
    long = tuple(size for size in shape if size > 1)
    names = [name for name in AXES[:5] if sizes.get(name, 2 * (name != "time")) > 1]
    subcarriers = sizes.get("subcarrier")
    choices = [
        each
        for each in permutations(names, len(long))
        if not misfits(each, long, sizes)
        and ("subcarrier" not in sizes or length("subcarrier", each, long) in (1, subcarriers))
    ]
    if len(choices) == 1:
        return next(_spread(choices[0], shape))
    if choices:
        options = option("axes", *map(list, choices[:4]))
    else:
        options = (
            f"`axes`, with one of {', '.join(AXES)} for each, and check that the BS has "
            f"{sizes['bs']:,} antennas and the UE {sizes['ue']:,}"
        )
    cause = f"its shape {shape} does not say what its axes are"
    raise InputError.at(file, None, f"{cause}; add {options}")
