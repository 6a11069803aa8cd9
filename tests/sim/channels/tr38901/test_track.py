"""A moving UE on UMa and UMi: TR 38.901's procedure A, and readings that have aged."""

from bisect import bisect_right

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import beamscout
from beamscout.sim.paths import direction
from beamscout.sim.setup import Setup

LIGHT = 299_792_458.0
IN_SIGHT = {"model": "umi", "distance_m": [15, 15], "sector_deg": 0}
HIDDEN = {"model": "uma", "distance_m": [100, 100], "indoor_share": 1}


def scenario(channel, heading_deg=None, **keys):
    return {
        "ue": {"antennas": 1},
        "bs": {"antennas": 16, "rf_chains": 1},
        "channel": channel,
        "link": {"tx_power_dbm": 100, "carrier_ghz": 30, "noise": "mean"},
        "motion": {"speed_mps": 10, "heading_deg": heading_deg},
        "timing": {"slot_us": 10, "block_slots": 10_000, "blocks": 40},
    } | keys


def link_of(channel, heading_deg=None, trial=0, **keys):
    return Setup.model_validate(scenario(channel, heading_deg, **keys)).draw_link(trial)


def at(link, time_s):
    return link.propagation.paths(bisect_right(link.propagation.jumps_s, time_s), time_s)


def test_a_track_starts_as_the_still_link_does_however_long_or_aged():
    still = at(link_of(HIDDEN, motion={}), 0.0)
    aged = link_of(HIDDEN | {"aging_ms": 300}, timing={"blocks": 3})
    assert at(link_of(HIDDEN), 0.0).gain == pytest.approx(still.gain, rel=1e-6, abs=0)
    assert at(link_of(HIDDEN), 0.2).gain == pytest.approx(at(aged, 0.2).gain, rel=1e-6, abs=0)


def test_the_direct_ray_follows_the_geometry():
    link = link_of(IN_SIGHT, 70)
    start, later = at(link, 0.0), at(link, 1.5)
    line = np.array([15, 0, -8.5]) + 15 * direction(70)
    longer_m = np.linalg.norm(line) - np.hypot(15, 8.5)
    assert later.bs_direction[0] == pytest.approx(line / np.linalg.norm(line))
    assert later.ue_direction[0] == pytest.approx(-later.bs_direction[0])
    assert later.delay_s[0] * LIGHT == pytest.approx(longer_m)
    turn = later.gain[0] / start.gain[0] * np.exp(2j * np.pi * longer_m * 30e9 / LIGHT)
    assert np.angle(turn) == pytest.approx(0, abs=1e-4)


def stepped(angles, range_m, side, velocity, duration_s, steps=100):
    """Equations 7.6-9 to 7.6-14, for a BS that stands still."""
    for _ in range(steps):
        aod, aoa, zod, zoa = angles
        arrival = Rotation.from_euler("YZ", [np.pi / 2 - zoa, -aoa])
        departure = Rotation.from_euler("ZY", [aod + np.pi, np.pi / 2 - zod])
        at_bs = departure.apply(arrival.apply(velocity) * [1, side, 1])
        rates = [
            at_bs @ direction(np.degrees(aod) + 90) / np.sin(zod),
            -velocity @ direction(np.degrees(aoa) + 90) / np.sin(zoa),
            at_bs @ direction(np.degrees(aod), np.degrees(zod) + 90),
            -velocity @ direction(np.degrees(aoa), np.degrees(zoa) + 90),
        ]
        angles = angles + np.array(rates) / range_m * duration_s / steps
        range_m -= velocity @ direction(*np.degrees([aoa, zoa])) * duration_s / steps
    return direction(*np.degrees(angles).reshape(2, 2))


