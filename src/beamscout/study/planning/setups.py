"""The setup of each sweep point, checked against its files, with a hash of all that it holds."""

import math
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from beamscout.core.task import MAX_PAIRS
from beamscout.formats.account import account
from beamscout.formats.files import naming
from beamscout.sim.channels.base import FileChannel
from beamscout.sim.channels.matrices import Matrices
from beamscout.sim.channels.measured import Measured
from beamscout.sim.setup import Setup
from beamscout.study.planning.users_channel import UsersChannels
from beamscout.study.scenario.document import Document, described
from beamscout.study.scenario.file_names import with_files
from beamscout.study.scenario.first_release import with_first_release_physics
from beamscout.study.scenario.loading import STUDY_KEYS
from beamscout.study.scenario.validation import validated
from beamscout.study.storage.provenance import digest, file_digest

MAX_ROWS_PER_TRIAL = 1_000_000


class Setups:
    """Points share what they have in common, so each file is read once for a whole study."""

    def __init__(self, is_from_first_release: bool = False) -> None:
        self._is_from_first_release = is_from_first_release
        self.inputs: dict[str, str] = {}
        """The SHA-256 of each file that the setups read."""
        self._file_digest, self._account = cache(file_digest), cache(account)
        self._known: dict[str, tuple[Setup, str]] = {}
        self._hardware: dict[tuple[str, float], Setup] = {}
        self._channels: dict[str, Any] = {}
        self._users_channels = UsersChannels()

    def at(self, point: Document) -> tuple[Setup, str]:
        """A point's setup, and a hash that is the same wherever the same links are played."""
        data = {key: value for key, value in point.data.items() if key not in STUDY_KEYS}
        if self._is_from_first_release:
            # A case or a sweep may have replaced the section that held its physics.
            data = with_first_release_physics(data)
        if (written := described(data)) not in self._known:
            data = self._users_channels.loaded(data, point)
            for file in self._users_channels.inputs:
                self.note_input(file)
            setup = validated(Setup, data, point, siblings=STUDY_KEYS)
            if (rows := setup.timing.blocks * setup.users) > MAX_ROWS_PER_TRIAL:
                cause = f"blocks × users is {rows:,}, past the limit of {MAX_ROWS_PER_TRIAL:,}"
                raise point.error(("timing", "blocks"), cause)
            self.read_files(setup, point)
            self._account_for_defaults(setup, data.get("link") or {})
            # A world's runs are played on one setup, and only their slots are passed beside it.
            world = [self.hash_of(setup, "budget", "training"), setup.budget.rounds]
            self._known[written] = setup, digest(world)
        return self._known[written]

    def read_files(self, setup: Setup, point: Document) -> None:
        if not setup.channel.is_users:
            channel = setup.channel.model_dump_json()
            setup.channel = self._channels.setdefault(channel, setup.channel)
            if isinstance(setup.channel, Matrices):
                setup.channel.expect(setup.link)
            hardware = setup.model_dump_json(include={"ue", "bs", "channel"})
            # A focused codebook depends on the carrier.
            setup.ends = self._hardware.setdefault((hardware, setup.carrier_ghz), setup).ends
        if (pairs := math.prod(end.codebook.size for end in setup.ends)) > MAX_PAIRS:
            cause = f"the codebooks make {pairs:,} pairs, past the limit of {MAX_PAIRS:,}"
            raise point.error(("bs",), cause)
        if isinstance(setup.channel, Matrices):
            try:
                setup.link = setup.channel.band(setup.link)
            except ValueError as error:
                raise point.error(("link", "subcarriers"), str(error)) from None
        stated, traced = setup.link.carrier_ghz, setup.channel.carrier_ghz
        if stated and traced and not math.isclose(stated, traced, rel_tol=1e-3):
            cause = f"the path table was traced at {traced:g} GHz; leave this key out to use that"
            raise point.error(("link", "carrier_ghz"), cause)

    def _account_for_defaults(self, setup: Setup, link_keys: Collection[str]) -> None:
        """Say once what is assumed of a file, where the scenario is silent on it."""
        channel, chains = setup.channel, setup.ends[1].rf_chains
        if isinstance(channel, Measured):
            if chains > 1 and "rf_chains" not in setup.bs.model_fields_set:
                self._account(
                    channel.file,
                    f"a slot reads {chains} BS beams, the default; if your testbed reads one at "
                    "a time, add `bs: {rf_chains: 1}`",
                )
        elif isinstance(channel, FileChannel):
            is_unstated = setup.link.tx_power_dbm is None and "snr_db" not in link_keys
            if is_unstated and getattr(channel, "scale_links", True):
                self._account(
                    channel.file,
                    "each link is scaled to 0 dB of SNR per antenna, the default; to keep the "
                    "file's path loss, state `link.tx_power_dbm`",
                )

    def hash_of(self, setup: Setup, *left_out: str) -> str:
        """A hash of a setup's sections, and of the contents of their files."""
        sections = with_files(setup.model_dump(mode="json", exclude=set(left_out)), self.note_input)
        # Two instances of a user's class may differ in anything, even where their options agree.
        channels = [setup.channel, None if "training" in left_out else setup.training.channel]
        return digest([sections, [id(each) for each in channels if each and each.is_users] or None])

    def note_input(self, file: Path) -> str:
        """The file's hash."""
        with naming(file):
            self.inputs[str(file)] = self._file_digest(file)
        return self.inputs[str(file)]
