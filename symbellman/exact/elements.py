"""What the solver computes with: integers, or polynomials in one variable or in several.

All three have the same operators, so that one solver serves them.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from flint import fmpq, fmpz, fmpz_poly
from flint.utils.flint_exceptions import DomainError

from symbellman.exact import sizes
from symbellman.exact.field import Exact, Polynomial, Ring
from symbellman.exact.roots import univariate

Element = Any
Pair = tuple[Element, Element]
"""A numerator and a denominator."""
Row = dict[int, Element]
"""The equation Σ row[j] x[j] = 0, in which x[CONSTANT] is 1."""
CONSTANT = -1


def lowest(top: Element, bottom: Element) -> Pair:
    common = top.gcd(bottom)
    return (top, bottom) if common == 1 else (top / common, bottom / common)


def cancelled(top: Element, bottom: Element) -> tuple[Element, Element | None]:
    """Lowest terms, where the bottom is likely to cancel altogether, and is then None."""
    if type(top) is fmpz:  # A division that fails costs more than this one.
        whole, rest = divmod(top, bottom)
        return lowest(top, bottom) if rest else (whole, None)
    try:
        return top / bottom, None
    except DomainError:
        return lowest(top, bottom)


class Elements(ABC):
    """One kind of element, with the way to it from exact values and back."""

    one: Element
    times: Any = staticmethod(operator.mul)

    @abstractmethod
    def split(self, value: Any) -> Pair: ...

    @abstractmethod
    def join(self, top: Element, bottom: Element) -> Exact:
        """The quotient, in lowest terms."""

    def common_multiple(self, elements: Iterable[Element]) -> Element:
        common = self.one
        for element in sorted(elements, key=sizes.size_of, reverse=True):
            if common is self.one:
                common = element
            elif extra := cancelled(common, element)[1]:
                common = self.times(common, extra)
        return common

    def cleared(self, values: Iterable[Exact]) -> tuple[list[Element], Element]:
        """The numerators over the least common denominator, and that denominator."""
        pairs = [self.split(value) for value in values]
        common = self.common_multiple(bottom for _, bottom in pairs)
        return [self.times(top, common / bottom) for top, bottom in pairs], common


class Integers(Elements):
    one = fmpz(1)

    def split(self, value: Any) -> Pair:
        return value.p, value.q

    def join(self, top: Element, bottom: Element) -> Exact:
        return fmpq(top, bottom)


class Polynomials(Elements):
    times = staticmethod(sizes.product)

    def __init__(self, ring: Ring) -> None:
        self.ring, self.one = ring, ring.one
        self._bottom = None
        self._reduced: list[tuple[Element, Polynomial]] = []
        """Each factor that has cancelled from the last denominator, with what it left."""

    def split(self, value: Any) -> Pair:
        return self.ring.pair(value)

    def join(self, top: Element, bottom: Element) -> Exact:
        """Values with equal denominators share them, which halves a large answer."""
        if bottom is not self._bottom:
            self._bottom, self._reduced = bottom, []
        common = top.gcd(bottom) * (-1 if bottom.leading_coefficient() < 0 else 1)
        left = next((left for factor, left in self._reduced if factor == common), None)
        if left is None:
            self._reduced.append((common, left := self._sparse(bottom / common)))
        return self.ring.coprime_fraction(self._sparse(top if common == 1 else top / common), left)

    def _sparse(self, polynomial: Element) -> Any:
        return polynomial


class DensePolynomials(Polynomials):
    """In one variable. Their arithmetic is much the faster, but converting them is slow."""

    times = staticmethod(operator.mul)

    def __init__(self, ring: Ring) -> None:
        super().__init__(ring)
        self.one = fmpz_poly([1])

    def split(self, value: Any) -> Pair:
        top, bottom = self.ring.pair(value)
        return univariate(top), univariate(bottom)

    def _sparse(self, polynomial: Element) -> Any:
        terms = {(n,): c for n, c in enumerate(polynomial.coeffs()) if c}
        return self.ring.context.from_dict(terms)


def elements_for(ring: Ring, dense: bool = True) -> Elements:
    """The fastest kind that can hold the ring's values."""
    if not ring.names:
        return Integers()
    return DensePolynomials(ring) if dense and len(ring.names) == 1 else Polynomials(ring)
