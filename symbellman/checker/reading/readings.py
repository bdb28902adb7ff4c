"""The ways in which a statement can be read, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice, pairwise, product
from typing import NamedTuple

from symbellman.checker.reading.doubts import mark_doubts
from symbellman.checker.reading.lexemes import Lexeme
from symbellman.checker.reading.statements import Statement, is_general
from symbellman.checker.references import GENERAL, OWN, Ref, refs_in
from symbellman.errors import InputError
from symbellman.limits import Limit
from symbellman.syntax.grammar import parse_tokens
from symbellman.syntax.tokens import ParseError, Token
from symbellman.syntax.tree import BigOperator, Call, Expr, Matrix, Number, Quantity, rewrite, walk

TERM_SIZE = Limit("WORK_TERM", 20_000, "symbols")

_MOST_READINGS = 12


class Fault(NamedTuple):
    reason: str
    place: int


class Term(NamedTuple):
    """One side of a relation. With no tree and no fault, it is general and is not checked."""

    expr: Expr | None
    start: int
    end: int
    fault: Fault | None = None
    entries: tuple[tuple[int, int], ...] = ()
    """Where the parts between its commas start and end."""


class Reading(NamedTuple):
    terms: tuple[Term, ...]
    relations: tuple[str, ...]

    @property
    def exprs(self) -> list[Expr]:
        return [term.expr for term in self.terms if term.expr is not None]

    @property
    def refs(self) -> list[Ref]:
        return refs_in(*self.exprs)

    @property
    def span(self) -> tuple[int, int]:
        return self.terms[0].start, self.terms[-1].end


def _tokens(term: list[Lexeme], picks: dict[str, int]) -> list[Token]:
    tokens = []
    for lexeme in term:
        if not lexeme.options:
            tokens.append(Token(lexeme.kind, lexeme.value, lexeme.start, lexeme.end))
            continue
        option = lexeme.options[min(picks.get(lexeme.doubt, 0), len(lexeme.options) - 1)]
        tokens += [Token(kind, value, lexeme.start, lexeme.end) for kind, value in option]
    return tokens


def _spaced_entries(tokens: list[Token], term: list[Lexeme]) -> list[Token]:
    """`[0.7 0.3; 1 0]`: inside square brackets that hold only numbers, a space parts entries."""
    gaps = {lexeme.start: lexeme.gap for lexeme in term}
    found: list[Token] = []
    listing = False
    for index, token in enumerate(tokens):
        if token.kind == "OPEN":
            ahead = tokens[index + 1 : index + 400]
            inside = ahead[: next((i for i, t in enumerate(ahead) if t.kind == "CLOSE"), 0)]
            numbers = [isinstance(t.value, Number) for t in inside]
            listing = token.value == "[" and (
                any(a and b for a, b in pairwise(numbers))
                and all(
                    n or t.kind in ("MINUS", "SEMICOLON", "SLASH")
                    for n, t in zip(numbers, inside, strict=True)
                )
            )
        elif token.kind == "CLOSE":
            listing = False
        elif (
            listing
            and found[-1].kind == "ATOM"
            and gaps[token.start]
            and token.kind in ("ATOM", "MINUS")
        ):
            found.append(Token("COMMA", ",", token.start, token.start))
        found.append(token)
    return found


def _entries(tokens: list[Token]) -> tuple[tuple[int, int], ...]:
    if tokens[0].kind != "OPEN":
        return ()
    parts = groupby(tokens, lambda token: token.kind in ("COMMA", "SEMICOLON"))
    runs = ([t for t in run if t.value not in ("[", "]")] for comma, run in parts if not comma)
    return tuple((run[0].start, run[-1].end) for run in runs if run)


def _with_counters(expr: Expr) -> Expr | None:
    """The k of `Σ_{k=0}^∞ γ^k` is not a name of the writer's. None if one such as R_k hides it."""

    def rule(node: Expr) -> Expr | None:
        if not (isinstance(node, BigOperator) and isinstance(typed := node.indices[0], Ref)):
            return None
        refs, counter = refs_in(node.body), Quantity(typed.names[0])
        if typed not in refs or not all(r.letter == OWN and r.names[0].isalpha() for r in refs):
            return GENERAL
        body = rewrite(node.body, lambda part: counter if part == typed else rule(part))
        return replace(node, indices=(counter,), body=body)

    found = rewrite(expr, rule)
    sums = (node for node in walk(expr) if isinstance(node, BigOperator))
    strays = {GENERAL, *(node.indices[0] for node in sums if isinstance(node.indices[0], Ref))}
    return None if any(node in strays for node in walk(found)) else found


def read_term(term: list[Lexeme], picks: dict[str, int], place: int) -> Term:
    if not term:
        return Term(None, place, place)
    start, end = term[0].start, term[-1].end
    if is_general(term):
        return Term(None, start, end)
    if bad := next((lexeme for lexeme in term if lexeme.kind == "BAD"), None):
        return Term(None, start, end, Fault(str(bad.value), bad.start))
    try:
        TERM_SIZE.check(len(term), "this expression")
        if not (tokens := _tokens(term, picks)):
            return Term(None, start, end)
        if any(token.value == "[" for token in tokens):
            tokens = _spaced_entries(tokens, term)
        expr: Expr | None = parse_tokens(tokens)
        if expr and any(isinstance(token.value, BigOperator) for token in tokens):
            expr = _with_counters(expr)
        return Term(expr, start, end, None, _entries(tokens))
    except ParseError as error:
        return Term(None, start, end, Fault(error.reason, min(error.column - 1, end - 1)))
    except InputError as error:
        return Term(None, start, end, Fault(str(error), start))


def _is_odd(term: Term) -> bool:
    """A maximum of one number shows that a comma was misread."""
    return term.expr is not None and any(
        isinstance(node, Call)
        and node.function in ("max", "min")
        and len(node.args) == 1
        and not isinstance(node.args[0], Ref | Matrix | Call)
        for node in walk(term.expr)
    )


def readings_of(statement: Statement) -> Iterator[Reading]:
    """Those that parse. If none does, the first, with its faults."""
    has_points = any(
        isinstance(lexeme.value, Number) and "." in lexeme.text for lexeme in statement.lexemes
    )
    sizes: dict[str, int] = {}
    for term in statement.terms:
        mark_doubts(term, has_points, term is statement.terms[-1])
        for lexeme in term:
            if lexeme.doubt:
                sizes[lexeme.doubt] = max(sizes.get(lexeme.doubt, 1), len(lexeme.options))
    places = [relation.start for relation in (statement.relations[0], *statement.relations)]
    relations = tuple(str(relation.value) for relation in statement.relations)
    seen: list[tuple[Term, ...]] = []
    spare: list[tuple[Term, ...]] = []
    for choice in islice(product(*map(range, sizes.values())), _MOST_READINGS):
        picks = dict(zip(sizes, choice, strict=True))
        terms = tuple(read_term(t, picks, p) for t, p in zip(statement.terms, places, strict=True))
        if any(term.fault for term in terms):
            spare.append(terms)
        elif "comma" in sizes and any(map(_is_odd, terms)):
            spare.insert(0, terms)
        elif terms not in seen:
            seen.append(terms)
            yield Reading(terms, relations)
    if not seen:
        yield Reading(spare[0], relations)
