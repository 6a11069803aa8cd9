"""Tables of the squared Dirichlet kernel, which is the power pattern of a steered beam.

This is the square of `core.array.axis_response`, for searches that need a new table at every step.
The angle-difference identities give each entry without a sine of its own.
"""

import numpy as np

from beamscout.agents.compiled import compiled_exactly
from beamscout.core.types import Floats

NULL_DEPTH = 1e-9
"""No gain is below this, which keeps a product of two ends' squares within single precision."""
ON_AXIS = 1e-16
"""Both parts of the ratio vanish in the beam's own direction. Adding this to each gives 1 there."""


@compiled_exactly
def dirichlet_gains(elements: int, spacing: float, beams: Floats, cosines: Floats) -> Floats:
    """`|wᴴa|²` of beams steered to the cosines `beams`, towards `cosines`: (beams, cosines).

    It is `sin²(Nθ) / (N·sin θ)²`, where `θ = π·spacing·(cosine − beam)` and `N` is `elements`.

    >>> dirichlet_gains(4, 0.5, np.array([0.0]), np.array([0, 0.25, 0.5])).round(2)
    array([[1.  , 0.43, 0.  ]], dtype=float32)
    """
    trig = np.empty((4, len(cosines)))
    for n in range(len(cosines)):
        angle = np.pi * spacing * cosines[n]
        trig[0, n], trig[1, n] = np.sin(elements * angle), np.cos(elements * angle)
        trig[2, n], trig[3, n] = elements * np.sin(angle), elements * np.cos(angle)
    gains = np.empty((len(beams), len(cosines)), dtype=np.float32)
    for beam in range(len(beams)):
        angle = np.pi * spacing * beams[beam]
        fast_sin, fast_cos = np.sin(elements * angle), np.cos(elements * angle)
        slow_sin, slow_cos = np.sin(angle), np.cos(angle)
        for n in range(len(cosines)):
            above = trig[0, n] * fast_cos - trig[1, n] * fast_sin
            below = trig[2, n] * slow_cos - trig[3, n] * slow_sin
            gains[beam, n] = (above * above + ON_AXIS) / (below * below + ON_AXIS) + NULL_DEPTH
    return gains
