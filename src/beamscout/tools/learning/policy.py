"""What a policy observes and what its actions mean, in the environment and in a study alike."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from beamscout.core.errors import ProtocolError
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats, Ints

Observation = dict[str, Array]

NO_PAIR = -1, -1
LARGEST = float(np.finfo(np.float32).max)


def action_sizes(task: Task, probe_slots: int) -> Ints:
    """Whether to answer, and then for each slot a UE beam and each chain's BS beam."""
    ue_beams, bs_beams = task.shape
    return np.array([2, *[ue_beams, *[bs_beams] * task.chains] * probe_slots])


class PolicyView:
    """One alignment as a policy sees it. It is made from the task and the readings alone."""

    def __init__(self, task: Task, probe_slots: int, serving: tuple[int, int]) -> None:
        self.task, self.serving, self.slots_left = task, serving, task.budget
        self.sizes, self.probes = action_sizes(task, probe_slots), 0
        self.rse, self.sounded = np.zeros(task.shape, np.float32), np.zeros(task.shape, np.int8)

    def observation(self) -> Observation:
        context = self.task.context
        return {
            "rse": self.rse.copy(),
            "sounded": self.sounded.copy(),
            "slots_left": np.array([self.slots_left]),
            "serving": np.array(self.serving),
            **({} if context is None else {"context": context.astype(float)}),
        }

    def meaning(self, action: Any) -> Probe | Decision:
        """Once the slots or the rounds are spent, every action is an answer."""
        values = np.asarray(action)
        is_whole = values.shape == self.sizes.shape and values.dtype.kind in "iu"
        if not is_whole or (values < 0).any() or (values >= self.sizes).any():
            raise ProtocolError(
                f"an action is {len(self.sizes)} whole numbers from 0, below "
                f"{self.sizes.tolist()}, and not {values.tolist()}"
            )
        slots = values[1:].reshape(-1, 1 + self.task.chains)
        if values[0] or not self.slots_left:
            return Decision(int(slots[0, 0]), int(slots[0, 1]))
        return Probe(slots[: self.slots_left, 0], slots[: self.slots_left, 1:])

    def record(self, probe: Probe, readings: Floats) -> None:
        pairs = np.asarray(probe.ue)[:, None], np.asarray(probe.bs)
        self.rse[pairs], self.sounded[pairs] = np.fmax(readings, 0).clip(max=LARGEST), 1
        self.probes += 1
        is_last = self.probes == self.task.rounds
        self.slots_left = 0 if is_last else self.slots_left - len(readings)


class PolicyAgent(ABC):
    """The base of an agent that plays a policy which was trained on `beamscout.Env`."""

    probe_slots = 1
    """As the environment had it."""
    _serving = NO_PAIR

    @abstractmethod
    def act(self, observation: Observation) -> Any:
        """The action for an observation, both as in the environment."""

    def align(self, task: Task) -> Alignment:
        # A policy that draws random numbers takes them from `self.task.rng`.
        self.task, view = task, PolicyView(task, self.probe_slots, self._serving)
        while isinstance(step := view.meaning(self.act(view.observation())), Probe):
            view.record(step, (yield step))
        self._serving = step.ue, step.bs
        return step
