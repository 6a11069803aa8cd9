"""Full sweeps of a link, with their noise: what a BS could record to train an agent on."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from beamscout.core.dataset import Dataset
from beamscout.core.task import Task
from beamscout.core.types import Floats, Ints
from beamscout.sim.drawing import drawn_ahead
from beamscout.sim.links.base import Link
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams

UNSCORED_TRIALS = 2**32
"""No study has this many trials, so draws that are numbered from here are never scored."""


def recorded(setup: Setup, sweeps: Ints, task: Task, snr: Floats | None = None) -> Dataset:
    """The dataset of `sweeps`, (n, 2), each of which is a link's number and one of its instants.

    A file's instants are its snapshots or scans. Those of a drawn link are the starts of blocks.
    `snr` holds what `noise_free` gives for these sweeps, with NaN for any that are not known.
    """
    rse = np.empty((len(sweeps), *task.shape), float)
    contexts, groups, latest, draw = [], [], None, _drawing(setup)
    for row, (trial, instant) in enumerate(_trials(setup, sweeps)):
        if trial != latest:
            latest, streams = trial, Streams(setup.seed, trial)
            receiver = Receiver(setup.link, setup.ends[1].codebook, streams)
        if snr is None or np.isnan(snr[row, 0, 0]):
            link = draw(trial)
            rse[row] = link.sweep(_slot(setup, link, instant), receiver)
        else:
            rse[row] = receiver.collected(receiver.energies(snr[row]))
        contexts.append((origin := setup.channel.origin(trial, 0)).context_at(instant))
        groups.append(origin.group)
    context = None if contexts[0] is None else np.array(contexts)
    return Dataset(rse, np.unique(groups, return_inverse=True)[1], context, task)


def noise_free(setup: Setup, sweeps: Ints) -> Floats:
    """The SNRs behind those sweeps, which is nearly all of the work and suits any receiver."""
    snr, draw = np.empty((len(sweeps), *(end.codebook.size for end in setup.ends))), _drawing(setup)
    for row, (trial, instant) in enumerate(_trials(setup, sweeps)):
        link = draw(trial)
        snr[row] = link.snr_matrix(_slot(setup, link, instant))
    return snr


def first_sweeps(setup: Setup, trials: int) -> Iterator[tuple[Floats, Floats, Floats | None]]:
    """The SNRs, a sweep and the context of each scored link as it starts, without blockage.

    It needs no task and no clock, which would take a fifth of a small link's time.
    """

    def first_sweep(trial: int, links: list[Link]) -> tuple[Floats, Floats, Floats | None]:
        link = links.pop() if links else setup.draw_link(trial)
        receiver = Receiver(setup.link, setup.ends[1].codebook, Streams(setup.seed, trial))
        context = setup.channel.origin(trial, 0).context_at(bisect_right(link.jumps, 0))
        # A copy lets go of the SNRs of the links that were drawn with this one.
        return link.snr_matrix(0).copy(), link.sweep(0, receiver), context

    drawn = drawn_ahead(setup, range(trials), users=1)
    return (first_sweep(trial, links) for trial, (links, _) in enumerate(drawn))


def _drawing(setup: Setup) -> Callable[[int], Link]:
    return lru_cache(maxsize=1)(setup.draw_link)


def _trials(setup: Setup, sweeps: Ints) -> Iterator[tuple[int, int]]:
    # Modulo a file's count this is the same link, but with noise of its own.
    first = UNSCORED_TRIALS * (setup.channel.link_count or 1)
    return ((first + number, instant) for number, instant in sweeps.tolist())


def _slot(setup: Setup, link: Link, instant: int) -> int:
    if setup.channel.link_count:
        return link.jumps[instant - 1] if instant else 0
    return instant * setup.timing.block_slots
