"""From a posterior over channels to the chance that each codebook pair is a hit.

A pair is numbered `ue·(BS beams) + bs`. Each particle gives each pair its own draw of what the
model leaves out, fading and pattern error, unless that very pair has been sounded.
"""

from typing import NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import AXES, CELLS_PER_PATCH, RIVALS, Atlas
from beamscout.agents.shaped.scouting.evidence import cross_terms
from beamscout.agents.shaped.scouting.kernels import f32, inlined, kernel
from beamscout.agents.shaped.scouting.prior import COHERENCE, GAIN, PATTERN_ERROR, Particles
from beamscout.core.task import HIT_DB
from beamscout.core.types import Floats, Ints

SHORTLIST = 16
CONTENDERS, HELPED = 6, 2.0
"""The rays that may hold the best pair, and how far the others could raise one's SNR."""
WEAKEST_RIVAL = 0.15
CELL_ERROR = 0.015
"""Of an amplitude, from the cells' size."""
OUTLIER_SIGMAS = 3
TIE_BREAK = 0.1
"""Between pairs of nearly the same chance, the weight of their mean share of the best SNR."""
LUCK = np.random.default_rng(0).standard_normal(4096).astype(f32)
"""Normal draws, hashed by particle and pair so that asking twice gives the same answer."""


class Rays(NamedTuple):
    """All the particles' rays in one list, strongest first within each particle."""

    first: Ints
    """Where each particle's rays begin, and where the last one's end."""
    cells: Ints
    """(rays, 4)."""
    gains: Floats
    traits: Floats
    """(particles, TRAITS)."""


class Sounded(NamedTuple):
    """Readings of codebook pairs, as the root of the SNR and its variance."""

    pairs: Ints = np.zeros(0, np.int64)
    amplitudes: Floats = np.zeros(0, f32)
    variances: Floats = np.zeros(0, f32)

    def extended(self, pairs: Ints, energies: Floats, subcarriers: int) -> "Sounded":
        snr = np.maximum(energies - 1, 1e-3)
        new = pairs, np.sqrt(snr), (1 + 2 * snr) / (4 * snr * subcarriers)
        return Sounded(*(np.append(a, b).astype(a.dtype) for a, b in zip(self, new, strict=True)))


class Poll:
    """What the particles say of the answer."""

    def __init__(self, particles: Particles, atlas: Atlas, sounded: Sounded) -> None:
        size, count = len(particles.rays), particles.counts[:, 1].sum()
        self.atlas, self.sounded = atlas, sounded
        first, cells = np.empty(size + 1, np.int64), np.empty((count, AXES), np.int64)
        self.rays = Rays(first, cells, np.empty(count, f32), particles.traits)
        self.targets = np.empty(size, np.int64)
        """The ray behind each particle's best pair."""
        favourites, best = np.empty(size, np.int64), np.empty(size, f32)
        vote(particles, atlas, sounded, self.rays, self.targets, favourites, best)

        # The loudest pair sounded always stands, in case the particles have lost track of it.
        loudest = sounded.pairs[np.argsort(sounded.amplitudes)[-1:]]
        pairs, camps, votes = np.unique(
            np.append(favourites, loudest), return_inverse=True, return_counts=True
        )
        votes[camps[size:]] = size
        listed = np.argsort(-votes, kind="stable")[:SHORTLIST]
        snr = self.snr(pairs[listed])
        best = np.maximum(best, snr.max(axis=0))
        hits = snr >= best * f32(10 ** (-HIT_DB / 10))
        chances = hits.mean(axis=1)
        order = np.argsort(-chances - TIE_BREAK * (snr / best).mean(axis=1), kind="stable")
        listed, hits = listed[order], hits[order]

        self.pairs, self.chances = pairs[listed], chances[order]
        """The shortlist, with the answer first, and each pair's chance of a hit."""
        self.confirmed = bool(self.pairs[0] in sounded.pairs)
        """Whether the answer itself has been sounded."""
        self.agrees = hits[0]
        self.camps = np.where(hits.any(axis=0), listed[hits.argmax(axis=0)], camps[:size])
        """Particles are in one camp if the first listed pair that they accept is the same."""
        self.best_snr = best
        self.answer_snr = snr[order[0]]

    def snr(self, pairs: Ints) -> Floats:
        """Each particle's SNR on these pairs, (pairs, particles)."""
        snr = np.empty((len(pairs), len(self.targets)), f32)
        score(self.rays, self.atlas, self.sounded, pairs, snr)
        return snr


