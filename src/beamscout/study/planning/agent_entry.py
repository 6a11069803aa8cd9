"""Checking an entry of a scenario's `agents`, and finding its code, its files and its model."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beamscout.agents.registry import AGENTS, agent_class
from beamscout.agents.trainable import Trainable
from beamscout.core.errors import suggestion
from beamscout.core.output import file_digest
from beamscout.study.planning.agent_spec import AgentSpec, has_fit
from beamscout.study.planning.model_file import SavedModel
from beamscout.study.planning.user_constructor import UserConstructor
from beamscout.study.scenario.document import Document, Key, leaves
from beamscout.study.scenario.entries import ENTRY_KEYS, entry_mapping
from beamscout.study.scenario.validation import validated


def agent_spec(entry: dict[str, Any], document: Document, at: Key, folder: Path) -> AgentSpec:
    """Check the entry found under `at`. Modules are looked for in `folder` too."""
    name, options = entry.get("agent"), {k: v for k, v in entry.items() if k not in ENTRY_KEYS}
    if not isinstance(reuse := entry.get("reuse") or False, bool):
        raise document.error((*at, "reuse"), "must be true or false")
    if isinstance(name, type):
        name = _built_in_name(name) or name
    if isinstance(name, type) or (isinstance(name, str) and ":" in name):
        return _user_agent(name, options, reuse, document, at, folder)
    if name is None:
        raise document.error(at, "an entry is a name, or a mapping with the key 'agent'")
    if hasattr(name, "align"):
        raise document.error(at, "give the agent's class and its options, not an instance of it")
    name = str(name).lower()
    if name not in AGENTS:
        hint = "write it as file.py:Class" if name.endswith(".py") else suggestion(name, AGENTS)
        raise document.error((*at, "agent") if len(entry) > 1 else at, f"no agent '{name}'; {hint}")
    model, fallback = agent_class(name), None
    if "fallback" in model.model_fields and options.get("fallback") is not None:
        inner = entry_mapping(options.pop("fallback"))
        fallback = agent_spec(inner, document, (*at, "fallback"), folder)
    saved, inputs = None, dict[str, str]()
    if issubclass(model, Trainable) and options.get("model_file") is not None:
        saved, inputs = _saved_model(options["model_file"], name, document, at)
        options = saved.about["options"] | options
    agent = validated(model, options, document, at, ENTRY_KEYS)
    options = agent.model_dump(mode="json", exclude={"fallback"})
    return AgentSpec(name, options, None, fallback, inputs, reuse, saved)


def _saved_model(
    file: Any, name: str, document: Document, at: Key
) -> tuple[SavedModel, dict[str, str]]:
    """The model in a file, and the file's hash by its name."""
    try:
        saved = SavedModel.from_bytes(Path(str(file)).read_bytes())
        if saved.about["agent"] != name:
            raise ValueError(f"it is a model of {saved.about['agent']}, not of {name}")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise document.error((*at, "model_file"), f"{file}: {cause}") from None
    return saved, {str(file): file_digest(Path(file))}


def _built_in_name(kind: type) -> str | None:
    location = f"{kind.__module__}:{kind.__name__}".removeprefix("beamscout.agents.")
    return next((name for name in AGENTS if AGENTS[name] == location), None)


def _user_agent(
    name: str | type,
    options: dict[str, Any],
    reuse: bool,
    document: Document,
    at: Key,
    folder: Path,
) -> AgentSpec:
    folders, saved = [folder, Path.cwd()], None
    user = UserConstructor(name, options, folders, document, at)
    with user.loading():
        inputs = {str(file): file_digest(file) for file in _files_named(options, folders)}
    arguments, is_own_option = dict(options), "model_file" in user.parameters
    if options.get("model_file") and not is_own_option and has_fit(user.code.load()):
        short_name = user.code.name.rpartition(":")[2]
        saved, _ = _saved_model(arguments.pop("model_file"), short_name, document, at)
        options = saved.about["options"] | options
    user.check(arguments, document, at)
    return AgentSpec(user.code.name, options, user, None, inputs, reuse, saved)


def _files_named(options: dict[str, Any], folders: list[Path]) -> Iterator[Path]:
    """Each existing file whose name is among some options, under whatever key."""
    for _, value in leaves(options):
        if isinstance(value, str | Path) and "\0" not in str(value):
            name = os.path.expanduser(value)
            yield from filter(os.path.isfile, (folder / name for folder in folders))
