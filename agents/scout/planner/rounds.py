"""Plans a round: how many slots it has, and which.

Slots that are planned together cannot react to each other, so their returns diminish. A round of
`n` slots is taken to divide the expected loss `R` by `1 + n/τ`, where `τ` is the number of slots
that halves it. After `k` such rounds, each of which costs `c` slots of feedback,

    R(k, n) = R / (1 + n/τ)^k

For the rate, the loss is the share of the best pair's rate that the answer loses, and the plan
maximises `(T − k·(n + c))·(1 − R(k, n))`, where `T` is the slots left in the block. For a
confidence, the loss is the probability of a miss, and the plan is the cheapest that reaches it.
Only the plan's first round is sounded, and then a new plan is made.
"""

from heapq import merge
from itertools import chain, islice, takewhile

import numpy as np
from scipy.special import entr

from beamscout.agents.scout.hit_probability import HitProbability
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.planner.refine import direct_pairs, refining_slots
from beamscout.agents.scout.planner.scan import scan_slots
from beamscout.agents.scout.prior import GAIN, IS_DETECTED
from beamscout.agents.scout.slots import Slots, direct_slot


def next_round(hits: HitProbability, wanted: float | None, left: int) -> Slots | None:
    """A round of at most `left` slots, for the confidence `wanted` or else for the rate. It is
    `None` if a round would cost more rate than it could win."""
    read, targets = hits.measurements, hits.particles.rays[hits.targets]
    if wanted and hits.chance >= wanted:
        # The particles are sure of an unsounded answer. Sounding it shows whether they are wrong.
        return direct_slot(read.task, direct_pairs(hits, hits.pairs)[0])
    # To a refining slot, the particles in which an undetected ray beats the answer are one class.
    is_hidden = ~hits.is_good & (targets[:, IS_DETECTED] == 0)
    classes, share = np.where(is_hidden, 0, hits.classes + 1), float(is_hidden.mean())
    entropy, detected = (entr(np.bincount(c) / len(c)).sum() for c in (hits.classes, classes))
    # Each kind of slot starts with a bound on its information, so it is planned only if it can win.
    kinds = [chain([(detected, None)], refining_slots(hits, classes))]
    if share:
        bound = share * (1 - np.log(share / read.task.chains))
        kinds.append(chain([(bound, None)], scan_slots(read, targets[is_hidden, GAIN], share)))
    planned = ((nats, slot) for nats, slot in merge(*kinds, key=lambda pair: -pair[0]) if slot)
    nats, first = next(planned)
    scale = read.parameters.slots_scale * (entropy / nats if entropy > nats > 0 else 1)
    loss = 1 - hits.confidence if wanted else hits.regret * read.parameters.regret_scale
    size, rounds = round_size(read, loss, scale, wanted, left)
    size = min(max(size, read.slots // read.parameters.growth_slots), left)
    # A slot wins back the share `nats/entropy` of the loss, and that must pay for the slot.
    paying = takewhile(lambda pair: wanted or pair[0] * loss * read.data_slots > entropy, planned)
    slots = first, *(slot for _, slot in islice(paying, size - 1 if rounds else 0))
    return Slots(*map(np.concatenate, zip(*slots, strict=True))) if rounds else None


def round_size(
    read: Measurements, loss: float, scale: float, wanted: float | None, left: int
) -> tuple[int, int]:
    """The best plan's `n` and `k` in `left` slots, where `scale` is `τ`. To stop, `k` is 0."""
    task, slots = read.task, np.arange(1, left + 1)
    price, decay, data_slots = slots + task.feedback_slots, np.log1p(slots / scale), read.data_slots
    # For the rate, rounds pay until the loss is so small that one more wins only its own price.
    goal = 1 - wanted if wanted else price / (decay * data_slots)
    most = np.minimum(left // slots, (task.rounds or np.inf) - read.rounds)
    rounds = np.clip(np.log(np.maximum(loss / goal, 1)) / decay, 1, most)
    after = loss * np.exp(-decay * rounds)
    if wanted:
        # Any plan that reaches the confidence comes before all those that do not.
        value = np.where((after <= goal) | (rounds < most), 1 / (rounds * price), -after)
    else:
        value = np.maximum(data_slots - rounds * price, 0) * (1 - after)
    best = value.argmax()
    pays = wanted or not read.rounds or value[best] > data_slots * (1 - loss)
    return int(slots[best]), round(rounds[best]) if pays else 0
