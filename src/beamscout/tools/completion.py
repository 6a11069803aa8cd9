"""Completing a user's own partial scan, with the learners that the agents use."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from beamscout.agents.learners.completion import Completing
from beamscout.agents.learners.gaussian_process.agent import GaussianProcess
from beamscout.agents.registry import AGENTS, agent_class
from beamscout.agents.sounding.readings import best_pair
from beamscout.core.codebook import Codebook
from beamscout.core.errors import InputError, suggestion
from beamscout.core.output import Output
from beamscout.core.task import End
from beamscout.core.types import Bools, Floats, Ints
from beamscout.formats.doubts import DoubtError, as_yaml
from beamscout.formats.files import checked_options
from beamscout.formats.scans.options import ScanFormat, Scans, Unit, from_linear
from beamscout.formats.scans.reader import read_scans
from beamscout.formats.tables.table import Label
from beamscout.study.scenario.file_names import files_in
from beamscout.tools.cross_validation import held_out_predictions
from beamscout.tools.matrix_file import write_matrix
from beamscout.tools.other_scans import Learn, OtherScans
from beamscout.tools.standalone import hardware_task, stated_end

WITH_ARRAYS, WITH_OTHER_SCANS, WITHOUT_ARRAYS = "sbl", "mixture", "gaussian_process"
FOLDS = 5
ENOUGH_HELD_OUT = 2_000
"""So many errors fix their RMS to a few per cent, and further folds are skipped."""
DYNAMIC_RANGE = 1e8
"""In decibels, a power counts as at least the strongest reading over this."""
ROUNDING = 1e-9
"""A prediction that is no further above the best reading only repeats it."""


@dataclass(frozen=True, eq=False)
class Completion:
    """Matrices have a row for each UE beam, go by the user's ids, and are in the file's unit."""

    matrix: pd.DataFrame
    """The readings, and predictions for the other pairs."""
    readings: pd.DataFrame
    """NaN where a pair was not sounded."""
    unit: Unit
    """With `loss_db`, the smallest value is the best."""
    agent: str
    ue_beam: Label
    bs_beam: Label
    next: list[tuple[Label, Label]]
    """The unsounded pairs predicted to be strongest, in order."""
    cv_error_db: float | None
    """The RMS error on readings held out of the fit. `None` if there is only one."""
    cv_constant_error_db: float | None
    """The same for predicting the mean of the other readings in dB: the figure to beat."""
    inputs: tuple[Path, ...] = ()
    """The files that were read."""
    other_scans: int = 0
    """How many of the file's other scans the agent learnt from."""

    def summary(self) -> dict[str, Any]:
        pair = self.ue_beam, self.bs_beam
        return {
            "ue_beam": self.ue_beam,
            "bs_beam": self.bs_beam,
            "power": float(self.matrix.at[pair]),
            "unit": "linear" if self.unit == "linear" else "db",
            "is_loss": self.unit == "loss_db",
            "sounded": not np.isnan(self.readings.at[pair]),
            "next": [list(each) for each in self.next],
            "cv_error_db": self.cv_error_db,
            "cv_constant_error_db": self.cv_constant_error_db,
            "agent": self.agent,
            "other_scans": self.other_scans,
            "readings": int(self.readings.count().sum()),
            "pairs": self.readings.size,
        }

    def save(self, file: str | Path, force: bool = False) -> None:
        """Write the matrix as `.csv`, `.json`, `.npy`, `.npz` or `.mat`.

        A file that beamscout did not write is replaced only with `force`, and an input never.
        """
        file = Path(file)
        name = {"linear": "rse", "loss_db": "loss_db"}.get(self.unit, "power_dbm")
        write_matrix(
            file, self.matrix, name, self.summary(), Output(file.parent, self.inputs, force)
        )


