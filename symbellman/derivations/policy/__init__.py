"""A policy's values: the matrix form, the working by hand, and the check."""
