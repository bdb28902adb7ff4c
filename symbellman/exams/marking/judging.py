"""One student's answers against one variant's keys."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from symbellman.checker.answers import Answer, read_answer
from symbellman.checker.mistakes import truncated
from symbellman.errors import InputError, excerpt
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import Exact, Rational, parameters_of, substituted
from symbellman.exact.numbers import absolute, largest, rounded, sign
from symbellman.exams.manifest.stored import Json
from symbellman.exams.marking import typed_equations
from symbellman.exams.tasks.blanks import Form
from symbellman.model.layout import DIRECTIONS, directions_of
from symbellman.model.mdp import MDP
from symbellman.syntax.grammar import parse

CORRECT, FOLLOWS, WRONG, BLANK = "correct", "follows", "wrong", "blank"
CLOSE, UNREADABLE = "close", "unreadable"
_POINTS = (Rational(3, 10), Rational(11, 20), Rational(7, 10))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
"""As East Asian keyboards type digits and signs. NFKC would also turn γ² into γ2."""
_DRAWN = {
    arrow: DIRECTIONS[name]
    for arrows, name in (("↑^", "up"), ("↓v", "down"), ("←<", "left"), ("→>", "right"))
    for arrow in arrows
}
"""Students answer a grid in arrows."""
_LETTER_AND_NUMBER = re.compile(r"\(?([A-Ha-h])[).:]\s+(\S+)")
_THOUSANDS = re.compile(r"[-−]?[0-9]{1,3},[0-9]{3}")


class Verdict(NamedTuple):
    name: str
    mistakes: tuple[str, ...] = ()
    note: str = ""


@lru_cache(maxsize=1 << 16)
def exact(text: str) -> Exact:
    return value_of(parse(text))


def _at_most(gap: Exact, bound: Exact) -> bool:
    return sign(absolute(gap) - bound) <= 0


class Judged:
    """`cells` holds what the student wrote, by column. `number` tidies a spreadsheet's numeral."""

    def __init__(
        self,
        columns: Mapping[str, Json],
        keys: Mapping[str, Json],
        cells: Mapping[str, str],
        model: Callable[[int], MDP],
        number: Callable[[str], str],
        tolerance: Exact,
    ) -> None:
        self.columns, self.keys, self.cells = columns, keys, cells
        self.model, self.number, self.tolerance = model, number, tolerance
        self.read: dict[str, Any] = {}
        """What each answer that could be read stands for."""
        self.verdicts = {column: self._judge(column) for column in keys if column in cells}

    def _judge(self, column: str) -> Verdict:
        if not (text := self.cells[column].translate(_FULL_WIDTH)):
            return Verdict(BLANK)
        key, form = self.keys[column], self.columns[column]["form"]
        try:
            if "choices" in key:
                return self._choice(column, text)
            if form == Form.PICK:
                return self._pick(column, text)
            if form == Form.EQUATION:
                return self._equation(column, text)
            return (self._formula if form == Form.FORMULA else self._number)(column, text)
        except (InputError, ZeroDivisionError) as error:
            return Verdict(UNREADABLE, note=str(error).rstrip("."))

    def _typed_number(self, text: str) -> Answer:
        answer = read_answer(self.number(text))
        if names := parameters_of(answer.value):
            raise InputError(f"a number was asked for, and '{excerpt(names[0])}' is none")
        return answer

    def _agrees(self, column: str, given: Exact, right: Exact) -> bool:
        """To the places that were asked for, or within the marker's tolerance."""
        places = self.columns[column]["places"]
        if self.columns[column]["form"] == Form.WHOLE:
            return bool(given == right)
        near = _at_most(given - right, largest([Rational(10) ** -places / 2, self.tolerance]))
        return near or rounded(given, places) == rounded(right, places)

    def _number(self, column: str, text: str) -> Verdict:
        key, places, answer = (
            self.keys[column],
            self.columns[column]["places"],
            self._typed_number(text),
        )
        given, right = answer.value, exact(key["value"])
        self.read[column] = given
        if self._agrees(column, given, right):
            return Verdict(CORRECT)
        if self.columns[column]["form"] == Form.NUMBER:
            if given == truncated(right, places):
                return Verdict(CLOSE, ("truncated",))
            if places and _at_most(given - rounded(right, places), Rational(10) ** -places):
                return Verdict(CLOSE, note="it is one off in the last place")
            # A spreadsheet saves 2.0 as 2.
            if (answer.places and answer.covers(right)) or (places and given == rounded(right, 1)):
                return Verdict(CLOSE, note="it is right to fewer places than were asked for")
        elif sign(right - given) > 0 and sign(given + 1 - right) > 0:
            return Verdict(CLOSE, note="it is right if rounded up")
        if _THOUSANDS.fullmatch(text) and self._agrees(column, given * 1000, right):
            return Verdict(CLOSE, note="it is right if its comma parts thousands")
        known = key["mistakes"].items()
        return Verdict(WRONG, tuple(m for m, v in known if self._agrees(column, given, exact(v))))

    def _formula(self, column: str, text: str) -> Verdict:
        key, mdp = self.keys[column], self.model(self.columns[column]["question"])
        right, symbols = exact(key["value"]), key["symbols"]
        numbers = {name: exact(key["given"].get(name, name)) for name in (*key["given"], *symbols)}
        given, *others = typed_equations.formulas(text, mdp, numbers, exact(key["discount"]))
        self.read[column] = right if right in others else given
        if right in (given, *others):
            return Verdict(CORRECT)
        if mistakes := tuple(m for m, value in key["mistakes"].items() if exact(value) == given):
            return Verdict(WRONG, mistakes)
        if all(_nearly(given, right, dict.fromkeys(symbols, point)) for point in _POINTS):
            return Verdict(CLOSE, note="it differs only as rounded coefficients would")
        return Verdict(WRONG)

    def _equation(self, column: str, text: str) -> Verdict:
        key, mdp = self.keys[column], self.model(self.columns[column]["question"])
        numbers = {name: exact(value) for name, value in key["given"].items()}
        readings = typed_equations.equations(
            text, key["state"], mdp, numbers, exact(key["discount"])
        )
        right = [
            each for each in readings if each.says(key["state"], mdp, map(exact, key["value"]))
        ]
        self.read[column] = given = (right or readings)[0]
        if right:
            return Verdict(CORRECT)
        known = key["mistakes"].items()
        if found := tuple(m for m, v in known if given.says(key["state"], mdp, map(exact, v))):
            return Verdict(WRONG, found)
        if given.nearly_holds(mdp, {state: exact(v) for state, v in key["solution"].items()}):
            return Verdict(
                CLOSE, note="it is not the Bellman equation, but the right values fit it"
            )
        return Verdict(WRONG)

    def _pick(self, column: str, text: str) -> Verdict:
        options = self.columns[column]["options"]
        folded = {option.casefold(): option for option in options}
        drawn = [o for o, step in directions_of(options).items() if step == _DRAWN.get(text)]
        if text not in options and len(drawn) == 1:
            text = drawn[0]
        bare = re.sub(r"(?i)^line\s*|\.0*$", "", re.split("[=∈]", text)[-1].strip(" {}\"'“”"))
        named = [text] if text in options else re.split(r"\s*[,;/]\s*|\s+(?:or|and)\s+", bare)
        for name in named:
            if name not in options and (
                name.casefold() not in folded or len(folded) < len(options)
            ):
                raise InputError(f"'{excerpt(name)}' is none of {', '.join(options)}")
        self.read[column] = {name if name in options else folded[name.casefold()] for name in named}
        return Verdict(CORRECT if self.read[column] <= set(self.keys[column]["value"]) else WRONG)

    def _choice(self, column: str, text: str) -> Verdict:
        choices, numeric = (
            self.keys[column]["choices"],
            self.columns[column]["form"] in (Form.NUMBER, Form.WHOLE),
        )
        letter = text.strip("().: ").upper()
        if numeric and (both := _LETTER_AND_NUMBER.fullmatch(text)):
            letter, given = both[1].upper(), self._typed_number(both[2]).value
            if letter in choices and not self._agrees(column, given, exact(choices[letter][0])):
                raise InputError(f"option {letter} is not {excerpt(both[2])}")
        elif letter not in choices and numeric and not letter.isalpha():
            given = self._typed_number(text).value
            meant = (
                c for c, (value, _) in choices.items() if self._agrees(column, given, exact(value))
            )
            letter = next(meant, letter)
        if letter not in choices:
            raise InputError(f"'{excerpt(text)}' is none of {', '.join(choices)}")
        value, mistake = choices[letter]
        if numeric:
            self.read[column] = rounded(exact(value), self.columns[column]["places"])
        return Verdict(WRONG, (mistake,)) if mistake else Verdict(CORRECT)


def _nearly(given: Exact, right: Exact, point: Mapping[str, Exact]) -> bool:
    try:
        first, second = substituted(given, point), substituted(right, point)
    except ZeroDivisionError:
        return False
    return _at_most(first - second, absolute(second) / 50)