def complete(
    source: str | Path | pd.DataFrame | ArrayLike,
    *,
    ue: Any = None,
    bs: Any = None,
    agent: str | None = None,
    scan: Label | None = None,
    suggest: int = 10,
    **form: Any,
) -> Completion:
    """Predict the pairs that a scan lacks.

    `source` is a file, a matrix with NaN for those pairs, or a DataFrame, whose labels are kept.
    `ue` and `bs` state the swept beams: a DFT array's `antennas`, or that section of a scenario.
    `scan` picks one of a file's several. `form` takes the options of a `measured` channel that
    describe its file, such as `columns` and `unit`.

    The default `agent` is `sbl` if both arrays are stated. Otherwise it is `mixture`, which learns
    from the file's other scans, if they prove to help, or else `gaussian_process`.
    """
    readable = Path(source) if isinstance(source, str | Path) else source
    options, arrays = checked_options(ScanFormat, form), (_stated("ue", ue), _stated("bs", bs))
    try:
        scans, *codebooks = read_scans(readable, options, *arrays, single=scan is None)
    except DoubtError as doubt:
        raise InputError(f"{doubt}{_how_to_give(doubt)}") from None
    chosen = _chosen(scans, scan)
    power, task = scans.power[chosen], hardware_task(End(codebooks[0]), End(codebooks[1]))
    others = OtherScans(scans.power, chosen, task)
    has_arrays = task.ue.is_known and task.bs.is_known
    name = (agent or (WITH_ARRAYS if has_arrays else WITHOUT_ARRAYS)).lower()
    if not (agent or has_arrays) and others.are_better_than(_learner(name, task.ue, task.bs)):
        name = WITH_OTHER_SCANS
    learn = others.learn if name == WITH_OTHER_SCANS else _learner(name, task.ue, task.bs)

    unsounded = np.isnan(power)
    pairs, rse = np.argwhere(~unsounded), power[~unsounded]
    floor = rse.max() / DYNAMIC_RANGE
    predicted = np.maximum(learn(pairs, rse), floor)
    matrix = np.where(unsounded, predicted, power)
    ranked = np.argwhere(unsounded)[np.argsort(-predicted[unsounded], kind="stable")]
    ue_ids, bs_ids = ([each.id_of(beam) for beam in range(each.size)] for each in codebooks)
    shown = [from_linear(each, scans.unit) for each in (matrix, power)]
    filled, readings = (pd.DataFrame(each, ue_ids, bs_ids) for each in shown)
    beats_readings = matrix.max() > rse.max() * (1 + ROUNDING)
    best_ue, best_bs = best_pair(matrix if beats_readings else power)
    following = [(ue_ids[row], bs_ids[column]) for row, column in ranked[: max(suggest, 0)]]
    errors = _cross_validated(learn, pairs, rse, floor)
    inputs = [readable] if isinstance(readable, Path) else []
    inputs += files_in({"ue": ue, "bs": bs, **form})
    return Completion(
        filled,
        readings,
        scans.unit,
        name,
        ue_ids[best_ue],
        bs_ids[best_bs],
        following,
        *errors,
        tuple(inputs),
        len(others.scans) if name == WITH_OTHER_SCANS else 0,
    )


def _how_to_give(doubt: DoubtError) -> str:
    """A refusal spells options as a scenario does, and `complete` takes them in two other ways."""
    if doubt.example is None:
        return ""
    name, value = doubt.example
    setting = shlex.quote(f"{name}={as_yaml(value)}")
    return f". Give an option as --set {setting}, or as {name}={value!r} in Python"


def _stated(end: str, described: Any) -> Codebook | None:
    return None if described is None else stated_end(end, described).codebook


def _chosen(scans: Scans, name: Label | None) -> int:
    name = scans.names[0] if name is None else name
    if str(name) not in scans.names:
        raise InputError(f"there is no scan '{name}'; {suggestion(str(name), scans.names[:50])}")
    number = scans.names.index(str(name))
    if not (scans.power[number] > 0).any():
        raise InputError(f"scan '{name}' has no reading of any power")
    return number


def _learner(name: str, ue: End, bs: End) -> Learn:
    """Each fit starts from the same seed, so the same scan always gives the same answer."""
    task = partial(hardware_task, ue, bs)
    if name not in AGENTS or not isinstance(
        agent := agent_class(name)(), Completing | GaussianProcess
    ):
        able = [each for each in AGENTS if issubclass(agent_class(each), Completing)]
        names = ", ".join([*able, WITH_OTHER_SCANS, WITHOUT_ARRAYS])
        raise InputError(f"'{name}' is no agent that completes a matrix; those are {names}")
    if agent.needs.weights and not (ue.is_known and bs.is_known):
        raise InputError(f"{name} needs the beams' weights; state both arrays, with --ue and --bs")
    if reason := agent.refusal(task()):
        raise InputError(f"{name} cannot complete this scan: {reason}")
    return lambda pairs, rse: agent.learn(task(), pairs, rse)


def _cross_validated(
    learn: Learn, pairs: Ints, rse: Floats, floor: float
) -> tuple[float | None, float | None]:
    if len(rse) < 2:
        return None, None
    read_db = 10 * np.log10(np.maximum(rse, floor))

    def learnt_db(held: Bools, fold: int) -> Floats:
        predicted = learn(pairs[~held], rse[~held])[tuple(pairs[held].T)]
        return 10 * np.log10(np.maximum(predicted, floor))

    def error(predict: Callable[[Bools, int], Floats | float]) -> float:
        predicted_db = held_out_predictions(predict, len(rse), FOLDS, ENOUGH_HELD_OUT)
        return float(np.sqrt(np.nanmean((predicted_db - read_db) ** 2)))

    return error(learnt_db), error(lambda held, _: read_db[~held].mean())
