"""From a scenario to its runs. Every mistake is found here, before any trial."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beamscout.agents.base import Agent
from beamscout.core.protocol import Aligner, is_exhaustive
from beamscout.core.task import Task
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.study.planning import sweep
from beamscout.study.planning.agent_entry import agent_spec
from beamscout.study.planning.agent_spec import AgentSpec
from beamscout.study.planning.key_use import KeyUse
from beamscout.study.planning.setups import Setups
from beamscout.study.planning.training_set import TrainingSet, training_set
from beamscout.study.planning.user_code import UserClass
from beamscout.study.scenario.document import Document, Key, described
from beamscout.study.scenario.entries import agent_entries, entry_label
from beamscout.study.scenario.loading import Scenario, StudySettings
from beamscout.study.scenario.overrides import set_keys
from beamscout.study.scenario.validation import validated
from beamscout.study.storage.provenance import code_identity, digest
from beamscout.study.storage.record import RunRecord

log = logging.getLogger(__name__)

DRAWN_TRIALS = 200
MAX_RUNS = 50_000
MAX_ROWS = 50_000_000


@dataclass(frozen=True)
class Run:
    """One agent at one sweep point."""

    record: RunRecord
    setup: Setup
    agent: AgentSpec
    world: str
    """The same for runs that differ only in agent and slots, and so can share a drawn channel."""
    training: TrainingSet | None = None
    """What the agent learns from, if it has to be trained."""
    training_settings: dict[str, Any] | None = None
    """All that a built-in agent's model depends on, beside the training set."""

    @property
    def has_users_channel(self) -> bool:
        return self.setup.channel.is_users or bool(
            self.training and self.training.source.channel.is_users
        )

    def model_key(self, fold: int) -> str:
        """Runs that have the same key share that fold's model."""
        if self.training is None or self.training_settings is None or self.has_users_channel:
            return digest([self.record.key, fold])
        shared = [code_identity(), self.training.key, self.agent.learner.name]
        return digest([shared, self.training_settings, fold])

    @property
    def keeps_rows(self) -> bool:
        """Whether stored rows may stand for new ones."""
        return self.agent.keeps_rows and not self.has_users_channel


