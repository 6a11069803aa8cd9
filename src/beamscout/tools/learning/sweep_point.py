"""The link at one point of a scenario's sweep, whether or not the scenario's agents can run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beamscout.core.errors import check_index
from beamscout.sim.setup import Setup
from beamscout.study.planning import sweep
from beamscout.study.planning.key_use import KeyUse
from beamscout.study.planning.plan import MAX_ROWS, MAX_RUNS, trial_count
from beamscout.study.planning.setups import Setups
from beamscout.study.planning.training_set import training_source
from beamscout.study.scenario.document import Document
from beamscout.study.scenario.entries import agent_entries
from beamscout.study.scenario.loading import ScenarioSource, load_scenario
from beamscout.study.scenario.overrides import set_keys
from beamscout.study.storage.record import Cell


@dataclass(frozen=True)
class SweepPoint:
    setup: Setup
    document: Document
    swept: dict[str, Cell]
    trials: int
    scored_links: int
    """No agent, at any point of the sweep, plays a link whose number is this or more."""
    inputs: list[Path]

    @classmethod
    def of(
        cls, source: ScenarioSource, overrides: Mapping[str, Any] | None, number: int
    ) -> "SweepPoint":
        scenario = load_scenario(source, overrides)
        document, axes = scenario.document, sweep.study_axes(scenario)
        if (size := sweep.size(axes)) > MAX_RUNS:
            raise document.error(("sweep",), f"{size:,} points are past the limit of {MAX_RUNS:,}")
        check_index("point", number, size, "sweep's points")
        setups, key_use, scored_links = Setups(scenario.is_from_first_release), KeyUse(scenario), 0
        for place, choice in enumerate(sweep.combinations(axes)):
            point = document.without("sweep", "cases")
            set_keys(point, choice.settings)
            setup, _ = setups.at(point)
            key_use.note(setup, point, choice.cells, trains=True)
            trials = trial_count(setup, point, {})
            if trials * setup.timing.blocks * setup.users > MAX_ROWS:
                raise point.error(("trials",), f"they make more than {MAX_ROWS:,} rows, the limit")
            scored_links = max(scored_links, max([trials, *_own_trials(point)]) + setup.users - 1)
            if place == number:
                chosen = setup, point, choice.cells, trials
        key_use.refuse_unused()
        return cls(*chosen, scored_links, scenario.files)

    def training_site(self) -> Setup:
        """The setup with `training.channel` as its channel, once that is known to suit it."""
        site = training_source(self.setup, self.document, Setups())
        blockage = {"blockage": self.setup.blockage} if site.channel.has_paths else {}
        return site.model_copy(update=blockage)


def _own_trials(point: Document) -> list[int]:
    """The numbers of trials that agents' entries ask for."""
    asked: list[Any] = []
    for entry in agent_entries(point):
        varied = entry["vary"].get("trials") if isinstance(entry.get("vary"), dict) else None
        asked += [entry.get("trials"), *(varied if isinstance(varied, list) else [])]
    return [count for count in asked if isinstance(count, int)]
