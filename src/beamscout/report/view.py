"""A study's summary, arranged for comparing: what was swept, and what may be set against what."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, cmp_to_key
from typing import Any

import numpy as np

from beamscout.report import style
from beamscout.report.grouping import grouped
from beamscout.report.keys import TRAINING_SIZE, changes_the_link, is_agents_choice, sweep_axes
from beamscout.study.analysis.intervals import Estimate, share_interval
from beamscout.study.analysis.results import Results, variant_cells
from beamscout.study.analysis.summary import trial_scores
from beamscout.study.storage.record import Cell, RunRecord

Cells = tuple[tuple[str, Cell], ...]
"""Some keys, and their values in one run."""

MAX_AGENTS = 24
"""Past this, a figure shows the agents with the best scores."""
MARKS = {"training_sweeps": "trained", "shaped_beams": "shaped beams", "phase": "phase"}


@dataclass(frozen=True, eq=False)
class Line:
    """One run, and its line of the summary."""

    run: RunRecord
    scores: dict[str, Any]
    variant: dict[str, Cell]
    results: Results

    @property
    def merit(self) -> str:
        """The score that agents are ranked by."""
        return "effective_rate" if self.run.has_rate else "hit_rate"

    @property
    def score(self) -> float:
        return self.scores[self.merit]

    @cached_property
    def live_share(self) -> float:
        """The share of blocks in which the link has a path. NaN if every trial failed."""
        loss = self.results.column(self.run, "loss_db")
        known = loss[~np.isnan(loss)]
        return float(np.isfinite(known).mean()) if known.size else np.nan

    @cached_property
    def most_rounds(self) -> float:
        """The most that any alignment took. A failed trial counts none."""
        return np.nan_to_num(self.results.column(self.run, "rounds")).max(initial=0)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return self.run.swept | self.variant

    @property
    def overhead(self) -> float:
        """The share of exhaustive search's pilots spent or, if every trial failed, allowed."""
        spent = self.scores["overhead"]
        return self.run.budget_slots / self.run.exhaustive_slots if np.isnan(spent) else spent

    def share(self, metric: str) -> Estimate:
        """A share for which the summary has no interval, such as `top3`, with one."""
        shares = trial_scores(self.results.store, self.run, metric)
        return share_interval(shares, self.results.groups(self.run), self.run.blocks)

    def lead(self, other: "Line") -> Estimate:
        """This run's score less another's, on the trials that both have."""
        return self.results.paired(self.run, other.run, self.merit)

    def at(self, keys: Collection[str]) -> Cells:
        return tuple((key, cell) for key, cell in self.cells.items() if key in keys)


class View:
    def __init__(self, results: Results, runs: Sequence[RunRecord] | None = None) -> None:
        """Of all the study's runs, or of some of them. An agent looks the same either way."""
        self.results, every = results, results.record.runs
        runs = every if runs is None else runs
        scores = {id(every[index]): x for index, x in results.summary.to_dict("index").items()}
        self.lines = [
            Line(run, scores[id(run)], variant_cells(run.variant), results)
            for run in runs
            if id(run) in scores
        ]
        self.runs = [line.run for line in self.lines]
        """Those that have some trial stored."""
        agents = {run.label: run.agent for run in every}
        self.looks = style.looks(agents, agents)
        self.axes = sweep_axes(runs)
        self.swept_keys = {key for axis in self.axes for key in axis}
        varied = {key for line in self.lines for key in line.variant}
        self.condition_keys = {
            *(key for axis in self.axes if not all(map(is_agents_choice, axis)) for key in axis),
            *filter(changes_the_link, varied),
        }
        """Keys that change the problem. Agents are compared only where all of these agree."""
        self.lead = cache(Line.lead)

    def ranked(self, lines: Iterable[Line]) -> list[Line]:
        """Runs of one condition: the best on shared trials first, and of equals the cheapest."""

        def behind(line: Line, other: Line) -> float:
            counts = {n for x in (line, other) for n in (x.scores["trials"], x.run.trials)}
            gap = line.score - other.score if len(counts) == 1 else self.lead(line, other)[0]
            return float(np.sign(-np.nan_to_num(gap)) or line.overhead - other.overhead)

        return sorted(lines, key=cmp_to_key(behind))  # type: ignore[arg-type]

    def best_at(self, lines: Iterable[Line], place: Callable[[Line], float]) -> dict[float, Line]:
        """The best of the runs at each place along an axis, from left to right."""
        groups = grouped(sorted(lines, key=place), place)
        return {x: self.ranked(rivals)[0] for x, rivals in groups.items()}

    @cached_property
    def fully_trained(self) -> list[Line]:
        """Every run, but of those that vary only the size of the training set, the largest."""
        alike = grouped(
            self.lines,
            lambda x: (x.run.label, x.run.point, x.at(x.variant.keys() - {TRAINING_SIZE})),
        )
        return [max(lines, key=lambda x: x.run.training_sweeps or 0) for lines in alike.values()]

    @cached_property
    def links(self) -> dict[Cells, list[Line]]:
        """Those runs, by their condition."""
        return grouped(self.fully_trained, lambda line: line.at(self.condition_keys))

    @cached_property
    def conditions(self) -> dict[Cells, list[Line]]:
        """For each condition, each agent at the budget and options that give it the best score."""
        return {
            cells: self.ranked(self.ranked(own)[0] for own in by_agent(lines).values())
            for cells, lines in self.links.items()
        }

    @cached_property
    def names(self) -> dict[str, str]:
        """Each label, with whatever its agent had that the others may have lacked."""
        names = {}
        for label, lines in by_agent(self.lines).items():
            had = [
                text
                for name, text in MARKS.items()
                if any(x.scores.get(name, 0) > 0 for x in lines)
                and text not in re.split(r"[-_ ]", label)
            ]
            names[label] = f"{label} ({', '.join(had)})" if had else label
        return names

    @property
    def has_leaderboard(self) -> bool:
        return any(line.variant or not np.isnan(line.scores["confidence"]) for line in self.lines)

    @cached_property
    def drawn(self) -> set[str]:
        """The labels that figures have room for."""
        first = sorted(self.lines, key=lambda x: (not x.run.is_exhaustive, -x.score, x.overhead))
        return set(list(by_agent(first))[:MAX_AGENTS])


def estimate_in(scores: Mapping[str, Any], name: str) -> Estimate:
    """A score in a table's row, and its interval. What the row lacks is NaN."""
    value, low, high = (scores.get(name + end, np.nan) for end in ("", "_low", "_high"))
    return value, low, high


def by_agent(lines: Iterable[Line]) -> dict[str, list[Line]]:
    return grouped(lines, lambda line: line.run.label)
