"""Beam squint, spherical wavefronts and oxygen, against literal sums and closed forms."""

import numpy as np
import pytest

import beamscout
from beamscout import Probe
from beamscout.core.errors import InputError
from beamscout.sim.antenna import steering
from beamscout.sim.links.band import Band
from beamscout.sim.links.blockage import Fades
from beamscout.sim.settings.sections import LinkSettings
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams

from .literal import (
    assert_same_gains,
    geometric_channels,
    mean_energy,
    plane_channels,
    read,
    responses,
)

HEADER = "gain_db,ue_azimuth_deg,bs_azimuth_deg"
WIDE = {"carrier_ghz": 40, "bandwidth_mhz": 2000, "subcarriers": 32}
ERRORS = {"phase_error_deg": 20, "gain_error_db": 1}
FACING = {"element": "tr38901", "bearing_deg": 170, "downtilt_deg": -5}


def scene(ue_m, *scatterers_m):
    return {"model": "geometric", "ue_positions_m": [ue_m], "scatterers_m": scatterers_m}


def case(ue, bs, channel, link=WIDE):
    ue, bs = (end if isinstance(end, dict) else {"antennas": end} for end in (ue, bs))
    return {"ue": ue, "bs": bs, "channel": channel, "link": link}


CASES = {
    "reference": case(128, 128, {"paths": 2}, {}),
    "1024 wide": case(4, 1024, {"paths": 3}),
    "many rays": case(8, 64, {"paths": 6, "rays": 10}),
    "many subcarriers": case(4, 64, {"paths": 30}, WIDE | {"subcarriers": 256}),
    "rays close in delay": case(32, 128, {"paths": 6, "rays": 10}, {}),
    "three subcarriers": case(16, 64, {"paths": 2}, WIDE | {"subcarriers": 3}),
    "planar cdl": case([2, 4], [8, 8], {"model": "cdl", "profile": "D"}),
    "errors": case({"antennas": 16, **ERRORS}, {"antennas": [4, 16], "phase_bits": 2}, {}),
    "errors at the ue": case({"antennas": 31, **ERRORS}, {"antennas": 9, "spacing": 2.0}, {}),
    "near, one antenna": case(1, 1024, scene([17, 10, 0], [6, -4, 1]), {"subcarriers": 16}),
    "near, two lines": case(96, 128, scene([4, 2, 0], [2, -1, 0.5]), {"subcarriers": 16}),
    "near, larger ue": case({"antennas": 64, **ERRORS}, 24, scene([1, -0.3, 0.1], [1, 1, 0])),
    "near, planar": case(
        {"antennas": [6, 8], **FACING},
        {"antennas": [12, 16], **FACING, "bearing_deg": 30, "spacing": 1.0},
        scene([0.8, 0.2, -0.1], [0.5, 0.6, 0.2]),
    ),
    "nearer than long": case(32, 64, scene([0.05, 0.02, 0.01])),
    "near, no squint": case(32, 64, scene([2, 1, 0], [1, -1, 0]), {"beam_squint": False}),
    "a bounce midway": case(32, 64, scene([2, 0, 0], [1, 0, 0])),
    "far": case(4, 8, scene([9000, 4000, 0], [3000, -900, 0])),
    "focused": case(4, {"antennas": 64, "codebook": {"ranges_m": [9, 1]}}, scene([1, 0.4, 0])),
}


def drawn(keys, **link):
    setup = Setup.model_validate(keys | {"link": keys["link"] | link})
    channels = geometric_channels if setup.channel.model == "geometric" else plane_channels
    return setup, setup.draw_link(2), channels


@pytest.mark.parametrize("keys", CASES.values(), ids=CASES)
def test_every_pair_has_the_energy_and_the_samples_of_the_literal_sum(keys):
    setup, link, channels = drawn(keys, snr_db=200, receiver="complex")
    weights = [end.codebook.weights for end in setup.ends]
    literal = responses(channels(setup, link), *weights)
    assert_same_gains(link.snr_matrix(0), mean_energy(literal))

    pairs = np.argsort(mean_energy(literal), axis=None)[-20:]
    ue, bs = np.unravel_index(pairs, literal.shape[:2])
    for beams in ((ue, bs[:, None]), (weights[0][ue], weights[1][bs, None])):
        samples = read(setup, link, Probe(*beams, samples=True))[:, 0]
        np.testing.assert_allclose(samples, literal[ue, bs], atol=1e-4 * abs(literal).max())
        assert_same_gains(read(setup, link, Probe(*beams))[:, 0], mean_energy(literal[ue, bs]))


