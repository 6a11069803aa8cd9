"""The parameters of coded sounding."""

from pydantic import ConfigDict, Field

from beamscout.core.options import Options


class CodedOptions(Options):
    """How the coded beams are chosen, and how paths are fitted to their readings."""

    model_config = ConfigDict(frozen=True)

    looks: int = Field(5, ge=1, le=32)
    """How many times every pair of directions is read. Fewer looks give each beam more gain, and
    more looks tell more directions apart."""
    points_per_bin: int = Field(3, ge=1, le=8)
    """The points per beamwidth of the grid on which a new path is sought. Very large arrays
    have fewer."""
    max_paths: int = Field(40, ge=1, le=200)
    """The largest number of paths in the model."""
    max_cross_terms: int = Field(40, ge=0, le=1000)
    """The interference of this many pairs of paths is fitted. That of the other pairs, which
    overlap less, counts as noise."""
    coherence: float = Field(0.03, gt=0, le=1)
    """The median of the prior on the squared correlation of two paths across the band."""
    degrees_of_freedom: float = Field(8.0, ge=1, le=1000)
    """Those of the Student's t distribution of a reading's error. With fewer, readings that the
    model cannot explain count for less."""
    candidates: int = Field(16, ge=1, le=64)
    """The most directions that are tried for a new path."""
    effort: int = Field(4000, ge=1, le=100_000)
    """Fewer directions are tried where their number, times the readings and the paths, would
    exceed this. Many readings leave little doubt about the best one."""
    margin_nats: float = Field(8.0, ge=0, le=1000)
    """A candidate or a fit is dropped once its log evidence is this far below the best one's."""
    steps: int = Field(4, ge=1, le=100)
    """The most Gauss–Newton steps after a path is added."""
