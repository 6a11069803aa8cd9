"""A file's channel matrices, link by link. A large file is read a block at a time, as needed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Array, Complexes
from beamscout.formats.account import account, counted
from beamscout.formats.axes import arranged, length, positions
from beamscout.formats.binary import MAX_NUMBERS
from beamscout.formats.doubts import as_yaml
from beamscout.formats.matrices.arrays import DiskArray, open_array
from beamscout.formats.matrices.axes import AXES, Axes, Axis, Sizes, matrix_axes

BLOCK_NUMBERS = 2**21
"""This many are read at once, since one link's may be spread all through the file."""
MAX_LINKS = 10_000_000
LARGEST_ENTRY = 1e15
"""A larger one is a marker or a damaged number, and its energies would overflow."""


@dataclass(frozen=True)
class Layout:
    """An array's axes, and the blocks that it is read in."""

    shape: tuple[int, ...]
    axes: Axes

    def __getitem__(self, name: Axis) -> int:
        return length(name, self.axes, self.shape)

    @cached_property
    def outer(self) -> list[int]:
        """The axes of links and of time, along which blocks are cut."""
        return positions(self.axes, None, "link", "time")

    @cached_property
    def block(self) -> tuple[int, ...]:
        sizes, room = list(self.shape), BLOCK_NUMBERS // self.snapshot_numbers
        for axis in reversed(self.outer):
            sizes[axis] = max(1, min(sizes[axis], room))
            room //= self.shape[axis]
        return tuple(sizes)

    @property
    def snapshot_numbers(self) -> int:
        return math.prod(self.shape) // (self["link"] * self["time"])

    def corners(self) -> Iterator[tuple[int, ...]]:
        return itertools.product(*map(range, [0] * len(self.shape), self.shape, self.block))

    def box(self, corner: tuple[int, ...]) -> tuple[slice, ...]:
        return tuple(slice(at, at + size) for at, size in zip(corner, self.block, strict=True))

    def arranged(self, values: Array) -> Array:
        """A box of whole snapshots as (links, instants, subcarriers, BS elements, UE elements)."""
        parts = arranged(values, self.axes, AXES)
        return parts[..., 0] + 1j * parts[..., 1] if parts.shape[-1] == 2 else parts[..., 0]


@dataclass(frozen=True)
class StoredLink:
    """One link of a large file. Like an array, it gives the snapshot at each index."""

    array: DiskArray
    layout: Layout
    number: int

    def __len__(self) -> int:
        return self.layout["time"]

    def __getitem__(self, instant: int) -> Complexes:
        layout = self.layout
        corner, within = [0] * len(layout.shape), [slice(None)] * len(layout.shape)
        lengths = [layout.shape[axis] for axis in layout.outer]
        index = np.unravel_index(self.number * len(self) + instant, lengths)
        for axis, at in zip(layout.outer, map(int, index), strict=True):
            offset = at % layout.block[axis]
            corner[axis], within[axis] = at - offset, slice(offset, offset + 1)
        return layout.arranged(_block(self.array, layout, tuple(corner))[tuple(within)])[0, 0]


Snapshots = Array | StoredLink
"""A link's matrices: (instants, subcarriers, BS elements, UE elements)."""


@lru_cache(maxsize=2)
def _block(array: DiskArray, layout: Layout, corner: tuple[int, ...]) -> Array:
    return array[layout.box(corner)]


def read_matrices(
    file: Path, variable: str | None, axes: Sequence[Axis] | None, sizes: Sizes, check_values: bool
) -> tuple[Layout, Sequence[Snapshots]]:
    """The file's links. Every number is checked now, so that no study stops halfway."""
    array = open_array(file, variable)
    labels = array.labels if isinstance(array, DiskArray) else ()
    layout = Layout(array.shape, matrix_axes(file, array.shape, labels, axes, sizes))
    if layout.snapshot_numbers > MAX_NUMBERS or layout["link"] > MAX_LINKS:
        cause = f"the limits are {MAX_LINKS:,} links, and {MAX_NUMBERS:,} numbers at one instant"
        raise InputError.at(file, None, f"its shape is {layout.shape}, and {cause}")
    if layout.block == layout.shape:
        array = array[layout.box((0,) * len(layout.shape))]
    account(file, f"{_described(layout)}, {_surveyed(file, array, layout, check_values)}")
    if isinstance(array, DiskArray):
        return layout, [StoredLink(array, layout, number) for number in range(layout["link"])]
    return layout, list(layout.arranged(array))


def _surveyed(file: Path, array: DiskArray | Array, layout: Layout, check_values: bool) -> str:
    """Refuse impossible values, and describe the rest."""
    total, is_complex = 0.0, "re_im" in layout.axes
    inner = tuple(i for i, name in enumerate(layout.axes) if name not in (None, "link"))
    is_live = np.zeros([1 if i in inner else size for i, size in enumerate(layout.shape)], bool)
    for corner in layout.corners():
        values = array[box := layout.box(corner)]
        sizes = np.abs(values.astype(float) if values.dtype.kind != "c" else values)
        if not sizes.max() <= LARGEST_ENTRY:
            within = np.unravel_index((sizes <= LARGEST_ENTRY).argmin(), sizes.shape)
            place = np.add(corner, within).tolist()
            cause = f"entry {place}, counted from 0, is {values[within]}; where no signal arrives"
            raise InputError.at(file, None, f"{cause}, an entry is 0")
        total += float(np.square(sizes, dtype=float).sum())
        is_complex = is_complex or values.dtype.kind == "c"
        links = tuple(slice(None) if i in inner else part for i, part in enumerate(box))
        is_live[links] |= sizes.any(axis=inner, keepdims=True)
    if not total:
        raise InputError.at(file, None, "every entry is 0, so no link has any signal")
    if check_values and not is_complex:
        raise InputError.at(
            file,
            None,
            "its numbers are real, so they could be magnitudes or powers, which no beam can be "
            "formed from; name an axis of real and imaginary parts `re_im`, or add "
            "`check_values: false` if the channel really is real",
        )
    entries = int(is_live.sum()) * layout["time"] * layout.snapshot_numbers // layout["re_im"]
    dead = f", {count:,} links with no signal" if (count := int((~is_live).sum())) else ""
    return f"a mean gain of {10 * math.log10(total / entries):.1f} dB{dead}"


def _described(layout: Layout) -> str:
    parts = [counted(layout["link"], "link")]
    parts += [f"{layout['time']:,} instants"] * (layout["time"] > 1)
    parts += [f"{count:,} subcarriers" if (count := layout["subcarrier"]) > 1 else "narrowband"]
    parts += [f"{layout['bs']:,} BS × {layout['ue']:,} UE elements"]
    return ", ".join([*parts, f"axes {as_yaml([axis for axis in layout.axes if axis])}"])
