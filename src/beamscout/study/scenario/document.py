"""A scenario's plain data, which remembers where each key was written."""

import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from beamscout.core.errors import InputError
from beamscout.formats.files import naming

Key = tuple[str | int, ...]

MAX_BYTES = 2**18
MAX_VALUES = 100_000
MAX_DEPTH = 50
"""Aliases can make a short file enormous, or endless."""


@dataclass
class Document:
    data: dict[str, Any]
    source: str
    lines: dict[Key, int] = field(default_factory=dict)
    replaced: dict[Key, str] = field(default_factory=dict)
    """Where each key that an override or a sweep has since set came from."""

    @classmethod
    def read(cls, file: Path) -> "Document":
        with naming(file):
            if file.stat().st_size > MAX_BYTES:
                raise InputError.at(file, None, f"a scenario is at most {MAX_BYTES // 1024} KiB")
            content = file.read_bytes()
        try:
            lines, data = _lines(content), _yaml().load(content)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise InputError.at(file, mark and mark.line + 1, yaml_problem(error)) from None
        except ValueError as error:
            raise InputError.at(file, None, f"a value cannot be read: {error}") from None
        if data is None:
            raise InputError.at(file, None, "the file is empty; `beamscout init` writes a scenario")
        if not isinstance(data, dict):
            raise InputError.at(file, 1, "a scenario is a mapping of keys, such as 'trials: 200'")
        return cls(unshared(data), str(file), lines)

    def place(self, key: Key) -> str:
        """Where a key was written or, if it was not, its nearest parent."""
        parents = [key[:length] for length in range(len(key), 0, -1)]
        for parent in parents:
            if parent in self.replaced:
                return self.replaced[parent]
        for parent in parents:
            if parent in self.lines:
                return f"{self.source}, line {self.lines[parent]}"
        return self.source

    def where(self, key: Key) -> str:
        """A key's place and its dotted name, with which a message about it starts."""
        name = ".".join(part for part in key if isinstance(part, str))
        return f"{self.place(key)}: {name}" if name else self.place(key)

    def error(self, key: Key, cause: str) -> InputError:
        return InputError(f"{self.where(key)}: {cause}")

    def without(self, *keys: str) -> "Document":
        """A copy that can be changed freely."""
        data = {key: value for key, value in self.data.items() if key not in keys}
        return Document(unshared(data), self.source, self.lines, copy.copy(self.replaced))


def parse_yaml(text: str | bytes) -> Any:
    """A value's text as data. Raises `YAMLError`, also if its aliases make it endless."""
    _lines(text)
    return _yaml().load(text)


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def yaml_problem(error: Exception) -> str:
    problem = str(getattr(error, "problem", None) or error).splitlines()[0]
    if isinstance(error, _TooLarge):
        return problem
    if isinstance(error, DuplicateKeyError):
        return f"{problem.removeprefix('found duplicate ').split(' with value')[0]} is repeated"
    if "'\\t'" in problem:
        return "YAML is indented with spaces, and this line has a tab"
    opened = getattr(error, "context_mark", None)
    context = f", {error.context} from line {opened.line + 1}" if opened else ""  # type: ignore[attr-defined]
    return f"not valid YAML: {problem}{context}"


def unshared(value: Any) -> Any:
    """A copy in plain lists and dicts, in which setting one key cannot change its YAML alias."""
    if isinstance(value, dict):
        return {key: unshared(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [unshared(item) for item in value]
    return value.tolist() if type(value).__module__ == "numpy" else value


def described(value: Any) -> str:
    """Tells data apart. Objects from Python may print alike, so each counts as itself."""
    return repr(value) + json.dumps(value, skipkeys=True, default=id)


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each value at the bottom of nested lists and mappings, with the nearest key above it."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, str(name))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, key)
    else:
        yield key, value


class _TooLarge(MarkedYAMLError):
    """Valid YAML that is past a limit."""


def _lines(text: str | bytes) -> dict[Key, int]:
    lines: dict[Key, int] = {}
    too_deep = f"values nest more than {MAX_DEPTH} deep, or an alias contains itself"
    try:
        root = _yaml().compose(text)
    except RecursionError:
        raise _TooLarge(problem=too_deep) from None
    for count, (key, mark, _) in enumerate(nodes_under(root)):
        if count > MAX_VALUES or len(key) > MAX_DEPTH:
            too_many = f"a scenario holds at most {MAX_VALUES:,} values"
            raise _TooLarge(problem=too_many if count > MAX_VALUES else too_deep, problem_mark=mark)
        lines[key] = mark.line + 1
    return lines


def nodes_under(node: Node | None, key: Key = ()) -> Iterator[tuple[Key, Any, Node]]:
    """Each value's key, the mark of where that is written, and its node, in the text's order."""
    if isinstance(node, MappingNode):
        for name, child in node.value:
            yield (*key, str(name.value)), name.start_mark, child
            yield from nodes_under(child, (*key, str(name.value)))
    elif isinstance(node, SequenceNode):
        for index, child in enumerate(node.value):
            yield (*key, index), child.start_mark, child
            yield from nodes_under(child, (*key, index))
