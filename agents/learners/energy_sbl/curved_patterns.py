"""Cells of spherical wavefronts, for a line of elements that is long enough to have a near field.

A line has no use for the z axis of its cells, so that axis holds the wavefront's span, which
`measurement.near_field` defines.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.fft import fft
from scipy.ndimage import maximum_filter1d

from beamscout.agents.learners.energy_sbl.beam_patterns import BeamPatterns
from beamscout.agents.measurement.dirichlet import NULL_DEPTH
from beamscout.agents.measurement.near_field import has_near_field, widest_span
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.types import Floats, Ints

STEPS_PER_OCTAVE = 2
"""Along the first axis of the cells, this many bins double the span."""


class CurvedPatterns(BeamPatterns):
    """The power patterns of a line's codebook, by the span and the direction of a wavefront."""

    def __init__(self, codebook: Codebook, array: AntennaArray) -> None:
        super().__init__(codebook, array)
        steps = math.ceil(STEPS_PER_OCTAVE * math.log2(1 + widest_span(array)))
        self.planar, self.elements[0], self.bins[0] = True, steps, steps
        self._squares = np.tile(self._squares, (steps, 1))
        self._squares[:, 0] = np.arange(steps).repeat(self.bins[1])
        self._squares[:, 3] /= steps
        self._plane = BeamPatterns(codebook, array)

    def gains(self, directions: Floats) -> Floats:
        """Squint is left out, since it too widens a lobe and a wider span can stand for it."""
        array, size = self.array, self.codebook.size
        along = array.axis_positions[1].astype(np.float32) / np.float32(array.spacing)
        along /= array.columns
        spans, bins = _span(directions[0]).astype(np.float32), directions[1].astype(np.float32)
        phases = np.pi * (2 * np.outer(bins, along) - np.outer(spans, along**2))
        fronts = np.cos(phases) + 1j * np.sin(phases)
        if self.table is None and array.is_critical and size >= array.columns:
            response = fft(fronts, size).T / array.columns
        else:
            weights = self.codebook.weights.conj() * array.steering(-1.0)
            response = weights.astype(np.complex64) @ fronts.T
        return np.ascontiguousarray(np.abs(response) ** 2 + np.float32(NULL_DEPTH))

    def _find_envelope(self, beam: int) -> tuple[Ints, Floats]:
        """The plane wave's envelope, widened by each span."""
        order, values = self._plane._find_envelope(beam)
        plane = values[np.argsort(order)]
        sizes = 1 + 2 * np.rint(_span(np.arange(self.bins[0])) / 2).astype(int)
        envelope = np.concatenate([maximum_filter1d(plane, size, mode="wrap") for size in sizes])
        order = np.argsort(-envelope, kind="stable")
        return order, envelope[order]


@lru_cache(maxsize=8)
def curved_patterns_of(patterns: BeamPatterns) -> BeamPatterns:
    """These patterns with spherical wavefronts, or themselves if the array has no near field."""
    array = patterns.codebook.array
    if array is None or not has_near_field(array):
        return patterns
    return CurvedPatterns(patterns.codebook, array)


def _span(step: Floats) -> Floats:
    """In bins. The first cell starts half a step below 0, with a plane wave."""
    return 2 ** ((step + 0.5) / STEPS_PER_OCTAVE) - 1
