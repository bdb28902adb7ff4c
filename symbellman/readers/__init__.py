"""Files, grids, matrices and other libraries' objects into a model."""
