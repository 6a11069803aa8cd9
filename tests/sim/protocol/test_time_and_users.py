import numpy as np
import pandas as pd
import pytest
import simpy
from scipy import special, stats

import beamscout
from beamscout.agents.baselines.exhaustive import Exhaustive
from beamscout.sim.links.blockage import start_blockage
from beamscout.sim.settings.sections import BlockageSettings
from beamscout.sim.setup import Setup
from beamscout.sim.trial import simulate

SMALL = {"ue": {"antennas": 4}, "bs": {"antennas": 16}, "budget": {"overhead": 1}}
TIMED = "time_s,gain_db,ue_azimuth_deg,bs_azimuth_deg"


def rows(trial=0, **keys):
    table = pd.DataFrame(simulate(Setup.model_validate({**SMALL, **keys}), Exhaustive, trial))
    return table.drop(columns="agent_ms")


def test_zero_speed_and_one_user_reproduce_the_static_rows_exactly():
    still = {"motion": {"speed_mps": 0, "heading_deg": 30}, "blockage": {"depth_db": 9}, "users": 1}
    pd.testing.assert_frame_equal(rows(**still), rows(), check_exact=True)
    pd.testing.assert_frame_equal(rows(timing={"blocks": 3})[:1], rows(), check_exact=True)


def test_doppler_correlation_is_a_bessel_function():
    setup = Setup.model_validate({**SMALL, "motion": {"speed_mps": 10}, "channel": {"paths": 8}})
    lags_s, doppler_hz = np.linspace(0, 2e-3, 9), 10 * 28e9 / 299_792_458
    gains = [setup.draw_links(trial)[0].propagation.paths(0, lags_s).gain for trial in range(1500)]
    correlation = np.mean([gain @ gain[0].conj() for gain in gains], axis=0)
    np.testing.assert_allclose(correlation, special.j0(2 * np.pi * doppler_hz * lags_s), atol=0.04)


def test_moving_towards_a_path_raises_its_frequency(path_table):
    channel = path_table(TIMED, [0, 0, 40, 0])
    keys = {"channel": channel, "motion": {"speed_mps": 3, "heading_deg": 40}}
    gain = Setup.model_validate(keys).draw_links(0)[0].propagation.paths(0, 1e-4).gain
    assert np.angle(gain[0]) / (2 * np.pi * 1e-4) == pytest.approx(3 * 28e9 / 299_792_458)


def test_a_turning_ue_sees_the_path_turn_the_other_way(path_table):
    timing = {"blocks": 2, "block_slots": 10_000, "slot_us": 100}
    table = rows(
        channel=path_table(TIMED, [0, 0, 0, 0]), motion={"rotation_deg_per_s": 30}, timing=timing
    )
    assert table["ue_beam"].tolist() == [2, 1]


@pytest.mark.parametrize("speed_mps", [0.05, 1, 30])
def test_a_blocks_rate_is_the_mean_over_its_data_slots(speed_mps):
    keys = {
        "motion": {"speed_mps": speed_mps},
        "link": {"subcarriers": 1},
        "channel": {"paths": 12},
    }
    [row] = rows(**keys, timing={"block_slots": 2016}).itertuples()
    [link] = Setup.model_validate({**SMALL, **keys}).draw_links(0)
    snr = [link.snr_matrix(slot)[row.ue_beam, row.bs_beam] for slot in range(16, 2016)]
    assert row.effective_rate == pytest.approx(np.log2(1 + np.array(snr)).sum() / 2016, rel=0.005)
    assert row.beam_snr_db == pytest.approx(10 * np.log10(snr[0]))


def test_blockage_matches_its_markov_chain():
    env, settings = (
        simpy.Environment(),
        BlockageSettings(rate_per_s=2, duration_ms=100, depth_db=20),
    )
    fades = start_blockage(env, settings, 3, 1e-5, np.random.default_rng(0))
    env.run(until=10**8)
    lengths_s = np.array([slots for _, _, slots in fades.spells(10**8)]) * 1e-5
    assert lengths_s.sum() / 3000 == pytest.approx(0.2 / 1.2, rel=0.05)
    assert len(lengths_s) / 3000 == pytest.approx(2 / 1.2, rel=0.05)
    assert stats.kstest(lengths_s, stats.expon(scale=0.1).cdf).pvalue > 1e-3
    assert set(np.unique(fades.amplitudes)) == {0.1, 1.0}


def test_a_blocked_path_loses_its_depth(path_table):
    blockage = {"rate_per_s": 5, "duration_ms": 200, "depth_db": 13}
    table = rows(channel=path_table(TIMED, [0, 0, 0, 0]), blockage=blockage, timing={"blocks": 60})
    assert set((table["best_snr_db"] - 10 * np.log10(64)).round(6)) == {0, -13}


