"""The search for the paths with the most evidence.

Paths are added where the matched filter peaks, and all are then fitted again. The best few fits are
kept at each size, since with few readings the best single path is often none of the true ones.
Plane waves are sought first. With a long line, spherical waves may then replace them.
"""

import math
from typing import NamedTuple

import numpy as np

from beamscout.agents.learners.coded.curved_beams import CurvedBeams
from beamscout.agents.learners.coded.path_model import Fit, PathModel, Paths
from beamscout.agents.learners.coded.sounded_beams import SoundedBeams
from beamscout.agents.learners.coded.spherical_model import SphericalModel
from beamscout.agents.measurement.matched_filter import matched_filter
from beamscout.core.types import Floats, Ints

MOST_POINTS = 1024
"""A larger grid is cut to this many points, so that a search of both ends stays small."""
CURVED_POINTS = 32
"""A line's grid of spherical waves is cut to this many. Far-field links pay for its search too."""
LEAST_SIGNIFICANCE = 20.0
"""A path is a candidate for removal if later paths have left it less significant than this."""
LEAST_GAIN_NATS = 1.0
"""Fits whose evidence differs by less than this count as equally good."""
GRID_LOSS = 0.3
"""A peak between the grid's points can lose this share of its score."""
LEAST_POWER = 1e-9
"""This keeps a logarithm and a quotient finite."""


class Candidate(NamedTuple):
    """A new path, as `Paths.added` takes it, and the SNR that it adds to each reading."""

    parameters: Floats
    log_prior: float
    snr: Floats


def find_paths(plane: PathModel, spherical: SphericalModel | None) -> tuple[PathModel, Paths]:
    """The model with more evidence, and its paths. There is at least one."""
    first = _grow(plane, [plane.empty()])
    best = _completed(plane, first)
    if spherical and (waves := _spherical_waves(spherical, first[0].evidence, best.evidence)):
        rival = _completed(spherical, waves)
        if rival.evidence > best.evidence:
            return spherical, rival.paths
    return plane, best.paths


