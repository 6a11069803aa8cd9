"""An agent and its task outside a study, made from the arguments of a Python call."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from beamscout.agents.trainable import Trainable
from beamscout.core.codebook import Codebook
from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.protocol import Aligner
from beamscout.core.task import MAX_PAIRS, End, Task
from beamscout.formats.files import checked_options
from beamscout.sim.settings.ends import BSSettings, EndSettings
from beamscout.study.planning.agent_entry import agent_spec
from beamscout.study.planning.agent_spec import AgentSpec, has_fit
from beamscout.study.planning.model_file import SavedModel
from beamscout.study.scenario.document import Document
from beamscout.study.scenario.file_names import located


def stated_end(name: str, described: Any) -> End:
    """The `ue` or the `bs`, from a `Codebook`, a DFT array's `antennas` or a scenario's section.

    It has one RF chain unless the section says otherwise.
    """
    if isinstance(described, Codebook):
        return End(described)
    section = dict(described) if isinstance(described, Mapping) else {"antennas": described}
    try:
        if name == "ue":
            return checked_options(EndSettings, section).build()
        settings = checked_options(BSSettings, {"rf_chains": 1} | section)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return settings.build(settings.rf_chains)


def hardware_task(
    ue: End, bs: End, budget: int = 1, seed: int | list[int] = 0, **known: Any
) -> Task:
    """The task of real hardware: codebook beams only, and a noise floor that is unknown.

    `known` replaces those or any other fields of the `Task`.
    """
    if (pairs := ue.codebook.size * bs.codebook.size) > MAX_PAIRS:
        raise InputError(f"there are {pairs:,} beam pairs, past the limit of {MAX_PAIRS:,}")
    fields: dict[str, Any] = {"noise_power": 0.0, "shaped_beams": False} | known
    return Task(ue, bs, budget, np.random.default_rng(seed), **fields)


def is_instance(agent: Any) -> bool:
    return hasattr(agent, "align") and not isinstance(agent, type)


@dataclass(frozen=True)
class AgentMaker:
    """Gives a fresh agent on each call of `make`, as a study has."""

    make: Callable[[], Aligner]
    spec: AgentSpec | None = None
    """Of an agent that was given as a scenario gives it."""

    @classmethod
    def of(cls, agent: Any, options: Mapping[str, Any], caller: str) -> "AgentMaker":
        """From a name, an entry, a class, a function that makes an agent, or an instance."""
        if is_instance(agent):
            if options:
                cause = "options go with a class or a name, not with an instance"
                raise InputError(f"{caller}: {cause}")
            return cls(partial(copy.deepcopy, agent))
        if callable(agent):
            if options.get("model_file") is None:
                return cls(partial(agent, **options))
        elif not isinstance(agent, str | Mapping):
            raise InputError(f"{caller}: {type(agent).__name__} has no align method")
        entry = {**agent, **options} if isinstance(agent, Mapping) else {"agent": agent, **options}
        entry = located(entry, Path.cwd())
        spec = agent_spec(entry, Document(entry, caller), (), Path.cwd())
        return cls(spec.make, spec)

    def needs_training(self, agent: Aligner) -> bool:
        if self.spec:
            return self.spec.learner.needs_training
        return agent.uses_training if isinstance(agent, Trainable) else has_fit(type(agent))

    def trained_on(self, dataset: Dataset) -> Callable[[], Aligner]:
        learner: Any = self.spec.learner.make() if self.spec else self.make()
        learner.fit(dataset)
        copied = partial(copy.deepcopy, learner)
        return partial(self.spec.make, lambda _: copied()) if self.spec else copied

    def refusal(self, agent: Aligner, task: Task) -> str | None:
        """Why one of these agents, or its saved model, does not suit a task."""
        own = agent.refusal(task) if hasattr(agent, "refusal") else None
        if self.spec:
            return own or self.spec.learner.misfit(task)
        if own or not (saved := self.saved_model(agent)):
            return own
        return saved.misfit(task, cast(Trainable, agent).training_settings(task))

    def saved_model(self, agent: Aligner) -> SavedModel | None:
        """The model of an entry's `model_file`, or of an agent that `beamscout.train` returned."""
        if isinstance(agent, Trainable) and agent._about:
            return SavedModel(agent._about, agent.model)
        return self.spec.learner.saved if self.spec else None
