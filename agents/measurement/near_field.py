"""How far a nearby source spreads over an array's beams.

Seen from different elements, such a source lies in different directions, so it lights a run of
beams almost evenly. At the range `r` and the azimuth `θ`, it spans `(D·cos θ)²/(λ·r)` bins of a
line of length `D`.
"""

from beamscout.core.array import AntennaArray

NEAREST_WAVELENGTHS = 100
"""No source is taken to be nearer than this, which is a metre at 30 GHz."""


def widest_span(array: AntennaArray) -> float:
    """The bins of a row that the nearest source spans, up to half of them.

    >>> widest_span(AntennaArray(1, 16)), widest_span(AntennaArray(1, 128))
    (0.64, 40.96)
    """
    return min((array.columns * array.spacing) ** 2 / NEAREST_WAVELENGTHS, array.columns / 2)


def has_near_field(array: AntennaArray | None) -> bool:
    """Whether this is known to be a horizontal line on which a source can span over a bin."""
    return array is not None and array.rows == 1 and widest_span(array) > 1
