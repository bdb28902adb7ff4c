"""Exact, symbolic work on Markov decision processes."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported when first used, so that a command
# loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
