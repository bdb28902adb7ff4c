"""Text into the tokens of the grammar."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from symbellman import limits
from symbellman.errors import InputError, excerpt
from symbellman.syntax import greek
from symbellman.syntax.tree import Expr, Name, Number


class ParseError(InputError):
    """Text that is not mathematics. `column` counts from 1."""

    def __init__(self, reason: str, column: int) -> None:
        super().__init__(f"{reason} at column {column}")
        self.reason, self.column = reason, column


class Token(NamedTuple):
    """`kind` is a terminal of the grammar. An ATOM's value is a finished tree."""

    kind: str
    value: Expr | str
    start: int
    end: int


FUNCTIONS = {name: name for name in ("sqrt", "exp", "log", "max", "min", "abs")} | {"ln": "log"}

_SPELLINGS = {
    "PLUS": {"+": "+"},
    "MINUS": {"-": "- − – — ‐ ‑"},
    "TIMES": {"*": r"* × · ⋅ ∗ ∙ \times \cdot"},
    "SLASH": {"/": r"/ ÷ ⁄ ∕ \div"},
    "CARET": {"^": "^ **"},
    "COMMA": {",": ","},
    "OPEN": {"(": "(", "[": "[", "{": r"{ \{"},
    "CLOSE": {")": ")", "]": "]", "}": r"} \}"},
    "FRACTION": {"frac": r"\frac \tfrac \dfrac"},
    "FUNCTION": {"sqrt": "√"},
    "RELATION": {
        "=": "= ==",
        "≈": r"≈ ≃ \approx",
        "<": "<",
        ">": ">",
        "≤": r"≤ ⩽ <= \le \leq",
        "≥": r"≥ ⩾ >= \ge \geq",
        "≠": r"≠ != \ne \neq",
    },
}
OPERATORS = {
    spelling: (kind, value)
    for kind, values in _SPELLINGS.items()
    for value, spellings in values.items()
    for spelling in spellings.split()
}

SHORT_DECIMAL = re.compile(r"(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
"""Digits that a `Number` holds just as they are written."""

GREEK = "".join(greek.NAMES)
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_VULGAR = "¼-¾⅐-⅞"
_LETTER = rf"[^\W\d_{GREEK}{RAISED}{_VULGAR}]"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\\[,;:!\ ]|\\(?:left|right)(?![a-z]))
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)(?P<percent>\s*\\?%)?
    |(?P<raised>⁻?[{RAISED}]+)
    |(?P<vulgar>[{_VULGAR}])
    |(?P<word>(?:[{GREEK}]|\\?{_LETTER}+)(?:[0-9₀-₉]{_LETTER}*|_\{{\w+\}}|_[^\W_{RAISED}]+)*)
    |(?P<sign>\*\*|[<>=!]=|\\[{{}}]|.)""",
    re.VERBOSE,
)


def literal(text: str, shift: int = 0) -> Number:
    """The number written as `text`, times 10^shift. Short ones lose their exponent."""
    if not shift and SHORT_DECIMAL.fullmatch(text):
        return Number(text)
    mantissa, _, exponent = text.lower().replace("−", "-").partition("e")
    size = len(mantissa) + abs(float(exponent or 0))
    limits.EXPRESSION_DIGITS.check(size, f"the number {excerpt(text)}")
    value = Decimal(f"{mantissa}e{int(float(exponent or 0)) + shift}")
    plain = not exponent or -7 < value.adjusted() < 10
    return Number(f"{value:f}" if plain else f"{value:e}".replace("+", ""))


def canonical_name(word: str) -> str:
    """`γ`, `\\gamma` and `gamma` are one name, and so are `p_{1}` and `p_1`."""
    if word.isascii() and word.isalnum():
        return word
    word = unicodedata.normalize("NFKC", word).removeprefix("\\var").removeprefix("\\")
    return "".join(greek.NAMES.get(c, c) for c in word if c not in "{}")


def tokens_at(text: str, position: int) -> tuple[list[Token], int]:
    """The tokens of the one lexeme that starts at `position`, and where it ends."""
    match = _TOKEN.match(text, position)
    assert match is not None
    end = match.end()
    if (meaning := _meaning(match[0])) is None:
        raise ParseError(f"'{excerpt(match[0])}' has no meaning here", position + 1)
    return [Token(kind, value, position, end) for kind, value in meaning], end


@lru_cache(maxsize=4096)
def _meaning(lexeme: str) -> list[tuple[str, Expr | str]] | None:
    """The kind and the value of each token of a lexeme."""
    match = _TOKEN.match(lexeme)
    assert match is not None
    if match["space"]:
        return []
    if lexeme in OPERATORS:
        return [OPERATORS[lexeme]]
    if match["number"]:
        return [("ATOM", literal(match["number"], -2 if match["percent"] else 0))]
    if match["raised"]:
        sign = [("MINUS", "-")] if lexeme[0] == "⁻" else []
        digits = unicodedata.normalize("NFKC", lexeme.lstrip("⁻"))
        return [("CARET", "^"), *sign, ("ATOM", literal(digits))]
    if match["vulgar"]:
        top, bottom = unicodedata.normalize("NFKC", lexeme).split("⁄")
        return [("ATOM", Number(top) / Number(bottom))]
    if match["word"]:
        name = canonical_name(lexeme)
        if name in FUNCTIONS:
            return [("FUNCTION", FUNCTIONS[name])]
        if lexeme[0] != "\\" or name.split("_")[0].rstrip("0123456789") in greek.LETTERS:
            return [("ATOM", Name(name))]
    return None


def tokenize(text: str) -> Iterator[Token]:
    limits.EXPRESSION_LENGTH.check(len(text), "the expression")
    position = 0
    while position < len(text):
        found, position = tokens_at(text, position)
        yield from found
