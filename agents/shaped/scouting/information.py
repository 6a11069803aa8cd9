"""How much a slot would say about the answer.

A *jury* of particles forecasts the slot's amplitudes `a`, with variances `v`. With the kernel
`k_il = exp(−c·Σ_j (a_ij − a_lj)²/v_ij)`, the mutual information between readings and camps is near

    mean_i ln(mean of k_il over l in i's camp ÷ mean of k_il over all l)

Members that the slot leaves in the dark all read alike, so they are merged into one point.
"""

from typing import NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import Atlas
from beamscout.agents.shaped.scouting.evidence import MODEL_ERROR, cross_terms, exposure
from beamscout.agents.shaped.scouting.kernels import decay, f32, inlined, kernel, log
from beamscout.agents.shaped.scouting.prior import COHERENCE, PATTERN_ERROR
from beamscout.agents.shaped.scouting.slots import CENTRE, SHAPE, STEP
from beamscout.agents.shaped.scouting.votes import Poll, Rays
from beamscout.core.types import Floats, Ints

MOST_LIT = 96
FUSED_CHAINS = 4
"""These share one pass over the members. A forecast is padded to as many, with no precision."""
RAYS_HEARD = 8
"""A member's strongest rays, which are all that its forecast counts."""
SHARPNESS = 1.0
"""The kernel's `c`."""
SLOT_ERROR = 0.025
"""Of the slot's loudest amplitude. Above the likelihood's, to keep plans off the ripples."""
DARK_SIGMAS = 0.6
FEWEST_AGREEING = 0.04
PEAK, CROWDING, SNR, SQUARES, BEAM_FIELDS = range(5)
DARK, LIT, NEAR, CAMP_FIELDS = range(4)
"""A camp's weight in the dark, its weight in the light, and the part of that which looks dark."""


class Jury(NamedTuple):
    """Particles in random order, with as many that doubt the answer as that agree."""

    members: Ints
    weights: Floats
    camps: Ints
    targets: Ints
    thermal: float
    """The variance of `√(s + ½)` that noise causes."""
    faint: float
    """The SNR below which a member is in the dark."""

    @classmethod
    def of(cls, poll: Poll, subcarriers: int, merge_dark: bool, rng: np.random.Generator) -> "Jury":
        agreeing = int(poll.agrees.sum())
        kept = min(max((len(poll.agrees) - agreeing) / max(agreeing, 1), FEWEST_AGREEING), 1)
        sworn = ~poll.agrees | (rng.random(len(poll.agrees)) < kept)
        members = rng.permutation(np.flatnonzero(sworn))
        weights = np.where(poll.agrees[members], 1 / kept, 1).astype(f32)
        faint = merge_dark * DARK_SIGMAS / np.sqrt(subcarriers)
        camps, targets = poll.camps[members].astype(np.int32), poll.targets[members]
        return cls(members, weights, camps, targets, f32(0.5 / subcarriers), f32(faint))


class Forecast(NamedTuple):
    """What the lit members would read in one slot, and room to work."""

    amplitudes: Floats
    """(chains, MOST_LIT)."""
    precisions: Floats
    weights: Floats
    camps: Ints
    earlier: Floats
    """The kernel's exponent from the round's earlier slots, (MOST_LIT, MOST_LIT)."""
    exponents: Floats
    tallies: Floats
    """(CAMP_FIELDS, camps)."""
    beams: Floats
    """(BEAM_FIELDS, 1 + chains)."""
    starts: Ints

    @classmethod
    def empty(cls, chains: int, camps: int) -> "Forecast":
        return cls(
            amplitudes=np.zeros((max(chains, FUSED_CHAINS), MOST_LIT), f32),
            precisions=np.zeros((max(chains, FUSED_CHAINS), MOST_LIT), f32),
            weights=np.zeros(MOST_LIT, f32),
            camps=np.zeros(MOST_LIT, np.int32),
            earlier=np.zeros((MOST_LIT, MOST_LIT), f32),
            exponents=np.zeros(MOST_LIT, f32),
            tallies=np.zeros((CAMP_FIELDS, camps), f32),
            beams=np.zeros((BEAM_FIELDS, 1 + chains), f32),
            starts=np.zeros((1 + chains, 2), np.int64),
        )


