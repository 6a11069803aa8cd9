"""The beams that one end of the link may answer with: one interface, and a class for each kind."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.array import AntennaArray, axis_response, quantise_phases
from beamscout.core.types import Array, Complexes, Floats, Ints

ORTHOGONAL_BELOW = 1e-9
"""Beams whose inner product is smaller than this share no noise."""

Ids = tuple[int | str, ...]


@dataclass(frozen=True, eq=False)
class Codebook:
    """Beams on a grid, numbered row by row; neighbours on the grid are neighbours in angle.

    Of a plain `Codebook`, only the grid and the names are known, as on most measured scans. Each
    subclass overrides what else it knows. Asking for anything that is unknown raises `ValueError`.

    >>> codebook = Codebook.dft(AntennaArray(1, 16))
    >>> int(np.abs(codebook.response([np.sin(np.radians(30))])).argmax())
    12
    """

    shape: tuple[int, int]
    """The grid's rows and columns. A plain list of beams is one row."""
    array: AntennaArray | None = field(default=None, init=False)
    """The array that the weights drive, in the kinds that have weights."""
    table: Complexes | None = field(default=None, init=False)
    """Weights, (beams, elements), in the kinds that store them."""
    ids: Ids | None = field(default=None, kw_only=True)
    """The user's own name for each beam, which results show in place of its index."""
    is_dft: ClassVar[bool] = False
    """Whether beam (r, c) points at `z = −1 + 2r/rows` and `y = −1 + 2c/columns`."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers are not sent the cached arrays, and theirs are read-only too."""
        given = {item.name: getattr(self, item.name) for item in fields(self) if item.init}
        return partial(type(self), **given), ()

    @staticmethod
    def dft(array: AntennaArray, shape: tuple[int, int] | None = None) -> "Codebook":
        """Steering vectors evenly spaced in direction cosine; by default one per element."""
        return DftCodebook(shape or (array.rows, array.columns), array)

    @staticmethod
    def from_weights(array: AntennaArray, weights: ArrayLike, ids: Ids | None = None) -> "Codebook":
        """Any beams, (beams, elements) or a grid (rows, columns, elements), scaled to unit norm."""
        given = np.asarray(weights, dtype=complex)
        table = given.reshape(-1, given.shape[-1])
        table = table / np.linalg.norm(table, axis=1)[:, None]
        return WeightCodebook(_grid(given.shape[:-1]), array, table, ids=ids)

    @staticmethod
    def steered(
        array: AntennaArray, y: ArrayLike, z: ArrayLike = 0.0, ids: Ids | None = None
    ) -> "Codebook":
        """Steering vectors towards a list, or a grid, of direction cosines."""
        y, z = np.broadcast_arrays(y, z)
        table = array.steering(y.ravel(), z.ravel())
        return SteeredCodebook(_grid(y.shape), array, table, np.stack([z.flat, y.flat]), ids=ids)

    def focused(self, ranges: ArrayLike) -> "Codebook":
        """These beams' directions, each focused at each range, in wavelengths. The whole grid
        repeats for each range, so a line of beams becomes a grid of ranges by angles."""
        if self.array is None:
            raise _unknown()
        z, y = self.pointing(np.arange(self.size))
        leads = self.array.leads(y, z, 1 / np.reshape(ranges, (-1, 1)))
        table = np.exp(2j * np.pi * leads).reshape(-1, self.array.elements)
        shape, cosines = (len(leads) * self.shape[0], self.shape[1]), np.tile([z, y], len(leads))
        return FocusedCodebook(shape, self.array, table / self.array.elements**0.5, cosines)

    def quantised(self, phase_bits: int | None) -> "Codebook":
        """These beams as phase shifters of a few bits make them."""
        if phase_bits is None:
            return self
        return self.with_weights(quantise_phases(self.weights, phase_bits))

    def with_weights(self, table: Complexes) -> "Codebook":
        """The same beams, names and directions, made with slightly different weights."""
        raise _unknown()

    @cached_property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def __len__(self) -> int:
        return self.size

    @property
    def full_gain(self) -> float:
        """The power gain that a response of 1 stands for. For an array it is the elements."""
        return self.array.elements if self.array else 1.0

    def id_of(self, beam: int) -> int | str:
        return beam if self.ids is None else self.ids[beam]

    def response(self, y: ArrayLike, z: ArrayLike = 0.0) -> Array:
        """`wᴴa` of every beam towards each direction, (beams, directions). At most 1 in size."""
        return self._response(*np.broadcast_arrays(y, z))

    def response_of(self, beams: ArrayLike, y: Floats, z: Floats) -> Array:
        """`wᴴa` of `beams`, (..., n), towards directions (..., m): shape (..., n, m)."""
        raise _unknown()

    def pointing(self, beams: ArrayLike) -> tuple[Floats, Floats]:
        """Where beams point: their cosines z and y."""
        raise _unknown()

    @cached_property
    def weights(self) -> Complexes:
        """Every beam's unit-norm weights, (beams, elements). They are applied conjugated."""
        return _read_only(self.weights_of(np.arange(self.size)))

    def weights_of(self, beams: ArrayLike) -> Complexes:
        """The weights of some beams, (..., elements), without building the rest."""
        raise _unknown()

    def overlaps(self, beams: Ints) -> Array:
        """`WᴴW` of `beams`, (..., n): shape (..., n, n). Beams that overlap share their noise."""
        weights = self.weights_of(beams)
        return weights.conj() @ weights.swapaxes(-1, -2)

    @cached_property
    def is_orthogonal(self) -> bool:
        """Whether all distinct beams are orthogonal."""
        if self.size > self.weights_of(0).size:
            return False
        return bool(np.all(np.abs(self._cross_overlaps()) < ORTHOGONAL_BELOW))

    @cached_property
    def axis_cosines(self) -> tuple[Floats, Floats]:
        """Where a DFT codebook's rows point in z, and its columns in y."""
        z, y = (_read_only(-1 + 2 * np.arange(beams) / beams) for beams in self.shape)
        return z, y

    @property
    def wraps(self) -> bool:
        """Whether the last beam of an axis is a neighbour of the first."""
        return self.is_dft and self.array is not None and self.array.is_critical

    def _response(self, y: Floats, z: Floats) -> Array:
        return self.response_of(np.arange(self.size), y, z)

    def _cross_overlaps(self) -> Array:
        return self.overlaps(np.arange(self.size)) - np.eye(self.size)


