import tracemalloc

import numpy as np
import pytest

import beamscout
from beamscout.study.scenario.loading import FIRST_RELEASE_HEADER

SMALL = {"ue": {"antennas": 4}, "bs": {"antennas": 8}, "trials": 4, "agents": ["best_sounded"]}
CHANGING = {
    "motion": {"speed_mps": 20},
    "blockage": {"rate_per_s": 30, "duration_ms": 30},
    "timing": {"blocks": 3},
    "users": 2,
}


class AtOnce:
    """Its answer is scored at the block's first slot, which is where a dataset's rows are taken."""

    def align(self, task):
        return beamscout.Decision(1, 2)
        yield


@pytest.mark.parametrize("keys", [{}, CHANGING], ids=["still", "changing"])
def test_the_rows_are_the_links_that_a_study_plays(keys):
    scenario = {**SMALL, **keys, "agents": [AtOnce]}
    trials = beamscout.run(scenario, workers=1).trials
    data = beamscout.dataset(scenario, every_block=True)
    assert 10 * np.log10(data.snr[:, 1, 2]) == pytest.approx(trials["beam_snr_db"])
    assert 10 * np.log10(data.snr.max(axis=(1, 2))) == pytest.approx(trials["best_snr_db"])
    for name in ("trial", "time_s", *(("block", "user") if keys else ())):
        assert data[name].tolist() == trials[name].tolist()
    firsts = (data.block == 0) & (data.user == 0)
    assert np.array_equal(beamscout.dataset(scenario).snr, data.snr[firsts])


def test_the_readings_have_the_noise_of_the_receiver():
    data = beamscout.dataset({**SMALL, "trials": 100, "link": {"subcarriers": 16}})
    scaled = (data.rse - data.snr - 1) / np.sqrt((1 + 2 * data.snr) / 16)
    assert (scaled.mean(), scaled.std()) == pytest.approx((0, 1), abs=4 / np.sqrt(scaled.size))


@pytest.mark.parametrize(
    "keys",
    [
        CHANGING,
        {"channel": "cdl", "bs": {"antennas": [2, 4], "element": "tr38901", "phase_error_deg": 20}},
    ],
)
def test_the_matrices_give_the_snr_of_every_pair(keys):
    data = beamscout.dataset({**SMALL, **keys, "trials": 1}, every_block=True)
    f, w = data.ue.codebook.weights, data.bs.codebook.weights
    g = w.conj() @ data.matrices(-1) @ f.conj().T
    # Each side interpolates the squint across the band, with an error below 1e-5 of the peak.
    assert (
        pytest.approx(data.snr[-1], abs=2e-5 * data.snr[-1].max()) == np.mean(abs(g) ** 2, axis=0).T
    )


def test_the_paths_give_the_matrices():
    data = beamscout.dataset({**SMALL, "link": {"snr_db": 7, "subcarriers": 1}})
    paths = data.paths(2)
    a_ue = data.ue.array.steering(*paths.ue_direction.T[1:])
    a_bs = data.bs.array.steering(*paths.bs_direction.T[1:])
    assert data.matrices(2)[0] == pytest.approx(np.sqrt(4 * 8) * (a_bs.T * paths.gain) @ a_ue)


def test_the_command_writes_scans_with_their_context_and_passes(cli):
    scans = np.random.default_rng(0).uniform(0.1, 1, (6, 8))
    np.save("scans.npy", scans)
    np.save("passes.npy", [1, 1, 1, 2, 2, 2])
    np.save("gps.npy", np.arange(12.0).reshape(6, 2))
    with open("site.yaml", "w") as file:
        file.write(
            "channel: {model: measured, file: scans.npy, axes: [scan, bs], "
            "passes_file: passes.npy, context_file: gps.npy}\nagents: [scout, 'absent.py:Agent']"
        )
    assert cli("dataset", "site.yaml", "--out", "out/site.npz")[0] == 0
    with np.load("out/site.npz") as saved:
        assert np.array_equal(saved["snr"][:, 0], scans)
        assert saved["rse"][:, 0] == pytest.approx(scans)
        assert saved["context"].ravel().tolist() == list(range(12))
        assert saved["groups"].tolist() == [0, 0, 0, 1, 1, 1]
        assert len(set(saved["link"])) == 6
    with pytest.raises(beamscout.InputError, match="powers only"):
        beamscout.dataset("site.yaml").matrices(0)


def test_a_point_counts_as_in_a_study():
    sweep = {"link.snr_db": [0, 10], "agents.mf.rank": [1, 2], "training.trials": [10]}
    scenario = {**SMALL, "agents": ["mf"], "sweep": sweep}
    first, second, third = (beamscout.dataset(scenario, point=n).snr for n in range(3))
    assert np.array_equal(first, second)
    assert third == pytest.approx(10 * first)
    with pytest.raises(beamscout.InputError, match="0 to 3"):
        beamscout.dataset(scenario, point=4)


def test_writing_holds_no_more_than_a_few_rows(tmp_path):
    data = beamscout.dataset({"ue": {"antennas": 64}, "bs": {"antennas": 64}, "trials": 200})
    tracemalloc.start()
    data.save(tmp_path / "large.npz")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "large.npz").stat().st_size / 5


@pytest.mark.parametrize("name, cause", [("mine.npz", "did not write"), ("a.csv", "as .npz")])
def test_a_users_file_is_left_alone(cli, tmp_path, name, cause):
    (tmp_path / name).write_text("mine")
    status, _, message = cli("dataset", "quickstart", "--out", name)
    assert (status, (tmp_path / name).read_text()) == (2, "mine")
    assert cause in message


def test_a_handsets_matrices_are_those_of_its_real_elements():
    ue = {"antennas": [2, 2], "element": "tr38901", "bearing_deg": 20, "spacing": [0.7, 0.5]}
    keys = {**SMALL, "channel": "cdl"}
    data = beamscout.dataset(keys | {"ue": ue | {"panels": 2}})
    panels = [beamscout.dataset(keys | {"ue": ue | {"bearing_deg": deg}}) for deg in (20, 200)]
    expected = np.concatenate([panel.matrices(0) for panel in panels], axis=2)
    assert data.matrices(0) == pytest.approx(expected, abs=1e-4 * abs(expected).max())
    g = data.bs.codebook.weights.conj() @ expected @ data.ue.codebook.weights.conj().T
    assert pytest.approx(data.snr[0], rel=1e-3) == np.mean(abs(g) ** 2, axis=0).T


def test_a_case_of_a_first_release_scenario_keeps_its_physics(tmp_path):
    keys = "{trials: 2, ue: {antennas: 4}, cases: {wide: {link: {bandwidth_mhz: 2000}}}}"
    (file := tmp_path / "old.yaml").write_text(FIRST_RELEASE_HEADER + keys)
    played = beamscout.trace(file, "exhaustive", overrides={"agents": ["exhaustive"]})
    assert beamscout.dataset(file).snr[0] == pytest.approx(played.snr)
