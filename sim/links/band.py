"""The subcarriers, and the few frequencies among them at which beams must be worked out."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from beamscout.core.numerics.interpolation import Nodes, gauss_rule, interpolation_nodes, node_count
from beamscout.core.task import subcarrier_offsets_hz
from beamscout.core.types import Complexes, Floats
from beamscout.sim.oxygen import oxygen_db_per_m
from beamscout.sim.paths import LIGHT_M_PER_S
from beamscout.sim.settings.sections import LinkSettings

CARRIER = np.ones(1)
"""The scale of a band in which no beam squints."""
MOST_SAMPLES = 256
"""Gauss's rule for more frequencies than this can take longer to find than it saves."""


@dataclass(frozen=True, eq=False)
class Band:
    carrier_hz: float
    frequencies_hz: Floats
    """`f_k`, from the carrier."""
    reach: float
    """The most, in wavelengths, by which a path between two elements is longer or shorter than
    that between the arrays' centres. It is 0 if beam squint is left out."""

    @staticmethod
    def of(link: LinkSettings, carrier_ghz: float, reach: float) -> "Band":
        squints = link.beam_squint and link.subcarriers > 1
        return _shared(carrier_ghz, link.subcarriers, link.bandwidth_mhz, reach * squints)

    @property
    def wavelength_m(self) -> float:
        return LIGHT_M_PER_S / self.carrier_hz

    @property
    def precision(self) -> type[np.floating]:
        """Of amplitudes. Interpolating a squint errs a hundred times more than single does."""
        return np.float32 if self.reach else np.float64

    @cached_property
    def phase_slopes(self) -> Complexes:
        """`−j2π·f_k`, which a delay multiplies."""
        return -2j * np.pi * self.frequencies_hz

    @cached_property
    def scales(self) -> Floats:
        """Each subcarrier's frequency over the carrier, as the steering vectors see it."""
        return 1 + self.frequencies_hz / self.carrier_hz if self.reach else CARRIER

    @cached_property
    def nodes(self) -> Nodes:
        """The scales from which a pair's response to a path is interpolated to the subcarriers."""
        return interpolation_nodes(self.scales, self._phase_rad)

    @cached_property
    def node_weights(self) -> Floats:
        """Each node's weight on each subcarrier, (nodes, subcarriers)."""
        count, basis = len(self.frequencies_hz), self.nodes.basis
        if basis is not None:
            return basis
        return np.eye(count) if self.reach else np.ones((1, count))

    @cached_property
    def energy_nodes(self) -> Nodes:
        """The same for the product of two such responses, which turns twice as fast."""
        return interpolation_nodes(self.scales, 2 * self._phase_rad)

    @cached_property
    def excess_oxygen_db_per_m(self) -> Floats:
        """What each subcarrier loses beyond the carrier's loss."""
        at_carrier = oxygen_db_per_m(self.carrier_hz)
        return oxygen_db_per_m(self.carrier_hz + self.frequencies_hz) - at_carrier

    def samples_needed(self, spread_s: float) -> int:
        """How many frequencies give the mean energy of paths whose delays span `spread_s`."""
        count = len(self.frequencies_hz)
        phase_rad = 2 * self._phase_rad + np.pi * spread_s * float(np.ptp(self.frequencies_hz))
        # Gauss's rule is exact to twice the degree that its nodes could interpolate.
        needed = (node_count(phase_rad, 2 * count) + 1) // 2
        return needed if 1 < needed <= MOST_SAMPLES else count

    def sampled(self, count: int) -> tuple["Band", Floats]:
        """A band of so many frequencies, and their weights in a mean over this one."""
        if count == len(self.frequencies_hz):
            return self, np.full(count, 1 / count)
        frequencies_hz, weights = gauss_rule(self.frequencies_hz, count)
        return replace(self, frequencies_hz=frequencies_hz), weights

    @property
    def _phase_rad(self) -> float:
        return float(np.pi * self.reach * np.ptp(self.scales))


@lru_cache(maxsize=16)
def _shared(carrier_ghz: float, subcarriers: int, bandwidth_mhz: float, reach: float) -> Band:
    """Every link of a setup has the same band, so its nodes are found once."""
    return Band(carrier_ghz * 1e9, subcarrier_offsets_hz(subcarriers, bandwidth_mhz), reach)
