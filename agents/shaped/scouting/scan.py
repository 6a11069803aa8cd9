"""Plan the slots that look for a ray which no reading has shown yet.

Such a ray could be anywhere, and a few hundred particles map that too roughly. So for each of a
few gains `g`, its posterior over pairs of tiles is worked out in closed form. With `h` a reading's
gain there, and `r` and `σ²` what the rays already seen leave of it and its variance:

    ln posterior = ln prior + g·Σ h·r/σ² − g²/2·Σ h²/σ²

A slot's sectors are those likeliest to catch the ray.
"""

from typing import NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import SHAPES
from beamscout.agents.shaped.scouting.evidence import AMPLITUDE, FLOOR, Notebook
from beamscout.agents.shaped.scouting.kernels import f32
from beamscout.agents.shaped.scouting.tiles import FLAT_GAIN, sides_of
from beamscout.agents.shaped.scouting.votes import Poll, Rays
from beamscout.core.task import Task
from beamscout.core.types import Bools, Floats, Ints

SLOPED_FROM = 20
"""A sweep this long has sloped beams, whose ratios place a ray within its sector."""
SEEN_SIGMAS = 4
CATCH_FINDING, CATCH_EXCLUDING, FOUND_FROM = 0.55, 0.2, 0.3
"""A ray `ψ` deviations above the noise is caught with chance `1 − exp(−c·ψ²)`. A first ray must
outdo every reading's noise, so `c` is the first of these over `log₂(readings)`. Once an answer has
the third as its chance, a stronger ray need only be ruled out, and `c` is the second."""
GAIN_SCORES = np.linspace(-0.8, 2.4, 5)
"""The gains mapped, in deviations of the unseen rays' log gains. Strong ones are cheap to find."""
LEAST_DEVIATION, GAIN_BLUR = 0.3, 0.45
"""A floor on that deviation, and the share of it by which each ray's gain is smoothed."""
SKEW, FADING = 1.2, 0.01
"""Widen a reading's variance: for the skew of an energy, and for the seen rays' fading."""
LEVELS = (1, 2, 3)
"""Tried above the level that would suit a uniform map."""
BS_LEADS = (-1, 1)
"""Levels tried around the BS's even share of the gain."""
DOUBTERS, WITNESSES = 128, 32
"""The particles asked what is unseen, and what is seen."""
STILL_THERE = 0.02
"""The least share of a tile's chance that survives being planned for, within one round."""


class Choice(NamedTuple):
    """One slot's sectors."""

    chance: float
    """Of catching the unseen ray."""
    likeliest: float
    """The chance of the best single pair of sectors."""
    ue_level: int
    bs_level: int
    ue: int
    bs: Ints


