import numpy as np
import pytest
from scipy import stats

from beamscout.agents.learners.mlp.agent import MLP
from beamscout.agents.learners.trained.fitted_paths import FittedPaths
from beamscout.agents.learners.trained.probing_beams import ProbingBeams
from beamscout.core.dataset import Dataset
from beamscout.core.protocol import Probe
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.trial import simulate

HARDWARE = {
    "one end": {"ue": {"antennas": 1}, "bs": {"antennas": 32, "rf_chains": 1}},
    "both ends": {"ue": {"antennas": 8}, "bs": {"antennas": 16, "rf_chains": 3, "spacing": 0.6}},
    "panels": {
        "ue": {"antennas": [3, 4], "phase_bits": 3},
        "bs": {"antennas": [4, 4], "rf_chains": 2, "phase_bits": 2},
    },
}


def learner(**options):
    return MLP(trained=True, sounding="learned", **options)


def receiver(setup):
    return Receiver(setup.link, setup.ends[1].codebook, Streams(0, 0))


def site_of(setup, sweeps):
    """Noisy sweeps of trials 1,000 onwards."""
    snr = np.array([setup.draw_links(1000 + trial)[0].snr_matrix(0) for trial in range(sweeps)])
    rse = receiver(setup).energies(snr)
    return Dataset(rse, np.arange(sweeps), None, setup.task(Streams(0, 0)))


def random_beams(task, slots, repeats=1):
    shapes = (slots, task.ue.array.elements), (slots, task.chains, task.bs.array.elements)
    return ProbingBeams(task, *(task.rng.uniform(0, 7, shape) for shape in shapes), repeats)


def simulated_and_modelled(setup, sweeps, paths):
    """The SNRs of random beams in the simulator, and on the paths fitted to its sweeps."""
    site = site_of(setup, sweeps)
    task, beams = site.task, random_beams(site.task, 6)
    links = FittedPaths.fitted(site.rse, 1.0, task.ue.codebook, task.bs.codebook, paths)
    burst = Burst.checked(Probe(*beams.made()), task, 0)
    read = [setup.draw_links(1000 + t)[0].read(burst, 0, receiver(setup)) for t in range(sweeps)]
    return np.array(read) - 1, beams.snr(links).detach().numpy()


@pytest.mark.parametrize("hardware", HARDWARE.values(), ids=HARDWARE)
def test_the_model_is_the_simulator_for_paths_on_its_grid(hardware, path_table):
    def angles(array, y, z):
        """Azimuth and zenith of a direction that lies `y` and `z` beamwidths from a DFT beam."""
        y, z = (
            (n // 2 + offset) / (n * array.spacing) - 1 if n > 1 else 0
            for n, offset in ((array.columns, y), (array.rows, z))
        )
        return np.degrees([np.arcsin(y / np.sqrt(1 - z**2)), np.arccos(z)])

    ue, bs = (end.array for end in Setup.model_validate(hardware).ends)
    channel = path_table(
        "link,gain_db,phase_deg,delay_ns,ue_azimuth_deg,ue_zenith_deg,bs_azimuth_deg,bs_zenith_deg",
        (0, 0, 0, 0, *angles(ue, 0.25, 0.25), *angles(bs, -1.25, -0.75)),
    )
    scenario = {"channel": channel, "link": {"noise": "mean"}, "budget": {"slots": 6}}
    simulated, modelled = simulated_and_modelled(Setup.model_validate(hardware | scenario), 1, 1)
    np.testing.assert_allclose(modelled, simulated, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("hardware", ["one end", "both ends"])
def test_fitted_paths_predict_unswept_beams_on_drawn_channels(hardware):
    scenario = HARDWARE[hardware] | {"link": {"snr_db": 20}, "budget": {"slots": 6}}
    simulated, modelled = simulated_and_modelled(Setup.model_validate(scenario), 40, 4)
    errors = np.sum((modelled - simulated) ** 2, (1, 2)) / np.sum(simulated**2, (1, 2))
    assert np.median(errors) < 0.03


@pytest.mark.parametrize(("subcarriers", "repeats"), [(1, 1), (64, 1), (2, 3)])
def test_readings_follow_the_noncentral_chi_square_law(subcarriers, repeats):
    scenario = HARDWARE["one end"] | {"link": {"subcarriers": subcarriers}}
    site = site_of(Setup.model_validate(scenario), 1)
    task, beams = site.task, random_beams(site.task, 1, repeats)
    link = FittedPaths.fitted(site.rse, 1.0, task.ue.codebook, task.bs.codebook, 2)
    readings = beams.read(link.varied(np.zeros(4000, int), 0, 0, task.rng), task.rng)
    degrees = 2 * subcarriers * repeats
    law = stats.ncx2(degrees, degrees * beams.snr(link).item(), scale=1 / degrees)
    assert stats.kstest(readings.detach().ravel(), law.cdf).pvalue > 0.001


def test_learnt_beams_beat_as_many_codebook_beams():
    link = {"channel": {"paths": 1}, "link": {"snr_db": 10}, "budget": {"slots": 5}}
    setup = Setup.model_validate(HARDWARE["one end"] | link)
    site, hit_rates = site_of(setup, 150), []
    for agent in (
        learner(steps=300, batch_size=48),
        MLP(trained=True, sounding="spread", steps=200),
    ):
        agent.fit(site)
        rows = [simulate(setup, lambda agent=agent: agent, trial)[0] for trial in range(60)]
        assert {(row["pilot_slots"], row["rounds"]) for row in rows} == {(5, 1)}
        hit_rates.append(np.mean([row["loss_db"] <= 1 for row in rows]))
    assert hit_rates[0] > max(0.8, hit_rates[1] + 0.1)


@pytest.mark.parametrize("hardware", HARDWARE.values(), ids=HARDWARE)
@pytest.mark.parametrize(("slots", "rounds"), [(1, 0), (7, 2), (10_000, 0)])
def test_the_hardware_makes_exactly_the_learnt_beams(hardware, slots, rounds):
    setup = Setup.model_validate(hardware | {"budget": {"slots": slots}})
    site, agent = site_of(setup, 2), learner(steps=3, batch_size=4, verify_rounds=rounds)
    agent.fit(site)
    probe = next(agent.align(site.task))
    burst = Burst.checked(probe, site.task, 0)
    np.testing.assert_allclose(burst.ue, probe.ue, atol=1e-12)
    np.testing.assert_allclose(burst.bs, probe.bs, atol=1e-12)
    (row,) = simulate(setup, lambda: agent, 0)
    assert (row["pilot_slots"], row["rounds"]) == (min(slots, setup.exhaustive_slots), 1 + rounds)


def test_a_large_budget_repeats_a_bounded_probe():
    setup = Setup.model_validate({"ue": {"antennas": 32}, "budget": {"slots": 200}})
    agent = learner(steps=1, batch_size=2)
    agent.fit(site_of(setup, 1))
    assert agent.model["bs"].shape[:2] == (50, 4)
    assert simulate(setup, lambda: agent, 0)[0]["pilot_slots"] == 200


def test_scans_and_huge_arrays_are_refused(street):
    assert "codebook beams only" in learner().refusal(street(1, 4).task)
    huge = Setup.model_validate({"ue": {"antennas": 1}, "bs": {"antennas": 2048}})
    assert "up to 1024 elements" in learner().refusal(huge.task(Streams(0, 0)))
