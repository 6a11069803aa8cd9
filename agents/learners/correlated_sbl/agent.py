"""The `correlated_sbl` agent, which sounds random beams and reads their complex samples."""

from math import prod

import numpy as np
from pydantic import Field

from beamscout.agents.base import Agent, Needs
from beamscout.agents.learners.correlated_sbl.dictionary import (
    NEGLIGIBLE_GAIN,
    Dictionary,
    grid_shape,
)
from beamscout.agents.learners.correlated_sbl.estimator import CorrelatedSBLEstimator
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.array import quantise_phases
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import End, Task
from beamscout.core.types import Complexes, Floats

MOST_GRID_ATOMS = 1 << 24
"""This admits two lines of 2,048 elements, or two 32 × 32 panels. One transform of such a grid
takes 128 MiB."""


class CorrelatedSBL(Agent):
    """Prasanna's correlated SBL, on complex samples of random beams.

    The subcarriers are the estimator's snapshots, and an atom is a pair of directions. Each pass
    adds the atoms that best match the residual, fits M-SBL to the atoms that it holds, and drops
    the weak ones. A last fit gives the atoms the correlation `U = ρ^distance`, where the distance
    is in beamwidths. `CorrelatedSBLEstimator` has the equations and the source.

    >>> import beamscout
    >>> link = {"ue": {"antennas": 16}, "bs": {"antennas": 16}, "link": {"receiver": "complex"}}
    >>> keys = {"seed": 1, "trials": 5, "budget": {"slots": 16}, "agents": ["correlated_sbl"]}
    >>> beamscout.run(link | keys, workers=1).summary["hit_rate"].item()
    1.0
    """

    rho: float = Field(0.1, ge=0, le=0.95)
    """The correlation between atoms one beamwidth apart. 0 is M-SBL."""
    passes: int = Field(4, ge=1, le=16)
    """How many times atoms are added and pruned. Richer channels gain from more."""
    max_slots: int = Field(512, ge=1, le=4096)
    """It leaves any budget beyond this unspent, since time and memory grow with the slots."""
    oversampling: int = Field(2, ge=1, le=8)
    """The grid's steps per beamwidth. With only one, a path between two atoms matches neither."""
    searched_taps: int = Field(4, ge=1, le=4096)
    """Each pass searches this many of the residual's strongest delay taps. A path's energy lies in
    one or two taps."""
    new_atoms: int = Field(24, ge=1, le=512)
    """The atoms of the grid that each pass adds."""
    refined_atoms: int = Field(4, ge=0, le=64)
    """This many of the strongest atoms also get neighbours off the grid, which are half as far away
    in each pass."""
    max_atoms: int = Field(48, ge=1, le=512)
    """The most atoms that a pass keeps. A fit's time grows as the cube of this."""
    prune: float = Field(1e-3, ge=0, le=1)
    """An atom with less than this share of the strongest atom's power is dropped."""
    mismatch: float = Field(1e-3, ge=1e-6, le=1)
    """The share of the samples' power that counts as noise, since no finite set of atoms is
    exact."""
    tolerance: float = Field(1e-3, ge=0)
    """A fit stops when an iteration lowers its cost by less than this."""

    needs = Needs(weights=True, shaped_beams=True, phase=True)

    def refusal(self, task: Task) -> str | None:
        if reason := super().refusal(task):
            return reason
        if (atoms := prod(grid_shape(task, self.oversampling))) > MOST_GRID_ATOMS:
            return f"these arrays make {atoms:,} atoms, past its limit of {MOST_GRID_ATOMS:,}"
        return None

    def align(self, task: Task) -> Alignment:
        slots = min(task.budget, self.max_slots)
        ue = random_beams(task.ue, (slots,), task.rng)
        bs = random_beams(
            task.bs, (slots, min(task.bs.rf_chains, task.bs.array.elements)), task.rng
        )
        samples = yield Probe(ue, bs, samples=True)

        dictionary = Dictionary(task, ue, bs, samples, self.oversampling)
        noise = task.noise_power + self.mismatch * np.mean(np.abs(dictionary.snapshots) ** 2)
        atoms = self._pursue(dictionary, noise)
        distance = np.abs(atoms[:, None] - atoms).sum(axis=-1) / self.oversampling
        estimator = CorrelatedSBLEstimator(
            correlation=self.rho**distance, noise_power=noise, tolerance=self.tolerance
        ).fit(dictionary.columns(atoms), dictionary.snapshots)
        signal = dictionary.signal_energy(atoms, estimator.predict(dictionary.snapshots))
        return Decision(*best_pair(signal), predicted=signal + task.noise_power)

    def _pursue(self, dictionary: Dictionary, noise: float) -> Floats:
        """The atoms that M-SBL keeps, (atoms, 4), strongest first."""
        estimator = CorrelatedSBLEstimator(rho=0, noise_power=noise, tolerance=self.tolerance)
        # The cost depends on the snapshots only through Y·Yᴴ, which this transform keeps.
        taps = unexplained = np.fft.ifft(dictionary.snapshots, norm="ortho")
        atoms = np.empty((0, 4))
        for done in range(self.passes):
            searched = np.argsort(np.linalg.norm(unexplained, axis=0))[-self.searched_taps :]
            found = dictionary.best_atoms(unexplained[:, searched], self.new_atoms)
            nearby = dictionary.neighbours(atoms[: self.refined_atoms], 0.5**done)
            atoms = np.unique(np.vstack([atoms, found, nearby]), axis=0)
            columns = dictionary.columns(atoms)
            norms = np.linalg.norm(columns, axis=0)
            usable = norms > NEGLIGIBLE_GAIN * norms.max()
            atoms, columns = atoms[usable], columns[:, usable]
            powers = estimator.fit(columns, taps).result.powers
            kept = np.argsort(-powers, kind="stable")[: self.max_atoms]
            kept = kept[powers[kept] >= self.prune * powers.max()]
            unexplained = taps - columns[:, kept] @ (estimator.result.gain[kept] @ taps)
            atoms = atoms[kept]
        return atoms


def random_beams(end: End, shape: tuple[int, ...], rng: np.random.Generator) -> Complexes:
    """Beams of random phases that the hardware can make, (*shape, elements)."""
    elements = end.array.elements
    weights = np.exp(2j * np.pi * rng.random((*shape, elements))) / np.sqrt(elements)
    return quantise_phases(weights, end.phase_bits)
