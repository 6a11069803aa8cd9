"""Agents that sound a pattern of pairs, and let a learner predict the pairs that it left out."""

from abc import abstractmethod

import numpy as np

from beamscout.agents.measurement.noise import noise_floor
from beamscout.agents.sounding.readings import Readings, best_pair
from beamscout.agents.sounding.verifying import Verifying
from beamscout.core.protocol import Alignment, Decision
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints

LOWEST_PREDICTION = 0.1
"""A linear model can predict zero or less, which has no logarithm. So a prediction counts as at
least this share of the noise floor."""


class Completing(Verifying):
    """Sound some pairs, complete the RSE matrix, and answer with its largest entry."""

    keep_readings: bool = True
    """If true, sounded pairs compete with their readings and the others with their predictions
    (Ktari's eq. 22); after verifying rounds, only readings compete. If false, only predictions
    compete (eq. 15)."""

    @abstractmethod
    def learn(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        """Predict every pair's mean RSE, (UE beams, BS beams), noise included.

        `pairs`, (n, 2), holds distinct (UE beam, BS beam) in row order, and `rse`, (n,), their
        readings. There is at least one, and none is NaN.
        """

    def trusts(self, task: Task, readings: Readings, predicted: Floats) -> bool:
        """Whether an unsounded pair's prediction may be preferred to the best reading.

        It may not if a report left some readings out. A learner with no model of the beams can fit
        any few readings, so its fit shows nothing.
        """
        return not readings.left_out(task).any()

    def priority(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        above_noise = self.learn(task, pairs, rse) / noise_floor(task, rse)
        return np.log(np.maximum(above_noise, LOWEST_PREDICTION))

    def align(self, task: Task) -> Alignment:
        readings = yield from self.sound(task)
        pairs, rse = readings.known(task)
        if not len(rse):
            return Decision(*readings.best())
        return self.decide(task, readings, self.learn(task, pairs, rse))

    def decide(self, task: Task, readings: Readings, predicted: Floats) -> Decision:
        """The decision from all the readings, and from the prediction that follows them."""
        if not self.keep_readings:
            return Decision(*best_pair(predicted), predicted)
        is_verified = self.reserved_slots(task) and not np.isnan(readings.rse).all()
        if is_verified or not self.trusts(task, readings, predicted):
            return Decision(*readings.best(), predicted)
        return Decision(*readings.best(predicted), predicted)
