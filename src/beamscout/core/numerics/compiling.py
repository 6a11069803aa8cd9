"""Numba's compiler, made to say when it runs. Importing this loads Numba."""

from typing import Any

from numba import njit
from numba.core import event

from beamscout.core.notices import say_once

__all__ = ["njit"]

COMPILING = "Compiling some inner loops. This takes some seconds, on their first use only."


class _Announcer(event.Listener):
    """Numba tells its listeners of each function that it does not find in its cache."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].stats.cache_path:
            say_once(COMPILING)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
