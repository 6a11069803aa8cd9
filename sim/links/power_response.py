"""The response of beam pairs where an end's beams are measured patterns, which have no phase.

Without phases, nobody can say how two paths interfere in a beam. Averaged over the unknown phases,
they add in power: `SNR(f, w) = P · Σ_p |α_p|² · G_f(p) · G_w(p)`.
"""

import numpy as np

from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.core.types import Array, Complexes, Floats
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.steering import View
from beamscout.sim.antenna.wavefronts import Arrival
from beamscout.sim.links.band import Band
from beamscout.sim.paths import Paths
from beamscout.sim.protocol.burst import Burst


class PowerResponse:
    """Some paths between two ports. It answers what a `Response` does."""

    def __init__(
        self, gain: Complexes, paths: Paths, band: Band, panels: tuple[Panel, Panel]
    ) -> None:
        self.size, self.count = np.abs(gain), len(band.frequencies_hz)
        self.ue, self.bs = (
            _PatternEnd(codebook, panel.local(directions))
            if isinstance(codebook := panel.end.codebook, PatternCodebook)
            else _ArrayEnd(panel, directions, range_m, band)
            for panel, (directions, range_m) in zip(panels, paths.geometry, strict=True)
        )

    def modes(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, modes). No two paths share a mode, so none interfere."""
        modes = self.size[..., None, None, :] * self.ue.modes(ue[:, None]) * self.bs.modes(bs)
        return modes.reshape(*bs.shape[:2], -1).astype(complex)

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        """A flat `g_k` of the right energy, with the phases of the slot's strongest mode."""
        modes = np.pad(self.modes(ue, bs), ((0, 0), (0, 0), (0, 1)))
        power = np.abs(modes) ** 2
        strongest = power.sum(axis=1, keepdims=True).argmax(axis=2, keepdims=True)
        phases = np.angle(np.take_along_axis(modes, strongest, axis=2))
        return (power.sum(axis=2, keepdims=True) ** 0.5 * np.exp(1j * phases)).repeat(self.count, 2)

    def snr_matrix(self) -> Floats:
        return (self.ue.powers() * self.size**2) @ self.bs.powers().T

    def entries(self, burst: Burst) -> tuple[int, int]:
        per_path = max(self.ue.entries, self.bs.entries) * burst.chains
        return max(per_path * self.size.shape[-1], self.count * burst.chains), 1


class _PatternEnd:
    entries = 4
    """How many numbers it works with for each path and beam."""

    def __init__(self, codebook: PatternCodebook, local: Floats) -> None:
        self.codebook, self.local = codebook, local

    def powers(self, beams: Array | None = None) -> Floats:
        """Each beam's gain towards each path, as a share of the full gain."""
        return self.codebook.gain_towards(self.local, beams) / self.codebook.full_gain

    def modes(self, beams: Array) -> Array:
        return np.sqrt(self.powers(beams))[..., None, :]


class _ArrayEnd:
    """The other end, whose beams may squint, and see spherical waves."""

    def __init__(
        self, panel: Panel, directions: Floats, range_m: Floats | None, band: Band
    ) -> None:
        arrival = Arrival.of(panel, directions, range_m, band.wavelength_m, panel.radius)
        self.view = View(arrival.waves(), band.nodes.at)
        self.entries = len(band.nodes.at) * panel.end.array.elements
        self.mixing = np.linalg.qr(band.node_weights.T, mode="r") / len(band.frequencies_hz) ** 0.5
        """Takes responses at the band's nodes to modes, whose energy is the band's mean."""

    def powers(self) -> Floats:
        return (np.abs(self._mixed(self.view.table)) ** 2).sum(axis=-2)

    def modes(self, beams: Array) -> Array:
        return self._mixed(self.view.response(beams))

    def _mixed(self, terms: Array) -> Array:
        nodes, paths = len(self.view.scales), self.view.waves.count
        return self.mixing @ terms.reshape(*terms.shape[:-1], nodes, paths)
