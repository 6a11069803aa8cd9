"""The fit of spherical waves, where one end is a long line.

A direct wave is not a product of one wave at each end, because each part of the shorter array
reaches the line from its own direction. So that array is cut into a few segments along its rows.
The segment at `x`, from −1/2 to 1/2, lies `t·x` bins from the path's direction at the line. With
`s` as the span, it is also further away, by the phase `π·(t·x)²/s`. The *twist* `t` is a path's
last parameter. It is 0 for a wave that has bounced.
"""

import math
from dataclasses import replace

import numpy as np

from beamscout.agents.learners.coded.curved_beams import SPAN_PER_DEPTH, CurvedBeams
from beamscout.agents.learners.coded.options import CodedOptions
from beamscout.agents.learners.coded.path_model import PathModel, Paths
from beamscout.agents.learners.coded.sounded_beams import SoundedBeams
from beamscout.agents.measurement.noise import Noise
from beamscout.core.codebook import Codebook
from beamscout.core.types import Complexes, Floats

SEGMENTS = 8
"""The most segments. With a twist of 4 bins, this many leave out 7% of a wave's power."""
BINS_PER_TWIST = math.sqrt(12)
"""The unit of the twist's parameter, which then changes the phases as much as a bin does."""


class SphericalModel(PathModel):
    """One of `ue` and `bs` is a `CurvedBeams`."""

    def __init__(
        self, ue: SoundedBeams, bs: SoundedBeams, rse: Floats, noise: Noise, options: CodedOptions
    ) -> None:
        super().__init__(ue, bs, rse, noise, options)
        self.untwisted = PathModel(ue, bs, rse, noise, options)
        """The same waves with no twist, which are far quicker to fit."""
        at_ue, at_bs = slice(1, self._first_bs), slice(self._first_bs, -1)
        self._order = 1 if isinstance(ue, CurvedBeams) else -1
        """The step that turns (UE, BS) into (line, shorter array), and back."""
        self._line, self._short = (ue, bs)[:: self._order]
        self._at_line, self._at_short = (at_ue, at_bs)[:: self._order]
        array = self._short.array
        count, columns = min(SEGMENTS, array.columns), np.arange(array.elements) % array.columns
        self._segments = columns * count // array.columns == np.arange(count)[:, None]
        self._x = (self._segments @ (columns + 0.5)) / self._segments.sum(axis=1) / array.columns
        self._x -= 0.5

    def depth(self, parameters: Floats) -> float:
        """The depth among one path's parameters in `untwisted`."""
        return float(np.append(parameters, 0)[self._at_line][1])

    def twisted(self, path: Paths) -> list[Paths]:
        """A path of `untwisted` as a bounce, and as a direct wave with either sense of twist."""
        (parameters,) = np.pad(path.parameters, [(0, 0), (0, 1)])
        line, short = (
            end.array.bins_per_cosine[1] * math.sqrt(1 - end.sines(parameters[None, at])[0] ** 2)
            for end, at in [(self._line, self._at_line), (self._short, self._at_short)]
        )
        span = self.depth(path.parameters[0]) * SPAN_PER_DEPTH
        twist = span * short / max(line, 1) / BINS_PER_TWIST
        twists = [0, twist, -twist] if len(self._x) > 1 else [0]
        return [replace(path, parameters=np.append(path.parameters, t)[None]) for t in twists]

    def _amplitudes(self, parameters: Floats) -> Complexes:
        fronts, lags = self._fronts(parameters)
        ends = [end.respond(front) for end, front in zip((self.ue, self.bs), fronts, strict=True)]
        ends[0] = ends[0].repeat(self.shape[1], axis=-1)
        ue, bs = ends
        terms = np.concatenate([ue * bs[0], bs[1:] * ue[0]])
        by_direction, by_depth = terms[self._at_line.start :][:2]
        by_depth += 1j * (lags**2 * (np.pi * SPAN_PER_DEPTH))[..., None] * terms[0]
        by_shift = by_direction - 2j * np.pi * lags[..., None] * terms[0]
        by_twist = (BINS_PER_TWIST * self._x @ by_shift).astype(np.complex64)
        return np.concatenate([terms.sum(axis=2), by_twist[None]])

    def _codebook_terms(
        self, paths: Paths, ue: Codebook, bs: Codebook
    ) -> tuple[Complexes, Complexes, Complexes]:
        """Each segment of a path is a term, and is coherent with the path's other segments."""
        fronts, _ = self._fronts(paths.parameters)
        f, w = (
            book.weights.conj() @ (np.vstack(front[0]) * end.array.steering(-1.0, -1.0)).T
            for book, end, front in zip((ue, bs), (self.ue, self.bs), fronts, strict=True)
        )
        correlations = paths.correlations + np.eye(len(paths))
        return f, w, np.kron(correlations, np.ones((len(self._x),) * 2))

    def _fronts(self, parameters: Floats) -> tuple[tuple[Complexes, ...], Floats]:
        """Both ends' `fronts`, each (1 + axes, paths, segments, elements), and then `t·x/s`."""
        shifts = BINS_PER_TWIST * parameters[:, -1:] * self._x
        at_line = parameters[:, None, self._at_line] + shifts[..., None] * [1, 0]
        line = self._line.fronts(at_line.reshape(-1, 2)).reshape(3, *shifts.shape, -1)
        # A wave that spans less than a bin is as good as plane.
        lags = shifts / np.maximum(SPAN_PER_DEPTH * at_line[..., 1], 1)
        gains = np.exp(parameters[:, :1] - 1j * np.pi * shifts * lags)
        short = self._short.fronts(parameters[:, self._at_short])[:, :, None] * self._segments
        return (line, short * gains[..., None])[:: self._order], lags
