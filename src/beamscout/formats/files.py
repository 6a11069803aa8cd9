"""Open a user's file, and turn whatever goes wrong into a message that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from beamscout.core.errors import InputError, suggestion
from beamscout.core.options import Options

MAX_FILE_BYTES = 2**30
"""About 15 million paths. A file is read whole, which takes several times its size in memory."""

Settings = TypeVar("Settings", bound=Options)


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Report the system's refusal to read or write `file` as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError.at(file, None, (error.strerror or str(error)).lower()) from None


@contextmanager
def decoding(file: Path, fault: str = "") -> Iterator[None]:
    """Report a failure to decode a file as bad input: it is cut off, or has this other `fault`."""
    try:
        yield
    except InputError:
        raise
    # On a damaged file, the libraries raise errors of a dozen unrelated classes.
    except Exception as error:
        fault = fault or f"holds pickled objects, or is no {file.suffix} file"
        raise InputError.at(file, None, f"this is cut off, {fault} ({error})") from None


def check_readable(file: Path, *, any_size: bool = False) -> None:
    """Refuse what is absent, not a plain file, empty or, unless `any_size`, past the limit."""
    with naming(file):
        size = file.stat().st_size
    if not file.is_file():
        raise InputError.at(file, None, "this is a folder or a device, not a file")
    if size == 0:
        raise InputError.at(file, None, "the file is empty")
    if size > MAX_FILE_BYTES and not any_size:
        raise InputError.at(file, None, f"the file is past the limit of {MAX_FILE_BYTES >> 30} GiB")


def read_lines(file: Path) -> list[str]:
    """A UTF-8 file's lines without their ends. The last is empty if the file ends a line."""
    check_readable(file)
    wrong_kind = "this is not UTF-8 text; it is another kind of file, or must be saved as UTF-8"
    try:
        with naming(file):
            text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError.at(file, line, wrong_kind) from None
    if (position := text.find("\0")) >= 0:
        raise InputError.at(file, text.count("\n", 0, position) + 1, wrong_kind)
    return text.split("\n")


def quoted(cell: object) -> str:
    """A piece of a user's file, short enough for a one-line message."""
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")


def checked_options(kind: type[Settings], options: dict[str, Any]) -> Settings:
    """A reader's options, from a call or a command line, where there is no scenario to point at."""
    try:
        return kind.model_validate(options)
    except ValidationError as errors:
        error = errors.errors()[0]
        name = ".".join(map(str, error["loc"][:2]))
        cause = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            cause = f"there is no such option; {suggestion(name, kind.model_fields)}"
        raise InputError(f"{name}: {cause}" if name else cause) from None
