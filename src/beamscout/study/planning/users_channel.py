"""Loading the classes that a scenario names as its channel, or as its training channel."""

import inspect
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from beamscout.core.errors import suggestion
from beamscout.sim.channels.registry import is_users_class
from beamscout.sim.channels.users import UsersChannel
from beamscout.study.planning.agent_spec import CannotMake, at_hand, explained
from beamscout.study.planning.user_code import GivenClass, NamedClass, UserClass
from beamscout.study.scenario.document import Document, Key, described
from beamscout.study.scenario.file_names import files_in, with_files
from beamscout.study.scenario.validation import validated
from beamscout.study.storage.provenance import digest


class UsersChannels:
    def __init__(self) -> None:
        self._loaded: dict[str, UsersChannel] = {}
        self.inputs: list[Path] = []
        """The files of the user's code that were read."""

    def loaded(self, data: dict[str, Any], document: Document, at: Key = ()) -> dict[str, Any]:
        """A setup's data, with a channel model in place of each section that names a class."""
        data, section = dict(data), data.get("channel")
        if not at and isinstance(data.get("training"), dict):
            data["training"] = self.loaded(data["training"], document, ("training",))
        keys = section if isinstance(section, dict) else {"model": section}
        if is_users_class(keys.get("model")):
            if (written := described(keys)) not in self._loaded:
                self._loaded[written] = self._load(keys, document, (*at, "channel"))
            data["channel"] = self._loaded[written]
        return data

    def _load(self, keys: dict[str, Any], document: Document, at: Key) -> UsersChannel:
        name, scenario = keys["model"], Path(document.source)
        title = name if isinstance(name, str) else f"{name.__module__}:{name.__name__}"
        options = {key: item for key, item in keys.items() if key not in UsersChannel.model_fields}
        folders = [scenario.resolve().parent] * scenario.is_file() + [Path.cwd()]
        try:
            code = NamedClass.find(name, folders) if isinstance(name, str) else GivenClass.of(name)
            files = {str(file): file.read_bytes() for file in files_in(options)}
            parameters = inspect.signature(kind := code.load()).parameters
            takes_any = any(item.kind is item.VAR_KEYWORD for item in parameters.values())
            unknown = [key for key in options if not (takes_any or key in parameters)]
            # What cannot be hashed cannot be sent to a worker either.
            digest(options)
        except (Exception, SystemExit) as error:
            raise document.error(at, f"cannot load {title}: {explained(error)}") from None
        if unknown:
            hint = suggestion(str(unknown[0]), [*parameters, *UsersChannel.model_fields])
            raise document.error((*at, unknown[0]), f"{title} has no such option; {hint}")
        own = {key: item for key, item in keys.items() if key not in options}
        if taken := own.keys() & parameters.keys() - {"model"}:
            cause = f"beamscout reads this key itself, so rename that argument of {title}"
            raise document.error((*at, taken.pop()), cause)
        if not callable(getattr(kind, "paths", None)):
            raise document.error(at, f"{title} has no method paths(self, rng)")
        self.inputs += code.sources
        channel = validated(UsersChannel, own | {"model": code.name}, document, at)
        place = f"{document.place(at)}: {'.'.join(map(str, at))}"
        return channel.made_by(partial(_made, code, options, files, place), options)


def _made(code: UserClass, options: dict[str, Any], files: dict[str, bytes], place: str) -> Any:
    """A constructor may crash or hang, so in a study only a worker calls this."""
    options = with_files(deepcopy(options), lambda file: at_hand(file, files[str(file)]))
    try:
        return code.load()(**options)
    except (Exception, SystemExit) as error:
        raise CannotMake(f"{place}: cannot load {code.name}: {explained(error)}") from None
