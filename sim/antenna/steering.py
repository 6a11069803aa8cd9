"""How a panel's elements and beams respond to waves, at the carrier and beside it.

A frequency is given as a `scale`: its ratio to the carrier. Whatever is worked out at several has
an axis of *terms*, which holds every wave at the first frequency, then at the second, and so on.
"""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache

import numpy as np

from beamscout.core.codebook import Codebook, DftCodebook
from beamscout.core.types import Array, Complexes, Floats, Ints
from beamscout.sim.antenna.dft_table import dft_table
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.propagation import phasors

HELD_ENTRIES = 2**22
"""A table of more numbers than this is not kept, but worked out a frequency at a time."""
FEW_WAVES = 8
"""For more waves, a table that will be interpolated is worth making in single precision."""


class Waves(ABC):
    """Waves at a panel. Those that move have a leading axis of instants."""

    def __init__(self, panel: Panel, shape: tuple[int, ...]) -> None:
        self.panel, self.codebook = panel, panel.end.codebook
        self.count, self.moves = shape[-1], len(shape) > 1

    @property
    def needs_elements(self) -> bool:
        """Whether the codebook's own response will not do, so that the elements are summed."""
        return True

    @abstractmethod
    def nominal_steering(self, scales: Floats) -> Complexes:
        """`a` of perfect elements, (..., terms, elements)."""

    def steering(self, scales: Floats) -> Complexes:
        """The true `a`, (..., elements, terms)."""
        steering = self.nominal_steering(scales)
        if self.panel.errors is not None:
            steering *= self.panel.errors
        return steering.swapaxes(-1, -2)

    def table(self, scales: Floats) -> Array:
        """`wᴴa` of every codebook beam at one instant, (beams, terms)."""
        steering = self.steering(scales)
        if steering.dtype == np.complex64:
            return conjugate_weights(self.codebook) @ steering
        return (self.codebook.weights @ steering.conj()).conj()

    def response_of(self, beams: Array, scales: Floats) -> Array:
        """`wᴴa`, (slots, n, terms), of indices, (slots, n), or of weights, (slots, n, elements)."""
        weights = self.codebook.weights_of(beams) if beams.ndim == 2 else beams
        return weights.conj() @ self.steering(scales)


class PlaneWaves(Waves):
    """At another frequency, a plane wave acts as one at the carrier with its cosines scaled."""

    def __init__(self, panel: Panel, local: Floats) -> None:
        super().__init__(panel, local.shape[:-1])
        self.y, self.z = local[..., 1], local[..., 2]

    @property
    def needs_elements(self) -> bool:
        return self.panel.errors is not None

    def nominal_steering(self, scales: Floats) -> Complexes:
        array = self.panel.end.array
        if len(scales) == 1:
            return array.steering(*self._cosines(scales))
        leads = array.leads(*self._cosines(scales))
        return phasors(leads, np.float32(array.elements**-0.5))

    def table(self, scales: Floats) -> Array:
        if self.needs_elements:
            return super().table(scales)
        if isinstance(self.codebook, DftCodebook):
            is_single = len(scales) > 1 and self.count > FEW_WAVES
            precision = np.float32 if is_single else np.float64
            return dft_table(self.codebook, *self._cosines(scales), precision)
        return self.codebook.response(*self._cosines(scales))

    def response_of(self, beams: Array, scales: Floats) -> Array:
        if beams.ndim > 2 or self.needs_elements:
            return super().response_of(beams, scales)
        return self.codebook.response_of(beams, *self._cosines(scales))

    def _cosines(self, scales: Floats) -> tuple[Floats, Floats]:
        # A codebook with no array is known at the carrier alone.
        if len(scales) == 1 and scales[0] == 1:
            return self.y, self.z
        column = scales[:, None] if self.codebook.array else np.ones((len(scales), 1))
        shape = *self.y.shape[:-1], -1
        y, z = self.y[..., None, :] * column, self.z[..., None, :] * column
        return y.reshape(shape), z.reshape(shape)


