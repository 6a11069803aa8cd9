"""Compressive estimation of the paths' directions, from the energies of pseudo-random beams."""

import numpy as np
from pydantic import Field

from beamscout.agents.base import Agent, Needs
from beamscout.agents.measurement.direction_grid import DirectionGrid, mesh
from beamscout.agents.measurement.matched_filter import gain_sums, matched_filter
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import End, Task
from beamscout.core.types import Floats

SPREAD_MARGIN, LEAST_SPREAD = 1e-4, 1e-20
"""These keep a constant template, whose variance is only rounding error, from matching best."""
MATCHES_AT_ONCE = 2**22
"""The coarse grid of two large arrays is searched in pieces, to bound the memory."""
MOST_WEIGHTS = 2**23
"""A probe of this many weights takes 128 MiB, and the link makes a few copies of it."""


class Compressive(Agent):
    """Sound pseudo-random beams with no feedback, and find the directions that match the energies.

        (u, b) = argmax  Σ h_m·r_m / ‖h − mean h‖,    where h_m = F_m(u)·W_m(b)

    `F_m(u)` and `W_m(b)` are the gains of reading `m`'s beams in the UE direction `u` and the BS
    direction `b`. `r_m` is what a constant and the earlier paths leave unexplained.

    This is the non-coherent template matching of Rasekh, Madhow and colleagues (see
    arXiv:1801.06608), with random phases, an oversampled grid and a local refinement. They match
    one end and one path. Here the template covers both ends, and further paths are found by
    orthogonal matching pursuit.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 16}, "link": {"snr_db": 20}}
    >>> keys = {"seed": 1, "trials": 5, "budget": {"slots": 20}, "agents": ["compressive"]}
    >>> beamscout.run(link | keys, workers=1).summary["hit_rate"].item()
    1.0
    """

    paths: int = Field(3, ge=1, le=16)
    """The number of paths to recover."""
    max_slots: int = Field(1024, ge=1, le=16384)
    """It spends its budget up to this many slots, or fewer where their beams would hold more than
    8 million weights. The number that it needs grows only as the logarithm of the arrays' size."""
    phase_bits: int = Field(2, ge=1, le=16)
    """The resolution of the random phases, unless the phase shifters have fewer bits."""
    points_per_bin: int = Field(2, ge=1, le=8)
    """The first grid's points per beamwidth. A random beam's gain decorrelates over one
    beamwidth."""
    zooms: int = Field(2, ge=1, le=8)
    """How many times the grid around a match is made finer."""
    zoom_factor: int = Field(4, ge=2, le=16)
    """How many times finer each of those grids is than the one before."""

    needs = Needs(weights=True, shaped_beams=True)

    def align(self, task: Task) -> Alignment:
        weights_per_slot = task.ue.array.elements + task.bs.rf_chains * task.bs.array.elements
        slots = min(task.budget, self.max_slots, max(1, MOST_WEIGHTS // weights_per_slot))
        ue = _RandomBeams(task.ue, (slots, 1), self.phase_bits, task.rng)
        bs = _RandomBeams(task.bs, (slots, task.bs.rf_chains), self.phase_bits, task.rng)
        rse = yield Probe(ue.weights[:, 0], bs.weights)
        directions, powers = self._pursue(ue, bs, rse / (rse.mean() or 1))
        ue_gain, bs_gain = (
            np.abs(end.codebook.response(towards[:, 1], towards[:, 0])) ** 2
            for end, towards in zip((task.ue, task.bs), directions.swapaxes(0, 1), strict=True)
        )
        return Decision(*best_pair(ue_gain * powers @ bs_gain.T))

    def _pursue(self, ue: "_RandomBeams", bs: "_RandomBeams", rse: Floats) -> tuple[Floats, Floats]:
        """Orthogonal matching pursuit: directions (paths, end, 2) and relative powers (paths,)."""
        coarse = ue.coarse_grid(self.points_per_bin), bs.coarse_grid(self.points_per_bin)
        found, templates, residual = [], [np.ones(rse.size)], rse - rse.mean()
        # These reach halfway to the neighbouring points of the grid before.
        steps = np.arange(-(self.zoom_factor // 2), self.zoom_factor // 2 + 1)
        for _ in range(self.paths):
            (ue_points, ue_gains), (bs_points, bs_gains) = coarse
            u, b = _best_match(ue_gains[:, 0], bs_gains, residual)
            for zoom in range(1, self.zooms + 1):
                offsets = steps / (self.points_per_bin * self.zoom_factor**zoom)
                ue_points, ue_gains = ue.around(ue_points[u], offsets)
                bs_points, bs_gains = bs.around(bs_points[b], offsets)
                u, b = _best_match(ue_gains[:, 0], bs_gains, residual)
            found.append([ue_points[u], bs_points[b]])
            templates.append((ue_gains[..., u] * bs_gains[..., b]).ravel())
            basis = np.transpose(templates)
            fit = np.linalg.lstsq(basis, rse.ravel())[0]
            residual = rse - (basis @ fit).reshape(rse.shape)
        return np.array(found), fit[1:]


class _RandomBeams:
    """One end's beams, (slots, chains, elements). A direction is its cosines `(z, y)`."""

    def __init__(self, end: End, shape: tuple[int, int], bits: int, rng: np.random.Generator):
        self.array, phases = end.array, 2 ** min(bits, end.phase_bits or bits)
        alphabet = np.exp(2j * np.pi * np.arange(phases) / phases) / np.sqrt(end.array.elements)
        self.weights = rng.choice(alphabet, (*shape, end.array.elements))

    def coarse_grid(self, points_per_bin: int) -> tuple[Floats, Floats]:
        """Directions, (points, 2), and the beams' gains there, (slots, chains, points)."""
        grid = DirectionGrid(self.array, points_per_bin)
        return grid.directions, grid.gains(self.weights)

    def around(self, direction: Floats, offsets: Floats) -> tuple[Floats, Floats]:
        """Like `coarse_grid`, for the points at these offsets from a direction, in beamwidths."""
        z, y = (
            cosine + (offsets if n > 1 else np.zeros(1)) / (n * spacing)
            for cosine, n, spacing in zip(
                direction, (self.array.rows, self.array.columns), self.array.spacings, strict=True
            )
        )
        directions = mesh(z, y)
        steering = self.array.steering(directions[:, 1], directions[:, 0]).conj()
        responses = self.weights.reshape(-1, self.array.elements) @ steering.T
        gains = self.array.elements * np.abs(responses) ** 2
        return directions, gains.reshape(*self.weights.shape[:2], -1)


def _best_match(ue_gains: Floats, bs_gains: Floats, residual: Floats) -> tuple[int, int]:
    """The pair of points whose template `h` has the largest `Σ h·r / ‖h − mean h‖`."""
    ones, rows, best = np.ones(residual.shape), max(1, MATCHES_AT_ONCE // bs_gains.shape[-1]), []
    for start in range(0, ue_gains.shape[1], rows):
        gains = ue_gains[:, start : start + rows]
        q, s = matched_filter(gains, bs_gains, ones, residual)
        spread = (1 + SPREAD_MARGIN) * s - gain_sums(gains, bs_gains, ones) ** 2 / residual.size
        match = q / np.sqrt(spread + LEAST_SPREAD)
        u, b = np.unravel_index(match.argmax(), match.shape)
        best.append((match[u, b], start + int(u), int(b)))
    return max(best)[1:]
