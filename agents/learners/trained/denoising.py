"""Taking a known measurement error out of a site's sweeps.

A network that learnt from the sweeps as they are would find the same error in a reading and in the
label, and so would learn to trust its readings as exact. Sweeps of similar links differ in few
ways, so each group of them is close to a matrix of low rank. Its singular values are shrunk by the
rule that minimises the squared error (Gavish and Donoho, "Optimal Shrinkage of Singular Values").
"""

import numpy as np

from beamscout.core.types import Floats, Ints

GROUP_SWEEPS = 400
"""Groups are halved down to this size. Smaller ones are more alike, but average less."""
SPLIT_SWEEPS, SPLIT_STEPS = 2000, 8
"""The sample, and the steps of the power method, that find the direction of a split."""


def denoised(levels: Floats, deviation: float) -> Floats:
    """Log energies, (sweeps, UE beams, BS beams), less most of an error of this deviation.

    Each singular value `y` of a group, in units of `deviation·√n`, becomes

        √((y² − β − 1)² − 4β) / y

    or 0 if `y ≤ 1 + √β`. `n` is the longer side of the group's matrix, and `β·n` the shorter.

    >>> rng = np.random.default_rng(0)
    >>> truth = 9 * np.exp(-((np.arange(32) - rng.uniform(0, 31, (900, 1, 1))) ** 2) / 20)
    >>> noisy = truth + rng.normal(size=truth.shape)
    >>> bool(np.std(denoised(noisy, 1.0) - truth) < 0.5)
    True
    """
    flat = levels.reshape(len(levels), -1)
    cleaned = np.empty_like(flat)
    shapes = (flat - flat.mean(axis=1, keepdims=True)) / deviation
    for group in _groups(shapes, np.arange(len(flat))):
        mean = flat[group].mean(axis=0)
        cleaned[group] = mean + _shrunk(flat[group] - mean, deviation)
    return cleaned.reshape(levels.shape)


def _groups(shapes: Floats, members: Ints) -> list[Ints]:
    """Halve the sweeps, again and again, along the direction in which their shapes vary most.

    `shapes` has an error of unit deviation.
    """
    if len(members) <= GROUP_SWEEPS:
        return [members]
    sample = shapes[members[:: -(-len(members) // SPLIT_SWEEPS)]]
    sample = sample - sample.mean(axis=0)
    direction = sample[0]
    for _ in range(SPLIT_STEPS):
        direction = sample.T @ (sample @ direction)
        direction /= np.linalg.norm(direction) or 1
    if np.std(sample @ direction) <= 1 + (sample.shape[1] / len(sample)) ** 0.5:
        # The error alone varies this much, and a split on it would stay in the halves' means.
        return [members]
    halves = np.array_split(members[np.argsort(shapes[members] @ direction, kind="stable")], 2)
    return [group for half in halves for group in _groups(shapes, half)]


def _shrunk(matrix: Floats, deviation: float) -> Floats:
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    unit, ratio = deviation * max(matrix.shape) ** 0.5, min(matrix.shape) / max(matrix.shape)
    # The error alone gives singular values of up to 1 + √ratio, which become 0.
    y = np.maximum(values / unit, 1 + ratio**0.5)
    kept = np.sqrt(np.maximum((y**2 - ratio - 1) ** 2 - 4 * ratio, 0)) / y
    return (left * (unit * kept).astype(matrix.dtype)) @ right
