"""Slots that tell apart the answers which the detected rays leave open."""

from collections.abc import Iterator

import numpy as np

from beamscout.agents.scout.compiled import f32, new_state
from beamscout.agents.scout.hit_probability import HitProbability
from beamscout.agents.scout.pattern_tables import AXES
from beamscout.agents.scout.planner.information import Forecast, information
from beamscout.agents.scout.planner.shaped_slot import Search, optimise
from beamscout.agents.scout.slots import CENTRE, Slots, direct_slot, shaped_slot
from beamscout.core.types import Ints


def refining_slots(hits: HitProbability, classes: Ints) -> Iterator[tuple[float, Slots]]:
    """Endless slots, each with the information about `classes` that it adds to those before it.

    Each is the best of a search of shaped slots, and of the slots of the likeliest pairs. A few
    slots can tell all of a subsample apart. Later ones are then planned on a new subsample, and
    their information is discounted.
    """
    read, unplanned, worth = hits.measurements, hits.pairs, 1.0
    task, parameters = read.task, read.parameters
    designs = np.zeros((2, AXES, CENTRE + task.chains), np.int64)
    while True:
        members, search, shaped = _subsample(hits, classes)
        known, gained = information(shaped), list[float]()
        while not gained or gained[-1] > max(parameters.restart_share * gained[0], 0):
            most, direct = optimise(designs, search, read.tables, shaped), None
            together = shaped.together.copy()
            for pairs in direct_pairs(hits, unplanned):
                # The fading of codebook pairs is part of the answer, so here it is not noise.
                snr = hits.snr(pairs).take(members, axis=1)
                variance = search.thermal + search.model_error**2 * (snr + snr.max(axis=0))
                readings = np.sqrt(snr + 0.5), 1 / (search.kernel_width * variance)
                if (nats := information(Forecast(*shaped[:4], *readings))) > most:
                    most, direct, together = nats, pairs, shaped.together.copy()
            gained.append(most - known)
            slot = shaped_slot(task, designs[0]) if direct is None else direct_slot(task, direct)
            yield worth * gained[-1], slot
            known, shaped.earlier[:] = most, together
            unplanned = unplanned[~np.isin(unplanned, slot.pairs)]
        worth *= parameters.restart_share


def direct_pairs(hits: HitProbability, listed: Ints) -> list[Ints]:
    """Slots of codebook pairs that hold all those listed, in their order.

    A slot's chains take the BS beams listed with its UE beam, then the other listed BS beams, and
    then the beams that follow.
    """
    beams, chains = hits.measurements.task.shape[1], hits.measurements.task.chains
    left, slots = [divmod(pair, beams) for pair in listed.tolist()], []
    while left:
        ue, first = left[0]
        wanted = [bs for own, bs in left if own == ue] + [bs for _, bs in left]
        taken = [*dict.fromkeys(wanted + [(first + k) % beams for k in range(chains)])][:chains]
        left = [(own, bs) for own, bs in left if own != ue or bs not in taken]
        slots.append(ue * beams + np.array(taken))
    return slots


def _subsample(hits: HitProbability, classes: Ints) -> tuple[Ints, Search, Forecast]:
    """Some particles. If there are enough in which a detected ray beats the answer, they are at
    least half of them."""
    task, parameters = hits.measurements.task, hits.measurements.parameters
    (_, cells, counts, nuisance), is_open = hits.particles, ~hits.is_good & (classes > 0)
    size, shuffled = min(parameters.compared, len(classes)), task.rng.permutation(len(classes))
    opened, rest = shuffled[is_open[shuffled]], shuffled[~is_open[shuffled]]
    taken = min(len(opened), max(size // 2, size * len(opened) // len(classes)))
    members, sizes = np.append(opened[:taken], rest[: size - taken]), [taken, size - taken]
    weights = np.repeat(np.divide([len(opened), len(rest)], np.maximum(sizes, 1)), sizes)

    gains = hits.particles.detected_gains[members, : counts[members].max()].T
    channels = gains.astype(f32, "C"), cells[members, : len(gains)], nuisance[members].T.copy()
    targets = cells[hits.targets][members[(classes[members] > 0) | (not taken)]].astype(int)
    settings = [0.5 / task.subcarriers, *(getattr(parameters, n) for n in Search._fields[-5:])]
    search = Search(*channels, targets, np.zeros(size, f32), new_state(task.rng), *f32(settings))
    arrays = *np.ones((2, size, size), f32), *np.zeros((2, task.chains, size), f32)
    return members, search, Forecast(f32(weights), classes[members].astype(np.int32), *arrays)
