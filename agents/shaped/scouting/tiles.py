"""One end's directions, cut into a hundred or so tiles, and the flat beams that scan them."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from beamscout.agents.shaped.scouting.atlas import CELLS_PER_BIN, Atlas, atlas_of
from beamscout.agents.shaped.scouting.slots import SHAPE
from beamscout.core.codebook import Codebook
from beamscout.core.types import Bools, Floats, Ints

TILES = 128
PER_WIDTH_LINEAR, PER_WIDTH_PLANAR = 3, 2
"""How many sectors start within one width, along each axis."""
APART_WIDTHS = 0.9
"""Sectors closer than this would share their noise."""
DEEPEST_DIP = 0.05
"""A lower gain than this is no worse: the ray goes unseen either way."""
EDGE_POWER = 1.8
"""The chance of catching a ray falls faster than a sector's gain does, at its edge."""
FLAT_GAIN = 0.9
"""What a flat beam reaches of the gain that its width would allow."""


class Sectors(NamedTuple):
    """Overlapping flat beams of one size."""

    beams: Ints
    """As in a shaped slot, (sectors, 2, 3)."""
    cover: Floats
    """From 0 to 1, how well each one lights each tile, (sectors, tiles)."""
    apart: Bools
    """Whether two are far enough apart to share a slot, (sectors, sectors)."""


class Side:
    """The UE's side of a scan, or the BS's. A beam of *level* `k` has a gain near `2^(k/2)`."""

    def __init__(self, atlas: Atlas, end: int) -> None:
        self._atlas, self._axes = atlas, (2 * end, 2 * end + 1)
        cells = atlas.cells[2 * end : 2 * end + 2]
        bins = np.maximum(cells // CELLS_PER_BIN, 1)
        per_bin = min((TILES / bins.prod()) ** (1 / max(int((bins > 1).sum()), 1)), 2)
        self._edges, self._shares = [], []
        for axis, count in zip(self._axes, np.clip(bins * per_bin, 1, cells), strict=True):
            shares = np.bincount(atlas.cell_at[axis], minlength=atlas.cells[axis]) + 1e-3
            self._edges.append(np.arange(int(count)) * len(shares) // int(count))
            self._shares.append((shares / shares.sum()).astype(np.float32))
        self._masses = list(map(np.add.reduceat, self._shares, self._edges))
        self.prior = np.outer(*self._masses).ravel()
        """Each tile's chance of holding a given ray."""

        steps = [int(atlas.widest[axis]) for axis in self._axes]
        self._steps = [tuple(steps)]
        while max(steps):
            steps[steps[1] >= steps[0]] -= 1
            self._steps.append(tuple(steps))
        self.top = len(self._steps) - 1
        """The level of the narrowest beams."""
        self._sectors: dict[int, Sectors] = {}

    def tiled(self, along_z: Floats, along_y: Floats) -> Floats:
        """The mean gain over each tile, (beams, tiles), of patterns given by cell on each axis."""
        z, y = self._averaged(0, along_z), self._averaged(1, along_y)
        return (z[:, :, None] * y[:, None]).reshape(len(z), -1)

    def sweep(self, level: int, shape: int) -> Ints:
        """Beams of one level, side by side over every direction, (beams, 2, 3)."""
        beams = np.array(list(product(*(self._row(a, level, 1) for a in range(2)))))
        beams[..., SHAPE] = shape
        return beams

    def sectors(self, level: int) -> Sectors:
        if level not in self._sectors:
            atlas, gains, close = self._atlas, [], []
            per_width = PER_WIDTH_LINEAR if len(self._edges[0]) == 1 else PER_WIDTH_PLANAR
            rows = [self._row(a, level, per_width) for a in range(2)]
            for a, (axis, step) in enumerate(zip(self._axes, self._steps[level], strict=True)):
                rows[a] = rows[a][:: -(-len(rows[a]) // (3 * len(self._edges[a])))]
                cells, width, centres = atlas.cells[axis], atlas.widths[axis, step], rows[a][:, 2:]
                patterns = atlas.gains[atlas.designs[axis, 0, step] - centres + np.arange(cells)]
                gains.append(self._averaged(a, patterns) * float(min(width / cells, 1)))
                gaps = np.abs(centres - centres.T)
                close.append(np.minimum(gaps, cells - gaps) < APART_WIDTHS * width)
            cover = np.minimum(np.kron(*gains) / FLAT_GAIN, 1) ** EDGE_POWER
            self._sectors[level] = Sectors(np.array(list(product(*rows))), cover, ~np.kron(*close))
        return self._sectors[level]

    def _row(self, a: int, level: int, per_width: int) -> Ints:
        """Flat beams along one axis, so many to each width, (beams, 3)."""
        axis, step = self._axes[a], self._steps[level][a]
        cells, width = self._atlas.cells[axis], self._atlas.widths[axis, step]
        count = min(int(np.ceil(per_width * cells / width)), cells)
        first = cells // 2 if width < cells else self._least_blind_centre(a, step)
        centres = (np.arange(count) * cells // count + first) % cells
        return np.array([(0, step, centre) for centre in centres])

    def _least_blind_centre(self, a: int, step: int) -> int:
        """A few elements cannot light all directions evenly. Put the dips where rays are rare."""
        axis = self._axes[a]
        start, cells = self._atlas.designs[axis, 0, step], self._atlas.cells[axis]
        levels = np.log(self._atlas.gains[start : start + cells] + DEEPEST_DIP)
        expected = np.fft.ifft(np.fft.fft(self._shares[a]) * np.fft.fft(levels).conj()).real
        return int(expected.round(4).argmax())

    def _averaged(self, a: int, gains: Floats) -> Floats:
        return np.add.reduceat(gains * self._shares[a], self._edges[a], axis=1) / self._masses[a]


@lru_cache(maxsize=2)
def sides_of(ue: Codebook, bs: Codebook) -> tuple[Side, Side]:
    atlas = atlas_of(ue, bs)
    return Side(atlas, 0), Side(atlas, 1)
