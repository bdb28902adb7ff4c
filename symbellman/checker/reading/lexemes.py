"""The pieces of a row: the grammar's own tokens, with the model's names resolved, and prose."""

from __future__ import annotations

from dataclasses import dataclass

from symbellman.syntax.tree import Expr, Number

OPERATIONS = frozenset(("PLUS", "MINUS", "TIMES", "SLASH", "CARET"))
JOINS = OPERATIONS | {"RELATION"}
"""What needs a value on both sides."""

Alternative = tuple[tuple[str, Expr | str], ...]
"""The kinds and values of the tokens that a lexeme may stand for."""
Read = tuple[str, Expr | str, int]
"""The kind and the value of a lexeme, and where it ends."""


@dataclass(slots=True)
class Lexeme:
    kind: str
    """A terminal of the grammar, or WORD, BREAK, EDGE, BAR, REMARK, or BAD with the reason."""
    value: Expr | str
    start: int
    end: int
    gap: int
    """How many spaces stand before it."""
    text: str
    soft: bool = False
    """A name that is also a word, as a state called `in` is."""
    doubt: str = ""
    """The kind of ambiguity that `options` holds. Doubts of one kind are settled together."""
    options: tuple[Alternative, ...] = ()


def without_edges(lexemes: list[Lexeme]) -> list[Lexeme]:
    return [lexeme for lexeme in lexemes if lexeme.kind != "EDGE"]


def text_of(lexemes: list[Lexeme]) -> str:
    parts = (" " * (x.gap > 0) + x.text * (x.kind != "EDGE") for x in lexemes)
    return " ".join("".join(parts).split())


def depth_change(lexeme: Lexeme) -> int:
    return (lexeme.kind == "OPEN") - (lexeme.kind == "CLOSE")


def is_number(lexeme: Lexeme) -> bool:
    return isinstance(lexeme.value, Number)


def kind_at(lexemes: list[Lexeme], index: int) -> str:
    return lexemes[index].kind if 0 <= index < len(lexemes) else "BREAK"
