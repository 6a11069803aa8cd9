"""The unsounded pairs that may beat the best reading, and the slots that would find out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from beamscout.agents.chaser.detection import undetected_among
from beamscout.agents.chaser.exploration import Explorer
from beamscout.agents.chaser.parameters import Parameters
from beamscout.agents.learners.energy_sbl.energies import Energies
from beamscout.agents.learners.energy_sbl.path_posterior import LEAST_STRENGTH, Path
from beamscout.agents.sounding.neighbours import neighbours
from beamscout.core.types import Bools, Floats, Ints

TIE_BREAK = 1e-3
"""This share of a pair's probability goes to its neighbours, so that they fill spare chains."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region of the RSE matrix, with the probability that each pair beats the best reading."""

    rows: Ints
    chances: Floats
    """(rows, BS beams). It is 0 where a pair has been sounded."""

    @classmethod
    def of(cls, ue: Ints, bs: Ints, chance: Floats, sounded: Bools) -> "Candidate":
        """From `chance[m, n]` for the pair `(ue[m], bs[n])`. A beam may be listed many times."""
        rows, row = np.unique(ue, return_inverse=True)
        columns = sounded.shape[1]
        places = (row[:, None] * columns + bs).ravel()
        sums = np.bincount(places, chance.ravel(), len(rows) * columns)
        chances = np.asarray(sums, float).reshape(-1, columns)
        chances[sounded[rows]] = 0
        return cls(rows, chances)

    @classmethod
    def of_path(
        cls, path: Path, exists: float, best: float, error: float, sounded: Bools
    ) -> "Candidate":
        """Around a path that `exists` with this probability.

        Its peak must beat the SNR `best`, and the noise. The error in the logarithm of that peak is
        logistic, with the scale `error`.
        """
        peak = path.strength * path.ue.best_gain[:, None] * path.bs.best_gain
        log_ratio = np.log(np.maximum(peak, LEAST_STRENGTH) / max(best, 1))
        chance = exists * path.chance * logistic(log_ratio / error)
        return cls.of(path.ue.best_beam, path.bs.best_beam, chance, sounded)

    @property
    def chance(self) -> float:
        return float(self.chances.sum())

    def slots(self, explorer: Explorer) -> Iterator[tuple[float, int, Ints]]:
        """Slots of pairs not yet taken, best first, each as a probability, UE beam and BS beams."""
        chances = self.chances.astype(np.float32)
        likely = np.flatnonzero(chances.any(axis=0))
        chances += TIE_BREAK * chances[:, likely] @ explorer.bs_similarity[likely]
        while True:
            chances[explorer.taken[self.rows]] = 0
            totals = np.sort(chances, axis=1)[:, -explorer.chains :].sum(axis=1)
            best = totals.argmax()
            if totals[best] <= 0:
                return
            columns = np.argsort(-chances[best], kind="stable")[: explorer.chains]
            yield float(totals[best]), int(self.rows[best]), columns
            chances[best, columns] = 0


def logistic(log_odds: Any) -> Any:
    """The probability with these log odds. This form cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2


def beside_best(energies: Energies, paths: list[Path], sounded: Bools) -> Candidate:
    """Rays too close to tell apart can lift a pair beside the best reading far above its model.

    Nothing but its mean is then known of such a pair, so its probability is Markov's bound.
    """
    best = energies.snr.argmax()
    row, column = int(energies.ue[best]), int(energies.bs[best])
    rows = np.sort([row, *neighbours(energies.ue_patterns.codebook, row)])
    columns = np.sort([column, *neighbours(energies.bs_patterns.codebook, column)])
    ue, bs = (beams.ravel() for beams in np.meshgrid(rows, columns, indexing="ij"))
    snr = sum((path.snr_at(ue, bs) for path in paths), np.zeros(len(ue)))
    return Candidate.of(rows, columns, np.minimum(snr / max(energies.best, 1), 1), sounded)


def within_clusters(
    energies: Energies, paths: list[Path], weights: Floats, sounded: Bools, parameters: Parameters
) -> Iterator[tuple[int, Candidate]]:
    """Paths close together are rays of a cluster, which may hold a stronger, undetected ray.

    Each cluster comes with its number of rays beside the strongest, and may hide as many again.
    """
    left = sorted((path.peak for path in paths), key=lambda peak: -peak.snr)
    extent = parameters.cluster_bins, parameters.coarse_detail
    while len(left) > 1 and left[0].snr * parameters.cluster_range > energies.best:
        strongest = left.pop(0)
        ue = energies.ue_patterns.around(strongest.ue, *extent)
        bs = energies.bs_patterns.around(strongest.bs, *extent)
        outside = [p for p in left if p.ue not in ue.best_beam or p.bs not in bs.best_beam]
        rays, left = len(left) - len(outside), outside
        if rays:
            undetected = undetected_among(energies, ue, bs, weights, parameters)
            yield rays, Candidate.of(ue.best_beam, bs.best_beam, rays * undetected, sounded)
