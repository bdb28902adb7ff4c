"""The figures of a model and its values."""
