"""Bellman equations alone, as a model."""
