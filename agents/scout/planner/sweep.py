"""The first of several rounds: sectors side by side, since nothing is known yet."""

import numpy as np

from beamscout.agents.scout.measurements import Measurements
from beamscout.agents.scout.pattern_tables import AXES, axis_gains
from beamscout.agents.scout.slots import Slots, axis_sizes, from_axes, steered
from beamscout.agents.shaped.beams import Shape, broadside_beam
from beamscout.core.types import Complexes, Ints


def sweep(measurements: Measurements, slots: int, shape: Shape) -> Slots:
    """Every UE sector with every BS sector, in at most this many slots."""
    task, sizes = measurements.task, axis_sizes(measurements.task)
    counts = sector_counts(sizes, task.chains, slots)
    ue = np.arange(counts[0] * counts[1]).repeat(-(-counts[2] * counts[3] // task.chains))[:, None]
    bs = np.arange(len(ue) * task.chains).reshape(-1, task.chains) % (counts[2] * counts[3])
    lines = *np.divmod(ue, counts[1]), *np.divmod(bs, counts[3])
    axes = zip(sizes, counts, measurements.tables.cell_at, lines, strict=True)
    overlap = measurements.parameters.cosine_overlap if shape == "cosine" else 1
    beams = [_sectors(n, k, shape, overlap, cells)[line] for n, k, cells, line in axes]
    return from_axes(task, beams)


def sector_counts(sizes: tuple[int, ...], chains: int, slots: int) -> list[int]:
    """The number of sectors on each axis. The widest are split for as long as the slots last.

    Each axis first gets three, since the ratio of two cannot tell a ray from its mirror image.

    >>> sector_counts((1, 128, 1, 128), chains=4, slots=12)
    [1, 6, 1, 8]
    """
    counts = [1] * AXES
    while True:
        for axis in sorted(
            range(AXES), key=lambda a: (min(counts[a], 3), counts[a] / sizes[a], -a)
        ):
            z, y, *bs = finer = [count + (a == axis) for a, count in enumerate(counts)]
            if finer[axis] <= sizes[axis] and z * y * -(-bs[0] * bs[1] // chains) <= slots:
                counts = finer
                break
        else:
            return counts


def _sectors(size: int, count: int, shape: Shape, overlap: float, prior_cells: Ints) -> Complexes:
    """Beams side by side along one axis. They are turned to put their dips where rays are rare."""
    beam = broadside_beam(size, overlap * size / count, shape if count > 1 else "flat")
    gain = axis_gains(beam)
    centres = np.arange(count) * len(gain) // count
    cover = np.log1p(sum(np.roll(gain, centre) ** 2 for centre in centres))
    prior = np.bincount(prior_cells, minlength=len(gain)) / len(prior_cells)
    expected = np.fft.ifft(np.fft.fft(prior) * np.fft.fft(cover).conj()).real
    return steered(beam, centres + expected.round(4).argmax())
