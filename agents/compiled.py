"""How the agents' inner loops are compiled. Importing this loads Numba."""

from typing import Any

from numba import njit
from numba.core import event

from beamscout.core.notices import say_once

COMPILING = "Compiling an agent's inner loops. This takes some seconds, on its first use only."

compiled = njit(cache=True, fastmath=True, error_model="numpy")
compiled_exactly = njit(cache=True, error_model="numpy")
"""For loops that meet infinities or NaN, or whose sums must keep their order."""
inlined = njit(fastmath=True, error_model="numpy", inline="always")


class _Announcer(event.Listener):
    """Numba tells its listeners of each function that it does not find in its cache."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].stats.cache_path:
            say_once(COMPILING)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