def _spherical_waves(model: SphericalModel, one_plane: float, all_planes: float) -> list[Fit]:
    """The fits of one spherical wave that are worth pursuing, given the plane waves' evidence.

    On a cluster too, a spherical wave beats one plane wave, but by far less than further plane
    waves do. So it must gain half as much as they did.
    """
    untwisted, options, empty = model.untwisted, model.options, model.untwisted.empty()
    halfway = (one_plane + all_planes) / 2
    peaks = candidates(untwisted, empty.snr, empty.variance, max(options.candidates // 2, 1))
    # The plane waves among them have been tried already.
    fits = _fits_with(untwisted, empty, [new for new in peaks if model.depth(new.parameters)])
    twisted = [
        model.fit(paths, fit.misfit, 2 * options.steps)
        for fit in _distinct(untwisted, fits)
        if fit.evidence > min(one_plane + options.margin_nats, halfway)
        for paths in model.twisted(fit.paths)
    ]
    return [fit for fit in _distinct(model, twisted) if fit.evidence > halfway]


def _completed(model: PathModel, kept: list[Fit]) -> Fit:
    """From the best fits of one path, the fit of as many more as raise the evidence."""
    options = model.options
    for _ in range(options.max_paths - 1):
        size = len(kept[0].paths)
        grown = _grow(model, kept) if size < options.max_paths else kept
        if grown[0].evidence < kept[0].evidence + LEAST_GAIN_NATS:
            break
        kept = grown
    best = kept[0]
    if len(best.paths) > 1 and (tries := _tries(model, len(best.paths))) > 1:
        for _ in range(len(best.paths)):
            best = _replace_first(model, best, tries // 2)
    return model.fit(best.paths, best.misfit, 2 * options.steps)


def candidates(model: PathModel, snr: Floats, variance: Floats, most: int) -> list[Candidate]:
    """Up to `most` separate peaks of the matched filter for what `snr` leaves, the best first."""
    ue, bs = model.ue, model.bs
    weights = (1 / (4 * (1 + snr) * variance)).reshape(model.shape)
    residual = (model.energies - 1 - snr).reshape(model.shape)
    excess = weights * residual
    at_ue = _shortlist(ue, excess.max(axis=1))
    at_bs = _shortlist(bs, excess.ravel())
    ue_gains, bs_gains = ue.gains[:, at_ue], bs.gains[:, at_bs].reshape(*model.shape, -1)
    ue_points, bs_points = ue.points[at_ue], bs.points[at_bs]
    ue_prior, bs_prior = ue.log_prior[at_ue], bs.log_prior[at_bs]
    q, s = matched_filter(ue_gains, bs_gains, weights, residual)
    s += LEAST_POWER * s.max()
    scores = np.maximum(q, 0, out=q) * q
    scores /= 2 * s
    scores += ue_prior[:, None]
    scores += bs_prior
    rows, found = scores.max(axis=1), list[Candidate]()
    top = float(rows.max())
    nats = top + math.log(ue.array.elements * bs.array.elements)
    least = top - max(model.options.margin_nats, GRID_LOSS * nats)
    while len(found) < most and rows.max() >= least:
        u = int(rows.argmax())
        b = int(scores[u].argmax())
        power = max(float(q[u, b] / s[u, b]), LEAST_POWER)
        parameters = np.concatenate([[math.log(power) / 2], ue_points[u], bs_points[b]])
        added = power * ue_gains[:, u, None] * bs_gains[..., b]
        found.append(Candidate(parameters, ue_prior[u] + bs_prior[b], added.ravel()))
        near = ue.near(ue_points, ue_points[u])
        scores[np.ix_(near, bs.near(bs_points, bs_points[b]))] = -np.inf
        rows[near] = scores[near].max(axis=1)
    return found


def _shortlist(beams: SoundedBeams, excess: Floats) -> Ints | slice:
    """The points of one end's grid towards which the beams that read too high have most gain."""
    most = CURVED_POINTS if isinstance(beams, CurvedBeams) else MOST_POINTS
    if len(beams.points) <= most:
        return slice(None)
    scores = (excess - excess.mean()) @ beams.gains
    if isinstance(beams, CurvedBeams):
        # Plane waves vary the gains far more, and would otherwise crowd out the spherical ones.
        scores /= beams.contrast
    return np.sort(np.argpartition(-scores, most)[:most])


def _tries(model: PathModel, paths: int) -> int:
    """How many candidates can be afforded for a fit of this many paths."""
    affordable = model.options.effort // (len(model.energies) * paths)
    return min(max(affordable, 1), model.options.candidates)


def _grow(model: PathModel, kept: list[Fit]) -> list[Fit]:
    """The best distinct fits that add paths to one of `kept`. Both lists have the best first."""
    options, size = model.options, len(kept[0].paths)
    tries = _tries(model, size + 1) if size else options.candidates
    if tries == 1:
        # Growing by a third at a time keeps the number of fits logarithmic in the paths.
        fits = [_add_several(model, kept[0], min(1 + size // 3, options.max_paths - size))]
    else:
        tries = tries // 2 if size else tries
        fits = [
            fit
            for rank, parent in enumerate(kept[:tries], 1)
            for fit in _add_one(model, parent, max(tries // rank, 1))
        ]
    return _distinct(model, fits)


def _distinct(model: PathModel, fits: list[Fit]) -> list[Fit]:
    """The best fit, and then those that come close to it and differ from each other."""
    fits = sorted(fits, key=lambda fit: -fit.evidence)
    distinct = [_pruned(model, best) for best in fits[:1]]
    for fit in fits[1:]:
        is_close = fit.evidence > distinct[0].evidence - model.options.margin_nats
        if is_close and all(_separation(fit, other) > 2 * LEAST_GAIN_NATS for other in distinct):
            distinct.append(fit)
    return distinct


def _add_one(model: PathModel, fit: Fit, tries: int) -> list[Fit]:
    return _fits_with(model, fit, candidates(model, fit.snr, fit.variance, tries))


def _fits_with(model: PathModel, fit: Fit, peaks: list[Candidate]) -> list[Fit]:
    return [
        model.fit(fit.paths.added(new.parameters, new.log_prior), fit.misfit, model.options.steps)
        for new in peaks
    ]


def _add_several(model: PathModel, fit: Fit, count: int) -> Fit:
    paths, snr = fit.paths, fit.snr
    for _ in range(count):
        (new,) = candidates(model, snr, fit.variance, 1)
        paths, snr = paths.added(new.parameters, new.log_prior), snr + new.snr
    return model.fit(paths, fit.misfit, model.options.steps)


def _replace_first(model: PathModel, fit: Fit, tries: int) -> Fit:
    """Seek the first path again with the others in place. It, or a better one, becomes the last."""
    order = np.roll(np.arange(len(fit.paths)), -1)
    others = model.fit(fit.paths.select(order[:-1]), fit.misfit, 0)
    unchanged = model.fit(fit.paths.select(order), fit.misfit, 0)
    return max([unchanged, *_add_one(model, others, tries)], key=lambda fit: fit.evidence)


def _pruned(model: PathModel, fit: Fit) -> Fit:
    """The fit without its insignificant paths, if that raises the evidence."""
    needed = fit.significance > LEAST_SIGNIFICANCE
    if needed.all() or not needed.any():
        return fit
    smaller = model.fit(fit.paths.select(needed), fit.misfit, model.options.steps)
    return max(fit, smaller, key=lambda fit: fit.evidence)


def _separation(fit: Fit, other: Fit) -> float:
    """The nats by which the readings can tell two fits apart."""
    return float(((fit.snr - other.snr) ** 2 / (8 * (1 + fit.snr) * fit.variance)).sum())
