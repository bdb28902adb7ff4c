"""A sign that a domain reports must hold at every point of it."""

import random
from itertools import product

import pytest

from symbellman.errors import LimitError
from symbellman.exact.domain import Domain
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import Rational, substituted, symbol
from symbellman.exact.inequalities import Condition
from symbellman.exact.numbers import UndecidedError, sign
from symbellman.syntax.grammar import parse

UNIT_SQUARE = ("p ≥", "1-p ≥", "q ≥", "1-q ≥")
GRID = [Rational(n, 4) for n in range(-2, 7)]


def value(text):
    return value_of(parse(text))


def domain(*conditions):
    """`1-p >` stands for 1 - p > 0."""
    return Domain(Condition(value(text[:-1]), text[-1]) for text in conditions)


@pytest.mark.parametrize(
    ("conditions", "text", "signs"),
    [
        (("g ≥", "1-g >"), "1/(1-g)", {1}),
        (("g ≥", "1-g >"), "g(1-g)", {0, 1}),
        (("g ≥", "1-g >"), "(2g-1)^2", {0, 1}),
        (("g ≥", "1-g >"), "(2g-1)/(g-1)", {-1, 0, 1}),
        (("g ≥", "1-g >"), "(1000g-901)(1000g-902)", {-1, 0, 1}),
        (("2g-1 >", "1-g >"), "(2g-1)/(g-1)", {-1}),
        (("g ≥", "1-2g^2 >"), "3-4g", {1}),
        (("g ≥", "1-2g^2 ≥"), "sqrt(2)-2g", {0, 1}),
        (("g^2-1 ≥",), "g^2-1/2", {1}),
        (UNIT_SQUARE, "1-p-q", {-1, 0, 1}),
        ((*UNIT_SQUARE, "1-p-q ≥"), "1-p q", {1}),
        ((*UNIT_SQUARE, "1-p >"), "1-p+p q", {1}),
        (UNIT_SQUARE, "1-p+p q", {0, 1}),
        ((), "p^2-p q+q^2", {0, 1}),
        ((*UNIT_SQUARE, "p(2q-1) ≥"), "p(2q-1)/(1+p)", {0, 1}),
        ((*UNIT_SQUARE, "p(2q-1) ≥"), "2q-1", {-1, 0, 1}),
        (("p-q ≥", "q-p ≥"), "p^2+q^2-1", {-1, 0, 1}),
    ],
)
def test_signs(conditions, text, signs):
    assert domain(*conditions).signs(value(text)) == signs


def test_an_undecided_sign_names_the_parameter():
    with pytest.raises(UndecidedError, match="depends on p"):
        domain(*UNIT_SQUARE).sign(value("2p-1"))


def test_emptiness_respects_strict_bounds():
    assert domain("p >", "-p ≥").is_empty()
    assert not domain("p ≥", "-p ≥").is_empty()
    assert domain("p ≥", "-p ≥").inner_point() is None
    assert domain(*UNIT_SQUARE, "4p q-1 >", "1-p-q >").inner_point() is None


def random_polynomial(rng, degree):
    p, q = symbol("p"), symbol("q")
    powers = [(i, j) for i, j in product(range(3), repeat=2) if i + j <= degree]
    return sum((p**i * q**j * rng.randint(-2, 2) for i, j in rng.sample(powers, 3)), Rational(0))


def test_no_point_contradicts_what_is_reported():
    rng, decided = random.Random(4), 0
    for _ in range(50):
        conditions = rng.sample(domain(*UNIT_SQUARE).conditions, rng.randint(2, 4))
        for _ in range(rng.randint(0, 2)):
            stated = random_polynomial(rng, rng.randint(1, 2))
            stated *= random_polynomial(rng, 1) if rng.random() < 0.3 else 1
            conditions.append(Condition(stated, rng.choice(">≥≥≠")))
        whole = Domain(conditions[:-1]).where(conditions[-1])
        points = [{"p": p, "q": q} for p, q in product(GRID, repeat=2)]
        inside = [point for point in points if all(c.holds_at(point) for c in conditions)]
        assert not (inside and whole.is_empty())
        essential = whole.essential()
        assert inside == [point for point in points if all(c.holds_at(point) for c in essential)]
        for tried in (random_polynomial(rng, 3), random_polynomial(rng, 1) * conditions[-1].value):
            reported = whole.signs(tried)
            assert {sign(substituted(tried, point)) for point in inside} <= reported
            decided += len(reported) < 3
    assert decided > 20


def test_conditions_that_multiply_past_the_limit_are_refused():
    rng, names = random.Random(1), [symbol(f"x{i}") for i in range(12)]
    sides = (9 - sum(x * rng.randint(-5, 5) for x in names) for _ in range(40))
    with pytest.raises(LimitError, match="SYMBELLMAN_MAX_LINEAR_CONDITIONS"):
        Domain(Condition(side, ">") for side in sides).is_empty()