class Scanner:
    """The scans of one alignment."""

    def __init__(self, task: Task, notebook: Notebook) -> None:
        self.task, self.notebook = task, notebook
        self.ue, self.bs = sides_of(task.ue.codebook, task.bs.codebook)
        self._tiled = [np.zeros((0, len(side.prior)), f32) for side in (self.ue, self.bs)]
        self._top = self.ue.top + self.bs.top
        self._lowest = min(int(np.ceil(2 * np.log2(task.chains))), self.bs.top)

    def sweep(self, most: int) -> list[Ints]:
        """The finest sweep of every pair of sectors that takes at most so many slots, if any."""
        chains, slots = self.task.chains, []
        for level in range(self._lowest, self._top + 1):
            bs_level = self._bs_level(level, 0)
            shape = SHAPES.index("cosine" if most >= SLOPED_FROM else "flat")
            ue, bs = self.ue.sweep(level - bs_level, shape), self.bs.sweep(bs_level, shape)
            groups = np.resize(bs, (-(-len(bs) // chains), chains, 2, 3))
            if len(ue) * len(groups) > most:
                break
            slots = [np.concatenate([beam[None], group]) for beam in ue for group in groups]
        return slots

    def unseen_gains(self, poll: Poll) -> tuple[Floats, float]:
        """Gains of unseen rays that would change the answer, and their share of the doubt."""
        targets = poll.targets[~poll.agrees][:DOUBTERS]
        gains = poll.rays.gains[targets[~self._seen(self._snr(poll.rays, targets))]]
        return gains, len(gains) / max(len(targets), 1)

    def plan(self, poll: Poll, unseen_gains: Floats, count: int) -> tuple[list[Ints], Choice]:
        """`count` slots, and the choice behind the first."""
        gains, masses = _gain_grid(unseen_gains)
        maps = self._maps(poll.rays, gains, masses)

        finding = CATCH_FINDING / np.log2(max(self.notebook.count, 4))
        catch = CATCH_EXCLUDING if poll.chances[0] > FOUND_FROM else finding
        pair_gains = 2 ** (np.arange(self._top + 1) / 2)
        signals = self._signal(FLAT_GAIN * np.outer(pair_gains, gains))
        caught = -np.expm1(-catch * signals).astype(f32)
        covered = np.minimum(1, count * self.task.chains / pair_gains)
        middle = int(np.argmax(caught @ masses * covered))
        tried = np.add(middle, LEVELS if count == 1 else 0)
        levels = np.unique(np.clip(tried, self._lowest, self._top))
        choices, slots = [], []
        for _ in range(count):
            options = [self._best_at(k, np.tensordot(caught[k], maps, 1)) for k in levels]
            choices.append(choice := max(options, key=lambda option: option.chance))
            ue, bs = self.ue.sectors(choice.ue_level), self.bs.sectors(choice.bs_level)
            slots.append(np.concatenate([ue.beams[choice.ue][None], bs.beams[choice.bs]]))
            if len(slots) < count:
                rows = np.flatnonzero(ue.cover[choice.ue] > STILL_THERE)
                cover = np.outer(ue.cover[choice.ue, rows], bs.cover[choice.bs].max(axis=0))
                found = caught[choice.ue_level + choice.bs_level, :, None, None] * cover
                maps[:, rows] *= 1 - (1 - STILL_THERE) * found
        return slots, choices[0]

    def _best_at(self, level: int, worth: Floats) -> Choice:
        """For each UE sector, take BS sectors greedily; then take the best UE sector."""
        choices = []
        for bs_level in sorted({self._bs_level(level, lead) for lead in BS_LEADS}):
            ue, bs = self.ue.sectors(level - bs_level), self.bs.sectors(bs_level)
            chances = ue.cover @ worth @ bs.cover.T
            likeliest, rows = chances.max(), np.arange(len(chances))
            picks, totals = [], np.zeros(len(chances))
            for _ in range(self.task.chains):
                picks.append(chances.argmax(axis=1))
                totals += chances[rows, picks[-1]]
                chances *= bs.apart[picks[-1]]
            best = int(totals.argmax())
            beams = np.array(picks)[:, best]
            choices.append(Choice(totals[best], likeliest, level - bs_level, bs_level, best, beams))
        return max(choices, key=lambda choice: choice.chance)

    def _bs_level(self, level: int, lead: int) -> int:
        even = round(level * self.bs.top / max(self._top, 1))
        return min(max(even + lead, self._lowest, level - self.ue.top), self.bs.top, level)

    def _maps(self, rays: Rays, gains: Floats, masses: Floats) -> Floats:
        """The unseen ray's posterior, (gains, UE tiles, BS tiles)."""
        notebook = self.notebook
        new = notebook.gains[:, len(self._tiled[0]) : notebook.count].T
        patterns = np.split(new, notebook.first_row[1:], axis=1)
        if len(new):
            added = self.ue.tiled(*patterns[:2]), self.bs.tiled(*patterns[2:])
            self._tiled = [np.concatenate(both) for both in zip(self._tiled, added, strict=True)]
        ue, bs = self._tiled

        snr = self._snr(rays, np.arange(rays.first[WITNESSES]))
        seen = np.add.reduceat(snr * self._seen(snr)[:, None], rays.first[:WITNESSES])
        mean, fields = seen.mean(axis=0), notebook.fields[:, : notebook.count]
        variance = SKEW * (1 + 2 * mean) / self.task.subcarriers + seen.var(axis=0)
        variance += FADING * mean**2 + 4 * (1 + mean) * fields[FLOOR]
        matched = (ue.T * ((fields[AMPLITUDE] ** 2 - 1 - mean) / variance)) @ bs
        expected = (ue.T**2 / (2 * variance)) @ bs**2
        maps = gains[:, None, None] * (matched - gains[:, None, None] * expected)
        maps = np.exp(np.maximum(maps - maps.max(axis=(1, 2), keepdims=True), -30))
        maps *= np.outer(self.ue.prior, self.bs.prior)
        return maps * (masses / maps.sum(axis=(1, 2))).astype(f32)[:, None, None]

    def _snr(self, rays: Rays, which: Ints) -> Floats:
        """What some rays add to each reading, (rays, readings)."""
        rows = rays.cells[which] + self.notebook.first_row
        lit = self.notebook.gains[rows, : self.notebook.count].prod(axis=1)
        return rays.gains[which, None] * lit

    def _seen(self, snr: Floats) -> Bools:
        return self._signal(snr).sum(axis=1) > SEEN_SIGMAS**2

    def _signal(self, snr: Floats) -> Floats:
        """`ψ²`: the squared deviations by which an SNR stands above the noise."""
        return 2 * self.task.subcarriers * (np.sqrt(snr + 0.5) - 0.5**0.5) ** 2


def _gain_grid(samples: Floats) -> tuple[Floats, Floats]:
    """A few gains that stand for these samples, and each one's share of them."""
    logs = np.log(samples)
    deviation = max(logs.std(), LEAST_DEVIATION)
    grid = logs.mean() + deviation * GAIN_SCORES
    scores = (grid[:, None] - logs) / (GAIN_BLUR * deviation)
    masses = np.exp(-0.5 * scores**2).sum(axis=1) + 1e-6
    return np.exp(grid).astype(f32), masses / masses.sum()
