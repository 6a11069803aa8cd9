"""The quick samples run exactly as typed, page by page, in an empty folder."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import pytest

import beamscout
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario

from .manual import PAGES, blocks

DRAWN_IN_FULL = {"figures.md", "paper.md", "report.md"}
"""These pages are about the figures themselves."""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_samples_run(page, cli, request):
    if page.name not in DRAWN_IN_FULL:
        request.getfixturevalue("draft_figures")
    names = {"__name__": "__main__"}
    for block in blocks(page):
        if block.write_file():
            continue
        if block.language == "python":
            exec(compile(block.text, str(block), "exec"), names)
        elif block.language == "yaml":
            Path("sample.yaml").write_text(block.text, "utf-8")
            assert Plan(load_scenario("sample.yaml")).runs
        elif block.language == "sh":
            for program, *arguments in block.commands:
                assert program == "beamscout", f"{block}: no test runs {program}"
                status, _, messages = cli(*arguments)
                assert status == 0, messages
        else:
            # Those are in test_console_blocks.py.
            assert block.language == "console", f"{block}: no test runs this language"


def test_the_docstrings_examples_run(draft_figures):
    modules = [module.name for module in pkgutil.walk_packages(beamscout.__path__, "beamscout.")]
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner(verbose=False)
    found = (test for name in modules for test in finder.find(importlib.import_module(name)))
    # Before each docstring, with or without examples, doctest checks every file that it has read.
    results = [runner.run(test) for test in found if test.examples]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