@dataclass(frozen=True, eq=False)
class DftCodebook(Codebook):
    """Exact steering vectors on the DFT grid. They respond in closed form, so none is stored."""

    array: AntennaArray = field()
    is_dft = True

    def pointing(self, beams: ArrayLike) -> tuple[Floats, Floats]:
        row, column = np.divmod(np.asarray(beams), self.shape[1])
        return self.axis_cosines[0][row], self.axis_cosines[1][column]

    def weights_of(self, beams: ArrayLike) -> Complexes:
        z, y = self.pointing(beams)
        return self.array.steering(y, z)

    def response_of(self, beams: ArrayLike, y: Floats, z: Floats) -> Array:
        array = self.array
        beam_z, beam_y = self.pointing(np.asarray(beams)[..., None])
        response = axis_response(array.columns, array.spacing, y[..., None, :] - beam_y)
        if array.rows > 1:
            response *= axis_response(array.rows, array.spacings[0], z[..., None, :] - beam_z)
        return response

    def overlaps(self, beams: Ints) -> Array:
        z, y = self.pointing(beams)
        return self.response_of(beams, y, z)

    def _response(self, y: Floats, z: Floats) -> Array:
        array, (row_z, column_y) = self.array, self.axis_cosines
        along_y = axis_response(array.columns, array.spacing, y - column_y[:, None])
        if array.rows == self.shape[0] == 1:
            return along_y
        along_z = axis_response(array.rows, array.spacings[0], z - row_z[:, None])
        return (along_z[:, None] * along_y).reshape(self.size, -1)

    def _cross_overlaps(self) -> Array:
        # Inner products of steering vectors depend only on their offset on the grid.
        z, y = self.pointing([0])
        return self.response(y, z)[1:]

    def with_weights(self, table: Complexes) -> Codebook:
        cosines = np.stack(self.pointing(np.arange(self.size)))
        return QuantisedDftCodebook(self.shape, self.array, table, cosines, ids=self.ids)


@dataclass(frozen=True, eq=False)
class WeightCodebook(Codebook):
    """Beams of any shape, given by a table of unit-norm weights."""

    array: AntennaArray = field()
    table: Complexes = field()

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", _read_only(self.table))

    def pointing(self, beams: ArrayLike) -> tuple[Floats, Floats]:
        """The centre of each beam's gain pattern, which is its mean phase step along each axis."""
        panel = self.weights_of(beams).reshape(*np.shape(beams), self.array.rows, -1)
        z, y = (
            np.angle(steps.sum(axis=(-2, -1))) / (2 * np.pi * spacing)
            for steps, spacing in (
                (panel[..., 1:, :] * panel[..., :-1, :].conj(), self.array.spacings[0]),
                (panel[..., 1:] * panel[..., :-1].conj(), self.array.spacing),
            )
        )
        return z, y

    def weights_of(self, beams: ArrayLike) -> Complexes:
        return self.table[np.asarray(beams)]

    def response_of(self, beams: ArrayLike, y: Floats, z: Floats) -> Array:
        return self.weights_of(beams).conj() @ self.array.steering(y, z).swapaxes(-1, -2)

    def _response(self, y: Floats, z: Floats) -> Array:
        return (self.table @ self.array.steering(y, z).conj().T).conj()

    def with_weights(self, table: Complexes) -> Codebook:
        return replace(self, table=table)


@dataclass(frozen=True, eq=False)
class SteeredCodebook(WeightCodebook):
    """Beams that were steered towards stated directions."""

    cosines: Floats
    """Each beam's z and y, (2, beams)."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "cosines", _read_only(self.cosines))

    def pointing(self, beams: ArrayLike) -> tuple[Floats, Floats]:
        z, y = self.cosines.take(np.asarray(beams), axis=1)
        return z, y


@dataclass(frozen=True, eq=False)
class FocusedCodebook(SteeredCodebook):
    """Beams for the near field. Their response to a plane wave says little of what they receive."""


@dataclass(frozen=True, eq=False)
class QuantisedDftCodebook(SteeredCodebook):
    """DFT beams whose phases were rounded. They keep the grid, but have no closed form."""

    is_dft = True


def _grid(shape: tuple[int, ...]) -> tuple[int, int]:
    rows, columns = (1, 1, *shape)[-2:]
    return rows, columns


def _unknown() -> ValueError:
    return ValueError("this codebook's weights are unknown")


def _read_only(values: Array) -> Array:
    """The simulator and every agent share one codebook, so a write would change others' rows."""
    view = values.view()
    view.flags.writeable = False
    return view
