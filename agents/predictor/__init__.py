"""The predictor, which names the pair that will be best some blocks after its last sweep."""

from beamscout.agents.predictor.agent import Predictor

__all__ = ["Predictor"]
