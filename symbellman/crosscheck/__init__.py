"""Tables and solutions recomputed in mpmath, from the model as it was written.

The mathematics is repeated here on purpose: nothing is shared with the exact solver.
"""
