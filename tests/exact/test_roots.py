"""Root bounds, root indices and high powers, against SymPy and plain fractions."""

import random
from fractions import Fraction
from math import isqrt

import pytest
import sympy
from flint import fmpz_poly

from symbellman.exact.algebraic import roots_between
from symbellman.exact.field import Rational
from symbellman.exact.powers import compare_power, least_power


@pytest.mark.parametrize("seed", range(30))
def test_every_real_root_is_found_and_numbered(seed):
    rng, x = random.Random(seed), sympy.Symbol("x")
    parts = [rng.randint(-9, 9) * 10 ** rng.choice([0, 0, 3, 12]) for _ in range(rng.randint(1, 7))]
    parts.append(rng.choice([1, -3, 10**9]))
    expected = list(dict.fromkeys(sympy.Poly(parts[::-1], x).real_roots(radicals=False)))
    found = roots_between(fmpz_poly(parts), None, None)
    assert list(map(float, found)) == pytest.approx(list(map(float, expected)))
    for point, root in zip(found, expected, strict=True):
        own = sympy.Poly(list(map(int, point.polynomial.coeffs()))[::-1], x)
        assert float(own.real_roots(radicals=False)[point.index]) == pytest.approx(float(root))


@pytest.mark.parametrize("exponent", [0, 1, 7, 900])
@pytest.mark.parametrize("nudge", [-1, 0, 1])
def test_a_power_is_told_from_a_target_however_close(exponent, nudge):
    target = Fraction(9, 10) ** exponent * (1 + Fraction(nudge, 10**700))
    assert compare_power(Rational(9, 10), exponent, Rational(*target.as_integer_ratio())) == -nudge


def test_the_least_power_below_a_tiny_target():
    count = least_power(Rational(9, 10), Rational(1, 10**5000))
    assert 9**count * 10**5000 <= 10**count
    assert 9 ** (count - 1) * 10**5000 > 10 ** (count - 1)
    assert least_power(Rational(0), Rational(1, 2)) == 1


@pytest.mark.parametrize("digits", [1, 30, 400])
@pytest.mark.parametrize("root", [0, 1])
def test_a_sign_at_an_irrational_point_is_exact_however_near_a_root(digits, root):
    point = roots_between(fmpz_poly([-2, 0, 1]), None, None)[root]
    scale, side = 10**digits, 2 * root - 1
    below = isqrt(2 * scale**2)
    cancelling = fmpz_poly([-1, 1]) ** 40
    assert point.sign_of(fmpz_poly([-below, side * scale]) * cancelling) == 1
    assert point.sign_of(fmpz_poly([-below - 1, side * scale]) * cancelling) == -1
    assert point.sign_of(fmpz_poly([-2, 0, 1]) * cancelling) == 0
