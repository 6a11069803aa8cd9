"""Random numbers for the compiled loops. NumPy's generator seeds them."""

import numpy as np
from scipy.special import ndtri

from beamscout.agents.scout.compiled import f32, inlined
from beamscout.core.types import Ints

_NORMAL_QUANTILES = ndtri((np.arange(4096) + 0.5) / 4096).astype(f32)
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


def new_state(rng: np.random.Generator) -> Ints:
    """A state for `uniform`."""
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inlined
def uniform(state: Ints) -> float:
    """A draw from [0, 1), by Knuth's 64-bit linear congruential generator, whose state is
    `state[0]`. Unlike a call to NumPy's generator, it is inlined."""
    state[0] = state[0] * _MULTIPLIER + _INCREMENT
    return f32(np.int32(state[0] >> np.uint64(40))) * f32(2.0**-24)


@inlined
def pick(state: Ints, count: int) -> int:
    """A uniform draw from `range(count)`."""
    return int(np.float64(uniform(state)) * count)


@inlined
def normal(index: int) -> float:
    """One of 4,096 equally likely values of a standard normal, as the low bits of `index` say."""
    return _NORMAL_QUANTILES[np.uint64(index & 4095)]


@inlined
def gauss(state: Ints) -> float:
    """A standard normal draw."""
    return normal(int(uniform(state) * f32(4096)))