@kernel
def vote(
    particles: Particles,
    atlas: Atlas,
    sounded: Sounded,
    rays: Rays,
    targets: Ints,
    favourites: Ints,
    best: Floats,
) -> None:
    """Fill in the list of rays, and each particle's best pair, its SNR and the ray behind it."""
    rays.first[0], peak = 0, f32(1)
    for axis in range(AXES):
        peak *= atlas.peaks[axis, 0, 0]
    for i in range(len(best)):
        first, last = _list_rays(particles, i, atlas, rays)
        best[i] = 0
        for r in range(first, min(last, first + CONTENDERS)):
            if f32(HELPED) * peak * rays.gains[r] < best[i]:
                break
            for ue in atlas.rivals[0, _patch(atlas, 0, rays.cells[r])]:
                for bs in atlas.rivals[1, _patch(atlas, 1, rays.cells[r])]:
                    if ue >= 0 and bs >= 0:
                        snr = _pair_snr(rays, atlas, sounded, i, np.int64(ue), np.int64(bs))
                        if snr > best[i]:
                            best[i], favourites[i], targets[i] = snr, ue * atlas.beams[1] + bs, r


@kernel
def score(rays: Rays, atlas: Atlas, sounded: Sounded, pairs: Ints, snr: Floats) -> None:
    for k, pair in enumerate(pairs):
        ue, bs = divmod(pair, atlas.beams[1])
        for i in range(snr.shape[1]):
            snr[k, i] = _pair_snr(rays, atlas, sounded, i, ue, bs)


@inlined
def _list_rays(particles: Particles, i: int, atlas: Atlas, rays: Rays) -> tuple[int, int]:
    """Append particle `i`'s rays in order of gain, and return where they begin and end."""
    own, first = particles.rays[i], rays.first[i]
    count, places = particles.counts[i, 1], f32(atlas.cell_at.shape[1])
    for p in range(count):
        r = first
        for q in range(count):
            r += own[q, GAIN] > own[p, GAIN] or (own[q, GAIN] == own[p, GAIN] and q < p)
        rays.gains[r] = own[p, GAIN]
        for axis in range(AXES):
            rays.cells[r, axis] = atlas.cell_at[axis, int(own[p, axis] * places)]
    rays.first[i + 1] = first + count
    return first, first + count


@inlined
def _gain(atlas: Atlas, end: int, beam: int, z: int, y: int) -> float:
    along_z = atlas.gains[np.uint64(atlas.codebook[2 * end, beam] + z)]
    return along_z * atlas.gains[np.uint64(atlas.codebook[2 * end + 1, beam] + y)]


@inlined
def _patch(atlas: Atlas, end: int, cells: Ints) -> int:
    """The patch of a ray at one end. Its rivals are found the first time that it is asked for."""
    z, y = cells[2 * end] // CELLS_PER_PATCH, cells[2 * end + 1] // CELLS_PER_PATCH
    patch = z * -(-atlas.cells[2 * end + 1] // CELLS_PER_PATCH) + y
    rivals = atlas.rivals[end, patch]
    if rivals[0] < 0:
        z = min(z * CELLS_PER_PATCH + CELLS_PER_PATCH // 2, atlas.cells[2 * end] - 1)
        y = min(y * CELLS_PER_PATCH + CELLS_PER_PATCH // 2, atlas.cells[2 * end + 1] - 1)
        least = f32(-1)
        for rank in range(RIVALS):
            most = least
            for beam in range(atlas.beams[end]):
                gain = _gain(atlas, end, beam, z, y)
                for earlier in range(rank):
                    gain = f32(-1) if rivals[earlier] == beam else gain
                if gain > most:
                    most, rivals[rank] = gain, beam
            least = max(least, f32(WEAKEST_RIVAL) * most)
    return patch


@inlined
def _pair_snr(rays: Rays, atlas: Atlas, sounded: Sounded, i: int, ue: int, bs: int) -> float:
    snr = squares = leak = f32(0)
    for r in range(rays.first[i], rays.first[i + 1]):
        at_ue = _gain(atlas, 0, ue, rays.cells[r, 0], rays.cells[r, 1])
        at_bs = _gain(atlas, 1, bs, rays.cells[r, 2], rays.cells[r, 3])
        part = rays.gains[r] * at_ue * at_bs
        snr += part
        squares += part * part
        leak += rays.gains[r] * (at_ue + at_bs)
    variance = rays.traits[i, COHERENCE] * cross_terms(snr, squares) / (f32(4) * snr + f32(1e-20))
    variance += f32(0.5) * rays.traits[i, PATTERN_ERROR] * leak + f32(CELL_ERROR**2) * snr
    amplitude, pair = np.sqrt(snr), ue * atlas.beams[1] + bs
    for k in range(len(sounded.pairs)):
        if sounded.pairs[k] == pair:
            miss, noise = sounded.amplitudes[k] - amplitude, sounded.variances[k]
            # A particle that is far from a reading is wrong, however sure of itself.
            variance += max(miss * miss - f32(OUTLIER_SIGMAS**2) * (variance + noise), f32(0))
            trust = variance / (variance + noise)
            amplitude += trust * miss
            variance *= f32(1) - trust
    luck = LUCK[((pair * 2654435761 >> 7) + i * 1237) % len(LUCK)]
    return max(amplitude + luck * np.sqrt(variance), f32(1e-9)) ** 2
