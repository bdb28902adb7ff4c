"""Runs of sweeps, the contraction, and bounds on the error."""
