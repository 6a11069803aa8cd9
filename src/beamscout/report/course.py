"""One trial of a run, block by block."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from beamscout.core.task import HIT_DB
from beamscout.core.types import Bools, Floats, Ints
from beamscout.report.view import Line

COLUMNS = (
    *("trial", "user", "group_id", "loss_db", "best_snr_db", "outage"),
    *("ue_beam", "best_ue_beam", "bs_beam", "best_bs_beam"),
)
Beams = tuple[tuple[Any, ...], tuple[Any, ...]]
"""The chosen beam in each block, and the best one."""


class Course(NamedTuple):
    trial: int
    block_s: float
    ue_beams: Beams
    bs_beams: Beams
    loss_db: Floats
    best_snr_db: Floats
    is_outage: Bools

    @property
    def is_lost(self) -> Bools:
        return self.loss_db > HIT_DB


def is_tracked(line: Line) -> bool:
    return line.run.blocks > 1 and line.scores["failed"] < line.scores["trials"]


def course_of(line: Line) -> Course:
    """The first user in the first trial that did not fail. The run must have such a trial."""
    run = line.run
    rows = (dict(zip(COLUMNS, row, strict=True)) for row in line.results.store.rows(run, COLUMNS))
    scored = (row for row in rows if row["user"] == 0 and row["loss_db"] is not None)
    blocks = list(itertools.islice(scored, run.blocks))
    values = {name: tuple(row[name] for row in blocks) for name in COLUMNS}
    # Format 1, whose rows have no group, took any power under 0 dBm for an outage.
    knows_outage = run.has_rate or values["group_id"][0] is not None
    return Course(
        trial=values["trial"][0],
        block_s=run.block_slots * run.slot_us * 1e-6,
        ue_beams=(values["ue_beam"], values["best_ue_beam"]),
        bs_beams=(values["bs_beam"], values["best_bs_beam"]),
        loss_db=np.array(values["loss_db"]),
        best_snr_db=np.array(values["best_snr_db"]),
        is_outage=np.array(values["outage"], bool) & knows_outage,
    )


def spells(holds: Bools) -> Ints:
    """Each unbroken stretch of blocks: its first block, and the one after its last.

    >>> spells(np.array([True, False, True, True])).tolist()
    [[0, 1], [2, 4]]
    """
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)
