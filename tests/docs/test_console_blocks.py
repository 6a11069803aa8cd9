"""A `console` block is long, or needs something from outside. Each runs in a shortened form."""

import doctest
import io
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

import beamscout

from .local_cluster import run_with_one_worker
from .manual import PAGES, ROOT, blocks

CONSOLE = [block for page in PAGES for block in blocks(page) if block.language == "console"]
SHORT = ("--set", "trials=1", "--workers", 1)
"""This also overrides the trials that an agent or a case has of its own."""


@pytest.mark.parametrize("block", CONSOLE, ids=str)
def test_the_block_runs(block, cli, request, draft_figures):
    Path("benchmarks").symlink_to(ROOT / "benchmarks")
    for earlier in (each for each in blocks(block.page) if each.line < block.line):
        earlier.write_file()
        for arguments in re.findall(r"(?m)^beamscout (init \S+)", earlier.text):
            assert cli(*arguments.split())[0] == 0
    if block.text.startswith(">>>"):
        run_with_traced_paths(block.text)
    elif "dask scheduler" in block.text:
        assert run_with_one_worker(block.text) == 0
        (folder,) = Path("results").iterdir()
        assert_one_trial_of_each_run(folder)
    else:
        for words in block.commands:
            run_command(words, request)


def run_command(words, request):
    cli = request.getfixturevalue("cli")
    match [Path(words[0]).name, *words[1:]]:
        case ["beamscout", "run", "leaderboard.yaml" as copy]:
            # The bundled leaderboard's own block plays the same file.
            assert Path(copy).read_bytes() == (ROOT / "scenarios" / copy).read_bytes()
            munich = "--set", "cases={munich: {channel: {model: paths, file: munich_paths.csv}}}"
            few = "--set", "agents=[exhaustive]", "--no-report"
            assert_one_trial_of_each_run(results_of(cli("run", copy, *SHORT, *munich, *few)))
        case ["beamscout", "run", "leaderboard"]:
            # tests/report plans every case of it, and draws a leaderboard.
            small = "--set", "cases={small: {ue.antennas: 8, bs.antennas: 8}}", "--no-report"
            assert_one_trial_of_each_run(results_of(cli("run", "leaderboard", *SHORT, *small)))
        case ["beamscout", "run", *arguments]:
            folder = results_of(cli("run", *arguments, *SHORT))
            assert_one_trial_of_each_run(folder)
            assert "rate_vs_overhead" in (folder / "report.html").read_text("utf-8")
        case ["beamscout", "paper", name, *arguments]:
            folder = request.getfixturevalue("small_paper")(name, *arguments)
            assert figures_in(folder) == figures_in(ROOT / "results" / name) != set()
        case ["make", target]:
            # The tests already run in the environment that this would build first.
            recipe = output_of("make", "-ns", "-C", ROOT, "--old-file=.venv/installed", target)
            assert recipe
            for line in recipe.splitlines():
                run_command(shlex.split(line), request)
        case ["pytest", *options]:
            # The suite itself, so it only has to find its way to these tests.
            found = output_of(
                sys.executable, "-m", "pytest", *options, "--collect-only", "-q", __file__
            )
            assert request.node.name in found
        case ["python3", "-m", "venv", folder]:
            output_of(sys.executable, "-m", "venv", "--without-pip", folder)
        case ["source", script]:
            assert Path(script).is_file()
        case ["pip", "install", requirement]:
            assert_installed(extra=re.fullmatch(r"\.(?:\[(\w+)\])?", requirement)[1])
        case ["python", "benchmarks/measured/real_sweeps.py" as script, "DATA_FOLDER"]:
            data = request.getfixturevalue("shared_data")
            tables = output_of_script(script, data, "--scans", 1)
            manual = (ROOT / "docs" / "data" / "measurements.md").read_text("utf-8")
            assert row_names(tables) in row_names(manual)
            assert "| exhaustive, in every block | 64.0 | 100%, 0.0 dB |" in tables
        case ["python", "benchmarks/sionna_checks/cdl_against_sionna.py" as script, "--out", table]:
            pytest.importorskip("sionna", reason="Sionna is not installed")
            Path(table).parent.mkdir(parents=True)
            output_of(sys.executable, script, "--out", table, "--draws", 20)
            short, whole = pd.read_csv(table), pd.read_csv(ROOT / table)
            assert list(short) == list(whole)
            # Three standard errors of the widest profile's median, over 20 draws.
            np.testing.assert_allclose(short["p50_db"], whole["p50_db"], atol=3)
        case _:
            pytest.fail(f"no test runs `{shlex.join(words)}`")


def run_with_traced_paths(session):
    """Sionna's solver stands in as one that finds a single path, of −80 dB and 10 ns."""
    angle = SimpleNamespace(numpy=lambda: np.ones((1, 1, 1)))
    paths = SimpleNamespace(
        cir=lambda **_: (np.full((1,) * 6, 1e-4 + 0j), np.full((1, 1, 1), 10e-9)),
        **dict.fromkeys(["phi_t", "theta_t", "phi_r", "theta_r"], angle),
    )
    sionna = SimpleNamespace(rt=SimpleNamespace(PathSolver=lambda: lambda scene: paths))
    names = {"beamscout": beamscout, "sionna": sionna, "scene": None}
    names |= dict.fromkeys(["paths_0", "paths_1", "paths_2"], paths)
    for example in doctest.DocTestParser().get_examples(session):
        exec(example.source, names)
    np.testing.assert_allclose(pd.read_csv("city.csv")[["gain_db", "delay_ns"]], [[-80, 10]])
    np.testing.assert_allclose(pd.read_csv("walk.csv")["time_s"], [0, 0.05, 0.1])


def assert_one_trial_of_each_run(folder):
    study = beamscout.load(folder)
    assert study.summary[["trials", "failed"]].values.tolist() == [[1, 0]] * len(study.record.runs)


def assert_installed(extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"][extra] if extra else []
    for needed in map(Requirement, project["dependencies"] + extras):
        assert version(needed.name) in needed.specifier


def results_of(outcome):
    status, _, messages = outcome
    assert status == 0, messages
    return Path(re.search(r"Results are in ([^;\n]+)", messages)[1])


def output_of(*words):
    return subprocess.check_output(list(map(str, words)), encoding="utf-8")


def output_of_script(*words):
    """It runs in this process, which has loaded the libraries and the agents already."""
    with patch("sys.argv", list(map(str, words))), redirect_stdout(io.StringIO()) as output:
        runpy.run_path(words[0], run_name="__main__")
    return output.getvalue()


def figures_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*.png")}


def row_names(markdown):
    return "|".join(re.findall(r"(?m)^\| ([^|]*)\|", markdown))
