"""A stored study, as tables."""

import itertools
import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from beamscout.core.errors import InputError, suggestion
from beamscout.core.types import Floats, Ints
from beamscout.study.analysis.intervals import Estimate, mean_interval
from beamscout.study.analysis.summary import groups_of, shared_trials, summarise
from beamscout.study.storage.record import Cell, RunRecord, StudyRecord
from beamscout.study.storage.store import COLUMNS, Store

USER_COLUMNS = ("sum_rate", "fairness", "wait_slots")
FRAME_ROWS = 100_000
"""Rows become columns this many at a time, since a row of Python objects is ten times as large."""


class Failure(NamedTuple):
    run: RunRecord
    trial: int
    error: str


def variant_cells(variant: str) -> dict[str, Cell]:
    """A store keeps a variant as its text, `keep=2, risk=0.5`."""
    settings = re.findall(r"([\w.]+)=(.*?)(?:, (?=[\w.]+=)|$)", variant)
    is_number = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?").fullmatch
    return {key: json.loads(text) if is_number(text) else text for key, text in settings}


class Results:
    """Reads the store, and simulates nothing."""

    def __init__(self, store: Store, record: StudyRecord) -> None:
        self.store, self.record = store, record
        self.name = record.name
        self.swept_keys = list(record.runs[0].swept)
        """The columns that say which sweep point a row belongs to."""
        varies = any(run.variant for run in record.runs)
        self.run_keys = [*self.swept_keys, "agent", *["variant"] * varies]
        """The columns that say which run it belongs to."""
        folder = store.file.parent if store.file else Path()
        self.inputs = [folder / name for name in record.inputs]
        """The files that the study read, which nothing that is written from it may replace."""

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per sweep point, agent and trial, and per block and user if there are several."""
        rows, header = self.trial_rows(), self.trial_columns
        chunks = iter(lambda: list(itertools.islice(rows, FRAME_ROWS)), [])
        frames = [pd.DataFrame(chunk, columns=header) for chunk in chunks]
        frame = pd.concat(frames or [pd.DataFrame(columns=header)], ignore_index=True)
        empty = [name for name in header if frame[name].isna().all()]
        return frame.astype(dict.fromkeys(empty, float)).infer_objects()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per sweep point and agent. Its index is the run's place in `record.runs`."""
        lines, computed = {}, dict[Any, dict[str, Any] | None]()
        exhaustive_at = {run.point: run for run in reversed(self.record.runs) if run.is_exhaustive}
        for index, run in enumerate(self.record.runs):
            exhaustive = exhaustive_at.get(run.point)
            same = (run.key, run.trials, exhaustive and (exhaustive.key, exhaustive.trials))
            if same not in computed:
                computed[same] = summarise(self.store, run, exhaustive)
            if line := computed[same]:
                lines[index] = {**line, **self._identity(run)}
        frame = pd.DataFrame.from_dict(lines, orient="index")
        hidden = () if self._has_users else USER_COLUMNS
        scores = [name for name in frame if name not in (*self.run_keys, *hidden)]
        return frame.reindex(columns=self.run_keys + scores)

    def runs_of(self, label: str) -> list[RunRecord]:
        """The runs of the agent that has this label, which must be one of the study's."""
        if runs := [run for run in self.record.runs if run.label == label]:
            return runs
        hint = suggestion(str(label), {run.label for run in self.record.runs})
        raise InputError(f"the study '{self.name}' has no agent '{label}'; {hint}")

    def column(self, run: RunRecord, name: str) -> Floats:
        """One numeric column of one run, (trials, blocks, users), without loading the rest."""
        return self.store.column(run, name)

    def groups(self, run: RunRecord) -> Ints:
        """The link or pass of each trial and user, (trials, users): the unit of every interval."""
        return groups_of(self.store, run)

    def paired(self, run: RunRecord, other: RunRecord, metric: str = "effective_rate") -> Estimate:
        """A run's `effective_rate` or `hit_rate` less another's, on the trials that both have."""
        values, other_values, groups = shared_trials(self.store, run, other, metric)
        return mean_interval(values - other_values, groups)

    def failures(self) -> Iterator[Failure]:
        """Each failed trial, once."""
        first: dict[tuple[str, int], RunRecord] = {}
        for run in self.record.runs:
            if first.setdefault((run.key, run.trials), run) is run:
                yield from (Failure(run, *failure) for failure in self.store.failures(run))

    @property
    def is_complete(self) -> bool:
        """Whether every trial is stored; false after an interruption."""
        return all(self.store.trial_count(run) == run.trials for run in self.record.runs)

    @property
    def trial_columns(self) -> list[str]:
        return [*self.run_keys, *self._stored_columns]

    def trial_rows(self) -> Iterator[tuple[Any, ...]]:
        for run in self.record.runs:
            identity = tuple(self._identity(run).values())
            for row in self.store.rows(run, self._stored_columns):
                yield identity + row

    def _identity(self, run: RunRecord) -> dict[str, Any]:
        variant = {"variant": run.variant} if "variant" in self.run_keys else {}
        return {**run.swept, "agent": run.label, **variant}

    @cached_property
    def _stored_columns(self) -> list[str]:
        # CPU time differs from run to run, and the same scenario must give the same bytes.
        hidden = ["agent_ms", "group_id"]
        hidden += [] if any(run.blocks > 1 for run in self.record.runs) else ["block"]
        hidden += [] if self._has_users else ["user", "wait_slots"]
        return [name for name in COLUMNS if name not in hidden]

    @cached_property
    def _has_users(self) -> bool:
        return any(run.users > 1 for run in self.record.runs)
