"""One alignment by `scout`: plan a round, sound it, update the posterior, and poll it."""

from collections.abc import Generator

import numpy as np

from beamscout.agents.shaped.scouting.atlas import atlas_of
from beamscout.agents.shaped.scouting.evidence import Notebook
from beamscout.agents.shaped.scouting.posterior import Posterior
from beamscout.agents.shaped.scouting.prior import prior_for
from beamscout.agents.shaped.scouting.refine import refine
from beamscout.agents.shaped.scouting.scan import Scanner
from beamscout.agents.shaped.scouting.slots import STEP, Direct, Slot, beams_of, patterns_of
from beamscout.agents.shaped.scouting.votes import Poll, Sounded
from beamscout.core.protocol import Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats, Ints

UNCONFIRMED = 0.935
"""Discounts an answer that was inferred and never sounded. Until it is, arrays that are far from
their nominal patterns read much like perfect ones."""
DOUBLING_ANGLES = 60
"""With so many angles to infer, the particles show only half the doubt about such an answer."""
SCAN_FROM, FOLLOW_UP_FROM = 0.55, 0.14
"""Scan when unseen rays are this much of the doubt, unless one pair of sectors is this likely."""
REFINED_PER_SLOT = 0.8
"""The share of the doubt about seen rays that a slot clears. A scan must clear more doubt."""
FEWEST_UNSEEN = 4
LONG_SEARCH = 64
"""A scan grows by a slot for every so many spent, so that a long search takes linear time."""

OPENING_SCALE = 0.6
"""With `c` slots of feedback, the opening sweep takes up to `0.6·c` slots."""
SCAN_GROWTH, SCAN_PER_CHANCE = 0.5, 1.25
"""A later scan may add this share of the slots spent. It shrinks with the unseen mass."""
FULL_GROWTH_WAIT = 20
"""With less feedback than this, rounds are cheap and scans grow more slowly."""
REFINING_SCALE, STRONG_SNR = 1.2, 3000
"""A round refines with `1.2·√c` slots, and up to twice as many on a link weaker than this."""
LEAST_REFINING, REFINING_PER_SEEN = 0.2, 4
"""The share of those slots spent when nothing has been seen, and its growth as something is."""
ROUND_SHARE = 0.6
"""The most of the slots left that each of the first two rounds takes, to allow another."""
REGRET_PER_COST = 1.5
"""Another round must be able to win this much more rate than its feedback costs."""
GUESS_BELOW, GUESS_REGRET = 0.4, 0.5
"""With less confidence than this, the particles understate the loss: half the rate is at stake."""

LOUDEST_GAIN = 100.0
"""Stronger links are scaled down to this SNR per antenna, to stay in the prior's range."""
MOST_READINGS, MOST_GAINS = 8192, 2**27
"""Bounds on an alignment's time, and on its table of gains: 512 MiB."""


