"""Which sweeps each of a sweep point's models learns from, and which links it then plays."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from beamscout.core.types import Bools, Ints
from beamscout.sim.channels.base import FileChannel
from beamscout.sim.setup import Setup
from beamscout.study.planning.folds import split
from beamscout.study.planning.setups import Setups
from beamscout.study.scenario.document import Document
from beamscout.study.scenario.validation import validated
from beamscout.study.storage.provenance import digest

DRAWN_SWEEPS = 2_000
SWEEPS_PER_MOVING_LINK = 10
SWEEPS_PER_AGING_LINK = 24
"""An agent that must predict needs a link's past and its future, and so a longer run of it."""
SHARED_PAIRS, SHARED_READINGS = 4096, 2**26
"""Beyond either, sending sweeps to a worker takes about as long as drawing them, or much memory."""
RECEIVER_KEYS = {
    "noise",
    "receiver",
    "reading_step_db",
    "reading_bits",
    "reading_range_db",
    "outage_snr_db",
    "report",
    "max_rate",
    "direction",
}
"""The keys of `link` that no pair's SNR depends on."""
MAX_READINGS = 2**28
"""A training set of this many readings takes 2 GiB."""
AT, AT_CHANNEL = ("training",), ("training", "channel")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    key: str
    """A hash of all that decides the sweeps."""
    source: Setup
    """The scored setup, with the channel that the sweeps are recorded on."""
    sweeps: list[Ints]
    """For each fold's model, (sweeps, 2): a link's number and one of its instants."""
    fold_of_link: Ints
    """The model that plays each of the scored file's links. One entry if there is one model."""
    shared_key: str | None = None
    """A hash of all that decides the sweeps before the receiver does, if they are worth sharing."""

    @property
    def mean_sweeps(self) -> int:
        return round(sum(map(len, self.sweeps)) / len(self.sweeps))

    def folds_of(self, trial: int, users: int) -> list[int]:
        """The model of each user in a trial."""
        return self.fold_of_link.take(range(trial, trial + users), mode="wrap").tolist()


def training_source(setup: Setup, point: Document, setups: Setups) -> Setup:
    """The setup that training sweeps are recorded on, once it is known to suit the scored one."""
    source = _other_site(setup, point, setups) if setup.training.channel else setup
    if setup.training.speed_mps is not None:
        source = _at_speed(source, setup.training.speed_mps, point)
    if source.channel.link_count is None:
        _check_drawn(setup, point)
        if not source.channel.is_users:
            # Fresh draws are the same whichever channel is scored, and however old its readings.
            source = source.model_copy(update={"channel": source.channel.without_aging()})
    return source


def training_set(setup: Setup, point: Document, setups: Setups, whole: bool) -> TrainingSet:
    """With `whole`, one model learns from all of a file, to be saved and used elsewhere."""
    training, source = setup.training, training_source(setup, point, setups)
    count, folds = source.channel.link_count, np.zeros(1, int)
    moves = bool(source.motion.speed_mps or source.motion.rotation_deg_per_s)
    if count is None:
        instants = _sweeps_per_link(setup) if moves else 1
        sweeps = [np.stack(np.divmod(np.arange(training.trials or DRAWN_SWEEPS), instants), 1)]
    else:
        origins = [source.channel.origin(number, 0) for number in range(count)]
        every = np.array([(n, at) for n in range(count) for at in range(origins[n].snapshots)])
        allowed: list[Bools] = [np.ones(len(every), bool)]
        if not (training.channel or whole):
            file = cast(FileChannel, source.channel)
            values = file.column(training.by) if training.by else None
            try:
                folds, allowed = split(origins, training, values)
            except ValueError as error:
                raise point.error(AT, str(error)) from None
        sweeps = [_at_most(every[each], training.trials) for each in allowed]
    most, pairs = max(map(len, sweeps)), setup.ends[0].codebook.size * setup.ends[1].codebook.size
    if most * pairs > MAX_READINGS:
        raise point.error(
            AT,
            f"{most:,} sweeps of {pairs:,} pairs are past the limit of {MAX_READINGS:,} readings; "
            f"set training.trials to {MAX_READINGS // pairs:,} or fewer",
        )
    left_out = ["budget", "blockage", "users", *([] if moves else ["timing"])]
    if count is not None or source.channel.is_users:
        key = digest([setups.hash_of(source, *left_out), bool(training.channel), whole])
        return TrainingSet(key, source, sweeps, folds)
    links = [setups.hash_of(source, *left_out, "training", "link"), most, instants]
    shared_key = digest([links, source.link.model_dump(mode="json", exclude=RECEIVER_KEYS)])
    key = digest([links, source.link.model_dump(mode="json")])
    is_shared = pairs <= SHARED_PAIRS and most * pairs <= SHARED_READINGS
    return TrainingSet(key, source, sweeps, folds, shared_key if is_shared else None)


def _at_speed(source: Setup, speed_mps: float, point: Document) -> Setup:
    if source.channel.link_count:
        raise point.error((*AT, "speed_mps"), "a file's links move as the file says")
    motion = source.motion.model_copy(update={"speed_mps": speed_mps})
    source = source.model_copy(update={"motion": motion})
    if reason := source.channel.refusal(source):
        raise point.error((*AT, "speed_mps"), reason)
    return source


def _sweeps_per_link(setup: Setup) -> int:
    """Of a UE that moves or turns, which is swept at the start of each block."""
    timing, wanted = setup.timing, SWEEPS_PER_MOVING_LINK
    if age_slots := setup.channel.age_slots(timing):
        wanted = max(SWEEPS_PER_AGING_LINK, 2 * round(age_slots / timing.block_slots))
    return min(timing.blocks, wanted)


def _check_drawn(setup: Setup, point: Document) -> None:
    if setup.training.has_folds:
        raise point.error(AT, "folds, by and square_m split a file, and this channel is drawn")
    if not setup.channel.draws_new_links and setup.training.channel in (None, setup.channel):
        raise point.error(
            AT,
            f"every trial of {setup.channel.model} is the same link, so an agent would be scored "
            "on what it learnt from; give other positions, or another site, as training.channel",
        )


def _at_most(sweeps: Ints, most: int | None) -> Ints:
    """The sweeps or, if they are too many, `most` from all through them."""
    if most is None or most >= len(sweeps):
        return sweeps
    return sweeps[np.linspace(0, len(sweeps) - 1, most).round().astype(int)]


def _other_site(setup: Setup, point: Document, setups: Setups) -> Setup:
    # What is wrong with the channel is then reported at `training.channel`.
    sections = dict(setup) | {"channel": setup.training.channel, "users": 1}
    stated = {name: sections[name] for name in Setup.model_fields if name != "blockage"}
    source = validated(Setup, stated, point, AT)
    setups.read_files(source, point)
    ours, theirs = setup.channel, source.channel
    if isinstance(ours, FileChannel) and isinstance(theirs, FileChannel):
        is_same = setups.note_input(ours.file) == setups.note_input(theirs.file)
        if is_same and getattr(ours, "variable", None) == getattr(theirs, "variable", None):
            raise point.error(
                AT_CHANNEL, "it is the file that is scored; leave it out to train on folds"
            )
    for name, scored, learnt in zip(("UE", "BS"), setup.ends, source.ends, strict=True):
        beams, others = scored.codebook, learnt.codebook
        if beams.size != others.size:
            cause = f"it has {others.size} {name} beams, and the scored channel has {beams.size}"
            raise point.error(AT_CHANNEL, cause)
        if beams.ids and others.ids and beams.ids != others.ids:
            raise point.error(AT_CHANNEL, f"its {name} beams have other ids, or another order")
    return source
