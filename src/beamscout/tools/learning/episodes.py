"""The links that an environment's episodes are played on."""

from collections.abc import Iterable

import numpy as np

from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.task import Task
from beamscout.core.types import Ints
from beamscout.sim.links.scan_link import ScanLink
from beamscout.sim.live_link import LiveLink
from beamscout.sim.receiver.readings import Receiver
from beamscout.sim.settings.sections import LinkSettings, Timing
from beamscout.sim.setup import Setup
from beamscout.sim.streams import Streams
from beamscout.sim.sweeps import UNSCORED_TRIALS
from beamscout.tools.learning.sweep_point import SweepPoint


class ScenarioEpisodes:
    """Links that the scenario's study does not score, wherever there are any."""

    def __init__(self, point: SweepPoint, links: Iterable[int] | None) -> None:
        self.scored = self.setup = point.setup
        if site := self.scored.training.channel:
            self.setup = point.training_site()
        count = self.setup.channel.link_count
        self.task: Task = self.setup.task(Streams(0, 0))
        self.blocks, self.has_rate = self.setup.timing.blocks, self.setup.channel.has_rate
        self.links: Ints | None = None
        if links is not None:
            self.links = _checked(links, count)
        elif count:
            self.links = np.arange(count) if site else _unscored(self.setup, point.scored_links)

    def draw(self, rng: np.random.Generator) -> LiveLink:
        trial = UNSCORED_TRIALS + int(rng.integers(UNSCORED_TRIALS))
        if self.links is not None:
            # Modulo the file's count this is the chosen link, with noise and blockage of its own.
            trial = trial * (self.setup.channel.link_count or 1) + int(rng.choice(self.links))
        return LiveLink.drawn(self.setup, trial)

    def of_trial(self, trial: int) -> LiveLink:
        return LiveLink.drawn(self.scored, trial)


class SweepEpisodes:
    """The training sweeps that an agent's `fit` is given, replayed as they were recorded."""

    blocks, has_rate = 1, False

    def __init__(self, dataset: Dataset, links: Iterable[int] | None) -> None:
        if links is None:
            links = np.flatnonzero(~np.isnan(dataset.rse).all(axis=(1, 2)))
        self.dataset, self.task = dataset, dataset.task
        self.links = _checked(links, len(dataset))

    def draw(self, rng: np.random.Generator) -> LiveLink:
        return self.of_trial(int(rng.choice(self.links)))

    def of_trial(self, trial: int) -> LiveLink:
        row, context = trial % len(self.dataset), self.dataset.context
        # A sweep holds its noise and its rounding already.
        receiver = Receiver(LinkSettings(), self.task.bs.codebook, Streams(0, 0))
        link = ScanLink(self.dataset.rse[row : row + 1].astype(float), [])
        timing = Timing(feedback_slots=self.task.feedback_slots)
        known = None if context is None else context[row]
        return LiveLink(link, receiver, self.task, lambda _: known, timing=timing)


def _unscored(setup: Setup, scored_links: int) -> Ints:
    """A file's links that share no group with a scored one or, if there are none, all of them."""
    count = setup.channel.link_count or 0
    groups = np.array([setup.channel.origin(number, 0).group for number in range(count)])
    free = np.flatnonzero(~np.isin(groups, groups[:scored_links]))
    return free if len(free) else np.arange(count)


def _checked(links: Iterable[int], count: int | None) -> Ints:
    if count is None:
        raise InputError("links: this channel draws a new link for each episode, so give none")
    numbers = np.array(list(links) if isinstance(links, Iterable) else [])
    is_whole = numbers.ndim == 1 and numbers.dtype.kind in "iu"
    if not (is_whole and numbers.min() >= 0 and numbers.max() < count):
        raise InputError(f"links: must list the numbers of some links, from 0 to {count - 1}")
    return numbers
