"""The beams to sound, chosen from the budget and the arrays alone.

A *look* splits each end's bins (see `measurement.direction_grid`) into classes, and reads every UE
class with every BS class. The BS shifts its classes for each of the UE's. A class's beam has a
narrow lobe on each of its bins. So one reading of each look has the gain of both beams, and the
classes that read high spell a path's direction.
"""

import math

import numpy as np
from scipy.fft import fft2, ifft2
from scipy.optimize import linear_sum_assignment

from beamscout.core.array import AntennaArray
from beamscout.core.types import Bools, Complexes, Ints

LEAST_CLASSES = 3
"""The UE's fewest classes. With two, a path between neighbouring bins reads alike in both."""
BITS_PER_LOOK = 2
"""A look that a small budget can afford tells about this much of a direction."""
CONFUSION = 4.0
"""Each look in which two bins share a class multiplies the cost of their sharing another by
this."""
PROJECTIONS, LEVELLING = 60, 0.3
"""The steps of a beam's design. After each, the amplitude asked of a lobe is divided by this power
of the amplitude that it got. Otherwise some lobes would get half the power of the others."""


def coded_beams(
    ue: AntennaArray, bs: AntennaArray, slots: int, chains: int, looks: int
) -> tuple[Complexes, Complexes]:
    """The UE's weights, (slots, elements), and the BS's, (slots, chains, elements).

    >>> ue, bs = coded_beams(AntennaArray(1, 32), AntennaArray(8, 8), slots=13, chains=4, looks=5)
    >>> ue.shape, bs.shape
    ((13, 32), (13, 4, 64))
    """
    # The seed is fixed, so that both ends know the beams beforehand.
    rng = np.random.default_rng(0)
    sizes = look_sizes(ue.elements, bs.elements, slots, chains, looks)
    ue_code = bin_classes(ue.elements, [classes for classes, _ in sizes], rng)
    bs_code = bin_classes(bs.elements, [turns * chains for _, turns in sizes], rng)
    ue_beams, bs_beams = [], []
    for (classes, turns), ue_class, bs_class in zip(sizes, ue_code, bs_code, strict=True):
        ue_members = ue_class == np.arange(classes)[:, None]
        ue_beams.append(class_beams(ue, ue_members.repeat(turns, axis=0), rng))
        # A path between two UE bins is heard in two classes, which then tell different things.
        bs_members = bs_class == np.arange(turns * chains)[:, None]
        shifted = [np.roll(bs_members, n, axis=1) for n in rng.integers(bs.elements, size=classes)]
        bs_beams.append(class_beams(bs, np.concatenate(shifted), rng))
    return np.concatenate(ue_beams), np.concatenate(bs_beams).reshape(slots, chains, -1)


def look_sizes(
    ue_bins: int, bs_bins: int, slots: int, chains: int, looks: int
) -> list[tuple[int, int]]:
    """For each look, the UE's classes and the slots that each of them gets. All slots are used.

    The BS has `chains` classes for each of those slots. Over `L` looks, `A` classes spell `A^L`
    words, and the slots are shared so that both ends have about as many words for each bin. There
    are fewer looks than asked if they could not split both ends. There are more if classes would be
    empty, or if the arrays have too many bins to spell.

    >>> look_sizes(128, 128, slots=50, chains=4, looks=5)
    [(5, 2), (5, 2), (5, 2), (5, 2), (5, 2)]
    """
    most_turns = max(bs_bins // chains, 1)
    least_classes, least_turns = min(ue_bins, LEAST_CLASSES), min(most_turns, -(-2 // chains))
    looks = max(looks, math.ceil(math.log2(max(ue_bins, bs_bins)) / BITS_PER_LOOK))
    looks = max(min(looks, slots // (least_classes * least_turns)), 1)
    balance = (bs_bins / ue_bins) ** (1 / looks) / chains
    sizes: list[tuple[int, int]] = []
    while slots:
        share = round(slots / max(looks - len(sizes), 1))
        turns = max(round(math.sqrt(share * balance)), least_turns, share // ue_bins)
        turns = max(min(turns, most_turns, share // least_classes), 1)
        if len(sizes) >= looks - 1:
            # The last look takes the nearest size that leaves no slots over.
            fits = [n for n in range(1, most_turns + 1) if share % n == 0 and share <= n * ue_bins]
            turns = min(fits, key=lambda n: abs(n - turns), default=turns)
        classes = min(round(share / turns), slots // turns, ue_bins)
        sizes.append((classes, turns))
        slots -= classes * turns
    return sizes


def bin_classes(bins: int, classes: list[int], rng: np.random.Generator) -> Ints:
    """Each bin's class in each look, (looks, bins), given each look's number of classes.

    Every run of as many bins as there are classes holds each class once, which keeps the rays of a
    cluster in separate readings. Within a run, each bin avoids the classes that hold the bins which
    earlier looks have confused it with.
    """
    code = np.zeros((len(classes), bins), int)
    for look, count in enumerate(classes):
        order = np.roll(np.arange(bins), rng.integers(bins))
        earlier, chosen = code[:look, order], np.zeros(bins, int)
        for first in range(0, bins, count):
            run = slice(first, first + count)
            shared = (earlier[:, run, None] == earlier[:, None, :first]).sum(axis=0)
            cost = [np.bincount(chosen[:first], row, count) for row in CONFUSION**shared]
            chosen[run] = linear_sum_assignment(cost + rng.random(np.shape(cost)))[1]
        code[look, order] = chosen
    return code


def class_beams(array: AntennaArray, members: Bools, rng: np.random.Generator) -> Complexes:
    """A beam for each row of `members`, which marks the bins of a class: (rows, elements).

    The weights' DFT is the pattern at the bins. Gerchberg and Saxton's projections (Optik 35, 1972)
    alternate between equal amplitudes on the class's bins and equal moduli on the elements. Each
    beam starts from its own random phases, so two beams of one class differ between the bins.
    """
    wanted = members.reshape(-1, array.rows, array.columns).astype(np.float32)
    weights = np.exp(2j * np.pi * rng.random(wanted.shape)).astype(np.complex64)
    pattern = fft2(weights)
    for _ in range(PROJECTIONS):
        weights = _unit(ifft2(wanted * _unit(pattern)))
        pattern = fft2(weights)
        wanted /= (np.abs(pattern) + 1) ** LEVELLING
        wanted /= wanted.max(axis=(1, 2), keepdims=True)
    return weights.reshape(len(members), -1) * array.steering(-1.0, -1.0)


def _unit(values: Complexes) -> Complexes:
    """The same phases with modulus 1. The offset gives a phase to zero."""
    values = values + np.float32(1e-12)
    return values / np.abs(values)
