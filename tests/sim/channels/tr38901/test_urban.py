"""UMa and UMi against Sionna's gains, the report's tables and closed forms."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import beamscout
from beamscout import InputError
from beamscout.sim.channels.registry import channel_from
from beamscout.sim.channels.tr38901.cells import Macrocell, Span, StreetCanyon
from beamscout.sim.channels.tr38901.clusters import draw_clusters
from beamscout.sim.channels.tr38901.large_scale import State
from beamscout.sim.setup import Setup

with (Path(__file__).parents[3] / "data" / "urban_sionna_quantiles.csv").open() as file:
    SIONNA = list(csv.DictReader(file))
SMALL = {"ue": {"antennas": 1}, "bs": {"antennas": 4}}


def drops(count, carrier_ghz=30.0, **keys):
    model, rng = channel_from(keys), np.random.default_rng(4)
    return [model.drop(rng, carrier_ghz) for _ in range(count)]


def paths_of(trial, link=None, **keys):
    setup = Setup.model_validate(SMALL | {"link": link or {"tx_power_dbm": 30}} | keys)
    return setup.draw_link(trial).propagation.paths(0, 0.0)


@pytest.mark.parametrize("row", SIONNA, ids=lambda row: row["case"])
def test_the_beams_gains_are_distributed_as_sionnas(row):
    keys, links = json.loads(row["scenario"]), 500
    snr = beamscout.dataset(keys | {"trials": links}).snr.reshape(links, -1)
    gains_db = 10 * np.log10(snr / Setup.model_validate(keys).link.power)
    best = gains_db.max(axis=1)
    for name, values in (("best", best), ("lead", best - np.median(gains_db, axis=1))):
        for percent in (5, 25, 50, 75, 95):
            below = int((values < float(row[f"{name}_p{percent}_db"])).sum())
            # With 50 such tests, chance fails one of them once in 200 seeds.
            assert stats.binomtest(below, links, percent / 100).pvalue > 1e-4, (name, percent)


# Table 7.5-6 at 30 GHz, in the order SF, K, DS, ASD, ASA, ZSD and ZSA. ZSD is that at 60 m.
COLUMNS = {
    ("uma", State.IN_SIGHT): (
        [0, 9, -7.184, 0.92, 1.76, 0.624, 0.96],
        [4, 3.5, 0.608, 0.31, 0.19, 0.4, 0.15],
        {"SF ZSA": -0.8, "DS ASA": 0.8, "K DS": -0.4, "ASD ZSD": 0.5, "SF K": 0, "SF ASD": -0.5},
    ),
    ("uma", State.HIDDEN): (
        [0, 0, -6.668, 1.09, 1.671, 0.774, 1.023],
        [6, 0, 0.39, 0.44, 0.126, 0.49, 0.17],
        {"SF ASD": -0.6, "DS ASA": 0.6, "DS ZSD": -0.5, "ASD ZSD": 0.5, "SF ASA": 0},
    ),
    ("umi", State.IN_SIGHT): (
        [0, 9, -7.548, 1.135, 1.556, 0.027, 0.646],
        [4, 5, 0.39, 0.409, 0.291, 0.35, 0.245],
        {"SF K": 0.5, "K DS": -0.7, "DS ASA": 0.8, "ASD ZSA": 0.3, "SF ZSA": 0},
    ),
    ("umi", State.HIDDEN): (
        [0, 0, -7.198, 1.182, 1.656, 0.014, 0.875],
        [7.82, 0, 0.503, 0.479, 0.345, 0.35, 0.275],
        {"SF DS": -0.7, "DS ASA": 0.4, "DS ZSD": -0.5, "ASD ZSA": 0.5, "DS ASD": 0},
    ),
    ("umi", State.INDOORS): (
        [0, 0, -6.62, 1.25, 1.76, 0.02, 1.01],
        [7, 0, 0.32, 0.42, 0.16, 0.35, 0.43],
        {"SF DS": -0.5, "DS ZSD": -0.6, "ASA ZSA": 0.5, "ZSD ZSA": 0.5, "SF ASD": 0.2},
    ),
}


def in_state(model, state, count):
    indoors = {"indoor_share": float(state is State.INDOORS), "ue_height_m": 1.5}
    found = drops(count, model=model, distance_m=[60, 60], **indoors)
    return [drop for drop in found if drop.state is state]


@pytest.mark.parametrize(("model", "state"), COLUMNS)
def test_the_spreads_and_their_correlations_are_the_tables(model, state):
    means, deviations, correlations = COLUMNS[model, state]
    drawn = [drop.large_scale for drop in in_state(model, state, 4000)]
    values = np.array([[*x[:2], *np.log10([x.delay_spread_s, *x.spreads_deg])] for x in drawn])
    # The widest spreads are capped, which leaves the lower quantiles and the ranks as they are.
    low, middle = np.percentile(values, [100 * stats.norm.cdf(-1), 50], axis=0)
    slack = 4 * 1.6 * np.array(deviations) / len(values) ** 0.5
    assert (abs(middle - means) <= slack).all()
    assert (abs(middle - low - deviations) <= slack).all()
    assert (values[:, 3:].max(axis=0) <= np.log10([104, 104, 52, 52])).all()
    by_name = dict(zip(["SF", "K", "DS", "ASD", "ASA", "ZSD", "ZSA"], values.T, strict=True))
    for names, tabled in correlations.items():
        ranks = stats.spearmanr(*map(by_name.get, names.split())).statistic
        assert 2 * np.sin(np.pi / 6 * ranks) == pytest.approx(tabled, abs=4 / len(values) ** 0.5)


@pytest.mark.parametrize(("model", "state"), COLUMNS)
def test_the_rays_have_the_spreads_that_were_drawn(model, state):
    """The report's scaling factors aim at this. They ignore the spread within a cluster, which is
    therefore taken out, and they are fits, good to some tens of per cent."""
    rng, ratios = np.random.default_rng(5), []
    for drop in in_state(model, state, 300):
        gain, delay_s, *ends = draw_clusters(drop, rng).rays
        power = abs(gain) ** 2 / (abs(gain) ** 2).sum()
        spreads = [np.cov(delay_s, aweights=power, bias=True) ** 0.5]
        x, y, z = np.array(ends).reshape(2, -1, 20, 3).mean(axis=2).transpose(2, 0, 1)
        for angles in (*np.arctan2(y, x), *np.arctan2(np.hypot(x, y), z)):
            # The circular spread of the report's Annex A.
            length = abs(power.reshape(-1, 20).sum(axis=1) @ np.exp(1j * angles))
            spreads.append(np.degrees(np.sqrt(-2 * np.log(length))))
        large = drop.large_scale
        # Beside a direct ray, the spread is widest if all the other power is opposite to it.
        widest_deg = np.degrees(np.sqrt(-2 * np.log(max(2 * power[0] - 1, 1e-9))))
        drawn = [large.delay_spread_s, *np.minimum(large.spreads_deg, widest_deg)]
        ratios.append(np.divide(spreads, drawn))
    assert np.median(ratios, axis=0) == pytest.approx(np.ones(5), abs=0.3)


@pytest.mark.parametrize(
    ("cell", "span", "in_sight_db", "hidden_db"),
    [
        (Macrocell(30), Span(100, 25, 1.5), 101.80, 121.70),
        (Macrocell(3.5), Span(1000, 25, 1.5), 109.41, 141.67),  # beyond the breakpoint, 560 m
        (Macrocell(30), Span(100, 25, 22.5), 101.55, 108.65),
        (StreetCanyon(28), Span(100, 10, 1.5), 103.38, 123.88),
        (StreetCanyon(2), Span(500, 10, 1.5), 106.86, 124.09),  # beyond the breakpoint, 120 m
    ],
)
def test_the_path_loss_is_that_of_the_reports_table(cell, span, in_sight_db, hidden_db):
    assert cell.path_loss_db(span, True) == pytest.approx(in_sight_db, abs=0.02)
    assert cell.path_loss_db(span, False) == pytest.approx(hidden_db, abs=0.02)


@pytest.mark.parametrize(
    ("model", "distance_m", "height_m", "share"),
    [
        ("uma", 15, 22.5, 1),
        ("uma", 100, 1.5, 0.348),
        ("uma", 100, 22.5, 0.554),
        ("umi", 50, 1.5, 0.52),
    ],
)
def test_a_line_of_sight_is_as_likely_as_the_report_says(model, distance_m, height_m, share):
    found = drops(1500, model=model, distance_m=[distance_m] * 2, ue_height_m=height_m)
    assert stats.binomtest(sum(drop.in_sight for drop in found), 1500, share).pvalue > 1e-3


def test_ues_fall_evenly_over_the_sector_and_indoor_ones_on_floors():
    found = drops(2000, model="umi", distance_m=[20, 80], sector_deg=60, indoor_share=0.5)
    areas = [(drop.span.ground_m**2 - 400) / 6000 for drop in found]
    assert stats.kstest(areas, "uniform").pvalue > 1e-3
    assert stats.kstest([drop.azimuth_deg for drop in found], "uniform", (-30, 60)).pvalue > 1e-3
    heights = {True: set(), False: set()}
    for drop in found:
        heights[drop.state is State.INDOORS].add(drop.span.ue_height_m)
    assert heights == {False: {1.5}, True: {1.5 + 3 * floor for floor in range(8)}}


@pytest.mark.parametrize(
    ("carrier_ghz", "high", "mean_db"),
    # Each is the wall's loss, and 0.5 dB for each metre of the mean depth.
    [(28, 0, 17.83 + 25 / 6), (28, 1, 35.03 + 25 / 6), (3.5, 0, 20 + 25 / 4)],
)
def test_a_building_loses_what_its_walls_and_its_depth_do(carrier_ghz, high, mean_db):
    found = drops(1500, carrier_ghz, model="uma", indoor_share=1, high_loss_share=high)
    assert stats.ttest_1samp([drop.building_loss_db for drop in found], mean_db).pvalue > 1e-3


def test_the_direct_ray_joins_the_two_ends_and_keeps_its_polarisation():
    keys = {"channel": {"model": "umi", "distance_m": [15, 15], "sector_deg": 0}}
    paths = paths_of(0, ue={"antennas": 1, "polarization": "dual"}, **keys)
    line = np.array([15, 0, -8.5]) / np.hypot(15, 8.5)
    assert paths.bs_direction[0] == pytest.approx(line)
    assert paths.ue_direction[0] == pytest.approx(-line)
    assert paths.polarization[0].tolist() == [[1, 0], [0, -1]]
    ratios_db = -20 * np.log10(abs(paths.polarization[20:, 0, 1]))
    assert stats.kstest(ratios_db, "norm", (9, 3)).pvalue > 1e-3


def test_the_two_strongest_clusters_are_split_in_three():
    paths = paths_of(1, channel={"model": "umi", "indoor_share": 1})
    delays_ns, power = paths.delay_s.reshape(-1, 20) * 1e9, abs(paths.gain[::20])
    is_split = np.ptp(delays_ns, axis=1) > 0
    assert set(np.flatnonzero(is_split)) == set(power.argsort()[-2:])
    for delays in delays_ns[is_split]:
        lags, counts = np.unique(delays - delays.min(), return_counts=True)
        assert lags == pytest.approx([0, 1.28 * 11, 2.56 * 11])
        assert counts.tolist() == [10, 6, 4]


def test_an_snr_scales_each_link_and_oxygen_takes_its_share():
    assert np.linalg.norm(paths_of(2, {"snr_db": 5}, channel="uma").gain) == pytest.approx(1)
    channel = {"model": "umi", "distance_m": [1000, 1000]}
    power = {}
    for carrier_ghz in (50, 60):
        link = {"tx_power_dbm": 30, "carrier_ghz": carrier_ghz}
        power[carrier_ghz] = np.linalg.norm(paths_of(3, link, channel=channel).gain) ** 2
    # A kilometre takes 15 dB, and each 70 m of the clusters' detours another one.
    assert 15 < 10 * np.log10(power[50] / power[60]) - 21.3 * np.log10(60 / 50) < 18


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"channel.distance_m": [5, 100]}, "between 10 and 5,000 m"),
        ({"channel.distance_m": [100, 50]}, r"\[least, most\]"),
        ({"channel.distance_m": [100, 6000]}, "between 10 and 5,000 m"),
        ({"channel.bs_height_m": 2}, "bs_height_m"),
        ({"channel.ue_height_m": 30}, "ue_height_m"),
        ({"link.carrier_ghz": 140}, "from 0.5 to 100 GHz"),
        ({"motion.speed_mps": 30, "timing.blocks": 2000}, "may leave the 5,000 m"),
        ({"channel.high_loss_share": 1}, "no UE is indoors"),
        ({"channel.aging_ms": 80}, "the channel never changes"),
    ],
)
def test_what_lies_outside_the_model_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        beamscout.run(SMALL | {"channel": {"model": "uma"}, "agents": ["exhaustive"]}, keys)


def test_several_turning_handsets_with_blockage_play_a_study():
    ue = {"antennas": 2, "panels": 2, "polarization": "dual", "element": "tr38901"}
    scenario = {
        "ue": ue | {"self_blockage": "portrait"},
        "bs": {"antennas": [2, 2], "element": "tr38901"},
        "channel": {"model": "umi", "aging_ms": 20},
        "link": {"snr_db": 20},
        "motion": {"speed_mps": 3, "rotation_deg_per_s": 90},
        "blockage": {"rate_per_s": 2},
        "timing": {"blocks": 2, "block_slots": 2000},
        "users": 2,
    }
    trials = beamscout.run(scenario | {"trials": 2, "agents": ["exhaustive"]}, workers=1).trials
    assert trials.best_snr_db.nunique() == 8
    assert (trials.effective_rate > 0).all()
