"""The RSE matrix as far as an agent has read it."""

from collections.abc import Generator

import numpy as np

from beamscout.core.protocol import Probe
from beamscout.core.task import Task
from beamscout.core.types import Array, Bools, Floats, Ints


class Readings:
    """What each codebook pair read, as matrices of shape (UE beams, BS beams)."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.sounded = np.zeros(shape, dtype=bool)
        self.rse = np.full(shape, np.nan)
        """NaN where a pair is unsounded, or missing from a measured scan."""
        self.slots = self.probes = 0

    def take(self, probe: Probe) -> Generator[Probe, Array, None]:
        """Sound a probe of codebook indices, and record what it reads."""
        rse = yield probe
        pairs = np.asarray(probe.ue)[:, None], np.asarray(probe.bs)
        self.sounded[pairs] = True
        self.rse[pairs] = rse
        self.slots += len(rse)
        self.probes += 1

    def left_out(self, task: Task) -> Bools:
        """The pairs that were sounded, and that their report had no room for."""
        return self.rse == 0 if task.report and task.report.beams else np.zeros(1, bool)

    def to_fit(self, task: Task) -> Floats:
        """`rse` for a model. No receiver reads 0, so a pair that was left out counts as noise.

        Dropping those pairs would be worse: a model would then be free to put its peak among them.
        """
        if not (left_out := self.left_out(task)).any():
            return self.rse
        return np.where(
            left_out, self.rse.min(where=self.rse > 0, initial=task.noise_power), self.rse
        )

    def known(self, task: Task) -> tuple[Ints, Floats]:
        """The pairs that gave a reading, (n, 2), in row order, and their RSEs `to_fit`, (n,)."""
        rse = self.to_fit(task)
        places = np.flatnonzero(~np.isnan(rse))
        return np.stack(np.divmod(places, rse.shape[1]), axis=1), rse.ravel()[places]

    def best(self, unsounded: Floats | float = -1.0) -> tuple[int, int]:
        """The pair with the largest RSE. Pairs that were never sounded take the value
        `unsounded`."""
        return best_pair(np.where(self.sounded, self.rse, unsounded))


def best_pair(rse: Floats) -> tuple[int, int]:
    """The row and the column of a matrix's largest entry. NaN counts as less than any number."""
    if np.isnan(rse.item(best := int(rse.argmax()))):
        best = int(np.fmax(rse, -np.inf).argmax())
    return divmod(best, rse.shape[1])


def largest(values: Floats, count: int) -> Ints:
    """The places of the `count` largest values, largest first, without sorting the rest."""
    least = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    top = np.flatnonzero(values >= least)
    return top[np.argsort(-values[top], kind="stable")[:count]]
