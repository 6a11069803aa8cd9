"""What a study found, in words: the agent with the most rate, and how sure that is."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from beamscout.formats.account import counted
from beamscout.report.course import is_tracked
from beamscout.report.grouping import spaced
from beamscout.report.page.tracking import when_lost
from beamscout.report.view import Cells, Line, View
from beamscout.report.wording import MOST, cell_text
from beamscout.study.analysis.overheads import USUAL_HIT_RATE
from beamscout.study.analysis.summary import shared_trials

MAX_ANSWERS = 30
MAX_NAMED = 6


class Answer(NamedTuple):
    condition: str
    headline: str
    details: list[str]


def answers(view: View) -> list[Answer]:
    """One for each condition. Scores under different conditions are never compared or pooled."""
    chosen = spaced(list(view.conditions), MAX_ANSWERS)
    return [_answer(view, cells, view.conditions[cells]) for cells in chosen]


def tally(view: View) -> str:
    """How often each agent wins, where there are several conditions."""
    rankings = list(view.conditions.values())
    if len(rankings) < 2:
        return ""
    contests = [leaders(view, x) for x in rankings if len(x) > 1 and _has_score(x)]
    wins = Counter(_name(view, first) for first, *tied in contests if not tied)
    parts = [f"{name} wins {count:,}" for name, count in wins.most_common()]
    others = {
        "there is a tie": len(contests) - wins.total(),
        "only one agent ran": sum(len(x) == 1 and _has_score(x) for x in rankings),
        "no agent scores": sum(not _has_score(x) for x in rankings),
    }
    parts += [f"{text} in {count:,}" for text, count in others.items() if count]
    rest = f" {MAX_ANSWERS} of them follow, evenly spaced." if len(rankings) > MAX_ANSWERS else ""
    return f"Of {len(rankings):,} conditions, {_listed(parts)}.{rest}"


def leaders(view: View, ranking: list[Line]) -> list[Line]:
    """The first agent, and those that it does not beat by a paired 95% interval."""
    first, *others = ranking
    return [first, *(line for line in others if not view.lead(first, line)[1] > 0)]


def links_played(view: View) -> str:
    """How much of a file the study saw, unless every run played all of it."""
    counts = {
        (int(line.scores["links_played"]), total)
        for line in view.lines
        if (total := line.run.links_in_file)
    }
    short = sorted((played, total) for played, total in counts if played < total)
    if not short:
        return ""
    if len(counts) > 1:
        played, total = min(short, key=lambda count: count[0] / count[1])
        return (
            f"Some runs played only part of their file, as few as {played:,} of its {total:,} "
            "links. The table gives each run's number."
        )
    played, total = short[0]
    return f"Only {played:,} of the file's {total:,} links were played. The results describe those."


def _has_score(ranking: list[Line]) -> bool:
    return any(line.score > 0 for line in ranking)


def _answer(view: View, cells: Cells, ranking: list[Line]) -> Answer:
    best, *others = ranking
    if not _has_score(ranking):
        nothing = "No agent carries any data." if best.run.has_rate else "No agent ever hits."
        return Answer(_settings(cells), nothing, _why_nothing(best))
    exhaustive = next((line for line in ranking if line.run.is_exhaustive), None)
    rival = next((line for line in others if not line.run.is_exhaustive), None)
    details = []
    if exhaustive is None:
        details.append("Exhaustive search did not run here, so there is no comparison with it.")
    elif not exhaustive.score:
        details += ["Exhaustive search scores 0, so there is no ratio.", *_why_nothing(exhaustive)]
    elif exhaustive is not best:
        details.append(_comparison(view, "That is", best, exhaustive, "exhaustive search"))
    if rival is not None and rival.score:
        place = "Next" if rival is others[0] else "Of the others, the best"
        subject = f"{place} is {_name(view, rival)}, at {_percent(rival.overhead)} overhead, with"
        details.append(_comparison(view, subject, rival, best, best.run.label))
    if best.run.has_rate:
        details.append(f"{best.run.label} hits in {best.scores['hit_rate']:.1%} of alignments.")
    else:
        details.append("These scans have no noise floor, so no rate is known.")
        details += _fewest_slots(view, cells)
    details += when_lost(best) if is_tracked(best) else []
    details += [
        f"{line.run.label} failed in {failed:,} of {line.scores['trials']:,} trials, which score 0."
        for line in dict.fromkeys((best, exhaustive, rival))
        if line is not None and (failed := line.scores["failed"])
    ]
    return Answer(_settings(cells), _headline(view, ranking), details)


def _fewest_slots(view: View, cells: Cells) -> list[str]:
    """Hits alone charge nothing for pilots, so this names the cheapest run that hits enough."""
    enough = [
        line
        for line in view.links[cells]
        if line.scores["hit_rate"] >= USUAL_HIT_RATE and not line.run.is_exhaustive
    ]
    if not enough:
        return []
    line = min(enough, key=lambda line: (line.scores["slots"], -line.scores["hit_rate"]))
    return [
        f"Of the runs with at least {USUAL_HIT_RATE:.0%} hits, {_name(view, line)} needs the "
        f"fewest slots: it gives {line.scores['hit_rate']:.1%}, at {_cost(view, line)}."
    ]


def _headline(view: View, ranking: list[Line]) -> str:
    best, *tied = leaders(view, ranking)
    score = f"{best.score:.1%} hits"
    if best.run.has_rate:
        score = f"{best.score:#.3g} bit/s/Hz" + " per user" * (best.run.users > 1)
    if len({line.scores["trials"] for line in ranking}) > 1:
        score += f" over its {counted(best.scores['trials'], 'trial')}"
    score += f", at {_cost(view, best)}."
    if not tied:
        return f"{_name(view, best)} gives {f'{MOST[best.merit]}: ' * (len(ranking) > 1)}{score}"
    names = [_name(view, line) for line in (best, *tied)]
    if len(names) > MAX_NAMED + 1:
        names[MAX_NAMED:] = [f"{len(names) - MAX_NAMED:,} others"]
    is_untested = all(math.isnan(view.lead(best, line)[1]) for line in tied)
    verdict = "share too few links to be ranked" if is_untested else f"tie for {MOST[best.merit]}"
    return f"{_listed(names)} {verdict}. {best.run.label} gives {score}"


def _comparison(view: View, subject: str, line: Line, other: Line, other_name: str) -> str:
    _, reference, groups = shared_trials(view.results.store, line.run, other.run, line.merit)
    if not reference.size:
        return f"{line.run.label} and {other_name} share no trial on which to compare them."
    gap, low, high = view.lead(line, other)
    scale, unit, kind = (1, "bit/s/Hz", "rate") if line.run.has_rate else (100, "points", "hits")
    size = f"{abs(scale * gap):.3g} {unit}"
    if line.run.has_rate and reference.any():
        size = _percent(abs(gap) / reference.mean())
    relation = f"{size} {'more' if gap > 0 else 'less'} than" if gap else f"the same {kind} as"
    sentence = f"{subject} {relation} {other_name}"
    if math.isnan(low):
        return f"{sentence}, on one link or pass, which gives no interval."
    links = len(np.unique(groups))
    over = counted(len(groups), "trial") + f" of {links:,} links or passes" * (links < groups.size)
    interval = f"{scale * low:+.3g} to {scale * high:+.3g} {unit}"
    verdict = "; the gap is within the noise" if low <= 0 <= high and gap else ""
    return f"{sentence} (95% interval {interval}, paired over {over}){verdict}."


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _why_nothing(line: Line) -> list[str]:
    run = line.run
    if line.scores["failed"] == line.scores["trials"]:
        return [f"Every trial of {run.label} failed."]
    if line.live_share == 0:
        return ["No link has a path."]
    if run.has_rate and line.scores["slots"] >= run.block_slots:
        return [f"Aligning with {run.label} takes all of a block's {run.block_slots:,} slots."]
    return []


def _name(view: View, line: Line) -> str:
    return view.names[line.run.label]


def _cost(view: View, line: Line) -> str:
    """The overhead, and the settings that gave it."""
    own = f"agents.{line.run.label}."
    chosen = tuple(
        (key, cell)
        for key, cell in line.cells.items()
        if key not in view.condition_keys
        and (key.startswith(own) or not key.startswith("agents."))
        and (key in view.swept_keys or key in line.variant)
        and not line.run.is_exhaustive
    )
    slots = f"{round(line.scores['pilot_slots'], 1):,.10g} pilot slots"
    settings = f"; {_settings(chosen)}" if chosen else ""
    return f"{_percent(line.overhead)} overhead ({slots}{settings})"


def _settings(cells: Cells) -> str:
    return ", ".join(f"{key} = {cell_text(cell)}" for key, cell in cells)


def _percent(share: float) -> str:
    """With a decimal place, or as many as a small share needs."""
    return f"{100 * share:.2g}%" if 0 < abs(share) < 0.01 else f"{share:,.1%}"
