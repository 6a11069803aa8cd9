"""Sounding one link until the posterior is sure of a pair."""

import math

import numpy as np
from pydantic import Field
from scipy.special import gammainccinv

from beamscout.agents.compiled import compiled
from beamscout.agents.learners.mixture.posterior import Posterior
from beamscout.agents.measurement.noise import Noise, reading_variance
from beamscout.agents.sounding.readings import Readings
from beamscout.core.options import Options
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import HIT_DB, Task
from beamscout.core.types import Bools, Floats, Ints

OPENING_LEVELS = 2**16
"""The prior is broader than any posterior, so on small maps the first round draws more of them."""


class Search(Options):
    """The rounds of sounding, and the rule for stopping them."""

    confidence: float = Field(0.9, gt=0, le=1)
    """Stop when the chance of a hit reaches this, also allowing for being at another site."""
    hidden_lobe: float = Field(0.6, ge=0, le=0.9)
    """The prior chance that an unfamiliar map has a stronger lobe besides the one that fits."""
    draws: int = Field(192, ge=16, le=4096)
    """Maps drawn from the posterior before each round."""
    round_growth: int = Field(8, ge=1, le=100_000)
    """A round sounds one slot for each this many already spent, so long searches need few
    rounds."""
    false_alarm: float = Field(0.05, ge=1e-12, lt=1)
    """How often noise alone may pass for a path, anywhere in a map."""

    def search(self, task: Task, posterior: Posterior, least_slots: int = 0) -> Alignment:
        """Sound until every view of the posterior gives its answer a chance of `confidence`.

        The first view chooses the answer and states its chance. The last chooses the slots.
        """
        readings, budget = Readings(task.shape), min(task.budget, task.exhaustive_slots)
        rounds_left = task.rounds or math.inf
        while True:
            opening = 0 if readings.slots else OPENING_LEVELS // readings.rse.size
            count = min(max(opening, self.draws), 8 * self.draws)
            maps, weights = posterior.draw(count, self.hidden_lobe, task.rng)
            if (is_missing := readings.sounded & np.isnan(readings.rse)).any():
                maps[:, is_missing.ravel()] = maps.min(axis=1, keepdims=True) - 2 * HIT_DB
            hits = _hits(maps, task, self.false_alarm)
            # Of pairs that are equally sure to hit, the stronger is better.
            answer = int((weights[0] @ hits + 1e-4 * (weights[0] @ maps)).argmax())
            chances = weights @ hits[:, answer]
            is_sure = chances.min() >= self.confidence and readings.slots >= least_slots
            if is_sure or readings.slots >= budget:
                break
            # If rounds are capped, the slots spent grow by one factor a round, up to the budget.
            spent = max(readings.slots, 1)
            due = round(spent * (budget / spent) ** (1 / rounds_left)) - readings.slots
            slots = max(1, readings.slots // self.round_growth, task.feedback_slots, due)
            slots, rounds_left = min(slots, budget - readings.slots), rounds_left - 1
            ue, bs = _next_slots(maps, weights[-1], posterior, task, slots)
            pairs = np.setdiff1d(ue[:, None] * task.shape[1] + bs, posterior.pairs)
            yield from readings.take(Probe(ue, bs))
            posterior.add(pairs, readings.rse.take(pairs))
        means, shares = posterior.component_means()
        predicted = (shares @ 10 ** (means.astype(float) / 10)).reshape(task.shape)
        # Fewer sweeps than pairs cannot show how a map varies, so the chance is only a guide.
        is_calibrated = len(posterior.prior.labels) >= predicted.size
        stated = min(float(chances[0]), 1.0) if is_calibrated else None
        return Decision(*divmod(answer, task.shape[1]), predicted, stated)


def _hits(maps: Floats, task: Task, false_alarm: float) -> Bools:
    """Which pairs are within a hit of each drawn map's best, (draws, pairs).

    The maps are of readings, and a hit is judged on the signal. So the noise's mean is taken off,
    and its scatter is drawn afresh. A map that noise alone could give has no known best pair.
    """
    noise, tops = Noise.of(task), maps.max(axis=1, keepdims=True)
    if not noise.power and not noise.jitter:
        return maps >= tops - HIT_DB
    ceiling = noise.power * gammainccinv(noise.looks, false_alarm / maps.shape[1]) / noise.looks
    has_path = tops > (10 * math.log10(ceiling) if ceiling else -math.inf)
    # A pair that reads a quarter of the best, beyond any rounding, is no rival to it.
    draw, pair = np.nonzero(maps >= np.where(has_path, tops - 6 - task.reading_step_db, np.inf))
    rse = 10 ** (np.minimum(maps[draw, pair].astype(float), 1000) / 10)
    signal = np.maximum(rse - noise.power, 0)
    variance = reading_variance(signal, noise.looks, noise.power) + (noise.jitter * rse) ** 2
    signal += np.sqrt(variance) * task.rng.standard_normal(len(signal))
    best = np.zeros(len(maps))
    np.maximum.at(best, draw, signal)
    hits = np.zeros(maps.shape, bool)
    hits[draw, pair] = signal >= best[draw] * 10 ** (-HIT_DB / 10)
    return hits


def _next_slots(
    maps: Floats, weights: Floats, posterior: Posterior, task: Task, slots: int
) -> tuple[Ints, Ints]:
    """The slots of most expected improvement on the best reading.

    Each map's improvement counts as a share of the most that it could give, so that a few maps
    with enormous peaks do not decide.
    """
    best = maps[:, posterior.pairs].max(axis=1) if len(posterior.pairs) else maps.mean(axis=1)
    weights = weights / (maps.max(axis=1) - best + HIT_DB)
    is_open = np.ones(maps.shape[1], bool)
    is_open[posterior.pairs] = False
    return _greedy_slots(maps, weights, best, is_open.reshape(task.shape), slots, task.chains)


@compiled
def _greedy_slots(
    maps: Floats, weights: Floats, best: Floats, is_open: Bools, slots: int, chains: int
) -> tuple[Ints, Ints]:
    """Choose pairs one by one, each to improve on `best` and on the pairs chosen before it.

    A slot's chains share a UE beam: the one whose best `chains` pairs promise most. A pair is
    sounded again only to fill a chain when its UE beam has no other left.
    """
    ue_beams, bs_beams = is_open.shape
    gains = np.zeros(maps.shape[1])
    for n in range(len(maps)):
        for pair in range(len(gains)):
            # The small term ranks the pairs that no map expects to be better.
            lead = maps[n, pair] - best[n]
            gains[pair] += weights[n] * max(lead, 0) + 1e-6 * weights[n] / (1 + abs(lead))
    by_beam = gains.reshape(ue_beams, bs_beams)
    ue, bs = np.zeros(slots, np.int64), np.zeros((slots, chains), np.int64)
    for slot in range(slots):
        most = -1.0
        for beam in range(ue_beams):
            promise = _sum_of_largest(by_beam[beam], is_open[beam], chains)
            if promise > most:
                ue[slot], most = beam, promise
        is_free = np.ones(bs_beams, np.bool_)
        for chain in range(chains):
            worth = np.where(is_open[ue[slot]], by_beam[ue[slot]], np.where(is_free, -1.0, -2.0))
            bs[slot, chain] = beam = int(worth.argmax())
            is_open[ue[slot], beam] = is_free[beam] = False
            if slot < slots - 1 or chain < chains - 1:
                _raise_best(maps, weights, best, gains, ue[slot] * bs_beams + beam)
    return ue, bs


@compiled
def _sum_of_largest(gains: Floats, is_open: Bools, count: int) -> float:
    """Of the open pairs; −1 if there is none."""
    largest, is_any = np.zeros(count), False
    for beam in range(len(gains)):
        is_any |= is_open[beam]
        if is_open[beam] and gains[beam] > largest[0]:
            largest[0] = gains[beam]
            least = largest.argmin()
            largest[0], largest[least] = largest[least], largest[0]
    return largest.sum() if is_any else -1.0


@compiled
def _raise_best(maps: Floats, weights: Floats, best: Floats, gains: Floats, chosen: int) -> None:
    """Take from each pair's gain what the `chosen` pair already brings."""
    for n in range(len(maps)):
        level = maps[n, chosen]
        if level > best[n]:
            for pair in range(len(gains)):
                gains[pair] -= weights[n] * max(min(maps[n, pair], level) - best[n], 0)
            best[n] = level
