"""Gridworlds from a map of characters."""
