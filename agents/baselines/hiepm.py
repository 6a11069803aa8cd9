"""Hierarchical posterior matching."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from beamscout.agents.base import Agent, Needs, most_probes
from beamscout.agents.baselines.one_path import OnePathPosterior
from beamscout.agents.baselines.sector_search import narrowest_scan
from beamscout.agents.measurement.direction_grid import DirectionGrid
from beamscout.agents.measurement.noise import Noise
from beamscout.agents.shaped.sectors import whole_space
from beamscout.agents.sounding.best_slots import best_slots
from beamscout.agents.sounding.patterns import raster
from beamscout.core.array import quantise_phases
from beamscout.core.codebook import Codebook
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats, Ints

MOST_POINTS = 2**24
"""The largest posterior. Lines of 1,024 elements at both ends need 9.4 million points."""
TIE_NATS = 1e-3
"""Levels whose entropies differ by less than this tie. The narrower is then chosen, for its
gain."""
LEAST_SHARE = 1e-12
"""A share of zero has no logarithm, so it counts as this."""
BORDER = 1e-9
"""This margin keeps a point that lies on the very edge of what the codebook covers."""


class HiePM(Agent):
    """Keep a posterior over one path's direction, and sound the sector that holds half of it.

        sound the level whose heaviest sectors maximise  −Σ_k m_k·ln m_k

    `m_k` is the posterior mass of each sector that a slot can sound, and of all other directions
    together. `OnePathPosterior` has the equations of the posterior.

    This is hiePM with variable-length stopping (Chiu, Ronquillo and Javidi, IEEE JSAC 37(11),
    2019). The paper finds one end's angle from complex samples of a path whose gain is known.
    Here the posterior covers both ends, readings are energies, and the gain is integrated out,
    after one scan of the widest sectors. With several chains, "the sector whose mass is nearest ½"
    becomes "the sectors that split the mass most evenly". Every later slot takes a round.

    Under `budget.rounds`, the last rounds instead step evenly down the trees. Each sounds, at once,
    the likeliest pairs of sectors that together hold `confidence` of the posterior.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 16}, "link": {"snr_db": 20}}
    >>> keys = {"seed": 1, "trials": 5, "budget": {"slots": 32}, "agents": ["hiepm"]}
    >>> beamscout.run(link | keys, workers=1).summary["hit_rate"].item()
    1.0
    """

    confidence: float = Field(0.99, gt=0, lt=1)
    """It stops when one codebook pair holds this much of the posterior. That posterior assumes a
    single path, so it is not the chance of a hit, and the agent reports no confidence."""
    patience: int = Field(8, ge=1, le=100_000)
    """It also stops when its answer has stood for this many slots, since two pairs may tie."""
    ue_sectors: int = Field(8, ge=1, le=4096)
    """The number of UE sectors in the first scan. It never sounds wider ones."""
    bs_sectors: int = Field(4, ge=1, le=4096)
    """The number of BS sectors in the first scan. It never sounds wider ones."""
    model_error: float = Field(0.08, ge=1e-3, le=10)
    """How far a reading may stray from the one-path model, as a share of its beams' peak."""
    max_slots: int = Field(300, ge=1, le=100_000)
    """It gives up on a weak link after this many slots beyond the first scan."""
    points_per_bin: Literal[1, 3, 5, 7] = 3
    """The posterior's points per beamwidth. The number is odd, so that no point lies on the border
    between two DFT beams."""

    needs = Needs(weights=True, shaped_beams=True)

    def refusal(self, task: Task) -> str | None:
        if reason := super().refusal(task):
            return reason
        grids = [DirectionGrid(end.array, self.points_per_bin) for end in (task.ue, task.bs)]
        if (points := len(grids[0].directions) * len(grids[1].directions)) > MOST_POINTS:
            return f"its posterior would have {points:,} points, past the limit of {MOST_POINTS:,}"
        return None

    def align(self, task: Task) -> Alignment:
        ue_sectors, bs_sectors = self.ue_sectors, self.bs_sectors
        if task.rounds == 1:
            scan = narrowest_scan(task)
            ue_sectors, bs_sectors = len(scan.ue), len(scan.bs)
        ue = _tree(task.ue.codebook, ue_sectors, self.points_per_bin)
        bs = _tree(task.bs.codebook, bs_sectors, self.points_per_bin)
        steps = min(most_probes(task) - 1, max(len(ue.levels), len(bs.levels), 2) - 1)
        points = len(ue.points), len(bs.points)
        posterior = OnePathPosterior(Noise.of(task), *points, self.model_error)
        ue_beams, bs_beams = raster(len(ue.levels[0]), len(bs.levels[0]), task.chains)
        left = min(task.budget, len(ue_beams) + self.max_slots)
        sent, received = ue.levels[0].beams(ue_beams[:left]), bs.levels[0].beams(bs_beams[:left])
        answer, stalled, rounds_left = None, 0, most_probes(task)
        while True:
            rse = yield Probe(sent, received)
            left, rounds_left = left - len(rse), rounds_left - 1
            ue_gains = ue.gains(sent, task.ue.phase_bits)
            posterior.update(ue_gains, bs.gains(received, task.bs.phase_bits), rse)
            mass = posterior.mass
            ue_sector_of = ue.sector_of[:, posterior.ue]
            bs_sector_of = bs.sector_of[:, posterior.bs]
            u, b = np.unravel_index(mass.argmax(), mass.shape)
            before, answer = answer, (ue_sector_of[-1, u], bs_sector_of[-1, b])
            held = mass[ue_sector_of[-1] == answer[0]][:, bs_sector_of[-1] == answer[1]].sum()
            stalled = stalled + 1 if answer == before else 0
            if held >= self.confidence or stalled >= self.patience or 0 in (left, rounds_left):
                return Decision(*answer)

            ue_depth, ue_beams = ue.match(ue_sector_of, mass.sum(axis=1), 1)
            inside = mass[ue_sector_of[ue_depth] == ue_beams[0]].sum(axis=0)
            bs_depth, sectors = bs.match(bs_sector_of, inside, task.chains)
            bs_beams = sectors[None]
            if rounds_left <= steps:
                progress = 1 - (rounds_left - 1) / steps
                ue_depth = max(ue_depth, round(progress * (len(ue.levels) - 1)))
                bs_depth = max(bs_depth, round(progress * (len(bs.levels) - 1)))
                shares = np.zeros((len(ue.levels[ue_depth]), len(bs.levels[bs_depth])))
                np.add.at(shares, np.ix_(ue_sector_of[ue_depth], bs_sector_of[bs_depth]), mass)
                ue_beams, bs_beams = self._likeliest(shares, -(-left // int(rounds_left)), task)
            sent = ue.levels[ue_depth].beams(ue_beams)
            received = bs.levels[bs_depth].beams(bs_beams)

    def _likeliest(self, shares: Floats, most: int, task: Task) -> tuple[Ints, Ints]:
        """Up to `most` slots of sectors, which hold `confidence` of these shares of the mass."""
        chains = min(task.chains, shares.shape[1])
        probe = best_slots(shares, np.zeros(shares.shape, bool), most, chains)
        ue, bs = np.asarray(probe.ue), np.asarray(probe.bs)
        slots = 1 + np.searchsorted(shares[ue[:, None], bs].sum(axis=1).cumsum(), self.confidence)
        return ue[:slots], bs[:slots]


class SectorTree:
    """One end's binary tree of sectors, over the directions that its codebook covers."""

    def __init__(self, codebook: Codebook, widest: int, points_per_bin: int) -> None:
        root = whole_space(codebook)
        self.codebook, self.grid = codebook, DirectionGrid(root.array, points_per_bin)
        covered = root.offsets(self.grid.directions)[:, 0] <= root.widths / 2 + BORDER
        self.points = np.flatnonzero(covered.all(axis=1))
        self.levels = [root.split(widest)]
        while not self.levels[-1].is_codebook:
            self.levels.append(self.levels[-1].split(2))
        directions = self.grid.directions[self.points]
        self.sector_of = np.array([level.nearest(directions) for level in self.levels])
        """The sector that holds each point, (levels, points)."""

    def gains(self, beams: Array, phase_bits: int | None) -> Floats:
        """The gains at each point of a probe's indices or weights, as the phase shifters make
        them."""
        if np.iscomplexobj(beams):
            weights = quantise_phases(beams, phase_bits)
        else:
            weights = self.codebook.weights_of(beams)
        return self.grid.gains(weights)[..., self.points]

    def match(self, sector_of: Ints, mass: Floats, count: int) -> tuple[int, Ints]:
        """The level, and its `count` heaviest sectors, that split the mass with most entropy."""
        mass, choices, entropies = mass / mass.sum(), [], []
        for level, sectors in zip(self.levels, sector_of, strict=True):
            shares = np.bincount(sectors, mass, len(level))
            choices.append(np.argsort(-shares, kind="stable")[:count])
            inside = shares[choices[-1]]
            split = np.append(inside, 1 - inside.sum()).clip(LEAST_SHARE)
            entropies.append(-split @ np.log(split))
        depth = int(np.flatnonzero(np.array(entropies) >= max(entropies) - TIE_NATS)[-1])
        return depth, choices[depth]


_tree = lru_cache(maxsize=8)(SectorTree)
