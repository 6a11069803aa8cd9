import numpy as np
import pytest

from beamscout.agents.scout.hit_probability import HitProbability
from beamscout.agents.scout.parameters import ScoutParameters
from beamscout.agents.scout.prior import GAIN, Particles
from beamscout.agents.scout.slots import direct_slot
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook

from .links import LINE, PANEL, measurements_of, sound


def one_ray(cells, gains=1.0):
    """64 particles that each hold one ray, in these cells."""
    particles = Particles.empty(64, 2)
    particles.cells[:, 0], particles.rays[:, 0, GAIN], particles.counts[:] = cells, gains, 1
    return particles


@pytest.mark.parametrize(
    "bs",
    [LINE, PANEL, Codebook.dft(AntennaArray(1, 8), (1, 32)), LINE.quantised(2)],
    ids=["linear", "planar", "oversampled", "quantised"],
)
def test_the_answer_for_a_lone_ray_is_the_pair_that_the_arrays_favour(bs):
    measurements = measurements_of(PANEL, bs)
    for cells in np.random.default_rng(0).integers(measurements.tables.cells, size=(20, 4)):
        ue_z, ue_y, bs_z, bs_y = 2 * cells / measurements.tables.cells
        responses = PANEL.response([ue_y], [ue_z]) * bs.response([bs_y], [bs_z]).T
        snr = np.abs(responses.ravel()) ** 2 * PANEL.array.elements * bs.array.elements
        hits = HitProbability(one_ray(cells), measurements, for_rate=False)
        assert snr[hits.pairs[0]] > 0.85 * snr.max()
        assert hits.snr(np.arange(len(snr))).mean(axis=1) == pytest.approx(snr, rel=0.06, abs=1e-3)


def test_a_sounded_pair_overrules_the_particles():
    measurements = measurements_of(LINE, LINE, chains=1)
    sound(measurements, direct_slot(measurements.task, np.array([7])), lambda _: np.array([[1e4]]))
    hits = HitProbability(one_ray((0, 150, 0, 300), 0.01), measurements, for_rate=False)
    assert (hits.pairs[0], hits.confidence) == (7, 1)


def test_for_the_rate_a_less_likely_but_far_stronger_ray_is_the_answer():
    is_strong = np.arange(64) < 24
    particles = one_ray(np.outer(is_strong, [0, 64, 0, 64]), np.where(is_strong, 10, 0.01))
    measurements = measurements_of(LINE, LINE, parameters=ScoutParameters(unsounded_trust=1))
    for_hits, for_rate = (HitProbability(particles, measurements, rate) for rate in (False, True))
    assert (for_hits.chance, for_rate.chance) == (40 / 64, 24 / 64)
    weak, strong = 40 * np.log1p(10.24), 24 * np.log1p(10240)
    assert for_rate.regret == pytest.approx(weak / (weak + strong), abs=0.01)