def foresee_pairs(pairs: Ints, poll: Poll, jury: Jury, forecast: Forecast) -> int:
    """Forecast a slot of codebook pairs. Their fading is part of the answer, so it is no noise."""
    lit = min(len(jury.members), MOST_LIT)
    snr = poll.snr(pairs)[:, jury.members[:lit]]
    forecast.amplitudes[: len(pairs), :lit] = np.sqrt(snr + 0.5)
    forecast.precisions[: len(pairs), :lit] = SHARPNESS / (
        jury.thermal + SLOT_ERROR**2 * snr.max(axis=0)
    )
    forecast.weights[:lit], forecast.camps[:lit] = jury.weights[:lit], jury.camps[:lit]
    forecast.tallies[:] = 0
    return lit


@kernel
def foresee(slot: Ints, rays: Rays, jury: Jury, atlas: Atlas, forecast: Forecast) -> int:
    """Forecast a shaped slot, member by member until the forecast is full. Returns the lit."""
    beams, tallies = forecast.beams, forecast.tallies
    brightest = _describe(slot, atlas, forecast)
    for camp in range(tallies.shape[1]):
        tallies[DARK, camp] = tallies[LIT, camp] = tallies[NEAR, camp] = 0
    lit = 0
    for n, i in enumerate(jury.members):
        loudest = _listen(rays, i, atlas, forecast, f32(0.5) * jury.faint / brightest)
        if loudest < jury.faint:
            tallies[DARK, jury.camps[n]] += jury.weights[n]
            continue
        gain, ue_peak = rays.gains[rays.first[i]], beams[PEAK, 0]
        for j in range(1, len(slot)):
            snr, bs_peak = beams[SNR, j], beams[PEAK, j]
            exposed = exposure(snr, loudest, gain, ue_peak, bs_peak)
            fading = cross_terms(snr, beams[SQUARES, j]) / (f32(4) + f32(4) * snr)
            variance = jury.thermal + rays.traits[i, COHERENCE] * fading
            variance += (
                f32(SLOT_ERROR**2) * loudest + f32(MODEL_ERROR**2) * gain * ue_peak * bs_peak
            )
            variance += rays.traits[i, PATTERN_ERROR] * exposed
            forecast.amplitudes[j - 1, lit] = np.sqrt(snr + f32(0.5)) - np.sqrt(f32(0.5))
            forecast.precisions[j - 1, lit] = f32(SHARPNESS) / (variance * beams[CROWDING, j])
        forecast.weights[lit], forecast.camps[lit] = jury.weights[n], jury.camps[n]
        lit += 1
        if lit == MOST_LIT:
            break
    return lit


