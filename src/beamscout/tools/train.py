"""Training one agent on a scenario's site, and saving it for use elsewhere."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from beamscout.agents.trainable import Trainable
from beamscout.core.errors import InputError
from beamscout.core.output import Output
from beamscout.core.protocol import Aligner
from beamscout.study.execution.training import TrainingBatch
from beamscout.study.planning.model_file import SavedModel, beams_of
from beamscout.study.planning.plan import Plan, Run
from beamscout.study.planning.user_code import temporary_imports
from beamscout.study.planning.user_constructor import explained
from beamscout.study.scenario.document import leaves
from beamscout.study.scenario.file_names import is_file_key
from beamscout.study.scenario.loading import ScenarioSource, load_scenario
from beamscout.tools.replay import runs_of


@temporary_imports()
def train(
    scenario: ScenarioSource,
    agent: str,
    out: str | PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    force: bool = False,
) -> Aligner:
    """Train the scenario's agent of that label, and return it. With `out`, save it there too.

    It learns from `training.channel` if there is one, and otherwise from all of the scenario's own
    file, or from fresh draws. A scenario uses the saved file through the agent's `model_file`.
    """
    plan = Plan(load_scenario(scenario, overrides), trains_on_whole_file=True)
    run, output = _run_of(plan, agent), None
    if out is not None:
        output = Output(Path(out).parent, plan.input_files, force)
        output.claim(Path(out).name)
    batch, learner = TrainingBatch.of(run, 0), run.agent.learner
    try:
        trained: Any = batch.trained_agent()
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the training of '{agent}' failed: {explained(error)}") from error
    plain = {
        name: x for name, x in learner.options.items() if not learner.code or _is_plain(name, x)
    }
    settings = learner.training_settings(batch.task) or {}
    if not learner.code:
        # A model that a GPU trained serves on a machine without one.
        for each in (plain, settings):
            each.pop("device", None)
    about = {
        "agent": learner.short_name,
        "options": plain,
        "settings": settings,
        "beams": beams_of(batch.task),
        "slots": batch.task.budget if learner.code or "slots" in settings else None,
        "has_rate": batch.setup.channel.has_rate,
        "sweeps": len(batch.sweeps),
        "files": sorted(plan.files_of(batch.setup)),
    }
    if output and out is not None:
        try:
            content = SavedModel.of(trained, learner.make(), **about).to_bytes()
        except ValueError as error:
            raise InputError(f"'{agent}' cannot be saved: {error}") from None
        with output.binary(Path(out).name) as stream:
            stream.write(content)
    if isinstance(trained, Trainable):
        trained._about = about
    return run.agent.make(lambda spec: trained)


def _is_plain(name: str, value: Any) -> bool:
    """Whether a user's option means the same on another machine."""
    return all(
        isinstance(item, str | int | float | None) and not is_file_key(key)
        for key, item in leaves(value, name)
    )


def _run_of(plan: Plan, label: str) -> Run:
    runs = runs_of(label, plan.runs)
    if any(run.training is None for run in runs):
        raise InputError(
            f"--agent {label}: it has nothing to learn; a built-in learner needs `trained: true` "
            "and no model_file, and your own agent a method `fit(self, dataset)`"
        )
    if len({run.model_key(0) for run in runs}) > 1:
        keys = filter(None, [*runs[0].record.swept, runs[0].record.variant])
        raise InputError(
            f"--agent {label}: its model changes with {', '.join(keys)}; "
            "hold that to one value with --set"
        )
    return runs[0]
