"""Figures and tables that are ready for a paper."""
