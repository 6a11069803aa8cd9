"""Working out a smooth function at a few nodes, and interpolating it to many points.

A beam's response changes smoothly across the band, and a wavefront across an array. Each is a sum
of terms `exp(jωx)`, so the phase through which those can turn says how many nodes are needed.
"""

import math
from typing import NamedTuple

import numpy as np

from beamscout.core.types import Floats

TOLERANCE = 1e-5
"""The largest error of a term of size 1. A pair 30 dB below the best moves by 0.1 dB with an error
of 4e-4 in its amplitude, or of 2e-5 in its energy, relative to the best pair's."""


class Nodes(NamedTuple):
    at: Floats
    """(nodes,)."""
    basis: Floats | None
    """Each node's weight at each point, (nodes, points). `None` if the nodes are the points."""


def interpolation_nodes(points: Floats, phase_rad: float) -> Nodes:
    """Chebyshev nodes for terms that turn by at most `phase_rad` from the points' middle to an end.

    >>> points = np.linspace(-1, 1, 64)
    >>> at, basis = interpolation_nodes(points, 2.0)
    >>> len(at), bool(abs(np.exp(2j * at) @ basis - np.exp(2j * points)).max() < 1e-5)
    (9, True)
    """
    count = node_count(phase_rad, len(points))
    if count == len(points):
        return Nodes(points, None)
    middle, half = (points.max() + points.min()) / 2, np.ptp(points) / 2
    degrees = np.arange(count)
    angles = np.pi * (degrees + 0.5) / count
    at_points = np.cos(np.outer(degrees, np.arccos(((points - middle) / half).clip(-1, 1))))
    at_nodes = np.cos(np.outer(angles, degrees)) * np.where(degrees, 2, 1) / count
    return Nodes(middle + half * np.cos(angles), at_nodes @ at_points)


def gauss_rule(points: Floats, count: int) -> tuple[Floats, Floats]:
    """Fewer nodes, and weights, that give the mean over evenly spaced points of any polynomial of a
    degree below `2·count`. This is Golub and Welsch's method, on Gram's polynomials.

    >>> points = np.arange(64.0)
    >>> at, weights = gauss_rule(points, 3)
    >>> bool(np.isclose(at**5 @ weights, np.mean(points**5)))
    True
    """
    squares = np.arange(1.0, count) ** 2
    beside = np.sqrt(squares * (len(points) ** 2 - squares) / (16 * squares - 4))
    steps, vectors = np.linalg.eigh(np.diag(beside, -1))
    return points.mean() + steps * (points[1] - points[0]), vectors[0] ** 2


def node_count(phase_rad: float, most: int) -> int:
    """With `n` nodes, the error is at most `2·(phase/2)ⁿ/n!`."""
    count, log_error = 0, math.log(2 / TOLERANCE)
    while count < most and log_error > 0:
        count += 1
        log_error += math.log(phase_rad / (2 * count)) if phase_rad else -math.inf
    return count
