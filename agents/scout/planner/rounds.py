"""Plans a round: how many slots it has, and which.

Slots that are planned together cannot react to each other, so their returns diminish. A round of
`n` slots is taken to divide the expected loss `R` by `1 + n/τ`, where `τ` is the number of slots
that halves it. After `k` such rounds, each of which costs `c` slots of feedback,

    R(k, n) = R / (1 + ((1 + n/τ)^k − 1)/N)

`N` is 1 for rays. On a power map, it is the pairs in each sector that may hold the best. The rounds
must tell those apart before the loss falls, and `τ` is the slots that read each such sector once.

For the rate, the loss is the share of the best pair's rate that the answer loses, and the plan
maximises `(T − k·(n + c))·(1 − R(k, n))`, where `T` is the slots left in the block. For a
confidence, the loss is the probability of a miss, and the plan is the cheapest that reaches it.
Only the plan's first round is sounded, and then a new plan is made.
"""

from collections.abc import Iterator
from heapq import merge
from itertools import chain, islice, takewhile, tee

import numpy as np
from scipy.special import entr

from beamscout.agents.scout.hit_probability import HitProbability
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.planner.narrowing import narrowing_slots
from beamscout.agents.scout.planner.refine import direct_pairs, refining_slots
from beamscout.agents.scout.planner.scan import scan_slots
from beamscout.agents.scout.power_map import PowerMap
from beamscout.agents.scout.prior import GAIN
from beamscout.agents.scout.slots import Slots, direct_slot


def next_round(belief: HitProbability | PowerMap, wanted: float | None, left: int) -> Slots | None:
    """A round of at most `left` slots, for the confidence `wanted` or else for the rate. It is
    `None` if a round would cost more rate than it could win."""
    read = belief.measurements
    task, parameters = read.task, read.parameters
    loss = 1 - belief.confidence if wanted else expected_loss(belief)
    if isinstance(belief, PowerMap):
        most_among = max(task.ue.array.elements * task.bs.array.elements / read.opening, 1)
        among = np.exp((belief.weights * np.log(belief.among.clip(1, most_among))).sum())
        scale = max(np.exp(entr(belief.weights).sum()) / among / task.chains, 1)
        size, rounds = round_size(read, loss, scale, wanted, left, among)
        # Each round narrows the sectors by about the same factor, and the last reads single pairs.
        most_pairs = min(2 * among ** (1 - 1 / rounds), among / 2) if rounds > 1 else 1
        enough = (1 - wanted) / max(loss, 1 - wanted) if wanted else 0
        planned = narrowing_slots(belief, most_pairs, enough)
        if not wanted:
            # A diffuse map's loss falls slower than planned, so a round may grow to the feedback
            # paid so far, while the effective number of contending pairs can fill it.
            contending = int(1 / (belief.weights**2).sum() / task.chains)
            size = max(size, min(task.feedback_slots * read.rounds, contending))
    elif belief.chance >= (wanted or parameters.free_confidence) and not belief.is_sounded:
        # The particles are sure of an unsounded answer. Sounding it shows whether they are wrong.
        size = rounds = 1
        planned = iter([(1.0, direct_slot(task, direct_pairs(belief, belief.pairs)[0]))])
    else:
        first, planned = tee(_slots_for_rays(belief))
        share, _ = next(first)
        scale = parameters.slots_scale / (share if 0 < share < 1 else 1)
        size, rounds = round_size(read, loss, scale, wanted, left)
    if not rounds:
        return None
    size = min(max(size, read.slots // parameters.growth_slots), left)
    # A slot wins back its share of the loss, and that must pay for the slot.
    paying = takewhile(lambda pair: wanted or pair[0] * loss * read.data_slots > 1, planned)
    shares, slots = zip(next(planned), *islice(paying, size - 1), strict=True)
    if not wanted and sum(shares) * loss * read.data_slots < len(slots) + task.feedback_slots:
        return None
    return Slots(*map(np.concatenate, zip(*slots, strict=True)))


def expected_loss(belief: HitProbability | PowerMap) -> float:
    """The share of the rate that stopping would lose. Both models overstate its odds."""
    scaled = belief.regret * belief.measurements.parameters.regret_scale
    return scaled / (scaled + 1 - belief.regret)


def _slots_for_rays(hits: HitProbability) -> Iterator[tuple[float, Slots]]:
    """Endless slots, each with the share of the answer's entropy that it removes."""
    read, targets = hits.measurements, hits.particles.rays[hits.targets]
    # To a refining slot, the particles in which an undetected ray beats the answer are one class.
    classes, share = np.where(hits.is_hidden, 0, hits.classes + 1), float(hits.is_hidden.mean())
    entropy, detected = (entr(np.bincount(c) / len(c)).sum() for c in (hits.classes, classes))
    # Each kind of slot starts with a bound on its information, so it is planned only if it can win.
    kinds = [chain([(detected, None)], refining_slots(hits, classes))]
    if share:
        bound = share * (1 - np.log(share / read.task.chains))
        scans = scan_slots(read, targets[hits.is_hidden, GAIN], share)
        kinds.append(chain([(bound, None)], scans))
    for nats, slot in merge(*kinds, key=lambda pair: -pair[0]):
        if slot:
            yield nats / max(entropy, 1e-9), slot


def round_size(
    read: Measurements, loss: float, scale: float, wanted: float | None, left: int, among: float = 1
) -> tuple[int, int]:
    """The best plan's `n` and `k` in `left` slots. `scale` is `τ`, and `among` is `N`. To stop, `k`
    is 0."""
    task, slots = read.task, np.arange(1, left + 1)
    price, decay, data_slots = slots + task.feedback_slots, np.log1p(slots / scale), read.data_slots
    # For the rate, rounds pay until the loss is so small that one more wins only its own price.
    goal = 1 - wanted if wanted else price / (decay * data_slots)
    most = np.minimum(left // slots, (task.rounds or np.inf) - read.rounds)
    rounds = np.clip(np.log1p(among * np.maximum(loss / goal - 1, 0)) / decay, 1, most)
    after = loss / (1 + np.expm1(decay * rounds) / among)
    if wanted:
        # Any plan that reaches the confidence comes before all those that do not.
        value = np.where((after <= goal) | (rounds < most), 1 / (rounds * price), -after)
    else:
        value = np.maximum(data_slots - rounds * price, 0) * (1 - after)
    best = value.argmax()
    pays = wanted or not read.rounds or value[best] > data_slots * (1 - loss)
    return int(slots[best]), round(rounds[best]) if pays else 0
