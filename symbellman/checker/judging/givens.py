"""The writer's own names. The equations that introduce them are taken as given."""

from __future__ import annotations

from zlib import crc32

from symbellman.checker.judging.equations import Equation, solve
from symbellman.checker.references import OWN, Ref
from symbellman.checker.values.intervals import Interval
from symbellman.checker.values.totals import Lookup, UnknownError, Value
from symbellman.errors import InputError
from symbellman.exact.field import Rational
from symbellman.syntax import greek

_EQUATIONS = 16
_OPEN_NAMES = 40


def is_parameter(ref: Ref) -> bool:
    """A Greek letter is a constant of the problem, and is not solved for."""
    return ref.names[0].partition("_")[0] in greek.LETTERS or ref.names[0] == "p"


class Givens:
    """A name that nothing settles takes an arbitrary value, so what holds there holds always."""

    def __init__(self, model: Lookup) -> None:
        self.model = model
        self.closed: dict[Ref, Value] = {}
        """Names whose value has been given or worked out."""
        self.finished: set[Ref] = set()
        """Names that have had their answer, and so may be used again for something else."""
        self.equations: list[Equation] = []
        self._solved: dict[int, dict[Ref, Interval]] = {}

    def _arbitrary(self, ref: Ref, variant: int) -> Value:
        if ref.letter != OWN:
            return self.model(ref)
        if ref in self.closed:
            return self.closed[ref]
        seed = f"{ref.names[0]} {variant if variant > 1 or not is_parameter(ref) else 0}"
        return Interval(Rational(2000 + crc32(seed.encode(errors="replace")) % 7000, 10007))

    def _solution(self, variant: int) -> dict[Ref, Interval]:
        if variant not in self._solved:
            unknowns = {
                ref: None
                for equation in self.equations
                for ref in equation.refs
                if ref.letter == OWN and ref not in self.closed and not is_parameter(ref)
            }
            self._solved[variant] = {}
            if 0 < len(unknowns) <= _OPEN_NAMES:
                try:
                    self._solved[variant] = solve(
                        self.equations, list(unknowns), lambda ref: self._arbitrary(ref, variant)
                    )[0]
                except (UnknownError, InputError):
                    self.equations.pop()
                    del self._solved[variant]
                    return self._solution(variant)
        return self._solved[variant]

    def lookup(self, variant: int = 0) -> Lookup:
        """Variant 1 gives other values to what is unsettled, and variant 2 to parameters too."""

        def value(ref: Ref) -> Value:
            if ref.letter == OWN and self.equations and ref in (solved := self._solution(variant)):
                return solved[ref]
            return self._arbitrary(ref, variant)

        return value

    def is_settled(self, ref: Ref) -> bool:
        first, second = self.lookup()(ref), self.lookup(variant=2)(ref)
        return first is second or (isinstance(first, Interval) and first.mid == second.mid)

    def knows(self, ref: Ref) -> bool:
        return ref in self.closed or any(ref in equation.refs for equation in self.equations)

    def add(self, equation: Equation) -> None:
        if len(self.equations) >= _EQUATIONS:
            self.equations.clear()
        self.equations.append(equation)
        self._solved.clear()

    def close(self, ref: Ref, value: Value) -> None:
        self.closed[ref] = value
        self.finished.add(ref)
        self.equations = [e for e in self.equations if not (e.chooses and e.refs[0] == ref)]
        self._solved.clear()

    def forget(self, ref: Ref) -> None:
        self.closed.pop(ref, None)
        self.finished.discard(ref)
        if not is_parameter(ref):
            self.equations = [equation for equation in self.equations if ref not in equation.refs]
        self._solved.clear()
