"""What a user may state about files of measured patterns."""

import glob
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from beamscout.core.options import InputFile, Options
from beamscout.formats.codebooks.options import MAX_BEAMS
from beamscout.formats.options import listed, ours_first
from beamscout.formats.tables.name_order import NameOrder

Column = Literal["beam", "azimuth", "zenith", "elevation", "gain"]
Axis = Literal["beam", "zenith", "azimuth"]
Unit = Literal["dbi", "db", "linear"]


def _expanded(names: Any) -> list[Any]:
    """The files that wildcards match, with numbers in order, so that 2 comes before 10."""
    files = []
    for name in listed(names):
        is_pattern = isinstance(name, str | Path) and "\0" not in str(name)
        is_pattern = is_pattern and not os.path.isfile(name)
        found = glob.glob(os.path.expanduser(name)) if is_pattern else []
        files += NameOrder(found).sorted() or [name]
    return files


class PatternFiles(Options):
    """Where beams' measured patterns are, and how to read them where the files do not say."""

    file: Annotated[
        list[InputFile],
        BeforeValidator(_expanded, json_schema_input_type=str | list[str]),
        Field(min_length=1, max_length=MAX_BEAMS),
    ]
    """One file of all beams, or a file for each: as a list, or with a wildcard such as `*`."""
    columns: Annotated[dict[Column, str | list[str]], ours_first(Column)] = Field({})
    """The table's own names for `beam`, `azimuth`, `zenith`, `elevation` and `gain`. Several
    columns of gain are a beam each."""
    unit: Unit | None = None
    """`dbi` is a calibrated gain. `db` and `linear` are powers on any one scale."""
    angle_unit: Literal["deg", "rad"] | None = None
    """That of a table's angles, if their names do not say."""
    broadside_deg: float | None = Field(None, ge=-360, le=360)
    """The file's azimuth of the panel's broadside. Default: 0."""
    peak_gain_dbi: float | None = Field(None, ge=-100, le=100)
    """Scale all beams alike, so that the highest gain is this. Default: a gain in dB stands, and
    anything else is scaled to a mean of 0 dBi."""
    noise_floor: float | None = Field(None, ge=-400, le=1e20)
    """What the measuring receiver read with no signal, in the file's unit. It is taken away."""
    variable: str | None = None
    """Which array of a `.mat` or `.npz` file, or which sheet of a workbook."""
    axes: list[Axis] | None = None
    """What an array's axes run over. An axis of length 1 needs no name."""
    azimuth_range_deg: tuple[float, float] | None = None
    """The first and the last of an array's evenly spaced azimuths."""
    zenith_range_deg: tuple[float, float] | None = None
    """The same for its zeniths."""
    reverse: bool = False
    """Number the beams from the last to the first."""
    check_values: bool = True
    """`false` accepts gains that look impossible."""

    @model_validator(mode="before")
    @classmethod
    def _files_alone(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str | Path | list | tuple) else value