@pytest.mark.parametrize(
    "name", ["many rays", "planar cdl", "errors", "near, larger ue", "near, planar"]
)
@pytest.mark.parametrize("shaped", [False, True])
@pytest.mark.parametrize("speed_mps", [0, 30])
def test_a_moving_or_blocked_link_reads_the_literal_sum_of_each_instant(name, shaped, speed_mps):
    motion = {"speed_mps": speed_mps, "rotation_deg_per_s": 2000}
    setup, link, channels = drawn(CASES[name] | {"motion": motion}, snr_db=150, noise="mean")
    faded = np.where(np.arange(link.clusters) % 2, 1.0, 0.1)
    link = link.blocked_by(Fades([np.ones(link.clusters), faded], [1005]))
    rng = np.random.default_rng(0)
    beams = [
        rng.integers(end.codebook.size, size=n) for end, n in zip(setup.ends, (1, 4), strict=True)
    ]
    f, w = (end.codebook.weights[each] for end, each in zip(setup.ends, beams, strict=True))
    if shaped:
        f, w = (each * 1j ** rng.integers(4, size=each.shape) for each in (f, w))
        beams = f, w
    rse = read(setup, link, Probe([beams[0][0]] * 60, [beams[1]] * 60), start=1000)
    clusters = link.propagation.paths(0, 0.0).clusters
    for slot, amplitudes in ((2, 1.0), (41, faded[clusters])):
        now = channels(setup, link, (1000 + slot) * setup.timing.slot_s, amplitudes)
        assert_same_gains(rse[slot], mean_energy(responses(now, f, w))[0])


@pytest.mark.parametrize("subcarriers", [16, 64, 1024])
@pytest.mark.parametrize("spread_s", [0, 2e-8, 2e-7, 1e-6, 1e-5])
def test_a_few_frequencies_give_the_mean_over_the_subcarriers(subcarriers, spread_s):
    whole = Band.of(LinkSettings(subcarriers=subcarriers), 28, reach=100)
    few, shares = whole.sampled(whole.samples_needed(spread_s))
    # Two paths' cross term turns with the difference of their delays, and of the elements' too.
    lags_s = np.linspace(0, spread_s + 2 * whole.reach / whole.carrier_hz, 200)
    exact, sampled = (np.exp(np.outer(lags_s, band.phase_slopes)) for band in (whole, few))
    np.testing.assert_allclose(sampled @ shares, exact.mean(axis=1), atol=1e-5)
    assert len(shares) < subcarriers or spread_s > 1e-7


@pytest.mark.parametrize("name", ["many rays", "rays close in delay", "near, larger ue"])
def test_tables_that_are_too_large_to_keep_change_nothing(name, monkeypatch):
    def results():
        setup, link, _ = drawn(CASES[name], snr_db=200, receiver="complex")
        return link.snr_matrix(0), read(setup, link, Probe([1, 2], [[3, 4], [5, 6]], samples=True))

    expected = results()
    monkeypatch.setattr(steering, "HELD_ENTRIES", 1)
    for found, kept in zip(results(), expected, strict=True):
        np.testing.assert_allclose(found, kept, atol=1e-4 * abs(kept).max())


def best_db(ue, bs, channel, link):
    setup = Setup.model_validate(case(ue, bs, channel, link))
    return 10 * np.log10(setup.draw_link(0).snr_matrix(0).max())


@pytest.mark.parametrize(("beam_squint", "gain_db"), [(True, 20.3), (False, 24.1)])
def test_squint_costs_256_elements_4_db_over_2_ghz(path_table, beam_squint, gain_db):
    link = {"carrier_ghz": 60, "bandwidth_mhz": 2000, "beam_squint": beam_squint}
    assert best_db(1, 256, path_table(HEADER, [0, 0, 30]), link) == pytest.approx(gain_db, abs=0.05)


@pytest.mark.parametrize(("wavefront", "gain_db"), [("spherical", 10.2), ("plane", 30.1)])
@pytest.mark.parametrize("from_table", [False, True])
def test_1024_elements_lose_20_db_at_20_m(path_table, from_table, wavefront, gain_db):
    table = path_table(f"{HEADER},bs_range_m", [0, 180, 0, 20])
    channel = (table if from_table else scene([20, 0, 0])) | {"wavefront": wavefront}
    assert best_db(1, 1024, channel, {}) == pytest.approx(gain_db, abs=0.05)


def test_a_beam_focused_on_the_ue_has_the_whole_gain():
    bs = {"antennas": 1024, "codebook": {"azimuths_deg": [-10, 0], "ranges_m": [40, 20]}}
    snr = Setup.model_validate(case(1, bs, scene([20, 0, 0]), {})).draw_link(0).snr_matrix(0)
    assert (snr.argmax(), snr.max()) == (3, pytest.approx(1024, rel=0.01))


