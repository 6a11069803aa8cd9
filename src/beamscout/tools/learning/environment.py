"""A scenario as a Gymnasium environment."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.protocol import Probe
from beamscout.core.task import HIT_DB, Task
from beamscout.core.types import Array
from beamscout.sim.protocol.alignment import AlignmentState
from beamscout.sim.score import choice_scores
from beamscout.study.scenario.loading import ScenarioSource
from beamscout.tools.learning.episodes import ScenarioEpisodes, SweepEpisodes
from beamscout.tools.learning.policy import LARGEST, NO_PAIR, Observation, PolicyView, action_sizes
from beamscout.tools.learning.sweep_point import SweepPoint

REWARDS = "rate", "hit"


class Env(gymnasium.Env[Observation, Array]):
    """An episode is one user's trial: an alignment in each block. A step is a probe or an answer.

    An action is `[answer, ue, bs_1, …, bs_chains]`, with those beams repeated for each of
    `probe_slots` slots. If `answer` is 0, they are sounded. If it is 1, or the budget is spent,
    the first `(ue, bs_1)` is the answer. Only an answer is rewarded: with the block's effective
    `rate`, or with `hit`, which is the share of the block that is left for data if the answer is a
    hit. The default is the rate, where the channel has one.

    `scenario` may also be the `Dataset` that an agent's `fit` is given. `point` counts the sweep's
    points from 0, and `links` lists which of a file's links to play.

    >>> env = Env({"ue": {"antennas": 4}, "bs": {"antennas": 8, "rf_chains": 2}})
    >>> observation, _ = env.reset(seed=0)
    >>> observation, reward, done, *_ = env.step([0, 3, 0, 5])
    >>> np.argwhere(observation["sounded"]).tolist(), reward, done
    ([[3, 0], [3, 5]], 0.0, False)
    """

    def __init__(
        self,
        scenario: ScenarioSource | Dataset,
        overrides: Mapping[str, Any] | None = None,
        *,
        point: int = 0,
        links: Iterable[int] | None = None,
        probe_slots: int = 1,
        reward: str | None = None,
    ) -> None:
        self._episodes: ScenarioEpisodes | SweepEpisodes
        if not isinstance(scenario, Dataset):
            self._episodes = ScenarioEpisodes(SweepPoint.of(scenario, overrides, point), links)
        elif overrides or point:
            raise InputError("Env: overrides and point go with a scenario, not with a dataset")
        else:
            self._episodes = SweepEpisodes(scenario, links)
        self.task: Task = self._episodes.task
        """The hardware and the budget, as an agent is told them."""
        self.links = self._episodes.links
        """The numbers of the file's links that episodes play. `None` for a drawn channel."""
        self.reward = reward or ("rate" if self._episodes.has_rate else "hit")
        if self.reward not in REWARDS:
            raise InputError(f"reward: {reward!r} is neither 'rate' nor 'hit'")
        if self.reward == "rate" and not self._episodes.has_rate:
            raise InputError("reward: a rate needs the noise floor, which these scans do not give")
        if (
            not isinstance(probe_slots, int | np.integer)
            or not 1 <= probe_slots <= self.task.budget
        ):
            raise InputError(f"probe_slots: must be from 1 to the budget of {self.task.budget}")
        self.probe_slots = probe_slots
        self.action_space = spaces.MultiDiscrete(action_sizes(self.task, probe_slots))
        self.observation_space = _observation_space(self.task)
        given = {"scenario": scenario, "overrides": overrides, "point": point, "links": self.links}
        given |= {"probe_slots": probe_slots, "reward": reward}
        self.spec = EnvSpec("beamscout/Alignment-v0", "beamscout:Env", kwargs=given)
        self._is_running, self._now, self._pilot_slots = False, 0, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start on a training link or, with `options={"trial": n}`, on the study's trial `n`."""
        super().reset(seed=seed)
        trial = (options or {}).get("trial")
        if trial is None:
            self._live = self._episodes.draw(self.np_random)
        elif isinstance(trial, int | np.integer) and trial >= 0:
            self._live = self._episodes.of_trial(int(trial))
        else:
            raise InputError(f"options: trial must be a whole number from 0, not {trial!r}")
        self._begin(0, NO_PAIR)
        self._is_running = True
        return self._view.observation(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise ResetNeeded("no episode is running; call reset first")
        state, step = self._state, self._view.meaning(action)
        if isinstance(step, Probe):
            burst = state.check(step)
            is_first, timing = not state.soundings, self._live.timing
            asked = self._now + timing.feedback_slots * (not is_first)
            readings, end = self._live.sound(burst, asked, is_first)
            state.record(burst, readings)
            self._now = end + self._live.report_slots
            self._pilot_slots += len(burst) * timing.signal_of(is_first).symbols
            self._view.record(step, readings)
            return self._view.observation(), 0.0, False, False, {}
        state.decide(step)
        self._now += self._live.timing.feedback_slots
        # An alignment that outlasts its block is used for the rest of the block where it ends.
        following = max(state.task.block + 1, math.ceil(self._now / self.task.block_slots))
        reward, scores = self._scored(min(following, self._episodes.blocks) * self.task.block_slots)
        self._is_running = following < self._episodes.blocks
        if self._is_running:
            self._begin(following, state.pair)
        return self._view.observation(), reward, not self._is_running, False, scores

    def _begin(self, block: int, serving: tuple[int, int]) -> None:
        task = self._live.task_in(block)
        self._now = block * task.block_slots
        self._pilot_slots = 0
        self._state, self._view = AlignmentState(task), PolicyView(task, self.probe_slots, serving)

    def _scored(self, stop: int) -> tuple[float, dict[str, Any]]:
        """The reward for an answer that carries data until slot `stop`, and what to log of it."""
        state, now = self._state, self._now
        link = self._live.until(max(now, stop))
        loss_db = float(choice_scores(link.snr_matrix(now), *state.pair, state.task)["loss_db"])
        scores = {"hit": loss_db <= HIT_DB, "loss_db": loss_db}
        scores |= {"pilot_slots": state.pilot_slots, "rounds": state.rounds}
        earlier = self._rate_while_aligning(min(now, stop)) if self.reward == "rate" else 0.0
        if stop <= now:
            return earlier, scores
        worth = link.mean_rate(*state.pair, now, stop) if self.reward == "rate" else scores["hit"]
        return earlier + (stop - now) / self.task.block_slots * worth, scores

    def _rate_while_aligning(self, end: int) -> float:
        """On a downlink, the last block's pair carries data in the slots without pilots."""
        live, serving = self._live, self._view.serving
        start = self._state.task.block * self.task.block_slots
        slots = end - start - self._pilot_slots
        if live.receiver.settings.direction == "uplink" or serving == NO_PAIR or slots <= 0:
            return 0.0
        return slots / self.task.block_slots * live.link.mean_rate(*serving, start, end)


def _observation_space(task: Task) -> spaces.Space[Any]:
    parts: dict[str, spaces.Space] = {
        "rse": spaces.Box(0, LARGEST, task.shape, np.float32),
        "sounded": spaces.Box(0, 1, task.shape, np.int8),
        "slots_left": spaces.Box(0, task.budget, (1,), np.int64),
        "serving": spaces.Box(np.array(NO_PAIR), np.array(task.shape) - 1, dtype=np.int64),
    }
    if task.context is not None:
        parts["context"] = spaces.Box(-LARGEST, LARGEST, task.context.shape, np.float64)
    return spaces.Dict(parts)
