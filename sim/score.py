"""Judging a decision against the true channel, which only the simulator sees."""

import math
from typing import Any, cast

import numpy as np

from beamscout.core.errors import ProtocolError
from beamscout.core.numerics.relative_error import relative_nmse
from beamscout.core.protocol import Decision
from beamscout.core.task import Task
from beamscout.core.types import Array, Floats
from beamscout.sim.protocol.alignment import AlignmentState
from beamscout.sim.protocol.burst import Burst

NO_SIGNAL = 1e-30
"""Stands in for an SNR of 0, so that a dead pair has a finite loss."""
PREDICTION_COLUMNS = ("nmse", "relative_nmse_train", "relative_nmse_test", "relative_nmse_constant")


def alignment_scores(state: AlignmentState, snr: Floats) -> dict[str, Any]:
    """All the scores of a finished alignment, against the SNRs at the moment that it ended."""
    decision = cast(Decision, state.decision)
    return {
        **choice_scores(snr, *state.pair, state.task),
        **prediction_scores(decision, snr, state.task.noise_power, state.soundings),
        "best_rank": best_rank(decision, state.pair, snr),
        "confidence": math.nan if decision.confidence is None else float(decision.confidence),
    }


def alignment_costs(state: AlignmentState, slots: int, waited: int) -> dict[str, Any]:
    """What an alignment that lasted so many slots spent, and what kinds of probe it used."""
    is_shaped = has_phase = False
    for burst, _ in state.soundings:
        is_shaped |= not burst.is_codebook
        has_phase |= burst.samples
    return {
        "pilot_slots": state.pilot_slots,
        "slots": slots,
        "rounds": state.rounds,
        "overhead": state.pilot_slots / state.task.exhaustive_slots,
        "wait_slots": waited,
        "shaped_beams": is_shaped,
        "phase": has_phase,
        "agent_ms": state.agent_s * 1e3,
    }


def choice_scores(snr: Floats, ue: int, bs: int, task: Task) -> dict[str, float | int | str]:
    """The chosen pair beside the best. A pair that a scan lacks scores as its weakest.

    Where no pair has any signal, the loss is infinite, so that no answer is a hit.
    """
    best_ue, best_bs = divmod(_best_pair(snr), snr.shape[1])
    chosen, best = snr.item(ue, bs), snr.item(best_ue, best_bs)
    chosen_db = 10 * math.log10(max(np.nanmin(snr) if math.isnan(chosen) else chosen, NO_SIGNAL))
    best_db = 10 * math.log10(max(best, NO_SIGNAL))
    return {
        "ue_beam": task.ue.codebook.id_of(ue),
        "bs_beam": task.bs.codebook.id_of(bs),
        "beam_snr_db": chosen_db,
        "best_ue_beam": task.ue.codebook.id_of(best_ue),
        "best_bs_beam": task.bs.codebook.id_of(best_bs),
        "best_snr_db": best_db,
        "loss_db": best_db - chosen_db if best > NO_SIGNAL else math.inf,
    }


def _best_pair(snr: Floats) -> int:
    """Its flat index. Only a scan with gaps pays for a second pass."""
    best = int(snr.argmax())
    return int(np.nanargmax(snr)) if math.isnan(snr.item(best)) else best


def best_rank(decision: Decision, pair: tuple[int, int], snr: Floats) -> int | None:
    """Where the agent ranked the best pair, from 1. `None` if it did not say, or there is none.

    `scores` ranks all pairs. Without them the answer is first, and `predicted` ranks the others.
    Pairs that an agent scores alike go by their index.
    """
    ranking = decision.predicted if decision.scores is None else decision.scores
    if decision.scores is not None and np.shape(decision.scores) != snr.shape:
        raise ProtocolError(f"the scores have shape {np.shape(decision.scores)}, not {snr.shape}")
    if not (top := snr.item(_best_pair(snr))) > NO_SIGNAL:
        return None
    if decision.scores is None and snr[pair] == top:
        return 1
    if ranking is None:
        return None
    scores = np.fmax(np.asarray(ranking, dtype=float), -np.inf)
    if decision.scores is None:
        scores[pair] = np.inf
    tied = np.flatnonzero(snr == top)
    best = tied[scores.flat[tied].argmax()]
    level, flat = scores.flat[best], scores.ravel()
    return 1 + int(np.count_nonzero(flat[:best] >= level) + np.count_nonzero(flat[best:] > level))


def prediction_scores(
    decision: Decision, snr: Floats, noise_power: float, soundings: list[tuple[Burst, Array]]
) -> dict[str, float]:
    """NMSE over the unsounded pairs, and Ktari's relative NMSE beside a constant predictor's."""
    if decision.predicted is None:
        return dict.fromkeys(PREDICTION_COLUMNS, math.nan)
    predicted = np.asarray(decision.predicted, dtype=float)
    if predicted.shape != snr.shape:
        raise ProtocolError(f"the predicted matrix has shape {predicted.shape}, not {snr.shape}")
    pairs, readings = sounded_pairs(soundings, snr.shape[1])
    unsounded = ~np.isnan(snr).ravel()
    unsounded[pairs] = False
    truth, guess = snr.ravel()[unsounded] + noise_power, predicted.ravel()[unsounded]
    constant = readings.mean() if len(readings) else math.nan
    with np.errstate(all="ignore"):
        error = guess - truth
        scores = (
            error @ error / (truth @ truth),
            relative_nmse(predicted.take(pairs), readings),
            relative_nmse(guess, truth),
            relative_nmse(constant, truth),
        )
    return dict(zip(PREDICTION_COLUMNS, map(float, scores), strict=True))


def sounded_pairs(soundings: list[tuple[Burst, Array]], bs_beams: int) -> tuple[Array, Floats]:
    """The flat index and the RSE of every codebook pair that gave a reading."""
    pairs, readings = [np.zeros(0, int)], [np.zeros(0)]
    for burst, values in soundings:
        if burst.is_codebook:
            pairs.append((burst.ue[:, None] * bs_beams + burst.bs).ravel())
            readings.append(
                (np.mean(np.abs(values) ** 2, axis=-1) if burst.samples else values).ravel()
            )
    rse = np.concatenate(readings)
    return np.concatenate(pairs)[~np.isnan(rse)], rse[~np.isnan(rse)]
