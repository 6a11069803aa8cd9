"""The compiled sums over clusters of rays, against literal sums and the general link."""

from dataclasses import fields

import numpy as np
import pytest

from beamscout import Probe
from beamscout.sim.links.blockage import Fades
from beamscout.sim.links.path_link import PathLink
from beamscout.sim.setup import Setup

from .literal import assert_same_gains, mean_energy, plane_channels, read, responses

PANEL = {"antennas": [3, 4], "element": "tr38901", "bearing_deg": 20, "downtilt_deg": 10}
CASES = {
    "one antenna": {"ue": {"antennas": 1}},
    "errors and rounding": {"bs": PANEL | {"phase_error_deg": 20, "phase_bits": 2}},
    "large arrays": {"ue": {"antennas": 18}, "bs": {"antennas": 20}},
    "no squint": {"link": {"beam_squint": False}},
    "a wide band": {"link": {"bandwidth_mhz": 8000, "subcarriers": 3}},
    "many subcarriers": {"link": {"subcarriers": 700}, "bs": {"antennas": 3}},
}


def setup_of(link=(), **keys):
    ends = {"ue": {"antennas": [2, 2], "spacing": [0.7, 0.4]}, "bs": PANEL}
    link = {"snr_db": 100, "noise": "mean", "subcarriers": 16} | dict(link)
    return Setup.model_validate(ends | {"channel": "uma", "link": link} | keys)


def general(link):
    given = [item.name for item in fields(PathLink) if item.init]
    return PathLink(**{name: getattr(link, name) for name in given})


@pytest.mark.parametrize("keys", CASES.values(), ids=CASES)
def test_every_pair_and_any_beam_has_the_literal_gain(keys):
    setup, rng = setup_of(**keys), np.random.default_rng(0)
    link = setup.draw_link(1)
    channels = list(plane_channels(setup, link))
    literal = mean_energy(responses(channels, *(end.codebook.weights for end in setup.ends)))
    assert_same_gains(link.snr_matrix(0), literal, 1e-3)
    sizes = [end.array.elements for end in setup.ends]
    ue, bs = (1j ** rng.integers(4, size=(2, size)) / size**0.5 for size in sizes)
    shaped = mean_energy(responses(channels, ue, bs)).diagonal()
    assert_same_gains(read(setup, link, Probe(ue, bs[:, None]))[:, 0], shaped, 1e-3)


@pytest.mark.parametrize(
    "keys",
    [
        {"motion": {"speed_mps": 100}},
        {"motion": {"rotation_deg_per_s": 5000}},
        {"ue": {"antennas": 2, "panels": 2, "polarization": "dual", "orientation": "random"}},
        {"link": {"carrier_ghz": 58, "bandwidth_mhz": 2000}},
        {"link": {"snr_db": None, "tx_power_dbm": 200}},
    ],
    ids=["moving", "turning", "handset", "oxygen", "high power"],
)
def test_it_reads_as_the_general_link_does(keys):
    setup, rng = setup_of(**keys), np.random.default_rng(1)
    clear = setup.draw_link(2)
    blocked = clear.blocked_by(Fades(list(rng.uniform(0.1, 1, (2, clear.clusters))), [60]))
    probe = Probe(rng.integers(4, size=30), rng.integers(12, size=(30, 2)))
    for link in (clear, blocked):
        assert_same_gains(read(setup, link, probe, 45), read(setup, general(link), probe, 45), 1e-3)
        assert_same_gains(link.snr_matrix(700), general(link).snr_matrix(700), 1e-3)


def test_few_instants_leave_the_rates_unbiased():
    setup = setup_of(ue={"antennas": 1}, motion={"speed_mps": 5}, timing={"block_slots": 800})
    errors = []
    for link in map(setup.draw_link, range(20)):
        rates = np.log2([1 + link.snr_matrix(slot)[0] for slot in range(105, 800, 10)])
        found = link.mean_rate(0, 5, 100, 800), link.genie_rate(100, 800)
        errors.append(np.subtract(found, [rates[:, 5].mean(), rates.max(axis=1).mean()]))
    assert (abs(np.mean(errors, axis=0)) < 4 * np.std(errors, axis=0) / 20**0.5).all()