class Expedition:
    """What `scout` knows, and what it does next."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.atlas = atlas_of(task.ue.codebook, task.bs.codebook)
        self.notebook = Notebook(task, self.atlas)
        self.scanner = Scanner(task, self.notebook)
        self.posterior = Posterior(self.atlas, prior_for(task.subcarriers), task.rng)
        self.poll = Poll(self.posterior.particles, self.atlas, Sounded())
        self.slots = self.rounds = 0
        readings = min(MOST_READINGS, MOST_GAINS // self.atlas.cells.sum())
        self.most_slots = min(task.budget, max(1, readings // task.chains))
        self._attenuation = 1.0
        self._last: Ints = np.zeros((1 + task.chains, 2, 3), np.int64)
        self._last[..., STEP] = max(self.atlas.widest.max() - 3, 0)

    @property
    def confidence(self) -> float:
        """The chance that the present answer is a hit."""
        chance = float(self.poll.chances[0])
        if self.poll.confirmed:
            return chance
        understated = 1 + self.posterior.unknown_angles / DOUBLING_ANGLES
        return chance**understated * UNCONFIRMED

    def decision(self) -> Decision:
        ue, bs = divmod(int(self.poll.pairs[0]), self.task.shape[1])
        return Decision(ue, bs, confidence=self.confidence)

    def pays_to_go_on(self) -> bool:
        """Whether a better answer could win back the data slots that another round's wait costs."""
        wait = self.task.feedback_slots
        if not (wait and self.rounds):
            return True
        regret = 1 - np.log1p(self.poll.answer_snr).sum() / np.log1p(self.poll.best_snr).sum()
        if self.confidence < GUESS_BELOW:
            regret = max(regret, GUESS_REGRET)
        data_slots = self.task.block_slots - self.slots - wait * self.rounds
        return bool(regret * data_slots > REGRET_PER_COST * wait)

    def sound_round(self) -> Generator[Probe, Array, None]:
        left = self.most_slots - self.slots
        slots = self._plan(max(1, int(ROUND_SHARE * left)) if self.rounds < 2 else left)
        self._last = next((s for s in reversed(slots) if not isinstance(s, Direct)), self._last)
        ue, bs = zip(*(beams_of(slot, self.task) for slot in slots), strict=True)
        weights = np.array([beams.weights for beams in bs])
        readings = yield Probe(np.concatenate([beams.weights for beams in ue]), weights)

        chains = self.task.chains
        gains = [np.repeat(gain, chains, axis=0) for gain in patterns_of(ue)] + patterns_of(bs)
        energies = self._scaled(readings / self.task.noise_power)
        sharing = (np.abs(weights.conj() @ weights.swapaxes(1, 2)) ** 2).sum(axis=2)
        self.notebook.add(gains, energies, sharing.ravel())
        self.posterior.absorb(self.notebook.evidence(), self.notebook.count)
        sounded = self.poll.sounded
        for slot, row in zip(slots, energies, strict=True):
            if isinstance(slot, Direct):
                sounded = sounded.extended(slot.pairs(self.task), row, self.task.subcarriers)
        self.poll = Poll(self.posterior.particles, self.atlas, sounded)
        self.slots += len(slots)
        self.rounds += 1

    def _plan(self, most: int) -> list[Slot]:
        opening = round(OPENING_SCALE * self.task.feedback_slots)
        if not self.rounds:
            sweep = self.scanner.sweep(min(max(opening, 1), most))
            return [*sweep] or refine(self.task, self.poll, self._last, 1)
        return self._cheap_round(most) if opening <= 1 else self._dear_round(opening, most)

    def _cheap_round(self, most: int) -> list[Slot]:
        """Either scan or refine, whichever clears more doubt in a slot."""
        gains, share = self.scanner.unseen_gains(self.poll)
        if len(gains) >= FEWEST_UNSEEN and share > SCAN_FROM:
            count = min(max(1, self.slots // LONG_SEARCH), most)
            scan, first = self.scanner.plan(self.poll, gains, count)
            clears_more = share * first.chance > REFINED_PER_SLOT * (1 - share)
            if clears_more and first.likeliest < FOLLOW_UP_FROM:
                return [*scan]
        return refine(self.task, self.poll, self._last, 1)

    def _dear_round(self, opening: int, most: int) -> list[Slot]:
        """Both follow up what was seen and look for what was not."""
        poll, wait = self.poll, self.task.feedback_slots
        gains, share = self.scanner.unseen_gains(poll)
        unseen = share * (1 - poll.agrees.mean())
        weakness = np.clip((STRONG_SNR / np.median(poll.best_snr)) ** 0.25, 1, 2)
        refining = REFINING_SCALE * np.sqrt(wait) * weakness
        refining *= min(1, LEAST_REFINING + REFINING_PER_SEEN * (1 - unseen))
        slots = refine(self.task, poll, self._last, min(max(1, round(refining)), most))
        scanning = opening + SCAN_GROWTH * self.slots * min(1, wait / FULL_GROWTH_WAIT)
        count = min(round(scanning * min(1, SCAN_PER_CHANCE * unseen)), most - len(slots))
        if len(gains) < FEWEST_UNSEEN or not count:
            return slots
        return [*slots, *self.scanner.plan(poll, gains, count)[0]]

    def _scaled(self, energies: Floats) -> Floats:
        if not self.rounds:
            self._attenuation = max(1.0, energies.max() / (LOUDEST_GAIN * energies.size))
        return 1 + (energies - 1) / self._attenuation
