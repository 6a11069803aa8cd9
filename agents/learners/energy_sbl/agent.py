"""The `sbl` agent."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from beamscout.agents.base import Needs
from beamscout.agents.learners.coded.options import CodedOptions
from beamscout.agents.learners.completion import Completing
from beamscout.agents.learners.energy_sbl.estimator import PathLearning
from beamscout.agents.measurement.direction_prior import beam_prior
from beamscout.agents.measurement.near_field import has_near_field
from beamscout.agents.measurement.noise import Noise
from beamscout.agents.measurement.squint import relative_band
from beamscout.agents.sounding.patterns import Pattern
from beamscout.agents.sounding.readings import Readings, largest
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task
from beamscout.core.types import Bools, Floats, Ints

TESTING_READINGS = 4
"""A path's strength and its two directions can fit three readings, so a fourth tests them."""
LEAST_EXPLAINED = 0.1
"""A fit that gives the strongest reading less than this share has missed what caused it. Errors in
the elements, which only distort a sidelobe, leave more than that."""


class SBL(PathLearning, Completing):
    """Sparse Bayesian learning on energies. It explains the readings by a few paths, whose patterns
    in the RSE matrix follow from the beams' weights."""

    sounding: Literal[Pattern, "coded"] = "likeliest"  # type: ignore[assignment]
    """What to sound: pairs that are evenly `spread`, a spread quarter of them and then the
    `likeliest`, `random` pairs, Ktari's `product` of two sub-codebooks, or `coded` beams from
    outside the codebooks, which need far fewer slots."""
    checked_readings: int = Field(16, ge=1, le=10_000)
    """The fit is checked against this many of the strongest readings. The best reading is the
    answer if the prior chance that the best pair was sounded is above both one half and the share
    of them that the fit matches."""
    match_db: float = Field(2.0, gt=0, le=1000)
    """A reading is matched if the fit is within this much of it."""
    coded: CodedOptions = Field(default_factory=CodedOptions)
    """The options of `sounding: coded`. It uses these in place of all the others."""

    @model_validator(mode="after")
    def _coded_has_no_feedback(self) -> Self:
        if self.sounding == "coded" and self.verify_rounds:
            raise ValueError("sounding: coded uses no feedback, so it takes no verify_rounds")
        return self

    @property
    def needs(self) -> Needs:  # type: ignore[override]
        is_coded = self.sounding == "coded"
        return Needs(weights=True, shaped_beams=is_coded, takes_patterns=not is_coded)

    def refusal(self, task: Task) -> str | None:
        beams = task.report.beams if task.report else None
        if self.sounding == "coded" and beams and beams < task.budget < task.exhaustive_slots:
            return (
                f"sounding: coded needs all {task.budget:,} readings of its probe, and a report "
                f"holds {beams:,}; set link.report.beams: all, or choose another sounding"
            )
        return super().refusal(task)

    def align(self, task: Task) -> Alignment:
        if self.sounding != "coded":
            return super().align(task)
        if task.budget >= task.exhaustive_slots:
            # Nothing needs to be inferred where every pair can be read.
            return SBL().align(task)
        from beamscout.agents.learners.coded.alignment import align_coded

        return align_coded(task, self.coded)

    def trusts(self, task: Task, readings: Readings, predicted: Floats) -> bool:
        left_out = readings.left_out(task)
        if left_out.any() and not self._explains_report(readings, predicted, left_out):
            return False
        pairs, rse = readings.known(task)
        strongest = largest(rse, self.checked_readings)
        read, fitted = rse[strongest], predicted[tuple(pairs[strongest].T)]
        matched = self._matched(read, fitted)
        # Between two long lines a wavefront is no product of one at each end, as the model has it.
        is_near = any(has_near_field(end.codebook.array) for end in (task.ue, task.bs))
        if is_near and fitted[0] < LEAST_EXPLAINED * read[0]:
            return False
        ue_prior, bs_prior = beam_prior(task.ue.codebook), beam_prior(task.bs.codebook)
        sounded = ue_prior[pairs[:, 0]] @ bs_prior[pairs[:, 1]] / (ue_prior.sum() * bs_prior.sum())
        return bool(sounded <= max(matched.mean(), 1 / 2))

    def _explains_report(self, readings: Readings, predicted: Floats, left_out: Bools) -> bool:
        reported = readings.rse > 0
        read, fitted = readings.rse[reported], predicted[reported]
        strongest = np.argsort(-read, kind="stable")[:TESTING_READINGS]
        if self._matched(read[strongest], fitted[strongest]).sum() < TESTING_READINGS:
            return False
        return bool(predicted[left_out].max() <= read.min() * 10 ** (self.match_db / 10))

    def _matched(self, read: Floats, fitted: Floats) -> Bools:
        return np.maximum(read, fitted) <= np.minimum(read, fitted) * 10 ** (self.match_db / 10)

    def learn(self, task: Task, pairs: Ints, rse: Floats) -> Floats:
        return self.rse_matrix(
            task.ue.codebook, task.bs.codebook, pairs, rse, Noise.of(task), relative_band(task)
        )
