"""Real processes, interrupted and killed."""

import os
import resource
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pandas as pd
import pytest

import beamscout
from beamscout.sim.streams import Purpose, Streams

AGENT = """
import os, time
from beamscout import Decision, Probe

class Slow:
    def align(self, task):
        time.sleep(float(os.environ.get("PAUSE_S", 0)))
        draw = task.rng.integers(4)
        rse = yield Probe([draw], [[0, 1, 2, 3]])
        return Decision(draw, rse.argmax())

class Fatal:
    def __init__(self, hangs=False):
        self.hangs = hangs

    def align(self, task):
        print("Printing must not disturb the study.")
        if task.rng.integers(4) == 0:
            time.sleep(1e6) if self.hangs else os.abort()
        yield Probe([0], [[0]])
        return Decision(0, 0)

class Unloadable(Slow):
    def __init__(self, layers=None):
        os.abort() if layers is None else 1 / layers

class Faulty:
    def align(self, task):
        draw = task.rng.integers(4)
        while draw == 1:
            yield Probe([0], [[0]])
        return Decision(0, 1 // int(draw))
"""
SLOW_START = """
import pathlib, sys, time

if "serve()" in " ".join(sys.orig_argv):
    pathlib.Path("a worker is starting").touch()
    time.sleep(60)
"""
SCENARIO = """
trials: 400
ue: {antennas: 4}
bs: {antennas: 4}
channel: {model: paths, file: paths.csv}
agents: [exhaustive, {agent: "agent.py:Slow", reuse: true}]
"""
COMMAND = [sys.executable, "-m", "beamscout", "run", "s.yaml", "--out", "out", "--no-report"]


