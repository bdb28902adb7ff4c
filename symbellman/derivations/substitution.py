"""Putting values into a formula: exactly if they are short, and otherwise rounded."""

from __future__ import annotations

from collections.abc import Mapping

from symbellman.derivations.abridging import LONGEST_NUMBER
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import Exact, Rational, digits_in
from symbellman.exact.numbers import magnitude, rounded
from symbellman.exact.writing import Style
from symbellman.steps.algebra import rounded_input
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import Expr, Quantity, substitute

_SHORT_FRACTION, _SHORT_NUMBER, _SHORT_FORMULA = 5, 11, 70
_SPARE_PLACES = 8
_text = TextPrinter()


def exact_stage(
    formula: Expr, values: Mapping[Quantity, Exact], style: Style, prefer_decimals: bool
) -> Expr | None:
    """None if some value is too long. With `prefer_decimals`, most fractions are."""
    written: dict[Expr, Expr] = {}
    for quantity, value in values.items():
        if digits_in(value) > _SHORT_FORMULA:
            return None
        written[quantity] = style(value)
        text, most = _text(written[quantity]), _SHORT_FORMULA
        if isinstance(value, Rational):
            most = _SHORT_FRACTION if prefer_decimals and "/" in text else _SHORT_NUMBER
        if len(text) > most:
            return None
    return substitute(formula, written.get)


def rounded_stage(
    formula: Expr, values: Mapping[Quantity, Exact], result: Exact, digits: int
) -> tuple[Expr, int] | None:
    """With enough places that redoing the printed line gives the printed result, and how many."""
    if any(value and magnitude(value) >= LONGEST_NUMBER for value in values.values()):
        return None
    for places in range(digits, digits + _SPARE_PLACES):
        near: dict[Expr, Expr] = {q: rounded_input(value, places) for q, value in values.items()}
        stage = substitute(formula, near.get)
        if rounded(value_of(stage), digits) == rounded(result, digits):
            return stage, places
    return None
