"""The `ue` and `bs` sections of a scenario."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from beamscout.core.array import AntennaArray
from beamscout.core.codebook.ports import stacked
from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.task import End
from beamscout.formats.codebooks.options import MAX_BEAMS
from beamscout.sim.paths import LIGHT_M_PER_S
from beamscout.sim.settings.codebook import CodebookSettings, CountOrGrid
from beamscout.sim.settings.sections import DEFAULT_CARRIER_GHZ
from beamscout.sim.settings.unions import one_message

MAX_ANTENNAS = 4096
MAX_PANELS = 8

Step = Annotated[float, Field(gt=0, le=100)]
Spacing = Annotated[
    Step | tuple[Step, Step],
    one_message("must be above 0 and at most 100, or [vertical, horizontal]"),
]


class Mount(Options):
    """How a panel is turned against the end that carries it."""

    bearing_deg: float = 0.0
    """The azimuth of its broadside, from the end's own +x towards its +y."""
    downtilt_deg: float = Field(0.0, ge=-90, le=90)
    """How far its broadside points below the end's own horizon."""
    slant_deg: float = 0.0
    """How far it is turned about its broadside."""


class EndSettings(Options):
    """An end's antenna panels and their beams."""

    antennas: CountOrGrid = 128
    """A panel's elements in a line, or [rows, columns]. At most 4,096 at an end, over all its
    panels and polarisations."""
    codebook: CodebookSettings = Field(default_factory=CodebookSettings)
    """The beams that this end may answer with, on each panel and polarisation. At most 16,384."""
    spacing: Spacing = 0.5
    """Between elements, in wavelengths: one number, or [vertical, horizontal]."""
    bearing_deg: float | None = None
    """The azimuth of broadside, from +x towards +y. Default: a panel of `tr38901` elements faces
    its link, and an isotropic one, which has no back, faces +x."""
    downtilt_deg: float = Field(0.0, ge=-90, le=90)
    """How far broadside points below the horizon."""
    slant_deg: float = 0.0
    """How far the end is turned about its broadside, which raises its left side."""
    orientation: Literal["fixed", "random"] = "fixed"
    """`random` draws the three angles in each trial, with every rotation equally likely."""
    panels: Annotated[list[Mount], Field(min_length=1, max_length=MAX_PANELS)] | None = None
    """Several like panels, each with its angles against the end, or a number of panels that face
    evenly around it. Each has the whole codebook, and a beam uses one of them."""
    polarization: Literal["single", "dual"] | None = None
    """`dual` gives each panel the codebook on each of two polarisations, at right angles. Default:
    single, and matched to the other end unless that states one, or an end is slanted or random."""
    polarization_slant_deg: float = 0.0
    """The angle of the first polarisation from the panel's vertical. −45 makes a dual one cross."""
    self_blockage: Literal["none", "portrait", "landscape"] = "none"
    """How a handset is held. Paths behind the hand and body lose 30 dB (TR 38.901, model A)."""
    element: Literal["isotropic", "tr38901"] = "isotropic"
    """The element pattern. `tr38901` has 8 dBi of gain and 65° beamwidths."""
    constant_modulus: bool = True
    """`false` lets weights differ in amplitude."""
    phase_bits: int | None = Field(None, ge=1, le=16)
    """The phase shifters' resolution. It quantises every beam."""
    phase_error_deg: float = Field(0.0, ge=0, le=360)
    """RMS error of each element's phase, drawn once a trial. The agent is not told."""
    gain_error_db: float = Field(0.0, ge=0, le=20)
    """RMS error of each element's gain, likewise."""

    @field_validator("panels", mode="before", json_schema_input_type=int | list[Mount] | None)
    @classmethod
    def _evenly_around(cls, value: Any) -> Any:
        if isinstance(value, list | tuple | None):
            if not all(isinstance(panel, dict | Mount) for panel in value or ()):
                raise ValueError("must list each panel's angles, as in [{bearing_deg: 90}, …]")
            return value
        if isinstance(value, bool) or value not in range(1, MAX_PANELS + 1):
            raise ValueError(f"must be a number from 1 to {MAX_PANELS}, or a list of their angles")
        return [{"bearing_deg": 360 * panel / value} for panel in range(int(value))]

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if (elements := self.array.elements * self.ports) > MAX_ANTENNAS:
            ports = ", over all panels and polarisations," * (self.ports > 1)
            raise ValueError(f"antennas: {elements:,}{ports} is past the limit of {MAX_ANTENNAS:,}")
        self.codebook.check_against(self.array)
        if self.codebook.patterns and (self.ports > 1 or self.phase_bits):
            raise ValueError(
                "codebook: measured patterns are the whole end's beams as they are, so leave out "
                "panels, dual polarization and phase_bits"
            )
        return self

    @property
    def array(self) -> AntennaArray:
        """One panel's."""
        rows, columns = (1, self.antennas) if isinstance(self.antennas, int) else self.antennas
        if isinstance(self.spacing, tuple):
            return AntennaArray(rows, columns, self.spacing[1], self.spacing[0])
        return AntennaArray(rows, columns, self.spacing)

    @property
    def mounts(self) -> list[Mount | None]:
        return [*self.panels] if self.panels else [None]

    @property
    def ports(self) -> int:
        """Panels times polarisations."""
        return len(self.mounts) * (2 if self.polarization == "dual" else 1)

    @property
    def is_polarized(self) -> bool:
        """Whether this end makes a link's polarisation count."""
        is_rolled = self.slant_deg or any(mount.slant_deg for mount in self.panels or ())
        is_stated = self.polarization or self.polarization_slant_deg
        return bool(is_stated or is_rolled or self.orientation == "random")

    def build(self, rf_chains: int = 1, carrier_ghz: float = DEFAULT_CARRIER_GHZ) -> End:
        """What an agent may know of this end."""
        codebook = self.codebook.build(self.array, self.constant_modulus)
        if (beams := codebook.size * len(self.codebook.ranges_m or [0]) * self.ports) > MAX_BEAMS:
            raise InputError(
                f"codebook: {beams:,} beams, over all panels and polarisations, is past the limit "
                f"of {MAX_BEAMS:,}"
            )
        if self.codebook.ranges_m:
            wavelength_m = LIGHT_M_PER_S / (carrier_ghz * 1e9)
            codebook = codebook.focused([each / wavelength_m for each in self.codebook.ranges_m])
        codebook = codebook.quantised(self.phase_bits)
        hardware = rf_chains, self.constant_modulus, self.phase_bits
        if self.ports == 1:
            return End(codebook, *hardware)
        return End(stacked(codebook, self.ports), *hardware, port_codebook=codebook)


class BSSettings(EndSettings):
    """The base station's panels, beams and receive chains."""

    rf_chains: int = Field(4, ge=1, le=256)
    """N_rf: how many beams the BS measures in one slot of an uplink."""
