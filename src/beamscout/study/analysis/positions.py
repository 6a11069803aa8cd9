"""Where each link's UE was. It is kept beside the rows, so that a map needs no input file."""

import io
from collections.abc import Iterable

import numpy as np

from beamscout.core.types import Floats
from beamscout.sim.channels.path_table import PathTableChannel
from beamscout.study.planning.plan import Run
from beamscout.study.storage.provenance import digest
from beamscout.study.storage.record import RunRecord
from beamscout.study.storage.store import Store

SAME_TIME_S = 1e-9
"""A row's time is rounded to this."""


def keep_positions(runs: Iterable[Run], store: Store) -> None:
    """Each site's table is stored once, and each run stores the name of its table."""
    names: dict[str, str] = {}
    for run in runs:
        channel = run.setup.channel
        if not isinstance(channel, PathTableChannel) or channel.origin(0, 0).track_m is None:
            continue
        if (file := str(channel.file)) not in names:
            table = _snapshots(channel)
            names[file] = _key(digest(table.tolist()))
            np.save(content := io.BytesIO(), table)
            _keep(store, names[file], content.getvalue())
        _keep(store, _key(run.record.key), names[file].encode())


def has_positions(store: Store, run: RunRecord) -> bool:
    return bool(run.links_in_file) and store.has_model(_key(run.key))


def positions_m(store: Store, run: RunRecord) -> Floats:
    """The UE's x and y at the start of each block, (trials, blocks, users, 2)."""
    table = np.load(io.BytesIO(store.model(store.model(_key(run.key)).decode())))
    links = store.column(run, f"(trial + user) % {run.links_in_file}")
    times_s = store.column(run, "time_s") + SAME_TIME_S
    # Complex numbers sort by their real part first: here by link, and then by time.
    snapshots = np.searchsorted(table[:, 0] + 1j * table[:, 1], links + 1j * times_s, "right") - 1
    return table[snapshots, 2:]


def _snapshots(channel: PathTableChannel) -> Floats:
    """A row for each: its link's number, its time, and the UE's x and y."""
    rows = []
    for link in range(channel.link_count):
        times_s, track_m = channel.entry(link).times_s, np.asarray(channel.origin(link, 0).track_m)
        rows.append(np.column_stack([np.full(len(times_s), link), times_s, track_m[:, :2]]))
    return np.vstack(rows)


def _key(name: str) -> str:
    return f"positions:{name}"


def _keep(store: Store, key: str, content: bytes) -> None:
    # The table of models holds any bytes under a key.
    if not store.has_model(key):
        store.add_model(key, content)
