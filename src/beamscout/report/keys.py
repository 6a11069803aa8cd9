"""What a study's swept and varied keys are: a budget, an agent's choice, or another problem."""

from collections.abc import Sequence

from beamscout.sim.setup import Setup
from beamscout.study.storage.record import RunRecord

Axis = tuple[str, ...]
TRAINING_SIZE = "training.trials"


def is_budget(key: str) -> bool:
    return key.split(".")[0] == "budget"


def is_agents_choice(key: str) -> bool:
    return is_budget(key) or key.startswith("agents.")


def changes_the_link(varied_key: str) -> bool:
    section, dot, _ = varied_key.partition(".")
    # Its own training and receiver are part of an agent, and figures mark those that use them.
    is_own = section in ("budget", "training") or varied_key == "link.receiver"
    return bool(dot) and section in Setup.model_fields and not is_own


def sweep_axes(runs: Sequence[RunRecord]) -> list[Axis]:
    """The keys that take several values. Keys that move together share an axis."""
    points = list({run.point: run.swept for run in runs}.values())

    def count(*keys: str) -> int:
        return len({tuple(point[key] for key in keys) for point in points})

    axes: list[Axis] = []
    for key in (key for key in points[0] if count(key) > 1):
        # Linked keys are listed side by side, and do not take every combination of their values.
        if axes and count(*axes[-1], key) < count(*axes[-1]) * count(key):
            axes[-1] += (key,)
        else:
            axes.append((key,))
    return axes
