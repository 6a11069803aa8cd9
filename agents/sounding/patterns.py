"""Patterns of codebook pairs to sound, chosen in advance. Any pattern goes with any learner.

Every slot uses all its chains. No pair repeats, except to fill the last slot of a UE beam that has
met every BS beam, and no pattern is longer than exhaustive search.
"""

from collections.abc import Callable
from math import ceil
from typing import Literal, TypeAlias

import numpy as np

from beamscout.agents.base import Agent
from beamscout.agents.measurement.direction_prior import beam_prior
from beamscout.agents.sounding.best_slots import best_slots
from beamscout.core.protocol import Probe
from beamscout.core.task import Task
from beamscout.core.types import Ints

Pattern: TypeAlias = Literal["spread", "likeliest", "random", "product"]
Plan: TypeAlias = tuple[Ints, Ints]
"""UE beams, (slots,), and BS beams, (slots, chains)."""

SPREAD_SHARE = 0.25
"""`likeliest` spreads this share of the pairs. That is enough to locate a lone path from its
sidelobes, and a denser spread does little to locate the rays of a cluster."""


class Sounding(Agent):
    """An agent that starts from a pattern of codebook pairs."""

    sounding: Pattern = "spread"
    """Which pairs to sound: pairs that are evenly `spread`, a spread quarter of them and then the
    `likeliest`, `random` pairs, or Ktari's `product` of two sub-codebooks."""


def sounding_probe(pattern: Pattern, task: Task, slots: int) -> Probe:
    """At most `slots` slots of a pattern. Its `ue` and `bs` are arrays of codebook indices."""
    return Probe(*PATTERNS[pattern](task, min(slots, task.exhaustive_slots)))


def raster(ue_beams: int, bs_beams: int, chains: int) -> Plan:
    """Every pair, row by row. Chains that are left over in a row's last slot start the row
    again, but a slot has no more chains than there are beams."""
    chains = min(chains, bs_beams)
    slots_per_row = -(-bs_beams // chains)
    row = (np.arange(slots_per_row * chains) % bs_beams).reshape(slots_per_row, chains)
    return np.arange(ue_beams).repeat(slots_per_row), np.tile(row, (ue_beams, 1))


def spread(task: Task, slots: int) -> Plan:
    """Pairs that lie far apart. The beams of each end are used equally often, to within one."""
    from beamscout.agents.sounding.spreading import spread_plan

    rows, columns = task.shape
    ue, bs = spread_plan(task.ue.codebook.shape, task.bs.codebook.shape, slots, task.chains)
    # A random shift gives every pair the same chance, so no fixed channel is favoured.
    ue_shift, bs_shift = task.rng.integers(task.shape)
    return (ue + ue_shift) % rows, (bs + bs_shift) % columns


def likeliest(task: Task, slots: int) -> Plan:
    """A spread pattern, and past `SPREAD_SHARE` the pairs that a path is likeliest to lie in.

    Beams are wider in angle towards endfire, so they hold more paths, and more of a cluster's rays.
    """
    priors = beam_prior(task.ue.codebook), beam_prior(task.bs.codebook)
    first = ceil(SPREAD_SHARE * task.exhaustive_slots)
    if slots <= first or not any(np.ptp(prior) for prior in priors):
        return spread(task, slots)
    ue, bs = spread(task, first)
    sounded = np.zeros(task.shape, bool)
    sounded[ue[:, None], bs] = True
    rest = best_slots(np.outer(*priors), sounded, slots - first, task.chains)
    return np.append(ue, rest.ue), np.vstack([bs, rest.bs])


def random(task: Task, slots: int) -> Plan:
    """Slots drawn from an exhaustive search that takes each UE beam's BS beams in random order."""
    rows, columns = task.shape
    drawn = np.sort(task.rng.choice(task.exhaustive_slots, slots, replace=False))
    ue = drawn // (task.exhaustive_slots // rows)
    readings = task.chains * np.unique(ue, return_counts=True)[1]
    bs = [np.resize(task.rng.choice(columns, min(n, columns), replace=False), n) for n in readings]
    return ue, np.concatenate(bs).reshape(slots, task.chains)


def product(task: Task, slots: int) -> Plan:
    """Every pair of two random sub-codebooks, as in Ktari's paper. Each holds about the same share
    of its end's beams."""
    rows, columns = task.shape
    most_per_row = task.exhaustive_slots // rows
    balanced = round(most_per_row * np.sqrt(slots / task.exhaustive_slots))
    per_row = int(np.clip(balanced, max(1, slots // rows), min(slots, most_per_row)))
    ue = task.rng.permutation(rows)[: slots // per_row]
    bs = np.resize(task.rng.permutation(columns), (per_row, task.chains))
    return ue.repeat(per_row), np.tile(bs, (len(ue), 1))


PATTERNS: dict[Pattern, Callable[[Task, int], Plan]] = {
    "spread": spread,
    "likeliest": likeliest,
    "random": random,
    "product": product,
}
