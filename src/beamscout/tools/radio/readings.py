"""What a radio's callback returns, checked and made linear, and its noise floor."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator

from beamscout.agents.measurement.noise import noise_floor as typical_noise
from beamscout.agents.sounding.patterns import sounding_probe
from beamscout.core.errors import InputError
from beamscout.core.options import Options
from beamscout.core.types import Array
from beamscout.formats.scans.options import Unit, to_linear
from beamscout.formats.scans.powers import MAX_DB, MAX_DBM
from beamscout.sim.protocol.alignment import AlignmentState
from beamscout.sim.protocol.burst import Burst

Measure = Callable[[Array, Array], ArrayLike]

NOISE_READINGS = 5
"""The fewest whose median still holds if two of them fall on a path."""
NOISE_SHARE = 0.25
"""The most of the budget that those readings may take."""
DYNAMIC_RANGE = 1e8
"""Readings of exactly 0 show no floor, so it is taken as at least the strongest over this."""


class Radio(Options):
    """What the caller says of the radio."""

    unit: Unit | Literal["complex"]
    slots: int | None = Field(None, ge=1, le=2**24)
    noise_floor: float | None = None
    subcarriers: int = Field(64, ge=1, le=4096)
    reading_step_db: float = Field(0.0, ge=0, le=100)
    feedback_slots: int = Field(0, ge=0)
    rounds: int | None = Field(None, ge=1)
    block: int = Field(0, ge=0)
    seed: int = Field(0, ge=0)

    @field_validator("unit", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        known = "dbm", "db", "linear", "loss_db", "complex"
        if str(value).lower() not in known:
            raise ValueError(f"{value!r} is none of {', '.join(known)}")
        return value.lower()

    @property
    def power_unit(self) -> Unit:
        return "linear" if self.unit == "complex" else self.unit


def stated_floor(radio: Radio) -> float | None:
    if radio.noise_floor is None:
        return None
    is_linear = radio.power_unit == "linear"
    if not (
        0 < radio.noise_floor < math.inf if is_linear else abs(radio.noise_floor) <= 2 * MAX_DB
    ):
        raise InputError(f"noise_floor: {radio.noise_floor:g} is no power in {radio.power_unit}")
    return to_linear(radio.noise_floor, radio.power_unit)


def measured_floor(state: AlignmentState, measure: Measure, radio: Radio) -> float:
    """Few pairs of narrow beams point along a path, so a typical pair reads the noise."""
    task = state.task
    slots = min(math.ceil(NOISE_READINGS / task.chains), int(NOISE_SHARE * task.budget))
    if not slots:
        raise InputError(
            f"align: {task.budget} slots are too few to measure the noise_floor; give it"
        )
    burst = state.check(sounding_probe("random", task, slots))
    state.record(burst, readings := read(measure, burst, radio))
    if not (readings > 0).any():
        raise InputError("align: the first readings show no noise; give the noise_floor")
    readings = readings[~np.isnan(readings)]
    return max(typical_noise(task, readings), float(readings.max()) / DYNAMIC_RANGE)


def read(measure: Measure, burst: Burst, radio: Radio) -> Array:
    """The linear powers or the complex samples that a burst asks for."""
    returned = measure(burst.ue.copy(), burst.bs.copy())
    is_complex = radio.unit == "complex"
    values = _as_array(returned, (len(burst), burst.chains, *[radio.subcarriers] * is_complex))
    if np.iscomplexobj(values) and not is_complex:
        raise InputError("measure returned complex numbers; give their powers, or unit='complex'")
    if np.isnan(values).any() and (burst.samples or not burst.is_codebook):
        raise InputError("measure returned NaN, which only a codebook pair's power may be")
    if is_complex:
        power = np.mean(np.abs(values) ** 2, axis=-1)
    else:
        with np.errstate(over="ignore"):
            power = to_linear(values, radio.power_unit)
    most_db = {"dbm": MAX_DBM, "db": MAX_DB, "loss_db": 0.0}.get(radio.unit, math.inf)
    wrong = (power < 0) | np.isinf(power) | (power > 10 ** (most_db / 10))
    if wrong.any():
        slot, chain = np.argwhere(wrong)[0]
        value = (power if is_complex else values)[slot, chain]
        raise InputError(
            f"measure returned {value:g} for slot {slot}, chain {chain}, which cannot be a reading "
            f"with unit='{radio.unit}'; check the unit, and return NaN where there is no reading"
        )
    return values.astype(complex) if burst.samples else power


def _as_array(returned: Any, shape: tuple[int, ...]) -> Array:
    try:
        values = np.asarray(returned)
    except ValueError:
        raise InputError("measure returned rows that differ in length") from None
    if values.dtype.kind not in "iufc":
        odd = next((x for x in values.ravel().tolist() if not isinstance(x, Real)), values.dtype)
        raise InputError(f"measure returned {odd!r}, where it must return numbers")
    # An axis of length 1 may be left out, as that cannot change which reading is which.
    if values.squeeze().shape != tuple(size for size in shape if size > 1):
        axes = ", ".join(["slots", "chains", "subcarriers"][: len(shape)])
        raise InputError(
            f"measure returned shape {values.shape}, and this probe needs ({axes}) = {shape}; "
            "its ue_beams has a beam for each slot, and bs_beams one for each slot and chain"
        )
    return values.reshape(shape).astype(complex if values.dtype.kind == "c" else float)
