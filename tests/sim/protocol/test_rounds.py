"""`budget.rounds`, as the simulator enforces it."""

import pytest

import beamscout
from beamscout import Decision, Probe
from beamscout.core.errors import InputError, ProtocolError
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

LINK = {"ue": {"antennas": 4}, "bs": {"antennas": 8}}


class Probing:
    def __init__(self, probes=3):
        self.probes, self.told = probes, []

    def align(self, task):
        self.told.append(task.rounds)
        for _ in range(self.probes):
            yield Probe([0], [[0]])
        return Decision(0, 0)


def capped(rounds, **keys):
    return Setup.model_validate({**LINK, "budget": {"slots": 9, "rounds": rounds}, **keys})


@pytest.mark.parametrize("rounds", [1, 3])
def test_an_agent_may_yield_as_many_probes_as_there_are_rounds_and_no_more(rounds):
    (row,) = simulate(capped(rounds), lambda: Probing(rounds), 0)
    assert row["rounds"] == rounds
    with pytest.raises(ProtocolError, match=f"probe {rounds + 1} .* budget.rounds is {rounds}"):
        simulate(capped(rounds), lambda: Probing(rounds + 1), 0)


def test_each_block_has_the_whole_cap_and_the_agent_is_told_it():
    agent = Probing(2)
    rows = simulate(capped(2, timing={"blocks": 3}), lambda: agent, 0)
    assert [row["rounds"] for row in rows] == agent.told == [2, 2, 2]


def test_a_study_fails_only_the_trials_that_go_past_the_cap():
    keys = {"trials": 2, "agents": [Probing], "sweep": {"budget.rounds": [2, 3]}}
    study = beamscout.run({**LINK, "budget": {"slots": 9}, **keys}, workers=1)
    assert study.summary["failed"].tolist() == [2, 0]


def test_the_decision_needs_a_round():
    with pytest.raises(InputError, match=r"budget\.rounds"):
        beamscout.run({"budget": {"rounds": 0}}, workers=1)