class SphericalWaves(Waves):
    """Waves whose phase at each element follows that element's own distance from their source."""

    def __init__(self, panel: Panel, leads: Floats, shares: Floats | float = 1.0) -> None:
        """`leads`, (..., waves, elements), are in wavelengths ahead of the centre. `shares` scale
        each wave at each element."""
        super().__init__(panel, leads.shape[:-1])
        self.leads = leads
        self.sizes = np.asarray(shares * leads.shape[-1] ** -0.5, np.float32)

    def nominal_steering(self, scales: Floats) -> Complexes:
        cycles = self.leads[..., None, :, :] * scales[:, None, None]
        return phasors(cycles, self.sizes).reshape(*cycles.shape[:-3], -1, cycles.shape[-1])


class View:
    """Some waves at some frequencies, with the tables that are worth keeping."""

    def __init__(self, waves: Waves, scales: Floats) -> None:
        self.waves, self.scales = waves, scales
        array, terms = waves.codebook.array, waves.count * len(scales)
        rows = max(waves.codebook.size, array.elements if array else 0)
        self.holds_tables = len(scales) == 1 or rows * terms <= HELD_ENTRIES
        self._tables: dict[bytes, Array] = {}
        self._products: Array | None = None

    def table_at(self, scales: Floats) -> Array:
        """`wᴴa` of every codebook beam at one instant, (beams, terms), which is kept."""
        if (key := scales.tobytes()) not in self._tables:
            self._tables[key] = self.waves.table(scales)
        return self._tables[key]

    def products(self, scales: Floats) -> Array:
        """`wᴴa·conj(wᴴa′)` of the `wave_pairs` at each frequency in turn, (..., products, beams).

        It is kept, since a link always asks for the same frequencies.
        """
        if self._products is None:
            waves, (first, second) = self.waves, wave_pairs(self.waves.count)
            table, beams = self.table_at(scales).swapaxes(-1, -2), waves.codebook.size
            table = table.reshape(*table.shape[:-2], len(scales), waves.count, beams)
            products = table.take(first, axis=-2)
            products *= table.conj().take(second, axis=-2)
            self._products = products.reshape(*table.shape[:-3], -1, beams)
        return self._products

    @cached_property
    def table(self) -> Array:
        return np.ascontiguousarray(in_precision(self.table_at(self.scales), np.float64))

    @cached_property
    def steering(self) -> Complexes:
        return in_precision(self.waves.steering(self.scales), np.float64)

    def response(self, beams: Array) -> Array:
        """`wᴴa`, (slots, n, terms), of indices, (slots, n), or of weights, (slots, n, elements)."""
        waves = self.waves
        if not self.holds_tables:
            parts = [waves.response_of(beams, scale) for scale in self.scales[:, None]]
            return np.concatenate(parts, axis=-1)
        if beams.ndim == 2:
            if not waves.moves:
                return self.table[beams]
            if not waves.needs_elements:
                return waves.response_of(beams, self.scales)
            beams = waves.codebook.weights_of(beams)
        return beams.conj() @ self.steering

    def response_between(self, beams: Array, basis: Floats | None) -> Array:
        """The same where the waves' instants are nodes, with `basis` (nodes, slots) between."""
        if basis is None or not self.waves.moves:
            return self.response(beams)
        if beams.ndim == 2:
            used, where = np.unique(beams, return_inverse=True)
            at_nodes = self.response(np.broadcast_to(used, (len(basis), len(used))))
        else:
            where = np.arange(beams[..., 0].size).reshape(beams.shape[:2])
            at_nodes = self.response(beams.reshape(1, where.size, -1))
        if at_nodes.shape[1] <= len(basis):
            return np.tensordot(basis.T, at_nodes, 1)[np.arange(len(beams))[:, None], where]
        parts = zip(basis[..., None, None], at_nodes, strict=True)
        return np.asarray(sum(weight * table[where] for weight, table in parts))


@lru_cache(maxsize=8)
def wave_pairs(waves: int) -> tuple[Ints, Ints]:
    """Each wave with itself, and then each pair of different waves once."""
    first, second = np.hstack([np.diag_indices(waves), np.triu_indices(waves, 1)])
    return first, second


def in_precision(values: Array, precision: type[np.floating]) -> Array:
    """Real numbers stay real, and complex ones complex."""
    kind = np.promote_types(precision, np.complex64) if values.dtype.kind == "c" else precision
    return values.astype(kind, copy=False)


@lru_cache(maxsize=4)
def conjugate_weights(codebook: Codebook) -> Complexes:
    """In single precision."""
    return codebook.weights.conj().astype(np.complex64)
