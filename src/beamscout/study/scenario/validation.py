"""Pydantic's findings as one message that names the file, the line and the cause."""

import re
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from beamscout.core.errors import suggestion
from beamscout.sim.channels.base import ChannelModel
from beamscout.sim.channels.registry import channel_class, channel_name
from beamscout.study.scenario.document import Document, Key

Model = TypeVar("Model", bound=BaseModel)
PLAINER = {
    "Input should": "must",
    "a valid integer": "a whole number",
    "a valid dictionary": "a mapping",
    "a valid string": "text",
    "a valid tuple": "a list",
    "List should": "must",
    "Tuple should": "must",
    "a valid ": "a ",
    ", got a number with a fractional part": "",
    " after validation": "",
}
"""Pydantic's words, and a scenario's."""


def validated(
    model: type[Model], data: Any, document: Document, at: Key = (), siblings: tuple[str, ...] = ()
) -> Model:
    """`data`, found under `at` beside the keys `siblings`, as a `model`."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key, cause = _written_part(error["loc"], data), error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        cause = f"unknown key; {_nearest_key(model, data, key, siblings)}"
    elif error["type"] == "missing" and isinstance(error["loc"][-1], str):
        cause = f"needs a value for '{error['loc'][-1]}'"
    elif error["type"] == "model_type":
        keys = list(_section(model, data, key).model_fields)
        cause = f"must be a mapping with keys such as {' and '.join(keys[:2])}"
    elif about := re.match(r"(\w+): (.*)", cause, re.DOTALL):
        key, cause = (*key, about[1]), about[2]
    elif not isinstance(error["input"], dict) and not cause.startswith(("there is no", "cannot")):
        given = "nothing" if error["input"] is None else repr(error["input"])[:60]
        for theirs, ours in PLAINER.items():
            cause = cause.replace(theirs, ours)
        cause = f"{cause} (got {given})"
    raise document.error((*at, *key), cause)


def _written_part(location: Key, data: Any) -> Key:
    """Pydantic adds the names of a union's members to a location; they are in no file."""
    key: list[str | int] = []
    for part in location:
        if (isinstance(data, dict) and part in data) or (
            isinstance(data, list) and isinstance(part, int) and part < len(data)
        ):
            key.append(part)
            data = data[part]  # type: ignore[index]
    return tuple(key)


def _section(model: type[BaseModel], data: Any, key: Key) -> type[BaseModel]:
    for part in key:
        data = data[part]
        if inner := _inner_model(model, str(part)):
            model = channel_class(channel_name(data)) if inner is ChannelModel else inner
    return model


def _inner_model(model: type[BaseModel], name: str) -> type[BaseModel] | None:
    annotation = model.model_fields[name].annotation if name in model.model_fields else None
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
    return None


def _nearest_key(model: type[BaseModel], data: Any, key: Key, siblings: tuple[str, ...]) -> str:
    section, word = _section(model, data, key[:-1]), str(key[-1])
    for name in model.model_fields:
        inner = _inner_model(model, name)
        if inner and word.removeprefix(f"{name}.") in inner.model_fields:
            return f"'{word.removeprefix(f'{name}.')}' goes under '{name}'"
    return suggestion(word, [*section.model_fields, *(siblings if len(key) == 1 else ())])
