"""A policy that has been checked against its model."""

from __future__ import annotations

from typing import Any, NamedTuple

from symbellman.exact.domain import Domain
from symbellman.model import sections
from symbellman.model.dynamics import Policy
from symbellman.model.entries import Entries, choice
from symbellman.model.layout import drawn_policy
from symbellman.model.places import Path
from symbellman.model.records import Layout, Transitions, WrittenPolicy

UNIFORM = "uniform"


class CheckedPolicy(NamedTuple):
    name: str | None
    written: WrittenPolicy
    chances: Policy
    domain: Domain
    """The model's domain, narrowed by any symbolic chances."""


def written_policy(
    read: Entries, transitions: Transitions, layout: Layout | None, policy: Any, path: Path
) -> WrittenPolicy:
    """A policy may also be one action for every state, or arrows on the model's layout."""
    if isinstance(policy, str) and any(policy in a for a in transitions.values()):
        policy = {s: policy if len(a) > 1 else list(a) for s, a in transitions.items()}
    elif layout and isinstance(policy, str | list):
        policy = drawn_policy(policy, path, layout, transitions)
    elif isinstance(policy, str) and policy:
        choice(policy, dict.fromkeys(a for offered in transitions.values() for a in offered), path)
    return sections.policy(read, policy, path)
