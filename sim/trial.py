"""One trial: from a setup and an agent to its rows."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from beamscout.core.protocol import Aligner
from beamscout.sim.links.base import Link
from beamscout.sim.live_link import LiveLink
from beamscout.sim.protocol.airtime import data_spells
from beamscout.sim.protocol.downlink import DownlinkBS, Transmitter
from beamscout.sim.protocol.stations import BS, Cell, Server
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.trace import Trace

Row = dict[str, Any]


def simulate(
    setup: Setup,
    make_agent: Callable[[], Aligner],
    trial: int,
    *,
    budget_slots: int | None = None,
    links: list[Link] | None = None,
    trace: Trace | None = None,
) -> list[Row]:
    """Run a trial, and return a row for each block and user.

    `make_agent` is called once for each user, in order. `budget_slots` replaces the setup's budget.
    `links` is `setup.draw_links(trial)`, for a caller who runs several agents on one draw.
    """
    cell = Cell(setup.users, setup.timing.turn_slots, trace)
    is_uplink = setup.link.direction == "uplink"
    serve = partial(BS, cell) if is_uplink else partial(DownlinkBS, Transmitter(cell))
    stations: list[Server] = []
    for user, link in enumerate(links or setup.draw_links(trial)):
        live = LiveLink.on(link, setup, Streams(setup.seed, trial, user), cell.env, budget_slots)
        stations.append(serve(user, live, make_agent()))
    serving = [cell.env.process(bs.run(setup.timing.blocks)) for bs in stations]
    with closing(cell):
        for process in serving:
            cell.env.run(process)
    if trace is not None:
        for user, bs in enumerate(stations):
            for cluster, start, slots in bs.live.fades.spells(cell.now) if bs.live.fades else ():
                trace.note(user, "channel", f"blockage of path {cluster}", start, slots)
    return list(_rows(setup, trial, cell, stations))


def _rows(setup: Setup, trial: int, cell: Cell, stations: list[Server]) -> Iterator[Row]:
    block_slots, has_rate = setup.timing.block_slots, setup.channel.has_rate
    # Version 0.1.0 wrote its default of 0 into every resolved scenario, so 0 counts as unstated.
    least_db = setup.link.outage_snr_db or (0.0 if has_rate else -math.inf)
    for block in range(setup.timing.blocks):
        first, stop = block * block_slots, (block + 1) * block_slots
        outcomes = [bs.outcome_at(first) for bs in stations]
        data = data_spells(outcomes, first, stop, cell.pilots)
        for bs, outcome, spells in zip(stations, outcomes, data, strict=True):
            rate, scores = 0.0, outcome.scores
            for pair, start, end, slots in spells:
                rate += slots / block_slots * bs.link.mean_rate(*pair, start, end)
                cell.note(bs.user, bs.sender, "data", start, end)
            # A user who is aligned before the others can get more than an equal share of a block.
            genie = max(bs.link.genie_rate(first, stop) / len(stations), rate)
            is_too_weak = scores["loss_db"] == math.inf or scores["beam_snr_db"] < least_db
            yield {
                **setup.row_origin(trial, block, bs.user),
                **scores,
                # An alignment that spans blocks is charged to the one where it starts.
                **(outcome.costs if outcome.start == first else dict.fromkeys(outcome.costs, 0)),
                "effective_rate": float(rate) if has_rate else math.nan,
                "genie_rate": float(genie) if has_rate else math.nan,
                "outage": not spells or is_too_weak,
            }
