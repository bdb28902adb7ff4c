"""Exact, symbolic work on Markov decision processes."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported when first used, so that a command
# loads only what it needs.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    from symbellman.arguments import guarded

    public = globals()[name] = guarded(_imported(name))
    return public
