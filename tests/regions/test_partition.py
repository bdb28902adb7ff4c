"""Regions against the exact numeric optimum, on seeded random models."""

import random
from fractions import Fraction

import pytest
import sympy
from parametric_models import numeric, random_model, rational

import symbellman as sb
from symbellman.errors import InputError

NUDGE = Fraction(1, 10**25)


def agrees(found, region, value):
    truth = numeric(found.mdp, {found.name: value})
    assert region.optimal_actions == truth.optimal_actions
    at = {sympy.Symbol(found.name): rational(value)}
    assert {s: v.subs(at) for s, v in region.values.items()} == dict(truth.values)
    if found.mdp.horizon is None:
        assert sb.evaluate(truth.mdp, region.policy).exact == truth.exact


def beside(point, side):
    near = point.near(40)
    return Fraction(int(near.p), int(near.q)) + side * NUDGE


@pytest.mark.parametrize("kind", ["discount", "chance", "reward", "undiscounted", "horizon"])
def test_each_region_is_the_numeric_optimum_inside_and_beside_its_ends(kind):
    rng, breakpoints = random.Random(kind), 0
    for _ in range(12):
        try:
            found = sb.regions(random_model(rng, kind))
        except InputError:
            assert kind == "undiscounted"
            continue
        assert len(found.regions) == len(found.breakpoints) + 1
        breakpoints += len(found.breakpoints)
        for region in found.regions:
            low, high = region.domain.ends
            left, right = beside(low, 1), beside(high, -1)
            for share in (0, Fraction(rng.randint(1, 1008), 1009), 1):
                agrees(found, region, left + (right - left) * share)
            for end in (region.domain.low, region.domain.high):
                if end.closed:
                    agrees(found, region, beside(end.point, 0))
        for point in found.points:
            if point.end.point.exact is not None and not point.refusal:
                agrees(found, point, beside(point.end.point, 0))
    assert breakpoints >= 5


@pytest.mark.parametrize("kind", ["discount", "chance", "undiscounted"])
def test_piecewise_values_are_the_numeric_optimum_on_a_grid(kind):
    rng = random.Random(f"grid {kind}")
    for _ in range(6):
        mdp = random_model(rng, kind)
        try:
            found = sb.optimize(mdp)
        except InputError:
            continue
        for value in (0, Fraction(1, 4), Fraction(1, 2), Fraction(2, 3), Fraction(99, 100)):
            try:
                truth = numeric(mdp, {"x": value})
            except InputError:
                continue
            at = {sympy.Symbol("x"): rational(value)}
            assert {s: v.subs(at) for s, v in found.values.items()} == dict(truth.values)
