"""The `ue` and `bs` sections of a scenario."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, ValidationError, WrapValidator, model_validator

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError
from beamscout.core.options import InputFile, Options
from beamscout.core.task import End

MAX_ANTENNAS = 4096
MAX_BEAMS = 16_384
MODULUS_TOLERANCE = 1e-2
"""How far a file's moduli may differ and count as constant: weights are often printed short."""


def _count_or_grid(value: Any, handler: Any) -> Any:
    """One message, where pydantic would give one for each member of the union."""
    sizes = value if isinstance(value, list | tuple) else [value]
    with suppress(ValidationError):
        if not any(isinstance(size, bool) for size in sizes):
            return handler(value)
    raise ValueError("must be a whole number from 1, or [rows, columns]")


CountOrGrid = Annotated[
    PositiveInt | tuple[PositiveInt, PositiveInt], WrapValidator(_count_or_grid)
]


class CodebookSettings(Options):
    """The beams that an end may answer with: DFT beams, or a file's."""

    size: CountOrGrid | None = None
    """DFT beams, as a number or as [rows, columns]. Default: one per element."""
    file: InputFile | None = None
    """A table of weights, or of phases in degrees, with a row per beam."""
    beams: list[str] | None = None
    """The file's beams to keep, by name or by a pattern such as `dft*`. Default: all."""
    conjugate: bool = False
    """Conjugate the file's weights, if its beams come out mirrored."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file is not None and self.size is not None:
            raise ValueError("give size or file, not both")
        if self.file is None and (self.beams or self.conjugate):
            raise ValueError("beams and conjugate go with a file")
        return self


class EndSettings(Options):
    """An antenna panel and its beams."""

    antennas: CountOrGrid = 128
    """Elements in a line, or [rows, columns]. At most 4,096 in all."""
    codebook: CodebookSettings = Field(default_factory=CodebookSettings)
    """The beams that this end may answer with. At most 16,384."""
    spacing: float = Field(0.5, gt=0, le=100)
    """Between elements, in wavelengths."""
    bearing_deg: float = 0.0
    """The azimuth of broadside, from +x towards +y."""
    downtilt_deg: float = Field(0.0, ge=-90, le=90)
    """How far broadside points below the horizon."""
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

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        array, (rows, columns) = self.array, self._beam_grid
        if array.elements > MAX_ANTENNAS:
            raise ValueError(f"antennas: {array.elements:,} is past the limit of {MAX_ANTENNAS:,}")
        if rows * columns > MAX_BEAMS:
            raise ValueError(
                f"codebook: {rows * columns:,} is past the limit of {MAX_BEAMS:,} beams"
            )
        if isinstance(self.codebook.size, int) and min(array.rows, array.columns) > 1:
            raise ValueError("codebook: a planar array's size must be [rows, columns]")
        return self

    @property
    def array(self) -> AntennaArray:
        rows, columns = (1, self.antennas) if isinstance(self.antennas, int) else self.antennas
        return AntennaArray(rows, columns, self.spacing)

    @property
    def _beam_grid(self) -> tuple[int, int]:
        array, size = self.array, self.codebook.size
        if size is None:
            return array.rows, array.columns
        rows, columns = (size, size) if isinstance(size, int) else size
        # An axis with one element has one beam.
        return rows if array.rows > 1 else 1, columns if array.columns > 1 else 1

    def build(self, rf_chains: int = 1) -> End:
        """What an agent may know of this end."""
        codebook = self._build_codebook().quantised(self.phase_bits)
        return End(codebook, rf_chains, self.constant_modulus, self.phase_bits)

    def _build_codebook(self) -> Codebook:
        source = self.codebook
        if source.file is None:
            return Codebook.dft(self.array, self._beam_grid)
        from beamscout.formats.codebook_file import read_codebook

        codebook = read_codebook(source.file, self.array, source.beams, source.conjugate)
        if codebook.size > MAX_BEAMS:
            cause = f"its {codebook.size:,} beams are past the limit of {MAX_BEAMS:,}"
            raise InputError.at(source.file, None, cause)
        ripple = np.abs(np.abs(codebook.weights) * self.array.elements**0.5 - 1).max(axis=1)
        if not self.constant_modulus:
            return codebook
        if ripple.max() > MODULUS_TOLERANCE:
            beam = codebook.id_of(int(ripple.argmax()))
            cause = f"beam {beam}'s weights differ in amplitude; set constant_modulus: false"
            raise InputError.at(source.file, None, cause)
        # The rest is the file's rounding, which the hardware could not make.
        phasors = np.exp(1j * np.angle(codebook.weights))
        return replace(codebook, table=phasors / self.array.elements**0.5)


class BSSettings(EndSettings):
    """The base station's panel, beams and receive chains."""

    rf_chains: int = Field(4, ge=1, le=256)
    """N_rf: how many beams the BS measures in one slot."""
