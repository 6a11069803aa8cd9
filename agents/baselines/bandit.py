"""A unimodal bandit whose arms are the codebook pairs."""

from collections import Counter
from collections.abc import Generator
from math import ceil, log

import numpy as np
from pydantic import Field

from beamscout.agents.base import Agent, most_probes
from beamscout.agents.measurement.noise import reading_variance
from beamscout.agents.sounding.best_slots import best_slots
from beamscout.agents.sounding.neighbours import neighbours
from beamscout.agents.sounding.patterns import sounding_probe
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.codebook import Codebook
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats, Ints


class Bandit(Agent):
    """Play the best pair so far, or whichever of its neighbours has the highest upper bound.

        bound = mean + √(2·variance·ln(led) / plays)

    `mean` is the mean of a pair's readings, `plays` is their number, and `variance` is that of one
    reading. `led` counts the slots for which the best pair, the leader, has been best.

    This is the unimodal beam alignment of Hashemi, Sabharwal, Koksal and Shroff (arXiv:1712.00702),
    whose cost does not grow with the number of beams. It assumes that energy rises towards the best
    pair from everywhere. With narrow beams most pairs read only noise, so here a spread pattern
    first finds starting points, and neighbours are taken far enough away to cross nulls. Every
    later slot takes a round of feedback, unless `budget.rounds` allows too few. The climbs then run
    side by side, and each round plays the neighbours of all their leaders.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 16}, "link": {"snr_db": 20}}
    >>> keys = {"seed": 1, "trials": 5, "budget": {"slots": 32}, "agents": ["bandit"]}
    >>> beamscout.run(link | keys, workers=1).summary["hit_rate"].item()
    0.8
    """

    explore: float = Field(0.75, gt=0, le=1)
    """The share of the budget that the first pattern gets."""
    reach: int = Field(2, ge=1, le=4096)
    """Neighbours lie 1, 2, 4, … beams away along each axis, up to this."""
    patience: int = Field(4, ge=1, le=100_000)
    """A climb ends when a pair has led for this many slots, and its neighbours have been played."""
    climbs: int = Field(12, ge=1, le=100)
    """The number of local searches, or climbs. Each starts from the best reading that lies away
    from the earlier peaks. The paper makes one."""
    exclusion: int = Field(2, ge=0, le=4096)
    """Later climbs leave out each peak's own beams, and their neighbours within this reach."""

    def align(self, task: Task) -> Alignment:
        arms = _Arms(task)
        first = task.budget if task.rounds == 1 else ceil(self.explore * task.budget)
        yield from arms.play(sounding_probe("spread", task, first))
        if (rounds := most_probes(task) - 1) < task.budget - arms.slots:
            yield from self._climb_together(task, arms, int(rounds))
            return Decision(*best_pair(arms.means))
        for _ in range(self.climbs):
            self._exclude(task, arms.eligible, (yield from self._climb(task, arms)))
            if arms.slots == task.budget or arms.eligible.max() < 0:
                break
        return Decision(*best_pair(arms.means))

    def _exclude(self, task: Task, eligible: Floats, peak: tuple[int, int]) -> None:
        """A path's sidelobes lie along its row and its column, and would lead straight back."""
        eligible[neighbourhood(task.ue.codebook, peak[0], self.exclusion)] = -np.inf
        eligible[:, neighbourhood(task.bs.codebook, peak[1], self.exclusion)] = -np.inf

    def _climb_together(
        self, task: Task, arms: "_Arms", rounds: int
    ) -> Generator[Probe, Array, None]:
        """Pairs that were never played have no bound, so each round plays those around the leaders,
        the strongest leader's first."""
        for rounds_left in range(rounds, 0, -1):
            eligible, priority = arms.means.copy(), np.zeros(task.shape)
            for rank in range(self.climbs, 0, -1):
                leader = best_pair(eligible)
                ue = neighbourhood(task.ue.codebook, leader[0], self.reach)
                bs = neighbourhood(task.bs.codebook, leader[1], self.reach)
                nearness = 1 / np.add.outer(1 + np.arange(len(ue)), np.arange(len(bs)))
                priority[np.ix_(ue, bs)] = np.maximum(priority[np.ix_(ue, bs)], rank + nearness)
                self._exclude(task, eligible, leader)
                if eligible.max() < 0:
                    break
            unplayed = np.count_nonzero((priority > 0) & (arms.plays == 0), axis=1)
            wanted = int(np.ceil(unplayed / task.chains).sum())
            if not (slots := min(wanted, (task.budget - arms.slots) // rounds_left)):
                return
            yield from arms.play(best_slots(priority, arms.plays > 0, slots, task.chains))

    def _climb(self, task: Task, arms: "_Arms") -> Generator[Probe, Array, tuple[int, int]]:
        led = Counter[tuple[int, int]]()
        while True:
            leader = best_pair(arms.eligible)
            led[leader] += 1
            ue = neighbourhood(task.ue.codebook, leader[0], self.reach)
            bs = neighbourhood(task.bs.codebook, leader[1], self.reach)
            bounds = arms.upper_bounds(ue, bs, led[leader])
            # A neighbour differs from the leader at one end only.
            row_bounds = np.append(bounds[0].max(), bounds[1:, 0])
            settled = led[leader] > self.patience and row_bounds.max() < np.inf
            if settled or arms.slots == task.budget:
                return leader
            # The leader is also played at fixed intervals, so that one high reading is corrected.
            its_turn = led[leader] % len(ue) == 1
            row = 0 if its_turn else int(row_bounds.argmax())
            if its_turn or row:
                bounds[row, 0] = np.inf
            # The slot's other chains go to the next highest bounds of the same UE beam.
            columns = np.argsort(-bounds[row], kind="stable")[: task.chains]
            yield from arms.play(Probe(ue[[row]], bs[None, columns]))


class _Arms:
    """Each pair's number of plays and mean reading. A pair that a measured scan lacks reads 0."""

    def __init__(self, task: Task) -> None:
        self.task, self.slots = task, 0
        self.plays = np.zeros(task.shape, dtype=np.int32)
        self.means = np.zeros(task.shape)
        self.eligible = np.zeros(task.shape)
        """The means, but −∞ for the pairs that may no longer lead."""

    def play(self, probe: Probe) -> Generator[Probe, Array, None]:
        rse = yield probe
        self.slots += len(rse)
        pairs = np.asarray(probe.ue)[:, None], np.asarray(probe.bs)
        self.plays[pairs] += 1
        step = (np.fmax(rse, 0) - self.means[pairs]) / self.plays[pairs]
        self.means[pairs] += step
        self.eligible[pairs] += step

    def upper_bounds(self, ue: Ints, bs: Ints, led: int) -> Floats:
        """The bounds of these beams' pairs, (UE beams, BS beams). One never played has no bound."""
        plays, noise = self.plays[ue[:, None], bs], self.task.noise_power
        means, counted = self.means[ue[:, None], bs], np.maximum(plays, 1)
        variance = reading_variance(np.maximum(means - noise, 0), self.task.subcarriers, noise)
        return np.where(plays, means + np.sqrt(2 * variance * log(led) / counted), np.inf)


def neighbourhood(codebook: Codebook, beam: int, reach: int) -> Ints:
    """A beam, then those 1, 2, 4, … steps from it along each axis of the grid, nearest first."""
    steps = [sign << power for power in range(reach.bit_length()) for sign in (1, -1)]
    moves = [move for step in steps for move in ((0, step), (step, 0))]
    return np.array([beam, *neighbours(codebook, beam, moves)])