def test_the_rays_move_as_the_reports_steps_move_them():
    link = link_of(HIDDEN, 40)
    track, start, later = link.propagation.inner, at(link, 0.0), at(link, 0.5)
    assert set(track._sides) == {-1, 1}
    for ray in range(0, len(start.gain), 53):
        x, y, z = np.array([start.bs_direction[ray], start.ue_direction[ray]]).T
        angles, side = np.r_[np.arctan2(y, x), np.arccos(z)], track._sides[ray // 20]
        expected = stepped(angles, track._range_m[ray], side, 10 * direction(40), 0.5)
        found = np.array([later.bs_direction[ray], later.ue_direction[ray]])
        # They move by up to 5 m in 100, and the two ways differ in the square of that.
        assert abs(found - expected).max() < 0.05**2 / 2
    assert np.linalg.norm(later.bs_direction - start.bs_direction, axis=1).mean() > 0.01


def test_an_update_neither_turns_a_rays_phase_nor_steps_its_power():
    link = link_of(HIDDEN)
    jump_s = link.propagation.jumps_s[37]
    change = at(link, jump_s + 1e-9).gain / at(link, jump_s - 1e-9).gain
    assert abs(np.angle(change)).max() < 1e-3
    assert np.ptp(20 * np.log10(abs(change))) < 0.1


def test_shadowing_decorrelates_over_the_tables_distance():
    """Across the line to a distant BS, the path loss is constant. Indoors the distance is 7 m."""
    setup = Setup.model_validate(scenario(HIDDEN | {"distance_m": [3000, 3000], "aging_ms": 700}))
    links = map(setup.draw_link, range(300))
    levels_db = np.array(
        [[20 * np.log10(np.linalg.norm(at(x, t).gain)) for t in (-0.7, 0.0, 0.7)] for x in links]
    )
    expected_db = 7 * (2 - 2 / np.e) ** 0.5
    assert np.diff(levels_db).std(axis=0) == pytest.approx([expected_db] * 2, rel=3.5 / 600**0.5)


def test_the_past_predicts_the_future_less_and_less():
    data = beamscout.dataset(scenario({"model": "umi"}, trials=30), every_block=True)
    gains_db = 10 * np.log10(data.snr.reshape(30, 40, 16))
    losses = gains_db.max(axis=2, keepdims=True) - gains_db

    def holding(later, best):
        return np.take_along_axis(later, best[..., None], 2).mean()

    best = losses.argmin(axis=2)
    soon, late = (holding(losses[:, blocks:], best[:, :-blocks]) for blocks in (1, 20))
    assert 2 * soon < late < holding(losses[1:], best[:-1])


def test_aged_readings_are_of_the_past_and_the_score_of_the_present():
    keys = scenario(HIDDEN | {"aging_ms": 200}, trials=1, agents=["exhaustive"])
    keys["timing"] = {"slot_us": 0.01, "block_slots": 10**7, "blocks": 12}
    keys["link"]["tx_power_dbm"] = 150
    snr = beamscout.dataset(keys, {"channel.aging_ms": 0}, every_block=True).snr[:, 0]
    trials = beamscout.run(keys, workers=1).trials
    assert trials.bs_beam[2:].tolist() == snr[:-2].argmax(axis=1).tolist()
    assert trials.best_bs_beam.tolist() == snr.argmax(axis=1).tolist()
    assert trials.bs_beam.tolist() != trials.best_bs_beam.tolist()


def test_an_alignment_that_outlasts_its_trial_meets_a_ue_that_is_still_moving():
    def scores(blocks):
        timing = {"slot_us": 10, "block_slots": 10_000, "feedback_slots": 95_000, "blocks": blocks}
        keys = scenario(IN_SIGHT, 90, timing=timing, trials=2, agents=["exhaustive"])
        rows = beamscout.run(keys, workers=1, report=False).trials
        return rows.groupby("trial")[["best_bs_beam", "loss_db"]].first().to_numpy()

    # In 0.95 s the UE crosses 32° of the BS's view, which is several beams.
    assert (scores(1)[:, 1] > 3).all()
    assert scores(1) == pytest.approx(scores(10))
