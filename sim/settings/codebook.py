"""The `codebook` section of an end, and the codebook that it describes."""

from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt, model_validator

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.options import InputFile
from beamscout.formats.codebooks.angles import cosines
from beamscout.formats.codebooks.options import MAX_BEAMS, CodebookFormat
from beamscout.formats.codebooks.reader import read_codebook
from beamscout.formats.patterns.options import PatternFiles
from beamscout.formats.patterns.reader import read_patterns
from beamscout.sim.settings.unions import one_message


def _distinct(values: list[float], noun: str = "angle") -> list[float]:
    if not values or len(set(values)) < len(values):
        raise ValueError(f"must list at least one {noun}, and each only once")
    return values


Azimuths = Annotated[list[Annotated[float, Field(ge=-360, le=360)]], AfterValidator(_distinct)]
Zeniths = Annotated[list[Annotated[float, Field(ge=0, le=180)]], AfterValidator(_distinct)]
Ranges = Annotated[
    list[Annotated[float, Field(ge=1e-3, allow_inf_nan=False)]],
    AfterValidator(lambda ranges: _distinct(ranges, "range")),
]
CountOrGrid = Annotated[
    PositiveInt | tuple[PositiveInt, PositiveInt],
    one_message("must be a whole number from 1, or [rows, columns]"),
]


class CodebookSettings(CodebookFormat):
    """The beams that an end may answer with: DFT beams, beams at stated angles, or a file's."""

    size: CountOrGrid | None = None
    """DFT beams, as a number or as [rows, columns]. Default: one per element."""
    azimuths_deg: Azimuths | None = None
    """Steer a beam to each of these angles from broadside, at each zenith. Default: 0 alone."""
    zeniths_deg: Zeniths | None = None
    """Those zeniths, down from the panel's own +z axis. Default: 90 alone."""
    ranges_m: Ranges | None = None
    """Focus each DFT or steered beam at each of these distances, for the near field. The beams of
    the first range come first."""
    file: InputFile | None = None
    """A table or an array of the beams' weights, phases, phase codes or angles."""
    patterns: PatternFiles | None = None
    """Beams known only by their measured gain over angle: a file, several, or a mapping."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        angles = self.azimuths_deg or self.zeniths_deg
        given = {"size": self.size, "file": self.file, "angles": angles, "patterns": self.patterns}
        if len(sources := [name for name, value in given.items() if value is not None]) > 1:
            raise ValueError(f"give {sources[0]} or {sources[1]}, not both")
        if self.ranges_m and (self.file or self.patterns):
            raise ValueError("ranges_m focuses DFT beams or stated angles, and not a file's beams")
        for name, field in CodebookFormat.model_fields.items():
            if self.file is None and getattr(self, name) not in (field.default, []):
                where = "inside patterns" if self.patterns else "with a file"
                raise ValueError(f"{name} goes {where}")
        return self

    def check_against(self, array: AntennaArray) -> None:
        """Raise `ValueError` if these settings do not suit the array. No file is read."""
        rows, columns = map(len, self._angles) if self._angles else self._dft_shape(array)
        rows *= len(self.ranges_m or [None])
        if rows * columns > MAX_BEAMS:
            raise ValueError(
                f"codebook: {rows * columns:,} is past the limit of {MAX_BEAMS:,} beams"
            )
        if isinstance(self.size, int) and min(array.rows, array.columns) > 1:
            raise ValueError("codebook: a planar array's size must be [rows, columns]")

    def build(self, array: AntennaArray, constant_modulus: bool = True) -> Codebook:
        """The beams, before any phase shifter rounds them."""
        if self.patterns is not None:
            return read_patterns(self.patterns)
        if self.file is not None:
            return read_codebook(self.file, array, self, constant_modulus)
        if self._angles is None:
            return Codebook.dft(array, self._dft_shape(array))
        zeniths, azimuths = self._angles
        return Codebook.steered(array, *cosines(azimuths, np.array(zeniths)[:, None]))

    @property
    def _angles(self) -> tuple[list[float], list[float]] | None:
        if self.zeniths_deg is None and self.azimuths_deg is None:
            return None
        return self.zeniths_deg or [90.0], self.azimuths_deg or [0.0]

    def _dft_shape(self, array: AntennaArray) -> tuple[int, int]:
        if self.size is None:
            return array.rows, array.columns
        rows, columns = (self.size, self.size) if isinstance(self.size, int) else self.size
        # An axis with one element has one beam.
        return rows if array.rows > 1 else 1, columns if array.columns > 1 else 1
