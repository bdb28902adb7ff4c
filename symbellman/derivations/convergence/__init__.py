"""Sweeps, the contraction, and bounds on the error."""
