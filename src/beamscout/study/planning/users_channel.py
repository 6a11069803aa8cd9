"""Loading the classes that a scenario names as its channel, or as its training channel."""

from functools import partial
from pathlib import Path
from typing import Any

from beamscout.sim.channels.registry import is_users_class
from beamscout.sim.channels.users import UsersChannel
from beamscout.study.planning.user_constructor import UserConstructor
from beamscout.study.scenario.document import Document, Key, described
from beamscout.study.scenario.validation import validated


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
        own = {key: item for key, item in keys.items() if key in UsersChannel.model_fields}
        options = {key: item for key, item in keys.items() if key not in own}
        scenario = Path(document.source)
        folders = [scenario.resolve().parent] * scenario.is_file() + [Path.cwd()]
        user = UserConstructor(keys["model"], options, folders, document, at)
        user.check(options, document, at, *UsersChannel.model_fields)
        if taken := own.keys() & user.parameters - {"model"}:
            cause = f"beamscout reads this key itself, so rename that argument of {user.title}"
            raise document.error((*at, taken.pop()), cause)
        if not callable(getattr(user.code.load(), "paths", None)):
            raise document.error(at, f"{user.title} has no method paths(self, rng)")
        self.inputs += user.code.sources
        channel = validated(UsersChannel, own | {"model": user.code.name}, document, at)
        return channel.made_by(partial(user, options), options)
