"""The quick ways out of an exact value give what the slow ways would."""

import random

import pytest
import sympy

from symbellman.exact.evaluation import value_of
from symbellman.exact.field import RationalFunction, coefficients, factored, symbol
from symbellman.exact.to_sympy import to_sympy
from symbellman.exact.to_text import expanded_text
from symbellman.syntax.grammar import parse

NAMES = ["gamma", "p", "x1", "x10", "é", "B"]


def random_value(seed, generators):
    rng = random.Random(seed)

    def polynomial():
        terms = [rng.choice([1, 1, -1, 2, -3, 10**30]) for _ in range(rng.choice([1, 2, 12]))]
        for generator in rng.sample(generators, rng.randint(0, 3)):
            terms = [term * generator ** rng.choice([0, 0, 1, 2, 11]) for term in terms]
        return sum(terms, symbol("p") * 0)

    return polynomial() / (polynomial() or 1)


def rebuilt(expr):
    return expr.func(*map(rebuilt, expr.args)) if expr.args else expr


@pytest.mark.parametrize("constants", [[], ["sqrt(2)", "sqrt(3)", "exp(1/2)"]])
def test_sympy_objects_and_text_are_the_value_in_canonical_form(constants):
    generators = [*map(symbol, NAMES), *(value_of(parse(text)) for text in constants)]
    own = {name: sympy.Symbol(name) for name in NAMES} | {"p": sympy.Symbol("p", positive=True)}
    point = {own[name]: sympy.Rational(2 + i, 11) for i, name in enumerate(NAMES)}
    for seed in range(25 if constants else 100):
        value = random_value(seed, generators)
        expr = to_sympy(value, own)
        assert expr == rebuilt(expr)
        if isinstance(value, RationalFunction):
            read = sympy.sympify(expanded_text(value), own)
            assert abs((read.xreplace(point) / expr.xreplace(point)).n(60) - 1) < 1e-40


def test_equal_values_from_different_rings_hash_alike():
    p, q = symbol("p"), symbol("q")
    root, e = (value_of(parse(text)) for text in ("exp(1/2)", "exp(1)"))
    assert len({p / 2, (p + q) / 2 - q / 2, q / 2, e * p, root * root * p}) == 3


def test_coefficients():
    p, q = symbol("p"), symbol("q")
    assert coefficients((3 * p * q + 1) / (q + 2), "p") == [1 / (q + 2), 3 * q / (q + 2)]
    assert coefficients(p**3 - q, "p") == [-q, 0, 0, 1]
    assert coefficients(p + q - p, "p") == [q]


def test_like_factors_with_long_coefficients():
    p, q = symbol("p"), symbol("q")
    parts = {
        10**30 * p + 1: 1,
        10**30 * p + 3: 2,
        10**12 * p - q: 1,
        7**40 * q + 1: -1,
        7**40 * q + 2: -1,
    }
    value = symbol("p") * 0 - 6
    for part, power in parts.items():
        value *= part**power
    scale, found = factored(value / 35)
    assert (scale * 35, dict(found)) == (-6, parts)
