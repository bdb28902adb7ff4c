"""The figures that derivations include."""

from __future__ import annotations

from collections.abc import Mapping

from symbellman.derivations.working import Working
from symbellman.render.blocks import Block, Shown
from symbellman.steps.records import Step


def model_diagram(work: Working) -> list[Block]:
    """The state-transition diagram or the map, if the model is small enough to draw."""
    return []


def value_grid(
    work: Working, values: Mapping[str, Shown], actions: Mapping[str, Step] | None = None
) -> list[Block]:
    """The values on the model's grid, if it has one. `actions` holds steps `π(s) ∈ {...}`."""
    return []
