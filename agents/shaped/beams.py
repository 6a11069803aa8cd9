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
from pydantic import ConfigDict, Field, PositiveInt

from beamscout.core.array import AntennaArray
from beamscout.core.options import Options
from beamscout.core.types import Complexes, Floats

Shape: TypeAlias = Literal["flat", "cosine"]


class BeamDesign(Options):
    """The parameters of the design of a wide beam.

    The design seeks unit-modulus weights whose pattern `F` has the wanted amplitude `A`:

        minimise Σ W·(|F| − A)²

    The sum is over one period of directions, and `W` is lower outside the beam than inside it. It
    starts from several chirps and refines them by the alternating projections of Gerchberg and
    Saxton (Optik 35, 1972), here with weights and momentum. Each step pulls the pattern towards
    the wanted amplitude, `F += W·(A·F/|F| − F)`, and then restores the unit moduli.

    A higher weight outside the beam trades ripple inside it for less leakage:

    >>> def leakage(design):
    ...     return gain_pattern(broadside_beam(64, 8.0, "flat", design), 1)[6:-5].sum() / 64
    >>> bool(leakage(BeamDesign(stopband_weight=1)) < leakage(BeamDesign()))
    True
    """

    model_config = ConfigDict(frozen=True)

    points_per_bin: int = Field(4, ge=2)
    """How finely the pattern is sampled."""
    edge_bins: float = Field(1.0, gt=0)
    """The width of a flat beam's edge. An aperture cannot make a sharper one without ringing."""
    widest_cosine: float = Field(0.7, gt=0, le=1)
    """The widest raised cosine, as a share of the period, so that it always has a slope."""
    stopband_below: float = Field(0.05, ge=0, lt=1)
    """A direction is outside the beam if its wanted amplitude is below this share of the peak."""
    stopband_weight: float = Field(0.06, ge=0, le=1)
    """`W` outside the beam; inside, it is 1. Fixed moduli must leak power somewhere, and tolerating
    that leakage halves the ripple inside the beam."""
    momentum: float = Field(0.9, ge=0, lt=1)
    """The share of each step's change that is added again before the next step."""
    stages: tuple[tuple[PositiveInt, PositiveInt], ...] = Field(
        ((32, 20), (6, 40), (2, 120)), min_length=1
    )
    """For each stage, how many of the best designs it keeps, and the steps that it gives them.
    Several starts are needed because most end in a poor local minimum."""
    all_starts_elements: int = Field(128, ge=1)
    """Longer designs use proportionally fewer starts, since they average over more ripples and
    their results differ less. A beam is designed on at least half this many elements, if it has
    that many."""
    elements_per_bin: int = Field(8, ge=1)
    """A beam's phase varies slowly along the array, so it is designed on about this many elements
    for each bin of its width, and then interpolated."""


DEFAULT_DESIGN = BeamDesign()


def gain_pattern(weights: Complexes, points_per_bin: int) -> Floats:
    """`N·|wᴴa|²` of one axis's unit-norm weights, (..., N), at bins `0, 1/points_per_bin, …`.

    >>> gain = gain_pattern(broadside_beam(64, 8.0), points_per_bin=1)
    >>> bool(gain[:4].min() > 6 and gain[6:-6].max() < 0.5)
    True
    """
    return np.abs(np.fft.fft(weights, weights.shape[-1] * points_per_bin)) ** 2


def panel_beams(
    array: AntennaArray, y: ArrayLike, z: ArrayLike, width_y: float, width_z: float
) -> Complexes:
    """Flat beams around the directions `(y, z)`, with widths in bins: (..., elements).

    Each is the Kronecker product of two axis beams, so its gain is the product of theirs.
    """
    along_z = broadside_beam(array.rows, width_z)
    along_y = broadside_beam(array.columns, width_y)
    return array.steering(y, z) * np.kron(along_z, along_y) * np.sqrt(array.elements)


