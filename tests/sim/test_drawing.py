"""Work that trials share must leave each with the numbers that it has alone."""

import numpy as np
import pytest

from beamscout import Paths, Probe
from beamscout.core.errors import ProtocolError
from beamscout.sim.channels.users import UsersChannel
from beamscout.sim.drawing import drawn_ahead
from beamscout.sim.links import path_link
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams

SETUPS = {
    "reference": {},
    "one path, no squint": {"channel": {"paths": 1}, "link": {"beam_squint": False}},
    "panels": {"ue": {"antennas": [2, 3], "bearing_deg": 40}, "bs": {"antennas": [4, 5]}},
    "one antenna": {"ue": {"antennas": 1}, "bs": {"antennas": 7, "element": "tr38901"}},
    "few subcarriers": {"link": {"subcarriers": 3, "bandwidth_mhz": 2000}, "channel": {"paths": 5}},
    "errors": {"ue": {"antennas": 4, "phase_error_deg": 9}, "bs": {"antennas": 4}},
}


@pytest.mark.parametrize("keys", SETUPS.values(), ids=SETUPS)
def test_a_link_has_the_same_snrs_to_the_last_bit_alone_and_among_others(keys):
    setup = Setup.model_validate(keys)
    together = [setup.draw_link(trial) for trial in range(7)]
    path_link.PathLink.prepare(together)
    for trial, ([link], _) in enumerate(drawn_ahead(setup, range(7), users=1)):
        alone = setup.draw_link(trial).snr_matrix(0)
        np.testing.assert_array_equal(link.snr_matrix(0), alone)
        np.testing.assert_array_equal(together[trial].snr_matrix(0), alone)


def test_a_scenes_waves_are_not_reused_where_its_direct_path_comes_and_goes():
    class Flickering:
        def paths(self, rng):
            ranges = {"ue_range_m": [2, 3], "bs_range_m": [2, 4]}
            gain = [rng.integers(2), rng.normal()]
            return Paths.from_angles(gain, ue_azimuth_deg=[180, 30], **ranges)

    channel = UsersChannel(model="Flickering").made_by(Flickering, {})
    setup = Setup.model_validate(
        {"ue": {"antennas": 32}, "bs": {"antennas": 32}, "channel": channel}
    )
    in_turn = [setup.draw_link(trial).snr_matrix(0) for trial in range(8)]
    for trial, snr in enumerate(in_turn):
        path_link._latest_scene.clear()
        np.testing.assert_array_equal(setup.draw_link(trial).snr_matrix(0), snr)


def test_a_probe_that_is_like_the_last_is_still_checked_against_its_own_task():
    large, small = (
        Setup.model_validate({"bs": {"antennas": size}}).task(Streams(0, 0)) for size in (8, 4)
    )
    probe = Probe(np.array([0, 1]), beams := np.array([[2], [7]]))
    first = Burst.checked(probe, large, 0)
    with pytest.raises(ProtocolError, match="BS beam 7"):
        Burst.checked(probe, small, 0)
    with pytest.raises(ProtocolError, match="past the budget"):
        Burst.checked(probe, large, large.budget)
    beams[1] = 3
    assert (first.bs[1, 0], Burst.checked(probe, large, 0).bs[1, 0]) == (7, 3)
