"""The channel models by name. Each is imported only when a scenario asks for it."""

from pkgutil import resolve_name
from typing import Any

from beamscout.core.errors import suggestion
from beamscout.sim.channels.base import ChannelModel

CHANNELS = {
    "saleh_valenzuela": "saleh_valenzuela:SalehValenzuela",
    "cdl": "tr38901.cdl:CDL",
    "uma": "tr38901.urban:UMa",
    "umi": "tr38901.urban:UMi",
    "geometric": "geometric:Geometric",
    "paths": "path_table:PathTableChannel",
    "matrices": "matrices:Matrices",
    "measured": "measured:Measured",
}
DEFAULT_CHANNEL = "saleh_valenzuela"


def channel_class(name: str) -> type[ChannelModel]:
    return resolve_name(f"beamscout.sim.channels.{CHANNELS[name]}")


def channel_name(section: Any) -> str:
    name = section.get("model") if isinstance(section, dict) else section
    return DEFAULT_CHANNEL if name is None else str(name).lower()


def is_users_class(model: Any) -> bool:
    """Whether a section's `model` is a class, or names one. A study loads those itself."""
    return isinstance(model, type) or (isinstance(model, str) and ":" in model)


def channel_from(section: Any) -> ChannelModel:
    """The model that a scenario's `channel` section describes, or names."""
    if isinstance(section, ChannelModel):
        return section
    name = channel_name(section)
    if hasattr(section.get("model") if isinstance(section, dict) else section, "paths"):
        raise ValueError("model: give the channel's class and its options, not an instance of it")
    if name not in CHANNELS:
        hint = "write it as file.py:Class" if name.endswith(".py") else suggestion(name, CHANNELS)
        raise ValueError(f"model: there is no channel model '{name}'; {hint}")
    options = section if isinstance(section, dict) else {}
    return channel_class(name).model_validate({**options, "model": name})
