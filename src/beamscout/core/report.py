"""What a UE's L1-RSRP report keeps of a probe's readings (TS 38.214, §5.2.1.4.3)."""

import math
from dataclasses import dataclass

import numpy as np

from beamscout.core.types import Floats

LAST_DIFFERENCE = 15
"""A difference has 4 bits, and the last code also stands for everything below it."""
ON_THE_EDGE = 1e-9
"""In steps. A level that is a whole number of steps must not fall below it by a rounding error."""


@dataclass(frozen=True)
class Report:
    """The form of a report, which both ends know.

    A code stands for an interval of levels (TS 38.133, §10.1.6), and is read as its middle.

    >>> rse = 10 ** (np.array([3.0, 20.2, 15.9, 19.0]) / 10)
    >>> (10 * np.log10(Report(beams=3).of(rse))).round(1)
    array([ nan, 20.5, 15.5, 19.5])
    """

    beams: int | None = 4
    """How many of the strongest readings it holds. `None` is all of them."""
    step_db: float = 1.0
    """The step of the strongest reading. With 0, nothing is rounded."""
    difference_step_db: float = 2.0
    """The step of the others, below the strongest. With 0, each is rounded like the strongest."""
    noise_dbm: float = 0.0
    """The power that an RSE of 1 stands for."""
    range_dbm: tuple[float, float] | None = None
    """Below and above this range there is one code each."""
    error_db: float = 0.0
    """The RMS error with which the UE measures, before it chooses and rounds."""

    @property
    def deviation_db(self) -> float:
        """The RMS of the error and of the coarser rounding together."""
        return math.hypot(self.error_db, max(self.step_db, self.difference_step_db) / 12**0.5)

    def of(self, rse: Floats) -> Floats:
        """The readings along the last axis as one report gives them, with NaN for those left out.

        It adds no measurement error. Among equal readings the first counts as the stronger.
        """
        order = np.argsort(-rse, axis=-1, kind="stable")[..., : self.beams]
        reported = np.full(rse.shape, np.nan)
        np.put_along_axis(reported, order, self._rounded(np.take_along_axis(rse, order, -1)), -1)
        return reported

    def _rounded(self, rse: Floats) -> Floats:
        """`rse` has its strongest first."""
        if not self.step_db:
            return rse
        dbm = 10 * np.log10(np.maximum(rse, np.finfo(float).tiny, dtype=float)) + self.noise_dbm
        lowest, highest = self.range_dbm or (0.0, 0.0)
        code = np.floor((dbm - lowest) / self.step_db + ON_THE_EDGE)
        if self.range_dbm:
            code = code.clip(-1, np.ceil((highest - lowest) / self.step_db - ON_THE_EDGE))
        levels = lowest + (code + 0.5) * self.step_db
        if step := self.difference_step_db:
            code = np.floor((dbm[..., :1] - dbm[..., 1:]) / step + ON_THE_EDGE)
            levels[..., 1:] = levels[..., :1] - (code.clip(max=LAST_DIFFERENCE) + 0.5) * step
        return 10 ** ((levels - self.noise_dbm) / 10)
