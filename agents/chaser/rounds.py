"""What each round of `chaser` sounds, and when it stops."""

import math
from collections.abc import Generator
from itertools import islice

import numpy as np

from beamscout.agents.base import most_probes
from beamscout.agents.chaser.candidates import Candidate, beside_best, within_clusters
from beamscout.agents.chaser.detection import growth_needed
from beamscout.agents.chaser.exploration import Explorer, Slot
from beamscout.agents.chaser.parameters import Parameters
from beamscout.agents.chaser.path_model import PathModel
from beamscout.agents.learners.energy_sbl.energies import Energies
from beamscout.agents.learners.energy_sbl.path_posterior import predicted_rse
from beamscout.agents.measurement.noise import Noise
from beamscout.agents.measurement.squint import relative_band
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array


class Search:
    """One alignment. Each round sounds candidates, a batch of exploration, or both."""

    def __init__(self, task: Task, parameters: Parameters) -> None:
        self.task, self.parameters = task, parameters
        self.explorer, self.model = Explorer(task, parameters), PathModel(parameters)
        self.sounded = np.zeros(task.shape, bool)
        self.pairs, self.rse = np.zeros((0, 2), int), np.zeros(0)
        """Every reading in the order taken, except for those that were NaN."""
        self.plan: list[Slot] = []
        self.spent = self.explored = 0
        self.probes_left = most_probes(task)

    def run(self) -> Alignment:
        task, parameters = self.task, self.parameters
        first = parameters.first_batch * math.sqrt(task.exhaustive_slots)
        first += parameters.batch_per_feedback * task.feedback_slots
        self._explore(math.ceil(first * self._even_factor(first)))
        energies, candidates = None, []
        while self.plan and self.probes_left:
            yield from self._sound()
            if not len(self.rse):
                self._explore(self.explored)
                continue
            ends = task.ue.codebook, task.bs.codebook
            energies = Energies.of(*ends, self.pairs, self.rse, Noise.of(task), relative_band(task))
            candidates = self.model.update(energies, self.sounded, self._least_chance)
            if self.probes_left:
                self._plan_round(energies, candidates)
        if energies is None:
            return Decision(*best_pair(~self.sounded))
        predicted = predicted_rse(energies, self.model.paths)
        choice = self.pairs[self.rse.argmax()]
        # Only where candidates were left unsounded can a prediction beat the best reading.
        if candidates and predicted.max(where=~self.sounded, initial=0) > self.rse.max():
            choice = best_pair(np.where(self.sounded, 0, predicted))
        return Decision(int(choice[0]), int(choice[1]), predicted)

    def _sound(self) -> Generator[Probe, Array, None]:
        ue, bs = (np.array(beams) for beams in zip(*self.plan, strict=True))
        rse = yield Probe(ue, bs)
        self.plan, self.spent = [], self.spent + len(ue)
        self.sounded[ue[:, None], bs] = True
        self.probes_left -= 1
        slot, chain = np.nonzero(~np.isnan(rse))
        self.pairs = np.vstack([self.pairs, np.column_stack([ue[slot], bs[slot, chain]])])
        self.rse = np.append(self.rse, rse[slot, chain])

    def _plan_round(self, energies: Energies, candidates: list[Candidate]) -> None:
        task, parameters, is_last = self.task, self.parameters, self.probes_left == 1
        # Under a cap, a round is worth its share of the slots so far, even if feedback is free.
        price = max(task.feedback_slots, self.explored / self.probes_left)
        candidates = sorted(candidates, key=lambda found: -found.chance)
        likely = any(found.chance > parameters.likely for found in candidates)
        chance = sum(self._plan_slots(found, 0.0, 1) for found in candidates)
        if is_last or not likely:
            near = beside_best(energies, self.model.paths, self.sounded)
            chance += self._plan_slots(near, parameters.risk, len(near.rows))
        # A further slot for the same peak saves a round if it succeeds.
        least = self._least_chance if is_last else 1 / max(price, 1)
        chance += sum(self._plan_slots(found, least, self._left) for found in candidates)
        if price or not likely:
            chance += self._plan_clusters(energies, price)

        batch = 0 if is_last or (likely and not price) else self._batch(energies, likely, price)
        waits = likely and batch * parameters.batch_per_feedback > price and self.probes_left > 2
        if batch and not waits:
            self._explore(batch)
        elif not likely and chance * parameters.miss_cost * task.block_slots < task.feedback_slots:
            self.plan = []  # The candidates that are left are not worth a round.

    def _plan_clusters(self, energies: Energies, price: float) -> float:
        parameters, model = self.parameters, self.model
        # The risk falls as 1/deflection, so this is what a slot of exploration takes from it.
        least = parameters.growth_power / 2 * parameters.risk / self.explored
        clusters = within_clusters(energies, model.paths, model.weights, self.sounded, parameters)
        return sum(self._plan_slots(found, least, rays + int(price)) for rays, found in clusters)

    def _batch(self, energies: Energies, likely: bool, price: float) -> int:
        """How many more slots to explore in this round."""
        parameters, explored = self.parameters, self.explored
        best = max([energies.best, *(path.peak.snr for path in self.model.paths if likely)])
        # Batches of b slots overshoot by b/2 and need n/b rounds; √(2·price·n) balances the two.
        most = max(
            parameters.growth, math.sqrt(2 * price / explored), self._even_factor(explored) - 1
        )
        growth = growth_needed(energies, self.model.weights, best, most, parameters)
        least = parameters.batch_per_feedback * self.task.feedback_slots
        return math.ceil(max(growth * explored, least)) if growth else 0

    def _even_factor(self, slots: float) -> float:
        """The growth in each round that takes these slots to the budget, with a round to spare."""
        budget = min(self.task.budget, self.task.exhaustive_slots)
        return float(max(budget / slots, 1) ** (1 / max(self.probes_left - 1, 1)))

    def _plan_slots(self, candidate: Candidate, least: float, most: int) -> float:
        """Plan up to `most` slots with a probability above `least`, and return the sum of those."""
        total, slots = 0.0, candidate.slots(self.explorer)
        for chance, row, columns in islice(slots, min(most, self._left)):
            if chance <= least:
                break
            self.explorer.take(row, columns)
            self.plan.append((row, columns))
            total += chance
        return total

    def _explore(self, slots: int) -> None:
        # The last few slots of the budget are kept for candidates, if a round can follow.
        reserve = math.isqrt(self.task.budget - 1) if self.probes_left > 1 else 0
        batch = self.explorer.plan(max(min(slots, self._left - reserve), 0))
        self.plan += batch
        self.explored += len(batch)

    @property
    def _least_chance(self) -> float:
        return self.parameters.candidate_threshold / self.explored

    @property
    def _left(self) -> int:
        return self.task.budget - self.spent - len(self.plan)
