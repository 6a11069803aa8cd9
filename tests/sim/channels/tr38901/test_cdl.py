import csv
import json
from pathlib import Path

import numpy as np
import pytest

from beamscout.sim.antenna.panel import Panel
from beamscout.sim.channels.tr38901.cdl import CDL
from beamscout.sim.channels.tr38901.cdl_tables import TABLES
from beamscout.sim.channels.tr38901.ray_offsets import RAY_OFFSETS
from beamscout.sim.paths import direction
from beamscout.sim.setup import Setup

SIONNA_TABLE = Path(__file__).parents[3] / "data" / "cdl_sionna_quantiles.csv"
SIONNA = list(csv.DictReader(SIONNA_TABLE.read_text(encoding="utf-8").splitlines()))


def columns(profile):
    return np.array(TABLES[profile].rows.split(), float).reshape(-1, 6).T


def draw(profile, seed=0, **options):
    return CDL(model="cdl", profile=profile, **options).draw(np.random.default_rng(seed))


def angles_deg(paths):
    """AoD, AoA, ZoD and ZoA: (4, clusters, rays)."""
    x, y, z = np.array([paths.bs_direction, paths.ue_direction]).transpose(2, 0, 1)
    return np.degrees([np.arctan2(y, x), np.arccos(z)]).reshape(4, -1, 20)


def wrapped(degrees):
    return (degrees + 180) % 360 - 180


@pytest.mark.parametrize("profile", TABLES)
def test_the_tables_equal_sionnas_transcription(profile, shared_data):
    theirs = json.loads((shared_data / "tr38901_cdl" / f"CDL-{profile}.json").read_bytes())
    names = "delays", "powers", "aod", "aoa", "zod", "zoa"
    assert columns(profile).tolist() == [theirs[name] for name in names]
    assert TABLES[profile].spreads_deg == tuple(theirs[n] for n in ("cASD", "cASA", "cZSD", "cZSA"))
    assert TABLES[profile].direct == bool(theirs["los"])


@pytest.mark.parametrize("profile", TABLES)
def test_power_is_one_and_the_delay_spread_is_as_asked(profile):
    paths = draw(profile, delay_spread_ns=70)
    power = np.abs(paths.gain) ** 2
    assert power.sum() == pytest.approx(1)
    spread_s = np.sqrt(power @ (paths.delay_s - power @ paths.delay_s) ** 2)
    assert spread_s * 1e9 == pytest.approx(70 * (0.9937 if profile == "D" else 1), rel=2e-4)
    by_cluster_db = 10 * np.log10(power.reshape(-1, paths.rays_per_cluster).sum(axis=1))
    assert np.ptp(by_cluster_db - columns(profile)[1]) < 1e-9
    assert not np.ptp(paths.delay_s.reshape(-1, 20), axis=1).any()


@pytest.mark.parametrize(("profile", "k_factor_db"), [("D", 13.3), ("E", 22.0)])
def test_the_line_of_sight_is_one_ray_with_the_reports_k_factor(profile, k_factor_db):
    paths = draw(profile, random_azimuths=False)
    power = np.abs(paths.gain) ** 2
    assert np.count_nonzero(power[:20]) == 1
    assert 10 * np.log10(power[0] / power[20:40].sum()) == pytest.approx(k_factor_db)
    np.testing.assert_allclose(paths.ue_direction[0], -paths.bs_direction[0], atol=1e-12)
    assert paths.bs_direction[0, 0] > 0 > paths.bs_direction[0, 2]


@pytest.mark.parametrize("profile", TABLES)
def test_rays_have_their_clusters_angles_and_spreads(profile):
    table = TABLES[profile]
    rays = angles_deg(draw(profile, random_azimuths=False))
    offsets = wrapped(rays - columns(profile)[2:, :, None])[:, table.direct :]
    in_spreads = np.sort(offsets / np.reshape(table.spreads_deg, (4, 1, 1)))
    np.testing.assert_allclose(
        in_spreads - np.sort([*RAY_OFFSETS, *-np.array(RAY_OFFSETS)]), 0, atol=1e-9
    )
    np.testing.assert_allclose(in_spreads.std(axis=-1), 1, atol=1e-3)


