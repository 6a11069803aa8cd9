"""From a link's past sweeps to a few candidate pairs, and the network's inputs for each."""

from functools import lru_cache

import numpy as np

from beamscout.core.types import Floats, Ints

USUAL_DB = 3.0
"""Brings the inputs to a size of about 1."""


def levels_db(rse: Floats, depth_db: float) -> Floats:
    """Sweeps, (..., pairs), in dB, with none of their readings more than `depth_db` down."""
    levels = 10 * np.log10(np.fmax(rse, np.finfo(float).tiny))
    return np.maximum(levels, levels.max(axis=-1, keepdims=True) - depth_db).astype(np.float32)


def recent_strength(past_db: Floats, forgetting: float) -> Floats:
    """Each pair's weighted mean share of its sweeps' best energy, (links, pairs).

    `past_db` is (links, sweeps, pairs), with the latest sweep first. Each sweep has `forgetting`
    times the weight of the one after it.
    """
    shares = 10 ** ((past_db - past_db.max(axis=2, keepdims=True)) / 10)
    weights = forgetting ** np.arange(past_db.shape[1], dtype=np.float32)
    return (weights / weights.sum()) @ shares


def candidates(past_db: Floats, count: int, history: int, forgetting: float) -> tuple[Ints, Floats]:
    """The pairs that have been strongest lately, (links, count), and (links, count, inputs).

    No input names a pair or depends on the path loss, so what is learnt of one pair serves all.
    """
    sweeps = past_db.shape[1]
    chosen = np.argsort(-recent_strength(past_db, forgetting), axis=1, kind="stable")[:, :count]
    best = past_db.max(axis=2, keepdims=True)
    own = (np.take_along_axis(past_db, chosen[:, None], 2) - best).transpose(0, 2, 1)
    # How much the best level swings tells a line of sight from a link that fades.
    swings = (best - best.mean(axis=1, keepdims=True)).transpose(0, 2, 1) / USUAL_DB
    pooling = _pooling(history, sweeps)
    series = (own - own[:, :1]) / USUAL_DB, 10 ** (own / 10)
    common = np.abs(swings).mean(axis=2, keepdims=True), np.float32(1 / sweeps)
    parts = [each @ pooling for each in series] + [
        np.broadcast_to(x, (*chosen.shape, 1)) for x in common
    ]
    inputs = np.concatenate(parts, axis=2)
    return chosen, inputs


@lru_cache(maxsize=256)
def _pooling(history: int, sweeps: int) -> Floats:
    """Takes means of the latest sweep, the next 2, the next 4 and so on: (sweeps, means).

    A mean of sweeps from before the link began is that of all the sweeps that there are.
    """
    octaves = np.log2(np.arange(1, history + 1)).astype(int)
    belongs = octaves[:sweeps, None] == np.arange(octaves[-1] + 1)
    belongs |= ~belongs.any(axis=0)
    return (belongs / belongs.sum(axis=0)).astype(np.float32)
