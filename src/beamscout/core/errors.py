"""The errors that users see as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(ValueError):
    """Bad input: a scenario, a file or an argument. The command line exits with 2."""

    @classmethod
    def at(cls, file: str | PathLike[str], line: int | None, cause: str) -> "InputError":
        """The error for `cause` on a line of a file, counted from 1."""
        return cls(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")


class ProtocolError(RuntimeError):
    """An agent asked for something that the link cannot do. It fails that trial alone."""


class AgentCheckError(AssertionError):
    """An agent failed `check_agent`. Its own exception, if it raised one, is the cause."""


class StudyStopped(RuntimeError):
    """A study could not go on, through no fault of its input. Running it again resumes it."""


def check_index(name: str, index: int, count: int, counted: str) -> None:
    """Refuse the option `--name` unless it picks one of `count` things, counted from 0."""
    if index not in range(count):
        raise InputError(f"--{name} {index}: the {counted} are 0 to {count - 1}")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or all of them."""
    names = sorted(known)
    if nearest := get_close_matches(word.lower(), names, n=1, cutoff=0.5):
        return f"did you mean '{nearest[0]}'?"
    return f"known: {', '.join(names)}" if names else "there are none"
