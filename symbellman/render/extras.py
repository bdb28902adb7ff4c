"""The libraries of the optional `publish` extra."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from symbellman.errors import InputError

INSTALL_EXTRA = 'In the symbellman folder, run: pip install ".[publish]"'


def publishing_library(module: str, purpose: str) -> Any:
    """`purpose` starts the refusal, as in 'a Word file'."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{purpose} needs the publish extra. {INSTALL_EXTRA}") from None
