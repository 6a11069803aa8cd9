"""Every agent, on links drawn from all that a scenario allows."""

import math

import numpy as np
import pytest

from beamscout.agents.registry import AGENTS, agent_class
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.sweeps import recorded
from beamscout.sim.trial import simulate


def count(rng, most):
    """From 1 to `most`, with each octave as likely as any other."""
    return int((most + 1) ** rng.random())


def random_end(rng, most_antennas):
    antennas = count(rng, most_antennas)
    rows = count(rng, antennas) if rng.random() < 0.4 else 1
    end = {"antennas": [rows, antennas // rows]}
    if rng.random() < 0.25:
        end["codebook"] = {"size": [count(rng, 2 * size) for size in end["antennas"]]}
    if rng.random() < 0.25:
        end["phase_bits"] = count(rng, 16)
    if rng.random() < 0.25:
        end["spacing"] = rng.choice([0.01, 0.3, 0.7, 1, 100])
    return end


def random_link(seed, most_antennas=24, most_slots=100):
    rng = np.random.default_rng(seed)
    snr_db = rng.choice([-200, 200, rng.uniform(-200, 200), *rng.uniform(-30, 60, 3)])
    return {
        "seed": seed,
        "ue": random_end(rng, most_antennas),
        "bs": random_end(rng, most_antennas) | {"rf_chains": count(rng, 16)},
        "channel": {"paths": count(rng, 8)},
        "link": {"snr_db": snr_db, "subcarriers": count(rng, 256), "receiver": "complex"},
        "budget": {"slots": count(rng, most_slots)},
    }


def play(name, link):
    """Whether the agent took the link. The simulator checks each probe and the decision."""
    setup, agent = Setup.model_validate(link), agent_class(name)
    budget = setup.exhaustive_slots if agent.is_exhaustive else setup.budget_slots
    if agent().refusal(setup.task(Streams(0, 0), budget)):
        return False
    player = agent()
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        if getattr(player, "uses_training", False):
            sweeps = np.stack([np.arange(20), np.zeros(20, int)], axis=1)
            player.fit(recorded(setup, sweeps, setup.task(Streams(0, 1), budget)))
        (row,) = simulate(setup, lambda: player, 0, budget_slots=budget)
    assert 1 <= row["pilot_slots"] <= budget, link
    assert row["rounds"] <= (setup.budget.rounds or math.inf), link
    assert 0 <= row["loss_db"] < math.inf, link
    assert not math.isinf(row["nmse"]), link
    return True


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_answers_on_any_legal_link(name):
    assert sum(play(name, random_link(seed)) for seed in range(12)) >= 10


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_keeps_within_the_rounds_that_it_is_allowed(name):
    played = 0
    for seed, rounds in enumerate([1, 1, 2, 2, 3, 5], start=100):
        link = random_link(seed)
        played += play(name, link | {"budget": link["budget"] | {"rounds": rounds}})
    assert played >= 4
