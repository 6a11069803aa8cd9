"""A codebook's file while it is read: its numbers, what it states, and what is in doubt."""

from dataclasses import dataclass, field

from beamscout.core.array import AntennaArray
from beamscout.core.types import Array, Ints
from beamscout.formats.codebooks.options import Axis, CodebookFormat, Unit
from beamscout.formats.doubts import Doubts
from beamscout.formats.tables.table import Label


@dataclass(eq=False)
class Source(Doubts):
    array: AntennaArray
    options: CodebookFormat
    notes: list[str] = field(default_factory=list)
    """The parts of the read's one-line account."""

    def doubt_values(self, cause: str, line: int | None = None) -> None:
        """A doubt that `check_values: false` lifts."""
        if self.options.check_values:
            self.doubt(f"{cause}, or add `check_values: false` if the file is right", line)


@dataclass(frozen=True, eq=False)
class Stored:
    """Numbers as a file holds them, with whatever the file itself says about them."""

    values: Array
    axes: list[Axis] | None = None
    unit: Unit | None = None
    labels: tuple[list[Label] | None, list[Label] | None] = None, None
    """Of a table's rows, and of its columns."""
    lines: Ints | None = None
    """The line of each row of a table."""
    are_codes: bool = False
