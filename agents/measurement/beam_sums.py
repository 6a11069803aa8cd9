"""The compiled part of the matched filter for codebook pairs. Importing this loads Numba."""

import numpy as np

from beamscout.agents.compiled import compiled
from beamscout.core.types import Floats, Ints

LANES = 16
"""Rows that are padded to a multiple of this length are summed wholly in vector instructions."""


@compiled
def sums_by_ue_beam(
    beams: int, ue: Ints, bs: Ints, weights: Floats, residual: Floats, gains: Floats
) -> Floats:
    """Each UE beam's `Σ w·r·W` and `Σ w·W²`: (2, UE beams, BS directions)."""
    directions = gains.shape[1]
    padded = np.zeros((len(gains), -(-directions // LANES) * LANES), dtype=gains.dtype)
    for beam in range(len(gains)):
        for direction in range(directions):
            padded[beam, direction] = gains[beam, direction]
    sums = np.zeros((2, beams, padded.shape[1]), dtype=np.float32)
    for m in range(len(ue)):
        weight, weighted = np.float32(weights[m]), np.float32(weights[m] * residual[m])
        row, column = np.uint64(ue[m]), np.uint64(bs[m])
        for direction in range(padded.shape[1]):
            gain = padded[column, direction]
            sums[0, row, direction] += weighted * gain
            sums[1, row, direction] += weight * gain * gain
    return sums[:, :, :directions]
