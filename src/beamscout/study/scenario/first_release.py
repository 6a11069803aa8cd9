"""The physics of version 0.1.0, which the scenarios that it resolved keep."""

from typing import Any

from beamscout.study.scenario.overrides import options_of

CHANNEL_PHYSICS = {"wavefront": "plane", "oxygen_absorption": False}


def with_first_release_physics(data: dict[str, Any]) -> dict[str, Any]:
    """A scenario's keys, with no squint, near field or oxygen unless they ask for it."""
    link, channel = data.get("link") or {}, data.get("channel") or {}
    channel = {"model": channel} if isinstance(channel, str) else channel
    if not (isinstance(link, dict) and isinstance(channel, dict)):
        return data
    kept = {key: value for key, value in CHANNEL_PHYSICS.items() if key in options_of(channel)}
    return {**data, "link": {"beam_squint": False, **link}, "channel": {**kept, **channel}}
