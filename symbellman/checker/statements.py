"""Lexemes into statements, which are chains of relations, and the prose between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from symbellman.checker.brackets import JOINS, OPERATIONS, merged, settled
from symbellman.checker.lexemes import Lexeme
from symbellman.checker.references import GENERAL, OWN, Ref
from symbellman.checker.spellings import BINDING, COUNTED, JOINING, SCALING
from symbellman.syntax.tree import Number

_STOPS = frozenset(("BREAK", "EDGE", "COMMA", "SEMICOLON", "WORD"))
_ROUGHLY = frozenset(("about", "approx", "approximately", "roughly", "around"))
_WORDS_IN_A_TERM = 5
_SIDE_BY_SIDE = 40


@dataclass
class Statement:
    terms: list[list[Lexeme]] = field(default_factory=lambda: [[]])
    relations: list[Lexeme] = field(default_factory=list)
    remark: Lexeme | None = None
    labelled: bool = False
    """The last remark stood inside brackets."""
    after: list[Lexeme] = field(default_factory=list)
    """What follows the last term, up to the end of the sentence."""

    @property
    def lexemes(self) -> list[Lexeme]:
        found = list(self.terms[0])
        for relation, term in zip(self.relations, self.terms[1:], strict=True):
            found += [relation, *term]
        return found

    def apart(self) -> tuple[Statement, Statement] | None:
        """`V(a) = 5.2 V(b) = 8` as two statements, if it could be so."""
        for index, term in enumerate(
            self.terms[1:-1] if len(self.terms) < _SIDE_BY_SIDE else (), 1
        ):
            parted = len(term) > 2 and term[-2].gap > 0 and term[-2].text in ("/", "|", "-", "–")
            value = term[: -1 - parted]
            signless = [part for part in value if part.kind != "MINUS"]
            plain = [part.kind for part in signless] in (["ATOM"], ["ATOM", "SLASH", "ATOM"])
            if plain and all(map(_is_number, signless[::2])) and _opens(last := term[-1]):
                return (
                    Statement([*self.terms[:index], value], self.relations[:index]),
                    replace(
                        self,
                        terms=[[last], *self.terms[index + 1 :]],
                        relations=self.relations[index:],
                    ),
                )
        return None


Prose = list[Lexeme]


def _is_number(lexeme: Lexeme) -> bool:
    return isinstance(lexeme.value, Number)


def _opens(lexeme: Lexeme) -> bool:
    return isinstance(lexeme.value, Ref) and lexeme.gap > 0


def _kind(lexemes: list[Lexeme], index: int) -> str:
    return lexemes[index].kind if 0 <= index < len(lexemes) else "BREAK"


def _divides(lexemes: list[Lexeme], index: int) -> bool:
    """Whether a colon is the division sign, as in `= 1.13 : 0.127 =` and `2 : 4 = 1 : 2`."""
    window = lexemes[max(index - 5, 0) : index + 6]
    signs = ["n" if _is_number(x) else x.text if x.text in (":", "=", "≈") else " " for x in window]
    place = min(index, 5)
    before, after = "".join(signs[:place]), "".join(signs[place + 1 :])
    if (before[-1:], after) == ("n", "n=n:n") or (before, after[:1]) == ("n:n=n", "n"):
        return True
    if not (before.endswith("=n") and after.startswith(("n=", "n≈"))):
        return False
    top, colon, bottom = lexemes[index - 1 : index + 2]
    return bool(colon.gap) == bool(bottom.gap) and not (top.text + bottom.text).isdecimal()


def _multiplies(lexemes: list[Lexeme], index: int) -> bool:
    """Whether a full stop is the product sign, as in `0.2.V(s1)`."""
    if not 0 < index < len(lexemes) - 1 or _kind(lexemes, index + 2) == "RELATION":
        return False
    before, stop, after = lexemes[index - 1 : index + 2]
    factor = after.kind == "OPEN" or (isinstance(after.value, Ref) and not after.soft)
    return _is_number(before) and factor and not stop.gap and not after.gap


def _softened(lexemes: list[Lexeme]) -> list[Lexeme]:
    """Names and numbers that are parts of a sentence become words."""
    for index, lexeme in enumerate(lexemes):
        before, after = _kind(lexemes, index - 1), _kind(lexemes, index + 1)
        if lexeme.text == ":" and _divides(lexemes, index):
            lexeme.kind, lexeme.value = "SLASH", "/"
        elif lexeme.text == "." and _multiplies(lexemes, index):
            lexeme.kind, lexeme.value = "TIMES", "*"
        if lexeme.kind != "ATOM":
            continue
        spaced = after in ("ATOM", "FUNCTION", "WORD") and lexemes[index + 1].gap > 0
        if lexeme.soft and before not in JOINS and before not in ("OPEN", "FUNCTION"):
            factor = before in ("ATOM", "CLOSE") and (
                not lexeme.gap or lexeme.text.lower() not in JOINING or not spaced
            )
            symbol = after == "ATOM" and before != "WORD" and lexeme.text in ("gamma", "a")
            if spaced and not factor and not symbol:
                lexeme.kind = "WORD"
        elif (
            before == "WORD" and lexeme.text.isdecimal() and after not in ("TIMES", "SLASH", "PLUS")
        ) and lexemes[index - 1].text.lower() in COUNTED:
            lexeme.kind = "WORD"
    return lexemes


def _without_edges(lexemes: list[Lexeme]) -> list[Lexeme]:
    """`$V(s)$ = 5` is one statement."""
    runs = [list(run) for _, run in groupby(lexemes, lambda lexeme: lexeme.kind == "EDGE")]
    found: list[Lexeme] = []
    for index, run in enumerate(runs):
        if run[0].kind != "EDGE":
            found += run
        elif found and index + 1 < len(runs):
            sides = {found[-1].kind, runs[index + 1][0].kind}
            if not sides & (JOINS - {"MINUS"}):
                found.append(run[0])
    return found


def _worded(found: list[Lexeme], words: list[Lexeme], following: list[Lexeme]) -> None:
    """Add a run of words. Where it stands in for a value, it becomes one that is not checked."""
    before = found[-1] if found else None
    after = following[0] if following else None
    first, last = words[0].text.lower(), words[-1].text.lower()
    led = before is not None and before.kind in JOINS
    valued = before is not None and before.kind in ("ATOM", "CLOSE")
    signed = after is not None and after.kind in ("MINUS", "PLUS") and after.gap > 0
    signed = signed and len(following) > 1 and not following[1].gap
    leads = after is not None and after.kind in JOINS and not signed
    if before and before.kind == "RELATION" and len(words) == 1 and first in _ROUGHLY:
        before.value = "≈"
    elif (led and leads and len(words) <= _WORDS_IN_A_TERM) or (
        valued and after and after.kind in OPERATIONS and leads and len(words) == 1
    ):
        found.append(merged(words, "ATOM"))
    else:
        if before and before.kind == "MINUS" and before.gap and words[0].gap and first != "…":
            before.kind = "BREAK"
        elif (
            (before and before.kind in OPERATIONS and before.text != "*")
            or (before and before.text == "*" and before.gap == words[0].gap)
            or (valued and (first in SCALING or (len(words) == 1 and first in BINDING and after)))
        ):
            found.append(merged(words[:1], "ATOM"))
        found += words
        if after and after.kind == "MINUS" and leads and last != "…" and after.gap:
            dash = len(following) > 1 and isinstance(following[1].value, Ref)
            after.kind = "BREAK" if dash else after.kind
            leads = not dash
        bound = last in BINDING and after is not None and _is_number(after)
        if leads or (bound and (last != "of" or len(words) == 1 or len(following) == 1)):
            found.append(merged(words[-2:], "ATOM"))
        elif bound and following[1].kind == "RELATION":
            found.append(merged(words[-1:], "ATOM"))


def _with_words(lexemes: list[Lexeme]) -> list[Lexeme]:
    found: list[Lexeme] = []
    index = 0
    for wordy, group in groupby(lexemes, lambda lexeme: lexeme.kind == "WORD"):
        run = list(group)
        index += len(run)
        if wordy:
            _worded(found, run, lexemes[index : index + 2])
        else:
            found += run
    return found


def _starts_anew(lexemes: list[Lexeme], index: int, current: Statement) -> bool:
    """Whether a wide gap parts two statements, as in `x = 1   y = 2`."""
    lexeme = lexemes[index]
    if lexeme.gap < 2 or not current.relations or not current.terms[-1]:
        return False
    if current.terms[-1][-1].kind not in ("ATOM", "CLOSE"):
        return False
    if lexeme.kind == "OPEN":
        numbered = _kind(lexemes, index + 2) == "CLOSE" and lexemes[index + 1].text.isalnum()
        return numbered and _kind(lexemes, index + 3) not in JOINS
    if lexeme.kind not in ("ATOM", "FUNCTION"):
        return False
    ahead = (part.kind for part in lexemes[index : index + 30])
    return next((kind for kind in ahead if kind == "RELATION" or kind in _STOPS), "") == "RELATION"


def _finished(statement: Statement) -> Statement | Prose:
    if not statement.relations:
        return statement.terms[0]
    first, last = statement.terms[0], statement.terms[-1]
    # Markdown's emphasis, and a bracket of prose that opened on an earlier line.
    if first and first[0].text == "*":
        del first[0]
    if len(last) > 1 and last[-1].text == "*" and not last[-1].gap:
        last.pop()
    return statement


def pieces_of(lexemes: list[Lexeme]) -> Iterator[Statement | Prose]:
    lexemes = _with_words(_softened(_without_edges(settled(lexemes))))
    current, depth, worded = Statement(), 0, False
    for index, lexeme in enumerate(lexemes):
        kind = lexeme.kind
        if kind == "REMARK" and current.terms[-1]:
            # After a label on each option of a maximum, the last one names no winner.
            current.remark = None if depth or current.labelled else lexeme
            current.labelled = bool(depth)
            continue
        stray = kind == "CLOSE" and not depth and worded
        stops = kind in _STOPS and (not depth or kind not in ("COMMA", "SEMICOLON"))
        if (
            stops
            or stray
            or kind == "REMARK"
            or (not depth and _starts_anew(lexemes, index, current))
        ):
            if current.relations or current.terms[0]:
                current.after = lexemes[index : index + 12]
                yield _finished(current)
            current, depth, worded = Statement(), 0, worded or kind == "WORD"
            if stops or stray or kind == "REMARK":
                yield [lexeme]
                continue
        if kind == "RELATION":
            current.labelled = False
            current.relations.append(lexeme)
            current.terms.append([])
            depth = 0
        else:
            depth = max(depth + (kind == "OPEN") - (kind == "CLOSE"), 0)
            current.terms[-1].append(lexeme)
    if current.relations or current.terms[0]:
        yield _finished(current)


def is_general(term: list[Lexeme]) -> bool:
    return any(lexeme.value is GENERAL or lexeme.kind == "BAR" for lexeme in term)


def names_the_model(lexemes: list[Lexeme]) -> bool:
    return any(
        isinstance(ref := lexeme.value, Ref)
        and ref.letter != OWN
        and ref.names
        and not ref.is_general
        for lexeme in lexemes
    )
