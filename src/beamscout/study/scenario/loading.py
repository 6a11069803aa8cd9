"""A scenario: a setup, the agents to compare on it, and what to sweep."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from beamscout import scenarios
from beamscout.core.errors import InputError, suggestion
from beamscout.core.options import Options
from beamscout.sim.setup import Setup
from beamscout.study.scenario.document import Document, unshared
from beamscout.study.scenario.entries import agent_entries, entry_label
from beamscout.study.scenario.file_names import files_in, located
from beamscout.study.scenario.first_release import with_first_release_physics
from beamscout.study.scenario.overrides import apply_overrides
from beamscout.study.scenario.table_files import with_saved_tables
from beamscout.study.scenario.validation import validated

BUNDLED = Path(scenarios.__file__).parent
FIRST_RELEASE_HEADER = "# Resolved by beamscout. It runs again as it is.\n"
DEFAULT_AGENTS = ("exhaustive", "mf", "nmf", "mlp", "sbl")

ScenarioSource = str | PathLike[str] | Mapping[str, Any]
"""A file, a bundled scenario's name, or the scenario's keys themselves."""


class StudySettings(Options):
    """The keys of a scenario that say what to run, beside those of the link that it runs on."""

    name: str = Field("example", min_length=1, max_length=100, coerce_numbers_to_str=True)
    """Names the study, and its default folder. Default: the file's name."""
    description: str = ""
    """A line for the report, and for `beamscout list`."""
    trials: int | None = Field(None, ge=1)
    """Links played at each sweep point; trial `t` has the same one for every agent. Default: each
    of a file's links once, or 200 of a drawn channel."""
    agents: list[Any] = Field(list(DEFAULT_AGENTS), min_length=1)
    """Each is a name, `file.py:Class`, `module:Class`, or a mapping with `agent`, its options,
    and optionally `label`, `vary`, `trials` and `reuse`. Default agents that cannot run on the
    scenario's channel are left out."""
    sweep: dict[str, Any] = Field({})
    """Dotted keys, each with a list of values. Every combination runs."""
    cases: dict[str, dict[str, Any] | None] = Field({})
    """Named sets of dotted keys. The sweep runs once for each."""

    @field_validator("sweep", "cases", mode="before")
    @classmethod
    def _names_are_text(cls, value: Any) -> Any:
        return {str(key): item for key, item in value.items()} if isinstance(value, dict) else value


STUDY_KEYS = tuple(StudySettings.model_fields)


@dataclass(frozen=True)
class Scenario:
    """A scenario as written, with its overrides, and with absolute file names."""

    document: Document
    settings: StudySettings
    folder: Path
    has_default_agents: bool
    is_from_first_release: bool
    """Version 0.1.0 resolved it, with its own physics, and did not mark which keys were stated."""

    @property
    def files(self) -> list[Path]:
        """Its own file, and those under its keys."""
        return [Path(self.document.source), *files_in(self.document.data)]

    def without_agents(self, labels: Collection[str]) -> "Scenario":
        document = self.document.without()
        entries = agent_entries(document)
        document.data["agents"] = [entry for entry in entries if entry_label(entry) not in labels]
        return replace(self, document=document, settings=_study_settings(document))


def bundled_scenarios() -> dict[str, Path]:
    return {file.stem: file for file in sorted(BUNDLED.rglob("*.yaml"), key=lambda f: f.name)}


def find_scenario(name: str | PathLike[str]) -> Path:
    """A file or, where there is none, the bundled scenario of that name."""
    file, bundled = Path(name), bundled_scenarios()
    if file.is_file():
        return file
    if str(name) in bundled:
        return bundled[str(name)]
    if file.is_dir():
        raise InputError(f"{name}: this is a folder, not a scenario file")
    if file.suffix or len(file.parts) > 1:
        raise InputError(f"{name}: there is no such file")
    raise InputError(f"{name}: no such file or bundled scenario; {suggestion(str(name), bundled)}")


def load_scenario(
    source: ScenarioSource, overrides: Mapping[str, Any] | None = None, out: Path | None = None
) -> Scenario:
    """Read a scenario. A path table that is given as a DataFrame is saved in `out`, as a file."""
    overrides, is_from_first_release = with_saved_tables(dict(overrides or {}), out), False
    if isinstance(source, Mapping):
        document, folder = (
            Document(unshared(with_saved_tables(dict(source), out)), "the scenario"),
            Path.cwd(),
        )
    else:
        file = find_scenario(source)
        document, folder = Document.read(file), file.resolve().parent
        document.data.setdefault("name", file.stem[:100])
        is_from_first_release = file.read_bytes().startswith(FIRST_RELEASE_HEADER.strip().encode())
    has_default_agents = {**document.data, **overrides}.get("agents") is None
    document.data = _with_defaults(located(document.data, folder))
    _study_settings(document)
    apply_overrides(document, located(unshared(overrides), Path.cwd(), folder))
    document.data = _with_defaults(document.data)
    if is_from_first_release:
        document.data = with_first_release_physics(document.data)
    return Scenario(
        document, _study_settings(document), folder, has_default_agents, is_from_first_release
    )


def _with_defaults(data: dict[str, Any]) -> dict[str, Any]:
    """A known heading with nothing under it reads as null, and means the defaults."""
    known = {*StudySettings.model_fields, *Setup.model_fields}
    given = {key: value for key, value in data.items() if value is not None or key not in known}
    return {"agents": list(DEFAULT_AGENTS), **given}


def _study_settings(document: Document) -> StudySettings:
    own = {key: value for key, value in document.data.items() if key in StudySettings.model_fields}
    return validated(StudySettings, own, document)
