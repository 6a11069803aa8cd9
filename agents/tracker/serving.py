"""What `tracker` remembers, and its steps within one block."""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from beamscout.agents.base import most_probes
from beamscout.agents.measurement.noise import reading_variance
from beamscout.agents.tracker.candidates import Candidates, Pair
from beamscout.agents.tracker.new_paths import NewPathDetector
from beamscout.core.protocol import Aligner, Alignment, Decision, Probe, is_exhaustive
from beamscout.core.task import Task
from beamscout.core.types import Array, Ints

if TYPE_CHECKING:
    from beamscout.agents.tracker import Tracker

Step = Generator[Probe, Array, Any]

NO_READING = 1e-30
"""The least RSE where the noise is unknown, since zero has no level in dB."""


class ServingPair:
    """The pair that carries the data, and the state that goes with it from block to block."""

    def __init__(self, options: "Tracker", fallback: Aligner, task: Task) -> None:
        self.options, self.fallback = options, fallback
        self.candidates = Candidates(task, options.candidates)
        uses_wide_beams = options.lookout and task.shaped_beams
        self.detector = NewPathDetector(task, options.detector) if uses_wide_beams else None
        self.pair: Pair = (0, 0)
        self.aligned_in: int | None = None
        """The block of the last alignment; `None` while there is no pair, or it has failed."""
        self.is_first, self.peak_db, self.spent, self.probes = True, -math.inf, 0, 0

    def track(self, task: Task) -> Alignment:
        """One block: check the pair, and realign if it has failed or an alignment is due."""
        self.spent, self.probes, period = 0, 0, self.options.realign_blocks or math.inf
        if self.aligned_in is not None and task.block - self.aligned_in < period:
            detector = self.detector if task.budget > 1 else None
            level_db, is_new = yield from self._compare(task, detector)
            if not (is_new or level_db < self.peak_db - self.options.drop_db):
                return Decision(*self.pair)
            self.aligned_in = None
        # With too little of the budget left, the alignment opens the next block instead.
        has_slots = task.budget - self.spent >= least_slots(self.fallback, task)
        if has_slots and self.probes < most_probes(task):
            yield from self._realign(task)
        return Decision(*self.pair)

    def _compare(self, task: Task, detector: NewPathDetector | None = None) -> Step:
        """Sound the serving pair and some candidates, and switch if one is clearly stronger.

        Returns the strongest level in dB, and whether the detector has found a new path.
        """
        slots = min(self.options.slots, task.budget - self.spent - (detector is not None))
        ue, bs = self.candidates.slots(self.pair, slots, task.block)
        rse = yield detector.added_to(ue, bs) if detector else Probe(ue, bs)
        self.spent, self.probes = self.spent + len(rse), self.probes + 1
        levels = _levels_db(np.repeat(ue, task.chains), np.ravel(bs), rse[: len(ue)].ravel(), task)
        self.candidates.record(levels, task.block)
        best = max(levels, key=levels.__getitem__)
        if levels[best] - levels[self.pair] > self._margin_db(levels[best], task):
            self.pair = best
        self.peak_db = max(self.peak_db, levels[best])
        return levels[best], detector is not None and detector.detects(rse[-1])

    def _margin_db(self, level_db: float, task: Task) -> float:
        if self.is_first:
            return 0.0
        noise = task.noise_power / 10 ** (level_db / 10)
        # In units of the signal's energy. A difference of two readings has twice the variance.
        sigma_db = 10 / math.log(10) * math.sqrt(2 * reading_variance(1, task.subcarriers, noise))
        options = self.options
        return options.hysteresis_db + options.noise_sigmas * sigma_db + task.reading_step_db

    def _realign(self, task: Task) -> Step:
        """Run the fallback. Its answer must still beat the serving pair when both are read."""
        left = task.budget - self.spent
        reserved = min(self.options.slots, left // 2, left - least_slots(self.fallback, task))
        rounds = task.rounds and task.rounds - self.probes
        reserved = 0 if rounds == 1 else reserved
        own = replace(task, budget=left - reserved, rounds=rounds)
        decision = yield from self._run_fallback(own)
        answer = int(decision.ue), int(decision.bs)
        if decision.predicted is not None:
            count = self.options.candidates.predicted
            self.candidates.add(_strongest(np.asarray(decision.predicted), task, count), task.block)
        self.candidates.put_first(answer, task.block)
        has_round = self.probes < most_probes(task)
        has_failed = self.spent == task.budget and self.aligned_in is None
        if self.is_first or has_failed or not has_round:
            self.pair = answer
        self.peak_db = -math.inf
        if self.spent < task.budget and has_round:
            yield from self._compare(task)
        self.aligned_in, self.is_first = task.block, False

    def _run_fallback(self, task: Task) -> Step:
        """Pass the fallback's probes on, and keep the strongest codebook pairs that they read."""
        alignment, rse = self.fallback.align(task), None
        matrix = np.full(task.shape, np.nan)
        while True:
            try:
                probe = alignment.send(rse)  # type: ignore[arg-type]
            except StopIteration as stop:
                # The other half of the list is room for those pairs' neighbours.
                if levels := _strongest(matrix, task, self.options.candidates.most // 2):
                    self.candidates.record(levels, task.block)
                return stop.value
            rse = yield probe
            self.spent, self.probes = self.spent + len(rse), self.probes + 1
            ue, bs = np.asarray(probe.ue), np.asarray(probe.bs)
            if ue.ndim == 1 and bs.ndim == rse.ndim == 2:
                matrix[ue[:, None], bs] = rse


def least_slots(fallback: Aligner, task: Task) -> int:
    """The smallest budget with which the fallback can run."""
    return task.exhaustive_slots if is_exhaustive(fallback) else 1


def _levels_db(ue: Ints, bs: Ints, rse: Array, task: Task) -> dict[Pair, float]:
    """Each pair's reading less the noise's mean, but at least the noise's standard deviation.

    A missing reading gets that lowest level too.
    """
    floor = task.noise_power / math.sqrt(task.subcarriers) or NO_READING
    levels = 10 * np.log10(np.fmax(rse - task.noise_power, floor))
    return dict(zip(zip(ue.tolist(), bs.tolist(), strict=True), levels.tolist(), strict=True))


def _strongest(rse: Array, task: Task, count: int) -> dict[Pair, float]:
    """The levels of the `count` strongest pairs of an RSE matrix, in which NaN is unknown."""
    known = np.flatnonzero(~np.isnan(rse))
    places = known[np.argsort(-rse.take(known), kind="stable")[:count]]
    return _levels_db(*np.divmod(places, rse.shape[1]), rse.take(places), task)
