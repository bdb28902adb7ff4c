"""Text into the tokens of the grammar."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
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

_GREEK = "".join(greek.NAMES)
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_VULGAR = "¼-¾⅐-⅞"
_LETTER = rf"[^\W\d_{_GREEK}{_RAISED}{_VULGAR}]"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\\[,;:!\ ]|\\(?:left|right)(?![a-z]))
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)(?P<percent>\s*\\?%)?
    |(?P<raised>⁻?[{_RAISED}]+)
    |(?P<vulgar>[{_VULGAR}])
    |(?P<word>(?:[{_GREEK}]|\\?{_LETTER}+)(?:[0-9₀-₉]{_LETTER}*|_\{{\w+\}}|_[^\W_{_RAISED}]+)*)
    |(?P<sign>\*\*|[<>=!]=|\\[{{}}]|.)""",
    re.VERBOSE,
)


def literal(text: str, shift: int = 0) -> Number:
    """The number written as `text`, times 10^shift. Short ones lose their exponent."""
    mantissa, _, exponent = text.lower().replace("−", "-").partition("e")
    size = len(mantissa) + abs(float(exponent or 0))
    limits.EXPRESSION_DIGITS.check(size, f"the number {excerpt(text)}")
    value = Decimal(f"{mantissa}e{int(float(exponent or 0)) + shift}")
    plain = not exponent or -7 < value.adjusted() < 10
    return Number(f"{value:f}" if plain else f"{value:e}".replace("+", ""))


def canonical_name(word: str) -> str:
    """`γ`, `\\gamma` and `gamma` are one name, and so are `p_{1}` and `p_1`."""
    word = unicodedata.normalize("NFKC", word).removeprefix("\\var").removeprefix("\\")
    return "".join(greek.NAMES.get(c, c) for c in word if c not in "{}")


def tokens_at(text: str, position: int) -> tuple[list[Token], int]:
    """The tokens of the one lexeme that starts at `position`, and where it ends."""
    match = _TOKEN.match(text, position)
    assert match is not None
    lexeme, end = match[0], match.end()

    def token(kind: str, value: Expr | str) -> Token:
        return Token(kind, value, position, end)

    if match["space"]:
        return [], end
    if lexeme in OPERATORS:
        return [token(*OPERATORS[lexeme])], end
    if match["number"]:
        return [token("ATOM", literal(match["number"], -2 if match["percent"] else 0))], end
    if match["raised"]:
        sign = [token("MINUS", "-")] if lexeme[0] == "⁻" else []
        digits = unicodedata.normalize("NFKC", lexeme.lstrip("⁻"))
        return [token("CARET", "^"), *sign, token("ATOM", literal(digits))], end
    if match["vulgar"]:
        top, bottom = unicodedata.normalize("NFKC", lexeme).split("⁄")
        return [token("ATOM", Number(top) / Number(bottom))], end
    if match["word"]:
        name = canonical_name(lexeme)
        if name in FUNCTIONS:
            return [token("FUNCTION", FUNCTIONS[name])], end
        if lexeme[0] != "\\" or name.split("_")[0].rstrip("0123456789") in greek.LETTERS:
            return [token("ATOM", Name(name))], end
    raise ParseError(f"'{excerpt(lexeme)}' has no meaning here", position + 1)


def tokenize(text: str) -> Iterator[Token]:
    limits.EXPRESSION_LENGTH.check(len(text), "the expression")
    position = 0
    while position < len(text):
        found, position = tokens_at(text, position)
        yield from found
