"""The spectral radius ρ(P), which sets the rate at which sweeps converge in the long run.

For any positive x, ρ of an irreducible block lies between the least and the greatest of the
ratios (Px)(s)/x(s). Noda's inverse iteration finds an x that brings them together.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from symbellman.bellman.chains import Rows
from symbellman.bellman.convergence.norms import leading
from symbellman.exact import linear
from symbellman.exact.domain import Domain
from symbellman.exact.field import ONE, ZERO, Exact, Rational, parameters_of
from symbellman.exact.graphs import components
from symbellman.exact.numbers import largest, magnitude, rounded, sign, smallest
from symbellman.model.dynamics import successors_of

LARGEST_BLOCK = 60
_MOST_ROUNDS = 60
Block = Mapping[str, Mapping[str, Exact]]


class Radius(NamedTuple):
    low: Exact
    high: Exact
    witness: dict[str, Exact]
    """The x whose ratios give these bounds."""


def _ratios(block: Block, x: Mapping[str, Exact]) -> list[Exact]:
    return [
        sum((p * x[target] for target, p in row.items()), ZERO) / x[state]
        for state, row in block.items()
    ]


def _narrowed(block: Block, places: int) -> Radius | None:
    x = dict.fromkeys(block, ONE)
    ratios = _ratios(block, x)
    if len(set(ratios)) == 1:
        return Radius(ratios[0], ratios[0], x)
    chances = [p for row in block.values() for p in row.values()]
    if len(block) > LARGEST_BLOCK or any(map(parameters_of, chances)):
        return None
    unit, kept = Rational(10) ** -places, places + 5
    for _ in range(_MOST_ROUNDS):
        low, high = smallest(ratios), largest(ratios)
        if sign(high - low - unit) < 0:
            return Radius(low, high, x)
        shift = rounded(high, places) + unit
        solved = linear.solve(
            {s: {t: p / shift for t, p in r.items()} for s, r in block.items()}, x
        )
        x = {state: rounded(value, kept - magnitude(value)) for state, value in solved.items()}
        ratios = _ratios(block, x)
    return None


def spectral_radius(rows: Rows, domain: Domain, places: int) -> Radius | None:
    """Bounds that are less than 10^-places apart. None if they are too costly or left open."""
    found = []
    for members in components(successors_of(rows)):
        inside = set(members)
        block = {s: {t: p for t, p in rows[s].successors.items() if t in inside} for s in members}
        if (radius := _narrowed(block, places)) is None:
            return None
        found.append(radius)
    lows = leading((each.low for each in found), domain)
    highs = leading((each.high for each in found), domain)
    if len(lows) > 1 or len(highs) > 1:
        return None
    return Radius(lows[0], highs[0], {s: x for each in found for s, x in each.witness.items()})