@lru_cache(maxsize=1024)
def broadside_beam(
    elements: int, width: float, shape: Shape = "flat", design: BeamDesign = DEFAULT_DESIGN
) -> Complexes:
    """Unit-norm, constant-modulus weights whose gain is half its peak at `±width/2` bins.

    A width of 1 or less is the plain steering vector, and a flat beam of `elements` or more covers
    every direction. The result is shared, so it is read-only.
    """
    width = min(width, elements)
    phases = np.zeros(elements) if width <= 1 else _phases(elements, width, shape, design)
    weights = np.exp(1j * phases) / np.sqrt(elements)
    weights.flags.writeable = False
    return weights


def _phases(elements: int, width: float, shape: Shape, design: BeamDesign) -> Floats:
    """The best phases from several chirps, designed on as few elements as will describe them."""
    enough = 2 ** int(np.ceil(np.log2(design.elements_per_bin * width)))
    size = min(elements, max(design.all_starts_elements // 2, enough))
    target = _target_gain(size, width, shape, design)
    # A chirp dwells on each direction in proportion to the gain wanted there.
    bins = np.arange(target.size) / design.points_per_bin - size / 2
    centred = np.fft.fftshift(target)
    shares = (np.cumsum(centred) - centred / 2) / centred.sum()
    chirp = np.cumsum(2 * np.pi / size * np.interp(np.arange(size) / size, shares, bins))

    # The seed is fixed: a beam is the same in every process. Jitter breaks the chirp's symmetry.
    rng, most = np.random.default_rng(0), design.stages[0][0]
    starts = int(np.clip(most * design.all_starts_elements // size, 1, most))
    stretch = np.append(1.0, rng.uniform(0.7, 1.2, starts - 1))
    weights = np.exp(1j * (stretch[:, None] * chirp + rng.normal(0, 0.3, (starts, size))))
    for kept, steps in design.stages:
        weights = _refine(weights[:kept], np.sqrt(target), steps, design)
    if size == elements:
        return np.angle(weights[0])

    coarse, fine = (np.arange(size) + 0.5) / size, (np.arange(elements) + 0.5) / elements
    return np.interp(fine, coarse, np.unwrap(np.angle(weights[0])))


def _target_gain(elements: int, width: float, shape: Shape, design: BeamDesign) -> Floats:
    """The wanted gain over one period, in the FFT's order, with mean 1."""
    offsets = np.abs(np.fft.fftfreq(elements * design.points_per_bin) * elements)
    if shape == "cosine":
        width = min(width, design.widest_cosine * elements)
        gain = np.cos(np.pi / 2 * np.minimum(offsets / width, 1)) ** 2
    elif width >= elements:
        gain = np.ones_like(offsets)
    else:
        inside = (width / 2 - offsets) / design.edge_bins + 0.5
        gain = np.sin(np.pi / 2 * np.clip(inside, 0, 1)) ** 2
    return gain / gain.mean()


def _refine(weights: Complexes, amplitude: Floats, steps: int, design: BeamDesign) -> Complexes:
    """Take Gerchberg–Saxton steps on weights, (starts, elements), and return them best first."""
    elements = weights.shape[1]
    amplitude = amplitude * np.sqrt(elements)
    is_inside = amplitude > design.stopband_below * amplitude.max()
    importance = np.where(is_inside, 1.0, design.stopband_weight)
    pull, keep = importance * amplitude, 1 - importance
    ahead = weights
    for _ in range(steps):
        pattern = np.fft.fft(ahead, amplitude.size)
        pattern *= keep + pull / (np.abs(pattern) + 1e-30)
        free = np.fft.ifft(pattern)[:, :elements]
        previous, weights = weights, free / np.abs(free)
        ahead = weights + design.momentum * (weights - previous)
    cost = (np.abs(np.fft.fft(weights, amplitude.size)) - amplitude) ** 2 @ importance
    return weights[np.argsort(cost, kind="stable")]
