"""When each agent lost the beam, in a study with several blocks."""

import math
import re

import numpy as np

from beamscout.core.task import HIT_DB
from beamscout.core.types import Bools
from beamscout.report.course import Course, course_of, is_tracked, spells
from beamscout.report.page.columns import Column, Entry, Table, table_of
from beamscout.report.page.tables import run_names
from beamscout.report.view import Line, View

MAX_SPELLS = 3
NOTABLE_FALL_DB = 3


def tracking_table(view: View, max_rows: int) -> Table | None:
    """A row for each run that the answers compare."""
    tracked = [line for ranking in view.conditions.values() for line in ranking if is_tracked(line)]
    if not (lines := tracked[:max_rows]):
        return None
    courses = [course_of(line) for line in lines]
    times_lost = [len(spells(course.is_lost)) for course in courses]
    scores = [
        Column("Lost during (s)", [_during(x, x.is_lost) for x in courses]),
        Column("Longest spell (s)", [_longest(x) for x in courses]),
        Column("Times lost", [Entry(f"{count:,}", count) for count in times_lost]),
        Column("In outage during (s)", [_during(x, x.is_outage) for x in courses]),
        Column("Trial shown", [Entry(str(x.trial), x.trial) for x in courses]),
        Column("Trials with a lost beam", [_trials_with_a_loss(line) for line in lines]),
    ]
    return table_of(run_names(view, lines), scores, len(tracked))


def when_lost(line: Line) -> list[str]:
    """For the answer: what happened to the link, and to this agent's beam, in one trial."""
    course, label = course_of(line), line.run.label
    lost, length = spells(course.is_lost), _seconds(course, line.run.blocks)
    whose = "the first user's" if line.run.users > 1 else "the"
    story = f"never lost {whose} beam"
    if len(lost):
        story = (
            f"first lost {whose} beam at {_seconds(course, lost[0, 0])} s, and was without it "
            f"for {_seconds(course, course.is_lost.sum())} s in all"
        )
    return [f"In trial {course.trial}, which lasts {length} s, {label} {story}.", *_fade(course)]


def outage_limit(view: View) -> str:
    """The SNR below which a pair is too weak, in words. Empty if there is no such limit."""
    stated = re.findall(r"outage_snr_db\b(?:: (-?[\d.]+))?", view.results.record.scenario)
    if len(stated) > 1 or "" in stated:
        return "the run's link.outage_snr_db"
    # As in the simulator, 0 counts as unstated.
    limit = float(stated[0]) if stated else 0.0
    return f"{limit:g} dB" if limit or any(line.run.has_rate for line in view.lines) else ""


def _fade(course: Course) -> list[str]:
    """The deepest fall of the best pair's power, from any block to a later one."""
    level_db = course.best_snr_db
    falls_db = np.maximum.accumulate(level_db) - level_db
    lowest = int(falls_db.argmax())
    if (depth_db := falls_db[lowest]) < NOTABLE_FALL_DB:
        return []
    if np.isinf(course.loss_db[lowest]):
        return [f"At {_seconds(course, lowest)} s the link had no path at all."]
    # The middle half of the fall, since the peak and the trough may be long before and after it.
    start = int(np.flatnonzero(falls_db[:lowest] <= depth_db / 4)[-1])
    stop = start + int(np.argmax(falls_db[start:] >= 3 * depth_db / 4))
    during = f"mostly between {_seconds(course, start)} and {_seconds(course, stop)} s"
    return [f"The best pair's own power fell by {depth_db:.0f} dB, {during}."]


def _trials_with_a_loss(line: Line) -> Entry:
    """A failed trial has no beam at all."""
    is_held = (line.results.column(line.run, "loss_db") <= HIT_DB).all(axis=(1, 2))
    return Entry(f"{(~is_held).sum():,} of {is_held.size:,}", float((~is_held).mean()))


def _during(course: Course, holds: Bools) -> Entry:
    found = spells(holds)
    texts = [_span(course, *spell) for spell in found[:MAX_SPELLS]]
    more = f" and {len(found) - MAX_SPELLS:,} more" * (len(found) > MAX_SPELLS)
    return Entry(", ".join(texts) + more or "never")


def _longest(course: Course) -> Entry:
    if not len(found := spells(course.is_lost)):
        return Entry("")
    start, stop = found[np.diff(found).argmax()]
    return Entry(_span(course, start, stop), float((stop - start) * course.block_s))


def _span(course: Course, start: int, stop: int) -> str:
    return f"{_seconds(course, start)}–{_seconds(course, stop)}"


def _seconds(course: Course, blocks: int) -> str:
    """With enough decimal places to tell one block from the next."""
    places = max(0, math.ceil(-math.log10(course.block_s)))
    return f"{blocks * course.block_s:.{places}f}"
