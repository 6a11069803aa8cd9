"""How `scout`'s inner loops are compiled by Numba, and the small functions that they share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit
from numba.extending import register_jitable
from scipy.special import ndtri

from beamscout.agents.measurement import amplitude, noise
from beamscout.core.types import Array, Ints

f32: Any = np.float32

# Kernels allocate nothing, so they do without reference counts, which would cost more than their
# short loops. The functions that they call are inlined, because passing tuples of arrays costs as
# much again.
_OPTIONS = {"fastmath": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
inlined = register_jitable(forceinline=True, **_OPTIONS)
inlined(noise.reading_variance)
amplitude_variance = inlined(amplitude.amplitude_variance)

_FILES = [Path(amplitude.__file__), Path(noise.__file__), *Path(__file__).parent.rglob("*.py")]
_CHECKSUM = crc32(b"".join(map(Path.read_bytes, sorted(_FILES))))
_ROOT_HALF_BITS = 0x3F3504F3
_NORMAL_QUANTILES = ndtri((np.arange(4096) + 0.5) / 4096).astype(f32)
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile and cache a function, under a name that changes with any file that it may inline.

    Numba watches only a kernel's own file, and would otherwise run stale code after an upgrade.
    """
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    return njit(cache=True, **_OPTIONS)(function)


@inlined
def log(x: float) -> float:
    """`ln x` to 1e-4, from the exponent's bits and a polynomial. Unlike libm's, it vectorises."""
    bits = f32(x).view(np.int32)
    exponent = np.int32(bits - np.int32(_ROOT_HALF_BITS)) >> np.int32(23)
    t = np.int32(bits - (exponent << np.int32(23))).view(f32) - f32(1)
    series = f32(-0.49941) + t * (f32(0.33725) + t * (f32(-0.27349) + t * f32(0.17513)))
    return f32(np.int32(exponent)) * f32(0.6931472) + t * (f32(0.99989) + t * series)


@inlined
def copy(into: Array, source: Array) -> None:
    """Copy as many leading elements as both vectors hold. Assigning a slice would allocate."""
    for k in range(min(len(into), len(source))):
        into[k] = source[k]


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
