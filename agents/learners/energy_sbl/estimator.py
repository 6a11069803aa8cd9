"""Sparse Bayesian learning on energies, which models the RSE matrix as the sum of a few paths."""

import numpy as np
from pydantic import Field, InstanceOf, NonNegativeFloat

from beamscout.agents.learners.base import Learner
from beamscout.agents.measurement.noise import Noise
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.types import Floats, Ints

Errors = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
"""The three fields of `energies.Tolerance`."""


class PathLearning(Options):
    """The options that the learner and the agent share."""

    max_paths: int = Field(12, ge=1, le=200)
    """The largest number of paths in the model."""
    sparse_paths: int = Field(2, ge=0, le=200)
    """A link that shows more paths than this counts as rich, and is fitted more loosely."""
    sweeps: int = Field(1, ge=0, le=20)
    """How many times each path is estimated again, once the others are known."""
    threshold_sigmas: float = Field(2.5, ge=0, le=100)
    """A path is sought only near a reading that lies this many standard deviations above the
    model."""
    max_failures: int = Field(2, ge=1, le=200)
    """The search ends after this many readings have shown no path. The strongest are tried first,
    so the rest are taken to be noise."""
    reach: float = Field(2.5, gt=0, le=1000)
    """A path is sought in this many beamwidths around a reading, divided by the share of the pairs
    that were sounded."""
    zooms: int = Field(3, ge=0, le=10)
    """The most times that the grid of a path's directions is refined."""
    strength_decay: float = Field(0.4, ge=0, le=10)
    """The prior density of a path's log SNR falls as the SNR to this power. Without that, an
    enormous path in a null of every sounded beam could explain any reading."""
    sparse_errors: Errors = (0.1, 0.1, 0.06)
    """The model's relative errors while paths are added on a sparse link: the standard deviation of
    any reading, that of the part due to other paths, and the variance of two paths' cross term."""
    sparse_refit_errors: Errors = (0.05, 0.1, 0.06)
    """The same errors while those paths are estimated again."""
    rich_errors: Errors = (0.2, 0.6, 0.5)
    """The same errors on a rich link. Rays that overlap interfere, and a close fit would explain
    that by enormous paths in the beams' nulls."""
    sparse_log_odds: float = 2.0
    """The log odds that a path needs in order to be kept on a sparse link."""
    rich_log_odds: float = -5.0
    """The same on a rich link, where many weak paths are expected."""

    def rse_matrix(
        self, ue: Codebook, bs: Codebook, pairs: Ints, rse: Floats, noise: Noise, band: float = 0.0
    ) -> Floats:
        """Every pair's predicted mean RSE, (UE beams, BS beams)."""
        from beamscout.agents.learners.energy_sbl.energies import Energies
        from beamscout.agents.learners.energy_sbl.path_fit import PathFit
        from beamscout.agents.learners.energy_sbl.path_posterior import predicted_rse

        energies = Energies.of(ue, bs, pairs, rse, noise, band)
        return predicted_rse(energies, PathFit(energies, self).paths())


class EnergySBL(PathLearning, Learner):
    """Completes an RSE matrix from the beams' known patterns.

        RSE(f, w) = noise·(1 + Σ_p A_p·|fᴴa_ue,p|²·|wᴴa_bs,p|²)

    `f` and `w` are the weights of a UE beam and a BS beam. Path `p` has the steering vectors
    `a_ue,p` and `a_bs,p`, and gives the SNR `A_p` to beams that point straight at it. Paths are
    added and deleted by the test of Tipping and Faul, "Fast Marginal Likelihood Maximisation for
    Sparse Bayesian Models", 2003, which `path_posterior` states. The prediction sums the paths'
    posterior means.

    >>> ue = bs = Codebook.dft(AntennaArray(1, 16))
    >>> rse = np.outer(ue.response([0.3]) ** 2, bs.response([-0.45]) ** 2)
    >>> sounded = np.random.default_rng(0).random(rse.shape) < 0.3
    >>> sounded.flat[rse.argmax()] = False
    >>> learnt = EnergySBL(ue=ue, bs=bs).fit(np.argwhere(sounded), rse[sounded]).predict_matrix()
    >>> int(learnt.argmax()) == int(rse.argmax())
    True
    """

    ue: InstanceOf[Codebook] | None = None
    """The UE's beams. By default, the DFT codebook of a linear array with one element per beam."""
    bs: InstanceOf[Codebook] | None = None
    """The same for the BS."""
    noise_power: float = Field(0.0, ge=0)
    """The mean RSE with no signal. If 0, it and the noise's spread come from the readings."""
    subcarriers: int = Field(64, ge=1)
    """How many subcarriers each reading averages. It is used only with `noise_power`."""

    def complete(
        self, pairs: Ints, rse: Floats, shape: tuple[int, int], rng: np.random.Generator
    ) -> Floats:
        ue, bs = _codebook("ue", self.ue, shape[0]), _codebook("bs", self.bs, shape[1])
        return self.rse_matrix(ue, bs, pairs, rse, Noise(self.noise_power, self.subcarriers))


def _codebook(end: str, given: Codebook | None, beams: int) -> Codebook:
    if given is None:
        return Codebook.dft(AntennaArray(1, beams))
    if given.array is None and not isinstance(given, PatternCodebook):
        raise InputError(f"the {end} codebook's weights are unknown, and this learner needs them")
    if given.size < beams:
        raise InputError(f"the {end} codebook has {given.size} beams, and the matrix has {beams}")
    return given
