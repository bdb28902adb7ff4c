"""Floats that stand for simple fractions."""

from __future__ import annotations

import math
import numbers
import warnings
from decimal import Decimal
from fractions import Fraction
from typing import Any

_LISTED = 3


class RoundingWarning(UserWarning):
    """Floats were taken for the exact numbers that they stand for."""


def _simple(value: Fraction, tolerance: Fraction, figures: int) -> Decimal | Fraction | None:
    """A number within the tolerance that takes at most so many figures to write."""
    short = Decimal(f"{float(value):.{figures}g}")
    if abs(Fraction(short) - value) <= tolerance:
        return short
    near = value.limit_denominator(10 ** (figures // 2))
    simple = abs(near.numerator) * near.denominator <= 10**figures
    return near if simple and abs(near - value) <= tolerance else None


class Snapper:
    """Remembers what it changed, so that the user can be told."""

    def __init__(self) -> None:
        self._seen: dict[tuple[type, Any], Any] = {}
        self._changed: dict[str, str] = {}
        self._rows = 0

    def __call__(self, number: Any) -> Any:
        """A float as an exact number. Anything else is passed through."""
        if isinstance(number, numbers.Rational) or not isinstance(number, numbers.Real):
            return number
        if hasattr(number, "free_symbols") or not math.isfinite(number):
            return number
        if (key := (type(number), number)) not in self._seen:
            printed = Decimal(str(number).removesuffix(".0"))
            precision, figures = (7, 4) if _is_single(number) else (14, 8)
            tolerance = abs(Fraction(printed)) * 2 / 10**precision
            self._seen[key] = self._snapped(printed, tolerance, figures)
        return self._seen[key]

    def text(self, cell: str) -> str:
        """A spreadsheet saves 1/3 as 0.333333333, with nine figures or more."""
        if not cell.removeprefix("-").replace(".", "", 1).isdecimal() or not 10 <= len(cell) <= 20:
            return cell
        _, digits, exponent = (printed := Decimal(cell)).as_tuple()
        if len(digits) < 9 or int(exponent) > -7:
            return cell
        tolerance = max(Fraction(10) ** int(exponent) / 2, abs(Fraction(printed)) / 10**14)
        return str(self._snapped(printed, tolerance, 4))

    def _snapped(self, printed: Decimal, tolerance: Fraction, figures: int) -> Decimal | Fraction:
        near = _simple(Fraction(printed), tolerance, figures)
        if near is None or near == printed:
            return printed
        self._changed[str(printed)] = str(near)
        return near

    def row(self, chances: list[Any]) -> list[Any]:
        """Probabilities. If only rounding keeps their sum from 1, the largest takes up the gap."""
        exact: list[Any] = list(map(self, chances))
        if not any(isinstance(chance, Decimal) for chance in exact):
            return exact
        if not all(isinstance(chance, Decimal | Fraction | int) for chance in exact):
            return exact
        gap = 1 - sum(map(Fraction, exact), Fraction(0))
        if gap and abs(gap) < (1e-6 if any(map(_is_single, chances)) else 1e-12):
            largest = exact.index(max(exact))
            exact[largest] = Fraction(exact[largest]) + gap
            self._rows += 1
        return exact

    def notes(self) -> list[str]:
        found = []
        if self._changed:
            pairs = [f"{old} as {new}" for old, new in list(self._changed.items())[:_LISTED]]
            more = len(self._changed) - len(pairs)
            rest = f", and {more:,} more likewise" if more else ""
            found.append(f"Read {', '.join(pairs)}{rest}.")
        if self._rows:
            found.append(
                f"Rounding kept {self._rows:,} of the rows from summing to exactly 1. "
                "The largest probability of each was corrected."
            )
        return found


def _is_single(number: Any) -> bool:
    return getattr(number, "itemsize", 8) < 8


def warn_of(notes: list[str], depth: int) -> None:
    """`depth` counts the calls between the user's and this one."""
    for note in notes:
        warnings.warn(note, RoundingWarning, stacklevel=depth + 2)
