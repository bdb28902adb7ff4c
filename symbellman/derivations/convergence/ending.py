"""At discount 1 with parameters, the process may only be sure to end in part of the domain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from symbellman.bellman.chains import where_finite
from symbellman.bellman.convergence.scheme import Scheme
from symbellman.exact.field import Exact


def sure_to_end(scheme: Scheme, times: Mapping[str, Exact] | None) -> Scheme:
    """The same sweeps, kept to where these expected times to the end are finite."""
    needed = where_finite(times.values(), scheme.domain) if times else []
    needed = [condition for condition in needed if not scheme.domain.implies(condition)]
    return replace(scheme, within=scheme.domain.where(*needed)) if needed else scheme
