"""A student's formula or equation, read as `check` reads a line of working."""

from __future__ import annotations

from symbellman.checker.answers import ANSWER_LENGTH
from symbellman.checker.lexemes import Lexer
from symbellman.checker.passages import passages_of
from symbellman.checker.readings import readings_of
from symbellman.checker.statements import Statement
from symbellman.checker.vocabulary import Vocabulary
from symbellman.errors import InputError
from symbellman.model.mdp import MDP
from symbellman.syntax.tree import Expr

Sides = tuple[Expr | None, Expr]
"""The two ends of a chain of equalities. The first is None if only a right side was typed."""


def sides_of(text: str, mdp: MDP) -> list[Sides]:
    """Each way to read the text, the likeliest first. There is at least one."""
    ANSWER_LENGTH.check(len(text), "the answer")
    bare = "=" not in text and "≈" not in text
    line = "0 = " * bare + " ".join(text.split())
    passages = passages_of(line, Lexer(Vocabulary(mdp), line))
    if len(passages) != 1 or not isinstance(statement := passages[0], Statement):
        raise InputError("it is not one formula or equation")
    found: list[Sides] = []
    for terms, relations in readings_of(statement):
        if set(relations) - {"=", "≈"}:
            raise InputError("it is no equation")
        for term in terms:
            if term.fault:
                raise InputError(term.fault.reason)
        if terms[-1].expr is None:
            raise InputError("its right side is missing, or is a general formula")
        found.append((None if bare else terms[0].expr, terms[-1].expr))
    return found
