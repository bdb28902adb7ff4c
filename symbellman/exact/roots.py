"""Real roots of polynomials in one parameter, isolated exactly."""

from __future__ import annotations

from itertools import pairwise

from flint import fmpq, fmpq_poly, fmpz_poly

from symbellman.exact.field import Polynomial, Rational


def univariate(polynomial: Polynomial) -> fmpz_poly:
    """The dense form of a polynomial in which at most one generator occurs."""
    dense = [0] * (int(polynomial.total_degree()) + 1)
    for powers, coefficient in polynomial.terms():
        dense[sum(powers)] = int(coefficient)
    return fmpz_poly(dense)


def root_bound(polynomial: fmpz_poly) -> Rational:
    """Every real root is smaller than this in size (Cauchy)."""
    return fmpq(2) ** (int(polynomial.height_bits()) + 1)


def _sign_changes(polynomial: fmpz_poly, low: Rational, high: Rational) -> int:
    """Descartes' bound on the number of roots in (low, high). It is exact when 0 or 1."""
    on_unit = fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()
    on_positives = fmpz_poly(on_unit.coeffs()[::-1])(fmpz_poly([1, 1]))
    signs = [c > 0 for c in on_positives.coeffs() if c]
    return sum(a != b for a, b in pairwise(signs))


def isolate(
    irreducible: fmpz_poly, low: Rational, high: Rational
) -> list[tuple[Rational, Rational]]:
    """An interval around each root strictly between low and high, ascending.

    A rational root is given as an interval of no width.
    """
    if irreducible.degree() == 1:
        root = fmpq(-irreducible[0], irreducible[1])
        return [(root, root)] if low < root < high else []
    found, pending = [], [(low, high)] if low < high else []
    while pending:
        left, right = pending.pop()
        count = _sign_changes(irreducible, left, right)
        if count == 1:
            found.append((left, right))
        elif count:
            middle = (left + right) / 2
            pending += [(middle, right), (left, middle)]
    return found
