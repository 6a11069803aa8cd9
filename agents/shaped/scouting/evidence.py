"""The readings so far, and how likely a channel makes them.

Ray `p` adds `s_p = g_p·F(p)·W(p)` to the SNR of a reading through beams of gains `F` and `W`. With
`s = Σ s_p` and `K` subcarriers, the root of the reading, in units of the noise, is Student's t:

    √y ~ t(√(1 + s − v), v + error),    v = ((1 + 2s)/K + κ·(s² − Σ s_p²)) / (4(1 + s))

The κ term is the fading of rays that share a beam: the model leaves their phases out. The error
covers the arrays' calibration, the cells' size, rays too weak to model and the readings' rounding.
"""

from typing import Any, NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import AXES, PLACES_PER_CELL, Atlas
from beamscout.agents.shaped.scouting.kernels import f32, inlined, log
from beamscout.agents.shaped.scouting.prior import COHERENCE, PATTERN_ERROR
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints

AMPLITUDE, FLOOR, EXPOSURE, POWER, PRECISION, LURE, FREEDOM, READING_FIELDS = range(8)
"""Of a reading: `√y`; its fixed error; its error per unit of pattern error; the exponent of its
likelihood; its weights in a ray's energy and in the lures' density; the t's degrees of freedom."""
LANES = 32
"""Readings are padded, with a power of 0, to a whole pass of the vectorised loops."""
FREEDOM_LOUD, FREEDOM_FAINT = 10, 100
"""The t's degrees of freedom: tails are heavy where the model's errors outweigh the noise."""
MODEL_ERROR = 0.02
"""Of the slot's loudest amplitude, and of what the strongest ray would read on the beams' peaks."""
TYPICAL_PATTERN_ERROR = 0.003
LURES, LURES_PER_READING = 512, 16
LURE_SIGMAS, LURE_POWER = (0.4, 5), 4
"""A reading lures as this power of its deviations above the noise, kept within these bounds so
that every reading has a chance and none drowns the rest."""
NOISE_SIGMAS = 3
"""Taken off a reading before it counts as proof of a ray's gain."""


class Evidence(NamedTuple):
    """The readings, laid out for the kernels."""

    gains: Floats
    """Each reading's gain in each cell, (cells of all four axes, readings)."""
    first_row: Ints
    """Where each axis begins in `gains`, (4,)."""
    fields: Floats
    """(READING_FIELDS, readings)."""
    lures: Floats
    """Places inside the beams that read high, for rays to jump to, (LURES, 4)."""
    padded: int
    thermal: float
    """`1/K`."""


@inlined
def cross_terms(snr: float, squares: float) -> float:
    """`s² − Σ s_p²`, kept within its bounds against rounding."""
    return max(snr * snr - max(squares, f32(0)), f32(0))


@inlined
def exposure(snr: Any, loudest: Any, gain: float, ue_peak: Any, bs_peak: Any) -> Any:
    """A reading's variance per unit of pattern error, which leaks through each end's beam.

    `loudest` is the slot's highest SNR, and `gain` the strongest ray's. It takes arrays too.
    """
    return f32(0.5) * (snr / ue_peak + loudest / bs_peak + f32(0.5) * gain * (ue_peak + bs_peak))


@inlined
def log_likelihood(evidence: Evidence, m: int, snr: float, squares: float, traits: Floats) -> float:
    """Of reading `m`, up to a constant, where `squares` is `Σ s_p²`."""
    fields, snr = evidence.fields, max(snr, f32(0))
    variance = evidence.thermal * (f32(1) + f32(2) * snr)
    variance += traits[COHERENCE] * cross_terms(snr, squares)
    variance /= f32(4) + f32(4) * snr
    miss = fields[AMPLITUDE, m] - np.sqrt(f32(1) + snr - variance)
    variance += fields[FLOOR, m] + traits[PATTERN_ERROR] * fields[EXPOSURE, m]
    tail = log(f32(1) + miss * miss / (fields[FREEDOM, m] * variance))
    return f32(-0.5) * (log(variance) + (fields[FREEDOM, m] + f32(1)) * tail)


