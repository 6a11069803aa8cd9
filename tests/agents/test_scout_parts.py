import numpy as np
import pytest
from scipy import stats

from beamscout.agents.shaped.scouting import evidence as reading
from beamscout.agents.shaped.scouting.atlas import atlas_of
from beamscout.agents.shaped.scouting.information import Forecast, information
from beamscout.agents.shaped.scouting.kernels import log
from beamscout.agents.shaped.scouting.posterior import walk
from beamscout.agents.shaped.scouting.prior import GAIN, MOST_RAYS, Particles, draw, prior_for
from beamscout.agents.shaped.scouting.scan import Scanner
from beamscout.agents.shaped.scouting.slots import beams_of, patterns_of
from beamscout.agents.shaped.scouting.votes import Poll, Sounded
from beamscout.agents.shaped.scouting.walker import Walker
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.task import End, Task

LINE = Codebook.dft(AntennaArray(1, 32))
PANEL = Codebook.dft(AntennaArray(3, 5))


def notebook_of(ue, bs, phase_bits=None):
    ends = End(ue, phase_bits=phase_bits), End(bs, 4, phase_bits=phase_bits)
    task = Task(*ends, 100, np.random.default_rng(3))
    return reading.Notebook(task, atlas_of(ue, bs))


def one_ray(atlas, places):
    """Particles that all hold one ray of unit gain, and that ray's direction cosines."""
    particles = Particles.empty(8)
    particles.rays[:, 0], particles.counts[:], particles.traits[:] = (*places, 1, 0), 1, 0
    cells = atlas.cell_at[range(4), (np.array(places) * atlas.cell_at.shape[1]).astype(int)]
    return particles, 2 * cells / atlas.cells


def test_the_fast_logarithm_is_the_logarithm():
    values = np.geomspace(1e-20, 1e20, 999, dtype=np.float32)
    assert [log(value) for value in values] == pytest.approx(np.log(values), abs=1e-4)


@pytest.mark.parametrize(
    "bs",
    [LINE, PANEL, Codebook.dft(AntennaArray(1, 8), (1, 32)), LINE.quantised(2)],
    ids=["linear", "planar", "oversampled", "quantised"],
)
def test_a_lone_ray_votes_for_the_pair_that_the_arrays_favour(bs):
    atlas = atlas_of(PANEL, bs)
    for places in np.random.default_rng(0).random((20, 4)):
        particles, (ue_z, ue_y, bs_z, bs_y) = one_ray(atlas, places)
        responses = PANEL.response([ue_y], [ue_z]) * bs.response([bs_y], [bs_z]).T
        snr = np.abs(responses.ravel()) ** 2 * PANEL.array.elements * bs.array.elements
        poll = Poll(particles, atlas, Sounded())
        assert snr[poll.pairs[0]] > 0.85 * snr.max()
        assert poll.snr(np.arange(len(snr))).mean(axis=1) == pytest.approx(snr, rel=0.06, abs=1e-3)


def test_a_sounded_pair_overrules_the_particles():
    atlas = atlas_of(LINE, LINE)
    particles, _ = one_ray(atlas, (0.5, 0.3, 0.5, 0.6))
    poll = Poll(particles, atlas, Sounded().extended(np.array([7]), np.array([1e4]), 64))
    assert (poll.pairs[0], poll.chances[0], poll.confirmed) == (7, 1, True)


@pytest.mark.parametrize("phase_bits", [None, 2])
def test_the_noted_patterns_are_those_of_the_weights_sent(phase_bits):
    notebook = notebook_of(LINE, PANEL, phase_bits)
    slot = np.array([[(0, 0, 0), (1, 5, 100)]] + [[(0, 2, 9), (1, 3, 20 * j)] for j in range(4)])
    beams = beams_of(slot, notebook.task)[1]
    along_z, along_y = patterns_of([beams])
    for z, y in [(0, 0), (11, 70), (40, 33)]:
        steering = PANEL.array.steering(2 * y / 80, 2 * z / 48)
        gains = 15 * np.abs(beams.weights.conj() @ steering) ** 2
        assert along_z[:, z] * along_y[:, y] == pytest.approx(gains, abs=1e-4)


