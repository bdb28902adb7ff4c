"""Backup, evaluation, control, iteration, bounds and regions. No prose."""
