"""The paths that explain the readings so far, kept from round to round."""

import numpy as np

from beamscout.agents.chaser.candidates import Candidate, logistic
from beamscout.agents.chaser.parameters import Parameters
from beamscout.agents.learners.energy_sbl.energies import Energies, Tolerance
from beamscout.agents.learners.energy_sbl.path_posterior import Path, locate
from beamscout.core.types import Bools, Floats


class PathModel:
    """A greedy fit: it locates a path behind the strongest unexplained reading, and repeats.

    Readings are identified by their position in the list, so new ones must come after the old.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self._tolerance = Tolerance(
            parameters.misfit, parameters.path_error, parameters.interference
        )
        self.paths: list[Path] = []
        """The paths that are likelier to exist than not."""
        self.weights: Floats = np.zeros(0)
        """The readings' inverse variances, for a further path."""
        self._settled: dict[int, Path] = {}
        """Those of them whose peaks need no more sounding, by their anchor's position."""
        self._rejected: list[int] = []
        self._unit = 0.0

    def update(self, energies: Energies, sounded: Bools, least_chance: float) -> list[Candidate]:
        """Fit the readings afresh, and return the candidates more probable than `least_chance`."""
        parameters, kept = self.parameters, self._uncontradicted(energies)
        self.paths, self._settled = [], {}
        candidates: list[Candidate] = []
        fitted, untried = np.zeros(len(energies.snr)), np.ones(len(energies.snr), bool)
        untried[self._rejected] = False
        self.weights = energies.weights(self._tolerance, fitted)
        for _ in range(parameters.max_anchors):
            anchor = energies.anchor(fitted, self.weights, untried, parameters.anchor_sigmas)
            if anchor is None or len(candidates) == parameters.max_candidates:
                break
            untried[anchor] = False
            path = kept.get(anchor) or self._locate(energies, anchor, fitted)
            found = (
                None if anchor in kept else self._candidate(path, energies, sounded, least_chance)
            )
            if found:
                candidates.append(found)
            if path.log_odds + parameters.prior_log_odds > 0:
                self.paths.append(path)
                fitted = fitted + path.snr_at(energies.ue, energies.bs)
                self.weights = energies.weights(self._tolerance, fitted)
                if not found:
                    self._settled[anchor] = path
            elif found:
                # Readings that this path would mostly explain need not be anchors themselves.
                untried &= 2 * path.snr_at(energies.ue, energies.bs) < energies.snr - fitted
            else:
                self._rejected.append(anchor)
        return candidates

    def _locate(self, energies: Energies, anchor: int, fitted: Floats) -> Path:
        parameters, sigma = self.parameters, float(self.weights[anchor]) ** -0.5
        # A link's paths are of like strength, so a faint reading may well be a strong one's edge.
        usual = max(energies.best, 1.0)
        if energies.snr[anchor] - fitted[anchor] < parameters.faint_sigmas * sigma:
            cells = energies.cells_around(anchor, parameters.reach, parameters.coarse_detail)
            path = locate(energies, *cells, fitted, self.weights, zooms=0, usual=usual)
            # Paths that this reading did not see are left for exploration to find.
            return path.seen_at(energies.ue[anchor], energies.bs[anchor], sigma)
        cells = energies.cells_around(anchor, parameters.reach)
        return locate(energies, *cells, fitted, self.weights, usual=usual)

    def _uncontradicted(self, energies: Energies) -> dict[int, Path]:
        """The settled paths that have no real part in any new reading far from the model."""
        unit, self._unit = self._unit, energies.unit
        if unit != energies.unit:
            return {}
        own = {n: path.snr_at(energies.ue, energies.bs) for n, path in self._settled.items()}
        nothing = np.zeros(len(energies.snr))
        fitted = sum(own.values(), nothing)
        error = np.abs(energies.snr - fitted)
        sigmas = error * np.sqrt(energies.weights(self._tolerance, nothing, fitted))
        outliers = sigmas > self.parameters.detection_sigmas
        outliers[: len(self.weights)] = False
        return {
            n: path
            for n, path in self._settled.items()
            if np.all(own[n][outliers] < self.parameters.misfit * error[outliers])
        }

    def _candidate(
        self, path: Path, energies: Energies, sounded: Bools, least: float
    ) -> Candidate | None:
        exists = float(logistic(path.log_odds + self.parameters.prior_log_odds))
        if exists <= least:
            return None
        found = Candidate.of_path(path, exists, energies.best, self.parameters.path_error, sounded)
        return found if found.chance > least else None