def test_a_rays_four_angles_are_paired_at_random():
    rays = np.array([angles_deg(draw("B", seed, random_azimuths=False)) for seed in range(20)])
    offsets = wrapped(rays - columns("B")[2:, :, None]).swapaxes(0, 1).reshape(4, -1)
    np.testing.assert_allclose(np.corrcoef(offsets), np.eye(4), atol=0.04)


def test_each_end_turns_as_a_whole_by_its_own_uniform_angle():
    still = [angles_deg(draw("D", seed, random_azimuths=False)) for seed in range(400)]
    turned = [angles_deg(draw("D", seed)) for seed in range(400)]
    turns = np.exp(1j * np.radians(np.subtract(turned, still))).reshape(400, 4, -1)
    np.testing.assert_allclose(turns - turns[..., :1], 0, atol=1e-9)
    np.testing.assert_allclose(turns[:, 2:], 1)
    bs, ue = turns[:, :2, 0].T
    assert np.abs(np.mean([bs, ue, bs * ue, bs / ue], axis=1)).max() < 0.15


def test_a_turned_panel_follows_the_reports_equations():
    """Equations 7.1-7 and 7.1-8 with no slant, and the pattern of Table 7.3-1."""
    options = {"element": "tr38901", "bearing_deg": 40, "downtilt_deg": 12}
    setup = Setup.model_validate({"bs": options})
    panel = Panel(setup.ends[1], setup.bs)
    azimuth_deg, zenith_deg = np.random.default_rng(0).uniform([-180, 0], [180, 180], (500, 2)).T
    phi, theta, tilt = np.radians(azimuth_deg - 40), np.radians(zenith_deg), np.radians(12)
    forward, up = np.sin(theta) * np.cos(phi), np.cos(theta)
    local_zenith = np.degrees(np.arccos(np.cos(tilt) * up + np.sin(tilt) * forward))
    flat = np.cos(tilt) * forward - np.sin(tilt) * up + 1j * np.sin(theta) * np.sin(phi)
    local_azimuth = np.angle(flat, deg=True)
    local = panel.local(direction(azimuth_deg, zenith_deg))
    np.testing.assert_allclose(local, direction(local_azimuth, local_zenith), atol=1e-12)
    vertical = np.minimum(12 * ((local_zenith - 90) / 65) ** 2, 30)
    horizontal = np.minimum(12 * (local_azimuth / 65) ** 2, 30)
    gain_db = 20 * np.log10(panel.amplitude(direction(azimuth_deg, zenith_deg)))
    gain_db -= 10 * np.log10(setup.bs.array.elements)
    np.testing.assert_allclose(gain_db, 8 - np.minimum(vertical + horizontal, 30), atol=1e-9)


@pytest.mark.parametrize("row", SIONNA, ids=lambda row: f"{row['profile']}-{row['element']}")
def test_the_best_pairs_gain_is_distributed_as_sionnas(row):
    held, draws = bool(row["ue_beam"]), 300
    ends = {"ue": {"antennas": [4, 4]}, "bs": {"antennas": [8, 8]}}
    for name, end in ends.items():
        end["element"] = row["element"]
        end |= {
            key: float(row.get(f"{name}_{key}") or 0) for key in ("bearing_deg", "downtilt_deg")
        }
    channel = {"model": "cdl", "profile": row["profile"], "random_azimuths": not held}
    setup = Setup.model_validate(
        {"seed": 2027, "channel": channel, "link": {"beam_squint": False}} | ends
    )
    matrices = np.array([setup.draw_links(trial)[0].snr_matrix(0) for trial in range(draws)])
    gains_db = 10 * np.log10(matrices.max(axis=(1, 2)))
    for percent in 5, 25, 50, 75, 95:
        share = percent / 100
        deviation = np.sqrt(share * (1 - share) * (1 / draws + 1 / int(row["draws"])))
        assert abs(np.mean(gains_db < float(row[f"p{percent}_db"])) - share) < 3.5 * deviation
    if held:
        best = divmod(matrices.mean(axis=0).argmax(), 64)
        assert best == (int(row["ue_beam"]), int(row["bs_beam"]))
