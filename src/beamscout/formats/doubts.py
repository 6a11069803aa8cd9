"""What a file leaves open. All of it goes into one refusal, so that one edit settles it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from beamscout.core.errors import InputError


class DoubtError(InputError):
    """A refusal that the user answers with options. `example` is the first that it names."""

    example: tuple[str, Any] | None = None


@dataclass(eq=False)
class Doubts:
    """Collects doubts while a file is read in its likeliest sense, and raises them on exit."""

    file: Path
    _causes: list[tuple[int | None, str]] = field(default_factory=list, init=False)
    _example: tuple[str, Any] | None = field(default=None, init=False)

    def option(self, name: str, *values: Any) -> str:
        """An option for a message. The first one becomes the refusal's example."""
        self._example = self._example or (name, values[0])
        return option(name, *values)

    def doubt(self, cause: str, line: int | None = None) -> None:
        """Note a reason to refuse the file, and read on as the first option that it names would."""
        self._causes.append((line, cause))

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError.at(self.file, line, cause)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # An error that follows a doubt may only come from reading on in the wrong sense.
        if self._causes and (error is None or isinstance(error, InputError)):
            (line, first), *others = self._causes
            more = (f". Also, {f'on line {at}, ' if at else ''}{cause}" for at, cause in others)
            refusal = DoubtError(str(self.error(first + "".join(more), line)))
            refusal.example = self._example
            raise refusal from None


def option(name: str, *values: Any) -> str:
    """An option as a scenario spells it. Several values are alternatives.

    >>> option("ids", True, "row")
    '`ids: true` or `ids: row`'
    """
    *others, last = (f"`{name}: {as_yaml(value)}`" for value in values)
    return f"{', '.join(others)} or {last}" if others else last


def as_yaml(value: Any) -> str:
    """Numbers, text, and lists and mappings of them, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and not value.isidentifier():
        return json.dumps(value, ensure_ascii=False)
    return str(value).lower() if isinstance(value, bool) else str(value)
