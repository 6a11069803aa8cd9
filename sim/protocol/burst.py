"""A probe that the hardware can make, ready to send."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beamscout.core.array import quantise_phases
from beamscout.core.errors import ProtocolError
from beamscout.core.protocol import Probe
from beamscout.core.task import End, Task
from beamscout.core.types import Array, Bools, Floats

WEIGHT_TOLERANCE = 1e-4
"""Admits weights that were computed in single precision."""
FEW_CHAINS = 8
"""Up to here, comparing each pair of chains finds a repeated beam sooner than sorting does."""
KEPT_READINGS = 2**18
"""The last probe of codebook beams is kept if it is no longer, since many agents repeat theirs."""

_latest: list[tuple[Any, "Burst"]] = []


@dataclass(eq=False)
class Burst:
    """Consecutive slots, which travel through SimPy as one event."""

    ue: Array
    """Indices, (slots,), or weights, (slots, elements)."""
    bs: Array
    """Indices, (slots, chains), or weights, (slots, chains, elements)."""
    samples: bool = False
    _pairs: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.ue)

    def __getitem__(self, slots: slice | Array) -> "Burst":
        return Burst(self.ue[slots], self.bs[slots], self.samples)

    @property
    def chains(self) -> int:
        return self.bs.shape[1]

    @property
    def is_codebook(self) -> bool:
        return self.ue.ndim == 1 and self.bs.ndim == 2

    @cached_property
    def repeating_slots(self) -> Bools | None:
        """The slots in which two chains have one codebook beam, if there are any."""
        slots, chains = self.bs.shape[:2]
        if chains > FEW_CHAINS:
            repeats = (np.diff(np.sort(self.bs, axis=1), axis=1) == 0).any(axis=1)
        else:
            repeats, beams = np.zeros(slots, bool), self.bs.ravel()
            for gap in range(1, chains):
                # Neighbours in memory compare quickest, though some are in different slots.
                if len(same := (beams[gap:] == beams[:-gap]).nonzero()[0]):
                    repeats[same[same % chains + gap < chains] // chains] = True
        return repeats if np.count_nonzero(repeats) else None

    def look_up(self, matrix: Floats) -> Floats:
        """The entries of a (UE beams, BS beams) matrix that a codebook burst sounds."""
        if (pairs := self._pairs.get(bs_beams := matrix.shape[1])) is None:
            pairs = (self.ue * bs_beams).repeat(self.chains).reshape(self.bs.shape)
            pairs += self.bs
            self._pairs[bs_beams] = pairs
        return matrix.take(pairs)

    @classmethod
    def checked(cls, probe: object, task: Task, spent: int) -> "Burst":
        """The burst that makes a probe after `spent` slots, or else `ProtocolError`."""
        if not isinstance(probe, Probe):
            hint = "; a Decision is returned, not yielded" if hasattr(probe, "predicted") else ""
            raise ProtocolError(f"the agent yielded {type(probe).__name__}, not a Probe{hint}")
        ue, bs = _as_array(probe.ue, "ue"), _as_array(probe.bs, "bs")
        if ue.size == 0 or bs.size == 0:
            raise ProtocolError("a probe needs at least one slot and one chain")
        if ue.ndim not in (1, 2) or bs.ndim not in (2, 3) or len(ue) != len(bs):
            raise ProtocolError(
                f"a probe's ue has shape {ue.shape} and its bs {bs.shape}; each needs a row per "
                "slot: (slots,) and (slots, chains), with a last axis of elements for weights"
            )
        if spent + len(ue) > task.budget:
            raise ProtocolError(
                f"a probe of {len(ue)} slots, after {spent}, goes past the budget of {task.budget}"
            )
        if bs.shape[1] > task.bs.rf_chains:
            raise ProtocolError(
                f"a probe uses {bs.shape[1]} chains, and the BS has {task.bs.rf_chains}"
            )
        if probe.samples and not task.complex_samples:
            raise ProtocolError(
                "a probe asks for complex samples, and the receiver gives energies only"
            )
        if (ue.ndim == 2 or bs.ndim == 3) and not task.shaped_beams:
            raise ProtocolError(f"a probe gives weights, and {task.why_codebook_only}")
        if ue.ndim == 2 or bs.ndim == 3 or bs.size > KEPT_READINGS:
            return cls._made(ue, bs, bool(probe.samples), task)
        key = task.shape, bool(probe.samples), ue.dtype, bs.dtype, ue.tobytes(), bs.tobytes()
        for known, burst in _latest:
            if key == known:
                return burst
        _latest[:] = [(key, burst := cls._made(ue, bs, bool(probe.samples), task))]
        return burst

    @classmethod
    def _made(cls, ue: Array, bs: Array, samples: bool, task: Task) -> "Burst":
        return cls(
            beam_indices(ue, task.ue, "UE") if ue.ndim == 1 else _weights(ue, task.ue, "UE"),
            beam_indices(bs, task.bs, "BS") if bs.ndim == 2 else _weights(bs, task.bs, "BS"),
            samples,
        )


def beam_indices(beams: Array, end: End, name: str) -> Array:
    if beams.dtype.kind not in "iu":
        raise ProtocolError(f"{name} beam indices must be whole numbers, not {beams.dtype}")
    # This copies, since the agent may write into its probe afterwards.
    beams = beams.astype(np.int64)
    # Seen as unsigned, a negative index is huge, so one pass checks both bounds.
    unsigned = beams.view(np.uint64)
    if unsigned.item(unsigned.argmax()) >= end.codebook.size:
        wrong = beams.min() if beams.min() < 0 else beams.max()
        raise ProtocolError(
            f"{name} beam {wrong} is outside the codebook, 0 to {end.codebook.size - 1}"
        )
    return beams


def _as_array(beams: ArrayLike, name: str) -> Array:
    try:
        return np.asarray(beams)
    except ValueError:
        raise ProtocolError(f"the rows of a probe's {name} differ in length") from None


def _weights(weights: Array, end: End, name: str) -> Array:
    elements = end.array.elements
    if weights.shape[-1] != elements or weights.dtype.kind not in "iufc":
        raise ProtocolError(
            f"{name} weights must be {elements} numbers a beam, "
            f"not {weights.shape[-1]} of {weights.dtype}"
        )
    if len(weights) > 1 and weights.strides[0] == 0:
        # Beams that are broadcast over the slots are checked and stored once.
        return np.broadcast_to(_weights(weights[:1], end, name), weights.shape)
    weights = weights.astype(complex, copy=False)
    power = weights.real**2 + weights.imag**2
    total = power.sum(axis=-1, keepdims=True)
    if not np.abs(total - 1).max() <= 2 * WEIGHT_TOLERANCE:
        worst = np.sqrt(total.flat[np.abs(total - 1).argmax()])
        raise ProtocolError(f"the hardware makes {name} weights of unit norm, not {worst:.6g}")
    if end.constant_modulus and np.abs(power * elements - 1).max() > 4 * WEIGHT_TOLERANCE:
        raise ProtocolError(
            f"the hardware makes {name} weights of constant modulus, and these differ in "
            f"amplitude; set {name.lower()}.constant_modulus: false to allow that"
        )
    return quantise_phases(weights / np.sqrt(total), end.phase_bits)
