"""The places in a term that can be read in two ways, such as `a/b c`, `6 2/3` and the letter x."""

from __future__ import annotations

import re

from symbellman.checker.reading.lexemes import Alternative, Lexeme, depth_change
from symbellman.checker.references import OWN, Ref
from symbellman.syntax.grammar import FAR_SLASH, NEAR_SLASH
from symbellman.syntax.tree import Number, Quotient

_PROPER = re.compile(r"(\d{1,30})/(\d{1,30})|\\frac\{(\d{1,30})\}\{(\d{1,30})\}")
_TIMES: Alternative = (("TIMES", "*"),)


def _is_value(lexeme: Lexeme | None, *more: str) -> bool:
    return lexeme is not None and lexeme.kind in ("ATOM", *more) and lexeme.value != "^"


def _mixed_fraction(term: list[Lexeme], index: int) -> list[Lexeme]:
    """The proper fraction after a whole number, in `8 22/41`, `6⅔` or `6\\frac{2}{3}`."""
    if not term[index].text.isdecimal() or (index and term[index - 1].kind in ("SLASH", "CARET")):
        return []
    ahead = term[index + 1 : index + 8]
    if ahead and isinstance(ahead[0].value, Quotient):
        return ahead[:1]
    for size in (3, 7):
        parts = _PROPER.fullmatch("".join(lexeme.text for lexeme in ahead[:size]))
        if parts and int(parts[1] or parts[3]) < int(parts[2] or parts[4]):
            return ahead[:size]
    return []


def _mark_mixed(whole: Lexeme, fraction: list[Lexeme]) -> None:
    first, last = ((whole.kind, whole.value),), ((fraction[-1].kind, fraction[-1].value),)
    whole.doubt = fraction[-1].doubt = "mixed"
    whole.options = ((("OPEN", "("), *first, ("PLUS", "+")), first)
    fraction[-1].options = ((*last, ("CLOSE", ")")), last)


def mark_doubts(term: list[Lexeme], has_points: bool, last: bool) -> None:
    """Give each doubtful lexeme its options. `has_points`: the chain has decimal points."""
    depth = 0
    for index, lexeme in enumerate(term):
        before = term[index - 1] if index else None
        after = term[index + 1] if index + 1 < len(term) else None
        depth += depth_change(lexeme)
        if lexeme.doubt == "comma" and len(lexeme.options[1]) == 3 and has_points:
            # Beside decimal points, a comma is no decimal sign unless nothing else can be meant.
            decimal, apart, *thousands = lexeme.options
            lexeme.doubt = "points"
            lexeme.options = (apart, *thousands) if depth else (*thousands, decimal)
        elif lexeme.text in ("x", "X") and _is_value(before, "CLOSE") and not lexeme.options:
            name: Alternative = (("ATOM", lexeme.value),)
            if _is_value(after, "OPEN", "FUNCTION", "FRACTION") and after is not None:
                sure = isinstance(after.value, Number)
                spaced = lexeme.gap > 0 and after.gap > 0
                lexeme.doubt = "x"
                lexeme.options = (_TIMES,) if sure else (_TIMES, name) if spaced else (name, _TIMES)
                if isinstance(lexeme.value, Ref) and lexeme.value.letter == OWN and not sure:
                    lexeme.options = (_TIMES, name)
            elif (after and after.kind == "MINUS" and lexeme.gap and after.gap) and (
                index + 2 < len(term) and not term[index + 2].gap
            ):
                lexeme.doubt, lexeme.options = "x", (_TIMES, name)
        elif fraction := _mixed_fraction(term, index):
            _mark_mixed(lexeme, fraction)
        elif lexeme.kind == "SLASH" and not lexeme.options:
            lexeme.doubt = "slash"
            lexeme.options = tuple((("SLASH", value),) for value in (NEAR_SLASH, FAR_SLASH))
    if (last and len(term) > 3 and term[-3].value in ("(", "[") and term[-3].gap) and (
        term[-2].text.isdecimal() and len(term[-2].text) < 3 and _is_value(term[-4], "CLOSE")
    ):
        # A factor, or the number of the equation.
        for lexeme in term[-3:]:
            lexeme.doubt, lexeme.options = "tag", (((lexeme.kind, lexeme.value),), ())