def write_inputs(folder):
    (folder / "agent.py").write_text(AGENT)
    (folder / "s.yaml").write_text(SCENARIO)
    (folder / "paths.csv").write_text(
        "link,gain_db,ue_azimuth_deg,bs_azimuth_deg\n0,0,5,9\n1,0,-40,20\n"
    )


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    write_inputs(tmp_path)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The bytes that an unbroken run gives."""
    write_inputs(folder := tmp_path_factory.mktemp("unbroken"))
    beamscout.run(folder / "s.yaml", out=folder / "out", workers=1, report=False)
    return (folder / "out" / "trials.csv").read_bytes()


def start(folder, *arguments, env=None, **options):
    return subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for_rows(folder, process):
    while process.poll() is None:
        uri = f"file:{folder}/out/study.sqlite?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as store:
            if store.execute("SELECT count(*) FROM rows").fetchone()[0] > 20:
                return
        time.sleep(0.05)


def resumes(cli, folder, unbroken):
    status, _, messages = cli(*COMMAND[3:], "--workers", 1)
    assert status == 0
    assert (folder / "out" / "trials.csv").read_bytes() == unbroken
    return messages


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_study_resumes_after_a_signal(cli, tmp_path, unbroken, stop, status):
    process = start(tmp_path, "--workers", "2", env={"PAUSE_S": "0.05"}, preexec_fn=hear_ctrl_c)
    wait_for_rows(tmp_path, process)
    # Ctrl-C reaches the workers too; `kill -9` leaves them to notice.
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    messages = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert "Traceback" not in messages
    assert not beamscout.load(tmp_path / "out").is_complete
    assert "stored already" in resumes(cli, tmp_path, unbroken)


def test_ctrl_c_is_quiet_while_the_workers_start(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SLOW_START)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    process = start(tmp_path, "--workers", "2", env=env, preexec_fn=hear_ctrl_c)
    while process.poll() is None and not (tmp_path / "a worker is starting").exists():
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    messages = process.communicate(timeout=50)[1]
    others = [line for line in messages.splitlines() if "paths.csv: " not in line]
    assert (process.returncode, len(others)) == (130, 1), messages


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "the process ended: Aborted"), ({"hangs": True}, "longer than the timeout of 2 s")],
)
def test_a_trial_that_aborts_or_hangs_fails_alone(tmp_path, options, cause):
    agents = ["exhaustive", {"agent": "agent.py:Fatal", **options}]
    timeout = 2 if options else None
    study = beamscout.run(tmp_path / "s.yaml", {"trials": 6, "agents": agents}, timeout=timeout)
    fatal = [trial for trial in range(6) if not Streams(1, trial)[Purpose.AGENT].integers(4)]
    failures = list(study.failures())
    assert 0 < len(fatal) < 6
    assert [(each.run.label, each.trial) for each in failures] == [("Fatal", t) for t in fatal]
    assert all(cause in each.error for each in failures)
    assert study.summary["trials"].tolist() == [6, 6]
    assert study.trials["link"].tolist() == [0, 1] * 6


def test_a_constructor_that_aborts_fails_alone_and_one_that_raises_is_bad_input(cli):
    agents = "agents=[exhaustive, 'agent.py:Unloadable']"
    assert cli(*COMMAND[3:], "--set", agents, "--set", "trials=2")[0] == 1
    assert pd.read_csv("out/summary.csv")["failed"].tolist() == [0, 2]
    status, _, message = cli(*COMMAND[3:], "--set", agents, "--set", "agents.Unloadable.layers=0")
    assert (status, "agent.py, line" in message, "ZeroDivisionError" in message) == (2, True, True)


def test_an_interrupted_study_says_how_to_keep_the_rows_of_users_code(cli, tmp_path, unbroken):
    afresh = "--set", "agents.Slow.reuse=false"
    process = start(tmp_path, *afresh, env={"PAUSE_S": "0.05"}, preexec_fn=hear_ctrl_c)
    wait_for_rows(tmp_path, process)
    os.killpg(process.pid, signal.SIGINT)
    assert "add `reuse: true`" in process.communicate(timeout=60)[1]
    assert "reused: those of exhaustive, Slow" in resumes(cli, tmp_path, unbroken)


def test_a_study_resumes_after_the_disk_fills(cli, tmp_path, unbroken):
    def fill_at_50_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    process = start(tmp_path, env={"PYTHONDONTWRITEBYTECODE": "1"}, preexec_fn=fill_at_50_kb)
    messages = process.communicate(timeout=120)[1]
    assert (process.returncode, "Traceback" in messages) == (1, False)
    assert "cannot write to out" in messages
    resumes(cli, tmp_path, unbroken)


def test_two_runs_on_one_folder_take_turns(cli, tmp_path, unbroken):
    first = start(tmp_path, "--workers", "1", env={"PAUSE_S": "0.005"})
    wait_for_rows(tmp_path, first)
    assert "800 of 800 trials are stored" in resumes(cli, tmp_path, unbroken)
    first.communicate(timeout=120)
    assert first.returncode == 0


def test_a_failing_trial_fails_alone_and_can_be_replayed(cli, tmp_path, draft_figures):
    agents = "agents=[exhaustive, 'agent.py:Faulty']"
    status, _, messages = cli(*COMMAND[3:], "--set", agents, "--set", "trials=20")
    trials, summary = (
        pd.read_csv(tmp_path / "out" / name) for name in ("trials.csv", "summary.csv")
    )
    errors = trials["error"].dropna()
    assert (status, len(trials)) == (1, 40)
    assert errors.str.contains("ZeroDivisionError").any()
    assert errors.str.contains("past the budget").any()
    assert summary[["trials", "failed"]].values.tolist() == [[20, 0], [20, len(errors)]]
    assert summary["effective_rate"][1] == pytest.approx(trials["effective_rate"][20:].sum() / 20)

    status, _, replayed = cli(*shlex.split(messages.partition("replay it: ")[2])[1:])
    assert status == 1
    assert errors.iloc[0] in replayed


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(tmp_path, unbroken):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "elsewhere").mkdir()
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard": False}
    ) as cluster:
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
        ]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        process = start(tmp_path, "--scheduler", address)
        while process.poll() is None and not (tmp_path / "out" / "study.sqlite").exists():
            time.sleep(0.05)
        # The study has read its inputs, and the workers start only once those are gone.
        (tmp_path / "agent.py").unlink()
        (tmp_path / "paths.csv").unlink()
        options = {"cwd": tmp_path / "elsewhere", "stderr": subprocess.DEVNULL}
        workers = [
            subprocess.Popen(command, env=os.environ | {"PAUSE_S": s}, **options)
            for s in ("0.05", "0.008")
        ]
        try:
            wait_for_rows(tmp_path, process)
            while process.poll() is None and len(cluster.scheduler.workers) < 2:
                time.sleep(0.05)
            workers[0].kill()
            messages = process.communicate(timeout=120)[1]
        finally:
            for running in (*workers, process):
                running.kill()
                running.wait()
    assert process.returncode == 0, messages
    assert (tmp_path / "out" / "trials.csv").read_bytes() == unbroken
