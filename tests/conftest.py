import compileall
import gc
import os
from pathlib import Path

import pytest
from filelock import FileLock

# The tests run in parallel, and pools that fight over the cores double the suite's time. The last
# name is the count of cores that a study sees, so it starts more workers only if a test asks.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(name, "1")

# As the command does: the libraries' lasting objects make frequent collections slow.
gc.set_threshold(50_000)

ROOT = Path(__file__).parents[1]


def pytest_sessionstart():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the source."""
    for folder in ("src", "sim", "agents"):
        compileall.compile_dir(ROOT / folder, quiet=2)


def pytest_collection_finish():
    """The libraries are loaded by now, and the collector need not scan their objects again."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """Other people's measurements and ray traces, whose licences keep them out of this project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party data folder is not beside this checkout")
    return folder


@pytest.fixture(autouse=True)
def no_notices(monkeypatch):
    """Whether Numba has to compile depends on what ran before, and no test's output should."""
    monkeypatch.setattr("beamscout.core.notices.deliver", lambda notice: None)


@pytest.fixture
def draft_figures(monkeypatch):
    """For tests that look at no picture. Each figure is made, and each part of it is drawn once.

    It is not laid out or turned into pixels, its files are blank, and it has no copy for a phone.
    """
    from matplotlib.figure import Figure

    savefig = Figure.savefig

    def save_draft(figure, file, **options):
        if figure.stale:
            figure.draw_without_rendering()
        savefig(Figure((0.1, 0.1)), file, **options)

    monkeypatch.setattr(Figure, "savefig", save_draft)
    monkeypatch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)
    monkeypatch.setattr("beamscout.report.page.writing.PHONE_PANELS", 0)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its status, output and messages."""
    from beamscout.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def small_paper(cli, draft_figures, tmp_path_factory, worker_id):
    """Gives the results of `beamscout paper` with `--small`. All tests share one run of it."""
    temporary = tmp_path_factory.getbasetemp()
    shared = temporary if worker_id == "master" else temporary.parent

    def run(name, *options):
        kept = shared / "_".join([name, *options]).replace("/", "_")
        with FileLock(f"{kept}.lock"):
            if not kept.exists():
                status, _, messages = cli("paper", name, *options, "--small", "--workers", 1)
                assert status == 0, messages
                Path(messages.rpartition("Results are in ")[2].strip()).rename(kept)
        return kept

    return run


@pytest.fixture
def path_table(tmp_path):
    """Writes rows of a path table, and returns the scenario's `channel` section."""

    def write(header, *rows):
        file = tmp_path / f"paths{len(list(tmp_path.glob('paths*')))}.csv"
        file.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
        return {"model": "paths", "file": str(file)}

    return write
