"""A scenario's links as arrays, for training outside beamscout."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from beamscout.core.codebook.ports import element_weights
from beamscout.core.errors import InputError, suggestion
from beamscout.core.output import Output
from beamscout.core.task import End
from beamscout.core.types import Array, Complexes, Floats
from beamscout.sim.links.base import Link
from beamscout.sim.links.matrix_link import MatrixLink
from beamscout.sim.links.pair_energies import WORKING_ENTRIES
from beamscout.sim.links.path_link import PathLink
from beamscout.sim.links.ports import EndsResponse
from beamscout.sim.live_link import LiveLink
from beamscout.sim.paths import Paths
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.sweeps import first_sweeps
from beamscout.study.execution.progress import progress_bar
from beamscout.study.scenario.loading import ScenarioSource
from beamscout.tools.learning.sweep_point import SweepPoint

MATRICES = {"snr": np.dtype(float), "rse": np.dtype(np.float32)}
COLUMNS = "context", "link", "groups", "trial", "block", "user", "time_s", "ue_ids", "bs_ids"


class Sweep(NamedTuple):
    """One row of a dataset."""

    snr: Floats
    rse: Array
    context: Floats | None


class LinkData:
    """A row for each trial, in order. Nothing is simulated or held until it is asked for.

    The arrays of the file are attributes, such as `data.snr`, and items, such as `data["snr"]`.
    Iterating gives one row at a time, in bounded memory.
    """

    def __init__(self, point: SweepPoint, every_block: bool) -> None:
        self.point, self._setup = point, point.setup
        each = (point.setup.timing.blocks, point.setup.users) if every_block else (1, 1)
        self._layout = point.trials, *each
        self.trial, self.block, self.user = np.indices(self._layout).reshape(3, -1)
        self.ue, self.bs = map(_by_real_elements, point.setup.ends)
        self.shape = len(self.trial), self.ue.codebook.size, self.bs.codebook.size
        self.ue_ids, self.bs_ids = (
            np.array([end.codebook.id_of(beam) for beam in range(end.codebook.size)])
            for end in (self.ue, self.bs)
        )

    def __len__(self) -> int:
        return len(self.trial)

    def __repr__(self) -> str:
        return "<LinkData: {:,} rows of {} × {} beams>".format(*self.shape)

    def __getitem__(self, name: str) -> Array:
        if name not in (*MATRICES, *COLUMNS):
            hint = suggestion(str(name), (*MATRICES, *COLUMNS))
            raise KeyError(f"a dataset has no array {name!r}; {hint}")
        return getattr(self, name)

    def __iter__(self) -> Iterator[Sweep]:
        trials, blocks, users = self._layout
        if blocks == users == 1 and not self._setup.blockage.rate_per_s:
            for snr, rse, context in first_sweeps(self._setup, trials):
                yield Sweep(snr, rse.astype(MATRICES["rse"]), context)
            return
        for trial in range(trials):
            links = [LiveLink.drawn(self._setup, trial, user) for user in range(users)]
            for block, user in np.ndindex(blocks, users):
                live, slot = links[user], block * self._setup.timing.block_slots
                link, context = live.until(slot), live.task_in(block).context
                rse = link.sweep(slot, live.receiver).astype(MATRICES["rse"])
                yield Sweep(link.snr_matrix(slot).copy(), rse, context)

    @cached_property
    def snr(self) -> Floats:
        """Every pair's noise-free linear SNR, (rows, UE beams, BS beams); of scans, their power."""
        return self._gathered("snr", MATRICES["snr"], self.shape[1:])

    @cached_property
    def rse(self) -> Floats:
        """One reading of every pair, with the receiver's noise and rounding."""
        return self._gathered("rse", MATRICES["rse"], self.shape[1:])

    @cached_property
    def context(self) -> Floats | None:
        """The side information, (rows, features), if the channel has any."""
        size = self._setup.channel.context_size
        return self._gathered("context", np.dtype(float), (size,)) if size else None

    @cached_property
    def link(self) -> Array:
        """The file's name for each row's link. A drawn link goes by its trial."""
        return self._origins("link") if self._setup.channel.link_count else self.trial

    @cached_property
    def groups(self) -> Array:
        """Rows that share a number are of one link or pass, so a split must keep them together."""
        return self._origins("group_id")

    @cached_property
    def time_s(self) -> Floats:
        return self._origins("time_s")

    def paths(self, row: int) -> Paths:
        """A row's paths. `|gain|²` is a path's SNR between two isotropic elements."""
        response = self._response(row)
        return replace(response.paths, gain=response.paths.gain * response.scale)

    def matrices(self, row: int) -> Complexes:
        """A row's uplink channel `H`, (subcarriers, BS elements, UE elements), over unit noise.

        UE weights `f` and BS weights `w` receive `g = wᴴ·H·conj(f)`, and their SNR is the mean of
        `|g|²` over the subcarriers.
        """
        link, slot = self._link(row)
        if isinstance(link, MatrixLink):
            held = link.matrices(slot)
            return held.repeat(self._setup.link.subcarriers // len(held), axis=0)
        response = self._response(row)
        if self.ue.codebook.array is None or self.bs.codebook.array is None:
            raise InputError("an end with measured patterns has no elements, and so no matrices")
        ue, bs = map(_single_elements, (self.ue, self.bs))
        # An entry of H is what the simulator gives between two single elements.
        step = max(1, WORKING_ENTRIES // response.entries(Burst(ue[:1], bs[None]))[0])
        parts = [
            response.subcarriers(ue[at : at + step], bs[None]) for at in range(0, len(ue), step)
        ]
        return np.concatenate(parts).transpose(2, 1, 0)

    def save(self, file: str | PathLike[str], force: bool = False, progress: bool = False) -> None:
        """Write an `.npz` file, a row at a time.

        A file that beamscout did not write is replaced only with `force`, and an input never.
        """
        file = Path(file)
        if file.suffix.lower() != ".npz":
            raise InputError.at(file, None, "a dataset is written as .npz")
        output = Output(file.parent, self.point.inputs, force)
        output.claim(file.name)
        self._check_room(file)
        with (
            output.binary(file.name) as stream,
            zipfile.ZipFile(stream, "w") as archive,
            # A zip file takes one array at a time, so the readings wait on the same disk.
            tempfile.TemporaryFile(dir=file.parent) as readings,
            progress_bar(len(self), progress) as advance,
        ):
            with _member(archive, "snr") as snr:
                context = self._write_rows(snr, readings, advance)
            with _member(archive, "rse") as rse:
                readings.seek(0)
                shutil.copyfileobj(readings, rse)
            for name in COLUMNS:
                if (values := context if name == "context" else self[name]).size:
                    with _member(archive, name) as member:
                        np.lib.format.write_array(member, values, allow_pickle=False)

    def _write_rows(self, snr: IO[bytes], rse: IO[bytes], advance: Callable[[int], None]) -> Floats:
        """Write both matrices as `.npy`, and return the context."""
        context = np.empty((len(self), self._setup.channel.context_size))
        for stream, dtype in zip((snr, rse), MATRICES.values(), strict=True):
            header = {"descr": dtype.str, "fortran_order": False, "shape": self.shape}
            np.lib.format.write_array_header_1_0(stream, header)
        for row, sweep in enumerate(self):
            snr.write(sweep.snr.astype(MATRICES["snr"], copy=False).tobytes())
            rse.write(sweep.rse.tobytes())
            context[row] = sweep.context
            advance(1)
        return context

    def _check_room(self, file: Path) -> None:
        entry_bytes = MATRICES["snr"].itemsize + 2 * MATRICES["rse"].itemsize
        needed = entry_bytes * int(np.prod(self.shape))
        free = shutil.disk_usage(next(filter(Path.exists, file.absolute().parents))).free
        if needed > free:
            cause = f"writing it takes {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free"
            raise InputError.at(file, None, f"{cause}; ask for fewer trials")

    def _gathered(self, name: str, dtype: np.dtype, shape: tuple[int, ...]) -> Floats:
        values = np.empty((len(self), *shape), dtype)
        for row, sweep in enumerate(self):
            values[row] = getattr(sweep, name)
        return values

    def _origins(self, column: str) -> Array:
        return np.array([self._setup.row_origin(*row)[column] for row in np.ndindex(self._layout)])

    def _link(self, row: int) -> tuple[Link, int]:
        live = LiveLink.drawn(self._setup, int(self.trial[row]), int(self.user[row]))
        slot = int(self.block[row]) * self._setup.timing.block_slots
        return live.until(slot), slot

    def _response(self, row: int) -> EndsResponse:
        link, slot = self._link(row)
        if isinstance(link, MatrixLink):
            raise InputError("channel matrices do not show their paths")
        if not isinstance(link, PathLink):
            raise InputError("measured scans hold powers only, and no paths or channel matrices")
        return link._response(slot)


def _by_real_elements(end: End) -> End:
    """With several ports, agents see an equivalent array. A matrix is between the real elements."""
    if not (own := end.port_codebook) or own.array is None:
        return end
    return replace(end, codebook=end.codebook.with_weights(np.kron(np.eye(end.ports), own.weights)))


def _single_elements(end: End) -> Complexes:
    if end.port_codebook and end.port_codebook.array:
        return element_weights(end.port_codebook.array, end.ports)
    return np.eye(end.array.elements, dtype=complex)


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(f"{name}.npy", "w", force_zip64=True)


def dataset(
    scenario: ScenarioSource,
    overrides: Mapping[str, Any] | None = None,
    *,
    point: int = 0,
    every_block: bool = False,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    progress: bool = False,
) -> LinkData:
    """The links that a scenario's trials play, as arrays. With `out`, they are written there too.

    `point` counts the sweep's points from 0. A row is the first user's link as a trial starts or,
    with `every_block`, each user's at the start of each block, in the order of `trials.csv`.

    >>> data = dataset({"ue": {"antennas": 4}, "bs": {"antennas": 8}, "trials": 5})
    >>> data.snr.shape, data.matrices(0).shape
    ((5, 4, 8), (64, 8, 4))
    """
    data = LinkData(SweepPoint.of(scenario, overrides, point), every_block)
    if out is not None:
        data.save(out, force, progress)
    return data
