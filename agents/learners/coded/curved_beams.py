"""The response of a long line's sounded beams to spherical waves.

A direction gains a second axis, the wavefront's *depth*. That is its span, which
`measurement.near_field` defines, in units of `SPAN_PER_DEPTH`.
"""

import math

import numpy as np

from beamscout.agents.learners.coded.sounded_beams import SoundedBeams
from beamscout.agents.measurement.near_field import widest_span
from beamscout.core.types import Complexes, Floats

SPAN_PER_DEPTH = math.sqrt(60)
"""This span changes the elements' phases as much as a bin of direction does, in the mean square.
So the search's steps and tolerances, which are in bins, hold for the depth too."""
MOST_GAINS, MOST_PRODUCTS = 2**24, 2**33
"""Limits on the curved points' gains, which then take 64 MiB, and on the work of making them."""
PRODUCTS_PER_PHASE = 64
"""An element's phase takes about as long as this many complex products."""
PHASES_AT_ONCE = 2**16
"""The grid is made in pieces that stay in the processor's cache."""


class CurvedBeams(SoundedBeams):
    """The beams of `plane`, whose array is a horizontal line. Its grid is the first of this one."""

    def __init__(self, plane: SoundedBeams, points_per_bin: int) -> None:
        self.array, self._axes, self._weights = plane.array, plane._axes, plane._weights
        self._radians_per_bin = plane._radians_per_bin.astype(np.float32)
        self._length = float(self.array.bins_per_cosine[1])
        self._along = self.array.axis_positions[1].astype(np.float32)
        # No depth comes near this period, so depths do not wrap as directions do.
        self.bins = plane.bins.repeat(2)
        curved = self._grid(points_per_bin)
        self.points = np.vstack([np.pad(plane.points, [(0, 0), (0, 1)]), curved])
        pieces = np.array_split(curved, 1 + len(curved) * self.array.elements // PHASES_AT_ONCE)
        gains = [np.abs(self.respond(self._waves(piece)[0])).T ** 2 for piece in pieces]
        self.gains = np.hstack([plane.gains, *gains])
        self.contrast = self.gains.std(axis=0) + np.finfo(np.float32).eps
        """The standard deviation of the beams' gains at each point, and never quite 0."""
        # Every octave of the span is about as likely as any other.
        directions, depths = self.points.T
        density = 1 / ((1 + depths) * math.log1p(widest_span(self.array) / SPAN_PER_DEPTH))
        log_prior = np.interp(directions, plane.points[:, 0], plane.log_prior) + np.log(density)
        self.log_prior = log_prior.astype(np.float32)

    def fronts(self, directions: Floats) -> Complexes:
        """The waves at the elements, and then their derivatives by the direction and the depth."""
        fronts, leads, curvature, per_depth = self._waves(directions)
        along, distances = self._along, 1 - curvature * leads
        by_sine, by_curvature = along / distances, (leads**2 - along**2) / (2 * distances)
        slopes = by_sine / self._length, by_curvature * per_depth
        return np.stack([fronts, *(2j * np.pi * _centred(slope) * fronts for slope in slopes)])

    def _grid(self, points_per_bin: int) -> Floats:
        """The curved points. To keep within the limits, the grid is made coarser, down to a point
        in each bin, and then loses the deepest wavefronts."""
        elements, beams = self._weights.shape
        products = elements * (beams + PRODUCTS_PER_PHASE)
        affordable = min(MOST_GAINS // beams, MOST_PRODUCTS // products)
        deepest = widest_span(self.array) / SPAN_PER_DEPTH
        # The mean of cos²θ over the bins is 2/3.
        density = math.sqrt(affordable / (2 / 3 * elements * deepest))
        step = 1 / max(min(density, points_per_bin), 1)
        directions, depths = np.arange(0, elements, step), np.arange(step, deepest + step, step)
        limits = deepest * (1 - self.sines(directions[:, None]) ** 2) + step / 2
        depth, direction = np.nonzero(depths[:, None] < limits)
        return np.column_stack([directions[direction[:affordable]], depths[depth[:affordable]]])

    def _waves(self, directions: Floats) -> tuple[Complexes, Floats, Floats, Floats]:
        """The waves at the elements, their `leads`, their curvatures, and those of a unit depth."""
        bins, depths = directions.T.astype(np.float32)[..., None]
        sines = self.sines(directions).astype(np.float32)[:, None]
        per_depth = SPAN_PER_DEPTH / np.maximum(self._length**2 * (1 - sines**2), 1)
        # A source nearer than the line's length could lie on the line itself.
        curvature = (depths * per_depth).clip(-1 / self._length, 1 / self._length)
        leads = self.array.leads(sines[:, 0], curvature=curvature[:, 0]).astype(np.float32)
        phases = bins * self._radians_per_bin + 2 * np.pi * _centred(leads - sines * self._along)
        return np.cos(phases) + 1j * np.sin(phases), leads, curvature, per_depth


def _centred(phases: Floats) -> Floats:
    """Without their mean, which would turn a path's correlations whenever its depth changed."""
    return phases - phases.mean(axis=1, keepdims=True)
