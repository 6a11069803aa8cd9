"""What is known of the readings' noise."""

import math
from dataclasses import dataclass

import numpy as np

from beamscout.core.task import Task
from beamscout.core.types import Floats

QUANTILES, QUANTILE_SIGMAS = (0.1, 0.3), (1.28, 0.52)
"""Two quantiles of the readings that are taken to hold only noise, and how many standard
deviations below the mean a Gaussian has them."""
LEAST_SCATTER = 0.01
"""Rounded readings can tie at both quantiles, which would make them seem exact."""
MOST_JITTER = 0.12
"""What scatters the weakest readings may be an error in dB, which the strongest then share."""


@dataclass(frozen=True)
class Noise:
    """A pair with SNR `x` reads about `power·(1 + x)`, with variance `power²(1 + 2x)/looks`."""

    power: float
    """0 where it is unknown."""
    looks: float
    """The subcarriers that each reading averages."""
    jitter: float = 0.0
    """The relative standard deviation of errors in dB, such as rounding."""

    @classmethod
    def of(cls, task: Task) -> "Noise":
        rounding = task.reading_step_db * math.log(10) / 10 / math.sqrt(12)
        return cls(task.noise_power, task.subcarriers, rounding)

    def completed(self, rse: Floats) -> "Noise":
        """Where the power is unknown, it and the scatter as the weakest readings show them.

        On a scan with no noise these are far sidelobes, which serve as well.
        """
        if self.power:
            return self
        low, high = np.quantile(rse, QUANTILES)
        spread = (high - low) / (QUANTILE_SIGMAS[0] - QUANTILE_SIGMAS[1])
        power = high + QUANTILE_SIGMAS[1] * spread
        scatter = max(float(spread / power), LEAST_SCATTER) if power else 1.0
        return Noise(float(power), 1 / scatter**2, max(self.jitter, min(scatter, MOST_JITTER)))