@kernel
def information(forecast: Forecast, lit: int) -> float:
    """Of the slot last forecast, together with the round's earlier slots, in nats."""
    amplitudes, weights, camps = forecast.amplitudes, forecast.weights, forecast.camps
    tallies = forecast.tallies
    padded = -(-lit // 8) * 8
    for i in range(lit, padded):
        weights[i] = 0
    all_dark = all_lit = all_near = total = f32(0)
    for camp in range(tallies.shape[1]):
        all_dark += tallies[DARK, camp]
    for i in range(lit):
        tallies[LIT, camps[i]] += weights[i]
        all_lit += weights[i]

    for i in range(lit):
        from_dark, camp = f32(0), camps[i]
        for j in range(len(amplitudes)):
            from_dark += forecast.precisions[j, i] * amplitudes[j, i] ** 2
        like_dark = decay(from_dark)
        anyone, allies = _likeness(forecast, i, padded)
        anyone += like_dark * all_dark
        allies += like_dark * tallies[DARK, camp]
        total += weights[i] * log(allies / (anyone * (tallies[DARK, camp] + tallies[LIT, camp])))
        tallies[NEAR, camp] += weights[i] * like_dark
        all_near += weights[i] * like_dark

    for camp in camps[:lit]:
        dark = tallies[DARK, camp]
        if dark > 0 and tallies[LIT, camp] > 0:
            total += dark * log((dark + tallies[NEAR, camp]) / (dark + tallies[LIT, camp]))
        tallies[LIT, camp] = 0
    if all_dark > 0:
        total -= all_dark * log(all_dark + all_near)
    return total / (all_dark + all_lit) + log(all_dark + all_lit)


@inlined
def gap(atlas: Atlas, axis: int, one: int, other: int) -> int:
    """The distance between two cells, the short way round."""
    return min(abs(one - other), atlas.cells[axis] - abs(one - other))


@inlined
def _likeness(forecast: Forecast, i: int, padded: int) -> tuple[float, float]:
    """The kernel from lit member `i`, summed over all the lit and over those of its camp."""
    amplitudes, precisions, rest = forecast.amplitudes, forecast.precisions, forecast.earlier[i]
    if len(amplitudes) > FUSED_CHAINS:
        for k in range(padded):
            forecast.exponents[k] = rest[k]
        rest = forecast.exponents
        for j in range(FUSED_CHAINS, len(amplitudes)):
            own, precision = amplitudes[j, i], precisions[j, i]
            for k in range(padded):
                rest[k] += precision * (amplitudes[j, k] - own) ** 2
    anyone = allies = f32(0)
    for k in range(padded):
        exponent = rest[k]
        for j in range(FUSED_CHAINS):
            exponent += precisions[j, i] * (amplitudes[j, k] - amplitudes[j, i]) ** 2
        alike = forecast.weights[k] * decay(exponent)
        anyone += alike
        allies += alike if forecast.camps[k] == forecast.camps[i] else f32(0)
    return anyone, allies


@inlined
def _describe(slot: Ints, atlas: Atlas, forecast: Forecast) -> float:
    """Look up the slot's beams, and return the highest gain among the BS's."""
    beams, brightest = forecast.beams, f32(0)
    for j in range(len(slot)):
        beams[PEAK, j], beams[CROWDING, j] = 1, 0
        for a in range(2):
            axis, shape, step = 2 * (j > 0) + a, slot[j, a, SHAPE], slot[j, a, STEP]
            forecast.starts[j, a] = atlas.designs[axis, shape, step] - slot[j, a, CENTRE]
            beams[PEAK, j] *= atlas.peaks[axis, shape, step]
        for k in range(1, len(slot) if j else 0):
            beams[CROWDING, j] += _overlap(slot, atlas, j, k)
            brightest = max(brightest, beams[PEAK, j])
    return brightest


@inlined
def _overlap(slot: Ints, atlas: Atlas, j: int, k: int) -> float:
    """Roughly `|wᴴw'|²` of two BS beams: that of boxes of their widths."""
    shared = f32(1)
    for a in range(2):
        one, other = atlas.widths[2 + a, slot[j, a, STEP]], atlas.widths[2 + a, slot[k, a, STEP]]
        common = (one + other) / 2 - gap(atlas, 2 + a, slot[j, a, CENTRE], slot[k, a, CENTRE])
        shared *= f32(max(min(common, one, other), 0) ** 2 / (one * other))
    return shared


@inlined
def _listen(rays: Rays, i: int, atlas: Atlas, forecast: Forecast, least_sent: float) -> float:
    """Sum particle `i`'s rays on each chain, and return the highest SNR."""
    gains, starts, beams = atlas.gains, forecast.starts, forecast.beams
    for j in range(1, len(starts)):
        beams[SNR, j] = beams[SQUARES, j] = 0
    loudest = f32(0)
    for r in range(rays.first[i], min(rays.first[i + 1], rays.first[i] + RAYS_HEARD)):
        cells = rays.cells[r]
        sent = rays.gains[r] * gains[np.uint64(starts[0, 0] + cells[0])]
        sent *= gains[np.uint64(starts[0, 1] + cells[1])]
        for j in range(1, len(starts) if sent > least_sent else 0):
            part = sent * gains[np.uint64(starts[j, 0] + cells[2])]
            part *= gains[np.uint64(starts[j, 1] + cells[3])]
            beams[SNR, j] += part
            beams[SQUARES, j] += part * part
            loudest = max(loudest, beams[SNR, j])
    return loudest
