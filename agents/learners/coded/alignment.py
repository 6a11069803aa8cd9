"""One alignment by coded sounding: a single probe, a fit of paths, and the best predicted pair."""

from typing import NamedTuple

from beamscout.agents.learners.coded.curved_beams import CurvedBeams
from beamscout.agents.learners.coded.design import coded_beams
from beamscout.agents.learners.coded.options import CodedOptions
from beamscout.agents.learners.coded.path_model import PathModel
from beamscout.agents.learners.coded.path_search import find_paths
from beamscout.agents.learners.coded.sounded_beams import SoundedBeams
from beamscout.agents.learners.coded.spherical_model import SphericalModel
from beamscout.agents.measurement.near_field import has_near_field, widest_span
from beamscout.agents.measurement.noise import Noise
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.array import AntennaArray, quantise_phases
from beamscout.core.protocol import Alignment, Decision, Probe
from beamscout.core.task import Task
from beamscout.core.types import Complexes

MOST_READINGS, MOST_WEIGHTS = 2**14, 2**23
"""Limits on the time of a fit, and on the probe, which then takes 128 MiB."""
CACHED_BYTES = 2**28
"""A study alternates between its budgets from trial to trial, so as many designs are kept as fit
in this much memory. The latest is always kept."""


class _Hardware(NamedTuple):
    array: AntennaArray
    phase_bits: int | None


class _Sounded(NamedTuple):
    """One end's weights, as its phase shifters make them, and their patterns."""

    weights: Complexes
    beams: SoundedBeams
    curved: CurvedBeams | None
    """Their patterns for spherical waves, if those are fitted at this end."""

    @property
    def nbytes(self) -> int:
        curved = self.curved.gains.nbytes if self.curved else 0
        return self.weights.nbytes + self.beams.nbytes + curved


_designs: dict[tuple[object, ...], list[_Sounded]] = {}
"""The designs in the order of their latest use."""


def align_coded(task: Task, options: CodedOptions) -> Alignment:
    """Spend the budget on coded beams, up to the limits, and complete the RSE matrix."""
    ue, bs = _design(task, options)
    rse = yield Probe(ue.weights, bs.weights)
    noise, spherical = Noise.of(task), None
    plane = PathModel(ue.beams, bs.beams, rse, noise, options)
    if ue.curved or bs.curved:
        ends = ue.curved or ue.beams, bs.curved or bs.beams
        spherical = SphericalModel(*ends, rse, noise, options)
    model, paths = find_paths(plane, spherical)
    predicted = model.rse_matrix(paths, task.ue.codebook, task.bs.codebook)
    return Decision(*best_pair(predicted), predicted)


def _design(task: Task, options: CodedOptions) -> list[_Sounded]:
    """The UE's beams and the BS's, which every trial shares."""
    ue, bs = ends = [_Hardware(end.array, end.phase_bits) for end in (task.ue, task.bs)]
    # More beams than elements would only share each other's noise.
    chains = min(task.bs.rf_chains, bs.array.elements)
    weights_per_slot = ue.array.elements + chains * bs.array.elements
    slots = min(task.budget, MOST_READINGS // chains, MOST_WEIGHTS // weights_per_slot)
    key = ue, bs, slots, chains, options.looks, options.points_per_bin
    if (design := _designs.pop(key, None)) is None:
        ideal = coded_beams(ue.array, bs.array, slots, chains, options.looks)
        # The wave curves most along the longer line. The other's curvature follows from that.
        longer = max(bs, ue, key=lambda end: has_near_field(end.array) * widest_span(end.array))
        design = [
            _made(end, weights, options, is_curved=end is longer and has_near_field(end.array))
            for end, weights in zip(ends, ideal, strict=True)
        ]
    _designs[key] = design
    while len(_designs) > 1 and _cached_bytes() > CACHED_BYTES:
        del _designs[next(iter(_designs))]
    return design


def _made(end: _Hardware, ideal: Complexes, options: CodedOptions, is_curved: bool) -> _Sounded:
    weights = quantise_phases(ideal, end.phase_bits)
    weights.flags.writeable = False
    listed = weights.reshape(-1, end.array.elements)
    beams = SoundedBeams(end.array, listed, options.points_per_bin)
    curved = CurvedBeams(beams, options.points_per_bin) if is_curved else None
    return _Sounded(weights, beams, curved)


def _cached_bytes() -> int:
    return sum(end.nbytes for ends in _designs.values() for end in ends)