def test_a_slow_sweep_reads_a_channel_that_moved_under_it(path_table):
    """The path leaves UE beam 3 for beam 1 after beam 1 was swept, and before beam 3 is."""
    channel = path_table(
        TIMED, [0, 0, 30, 0], [0, -20, 0, 30], [0.009, 0, -30, 0], [0.009, -20, 0, 30]
    )
    [row] = rows(
        channel=channel, timing={"slot_us": 1000}, link={"snr_db": 20, "beam_squint": False}
    ).itertuples()
    assert (row.ue_beam, row.best_ue_beam, row.loss_db) == (2, 1, pytest.approx(20))


def test_an_alignment_that_outlasts_its_block_delivers_nothing_until_it_ends():
    table = rows(timing={"blocks": 4, "block_slots": 10})
    full = np.log2(1 + 10 ** (table["beam_snr_db"] / 10))
    np.testing.assert_allclose(table["effective_rate"] / full, [0, 0.4, 0, 0.4])
    assert table["slots"].tolist() == [16, 0, 16, 0]


def test_two_users_on_one_bearing_get_one_pair_6_db_apart():
    channel = {"model": "geometric", "ue_positions_m": [[8, 6, 0], [16, 12, 0]]}
    near, far = rows(channel=channel, users=2, link={"tx_power_dbm": 20}).itertuples()
    assert (near.ue_beam, near.bs_beam) == (far.ue_beam, far.bs_beam) == (1, 13)
    assert near.beam_snr_db - far.beam_snr_db == pytest.approx(6.02, abs=0.001)


def test_a_geometric_path_has_free_space_loss():
    ends = {"ue": {"antennas": 1}, "bs": {"antennas": 1}}
    table = rows(**ends, channel="geometric", link={"tx_power_dbm": 0})
    assert table["best_snr_db"][0] == pytest.approx(87 - 32.448 - 20 * np.log10(28 * 20), abs=0.001)


def test_a_user_crossing_the_sector_has_a_steadily_moving_beam():
    channel = {"model": "geometric", "ue_positions_m": [[10, -10, 0]]}
    walk = {"motion": {"speed_mps": 5}, "timing": {"blocks": 40}, "link": {"noise": "mean"}}
    beams = rows(channel=channel, **walk)["bs_beam"]
    # The beam is 8·(1 + sin azimuth), which is 2.34 at y = −10 m and 13.51 at y = 9.5 m.
    assert (beams.iloc[0], beams.iloc[-1]) == (2, 14)
    assert set(np.diff(beams)) == {0, 1}


def test_users_queue_for_pilots_and_share_the_rest():
    table = rows(users=3, timing={"block_slots": 108})
    assert table["wait_slots"].tolist() == [0, 16, 32]
    np.testing.assert_allclose(
        table["effective_rate"], np.log2(1 + 10 ** (table["beam_snr_db"] / 10)) * 20 / 108
    )
    assert table["beam_snr_db"][0] == rows()["beam_snr_db"][0]
    assert rows(users=2, timing={"turn_slots": 4})["wait_slots"].tolist() == [12, 16]


def test_the_summary_over_time_and_users_follows_from_the_rows():
    keys = {"blockage": {"rate_per_s": 20, "duration_ms": 30}, "link": {"snr_db": -10}, "users": 2}
    timing = {"blocks": 20, "block_slots": 1000, "slot_us": 10}
    study = beamscout.run(
        {**SMALL, **keys, "timing": timing, "trials": 3, "agents": ["exhaustive"]}
    )
    [line], links = study.summary.itertuples(), study.trials.groupby(["trial", "user"])
    switches = [
        (link[["ue_beam", "bs_beam"]].diff()[1:] != 0).any(axis=1).sum() for _, link in links
    ]
    spells = [
        len(s)
        for _, link in links
        for s in "".join("x" if x > 1 else " " for x in link.loss_db).split()
    ]
    rates = links["effective_rate"].mean().unstack()
    assert line.switches == pytest.approx(np.mean(switches))
    assert line.recovery_ms == pytest.approx(10 * np.mean(spells))
    assert line.outage_share == pytest.approx((study.trials["beam_snr_db"] < 0).mean())
    assert line.sum_rate == pytest.approx(rates.sum(axis=1).mean())
    assert line.fairness == pytest.approx(
        (rates.sum(axis=1) ** 2 / (2 * (rates**2).sum(axis=1))).mean()
    )