def test_a_table_of_a_scenes_paths_gives_that_scenes_channel(path_table):
    _, link, _ = drawn(CASES["near, larger ue"])
    paths = link.propagation.paths(0, 0.0)
    columns = [20 * np.log10(abs(paths.gain)), np.angle(paths.gain, deg=True), paths.delay_s * 1e9]
    for x, y, z in (paths.ue_direction.T, paths.bs_direction.T):
        columns += [np.degrees(np.arctan2(y, x)), np.degrees(np.arccos(z))]
    table = path_table(
        "gain_db,phase_deg,delay_ns,ue_azimuth_deg,ue_zenith_deg,bs_azimuth_deg,bs_zenith_deg,"
        "ue_range_m,bs_range_m",
        *np.transpose([*columns, paths.ue_range_m, paths.bs_range_m]),
    )
    played = drawn(CASES["near, larger ue"] | {"channel": table | {"check_values": False}})[1]
    assert_same_gains(played.snr_matrix(0), link.snr_matrix(0))


def test_a_path_whose_range_is_left_empty_is_a_plane_wave(path_table):
    table = path_table(f"{HEADER},bs_range_m", [0, 0, 0, ""], [-45, 0, 40, 5])
    assert best_db(1, 256, table, {}) == pytest.approx(10 * np.log10(256), abs=0.001)


def test_a_misspelt_range_is_refused_and_other_columns_are_ignored(path_table):
    others = path_table(f"{HEADER},range_m,gain_tx_db,bs_angle_m", [0, 0, 0, 1, 3, 2])
    assert best_db(1, 256, others, {}) == pytest.approx(10 * np.log10(256))
    with pytest.raises(InputError, match="did you mean 'bs_range_m'"):
        best_db(1, 8, path_table(f"{HEADER},bs_range", [0, 0, 0, 5]), {})


@pytest.mark.parametrize("range_m", [0, -1])
def test_a_range_must_be_above_zero(path_table, range_m):
    with pytest.raises(InputError, match=r"csv.*2.*bs_range_m must be above 0"):
        best_db(1, 8, path_table(f"{HEADER},bs_range_m", [0, 0, 0, range_m]), {})


@pytest.mark.parametrize(("carrier_ghz", "loss_db"), [(28, 0), (60, 7.5), (63.5, 4.325), (70, 0)])
def test_oxygen_takes_the_tables_loss_from_half_a_kilometre(carrier_ghz, loss_db):
    link = {"carrier_ghz": carrier_ghz, "subcarriers": 1, "tx_power_dbm": 0}
    dry = best_db(1, 1, scene([500, 0, 0]) | {"oxygen_absorption": False}, link)
    assert dry - best_db(1, 1, scene([500, 0, 0]), link) == pytest.approx(loss_db, abs=1e-9)


def test_oxygen_slopes_across_a_wide_band():
    link = {"carrier_ghz": 63, "bandwidth_mhz": 4000, "subcarriers": 4}
    setup, link, _ = drawn(case(1, 1, scene([1000, 0, 0]), link), snr_db=200, receiver="complex")
    samples = read(setup, link, Probe([0], [[0]], samples=True))[0, 0]
    losses_db = 10.5 + 200 - 20 * np.log10(abs(samples))
    np.testing.assert_allclose(losses_db, [14.6, 14.3, 10.5, 6.8], atol=1e-6)


def test_an_agent_is_told_the_carrier_and_the_band():
    task = Setup.model_validate({"link": WIDE | {"subcarriers": 2}}).task(Streams(0, 0))
    assert (task.carrier_ghz, task.bandwidth_mhz, *task.frequency_scales) == (40, 2000, 0.975, 1)


def study(**keys):
    small = {"ue": {"antennas": 2}, "bs": {"antennas": 64}, "agents": ["exhaustive"], "trials": 1}
    return beamscout.run(small | keys, workers=1).trials


def test_the_carrier_may_be_swept_only_where_it_matters():
    sweep = {"link.carrier_ghz": [5, 60]}
    assert study(sweep=sweep).best_snr_db.nunique() == 2
    with pytest.raises(InputError, match="no beam squints"):
        study(sweep=sweep, link={"beam_squint": False})
    with pytest.raises(InputError, match="no path's range is known"):
        study(sweep={"channel.wavefront": ["plane", "spherical"]})


def test_each_carrier_of_a_sweep_focuses_its_own_beams():
    bs = {"antennas": 64, "codebook": {"ranges_m": [3]}}
    trials = study(
        ue={"antennas": 1}, bs=bs, channel=scene([3, 0, 0]), sweep={"link.carrier_ghz": [14, 60]}
    )
    np.testing.assert_allclose(trials.best_snr_db, 10 * np.log10(64), atol=0.05)


def test_a_band_that_reaches_below_zero_is_refused():
    with pytest.raises(InputError, match="below 0 Hz"):
        study(link={"carrier_ghz": 1, "bandwidth_mhz": 2000})


def test_scout_refuses_focused_beams_rather_than_misjudge_them():
    with pytest.raises(InputError, match="models plane waves"):
        study(agents=["scout"], bs={"codebook": {"ranges_m": [3, 9]}, "phase_bits": 3})
