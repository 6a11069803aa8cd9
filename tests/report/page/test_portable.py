"""A colleague repeats a study from its page alone."""

import hashlib
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import beamscout
from beamscout.cli.main import main
from beamscout.report.page.portable import portable
from beamscout.study.scenario.bundled_data import CREDITS, bundled_file
from beamscout.study.scenario.loading import BUNDLED

SMALL = {"trials": 2, "ue": {"antennas": 4}, "bs": {"antennas": 8}, "agents": ["exhaustive"]}
HEADER = "link,gain_db,phase_deg,delay_ns,ue_azimuth_deg,ue_zenith_deg,bs_azimuth_deg,bs_zenith_deg"
AGENT = """
from pathlib import Path
from beamscout import Decision
from {helper} import BEAM

class Mine:
    def __init__(self, offset=None, table_file=None):
        self.ue = sum(int(Path(x).read_text()) for x in (offset, table_file) if x)

    def align(self, task):
        return Decision(self.ue, BEAM)
        yield
"""
CHANNEL = """
from pathlib import Path
import beamscout

class Site:
    def __init__(self, angle_file):
        self.angle = float(Path(angle_file).read_text())

    def paths(self, rng):
        angles = dict(ue_azimuth_deg=[rng.uniform(-50, 50)], bs_azimuth_deg=[self.angle])
        return beamscout.Paths.from_angles(gain=[1], **angles)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def paths(angle):
    return f"{HEADER}\n0,-90,0,0,10,90,{angle},90\n1,-95,0,0,-30,90,{angle + 25},90\n"


def pattern(peak):
    rows = (f"{x},{10 - abs(x - peak) / 4}" for x in range(-90, 91, 5))
    return "\n".join(["azimuth_deg,gain_dbi", *rows])


def hand_over(digests, author, colleague):
    """Copies each file that the page asks for, which it knows by its hash alone."""
    files = (file for file in author.rglob("*") if file.is_file())
    contents = {hashlib.sha256(x := file.read_bytes()).hexdigest(): x for file in files}
    for name, digest in digests.items():
        (colleague / name).parent.mkdir(parents=True, exist_ok=True)
        (colleague / name).write_bytes(contents[digest])


@pytest.fixture
def repeat(sent, save, write_page, tmp_path, monkeypatch):
    """Follows the page's steps once the author's folder is gone, and returns the page."""

    def follow(study, out):
        page, colleague = sent(write_page(study, out)), tmp_path / "colleague"
        expected = (out / "trials.csv").read_text()
        assert not study.summary["failed"].any()
        scenario = save(page, "scenario.yaml", colleague).read_text()
        assert scenario == page.text_content("#scenario-text")
        for private in (str(tmp_path), "author/", "../", str(BUNDLED.parent)):
            assert private not in page.inner_text("body")
        terms = [page.locator(x).all_inner_texts() for x in ("dt", "dd")]
        hashes = {name: text.removeprefix("SHA-256 ") for name, text in zip(*terms, strict=True)}
        needed = page.locator("#needed li").all_inner_texts()
        hand_over({name: hashes[name] for name in needed}, tmp_path / "author", colleague)
        monkeypatch.chdir(colleague)
        shutil.rmtree(tmp_path / "author")
        command = shlex.split(page.inner_text("#command"))
        assert command[0] == "beamscout"
        with pytest.raises(SystemExit, match="0"):
            main([*command[1:], "--workers", "1", "--no-report"])
        assert (colleague / "again/trials.csv").read_text() == expected
        return page

    return follow


@pytest.fixture
def author(tmp_path, monkeypatch):
    (folder := tmp_path / "author/project").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


def run(out, **keys):
    return beamscout.run(SMALL | keys, out=out, workers=1, report=False)


def test_a_bundled_study_needs_nothing_but_its_page(author, repeat):
    overrides = {"trials": 2, "agents": ["exhaustive", "best_sounded"]}
    study = beamscout.run("munich", overrides, out="out", workers=1, report=False)
    page = repeat(study, author / "out")
    assert page.locator("#needed").count() == 0
    assert "OpenStreetMap contributors" in page.inner_text(".credit")


def test_a_study_of_the_users_own_files_and_code_is_repeated(author, repeat):
    write(author.parent, {
        "project/a/mine.py": AGENT.format(helper="helper"), "project/a/helper.py": "BEAM = 1",
        "project/b/mine.py": AGENT.format(helper="helper"), "project/b/helper.py": "BEAM = 2",
        "project/pack/late.py": AGENT.format(helper="pack.beam"), "project/pack/beam.py": "BEAM=3",
        "project/site.py": CHANNEL, "project/offset.txt": "1", "lab/angle: é #1.txt": "20",
        "lab/offset.txt": "2", "lab/3": "3",
        "monday/data/paths.csv": paths(5), "friday/data/paths.csv": paths(-40),
        "chamber/beam1/gain.csv": pattern(-30), "chamber/beam2/gain.csv": pattern(30),
    })  # fmt: skip
    np.save(author.parent / "lab/beams.npy", np.exp(2j * np.pi * np.outer(range(6), range(8)) / 8))
    agents = [
        {"agent": "a/mine.py:Mine", "label": "a", "offset": "offset.txt"},
        {"agent": "b/mine.py:Mine", "label": "b", "offset": "../lab/offset.txt"},
        {"agent": "pack.late:Mine", "label": "c", "offset": author.parent / "lab/3"},
        {"agent": "a/mine.py:Mine", "label": "d", "table_file": "../lab/3"},
    ]
    files = ["../monday/data/paths.csv", "../friday/data/paths.csv", "munich_paths.csv"]
    cases = {str(i): {"channel": {"model": "paths", "file": x}} for i, x in enumerate(files)}
    cases["class"] = {"channel": {"model": "site.py:Site", "angle_file": "../lab/angle: é #1.txt"}}
    cases["codebook"] = {"bs.codebook.file": "../lab/beams.npy"}
    measured = {"rf_chains": 1, "codebook": {"patterns": "../chamber/beam*/gain.csv"}}
    cases["patterns"] = {"bs": measured, "agents": ["exhaustive"]}
    page = repeat(run("out", agents=agents, cases=cases), author / "out")
    assert "munich_paths.csv" not in page.inner_text("#needed")
    assert "OpenStreetMap contributors" in page.inner_text(".credit")


def test_a_saved_model_and_a_sweep_of_files_are_repeated(author, repeat):
    write(author, {"a/paths.csv": paths(5), "b/paths.csv": paths(-40)})
    keys = {"channel": {"model": "paths", "file": "a/paths.csv"}, "budget": {"slots": 3}}
    training = {"agents": [{"agent": "mf", "trained": True}], "training": {"trials": 20}}
    beamscout.train(SMALL | training | {"budget": {"slots": 3}}, "mf", "a/model.npz")
    keys |= {"agents": [{"agent": "mf", "model_file": "a/model.npz"}]}
    study = run("out", **keys, sweep={"channel.file": ["a/paths.csv", "b/paths.csv"]})
    needed = repeat(study, author / "out").locator("#needed li").all_inner_texts()
    assert needed == ["a/model.npz", "a/paths.csv", "b/paths.csv"]


def test_an_edited_copy_of_a_bundled_file_cannot_be_mistaken_for_it(author):
    pd.read_csv(bundled_file("munich_paths.csv")).head(40).to_csv("munich_paths.csv", index=False)
    study = run("out", channel={"model": "paths", "file": "munich_paths.csv"})
    assert study.summary["links_in_file"][0] < 200
    sent = portable(study)
    assert (list(sent.needed), sent.bundled) == (["project/munich_paths.csv"], {})
    assert "OpenStreetMap" in sent.scenario


def test_a_class_from_a_notebook_is_asked_for(author):
    def align(self, task):
        return beamscout.Decision(0, 0)
        yield

    sent = portable(
        run(None, agents=[type("Mine", (), {"align": align, "__module__": "__main__"})])
    )
    assert sent.unsaved == ["Mine"]
    assert "agent: Mine.py:Mine" in sent.scenario


def test_the_first_releases_results_give_a_page_that_repeats_them(sent, save, write_page, tmp_path):
    old = shutil.copytree(Path(__file__).parents[2] / "data/folder-0.1.0", tmp_path / "old")
    stored = beamscout.load(old)
    scenario = save(sent(write_page(stored, old)), "scenario.yaml", tmp_path)
    again = beamscout.run(scenario, {"agents": ["exhaustive"]}, workers=1)
    rates = (x.trials.query("agent == 'exhaustive'")["effective_rate"] for x in (again, stored))
    np.testing.assert_allclose(*rates, rtol=1e-6)


def test_every_bundled_file_has_a_credit():
    assert {file.name for file in BUNDLED.rglob("*.csv")} == set(CREDITS)
