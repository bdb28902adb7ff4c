"""One student's wrong answers against their own earlier ones."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from math import prod
from typing import Any

from symbellman.errors import InputError
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import Exact, Rational, numerator, parameters_of, substituted
from symbellman.exact.graphs import reaching
from symbellman.exact.numbers import largest, sign
from symbellman.exact.powers import least_power
from symbellman.exams.manifest.stored import Json
from symbellman.exams.marking import typed_equations
from symbellman.exams.marking.judging import CLOSE, CORRECT, FOLLOWS, WRONG, Judged, Verdict, exact
from symbellman.exams.tasks.blanks import Form
from symbellman.syntax.grammar import parse


class Script(Judged):
    """The verdicts, with credit for answers that follow from a slip."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._follow_through()

    def _follow_through(self) -> None:
        """One slip is blamed once. Of answers that follow from each other, the first is wrong."""
        doubtful = (
            c for c, v in self.verdicts.items() if v.name in (WRONG, CLOSE) and c in self.read
        )
        pending = {column: sources for column in doubtful if (sources := self._sources(column))}
        while pending:
            column = next((c for c in pending if pending.keys().isdisjoint(pending[c])), None)
            if column is None:
                del pending[next(c for c in pending if _circles(c, pending))]
            else:
                # Working on from one's own right answers, as rounded, is no slip at all.
                sources = pending.pop(column)
                right = all(self.verdicts[source].name == CORRECT for source in sources)
                note = f"from {', '.join(sources)}"
                self.verdicts[column] = Verdict(CORRECT if right else FOLLOWS, note=note)
                if any(map(self._leaves_nothing_to_solve, sources)):
                    easy = f"it follows {note}, which leave less to solve"
                    self.verdicts[column] = Verdict(CLOSE, note=easy)
        # Agreeing at one point proves nothing about a formula, so the marker decides.
        for column in self.read:
            if self.verdicts[column].name == WRONG and (slips := self._carries_a_slip(column)):
                note = f"it may follow from {', '.join(slips)}, which it gives again"
                self.verdicts[column] = self.verdicts[column]._replace(name=CLOSE, note=note)

    def _leaves_nothing_to_solve(self, column: str) -> bool:
        """Whether an equation that should hold other values just states a number."""
        if self.columns[column]["form"] != Form.EQUATION or self.verdicts[column].name == CORRECT:
            return False
        key, mdp = self.keys[column], self.model(self.columns[column]["question"])
        linked = any(parameters_of(exact(branch)) for branch in key["value"])
        return linked and bool(self.read[column].is_number(key["state"], mdp))

    def _sources(self, column: str) -> list[str]:
        """The student's own answers from which this one is rightly worked out."""
        for route in self.keys[column]["routes"]:
            own = [source for source in route["inputs"].values() if source in self.read]
            with suppress(InputError, ZeroDivisionError):  # Their numbers may lead nowhere.
                if own and self._takes(column, route):
                    return own
        if self.columns[column]["form"] == Form.FORMULA:
            return []
        return self._solved_from(column, self.read[column])

    def _takes(self, column: str, route: Json) -> bool:
        key, given, point = self.keys[column], self.read[column], _point(route)
        values = {
            name: substituted(self.read.get(source, exact(self.keys[source]["value"])), point)
            for name, source in route["inputs"].items()
        }
        worth = {k: value_of(parse(text), values) for k, text in route["formulas"].items()}
        if "sense" in key:
            best = largest(key["sense"] * value for value in worth.values())
            return all(key["sense"] * worth[option] == best for option in given)
        if "least_power" in route:
            rate, target = map(exact, route["least_power"])
            return sign(worth[""]) > 0 and given == least_power(rate, target / worth[""])
        if "root" in route:
            half = Rational(10) ** -self.columns[column]["places"] / 2
            return bool(parameters_of(worth[""])) and _vanishes(
                worth[""], given - half, given + half
            )
        if self.columns[column]["form"] == Form.FORMULA:
            return bool(given == worth[""])
        return self._agrees(column, given, worth[""])

    def _solved_from(self, column: str, given: Exact) -> list[str]:
        """The student's own equations, if this value solves them."""
        solves = self.keys[column].get("solves")
        if not solves or not all(source in self.read for source in solves["equations"]):
            return []
        mdp = self.model(self.columns[column]["question"])
        solved = typed_equations.solution(mdp, [self.read[each] for each in solves["equations"]])
        state = self.keys[solves["own"]]["state"]
        return solves["equations"] if solved and self._agrees(column, given, solved[state]) else []

    def _carries_a_slip(self, column: str) -> list[str]:
        """The wrong answers that a formula gives again, with the paper's number put in."""
        key, given = self.keys[column], self.read[column]
        if "at" not in key or not parameters_of(given):
            return []
        try:
            value = substituted(given, _point(key))
        except ZeroDivisionError:
            return []
        same = [c for c in key["gives"] if c in self.read and self._agrees(c, self.read[c], value)]
        sources = same or self._solved_from(column, value)
        return [source for source in sources if self.verdicts[source].name != CORRECT]


def _point(holder: Json) -> dict[str, Exact]:
    return {name: exact(value) for name, value in holder.get("at", {}).items()}


def _vanishes(gap: Exact, low: Exact, high: Exact) -> bool:
    """Whether a formula in one symbol changes sign through 0, and not at a pole."""
    ends = (substituted(numerator(gap), dict.fromkeys(parameters_of(gap), x)) for x in (low, high))
    return prod(map(sign, ends)) <= 0


def _circles(column: str, sources: Mapping[str, list[str]]) -> bool:
    edges = {c: [source for source in sources[c] if source in sources] for c in sources}
    return not reaching(edges, [column]).keys().isdisjoint(edges[column])
