"""How the agents' inner loops are compiled. Importing this loads Numba."""

from beamscout.core.numerics.compiling import njit

compiled = njit(cache=True, fastmath=True, error_model="numpy")
compiled_exactly = njit(cache=True, error_model="numpy")
"""For loops that meet infinities or NaN, or whose sums must keep their order."""
inlined = njit(fastmath=True, error_model="numpy", inline="always")
