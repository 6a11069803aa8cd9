"""Wide beams that phase shifters alone can make.

Along one axis of `N` elements `d` wavelengths apart, directions are counted in *bins* of
`1/(N·d)` in direction cosine. A pattern repeats every `N` bins, and its gain `N·|wᴴa|²` has mean 1
over them, so a flat beam `width` bins wide has a gain near `N/width`. In bins a design does not
depend on the spacing, and one design serves every direction: a phase ramp steers it.
"""

from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.array import AntennaArray
from beamscout.core.types import Complexes, Floats

Shape: TypeAlias = Literal["flat", "cosine"]

POINTS_PER_BIN = 4
EDGE_BINS = 1.0
"""A flat beam's skirt: about the sharpest that an aperture can make without ringing."""
WIDEST_COSINE = 0.7
"""Of the period, so that the widest raised cosine still has a slope to read."""
STOPBAND_BELOW = 0.05
STOPBAND_WEIGHT = 0.06
"""Fixed moduli must leak somewhere. Forgiving the leak halves the ripple inside the beam."""
MOMENTUM = 0.9
HEATS = ((32, 20), (6, 40), (2, 120))
"""Designs still in the race, and their steps. Most starts end in a poor local minimum."""
FULL_RACE_ELEMENTS = 128
"""Longer designs average over more ripples, so their starts differ less and fewer are run."""
ELEMENTS_PER_BIN = 8
"""A beam's phase varies so slowly that this many elements per bin of width describe it."""


def gain_pattern(weights: Complexes, points_per_bin: int) -> Floats:
    """`N·|wᴴa|²` of one axis's unit-norm weights, (..., N), at bins `0, 1/points_per_bin, …`.

    >>> gain = gain_pattern(broadside_beam(64, 8.0), points_per_bin=1)
    >>> bool(gain[:4].min() > 6 and gain[6:-6].max() < 0.5)
    True
    """
    return np.abs(np.fft.fft(weights, weights.shape[-1] * points_per_bin)) ** 2


def panel_beams(
    array: AntennaArray,
    y: ArrayLike,
    z: ArrayLike,
    width_y: float,
    width_z: float,
    shape: Shape = "flat",
) -> Complexes:
    """Beams around the directions `(y, z)`, with a width in bins on each axis: (..., elements).

    Each is the Kronecker product of two axis beams, so its gain is the product of theirs.
    """
    along_z = broadside_beam(array.rows, width_z, shape)
    along_y = broadside_beam(array.columns, width_y, shape)
    return array.steering(y, z) * np.kron(along_z, along_y) * np.sqrt(array.elements)


@lru_cache(maxsize=1024)
def broadside_beam(elements: int, width: float, shape: Shape = "flat") -> Complexes:
    """Unit-norm, constant-modulus weights whose gain is half its peak at `±width/2` bins.

    A width of 1 or less is the plain steering vector, and a flat beam of `elements` or more covers
    every direction. The result is shared, so it is read-only.
    """
    is_plain = width <= 1 or elements == 1
    phases = np.zeros(elements) if is_plain else _design(elements, min(width, elements), shape)
    weights = np.exp(1j * phases) / np.sqrt(elements)
    weights.flags.writeable = False
    return weights


def _design(elements: int, width: float, shape: Shape) -> Floats:
    """The best phases from several chirps, designed on as few elements as will describe them."""
    enough = 2 ** int(np.ceil(np.log2(ELEMENTS_PER_BIN * width)))
    size = min(elements, max(FULL_RACE_ELEMENTS // 2, enough))
    target = _target_gain(size, width, shape)
    # A chirp dwells on each direction in proportion to the gain wanted there.
    bins = np.arange(target.size) / POINTS_PER_BIN - size / 2
    centred = np.fft.fftshift(target)
    shares = (np.cumsum(centred) - centred / 2) / centred.sum()
    chirp = np.cumsum(2 * np.pi / size * np.interp(np.arange(size) / size, shares, bins))

    # The seed is fixed: a beam is the same in every process. Jitter breaks the chirp's symmetry.
    rng = np.random.default_rng(0)
    starts = max(1, HEATS[0][0] * FULL_RACE_ELEMENTS // max(size, FULL_RACE_ELEMENTS))
    stretch = np.append(1.0, rng.uniform(0.7, 1.2, starts - 1))
    designs = np.exp(1j * (stretch[:, None] * chirp + rng.normal(0, 0.3, (starts, size))))
    for survivors, steps in HEATS:
        designs = _refine(designs[:survivors], np.sqrt(target), steps)
    if size == elements:
        return np.angle(designs[0])

    coarse, fine = (np.arange(size) + 0.5) / size, (np.arange(elements) + 0.5) / elements
    return np.interp(fine, coarse, np.unwrap(np.angle(designs[0])))


def _target_gain(elements: int, width: float, shape: Shape) -> Floats:
    """The wanted gain over one period, in the FFT's order, with mean 1."""
    offsets = np.abs(np.fft.fftfreq(elements * POINTS_PER_BIN) * elements)
    if shape == "cosine":
        gain = (
            np.cos(np.pi / 2 * np.minimum(offsets / min(width, WIDEST_COSINE * elements), 1)) ** 2
        )
    elif width >= elements:
        gain = np.ones_like(offsets)
    else:
        gain = np.sin(np.pi / 2 * np.clip((width / 2 - offsets) / EDGE_BINS + 0.5, 0, 1)) ** 2
    return gain / gain.mean()


def _refine(designs: Complexes, amplitude: Floats, steps: int) -> Complexes:
    """Weighted Gerchberg–Saxton steps with momentum. Returns the designs, best first.

    Each step pulls the pattern `F` towards the wanted amplitude, `F += W·(A·F/|F| − F)`, then
    restores the unit moduli. The cost is `Σ W·(|F| − A)²`.
    """
    elements = designs.shape[1]
    amplitude = amplitude * np.sqrt(elements)
    weight = np.where(amplitude > STOPBAND_BELOW * amplitude.max(), 1.0, STOPBAND_WEIGHT)
    pull, keep = weight * amplitude, 1 - weight
    ahead = designs
    for _ in range(steps):
        pattern = np.fft.fft(ahead, amplitude.size)
        pattern *= keep + pull / (np.abs(pattern) + 1e-30)
        free = np.fft.ifft(pattern)[:, :elements]
        previous, designs = designs, free / np.abs(free)
        ahead = designs + MOMENTUM * (designs - previous)
    cost = (np.abs(np.fft.fft(designs, amplitude.size)) - amplitude) ** 2 @ weight
    return designs[np.argsort(cost, kind="stable")]
