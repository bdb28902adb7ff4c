"""The model file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symbellman.files import PathLike, read_text
from symbellman.model.entries import check_keys
from symbellman.model.mdp import MDP
from symbellman.model.places import ModelError, Origin, located
from symbellman.readers.documents import Source

KEYS = (
    "title",
    "discount",
    "parameters",
    "assume",
    "objective",
    "horizon",
    "end_payoffs",
    "terminal",
    "state_rewards",
    "aliases",
    "notation",
    "transitions",
    "policies",
    "episodes",
    "layout",
    "grid",
)


def load(path: PathLike, values: Mapping[Any, Any] | None = None) -> MDP:
    """Read a model file. `values` overrides the parameters' values; None makes one symbolic."""
    return loads(read_text(path), values, name=str(path))


def loads(text: str, values: Mapping[Any, Any] | None = None, *, name: str = "<model>") -> MDP:
    """Read a model from the text of a model file."""
    source = Source(name, text)
    return from_data(source.data(), values, source)


def from_data(
    data: Any, values: Mapping[Any, Any] | None = None, origin: Origin | None = None
) -> MDP:
    with located(origin):
        if not isinstance(data, Mapping):
            raise ModelError((), "this is not a model. It needs 'discount' and 'transitions'.")
        check_keys(data, KEYS, ())
        if "discount" not in data:
            raise ModelError((), "'discount' is missing. Add a line such as 'discount: 0.9'.")
        if "grid" in data:
            from symbellman.readers.grid import grid_form

            rest = {key: entry for key, entry in data.items() if key != "grid"}
            return grid_form(data["grid"], rest).model(rest, values, origin)
    return MDP(**data, values=values, origin=origin)
