"""`chaser`: an adaptive search with codebook beams that locates paths from their sidelobes.

Start at `rounds`, which plans each round. `exploration` spreads readings over the RSE matrix,
`path_model` fits paths to them, `candidates` finds the pairs that may beat the best reading, and
`detection` says when to stop. `parameters` holds every tuned number.
"""

from beamscout.agents.base import Agent, Needs
from beamscout.agents.chaser.parameters import Parameters
from beamscout.core.protocol import Alignment
from beamscout.core.task import Task


class Chaser(Parameters, Agent):
    """Explore with codebook beams, trace each sidelobe that is read back to the peak of its path,
    and stop once a stronger path would probably have been detected.

    A path of strength `A`, in the directions `d_ue` and `d_bs`, gives the pair `(f, w)` the SNR

        A·|fᴴa(d_ue)|²·|wᴴa(d_bs)|²

    where `a` is an array's steering vector. Paths are added one at a time by the evidence test of
    Tipping and Faul ("Fast marginal likelihood maximisation for sparse Bayesian models", 2003).

    >>> import beamscout
    >>> link = {"ue": {"antennas": 32}, "bs": {"antennas": 32}, "budget": {"overhead": 1}}
    >>> study = beamscout.run({"agents": ["chaser"], "trials": 3, "seed": 1, **link}, workers=1)
    >>> study.trials["overhead"].lt(0.25).tolist()
    [True, True, True]
    """

    needs = Needs(weights=True, takes_patterns=True)

    def align(self, task: Task) -> Alignment:
        # Listing the agents and their options must not load Numba.
        from beamscout.agents.chaser.rounds import Search

        return Search(task, self).run()
