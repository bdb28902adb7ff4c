"""A clear refusal when a public function is given the wrong kind of thing."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from symbellman.errors import InputError, excerpt

_WANTED = {
    "MDP": "a model: call sb.load(path) for a file, or build one with sb.MDP",
    "Solution": "the result of sb.evaluate or sb.optimize",
    "OptimumByCases": "the result of sb.optimize",
    "PolicyConditions": "the result of sb.when_optimal",
    "Learning": "the result of sb.learn",
    "LongRun": "the result of sb.long_run",
    "Regions": "the result of sb.regions",
    "Reshaping": "the result of sb.reshape",
    "Sensitivity": "the result of sb.sensitivity",
    "Exam": "the result of sb.load_exam",
    "Variant": "one of the results of sb.make_variants",
    "None": "",
}
"""The classes that are checked, by the names that annotations use, and how to get each."""


def guarded(public: Any) -> Any:
    """The function, checking each argument that its annotation says is one of our own objects."""
    if not inspect.isfunction(public):
        return public
    checked = [
        (position, name, kinds)
        for position, (name, parameter) in enumerate(inspect.signature(public).parameters.items())
        if set(kinds := str(parameter.annotation).split(" | ")) <= _WANTED.keys()
    ]
    return _checking(public, checked) if checked else public


def _checking(function: Callable[..., Any], checked: list[tuple[int, str, list[str]]]) -> Any:
    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        for position, name, kinds in checked:
            if position < len(args) or name in keywords:
                given = args[position] if position < len(args) else keywords[name]
                if not _is_among(given, kinds):
                    raise _refusal(function.__name__, given, kinds[0])
        return function(*args, **keywords)

    call.__module__ = "symbellman"  # where pickle will look for it
    return call


def _is_among(given: Any, kinds: list[str]) -> bool:
    if given is None:
        return "None" in kinds
    return any(ancestor.__name__ in kinds for ancestor in type(given).__mro__)


def _refusal(function: str, given: Any, kind: str) -> InputError:
    is_text = isinstance(given, str | os.PathLike)
    shown = f"'{excerpt(str(given))}'" if is_text else f"an object of type {type(given).__name__}"
    return InputError(f"sb.{function} was given {shown}. Give it {_WANTED[kind]}.")
