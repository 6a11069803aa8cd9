"""Checking an entry of a scenario's `agents`, and finding its code, its files and its model."""

import inspect
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from beamscout.agents.registry import AGENTS, agent_class
from beamscout.agents.trainable import Trainable
from beamscout.core.errors import InputError, suggestion
from beamscout.core.output import file_digest
from beamscout.study.planning.agent_spec import AgentSpec, explained, has_fit
from beamscout.study.planning.model_file import SavedModel
from beamscout.study.planning.user_code import GivenClass, NamedClass
from beamscout.study.scenario.document import Document, Key, leaves
from beamscout.study.scenario.entries import ENTRY_KEYS, entry_mapping
from beamscout.study.scenario.file_names import files_in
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
    return AgentSpec(name, options, None, fallback, {}, inputs, reuse, saved)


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
    title = name if isinstance(name, str) else f"{name.__module__}:{name.__name__}"
    folders = [folder, Path.cwd()]
    try:
        code = NamedClass.find(name, folders) if isinstance(name, str) else GivenClass.of(name)
        files = {str(file): file.read_bytes() for file in files_in(options)}
        others = {str(file): file_digest(file) for file in _files_named(options, folders)}
        place = f"{document.place(at)}: agents"
        spec = AgentSpec(code.name, options, code, None, files, others, reuse, None, place)
        parameters = inspect.signature(spec.constructor).parameters
        takes_any = any(item.kind is item.VAR_KEYWORD for item in parameters.values())
        unknown = [] if takes_any else [option for option in options if option not in parameters]
        if (
            options.get("model_file")
            and "model_file" not in parameters
            and has_fit(spec.constructor)
        ):
            saved, _ = _saved_model(options["model_file"], spec.short_name, document, at)
            options = saved.about["options"] | options
            spec, unknown = (
                replace(spec, options=options, saved=saved),
                [x for x in unknown if x != "model_file"],
            )
        # What cannot be hashed cannot be stored or sent to a worker either.
        _ = spec.identity
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and "model_file" in options:
            raise
        raise document.error(at, f"cannot load {title}: {explained(error)}") from None
    if unknown:
        hint = suggestion(str(unknown[0]), parameters)
        raise document.error((*at, unknown[0]), f"{title} has no such option; {hint}")
    return spec


def _files_named(options: dict[str, Any], folders: list[Path]) -> Iterator[Path]:
    """Each existing file whose name is among some options, under whatever key."""
    for _, value in leaves(options):
        if isinstance(value, str | Path) and "\0" not in str(value):
            name = os.path.expanduser(value)
            yield from filter(os.path.isfile, (folder / name for folder in folders))
