"""Verdicts as data, as terminal text and as a document."""
