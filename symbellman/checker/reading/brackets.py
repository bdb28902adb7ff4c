"""Telling the brackets and bars of mathematics from those of prose."""

from __future__ import annotations

from dataclasses import dataclass, replace

from symbellman.checker.reading.lexemes import JOINS, OPERATIONS, Lexeme
from symbellman.checker.references import GENERAL, Ref
from symbellman.syntax.tree import Expr, Number

_ENDS = ("ATOM", "CLOSE")
_FENCES = {"|": "abs", "‖": "norm", "⌈": "ceil", "⌊": "floor"}


def merged(parts: list[Lexeme], kind: str, value: Expr | str = GENERAL) -> Lexeme:
    text = "".join(
        " " * bool(part.gap) + part.text * (part.kind != "EDGE") for part in parts[:400]
    ).strip()
    return Lexeme(kind, value, parts[0].start, parts[-1].end, parts[0].gap, text)


def fenced(lexemes: list[Lexeme]) -> list[Lexeme]:
    """`|x|` and `‖x‖` become calls. A bar that pairs with none, as in `E[G | s]`, stays a BAR."""
    found: list[Lexeme] = []
    opened: list[tuple[int, str]] = []
    for lexeme in lexemes:
        after_value = bool(found) and found[-1].kind in _ENDS
        if lexeme.kind == "RELATION":
            opened.clear()
        if lexeme.kind != "BAR":
            found.append(lexeme)
        elif (
            after_value
            and opened
            and opened[-1][1] == {"⌉": "⌈", "⌋": "⌊"}.get(str(lexeme.value), lexeme.value)
        ):
            index, sign = opened.pop()
            call = (("FUNCTION", _FENCES[sign]), ("OPEN", "("))
            found[index] = replace(found[index], kind="OPEN", value="|", options=(call,))
            found.append(replace(lexeme, kind="CLOSE", value=")"))
        else:
            opened += [(len(found), str(lexeme.value))] if lexeme.value in _FENCES else []
            found.append(lexeme)
    return found


@dataclass(slots=True)
class _Open:
    index: int
    relation: bool = False
    words: bool = False
    operation: bool = False
    figures: bool = False
    general: bool = False

    def note(self, lexeme: Lexeme) -> None:
        self.relation |= lexeme.kind == "RELATION"
        self.words |= lexeme.kind == "WORD"
        self.operation |= lexeme.kind in OPERATIONS
        self.figures |= lexeme.kind == "BAD" or (lexeme.kind == "ATOM" and not lexeme.soft)
        self.general |= lexeme.kind == "BAR" or lexeme.value is GENERAL


def _close(found: list[Lexeme], inside: _Open) -> None:
    """Settle what the bracket is that ends `found`."""
    index = inside.index
    opening, before = found[index], found[index - 1] if index else None
    led = before is not None and (before.kind in JOINS or before.kind in ("FUNCTION", "FRACTION"))
    tight = before is not None and before.kind in _ENDS and not opening.gap
    first, second = (found[index + 1 : index + 3] * 2)[:2]
    wordy = first.kind == "WORD" and first.value != "…" and second.kind not in OPERATIONS
    keyed = isinstance(first.value, Ref) and second.text == ":"
    lone = len(found) == index + 3 and isinstance(first.value, Ref) and first.soft
    if lone and opening.options:
        first.soft = False  # Between bars it is a value.
    elif lone and before is not None and before.kind in _ENDS and not tight and not before.soft:
        # In `0.9 (s2)` the state is a factor, and in `5.2 (s2)` it says where the step leads.
        first.soft = False
        for part in found[index:]:
            ways = (((part.kind, part.value),), ())
            whole = index > 1 and found[index - 2].kind == "RELATION"
            part.doubt, part.options = "aside", ways[::-1] if whole else ways
    elif keyed:
        found[index:] = [merged(found[index:], "ATOM")]
    elif inside.relation:
        named = tight and before is not None and not isinstance(before.value, Number)
        if (inside.general and (tight or led)) or named or (led and before.kind == "FUNCTION"):  # type: ignore[union-attr]
            found[index:] = [merged(found[index:], "ATOM")]
        elif wordy or not (tight or led):
            opening.kind = found[-1].kind = "BREAK"
    elif not led and (
        (inside.words and (wordy or not inside.operation))
        or (not tight and not inside.figures and not inside.operation)
    ):
        found[index:] = [merged(found[index:], "REMARK", "")]
    elif inside.words and not any(part.text == ":" for part in found[index:]):
        found[index:] = [merged(found[index:], "ATOM")]
    elif inside.words:
        # Labels, as in max{careful: 5.2, fast: 5.7}.
        found[index:] = [p for p in found[index:] if p.kind != "WORD" and p.text != ":"]


def settled(lexemes: list[Lexeme]) -> list[Lexeme]:
    """Remarks become one REMARK, and brackets round whole claims become BREAKs."""
    found: list[Lexeme] = []
    opened: list[_Open] = []
    for lexeme in fenced(lexemes):
        if opened and lexeme.kind != "CLOSE":
            opened[-1].note(lexeme)
        found.append(lexeme)
        if lexeme.kind == "OPEN":
            opened.append(_Open(len(found) - 1))
        elif lexeme.kind == "CLOSE" and opened:
            _close(found, inner := opened.pop())
            if opened:
                opened[-1].figures |= inner.figures or inner.operation or inner.relation
    for left in opened:
        # A bracket of prose may close on a later line.
        index = left.index
        after_prose = index > 0 and found[index - 1].kind in ("WORD", "EDGE") and left.relation
        if after_prose or any(part.kind == "WORD" for part in found[index + 1 : index + 2]):
            found[index].kind = "BREAK"
    return found
