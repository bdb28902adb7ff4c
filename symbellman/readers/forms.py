"""What every form of model is turned into, and how that becomes an MDP."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from symbellman.exact.evaluation import NeedsValueError, value_of
from symbellman.exact.writing import Style
from symbellman.model.entries import Entries, has_decimals
from symbellman.model.mdp import MDP
from symbellman.model.places import ModelError, Origin, Path, at
from symbellman.syntax.tree import ZERO, Expr, add


class Form(NamedTuple):
    arguments: Mapping[str, Any]
    """The keywords of `MDP` that the form supplies or completes."""
    place: Callable[[Path], Path] = tuple
    """Where the author wrote what ended up at this path."""

    def model(
        self,
        rest: Mapping[str, Any],
        values: Mapping[Any, Any] | None = None,
        origin: Origin | None = None,
    ) -> MDP:
        place = self.place
        return MDP(
            **{"values": values, **rest, **self.arguments},
            origin=None if origin is None else lambda path: origin(place(path)),
        )


def joined(own: Mapping[str, Any], stated: Mapping[str, Any], key: str) -> dict[str, Any]:
    """A form's entries by state, with those that the author gives beside it under `key`."""
    for state in own.keys() & stated.keys():
        raise ModelError((key, state), "the model gives this already. Remove one of the two.")
    return {**own, **stated}


def total(read: Entries, terms: list[Expr], path: Path) -> Expr:
    """A sum as the author would have written it: 9.9, not -0.1 + 10."""
    written = add(term for term in terms if term != ZERO)
    if written not in terms or not read.has(written):
        with at(path):
            try:
                written = Style(has_decimals(terms))(value_of(written))
            except NeedsValueError:
                return read.scalar(written, path)
    return read.scalar(written, path)
