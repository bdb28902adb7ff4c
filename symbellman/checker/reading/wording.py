"""Telling the words of a sentence from the mathematics among them."""

from __future__ import annotations

from itertools import groupby

from symbellman.checker.reading.brackets import merged, settled
from symbellman.checker.reading.lexemes import JOINS, OPERATIONS, Lexeme, is_number, kind_at
from symbellman.checker.reading.spellings import BINDING, COUNTED, JOINING, ROUGHLY, SCALING
from symbellman.checker.references import Ref
from symbellman.syntax.tree import Call, Number, Product

_WORDS_IN_A_TERM = 5
_PLUS_OR_MINUS = ("±", "+/-", "+/−", "+-")


def _divides(lexemes: list[Lexeme], index: int) -> bool:
    """Whether a colon is the division sign, as in `= 1.13 : 0.127 =` and `2 : 4 = 1 : 2`."""
    window = lexemes[max(index - 5, 0) : index + 6]
    signs = ["n" if is_number(x) else x.text if x.text in (":", "=", "≈") else " " for x in window]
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
    if not 0 < index < len(lexemes) - 1 or kind_at(lexemes, index + 2) == "RELATION":
        return False
    before, stop, after = lexemes[index - 1 : index + 2]
    factor = after.kind == "OPEN" or (isinstance(after.value, Ref) and not after.soft)
    return is_number(before) and factor and not stop.gap and not after.gap


def _softened(lexemes: list[Lexeme]) -> list[Lexeme]:
    """Names and numbers that are parts of a sentence become words."""
    for index, lexeme in enumerate(lexemes):
        before, after = kind_at(lexemes, index - 1), kind_at(lexemes, index + 1)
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


def _across_edges(lexemes: list[Lexeme]) -> list[Lexeme]:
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
    if before and before.kind == "RELATION" and len(words) == 1 and first in ROUGHLY:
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
        bound = last in BINDING and after is not None and is_number(after)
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


def _with_tolerances(lexemes: list[Lexeme]) -> list[Lexeme]:
    """A result such as `5.21 ± 0.01` becomes one value. Any other ± stays general."""
    signs = [i for i, lexeme in enumerate(lexemes) if lexeme.text in _PLUS_OR_MINUS]
    for index in reversed(signs):
        opens = kind_at(lexemes, index - 2 - (kind_at(lexemes, index - 2) == "MINUS")) == "RELATION"
        closes = kind_at(lexemes, index + 2) not in (*OPERATIONS, "ATOM", "FUNCTION", "FRACTION")
        parts = lexemes[index - 1 : index + 2]
        if not (opens and closes and len(parts) == 3):
            continue
        if isinstance(value := parts[0].value, Number) and isinstance(by := parts[2].value, Number):
            margin = Product((value, by)) if "%" in parts[2].text else by
            lexemes[index - 1 : index + 2] = [
                merged(parts, "ATOM", Call("within", (value, margin)))
            ]
    return lexemes


def with_prose_settled(lexemes: list[Lexeme]) -> list[Lexeme]:
    """The same row, in which each WORD and BREAK that is left ends a statement."""
    return _with_words(_softened(_with_tolerances(_across_edges(settled(lexemes)))))
