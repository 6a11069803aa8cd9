"""A few paths that explain a sweep's energies, and so stand in for its unknown channel.

A sweep says what the codebook's beams read. To learn other beams, one must know what those would
have read. A sweep's SNRs are modelled as

    snr[u, b] = Σ_l p_l · |f_uᴴa_ue(l)|² · |w_bᴴa_bs(l)|²

where path `l` has power `p_l` and a direction at each end, and `f` and `w` are the codebooks'
beams. Paths add in power, as they do when their delays differ by more than the band resolves.
The fit is matching pursuit (Mallat and Zhang, 1993), after which each path is fitted again with
the others in place. Unlike the fitter of `sbl`, it needs every pair, and takes many sweeps at once.
"""

from dataclasses import dataclass, replace

import numpy as np

from beamscout.agents.measurement.direction_grid import DirectionGrid
from beamscout.core.codebook import Codebook
from beamscout.core.types import Complexes, Floats, Ints

LINE_POINTS = 8
"""Directions per beamwidth of a linear array."""
PANEL_POINTS, PANEL_DIRECTIONS = (4, 8, 12), 4608
"""Likewise along each axis of a panel: the most that keep to so many directions, or the first."""
ENTRIES_AT_ONCE = 1 << 19
"""Sweeps are fitted in batches of about this many readings, which stay in the processor's cache."""


class Directions:
    """The directions that one end's paths may have, and its codebook's gains towards them."""

    def __init__(self, codebook: Codebook) -> None:
        array = codebook.array
        assert array is not None
        fitting = [n for n in PANEL_POINTS if n * n * array.elements <= PANEL_DIRECTIONS]
        is_line = min(array.rows, array.columns) == 1
        self.per_beam = LINE_POINTS if is_line else max(fitting, default=PANEL_POINTS[0])
        grid = DirectionGrid(array, self.per_beam)
        self.shape = grid.shape
        z, y = grid.directions.T
        self.steering: Complexes = array.steering(y, z).astype(np.complex64)
        """(directions, elements)."""
        self.gains: Floats = grid.gains(codebook.weights).T.copy() / array.elements
        """`|wᴴa|²` of the codebook, (directions, beams)."""
        self.best_beam: Ints = self.gains.argmax(axis=1)
        self.norms: Floats = np.linalg.norm(self.gains, axis=1) + 1e-6

    def match(self, snr: Floats) -> Ints:
        """The direction whose gains correlate best with each row of `snr`, (n, beams)."""
        return (snr @ self.gains.T / self.norms).argmax(axis=1)

    def turned(self, directions: Ints, beamwidths: Floats) -> Ints:
        """`directions` moved along z and along y by `beamwidths`, (2, ...)."""
        down, across = np.rint(beamwidths * self.per_beam).astype(int)
        rows, columns = self.shape
        return (directions // columns + down) % rows * columns + (directions + across) % columns


@dataclass(frozen=True, eq=False)
class FittedPaths:
    """Some links as paths. `power`, `ue` and `bs` have shape (links, paths).

    >>> from beamscout.core.array import AntennaArray
    >>> ue, bs = (Codebook.dft(AntennaArray(1, n)) for n in (4, 16))
    >>> snr = 100 * np.outer(ue.response([0.25]) ** 2, bs.response([-0.3125]) ** 2)
    >>> fitted = FittedPaths.fitted(1 + snr[None], 1.0, ue, bs, paths=2)
    >>> fitted.power.round().tolist()
    [[100.0, 0.0]]
    """

    power: Floats
    """The SNR of beams that point straight at the path."""
    ue: Ints
    bs: Ints
    ue_grid: Directions
    bs_grid: Directions

    @classmethod
    def fitted(
        cls, rse: Floats, noise_power: float, ue: Codebook, bs: Codebook, paths: int
    ) -> "FittedPaths":
        """From sweeps, (links, UE beams, BS beams). A missing reading counts as noise alone."""
        grids = Directions(ue), Directions(bs)
        per_link = max(rse[0].size, *(len(grid.gains) for grid in grids))
        at_once = max(1, ENTRIES_AT_ONCE // per_link)
        parts = []
        for first in range(0, len(rse), at_once):
            snr = (rse[first : first + at_once] / noise_power - 1).astype(np.float32)
            snr[np.isnan(snr)] = 0
            parts.append(_pursue(snr, *grids, paths))
        power, ue_directions, bs_directions = map(np.concatenate, zip(*parts, strict=True))
        return cls(power, ue_directions, bs_directions, *grids)

    def varied(
        self, links: Ints, turn: float, level_db: float, rng: np.random.Generator
    ) -> "FittedPaths":
        """These links, changed at random to stand for their neighbours.

        Each is turned at each end, by about `turn` beamwidths, and its level is moved by about
        `level_db`. Each of its paths then moves by half as much on its own. The turns have a heavy
        tail, so that directions which the sweeps never showed are learnt too.
        """
        shape = len(links), self.power.shape[1]
        common: Floats = rng.standard_normal((5, len(links), 1), np.float32)
        draws = common + rng.standard_normal((5, *shape), np.float32) / 2
        draws[1:] *= turn * rng.standard_cauchy((len(links), 1)).clip(-1e4, 1e4)
        power = self.power[links] * 10 ** (level_db / 10 * draws[0])
        ue = self.ue_grid.turned(self.ue[links], draws[1:3])
        bs = self.bs_grid.turned(self.bs[links], draws[3:])
        return replace(self, power=power, ue=ue, bs=bs)

    def profiles(self) -> tuple[Floats, Floats]:
        """Each UE beam's and each BS beam's SNR with its best partner: two (links, beams).

        The partners tried are the paths' own best beams, which spares building every matrix.
        """
        return (
            _profile(self.power, self.ue_grid, self.ue, self.bs_grid, self.bs),
            _profile(self.power, self.bs_grid, self.bs, self.ue_grid, self.ue),
        )


def _profile(power: Floats, grid: Directions, at: Ints, other: Directions, far: Ints) -> Floats:
    partners = other.best_beam[far[:, : len(other.gains)]]
    reaching = power[:, None] * other.gains[far[:, None], partners[..., None]]
    return (reaching @ grid.gains[at]).max(axis=1)


def _pursue(
    residual: Floats, ue_grid: Directions, bs_grid: Directions, paths: int
) -> tuple[Floats, Ints, Ints]:
    """Powers and directions. `residual` starts as the SNRs, and ends as what the paths leave."""
    links = np.arange(len(residual))
    power = np.zeros((len(links), paths), np.float32)
    ue, bs = np.zeros((2, len(links), paths), int)

    def pattern(path: int) -> Floats:
        column = power[:, path, None] * ue_grid.gains[ue[:, path]]
        return column[:, :, None] * bs_grid.gains[bs[:, path], None]

    for path in [*range(paths)] * 2:
        if power[:, path].any():
            residual += pattern(path)
        row, column = np.divmod(residual.reshape(len(links), -1).argmax(axis=1), residual.shape[2])
        ue[:, path] = u = ue_grid.match(residual[links, :, column])
        bs[:, path] = b = bs_grid.match(residual[links, row])
        overlap = ue_grid.gains[u, None] @ residual @ bs_grid.gains[b, :, None]
        power[:, path] = overlap.ravel().clip(0) / (ue_grid.norms[u] * bs_grid.norms[b]) ** 2
        residual -= pattern(path)
    return power, ue, bs
