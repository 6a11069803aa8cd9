"""The built-in agents by name. Each is imported only when a scenario asks for it."""

from functools import cache
from pkgutil import resolve_name

from beamscout.agents.base import Agent

AGENTS = {
    "exhaustive": "baselines.exhaustive:Exhaustive",
    "best_sounded": "baselines.best_sounded:BestSounded",
    "mf": "learners.factorization.agent:MF",
    "nmf": "learners.factorization.agent:NMF",
    "mlp": "learners.mlp.agent:MLP",
    "sbl": "learners.energy_sbl.agent:SBL",
    "correlated_sbl": "learners.correlated_sbl.agent:CorrelatedSBL",
    "mixture": "learners.mixture.agent:Mixture",
    "local_search": "baselines.local_search:LocalSearch",
    "chaser": "chaser:Chaser",
    "scout": "scout:Scout",
    "hierarchical": "baselines.hierarchical:Hierarchical",
    "sector_sweep": "baselines.sector_sweep:SectorSweep",
    "compressive": "baselines.compressive:Compressive",
    "hiepm": "baselines.hiepm:HiePM",
    "bandit": "baselines.bandit:Bandit",
    "gaussian_process": "learners.gaussian_process.agent:GaussianProcess",
    "tracker": "tracker:Tracker",
    "predictor": "predictor.agent:Predictor",
}


@cache
def agent_class(name: str) -> type[Agent]:
    return resolve_name(f"beamscout.agents.{AGENTS[name]}")
