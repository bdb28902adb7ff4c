"""A policy that has been checked against its model."""

from __future__ import annotations

from typing import NamedTuple

from symbellman.exact.domain import Domain
from symbellman.model.dynamics import Policy
from symbellman.model.records import WrittenPolicy

UNIFORM = "uniform"


class CheckedPolicy(NamedTuple):
    name: str | None
    written: WrittenPolicy
    chances: Policy
    domain: Domain
    """The model's domain, narrowed by any symbolic chances."""
