"""The points of a sweep, and the variants of one agent."""

import itertools
import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beamscout.study.scenario.bundled_data import is_bundled
from beamscout.study.scenario.document import Document, Key
from beamscout.study.scenario.file_names import files_in, linked_keys, with_files
from beamscout.study.scenario.loading import Scenario
from beamscout.study.scenario.overrides import withdrawn_by
from beamscout.study.storage.record import Cell

WHOLE_STUDY_KEYS = ("name", "description", "sweep", "cases")


@dataclass(frozen=True)
class Choice:
    """One value of an axis, or one combination of several axes' values."""

    cells: dict[str, Cell]
    """As the results show it."""
    settings: list[tuple[str, Any, str]]
    """Each dotted key, its value, and where that was written."""


def axes(mapping: Any, document: Document, at: Key) -> list[list[Choice]]:
    """The values of each key in a `sweep` or a `vary`."""
    if not isinstance(mapping, dict):
        raise document.error(at, "must map each key to a list of values")
    found, seen = [], set[str]()
    for group, values in mapping.items():
        keys, where = linked_keys(str(group)), (*at, group)
        for key in keys:
            if key in seen or key == "agents" or key.split(".")[0] in WHOLE_STUDY_KEYS:
                raise document.error(where, f"'{key}' cannot be swept" + " twice" * (key in seen))
            for other in (seen - set(keys)).intersection(withdrawn_by(key)):
                raise document.error(where, f"it replaces '{other}', so sweep one or the other")
            seen.add(key)
        if not isinstance(values, list) or not values:
            raise document.error(where, "needs a list of values, such as [0, -10]")
        found.append(_axis(keys, values, document, where))
    return found


def study_axes(scenario: Scenario) -> list[list[Choice]]:
    """The cases, if there are any, and then each key of the sweep."""
    document, settings = scenario.document, scenario.settings
    cases = [_case_axis(settings.cases, document)] if settings.cases else []
    return cases + axes(settings.sweep, document, ("sweep",))


def _case_axis(cases: dict[str, dict[str, Any] | None], document: Document) -> list[Choice]:
    return [
        Choice(
            {"case": name},
            [
                (key, value, document.place(("cases", name, key)))
                for key, value in (keys or {}).items()
            ],
        )
        for name, keys in cases.items()
    ]


def size(choices: list[list[Choice]]) -> int:
    return math.prod(map(len, choices))


def combinations(choices: list[list[Choice]]) -> Iterator[Choice]:
    """The product, with the last axis changing fastest."""
    for picked in itertools.product(*choices):
        yield Choice(
            {key: cell for choice in picked for key, cell in choice.cells.items()},
            [setting for choice in picked for setting in choice.settings],
        )


def _axis(keys: list[str], values: list[Any], document: Document, at: Key) -> list[Choice]:
    folders = [file.parent for file in files_in({",".join(keys): values}) if not is_bundled(file)]
    common = os.path.commonpath(folders) if folders else ""
    choices: dict[str, Choice] = {}
    for index, value in enumerate(values):
        row, where = value if len(keys) > 1 else [value], (*at, index)
        if not isinstance(row, list) or len(row) != len(keys):
            raise document.error(where, f"each entry must be a list of {len(keys)} values")
        pairs = list(zip(keys, row, strict=True))
        cells = {key: _cell(key, item, common) for key, item in pairs}
        if repr(cells) in choices:
            raise document.error(where, f"{value} is listed twice")
        choices[repr(cells)] = Choice(cells, [(*pair, document.place(where)) for pair in pairs])
    return list(choices.values())


def _cell(key: str, value: Any, folder: str) -> Cell:
    """Files are shown from the folder that they share, so results name no machine's paths."""

    def shown(file: Path) -> str:
        return file.name if is_bundled(file) else file.relative_to(folder).as_posix()

    value = with_files(value, shown, key)
    if isinstance(value, str | int | float | None):
        return value
    return json.dumps(value, default=str, ensure_ascii=False)
