"""Reading a number, which may have a decimal comma, a power of ten or dots after it."""

from __future__ import annotations

import re

from symbellman.checker.reading.lexemes import Alternative, Lexeme, Read
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.syntax.tokens import RAISED, literal
from symbellman.syntax.tree import Call, Expr

_RAISED_PLAIN = str.maketrans(RAISED + "⁻−", "0123456789--")
_TIMES_TEN = re.compile(
    rf"(?: ?[×x*·⋅] ?| +[×·] +)10(?:\^ ?[({{]?(?P<ten>[-−+]?[0-9]+)(?(ten)[)}}]?)"
    rf"|(?P<raised_ten>⁻?[{RAISED}]+))"
)
NUMERALS = r"""
    (?P<run>[0-9]+(?:,[0-9]+){2,}(?:\.[0-9]+)?|[0-9]{1,3},[0-9]{3}\.[0-9]+)
    |(?P<number>(?P<digits>[0-9]+,[0-9]+(?!\.?[0-9])|[0-9]*\.[0-9]+|[0-9]+(?:\.(?=\ ?[*/)]))?)
        (?P<exponent>[eE][-+−]?[0-9]+(?!\.[0-9]))?(?P<percent>\ ?%)?(?P<cut>\.{3}|…)?)"""
"""Two alternatives for a verbose pattern."""


def read_number(match: re.Match[str], lexeme: Lexeme, words: Vocabulary) -> Read:
    """`match` is one of NUMERALS. Where it could be read in several ways, `lexeme` gets them."""
    digits, exponent, end = match["digits"].rstrip("."), match["exponent"] or "", match.end()
    shift = -2 if match["percent"] else 0
    ten = None if exponent or shift else _TIMES_TEN.match(match.string, end)
    if ten and ("(" in ten[0] or "{" in ten[0]) == ten[0].endswith((")", "}")):
        exponent = "e" + (ten["ten"] or ten["raised_ten"]).translate(_RAISED_PLAIN)
        end = ten.end()
    number: Expr = literal(digits.replace(",", ".") + exponent, shift)
    if match["cut"] and not digits.isdecimal():
        number = Call("cut", (number,))
    elif match["cut"]:
        end = match.start("cut")
    if "," in digits:
        whole, part = digits.split(",")
        apart: Alternative = (
            ("ATOM", literal(whole)),
            ("COMMA", ","),
            ("ATOM", literal(part + exponent, shift)),
        )
        lexeme.doubt, lexeme.options = "comma", ((("ATOM", number),), apart)
        if len(part) == 3 and len(whole) <= 3 and whole[0] != "0":
            lexeme.options += ((("ATOM", literal(whole + part + exponent, shift)),),)
    elif match["exponent"] and exponent[1] in "-+−" and (name := words.value_named(exponent[0])):
        sign = ("PLUS", "+") if exponent[1] == "+" else ("MINUS", "-")
        apart = (
            ("ATOM", literal(digits)),
            ("ATOM", name),
            sign,
            ("ATOM", literal(exponent[2:])),
        )
        lexeme.doubt, lexeme.options = "exponent", (apart, (("ATOM", number),))
    return "ATOM", number, end


def read_run(typed: str, end: int, lexeme: Lexeme) -> Read:
    """`1,2,3` is a list, and `1,000,000` may be a number."""
    entries = [literal(part) for part in typed.split(",")]
    listed = [token for entry in entries for token in (("COMMA", ","), ("ATOM", entry))]
    lexeme.doubt, lexeme.options = "thousands", (tuple(listed[1:]),)
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", typed):
        lexeme.options = ((("ATOM", literal(typed.replace(",", ""))),), *lexeme.options)
    return "ATOM", entries[0], end
