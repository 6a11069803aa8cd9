"""The `training` section of a scenario."""

from typing import Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from beamscout.core.options import Options
from beamscout.sim.channels.base import ChannelModel
from beamscout.sim.channels.registry import channel_from


class Training(Options):
    """Where trained agents learn. Default: four folds of a file, or fresh draws of a channel."""

    folds: int | None = Field(None, ge=2, le=1000)
    """Split the file's links into this many parts. Each link is played by a model that learnt from
    the other parts. Default: 4."""
    by: str | None = None
    """A column of the file, such as an altitude. Links with the same value share a fold."""
    square_m: float | None = Field(None, gt=0, le=1e6)
    """Where a path table has positions, links in one square of this side share a fold. Default:
    40, or less on a small site."""
    channel: SerializeAsAny[ChannelModel] | None = None
    """Another site to learn from, written like the scenario's own `channel`, in place of folds."""
    trials: int | None = Field(None, ge=1, le=10_000_000)
    """How many sweeps to learn from. Default: 2,000 of a drawn channel, or all of a file's."""
    speed_mps: float | None = Field(None, ge=0, le=1e4)
    """How fast the UEs of a drawn channel move in training. Default: `motion.speed_mps`."""

    @field_validator("channel", mode="before")
    @classmethod
    def _by_model_name(cls, value: Any) -> Any:
        return value if value is None else channel_from(value)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.channel and self.has_folds:
            raise ValueError("folds, by and square_m split the scored file, so give no channel")
        if self.by and self.square_m:
            raise ValueError("give by or square_m, not both")
        return self

    @property
    def has_folds(self) -> bool:
        """Whether it says how to split a file."""
        return bool(self.folds or self.by or self.square_m)
