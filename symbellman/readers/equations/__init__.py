"""Bellman equations alone, as a model."""

from symbellman.readers.equations.form import equations_form, from_equations

__all__ = ["equations_form", "from_equations"]
