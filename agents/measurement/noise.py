"""The noise of a reading.

A reading is the mean of `|g_k + n_k|²` over `K` subcarriers, where `g_k` is the signal and `n_k` is
complex Gaussian noise. It follows a scaled noncentral χ² law with `2K` degrees of freedom.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from beamscout.core.task import Task
from beamscout.core.types import Floats

QUANTILES, QUANTILE_SIGMAS = (0.1, 0.3), (1.28, 0.52)
"""Two quantiles of the readings that are taken to hold only noise, and how many standard
deviations below its mean a Gaussian has them."""
LEAST_SCATTER = 0.01
"""Rounded readings can tie at both quantiles, which would make them seem exact."""
MOST_JITTER = 0.12
"""The scatter of the weakest readings may be an error in dB, which the strongest readings then
share. At most this much of it is taken to be such an error."""


def reading_variance(signal: Any, subcarriers: Any, noise: Any = 1) -> Any:
    """The variance of a reading whose mean is `noise + signal`.

        variance = noise·(noise + 2·signal) / subcarriers

    With the default `noise`, `signal` is an SNR and this is `(1 + 2·SNR)/K`. It takes scalars or
    arrays. Numba can compile it, and keeps single precision if all three arguments have it.

    >>> noise = np.random.default_rng(0).normal(0, 0.5**0.5, (50_000, 16, 2)) @ [1, 1j]
    >>> readings = np.mean(np.abs(2 + noise) ** 2, axis=1)
    >>> print(f"{readings.var():.2f} {reading_variance(4, 16):.2f}")
    0.56 0.56
    """
    return noise * (noise + (signal + signal)) / subcarriers


def rounding_deviation(step_db: float) -> float:
    """The relative standard deviation of a reading that is rounded to steps of `step_db`."""
    return step_db * math.log(10) / 10 / math.sqrt(12)


def level_deviation(task: Task) -> float:
    """That of all a task's errors in dB: the rounding, and a report's measurement error."""
    error_db = task.report.error_db if task.report else 0.0
    return math.hypot(rounding_deviation(task.reading_step_db), error_db * math.log(10) / 10)


def noise_floor(task: Task, rse: Floats) -> float:
    """The reading of a pair with no signal. If that is unknown, most pairs are taken to be such."""
    return task.noise_power or float(np.median(rse)) or float(rse.mean()) or 1.0


@dataclass(frozen=True)
class Noise:
    """What is known of the readings' noise."""

    power: float
    """The mean reading with no signal, or 0 where it is unknown."""
    looks: float
    """The number of independent samples, or subcarriers, that each reading averages."""
    jitter: float = 0.0
    """The relative standard deviation of errors in dB, such as rounding."""

    @classmethod
    def of(cls, task: Task) -> "Noise":
        return cls(task.noise_power, task.subcarriers, level_deviation(task))

    def completed(self, rse: Floats) -> "Noise":
        """This noise if its power is known, or else the noise that the weakest readings show.

        On a scan with no noise the weakest readings are far sidelobes, which serve as well.
        """
        if self.power:
            return self
        low, high = np.quantile(rse, QUANTILES)
        spread = (high - low) / (QUANTILE_SIGMAS[0] - QUANTILE_SIGMAS[1])
        power = high + QUANTILE_SIGMAS[1] * spread
        scatter = max(float(spread / power), LEAST_SCATTER) if power else 1.0
        return Noise(float(power), 1 / scatter**2, max(self.jitter, min(scatter, MOST_JITTER)))
