import subprocess
import sys
from unittest.mock import patch

import pandas as pd

from beamscout.agents.registry import AGENTS
from beamscout.sim.channels.registry import CHANNELS
from beamscout.study.scenario.document import Document


def test_init_copies_a_scenario_that_runs_with_its_files(cli, tmp_path, draft_figures):
    assert cli("init", "munich", "--out", "mine")[0] == 0
    few = ["--set", "trials=2", "--set", "agents=[exhaustive]"]
    status, table, _ = cli("run", "mine/munich.yaml", *few)
    folder = tmp_path / "results" / "munich"
    assert (status, table.count("exhaustive")) == (0, 4)
    assert "../../mine/munich_paths.csv" in (folder / "scenario.yaml").read_text()
    assert len(pd.read_csv(folder / "trials.csv")) == 6

    (folder / "report.html").unlink()
    (tmp_path / "mine" / "munich_paths.csv").unlink()
    assert cli("report", folder)[:2] == (0, table)
    assert (folder / "report.html").exists()


def test_run_reads_its_scenario_once_and_names_the_folder_after_it(cli, tmp_path):
    (tmp_path / "s.yaml").write_text("{name: ../my study, trials: 1, agents: [exhaustive]}")
    with patch.object(Document, "read", wraps=Document.read) as read:
        assert cli("run", "s.yaml", "--no-report")[0] == 0
    assert read.call_count == 1
    assert (tmp_path / "results" / "__my_study" / "trials.csv").exists()


def test_init_overwrites_nothing(cli, tmp_path):
    (tmp_path / "quickstart.yaml").write_text("mine")
    assert cli("init")[0] == 2
    assert (tmp_path / "quickstart.yaml").read_text() == "mine"


def test_list_shows_the_keys_of_sections_that_may_be_left_out(cli):
    listing = cli("list", "keys")[1]
    keys = (
        "report.beams=4",
        "ssb.period_",
        "codebook.patterns.file=required",
        "panels[].bearing_deg",
    )
    assert [key for key in keys if key not in listing] == []
    assert "report: none    (mapping)" in cli("list", "link")[1]


def test_list_shows_every_agent_and_channel_with_its_options(cli):
    listing = cli("list")[1]
    assert all(f"  {name}\n" in listing for name in [*AGENTS, *CHANNELS, "quickstart"])
    assert "solver: bcd    (bcd, bgd, sgd)" in cli("list", "nmf")[1]


def test_a_folder_without_a_study_is_bad_input(cli, tmp_path):
    (tmp_path / "file").touch()
    assert cli("report", "nowhere")[0] == cli("run", "quickstart", "--out", "file")[0] == 2
    assert not (tmp_path / "nowhere").exists()


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys, beamscout, beamscout.cli.main
assert "numpy" not in sys.modules
beamscout.run({"trials": 1, "agents": ["exhaustive", "best_sounded"]})
print({"torch", "matplotlib"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
