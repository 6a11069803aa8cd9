"""The files of a study that other programs read."""

import csv
import itertools
import json
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from beamscout.core.output import Output
from beamscout.study.analysis.results import Results
from beamscout.study.analysis.unlisted_files import is_of_study

STUDY_FILES = "trials.csv", "summary.csv", "provenance.json"
RESOLVED = b"# Resolved by beamscout"
"""How a resolved scenario starts."""
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet takes text that starts so for a formula."""


def study_output(folder: Path, inputs: Iterable[Path], force: bool) -> Output:
    return Output(folder, inputs, force, recognise=is_of_study)


def export(results: Results, output: Output) -> None:
    write_rows(output, "trials.csv", results.trial_columns, results.trial_rows())
    write_table(output, "summary.csv", results.summary)
    write_scenario(output, results.record.scenario)
    about = results.record.model_dump(include={"name", "seed", "versions", "inputs"})
    with output.text("provenance.json") as stream:
        stream.write(json.dumps(about, indent=2) + "\n")


def write_scenario(output: Output, text: str) -> Path:
    """As `scenario.yaml` or, if that is the user's or is being run, beside it."""
    if _holds(file := scenario_file(output.folder, text), text):
        return file
    numbered = (f"scenario.resolved.{number}.yaml" for number in itertools.count(2))
    names = itertools.chain(["scenario.yaml", "scenario.resolved.yaml"], numbered)
    name = next(name for name in names if _is_free(output, name))
    with output.text(name) as stream:
        stream.write(text)
    output.clear("scenario.resolved.yaml", "scenario.resolved.[0-9]*.yaml")
    return output.folder / name


def scenario_file(folder: Path, text: str) -> Path:
    """The file in which `write_scenario` has put this text."""
    files = [folder / "scenario.yaml", *sorted(folder.glob("scenario.resolved*.yaml"))]
    return next((file for file in files if _holds(file, text)), files[0])


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and file.read_bytes() == text.encode()


def _is_free(output: Output, name: str) -> bool:
    file = output.folder / name
    if not os.path.lexists(file):
        return True
    # Even `force` spares a scenario that the user wrote from the start, as another name will do.
    was_resolved = file.is_file() and file.read_bytes().startswith(RESOLVED)
    return was_resolved and not output.is_input(name) and (output.force or output.is_ours(name))


def write_table(output: Output, name: str, table: pd.DataFrame) -> None:
    rows = table.astype(object).itertuples(index=False)
    blanked = ([None if isinstance(x, float) and math.isnan(x) else x for x in row] for row in rows)
    write_rows(output, name, list(table.columns), blanked)


def write_rows(
    output: Output, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """CSV in which text stays text: what looks like a formula gets a leading apostrophe."""
    with output.text(name) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        for part in ([header], rows):
            writer.writerows(
                [f"'{x}" if type(x) is str and x.startswith(FORMULA_STARTS) else x for x in row]
                for row in part
            )
