"""One alignment of a real link, stepped as a study steps a simulated one."""

import math
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beamscout.agents.base import Agent
from beamscout.agents.registry import AGENTS
from beamscout.agents.trainable import Trainable
from beamscout.core.errors import InputError
from beamscout.core.protocol import Aligner, is_exhaustive
from beamscout.core.task import End, Task, exhaustive_slots
from beamscout.core.types import Floats
from beamscout.formats.files import checked_options, naming
from beamscout.formats.scans.options import from_linear
from beamscout.sim.protocol.alignment import AlignmentState
from beamscout.sim.settings.sections import Budget
from beamscout.study.planning.model_file import SavedModel
from beamscout.study.planning.user_code import temporary_imports
from beamscout.tools.radio.readings import Measure, Radio, measured_floor, read, stated_floor
from beamscout.tools.replay import reading_matrix
from beamscout.tools.standalone import AgentMaker, hardware_task, is_instance, stated_end

NEEDS_FLOOR = "align: this model learnt from powers relative to the noise; give the noise_floor"
TAKES_NO_FLOOR = "align: this model learnt from scans with no noise floor; leave noise_floor out"


@dataclass(frozen=True, eq=False)
class RadioAlignment:
    """An agent's answer. Matrices are (UE beams, BS beams), in the unit of the readings."""

    ue: int
    """The UE beam's index, from 0, as `measure` is given it."""
    bs: int
    slots: int
    """The slots that were measured."""
    confidence: float | None
    """The agent's own estimate of the chance that this pair is within 1 dB of the best."""
    readings: Floats
    """NaN where a pair was not sounded."""
    predicted: Floats | None
    noise_floor: float | None
    """As it was given or measured."""
    agent: Aligner
    """To pass to the next call, if it keeps state from block to block."""

    def __repr__(self) -> str:
        return f"<RadioAlignment: UE beam {self.ue}, BS beam {self.bs}, in {self.slots} slots>"


@temporary_imports()
def align(
    agent: Any,
    measure: Measure,
    *,
    ue: Any = 1,
    bs: Any,
    slots: int | None = None,
    unit: str,
    noise_floor: float | None = None,
    subcarriers: int = 64,
    reading_step_db: float = 0.0,
    feedback_slots: int = 0,
    rounds: int | None = None,
    shaped_beams: bool | None = None,
    context: ArrayLike | None = None,
    block: int = 0,
    seed: int = 0,
) -> RadioAlignment:
    """Align a real link: the agent chooses the beams, and `measure` reads them.

    `agent` is a name, a saved model's file, an entry as a scenario has it, a class or an instance.
    `measure(ue_beams, bs_beams)` gets indices, (slots,) and (slots, chains), and returns the
    powers, (slots, chains), in `unit`. An agent that shapes beams gives weights, with a last axis
    of elements, in place of indices. `ue` and `bs` are each a DFT array's `antennas`, that section
    of a scenario, or a `Codebook`. `slots` is the budget: by default the one that a saved model
    was trained for, or else a tenth of exhaustive search. `rounds` caps the agent's rounds of
    feedback, as `budget.rounds` does.

    `noise_floor` is the reading with no signal, and each reading averages `subcarriers` samples. A
    built-in agent that shapes beams cannot do without the floor: if it is not given, the first
    few slots measure it. So such an agent is only offered weights if it needs them, unless
    `shaped_beams` says otherwise.

    >>> dbm = -70 - np.abs(np.arange(16) - 11.0)
    >>> align("exhaustive", lambda ue, bs: dbm[bs], bs=16, unit="dbm").bs
    11
    """
    if not callable(measure):
        raise InputError("align: measure must be a function of (ue_beams, bs_beams)")
    told = {"subcarriers": subcarriers, "reading_step_db": reading_step_db, "block": block}
    feedback = {"feedback_slots": feedback_slots, "rounds": rounds}
    stated = {"unit": unit, "slots": slots, "noise_floor": noise_floor, "seed": seed}
    radio = checked_options(Radio, told | feedback | stated)
    maker = AgentMaker.of(_entry_of_model(agent), {}, "align")
    player = agent if is_instance(agent) else _new_agent(maker)
    if saved := maker.saved_model(player):
        radio = _as_trained(saved, radio)
    ends = stated_end("ue", ue), stated_end("bs", bs)
    task = _task(maker, player, ends, radio, shaped_beams, context)
    floor, first = stated_floor(radio), AlignmentState(task)
    if floor is None and task.shaped_beams and isinstance(player, Agent):
        if isinstance(player, Trainable) and player.uses_training:
            raise InputError(NEEDS_FLOOR)
        floor = measured_floor(first, measure, radio)
    task = replace(task, budget=task.budget - first.pilot_slots, noise_power=float(bool(floor)))
    state, scale = AlignmentState(task), floor or 1.0
    for burst in state.bursts_of(player):
        readings = read(measure, burst, radio)
        state.record(burst, readings / (math.sqrt(scale) if burst.samples else scale))
    if state.soundings and all(np.isnan(readings).all() for _, readings in state.soundings):
        raise InputError("measure returned nothing but NaN, so there is no pair to choose")
    assert state.decision is not None
    predicted, shown = state.decision.predicted, radio.power_unit
    earlier, later = (reading_matrix(each.soundings, task.shape) for each in (first, state))
    return RadioAlignment(
        *state.pair,
        first.pilot_slots + state.pilot_slots,
        state.decision.confidence,
        from_linear(np.where(np.isnan(later), earlier, later * scale), shown),
        None if predicted is None else from_linear(np.maximum(predicted, 0) * scale, shown),
        None if floor is None else float(from_linear(np.array(floor), shown)),
        player,
    )


