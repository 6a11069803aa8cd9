"""Numerical helpers that the simulator and the agents share."""
