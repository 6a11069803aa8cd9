"""An end as it really is: turned, with an element pattern, and with errors that nobody knows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from beamscout.core.codebook import DftCodebook
from beamscout.core.task import End
from beamscout.core.types import Complexes, Floats
from beamscout.sim.antenna.element import tr38901_amplitude
from beamscout.sim.antenna.polarization import element_field
from beamscout.sim.antenna.self_blockage import self_blockage_amplitude
from beamscout.sim.settings.ends import EndSettings, Mount
from beamscout.sim.streams import Purpose, Streams

ORIENTATION_STREAMS = {
    Purpose.UE_ELEMENTS: Purpose.UE_ORIENTATION,
    Purpose.BS_ELEMENTS: Purpose.BS_ORIENTATION,
}


@dataclass(frozen=True)
class Panel:
    """A whole end, or one of its `ports`."""

    end: End
    settings: EndSettings
    errors: Complexes | None = None
    """Each element's true gain and phase, relative to the nominal, for one port after another."""
    towards_link_deg: float = 0.0
    """The end's bearing, if the scenario states none."""
    drawn_deg: tuple[float, float, float] | None = None
    """Its bearing, downtilt and slant in this trial, if its orientation is random."""
    mount: Mount | None = None
    """How this panel is turned against the end that carries it."""
    is_second_polarization: bool = False

    def drawn(self, streams: Streams, purpose: Purpose) -> "Panel":
        """This end in one trial. If nothing is random, all trials share what it has worked out."""
        settings, errors, drawn_deg = self.settings, None, None
        if settings.phase_error_deg or settings.gain_error_db:
            count = settings.array.elements * settings.ports
            phase, gain = streams[purpose].standard_normal((2, count))
            amplitude = 10 ** (settings.gain_error_db * gain / 20)
            errors = amplitude * np.exp(1j * np.radians(settings.phase_error_deg) * phase)
        if settings.orientation == "random":
            # With a uniform sine of the downtilt, every rotation is equally likely.
            bearing, sine, slant = streams[ORIENTATION_STREAMS[purpose]].uniform(-1, 1, 3)
            drawn_deg = 180 * bearing, np.degrees(np.arcsin(sine)), 180 * slant
        if errors is None and drawn_deg is None:
            return self
        return Panel(self.end, settings, errors, drawn_deg=drawn_deg)

    @property
    def ports(self) -> list["Panel"]:
        """Each polarisation of each panel, in the codebook's order."""
        is_single = self.settings.panels is None and self.end.port_codebook is None
        return [self] if is_single else self._several_ports

    @cached_property
    def _several_ports(self) -> list["Panel"]:
        settings, end = self.settings, self.end
        end = replace(end, codebook=end.port_codebook or end.codebook, port_codebook=None)
        seconds = (False, True) if settings.polarization == "dual" else (False,)
        kinds = [(mount, second) for mount in settings.mounts for second in seconds]
        errors = [None] * len(kinds) if self.errors is None else np.split(self.errors, len(kinds))
        return [
            replace(self, end=end, errors=own, mount=mount, is_second_polarization=second)
            for (mount, second), own in zip(kinds, errors, strict=True)
        ]

    @cached_property
    def faces_link(self) -> bool:
        """Whether it has a front, and the scenario leaves its bearing to the channel model."""
        has_front = self.end.has_patterns or not self.is_isotropic
        return self.settings.bearing_deg is None and has_front and not self.drawn_deg

    @cached_property
    def is_isotropic(self) -> bool:
        return self.settings.element == "isotropic"

    @cached_property
    def has_closed_form(self) -> bool:
        """Whether it is one port of perfect elements with DFT beams, and no polarisation."""
        is_ideal = self.errors is None and not self.settings.is_polarized
        return (
            is_ideal and self.settings.panels is None and isinstance(self.end.codebook, DftCodebook)
        )

    @property
    def aperture(self) -> float:
        """A panel's longer side, in wavelengths."""
        array = self.settings.array
        return max(array.rows * array.spacings[0], array.columns * array.spacing)

    @cached_property
    def radius(self) -> float:
        """From a panel's centre to its corner, in wavelengths; 0 if the array is unknown."""
        array = (self.end.port_codebook or self.end.codebook).array
        return array.radius if array else 0.0

    @cached_property
    def axes(self) -> Floats:
        """Its broadside, its left and its top, as rows in the global frame."""
        own, mount = rotation(*self._angles_deg), self.mount
        if mount is None:
            return own
        return rotation(mount.bearing_deg, mount.downtilt_deg, mount.slant_deg) @ own

    def local(self, directions: Floats) -> Floats:
        """Global directions, (..., 3), in the panel's frame, where broadside is +x."""
        return directions @ self.axes.T if self.mount or any(self._angles_deg) else directions

    def amplitude(self, directions: Floats, rays_per_cluster: int = 1) -> Floats | float:
        """What multiplies `wᴴa` towards global directions: the element, √N and the hand."""
        pattern = 1.0 if self.is_isotropic else tr38901_amplitude(self.local(directions))
        if (grip := self.settings.self_blockage) != "none":
            from_handset = directions @ rotation(*self._angles_deg).T
            pattern = pattern * self_blockage_amplitude(from_handset, grip, rays_per_cluster)
        return pattern * self.end.codebook.full_gain**0.5

    def field(self, directions: Floats) -> Floats:
        """Its elements' polarisation towards global directions, (..., 2)."""
        slant_deg = self.settings.polarization_slant_deg + 90 * self.is_second_polarization
        return element_field(directions, self.axes, slant_deg)

    @cached_property
    def _angles_deg(self) -> tuple[float, float, float]:
        settings = self.settings
        bearing_deg = self.towards_link_deg if self.faces_link else settings.bearing_deg or 0.0
        return self.drawn_deg or (bearing_deg, settings.downtilt_deg, settings.slant_deg)


def rotation(bearing_deg: float, downtilt_deg: float, slant_deg: float) -> Floats:
    """The axes, as rows, after TR 38.901's three turns (§7.1.3): about z, then y, and then x."""
    bearing, tilt, slant = np.radians([bearing_deg, downtilt_deg, slant_deg])
    forward, up = np.array([np.cos(bearing), np.sin(bearing), 0.0]), np.array([0.0, 0.0, 1.0])
    broadside = np.cos(tilt) * forward - np.sin(tilt) * up
    left = np.array([-np.sin(bearing), np.cos(bearing), 0.0])
    top = np.sin(tilt) * forward + np.cos(tilt) * up
    cosine, sine = np.cos(slant), np.sin(slant)
    return np.array([broadside, cosine * left + sine * top, cosine * top - sine * left])
