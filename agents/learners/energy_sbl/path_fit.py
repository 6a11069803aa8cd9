"""The greedy search for the few paths that explain the readings.

Paths are added one at a time while the marginal likelihood grows. Each is then estimated again with
the others in place, and is deleted if it is no longer needed. If a few plane waves do not match the
readings, the strongest path may be a spherical wave instead.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from beamscout.agents.learners.energy_sbl.curved_patterns import curved_patterns_of
from beamscout.agents.learners.energy_sbl.energies import Energies, Tolerance
from beamscout.agents.learners.energy_sbl.estimator import PathLearning
from beamscout.agents.learners.energy_sbl.path_posterior import Path, locate
from beamscout.agents.measurement.near_field import has_near_field
from beamscout.agents.sounding.readings import largest
from beamscout.core.types import Floats

CHECKED_READINGS, MOST_MISMATCH = 8, 2.0
"""A fit matches if this many readings have less than this mean squared error, in variances. A true
model fails that test once in 25 times."""


class _Found(NamedTuple):
    anchor: int
    """The number of the reading near which the path was sought."""
    path: Path
    snr: Floats
    """What the path adds to each reading."""


class PathFit:
    """The fit of one set of readings."""

    def __init__(self, energies: Energies, options: PathLearning) -> None:
        self.energies, self.options = energies, options
        self._strongest = math.inf
        """The limit on a plane wave's strength."""

    def paths(self) -> list[Path]:
        """The posteriors of the paths that explain the readings."""
        options, nothing = self.options, np.zeros(len(self.energies.snr))
        most = min(options.sparse_paths + 1, options.max_paths)
        found = self._add(Tolerance(*options.sparse_errors), options.sparse_log_odds, most, nothing)
        if is_sparse := len(found) <= options.sparse_paths:
            tolerance = Tolerance(*options.sparse_refit_errors)
            found = self._refit(found, tolerance, options.sparse_log_odds, nothing)
        curved = None if is_sparse and self._matches(found) else self._curved_path()
        if is_sparse and not curved:
            return [entry.path for entry in found]
        lobe = curved.snr if curved else nothing
        if curved:
            # Plane waves would explain what is left of a wide lobe by far stronger paths between
            # the readings.
            self._strongest = self.energies.best
        tolerance = Tolerance(*options.rich_errors)
        found = self._add(tolerance, options.rich_log_odds, options.max_paths - bool(curved), lobe)
        found = self._refit(found, tolerance, options.rich_log_odds, lobe)
        return [entry.path for entry in [curved, *found] if entry]

    def _matches(self, found: list[_Found]) -> bool:
        """Whether the readings that these paths raise most are within their errors, on average."""
        energies, nothing = self.energies, np.zeros(len(self.energies.snr))
        fitted = sum((entry.snr for entry in found), nothing)
        weights = energies.weights(Tolerance(*self.options.sparse_errors), nothing, fitted)
        raised = largest(fitted, CHECKED_READINGS)
        return bool(np.mean((weights * (energies.snr - fitted) ** 2)[raised]) < MOST_MISMATCH)

    def _curved_path(self) -> _Found | None:
        """The spherical wave near the strongest reading, if it is likelier than a plane one."""
        plane, nothing = self.energies, np.zeros(len(self.energies.snr))
        ends = plane.ue_patterns, plane.bs_patterns
        if not any(has_near_field(end.codebook.array) for end in ends):
            return None
        ue, bs = (curved_patterns_of(end) for end in ends)
        curved = PathFit(replace(plane, ue_patterns=ue, bs_patterns=bs), self.options)
        weights = plane.weights(Tolerance(*self.options.rich_errors), nothing)
        anchor = int(plane.snr.argmax())
        flat, spherical = (fit._locate(anchor, nothing, weights) for fit in (self, curved))
        return spherical if spherical.path.log_odds > flat.path.log_odds else None

    def _add(
        self, tolerance: Tolerance, least_log_odds: float, most: int, fitted: Floats
    ) -> list[_Found]:
        """Up to `most` paths, beside those that give the readings the SNRs `fitted`."""
        energies, failures = self.energies, 0
        found: list[_Found] = []
        untried = np.ones(len(energies.snr), bool)
        while len(found) < most and failures < self.options.max_failures:
            weights = energies.weights(tolerance, fitted)
            anchor = energies.anchor(fitted, weights, untried, self.options.threshold_sigmas)
            if anchor is None:
                break
            untried[anchor] = False
            entry = self._locate(anchor, fitted, weights)
            # However doubtful the first path is, no other guess is better.
            if entry.path.log_odds > least_log_odds or not fitted.any():
                found.append(entry)
                fitted = fitted + entry.snr
            else:
                failures += 1
        return found

    def _refit(
        self, found: list[_Found], tolerance: Tolerance, least_log_odds: float, fitted: Floats
    ) -> list[_Found]:
        fitted = sum((entry.snr for entry in found), fitted)
        for _ in range(self.options.sweeps):
            kept: list[_Found] = []
            for old in found:
                fitted = np.maximum(fitted - old.snr, 0)
                weights = self.energies.weights(tolerance, fitted, old.snr)
                new = self._locate(old.anchor, fitted, weights)
                if new.path.log_odds > least_log_odds or (old is found[-1] and not kept):
                    kept.append(new)
                    fitted += new.snr
            found = kept
        return found

    def _locate(self, anchor: int, others: Floats, weights: Floats) -> _Found:
        energies, options = self.energies, self.options
        cells = energies.cells_around(anchor, options.reach)
        path = locate(
            energies,
            *cells,
            others,
            weights,
            options.zooms,
            decay=options.strength_decay,
            strongest=self._strongest,
        )
        return _Found(anchor, path, path.snr_at(energies.ue, energies.bs))