def _entry_of_model(agent: Any) -> Any:
    """A saved model's file stands for the entry of the agent that it names."""
    if not (isinstance(agent, PathLike) or (isinstance(agent, str) and agent.endswith(".npz"))):
        return agent
    with naming(file := Path(agent)):
        content = file.read_bytes()
    try:
        name = SavedModel.from_bytes(content).about["agent"]
    except ValueError as error:
        raise InputError.at(file, None, str(error)) from None
    entry = {"agent": name, "model_file": str(file)}
    if name not in AGENTS:
        wanted = entry | {"agent": f"your_file.py:{name}"}
        raise InputError.at(file, None, f"it does not hold the code of {name}; give {wanted}")
    return entry


def _as_trained(saved: SavedModel, radio: Radio) -> Radio:
    """A model needs its powers on the scale that it learnt, and perhaps the same budget."""
    if saved.about["has_rate"] != (radio.noise_floor is not None):
        raise InputError(NEEDS_FLOOR if saved.about["has_rate"] else TAKES_NO_FLOOR)
    return radio.model_copy(update={"slots": radio.slots or saved.about.get("slots")})


def _new_agent(maker: AgentMaker) -> Aligner:
    agent = maker.make()
    if not callable(getattr(agent, "align", None)):
        raise InputError(f"align: {type(agent).__name__} has no align method")
    if maker.needs_training(agent):
        raise InputError(
            "align: this agent has to be trained first; give an entry with the model_file that "
            "`beamscout train` wrote, or the agent that beamscout.train returns"
        )
    return agent


def _task(
    maker: AgentMaker,
    agent: Aligner,
    ends: tuple[End, End],
    radio: Radio,
    shaped: bool | None,
    context: Any,
) -> Task:
    everything = exhaustive_slots(*ends)
    budget = Budget(slots=radio.slots).pilot_slots(everything)
    task = hardware_task(
        *ends,
        everything if is_exhaustive(agent) else budget,
        [radio.seed, radio.block],
        noise_power=float(radio.noise_floor is not None),
        complex_samples=radio.unit == "complex",
        context=None if context is None else _context(context),
        **radio.model_dump(exclude={"unit", "slots", "noise_floor", "seed"}),
    )
    has_arrays = all(end.codebook.array is not None for end in ends)
    needs = agent.needs if isinstance(agent, Agent) else None
    lacks_gains = needs and needs.weights and not all(end.is_known for end in ends)
    if lacks_gains or (not has_arrays and (shaped or (needs and needs.shaped_beams))):
        raise InputError("align: this needs the beams' weights; give ue and bs as arrays")
    if needs and needs.phase and not task.complex_samples:
        raise InputError("align: this agent needs complex samples; return them, as unit='complex'")
    if shaped is None:
        shaped = has_arrays and (needs is None or maker.refusal(agent, task) is not None)
    elif not shaped and needs and needs.shaped_beams:
        raise InputError("align: this agent shapes its own beams, and shaped_beams is False")
    task = replace(task, shaped_beams=shaped)
    if reason := maker.refusal(agent, task):
        raise InputError(f"align: this agent cannot run here: {reason}")
    return task


def _context(given: ArrayLike) -> Floats:
    values = np.atleast_1d(given)
    if values.ndim > 1 or values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise InputError("context: must be one row of finite numbers, such as a position")
    return values.astype(float)
