"""Checking and calling the constructor of a user's agent or channel."""

import copy
import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from beamscout.core.errors import InputError, suggestion
from beamscout.study.planning.user_code import STAND_IN_NAME, GivenClass, NamedClass, folder_with
from beamscout.study.scenario.document import Document, Key
from beamscout.study.scenario.file_names import files_in, with_files
from beamscout.study.storage.provenance import digest


class CannotMake(InputError):
    """A user's class could not be loaded or called, or made something that is no agent."""


class UserConstructor:
    """The class that is named under `at`, with all that another machine needs to call it."""

    def __init__(
        self, name: Any, options: dict[str, Any], folders: list[Path], document: Document, at: Key
    ) -> None:
        is_named = isinstance(name, str)
        self.title = name if is_named else f"{name.__module__}:{name.__name__}"
        self.place = document.where(at)
        with self.loading():
            self.code = NamedClass.find(name, folders) if is_named else GivenClass.of(name)
            self.files = {str(file): file.read_bytes() for file in files_in(options)}
            """The content of each file that the options name."""
            parameters = inspect.signature(self.code.load()).parameters
            # What cannot be hashed cannot be stored or sent to a worker either.
            digest(options)
        self.parameters = set(parameters)
        self.takes_any = any(item.kind is item.VAR_KEYWORD for item in parameters.values())

    def check(self, options: dict[str, Any], document: Document, at: Key, *others: str) -> None:
        """Refuse an option that it does not take. `others` are keys that may have been meant."""
        for key in options:
            if not (self.takes_any or key in self.parameters):
                hint = suggestion(str(key), [*self.parameters, *others])
                raise document.error((*at, key), f"{self.title} has no such option; {hint}")

    def __call__(self, options: dict[str, Any]) -> Any:
        """A constructor may crash or hang, so in a study only a worker calls this."""
        options = with_files(copy.deepcopy(options), self._at_hand)
        with self.loading():
            return self.code.load()(**options)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Report whatever goes wrong at the class's place in the scenario."""
        try:
            yield
        except (Exception, SystemExit) as error:
            cause = f"cannot load {self.title}: {explained(error)}"
            raise CannotMake(f"{self.place}: {cause}") from None

    def _at_hand(self, file: Path) -> str:
        """The file or, on a worker that lacks it, a temporary copy."""
        return str(folder_with(file.parent, ((file, self.files[str(file)]),)) / file.name)


def explained(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = Path(frame.filename).parent == Path(__file__).parent or frame.filename.startswith("<")
    place = "" if is_ours else f"{frame.filename}, line {frame.lineno}: "
    return f"{place}{type(error).__name__}: {error}".replace(
        f"module '{STAND_IN_NAME}'", "the file"
    )
