"""A scenario with its defaults filled in, which runs again as it is."""

import io
import os
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.representer import RoundTripRepresenter

from beamscout.core.errors import InputError
from beamscout.sim.setup import Setup
from beamscout.study.planning.agent_entry import agent_spec
from beamscout.study.planning.plan import Plan
from beamscout.study.planning.users_channel import UsersChannels
from beamscout.study.scenario.bundled_data import is_bundled
from beamscout.study.scenario.document import leaves
from beamscout.study.scenario.entries import ENTRY_KEYS, entry_label, entry_mapping
from beamscout.study.scenario.file_names import linked_keys, with_files
from beamscout.study.scenario.loading import FIRST_RELEASE_HEADER, STUDY_KEYS, Scenario
from beamscout.study.scenario.overrides import MODEL_KEYS
from beamscout.study.storage.provenance import versions
from beamscout.study.storage.record import StudyRecord

HEADER = (
    "# Resolved by beamscout, to run again as it is.\n"
    "# A key marked `default` was left unstated. A key that is absent is worked out on each run.\n"
)


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_object(self, data: Any) -> Any:
        """Options given from Python may be any object."""
        if isinstance(data, type):
            return self.represent_str(f"{data.__module__}:{data.__name__}")
        return self.represent_str(str(data) if isinstance(data, PurePath) else repr(data))


_Representer.add_representer(None, _Representer.represent_object)


def study_record(plan: Plan, out: Path | None) -> StudyRecord:
    """The record of a study whose results go to `out`."""
    settings = plan.scenario.settings
    return StudyRecord(
        name=settings.name,
        description=settings.description,
        seed=plan.runs[0].setup.seed,
        scenario=resolved_text(plan.scenario, resolved(plan.scenario), out),
        versions=versions(),
        inputs={_portable_name(Path(file), out): digest for file, digest in plan.inputs.items()},
        runs=[run.record for run in plan.runs],
    )


def resolved(scenario: Scenario) -> dict[str, Any]:
    settings, document = scenario.settings, scenario.document
    setup = {key: value for key, value in document.data.items() if key not in STUDY_KEYS}
    # A part that is whole only with the sweep's values stays as it was written.
    with suppress(ValidationError, InputError):
        whole = Setup.model_validate(UsersChannels().loaded(setup, document))
        stated, setup = setup, whole.model_dump(mode="json", exclude_none=True)
        _keep_nulls(whole, setup)
        # One model's defaults, such as a BS's height, must not reach the model that replaces it.
        for key in _varied_keys(scenario).intersection(MODEL_KEYS):
            section = key.partition(".")[0]
            setup[section] = stated.get(section) or {}
        # A file of matrices, in any case or sweep point, decides the subcarriers that are unstated.
        words = {value.lower() for _, value in leaves(document.data) if isinstance(value, str)}
        if "matrices" in words and "subcarriers" not in whole.link.model_fields_set:
            del setup["link"]["subcarriers"]
    agents = []
    for entry in map(entry_mapping, settings.agents):
        own = {key: entry[key] for key in ENTRY_KEYS[2:] if key in entry}
        if not _swaps_agents(scenario, entry):
            with suppress(InputError):
                spec = agent_spec(entry, document, (), scenario.folder)
                # A learner's defaults change with `trained`, so they stay unstated.
                options = entry if "trained" in spec.options else spec.entry
                entry = {"agent": spec.name, "label": entry_label(entry), **options, **own}
                entry["agent"] = spec.name
        agents.append(entry)
    head = settings.model_dump(include={"name", "description", "trials"}, exclude_none=True)
    tail = {key: value for key in ("cases", "sweep") if (value := getattr(settings, key))}
    return {**head, **setup, "agents": agents, **tail}


def _keep_nulls(section: BaseModel, dumped: dict[str, Any]) -> None:
    """Put back each `null` that turns a default off, which an absent key would turn on again."""
    for name, field in type(section).model_fields.items():
        if (value := getattr(section, name)) is None and field.default is not None:
            dumped[name] = None
        elif isinstance(value, BaseModel) and isinstance(dumped.get(name), dict):
            _keep_nulls(value, dumped[name])


def _varied_keys(scenario: Scenario) -> set[str]:
    """The dotted keys that the sweep or a case sets."""
    settings = scenario.settings
    groups = [*settings.sweep, *(key for case in settings.cases.values() for key in case or ())]
    return {key for group in groups for key in linked_keys(group)}


def _swaps_agents(scenario: Scenario, entry: dict[str, Any]) -> bool:
    """Whether another agent may take this entry's place, which its defaults would not fit."""
    keys, own = list(_varied_keys(scenario)), f"agents.{entry_label(entry)}."
    keys += [own + key for group in entry.get("vary") or () for key in linked_keys(str(group))]
    return any(key.startswith(own) and key.endswith(".agent") for key in keys)


def _portable_name(file: Path, out: Path | None) -> str:
    """Relative to `out` where both lie under the working folder, so that another clone finds it.

    A bundled file is found by its name alone, unless `out` has a file of that name.
    """
    if is_bundled(file) and not (out and os.path.lexists(out / file.name)):
        return file.name
    here = Path.cwd()
    if out is not None and file.is_relative_to(here) and out.resolve().is_relative_to(here):
        return Path(os.path.relpath(file, out.resolve())).as_posix()
    return str(file)


def resolved_text(
    scenario: Scenario, data: dict[str, Any], out: Path | None, stated: dict[str, Any] | None = None
) -> str:
    """A scenario's resolved `data` as YAML, naming its files as seen from `out`.

    A key is marked as a default if `stated` lacks it. That is, by default, the scenario as written.
    """
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.Representer, yaml.width = _Representer, 1000
    named = with_files(data, lambda file: _portable_name(file, out))
    yaml.dump(_marked(named, stated or scenario.document.data), text)
    return (FIRST_RELEASE_HEADER if scenario.is_from_first_release else HEADER) + text.getvalue()


def _marked(value: Any, stated: Any) -> Any:
    if isinstance(value, list | tuple):
        listed = stated if isinstance(stated, list) and len(stated) == len(value) else value
        items = CommentedSeq(map(_marked, value, listed))
        if not any(isinstance(item, dict) for item in value):
            items.fa.set_flow_style()
        return items
    if not isinstance(value, dict):
        return value
    # A channel or an agent may be stated by its name alone.
    given = (
        stated if isinstance(stated, dict) else dict.fromkeys(["model", "agent"] if stated else [])
    )
    given = dict(stated) if isinstance(stated, BaseModel) else given
    section = CommentedMap({key: _marked(item, given.get(key)) for key, item in value.items()})
    for key, item in section.items():
        if key not in given and not (item and isinstance(item, dict)):
            section.yaml_add_eol_comment("default", key, column=0)
    return section
