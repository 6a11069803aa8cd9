"""The part of a study that a user has asked to see, by the names that they typed."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from beamscout.core.errors import InputError, suggestion
from beamscout.study.analysis.results import Results, variant_cells
from beamscout.study.storage.record import Cell, RunRecord

Names = str | Sequence[str] | None
Where = Mapping[str, Any] | None


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def chosen_runs(results: Results, agents: Names = None, where: Where = None) -> list[RunRecord]:
    """Those agents' runs, in the order given, that have those values of swept or varied keys.

    A run that does not vary a key is kept, whatever value is asked for.
    """
    runs = results.record.runs
    if labels := listed(agents):
        runs = [run for label in labels for run in results.runs_of(label)]
        runs.sort(key=lambda run: run.point)
    for key, wanted in (where or {}).items():
        values = [cells_of(run)[key] for run in runs if key in cells_of(run)]
        if not values:
            keys = {key for run in runs for key in cells_of(run)}
            raise InputError(f"'{key}' is neither swept nor varied; {suggestion(key, keys)}")
        # A list may be one value, such as an array's shape, or several.
        is_one = not isinstance(wanted, list | tuple) or any(_is(x, wanted) for x in values)
        asked = [wanted] if is_one else list(wanted) or [wanted]
        for value in asked:
            if not any(_is(cell, value) for cell in values):
                known = ", ".join(dict.fromkeys(map(_text, values)))
                raise InputError(f"no run has {key} = {_text(value)}; it takes {known}")
        runs = [
            run
            for run in runs
            if key not in cells_of(run) or any(_is(cells_of(run)[key], value) for value in asked)
        ]
    return runs


def where_note(where: Where) -> str:
    """For a caption, since a key that has one value left is named nowhere else."""
    held = ", ".join(f"{key} = {_text(value)}" for key, value in (where or {}).items())
    return f" With {held}." if held else ""


def cells_of(run: RunRecord) -> dict[str, Cell]:
    return run.swept | variant_cells(run.variant)


def _is(cell: Cell, value: Any) -> bool:
    return _text(cell) == _text(value) or (not isinstance(value, list | tuple) and cell == value)


def _text(value: Any) -> str:
    """As in a scenario. A variant keeps Python's words for these three, as text."""
    text = json.dumps(value, default=str) if isinstance(value, list | tuple | dict) else str(value)
    return {"None": "null", "True": "true", "False": "false"}.get(text, text)
