"""Keeps what `scout`'s slots have read."""

import numpy as np

from beamscout.agents.measurement.noise import level_deviation, reading_variance
from beamscout.agents.measurement.squint import relative_band
from beamscout.agents.scout import likelihood as row
from beamscout.agents.scout.compiled import f32
from beamscout.agents.scout.likelihood import Likelihood, errors
from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.scout.pattern_tables import AXES, QUANTILES_PER_CELL, axis_gains, tables_of
from beamscout.agents.scout.slots import NO_PAIR, Slots
from beamscout.core.task import Task
from beamscout.core.types import Floats

LANES = 32
"""The vectorised loops take this many readings at a time."""


class Measurements:
    """The readings of one alignment. `gains` and `fields` are as in `Likelihood`."""

    def __init__(self, task: Task, parameters: ScoutParameters) -> None:
        self.task, self.parameters, self.band = task, parameters, relative_band(task)
        self.tables = tables_of(task.ue.codebook, task.bs.codebook, self.band, parameters)
        self.count = self.slots = self.rounds = 0
        """The readings, slots and rounds so far."""
        self.opening = 0
        """The readings of the first round, whose sectors share all directions among them."""
        self.sounded = np.zeros((3, 0), f32)
        """For each reading of a codebook pair: the pair, the root of its SNR, and its precision."""
        self.first_row = np.append(0, np.cumsum(self.tables.cells))
        self.gains = np.zeros((self.first_row[-1], 0), f32)
        self.fields = np.zeros((row.EXPLAINED + 1, 0), f32)
        self._attenuation, self._least_gain = 1.0, 0.0
        self._draws = np.zeros((0, LANES, AXES), f32)
        self._shares = np.zeros((2, 0))
        """Each reading's share of the proposals, and that over its mean gain."""

    @property
    def data_slots(self) -> int:
        """The slots that the block would have left for data, if the alignment ended now."""
        return max(self.task.block_slots - self.slots - self.task.feedback_slots * self.rounds, 1)

    def record(self, slots: Slots, rse: Floats) -> None:
        """Add the readings of one round, (slots, chains)."""
        task, parameters = self.task, self.parameters
        energies, sigmas = rse.ravel() / task.noise_power, parameters.noise_sigmas
        if not self.rounds:
            self.opening = len(energies)
            # A link that is too strong for the prior is treated as a weaker one.
            highest = 10 ** ((parameters.gain_db + sigmas * parameters.gain_deviation_db) / 10)
            self._attenuation = max(1.0, energies.mean() / highest)
        energies = 1 + (energies - 1) / self._attenuation
        snr, new = np.maximum(energies - 1, 0), self._make_room(len(energies))
        gains = [axis_gains(np.concatenate(axis), self.band) for axis in slots[-AXES:]]
        gains[:2] = [gain.repeat(task.chains, axis=0) for gain in gains[:2]]
        self.gains[:, new] = np.concatenate(gains, axis=1).T

        peaks = [gain.max(axis=1) for gain in gains]
        ue_peak, bs_peak = peaks[0] * peaks[1], peaks[2] * peaks[3]
        slot_snr = snr.reshape(rse.shape).max(axis=1).repeat(task.chains)
        # Errors are scaled by the readings, not by a particle, which could shrink them to fit.
        least_gains = (snr - sigmas / np.sqrt(task.subcarriers)) / (ue_peak * bs_peak)
        self._least_gain = max(self._least_gain, least_gains.max())
        # A reading proposes rays if it stands above the noise, and most if it implies a strong ray.
        implied = snr / (ue_peak * bs_peak) + 1e-12
        significance = np.minimum(snr * np.sqrt(task.subcarriers) / (2 * sigmas), 1)
        shares = significance**parameters.proposal_power * implied / implied.max()
        self._add_proposals(gains, shares + 1e-6)
        misfit, leakage = errors(snr, slot_snr, self._least_gain, ue_peak, bs_peak)
        # Beams that overlap share their noise, so their readings count for less.
        overlaps = (np.abs(slots.bs.conj() @ slots.bs.swapaxes(1, 2)) ** 2).sum(axis=2).ravel()
        rounding = energies * (level_deviation(task) / 2) ** 2
        thermal = 0.5 / task.subcarriers
        floor = parameters.model_error**2 * misfit + (overlaps - 1) * thermal + rounding

        self.fields[row.IS_NEW] = 0
        fields, strong = self.fields[:, new], parameters.freedom_strong
        fields[: row.FREEDOM], fields[row.IS_NEW] = (np.sqrt(energies), floor, leakage), 1
        fields[row.FREEDOM] = strong + (parameters.freedom_weak - strong) / (1 + snr**2)
        typical_error = np.radians(parameters.pattern_error_deg).prod()
        fields[row.PRECISION] = 1 / (thermal + floor + typical_error * leakage)

        precision = snr / (reading_variance(snr, task.subcarriers) / 4 + energies * rounding)
        sounded = np.array([slots.pairs.ravel(), np.sqrt(snr), precision + 1], f32)
        self.sounded = np.append(self.sounded, sounded[:, sounded[0] != NO_PAIR], axis=1).copy()
        self.slots, self.rounds = self.slots + len(rse), self.rounds + 1

    def likelihood(self) -> Likelihood:
        """The readings so far, with a fresh draw of data-driven proposals."""
        rng, size, sigmas = self.task.rng, LANES**2, self.parameters.noise_sigmas
        shares, self.fields[row.PROPOSAL, : self.count] = self._shares / self._shares[0].sum()
        readings = np.searchsorted(np.cumsum(shares[:-1]), (np.arange(size) + rng.random()) / size)
        draws = readings[:, None] * LANES + rng.integers(LANES, size=(size, AXES))
        proposals = self._draws.take(draws * AXES + np.arange(AXES))
        padded = self.count + -self.count % LANES
        arrays = self.gains, self.first_row, self.tables.cell_at, self.fields, proposals
        return Likelihood(*arrays, padded, f32(1 / self.task.subcarriers), f32(sigmas**2))

    def _make_room(self, readings: int) -> slice:
        """The columns for this many more readings. Those past the last have an exponent of 0."""
        first, self.count = self.count, self.count + readings
        if self.count > (held := self.fields.shape[1]):
            more = max(self.count - held, held // 2)
            padding = (0, 0), (0, more + -more % LANES)
            self.gains, self.fields = np.pad(self.gains, padding), np.pad(self.fields, padding)
            self.fields[row.FREEDOM, held:] = 1
        return slice(first, self.count)

    def _add_proposals(self, gains: list[Floats], shares: Floats) -> None:
        """Draw quantiles for each new reading, with a density in proportion to its gain."""
        rng, rows = self.task.rng, np.arange(len(gains[0]))[:, None]
        draws, means = np.zeros((len(rows), LANES, AXES), f32), np.ones(len(rows))
        for axis in np.flatnonzero(self.tables.cells > 1):
            cell_at = self.tables.cell_at[axis, :: 2 * QUANTILES_PER_CELL]
            below = np.cumsum(gains[axis].take(cell_at, axis=1), axis=1, dtype=float) + 1e-12
            means *= below[:, -1] / len(cell_at)
            # Offsetting each row's distribution by its number lets one search serve them all.
            wanted = rows + (np.arange(LANES) + rng.random(draws.shape[:2])) / LANES
            found = np.searchsorted((rows + below / below[:, -1:]).ravel(), wanted) % len(cell_at)
            draws[..., axis] = (found + rng.random(found.shape)) / len(cell_at)
        self._draws = np.concatenate([self._draws, draws])
        self._shares = np.append(self._shares, [shares, shares / means], axis=1)
