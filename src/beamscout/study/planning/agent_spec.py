"""An entry of a scenario's `agents`, checked, and ready to make a fresh agent for each trial."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, cast

from beamscout.agents.base import Agent
from beamscout.agents.registry import agent_class
from beamscout.agents.trainable import Trainable
from beamscout.core.protocol import Aligner
from beamscout.core.task import Task
from beamscout.study.planning.model_file import SavedModel
from beamscout.study.planning.user_code import UserClass
from beamscout.study.planning.user_constructor import CannotMake, UserConstructor
from beamscout.study.scenario.file_names import with_files
from beamscout.study.storage.provenance import digest


@dataclass(frozen=True)
class AgentSpec:
    name: str
    options: dict[str, Any]
    user: UserConstructor | None = None
    """That of a user's agent; `None` for a built-in one."""
    fallback: "AgentSpec | None" = None
    other_inputs: dict[str, str] = field(default_factory=dict)
    """The hash of each file that is named by an option, under whatever key."""
    reuse: bool = False
    saved: SavedModel | None = None
    """The model in its `model_file`."""

    def make(self, trained: Callable[["AgentSpec"], Aligner] | None = None) -> Aligner:
        """A new agent. `trained` makes its `learner`, which would otherwise be untrained."""
        if trained and self.learner is self:
            return trained(self)
        options = dict(self.options)
        if self.saved:
            del options["model_file"]
        if self.fallback is not None:
            options["fallback"] = partial(self.fallback.make, trained)
        if self.user is None:
            agent = self.constructor(**options)
            return self.saved.give_to(agent) if self.saved else agent
        agent = self.user(options)
        if not callable(getattr(agent, "align", None)):
            raise CannotMake(f"{self.user.place}: {self.name} has no align method")
        with self.user.loading():
            return self.saved.give_to(agent) if self.saved else agent

    @property
    def code(self) -> UserClass | None:
        return self.user.code if self.user else None

    def sample(self) -> Any:
        """Something to ask what kind of agent this is, before the study starts.

        For most users' agents it is the class, as their constructors may crash or hang, and so
        are called only in a worker.
        """
        kind = self.constructor
        is_ours = isinstance(kind, type) and issubclass(kind, Agent)
        return self.make() if is_ours else kind

    @property
    def short_name(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def learner(self) -> "AgentSpec":
        """The part of this agent that learns from a site, if any does: itself, or its fallback."""
        return self.fallback.learner if self.fallback and not self._learns else self

    @property
    def needs_training(self) -> bool:
        return self._learns and self.saved is None

    @property
    def uses_context(self) -> bool:
        return bool(self.options.get("use_context"))

    @cached_property
    def _learns(self) -> bool:
        kind = self.constructor
        if isinstance(kind, type) and issubclass(kind, Trainable):
            return cast(Trainable, self.make()).uses_training
        return has_fit(kind)

    def training_settings(self, task: Task) -> dict[str, Any] | None:
        """All that a built-in agent's model depends on. A user's may depend on anything."""
        return None if self.code else cast(Trainable, self.make()).training_settings(task)

    def misfit(self, task: Task) -> str | None:
        """Why its saved model does not suit a task."""
        return self.saved.misfit(task, self.training_settings(task) or {}) if self.saved else None

    @property
    def constructor(self) -> Callable[..., Aligner]:
        return self.code.load() if self.code else agent_class(self.name)

    @cached_property
    def is_users(self) -> bool:
        """Whether it runs any code of the user's."""
        return bool(self.code or (self.fallback and self.fallback.is_users))

    @property
    def keeps_rows(self) -> bool:
        """Whether stored rows may stand for new ones. Users' code can depend on anything."""
        return self.reuse or not (self.code or (self.fallback and not self.fallback.keeps_rows))

    @property
    def entry(self) -> dict[str, Any]:
        """As a resolved scenario states it."""
        nested = {"fallback": self.fallback.entry} if self.fallback else {}
        return {"agent": self.name, **self.options, **nested} | (
            {"reuse": True} if self.reuse else {}
        )

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The hash of each of the user's files that this agent is known to read, by its name."""
        contents: dict[Any, bytes] = (
            {**self.user.files, **self.user.code.sources} if self.user else {}
        )
        hashes = {str(file): hashlib.sha256(text).hexdigest() for file, text in contents.items()}
        return hashes | self.other_inputs | (self.fallback.inputs if self.fallback else {})

    @cached_property
    def portable_entry(self) -> dict[str, Any]:
        """The entry, wherever its files lie."""
        return with_files(self.entry, lambda file: file.name)

    @cached_property
    def identity(self) -> str:
        """A hash that tells this agent from any other. Adding `reuse` leaves it as it is."""
        own = self.code and hashlib.sha256(self.code.own_source).hexdigest()
        entry = [self.name, with_files(self.options, lambda file: file.name)]
        fallback = self.fallback and self.fallback.identity
        return digest([entry, own, list(self.inputs.values()), fallback])


def has_fit(kind: Any) -> bool:
    """Whether a class has `fit(self, dataset)`. An estimator's `fit(self, x, y)` is not that."""
    try:
        inspect.signature(kind.fit).bind("self", "dataset")
    except (AttributeError, TypeError, ValueError):
        return False
    return True
