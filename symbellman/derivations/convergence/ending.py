"""At discount 1 with parameters, the process may only be sure to end in part of the domain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from symbellman.bellman.convergence.iteration import Scheme
from symbellman.exact.domain import Condition
from symbellman.exact.field import Exact, denominator, factored


def sure_to_end(scheme: Scheme, times: Mapping[str, Exact] | None) -> Scheme:
    """The same sweeps, kept to where these expected times to the end are finite."""
    domain, needed = scheme.domain, []
    for bottom in dict.fromkeys(map(denominator, (times or {}).values())):
        for factor, _ in factored(bottom)[1]:
            if 0 in (signs := domain.signs(factor)):
                one_sided = len(signs) == 2
                needed.append(
                    Condition(factor * sum(signs), ">") if one_sided else Condition(factor, "≠")
                )
    return replace(scheme, within=domain.where(*needed)) if needed else scheme
