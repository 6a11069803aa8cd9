"""The files that a scenario names: under `file`, `*_file` and `patterns`, and users' classes."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from beamscout.study.scenario.bundled_data import bundled_file

AGENT_AT_PATH = re.compile(r"(.+\.py|.*[/\\][\w.]+):([\w.]+)")
"""`file.py:Class`, or `folder/package.module:Class`."""
CLASS_KEY = re.compile(r"(.*\.)?(agents?|fallback|channel|channel\.model)")
"""The dotted keys whose values may name a class."""


def linked_keys(key: str) -> list[str]:
    """A sweep key may list several keys, which then move together."""
    return [part.strip() for part in key.split(",")]


def is_file_key(key: str) -> bool:
    name = key.rsplit(".", 1)[-1]
    return name == "file" or name.endswith("_file") or key.endswith("codebook.patterns")


def with_files(value: Any, rename: Callable[[Path], str], key: str = "") -> Any:
    """A copy of the data under `key`, with every file's name passed through `rename`."""
    if isinstance(value, dict):
        section = key.rsplit(".", 1)[-1]
        within = f"{section}." if section in ("channel", "codebook") else ""
        return {name: with_files(item, rename, f"{within}{name}") for name, item in value.items()}
    if isinstance(value, list):
        keys = linked_keys(key)
        if len(keys) == 1:
            return [with_files(item, rename, key) for item in value]
        return [
            [with_files(item, rename, name) for name, item in zip(keys, row, strict=True)]
            if isinstance(row, list) and len(row) == len(keys)
            else row
            for row in value
        ]
    if isinstance(value, str | Path) and is_file_key(key):
        return rename(Path(value))
    names_class = isinstance(value, str) and CLASS_KEY.fullmatch(key)
    if names_class and (match := AGENT_AT_PATH.fullmatch(value)):
        return f"{rename(Path(match[1]))}:{match[2]}"
    return value


def located(value: Any, *folders: Path, key: str = "") -> Any:
    """The data with absolute names. Each file is in the first of `folders` that has it.

    Where none has it, a name with no folder may be that of a bundled file.
    """

    def locate(file: Path) -> str:
        try:
            candidates = [os.path.realpath(folder / os.path.expanduser(file)) for folder in folders]
        except ValueError:
            # No file can have this name. The check of its key says so, with the line.
            return str(folders[0] / file)
        return next(filter(os.path.isfile, candidates), str(bundled_file(file) or candidates[0]))

    return with_files(value, locate, key)


def files_in(value: Any) -> list[Path]:
    found: list[Path] = []
    with_files(value, lambda file: found.append(file) or "")  # type: ignore[func-returns-value]
    return found
