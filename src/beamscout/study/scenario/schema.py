"""The JSON Schema of a scenario, from the same models that validate it."""

from typing import Any

from pydantic.json_schema import models_json_schema

from beamscout.agents.registry import AGENTS, agent_class
from beamscout.sim.channels.registry import CHANNELS, DEFAULT_CHANNEL, channel_class
from beamscout.sim.setup import Setup
from beamscout.study.scenario.loading import StudySettings

USER_CLASS = {"type": "string", "pattern": "^.+:.+$"}
ENTRY_PROPERTIES = {
    "label": {"type": "string", "description": "Names the agent in the results."},
    "vary": {"type": "object", "description": "Options, each with a list of values to run."},
    "trials": {"type": "integer", "minimum": 1, "description": "Replaces the scenario's."},
    "reuse": {"type": "boolean", "description": "Keeps the stored rows of a user's agent."},
}


def scenario_schema() -> dict[str, Any]:
    """Agents and channel models are under `$defs`, as `agent.<name>` and `channel.<name>`."""
    named: dict[str, Any] = {
        "study": StudySettings,
        "setup": Setup,
        **{f"agent.{name}": agent_class(name) for name in AGENTS},
        **{f"channel.{name}": channel_class(name) for name in CHANNELS},
    }
    references, whole = models_json_schema([(model, "validation") for model in named.values()])
    definitions = whole["$defs"]
    own = {
        name: definitions.pop(references[model, "validation"]["$ref"].rpartition("/")[2])
        for name, model in named.items()
    }
    for name in AGENTS:
        _require(own[f"agent.{name}"], "agent", name)
        own[f"agent.{name}"]["properties"] |= ENTRY_PROPERTIES
    for name in CHANNELS:
        _require(own[f"channel.{name}"], "model", name)
    own[f"channel.{DEFAULT_CHANNEL}"]["required"].remove("model")

    properties = own.pop("study")["properties"] | own.pop("setup")["properties"]
    user_entry = {
        "type": "object",
        "properties": {"agent": USER_CLASS, **ENTRY_PROPERTIES},
        "required": ["agent"],
    }
    properties["agents"]["items"] = {"anyOf": [*_choices("agent", AGENTS), USER_CLASS, user_entry]}
    user_channel = {"type": "object", "properties": {"model": USER_CLASS}, "required": ["model"]}
    properties["channel"] = {"anyOf": [*_choices("channel", CHANNELS), USER_CLASS, user_channel]}
    # `training.channel` refers to this.
    definitions["ChannelModel"] = properties["channel"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "beamscout scenario",
        "type": "object",
        "additionalProperties": False,
        "properties": properties,
        "$defs": definitions | own,
    }


def _require(schema: dict[str, Any], key: str, name: str) -> None:
    schema["properties"][key] = {"const": name}
    schema["required"] = sorted({key, *schema.get("required", [])})


def _choices(kind: str, names: dict[str, str]) -> list[dict[str, Any]]:
    return [{"enum": list(names)}, *({"$ref": f"#/$defs/{kind}.{name}"} for name in names)]