@pytest.mark.parametrize(("snr", "subcarriers"), [(0, 64), (0.5, 64), (30, 64), (10, 4)])
def test_a_lone_rays_likelihood_follows_the_noncentral_chi_square(snr, subcarriers):
    exact = stats.ncx2(2 * subcarriers, 2 * subcarriers * snr + 1e-9, scale=0.5 / subcarriers)
    roots = np.linspace(*np.sqrt(exact.ppf([1e-6, 1 - 1e-6])), 200)
    fields = np.zeros((reading.READING_FIELDS, len(roots)))
    fields[reading.AMPLITUDE], fields[reading.FREEDOM] = roots, reading.FREEDOM_FAINT
    evidence = reading.Evidence(None, None, fields, None, len(roots), 1 / subcarriers)
    model = np.exp([reading.log_likelihood(evidence, m, snr, snr**2, [1, 0]) for m in range(200)])
    truth = exact.pdf(roots**2) * roots
    assert np.abs(model / model.sum() - truth / truth.sum()).sum() < 0.04


def summary(particles):
    clusters, rays = particles.counts.T
    gains = np.where(np.arange(MOST_RAYS) < rays[:, None], particles.rays[..., GAIN], 0)
    total = gains.sum(axis=1)
    place = np.cos(2 * np.pi * particles.rays[:, 0, 3])
    return np.array([clusters, rays > clusters, np.log(total), gains.max(axis=1) / total, place])


def test_the_moves_leave_the_prior_as_it_is_when_readings_have_no_power():
    notebook, prior = notebook_of(PANEL, LINE), prior_for(64)
    task, atlas, size = notebook.task, notebook.atlas, 4000
    ue, bs = beams_of(Scanner(task, notebook).sweep(1)[0], task)
    gains = [np.repeat(gain, 4, axis=0) for gain in patterns_of([ue])] + patterns_of([bs])
    # A loud reading makes the lures and the energies far from uniform, as the moves must allow for.
    notebook.add(gains, np.array([[9.0, 1, 1, 1]]), np.ones(4))
    evidence = notebook.evidence()
    before, after = draw(prior, size, task.rng), Particles.empty(size)
    walker = Walker.for_readings(evidence.padded)
    walk(before, np.arange(size), after, walker, atlas, evidence, prior, 300, task.rng)

    assert np.mean(before.counts[:, 1] != after.counts[:, 1]) > 0.5
    before, after = summary(before), summary(after)
    errors = before.std(axis=1) * np.sqrt(2 / size)
    assert np.all(np.abs(after.mean(axis=1) - before.mean(axis=1)) < 4 * errors)


@pytest.mark.parametrize(
    ("amplitudes", "dark", "nats"),
    [
        ([9, 9, 9, 9], 0, 0),
        ([9, 9, 18, 18], 0, np.log(2)),
        ([9, 18, 27, 36], 0, np.log(4)),
        ([9, 18, 27, 36], 16, np.log(5)),
    ],
)
@pytest.mark.parametrize("chains", [1, 6])
def test_information_is_the_entropy_of_the_camps_told_apart(chains, amplitudes, dark, nats):
    forecast = Forecast.empty(chains, camps=5)
    forecast.camps[:64] = np.arange(64) % 4
    forecast.amplitudes[chains - 1, :64] = np.tile(amplitudes, 16)
    forecast.precisions[:] = forecast.weights[:] = 1
    forecast.tallies[0, 4] = dark
    assert information(forecast, 64) == pytest.approx(nats, abs=1e-3)


def test_the_first_slot_keeps_its_dips_off_the_horizon():
    notebook = notebook_of(Codebook.dft(AntennaArray(4, 4)), LINE)
    ue, _ = beams_of(Scanner(notebook.task, notebook).sweep(1)[0], notebook.task)
    along_z = patterns_of([ue])[0][0]
    assert along_z.min() < 0.5 < 0.9 < along_z[[-4, 0, 4]].min()


@pytest.mark.parametrize("most", [1, 6, 40])
def test_a_sweep_keeps_to_its_slots_and_lights_every_pair_of_directions(most):
    notebook = notebook_of(PANEL, LINE)
    slots = Scanner(notebook.task, notebook).sweep(most)
    lit = 0
    for slot in slots:
        ue, bs = (patterns_of([beams]) for beams in beams_of(slot, notebook.task))
        lit += np.multiply.outer(np.outer(*ue), bs[1].sum(axis=0))
    assert most / 2.1 < len(slots) <= most
    assert np.quantile(lit, 0.05) > 0.15 * lit.mean()