class Notebook:
    """Collects the readings of one alignment."""

    def __init__(self, task: Task, atlas: Atlas) -> None:
        self.task, self.atlas = task, atlas
        self.count = 0
        self.first_row = np.cumsum(atlas.cells) - atlas.cells
        self.gains = np.zeros((atlas.cells.sum(), 0), np.float32)
        self.fields = np.zeros((READING_FIELDS, 0), np.float32)
        self._least_gain = 0.0
        self._places = np.zeros((0, LURES_PER_READING, AXES), np.float32)
        self._mean_gains = np.zeros(0)

    def add(self, gains: list[Floats], energies: Floats, sharing: Floats) -> None:
        """Note `energies`, (slots, chains), in units of the noise.

        `gains` holds each axis's patterns, (readings, cells). `sharing`, (readings,), is
        `Σ|wᴴw'|²` over the slot's beams: beams that overlap share their noise, so they count less.
        """
        new = slice(self.count, self.count + energies.size)
        self._reserve(new.stop)
        self.count = new.stop
        self.gains[:, new] = np.concatenate(gains, axis=1).T
        self._draw_places(gains)

        subcarriers, chains = self.task.subcarriers, energies.shape[1]
        peaks = [gain.max(axis=1) for gain in gains]
        ue_peak, bs_peak = peaks[0] * peaks[1], peaks[2] * peaks[3]
        energies = energies.ravel()
        signal = np.maximum(energies - 1, 0)
        loudest = np.repeat(signal.reshape(-1, chains).max(axis=1), chains)
        # Errors are scaled by the readings, not by a particle, which could shrink them to fit.
        sure = (signal - NOISE_SIGMAS / np.sqrt(subcarriers)) / (ue_peak * bs_peak)
        self._least_gain = gain = max(self._least_gain, sure.max())
        floor = MODEL_ERROR**2 * (loudest + gain * ue_peak * bs_peak)
        floor += (sharing - 1) / (2 * subcarriers)
        floor += energies * (self.task.reading_step_db * np.log(10) / 20) ** 2 / 12
        exposed = exposure(signal, loudest, gain, ue_peak, bs_peak)

        fields = self.fields[:, new]
        fields[AMPLITUDE], fields[FLOOR], fields[EXPOSURE] = np.sqrt(energies), floor, exposed
        fields[FREEDOM] = FREEDOM_LOUD + (FREEDOM_FAINT - FREEDOM_LOUD) / (1 + signal**2)
        fields[PRECISION] = 1 / (0.5 / subcarriers + floor + TYPICAL_PATTERN_ERROR * exposed)

    def evidence(self) -> Evidence:
        """The readings so far, with fresh lures."""
        rng, subcarriers = self.task.rng, self.task.subcarriers
        sigmas = (self.fields[AMPLITUDE, : self.count].astype(float) ** 2 - 1) * subcarriers**0.5
        chances = np.clip(sigmas, *LURE_SIGMAS) ** LURE_POWER
        chances /= chances.sum()
        self.fields[LURE, : self.count] = chances / self._mean_gains
        readings = np.searchsorted(np.cumsum(chances[:-1]), rng.random((LURES, 1)))
        draws = rng.integers(LURES_PER_READING, size=(LURES, AXES))
        lures = self._places[readings, draws, np.arange(AXES)]
        padded = -(-self.count // LANES) * LANES
        return Evidence(
            self.gains, self.first_row, self.fields, lures, padded, f32(1 / subcarriers)
        )

    def _draw_places(self, gains: list[Floats]) -> None:
        """Draw places for each new reading, in proportion to its gain there."""
        rng, rows = self.task.rng, np.arange(len(gains[0]))[:, None]
        places = np.zeros((len(rows), LURES_PER_READING, AXES), np.float32)
        means = np.ones(len(rows))
        for axis in np.flatnonzero(self.atlas.cells > 1):
            cell_at = self.atlas.cell_at[axis, :: 2 * PLACES_PER_CELL]
            below = np.cumsum(gains[axis][:, cell_at], axis=1, dtype=float) + 1e-12
            means *= below[:, -1] / len(cell_at)
            # Offsetting each row's distribution by its number lets one search serve them all.
            wanted = rows + rng.random(places.shape[:2])
            found = np.searchsorted((rows + below / below[:, -1:]).ravel(), wanted) % len(cell_at)
            places[..., axis] = (found + 0.99 * rng.random(found.shape)) / len(cell_at)
        self._places = np.concatenate([self._places, places])
        self._mean_gains = np.append(self._mean_gains, means)

    def _reserve(self, count: int) -> None:
        if count > (held := self.fields.shape[1]):
            more = ((0, 0), (0, -(-max(count - held, held // 2) // LANES) * LANES))
            self.gains, self.fields = np.pad(self.gains, more), np.pad(self.fields, more)
            self.fields[FREEDOM, held:] = FREEDOM_LOUD
