"""One alignment by `scout`: plan a round, sound it, update the model, and test for stopping."""

from dataclasses import replace
from math import log2

import numpy as np

from beamscout.agents.baselines.exhaustive import Exhaustive
from beamscout.agents.learners.coded.alignment import align_coded
from beamscout.agents.learners.coded.options import CodedOptions
from beamscout.agents.scout import Scout
from beamscout.agents.scout.hit_probability import HitProbability
from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.planner.rounds import expected_loss, next_round, round_size
from beamscout.agents.scout.planner.sweep import sweep
from beamscout.agents.scout.power_map import PowerMap, covers_most_directions
from beamscout.agents.scout.sampler.smc import Posterior
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task

MOST_READINGS, MOST_GAINS = 8192, 2**27
"""Limits on an alignment's time, and on its table of gains, which then takes 512 MiB."""


def search(task: Task, agent: Scout) -> Alignment:
    """Sound rounds until the confidence reaches `wanted`, or as long as they add to the rate."""
    wanted, parameters = agent.confidence, agent.parameters
    if not (wanted or task.feedback_slots or task.rounds):
        wanted = parameters.free_confidence
    read = Measurements(task, parameters)
    readings = min(MOST_READINGS, MOST_GAINS // int(read.first_row[-1]))
    most_slots = min(task.budget, max(1, readings // task.chains))
    # The gain that lifts a ray out of the noise, and so the length of a search, goes as 1/√K.
    slots_per_reading = max(Task.subcarriers / task.subcarriers, 1) ** 0.5 / task.chains
    patient_readings = parameters.patient_readings / (1 - (wanted or parameters.free_confidence))
    patience = agent.patience or patient_readings * slots_per_reading + 2 * task.feedback_slots
    scale = parameters.opening_readings * slots_per_reading
    size, rounds = round_size(read, 1, scale, wanted, min(most_slots, int(patience) or 1))
    # A sweep is followed by another round, or else by a loss worth about twice its own slots.
    least_cost = size + min(task.feedback_slots, 2 * size)
    if not wanted and task.exhaustive_slots <= min(most_slots, least_cost):
        return (yield from Exhaustive().align(task))
    # A second round may lack the slots, or have to double the rate to pay for itself.
    is_only = (rounds == 1 and 2 * size > most_slots) or 3 * task.feedback_slots >= task.block_slots
    if task.rounds == 1 or (is_only and not wanted):
        # A look costs gain, so each one after the first must have a bit of direction left to tell.
        bits = log2(task.ue.array.elements * task.bs.array.elements / (size * task.chains))
        looks = min(1 + max(round(bits), 0), CodedOptions().looks)
        return (yield from align_coded(replace(task, budget=size), CodedOptions(looks=looks)))

    posterior, is_sparse = Posterior(read), True
    belief: HitProbability | PowerMap
    # Sloped sectors have less gain, but their ratios locate a ray, which saves a round.
    slots = sweep(read, size, "cosine" if rounds <= 2 else "flat")
    while True:
        read.record(slots, (yield Probe(slots.ue[:, 0], slots.bs)))
        if is_sparse:
            posterior.update()
            belief = HitProbability(posterior.particles, read, for_rate=not wanted)
            is_sparse = _rays_serve(belief)
        if not is_sparse:
            belief = PowerMap(read)
        # The more it has found, the longer it goes on.
        left = int(min(most_slots, patience / (1 + 1e-9 - belief.confidence)) + 0.5) - read.slots
        is_confirmed = belief.is_sounded or not agent.confirm
        is_sure = wanted and belief.confidence >= wanted and is_confirmed
        goes_on = left > 0 and read.rounds != task.rounds and not is_sure
        if not (goes_on and (following := next_round(belief, wanted, left))):
            return Decision(*divmod(belief.answer, task.shape[1]), confidence=belief.confidence)
        slots = following


def _rays_serve(hits: HitProbability) -> bool:
    """Whether to go on modelling single rays, or else to turn to the `PowerMap` for good.

    Locating rays saves slots, but only if they are few. It also risks one more round, since what
    looks like a ray through wide beams may be a cluster. That risk is not worth taking if it costs
    more than sounding every pair in one of the first round's sectors.
    """
    read = hits.measurements
    price, parameters = read.task.feedback_slots, read.parameters
    has_next_round = expected_loss(hits) * read.data_slots > price
    doubt = np.mean(~hits.is_good & ~hits.is_hidden) + hits.chance - hits.confidence
    sector_slots = read.task.exhaustive_slots / read.opening
    is_worth_it = has_next_round * doubt * price <= sector_slots or not covers_most_directions(read)
    return is_worth_it and hits.particles.effective_rays < parameters.sparse_rays
