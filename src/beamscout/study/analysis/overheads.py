"""How much of exhaustive search's pilots each agent needs, read off a stored study."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.study.analysis.intervals import mean_interval
from beamscout.study.analysis.results import Results
from beamscout.study.analysis.summary import trial_scores
from beamscout.study.storage.record import RunRecord

USUAL_HIT_RATE = 0.9
USUAL_BLOCK_SLOTS = (1_000, 10_000, 100_000, 1_000_000)
SCORES = ("overhead", "slots", "hit_rate", "hit_rate_low", "hit_rate_high", "loss_db_median")
ERRORS = tuple(f"relative_nmse_{name}_median" for name in ("train", "test", "constant"))


def least_overhead(
    study: Results,
    *,
    hit_rate: float | None = None,
    loss_db: float | None = None,
    relative_nmse: float | None = None,
) -> pd.DataFrame:
    """For each agent and sweep point, the run with the least overhead that meets every limit given.

    The limits are on the hit rate (0.9 if none is given), the median loss and the median relative
    NMSE on unsounded pairs. The runs compared differ in their budget, or in the agent's `vary`.
    Where none is good enough, `met` is false and the row is the run that came nearest.
    The index is the run's place in `study.summary`.
    """
    if hit_rate is None and loss_db is None and relative_nmse is None:
        hit_rate = USUAL_HIT_RATE
    if hit_rate is not None and not 0 <= hit_rate <= 1:
        raise InputError(f"the hit rate is a share from 0 to 1, not {hit_rate}")
    summary, shortfalls = _summary(study), []
    if hit_rate is not None:
        shortfalls.append(hit_rate - summary["hit_rate"])
    for name, limit in (("loss_db_median", loss_db), ("relative_nmse_test_median", relative_nmse)):
        if limit is not None:
            if not limit >= 0:
                raise InputError(f"the limit on {name} must be 0 or more, not {limit}")
            shortfalls.append(summary[name].fillna(np.inf) - limit)
    shortfall = pd.concat(shortfalls, axis=1).clip(lower=0)
    table = summary[[*study.run_keys, *SCORES, *ERRORS]].assign(met=~shortfall.any(axis=1))
    order = np.lexsort([summary["overhead"], *shortfall.to_numpy().T[::-1]])
    return table.iloc[order].drop_duplicates(_rivals(study)).sort_index()


def best_overhead(study: Results, block_slots: Sequence[int] | None = None) -> pd.DataFrame:
    """For each agent, sweep point and block length, the run with the highest effective rate.

    With one user on a static channel, a stored trial gives the rate at any block length T:
    `max(0, 1 − Ω/T)·log2(1 + SNR)`. The default is then the study's own T and some usual ones,
    unless it sweeps T itself. Any other study is judged at the lengths that it ran.
    """
    if block_slots and not 1 <= min(block_slots) <= max(block_slots) < 2**63:
        raise InputError(f"block lengths must be from 1 to 2^63 slots, not {list(block_slots)}")
    summary = _summary(study)
    runs = {index: study.record.runs[index] for index in summary.index}
    # Scans with no noise floor have no rate, and so no best overhead.
    runs = {index: run for index, run in runs.items() if run.has_rate}
    is_static = all(_is_static(study, run) for run in runs.values())
    if block_slots and not runs:
        raise InputError("block lengths change only the rate, which needs the scans' noise_floor")
    if block_slots and not is_static:
        raise InputError(
            "this study has motion, several blocks or several users, so its rates hold only at "
            "the block lengths that it ran; sweep timing.block_slots instead"
        )
    usual = USUAL_BLOCK_SLOTS if is_static and "timing.block_slots" not in study.swept_keys else ()
    rates = pd.DataFrame(
        [
            (index, length, *mean_interval(values, study.groups(run)))
            for index, run in runs.items()
            for length, values in _rates(study, run, block_slots or [run.block_slots, *usual])
        ],
        columns=["run", "block_slots", *(f"effective_rate{end}" for end in ("", "_low", "_high"))],
    ).set_index("run")
    table = summary.loc[rates.index, [*study.run_keys, *SCORES[:3]]].assign(**rates)
    table["group"] = table.groupby(_rivals(study), sort=False, dropna=False).ngroup()
    order = ["group", "block_slots", "effective_rate", "overhead"]
    best = table.sort_values(order, ascending=[True, True, False, True]).drop_duplicates(order[:2])
    return best.drop(columns="group")


def _summary(study: Results) -> pd.DataFrame:
    if study.summary.empty:
        raise InputError(f"no trial of '{study.name}' has finished; run it again")
    return study.summary


def _rivals(study: Results) -> list[str]:
    """The columns that competing runs have in common."""
    return [name for name in study.run_keys if name.split(".")[0] not in ("budget", "variant")]


def _rates(study: Results, run: RunRecord, lengths: Sequence[int]) -> Iterator[tuple[int, Floats]]:
    for length in set(lengths):
        own = length == run.block_slots
        yield length, trial_scores(study.store, run) if own else _static_rates(study, run, length)


def _static_rates(study: Results, run: RunRecord, block_slots: int) -> Floats:
    slots, snr_db = (study.column(run, name)[:, 0] for name in ("slots", "beam_snr_db"))
    return np.nan_to_num(np.maximum(0, 1 - slots / block_slots) * np.log2(1 + 10 ** (snr_db / 10)))


def _is_static(study: Results, run: RunRecord) -> bool:
    """Whether the closed form gives the rates that the simulator found."""
    return run.blocks == run.users == 1 and np.allclose(
        _static_rates(study, run, run.block_slots), trial_scores(study.store, run)
    )
