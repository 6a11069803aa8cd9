"""The events of a trial, in lanes along the simulation's clock."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beamscout.report import style
from beamscout.report.grouping import grouped
from beamscout.report.wording import shown
from beamscout.sim.trace import Event
from beamscout.tools.replay import Replay

MAX_BLOCKS = 200
LANES = {
    "Waiting for pilots": "#E69F00",
    "Pilots": "#0072B2",
    "UE report": "#CC79A7",
    "BS feedback": "#D55E00",
    "Data": "#009E73",
    "Other users' pilots": "#888888",
    "Paths blocked": "#000000",
}
WAIT, PILOTS, REPORT, FEEDBACK, DATA, OTHERS, BLOCKED = LANES


def timeline_figure(replayed: Replay) -> Figure:
    """One alignment close up, above the blocks around it."""
    run, trace, user = replayed.run.record, replayed.trace, replayed.user
    lanes = grouped(trace.events, lambda event: _lane(event, user))
    names = [name for name in LANES if name in lanes or name in (PILOTS, FEEDBACK, DATA)]
    figure, axes = style.new_figure(2, 1, panel_inches=(8, 1.1 + 0.25 * len(names)))
    block = drawn_block(replayed)
    start = block * run.block_slots
    own = [event for event in trace.events if event.user == user and event.slot >= start]
    decided = (event for event in own if event.event == "decision feedback" and _end(event) > start)
    stop = min(map(_end, decided), default=max(map(_end, own), default=start))
    first = max(0, min(block - MAX_BLOCKS // 2, run.blocks - MAX_BLOCKS))
    last = min(run.blocks, first + MAX_BLOCKS)
    spans = {
        "The alignment": (start, start + 1.1 * max(stop - start, 1)),
        "The trial": (first * run.block_slots, max(last * run.block_slots, stop)),
    }
    for panel, (name, span) in zip(axes, spans.items(), strict=True):
        _draw(panel, {name: lanes.get(name, []) for name in names}, *span)
        style.title(panel, name)
        panel.set_xlabel(f"Time (slots of {run.slot_us:g} µs)")
    note = shown(last - first, run.blocks, "blocks")
    return style.captioned(figure, "Who did what, and when.", note)


def drawn_block(replayed: Replay) -> int:
    """Where the drawn alignment began, which is earlier than was asked if it outlasted a block."""
    began = (kept.task.block for kept in replayed.trace.alignments if kept.user == replayed.user)
    return next(began, replayed.trace.block)


def _lane(event: Event, user: int) -> str | None:
    if event.user != user:
        return OTHERS if event.event == "pilots" else None
    by_event = {"wait": WAIT, "pilots": PILOTS, "report": REPORT, "data": DATA}
    return by_event.get(event.event) or {"bs": FEEDBACK, "channel": BLOCKED}[event.actor]


def _draw(panel: Axes, lanes: dict[str, list[Event]], start: float, stop: float) -> None:
    for place, (name, events) in enumerate(lanes.items()):
        bars = [(x.slot, x.slots) for x in events if x.slot <= stop and _end(x) >= start]
        # The edge keeps an event of no length, such as free feedback, in sight.
        colour = LANES[name]
        panel.broken_barh(
            bars, (place - 0.35, 0.7), facecolor=(colour, 0.5), edgecolor=colour, linewidth=0.8
        )
    panel.set_yticks(range(len(lanes)), list(lanes))
    panel.set(xlim=(start - (stop - start) / 200, stop), ylim=(len(lanes) - 0.4, -0.6))
    panel.ticklabel_format(axis="x", style="plain", useOffset=False)
    panel.grid(False, axis="y")


def _end(event: Event) -> int:
    return event.slot + event.slots
