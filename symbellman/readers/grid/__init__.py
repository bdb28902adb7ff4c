"""Gridworlds from a map of characters."""

from symbellman.readers.grid.form import from_grid, grid_form

__all__ = ["from_grid", "grid_form"]