class Plan:
    def __init__(self, scenario: Scenario, trains_on_whole_file: bool = False) -> None:
        self.scenario = scenario
        self._trains_on_whole_file = trains_on_whole_file
        self._setups = Setups(scenario.is_from_first_release)
        self.inputs = self._setups.inputs
        """The SHA-256 of each file that the study reads."""
        self._training_sets: dict[str, TrainingSet] = {}
        self._agents: dict[tuple[int, str], AgentSpec] = {}
        self._twins: dict[str, list[UserClass | None]] = {}
        """Users' classes that differ only in memory, such as two from one function, by identity."""
        self._unfit_defaults: dict[str, str] = {}
        """Why each default agent that cannot run at some point cannot."""
        self._key_use = KeyUse(scenario)
        self.runs = list(self._runs())
        self._key_use.refuse_unused()
        if self._unfit_defaults:
            self._leave_out_unfit_defaults()
        self._check_rows(sum(run.record.rows for run in self.runs))

    @property
    def input_files(self) -> list[Path]:
        """The scenario's file, and every file that it names."""
        return [*self.scenario.files, *map(Path, self.inputs)]

    def _leave_out_unfit_defaults(self) -> None:
        """Of the scenario too, so that its resolved form runs again."""
        for label, reason in self._unfit_defaults.items():
            log.warning("Leaving out the default agent '%s': %s", label, reason)
        self.scenario = self.scenario.without_agents(self._unfit_defaults)
        self.runs = list(self._runs())

    def _is_default(self, entry: dict[str, Any], point: Document) -> bool:
        """Whether the user neither listed this agent, even in a case, nor set its options."""
        key = ("agents",)
        by_case = point.replaced.get(key) != self.scenario.document.replaced.get(key)
        return self.scenario.has_default_agents and not by_case and set(entry) == {"agent"}

    def _runs(self) -> Iterator[Run]:
        document, axes = self.scenario.document, sweep.study_axes(self.scenario)
        self._check_size(axes)
        for number, choice in enumerate(sweep.combinations(axes)):
            point = document.without("sweep", "cases")
            set_keys(point, choice.settings)
            for index, entry in enumerate(_distinct_entries(point)):
                for variant in sweep.combinations(_variants(entry, point, index)):
                    yield self._run(point, number, choice, index, variant)

    def _check_size(self, axes: list[list[sweep.Choice]]) -> None:
        """Refuse a study that is too large without first expanding it."""
        document, points = self.scenario.document, sweep.size(axes)
        entries = agent_entries(document)
        agents = sum(sweep.size(_variants(entry, document, i)) for i, entry in enumerate(entries))
        if points * agents > MAX_RUNS:
            raise document.error(
                ("sweep",),
                f"{points:,} points × {agents:,} agents make {points * agents:,} runs, "
                f"past the limit of {MAX_RUNS:,}",
            )
        keys = [key for axis in axes for choice in axis for key, _, _ in choice.settings]
        keys += [key for entry in entries for key in (*entry, *(entry.get("vary") or ()))]
        if not any("trials" in str(key) or key == "agents" for key in keys):
            self._check_rows(points * agents * (self.scenario.settings.trials or 1))

    def _check_rows(self, rows: int) -> None:
        if rows > MAX_ROWS:
            cause = f"the study has at least {rows:,} rows, past the limit of {MAX_ROWS:,}"
            raise self.scenario.document.error(("trials",), cause)

    def _run(
        self, point: Document, number: int, choice: sweep.Choice, index: int, variant: sweep.Choice
    ) -> Run:
        at, label = ("agents", index), entry_label(agent_entries(point)[index])
        point = _with_variant(point, label, variant)
        entry = agent_entries(point)[index]
        setup, world = self._setups.at(point)
        agent = self._agent(entry, point, index)
        learner = agent.learner
        self._key_use.note(setup, point, [*choice.cells, *variant.cells], learner.needs_training)
        built = agent.sample()
        budget = setup.budget_for(built)
        task = setup.task(Streams(0, 0), budget)
        if reason := self._refusal(agent, built, setup, task):
            if not self._is_default(entry, point):
                raise point.error(at, f"'{label}' cannot run here: {reason}")
            self._unfit_defaults[label] = reason
        training = self._training(setup, point) if learner.needs_training else None
        if training and learner.uses_context and not _has_same_context(training.source, setup):
            cause = f"'{label}' uses context, so training.channel needs the same kind"
            raise point.error(at, cause)
        saved_sweeps = learner.saved.about["sweeps"] if learner.saved else None
        deciding = [world, training and training.key, agent.identity, self._twin_number(agent)]
        record = RunRecord(
            key=digest([code_identity(), deciding, budget]),
            point=number,
            swept=choice.cells,
            label=label,
            variant=", ".join(f"{key}={cell}" for key, cell in variant.cells.items()),
            agent=agent.short_name,
            options=json.loads(json.dumps(agent.portable_entry, default=repr)),
            trials=trial_count(setup, point, entry, at),
            blocks=setup.timing.blocks,
            users=setup.users,
            budget_slots=budget,
            exhaustive_slots=setup.exhaustive_slots,
            block_slots=setup.timing.block_slots,
            slot_us=setup.timing.slot_us,
            is_exhaustive=is_exhaustive(built),
            training_sweeps=training.mean_sweeps if training else saved_sweeps,
            has_rate=setup.channel.has_rate,
            links_in_file=setup.channel.link_count,
        )
        settings = learner.training_settings(task) if training else None
        return Run(record, setup, agent, world, training, settings)

    def _training(self, setup: Setup, point: Document) -> TrainingSet:
        if (key := self._setups.hash_of(setup, "budget")) not in self._training_sets:
            whole = self._trains_on_whole_file
            self._training_sets[key] = training_set(setup, point, self._setups, whole)
        return self._training_sets[key]

    def files_of(self, setup: Setup) -> set[str]:
        """The hash of the file of a setup's channel, if it has one."""
        file = getattr(setup.channel, "file", None)
        return {self._setups.note_input(file)} if file else set()

    def _refusal(self, agent: AgentSpec, built: Aligner, setup: Setup, task: Task) -> str | None:
        saved = agent.learner.saved
        if saved and self.files_of(setup) & set(saved.about["files"]):
            message = "%s learnt from the file that it is scored on, which flatters it"
            log.warning(message, agent.learner.options["model_file"])
        if saved and saved.about["has_rate"] != setup.channel.has_rate:
            return "only one of its model and this channel counts power from the noise floor"
        own = built.refusal(task) if isinstance(built, Agent) else None
        return own or agent.learner.misfit(task)

    def _agent(self, entry: dict[str, Any], point: Document, index: int) -> AgentSpec:
        if (written := (index, described(entry))) not in self._agents:
            spec = agent_spec(entry, point, ("agents", index), self.scenario.folder)
            self.inputs |= spec.inputs
            self._agents[written] = spec
        return self._agents[written]

    def _twin_number(self, agent: AgentSpec) -> int:
        twins = self._twins.setdefault(agent.identity, [])
        if not agent.keeps_rows and agent.code not in twins:
            twins.append(agent.code)
        return 0 if agent.keeps_rows else twins.index(agent.code)


def _distinct_entries(point: Document) -> list[dict[str, Any]]:
    entries, labels = agent_entries(point), set()
    for index, label in enumerate(map(entry_label, entries)):
        if label in labels:
            raise point.error(("agents", index), f"'{label}' is listed twice; give one a label")
        labels.add(label)
    return entries


def _with_variant(point: Document, label: str, variant: sweep.Choice) -> Document:
    """The point with one setting of an agent's `vary`, whose keys are its own or the setup's."""
    if not variant.settings:
        return point
    varied, own = point.without(), f"agents.{label}."
    set_keys(varied, [(k if _is_setup_key(k) else own + k, v, p) for k, v, p in variant.settings])
    return varied


def _has_same_context(first: Setup, second: Setup) -> bool:
    return first.channel.context_size == second.channel.context_size


def _variants(entry: dict[str, Any], document: Document, index: int) -> list[list[sweep.Choice]]:
    return sweep.axes(entry.get("vary") or {}, document, ("agents", index, "vary"))


def trial_count(setup: Setup, point: Document, entry: dict[str, Any], at: Key = ()) -> int:
    """The entry's own number of trials, or else the sweep point's, or else the channel's."""
    section, at = (entry, at) if "trials" in entry else (point.data, ())
    stated = validated(StudySettings, {"trials": section.get("trials")}, point, at).trials
    return stated or setup.channel.link_count or DRAWN_TRIALS


def _is_setup_key(dotted: str) -> bool:
    return "." in dotted and dotted.split(".")[0] in Setup.model_fields
