"""What each round of `chaser` sounds, and when it stops."""

import math
from collections.abc import Generator
from itertools import islice

import numpy as np

from beamscout.agents.base import most_probes
from beamscout.agents.chaser.candidates import Candidate, beside_best, within_clusters
from beamscout.agents.chaser.detection import growth_needed
from beamscout.agents.chaser.exploration import Explorer, Slot
from beamscout.agents.chaser.path_model import PathModel
from beamscout.agents.learners.energy_sbl.energies import Energies
from beamscout.agents.learners.energy_sbl.path_posterior import predicted_rse
from beamscout.agents.measurement.noise import Noise
from beamscout.agents.measurement.squint import relative_band
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array

FIRST_BATCH = 0.3
"""The first batch has this many slots times the root of exhaustive search's. That is about enough
for one reading to fall on a strong path's row or column."""
FIRST_BATCH_PER_FEEDBACK = 0.7
"""It has this many more for each slot that feedback costs, since dense readings save rounds."""
GROWTH = 0.25
"""With free feedback, a batch adds at most this share to the slots explored."""
CANDIDATE_THRESHOLD = 0.025
"""A candidate is sounded if its probability is above this divided by the slots explored, which is
about what one more slot of exploration would gain."""
LIKELY = 0.15
"""A candidate this probable may end the search, so exploration waits for its outcome."""
EXTRA_SLOT_THRESHOLD = 0.3
"""A candidate gets a further slot if that slot's probability times a round's cost is above this."""
NEIGHBOUR_THRESHOLD = 0.3
"""A slot beside the best reading is sounded if its probability is above this times the risk."""
CLUSTER_THRESHOLD, CLUSTER_SLOTS = 1.5, 3
"""A slot in a cluster is sounded if its probability is above the first times the risk per slot
explored. The second is the most such slots in a round."""
STRONG_RANGE = 30.0
"""A path within this factor of the best counts as strong. The more strong paths there are, the
likelier it is that an undetected one is the best."""
USUAL_PATHS, MARGIN_PER_PATH, MOST_MARGIN = 2, 0.5, 2.0
"""So the risk is divided by a margin, which grows with each strong path beyond the usual number."""
EARLY_MARGIN = 1.3
"""The margin is doubled when this many first batches have been explored, and falls back after that,
because a lower risk costs few slots early in a search."""
MISS_COST = 0.1
"""Roughly the share of a block's data that a miss loses."""
RESERVE, RESERVE_SHARE = 6, 1 / 3
"""This many last slots of the budget, up to this share of it, are kept for candidates."""
CANDIDATE_PER_FEEDBACK, CLUSTER_PER_FEEDBACK = 0.5, 0.25
"""For each slot that feedback costs, a candidate or a cluster may take this many more a round."""
LEAST_BATCH, BATCH_PER_FEEDBACK = 2, 0.5
"""The shortest batch that repays its round, in slots and as a share of the feedback's cost."""
LIKELY_BATCH_PER_FEEDBACK = 2
"""While a likely candidate's peak is only predicted, a batch longer than this many times the
feedback's cost waits for the next round."""


class Search:
    """One alignment. Each round sounds candidates, a batch of exploration, or both."""

    def __init__(self, task: Task, risk: float) -> None:
        self.task, self.risk = task, risk
        self.explorer = Explorer(task)
        self.model = PathModel()
        self.sounded = np.zeros(task.shape, bool)
        self.pairs, self.rse = np.zeros((0, 2), int), np.zeros(0)
        """Every reading in the order taken, except for those that were NaN."""
        self.plan: list[Slot] = []
        self.spent = self.explored = 0
        self.probes_left = most_probes(task)
        self.first_batch = FIRST_BATCH * math.sqrt(task.exhaustive_slots)

    def run(self) -> Alignment:
        task = self.task
        first = self.first_batch + FIRST_BATCH_PER_FEEDBACK * task.feedback_slots
        self._explore(math.ceil(first) if self.probes_left > 2 else task.budget)
        energies, candidates = None, []
        while self.plan and self.probes_left:
            yield from self._sound()
            if not len(self.rse):
                self._explore(self.explored)
                continue
            ends = task.ue.codebook, task.bs.codebook
            energies = Energies.of(*ends, self.pairs, self.rse, Noise.of(task), relative_band(task))
            least = CANDIDATE_THRESHOLD / self.explored
            candidates = self.model.update(energies, self.sounded, least)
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
        feedback = self._price
        chance = 0.0
        for candidate in sorted(candidates, key=lambda found: -found.chance):
            chance += self._plan_slots(candidate, 0.0, 1)
            if feedback:
                extra = int(CANDIDATE_PER_FEEDBACK * feedback)
                chance += self._plan_slots(candidate, EXTRA_SLOT_THRESHOLD / feedback, extra)
        likely = any(candidate.chance > LIKELY for candidate in candidates)
        if likely and not feedback:
            return
        paths, sounded = self.model.paths, self.sounded
        if not likely:
            near = beside_best(energies, paths, sounded)
            chance += self._plan_slots(near, NEIGHBOUR_THRESHOLD * self.risk, len(near.rows))
        for candidate in within_clusters(energies, paths, self.model.weights, sounded):
            least = CLUSTER_THRESHOLD * self.risk / self.explored
            most = CLUSTER_SLOTS + int(CLUSTER_PER_FEEDBACK * feedback)
            chance += self._plan_slots(candidate, least, most)
        batch = self._batch(energies, likely)
        if batch and not (likely and batch > LIKELY_BATCH_PER_FEEDBACK * feedback):
            self._explore(batch)
        elif not likely and chance * MISS_COST * self.task.block_slots < self.task.feedback_slots:
            self.plan = []  # The candidates that are left are not worth a round.

    def _batch(self, energies: Energies, likely: bool) -> int:
        """How many more slots to explore in this round."""
        peaks = [path.peak.snr for path in self.model.paths]
        best = max([energies.best, *(peaks if likely else [])])
        strong = sum(peak > best / STRONG_RANGE for peak in peaks)
        margin = min(1 + MARGIN_PER_PATH * max(strong - USUAL_PATHS, 0), MOST_MARGIN)
        margin *= 1 + EARLY_MARGIN * self.first_batch / self.explored
        growth = growth_needed(energies, self.model.weights, best, self.risk / margin)
        if not growth:
            return 0
        feedback = self._price
        # Batches of b slots overshoot by b/2 and need n/b rounds; √(2·feedback·n) balances the two.
        most = max(GROWTH * self.explored, math.sqrt(2 * feedback * self.explored))
        least = max(BATCH_PER_FEEDBACK * feedback, LEAST_BATCH)
        return math.ceil(max(min(growth * self.explored, most), least))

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
        reserve = min(RESERVE, int(RESERVE_SHARE * self.task.budget)) * (self.task.rounds != 1)
        batch = self.explorer.plan(max(min(slots, self._left - reserve), 0))
        self.plan += batch
        self.explored += len(batch)

    @property
    def _price(self) -> float:
        """What a round costs in slots, or is worth where few are left."""
        return max(self.task.feedback_slots, self._left / max(self.probes_left, 1) ** 2)

    @property
    def _left(self) -> int:
        return self.task.budget - self.spent - len(self.plan)
