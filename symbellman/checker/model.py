"""A model made ready for checking. Every submission of a batch shares what it has worked out."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from symbellman.bellman.learning import learn
from symbellman.bellman.sweeps import start_values
from symbellman.checker.references import LEARNED, OPTIMAL
from symbellman.checker.sampled import SampledTruth
from symbellman.checker.truth import Truth, UnknownError
from symbellman.checker.vocabulary import Vocabulary
from symbellman.errors import InputError
from symbellman.exact.algebraic import Real, rational_between
from symbellman.exact.domain import Condition
from symbellman.exact.field import Exact, Rational, symbol
from symbellman.exact.spans import Span
from symbellman.model.mdp import MDP, PolicyLike
from symbellman.model.policy import UNIFORM

Range = tuple[Rational | None, Rational | None]
"""The ends of the range that the working gives a parameter. Equal ends give it a value."""

_KEPT_TRUTHS = 200
_STATES_BY_CASES = 25
_MOST_CASES = 12
_ARBITRARY_STEP = "37/101"


def _arbitrary_in(span: Span) -> Exact:
    """At a simple number such as 1/2, a wrong formula may happen to be right."""
    above = rational_between(Real.of(span.inside), span.ends[1])
    return span.inside + (above - span.inside) * Rational(37, 101)


@dataclass
class Model:
    mdp: MDP
    policy: PolicyLike | None = None
    initial: Any = None
    in_place: bool = False
    method: str | None = None
    alpha: Any = None
    policies: dict[str, Any] = field(default_factory=dict)
    _worlds: dict[Any, str] = field(default_factory=dict)
    _truths: dict[Any, Truth] = field(default_factory=dict)
    _vocabularies: dict[str, Vocabulary] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.alpha is not None and self.method is None:
            raise InputError("a step size needs a method. Name one, as in --method td0.")
        if self.alpha in ("alpha", "α") and "alpha" not in self.mdp.parameters:
            self.alpha = _ARBITRARY_STEP
        if self.method is not None:
            self.mdp = learn(self.mdp, self.method, alpha=self.alpha, initial=self.initial).mdp
        self.start = {} if self.method else dict(start_values(self.mdp, self.initial))
        self.followed = None if self.policy is None else self.world(self.policy)
        if self.mdp.transitions and self.mdp.is_reward_process:
            self.followed = self.world(UNIFORM)
        self.default = LEARNED if self.method else self.followed or OPTIMAL
        """Whose values V stands for."""

    def world(self, policy: PolicyLike) -> str:
        """One key for a policy, however it is named."""
        checked = self.mdp.policy(policy)
        content = frozenset(
            (s, *pair) for s, row in checked.chances.items() for pair in row.items()
        )
        if content not in self._worlds:
            self._worlds[content] = f"#{len(self._worlds)}"
            self.policies[self._worlds[content]] = {s: dict(r) for s, r in checked.written.items()}
        return self._worlds[content]

    def vocabulary(self, cell_reading: str) -> Vocabulary:
        if cell_reading not in self._vocabularies:
            self._vocabularies[cell_reading] = Vocabulary(self.mdp, cell_reading)
        return self._vocabularies[cell_reading]

    @cached_property
    def free(self) -> list[str]:
        return [name for name in self.mdp.parameters if name not in self.mdp.values]

    @cached_property
    def samples(self) -> int:
        """At how many points formulas in the free parameters are compared."""
        return 1 if not self.free else 2 if self.default != OPTIMAL else 7

    @cached_property
    def spans(self) -> list[Span]:
        """The ranges of the one free parameter that share their optimal actions, if few."""
        from symbellman.bellman.regions import regions

        if len(self.free) == 1 and 0 < len(self.mdp.transitions) <= _STATES_BY_CASES:
            with suppress(InputError):
                found = [region.domain for region in regions(self.mdp, self.free[0]).regions]
                return [span for span in found if not span.is_point] * (len(found) <= _MOST_CASES)
        return []

    def _point(self, sample: int, ranges: Mapping[str, Range]) -> dict[str, Exact]:
        given: dict[str, Exact] = {
            name: low for name, (low, high) in ranges.items() if low is not None and low == high
        }
        conditions = [
            Condition((symbol(name) - end) * side, ">")
            for name, ends in ranges.items()
            for end, side in zip(ends, (1, -1), strict=True)
            if end is not None and name not in given
        ]
        names = [name for name in dict.fromkeys([*self.free, *ranges]) if name not in given]
        if not names:
            return given
        if sample >= self.samples and not ranges:
            return {names[0]: _arbitrary_in(self.spans[sample - self.samples])}
        loose = self.mdp.with_values(
            {n: self.mdp.style(x) for n, x in given.items()} | dict.fromkeys(names)
        )
        policy = None if self.policy is None else self.policies[self.followed or ""]
        domain = (loose.policy(policy).domain if policy else loose.domain).where(*conditions)
        if not (points := list(domain.points(names))):
            raise InputError("no values of the parameters meet these conditions")
        if self.samples > 2:
            # Spread along the first parameter, so that each optimal policy is likely to be met.
            points.sort(key=lambda point: point[names[0]])  # type: ignore[arg-type,return-value]
            return given | points[(len(points) - 1) * (4, 6, 2, 5, 0, 3, 1)[sample % 7] // 6]
        return given | points[(3 + 5 * sample) % len(points)]

    def truth(self, sample: int, ranges: Mapping[str, Range], start: Mapping[str, Exact]) -> Truth:
        """Raises UnknownError if the model does not allow these ranges."""
        key = (sample, frozenset(ranges.items()), frozenset(start.items()))
        if key not in self._truths:
            if len(self._truths) > _KEPT_TRUTHS:
                self._truths.clear()
            try:
                mdp = self.mdp.with_values(
                    {name: self.mdp.style(x) for name, x in self._point(sample, ranges).items()}
                )
            except InputError:
                if ranges:
                    raise UnknownError from None
                raise
            initial = {s: self.mdp.style(x) for s, x in (self.start | dict(start)).items()}
            kind = SampledTruth if mdp.episodes else Truth
            truth = self._truths[key] = kind(mdp, self.policies, initial, self.in_place)
            if isinstance(truth, SampledTruth):
                options = {"alpha": self.alpha, "initial": self.initial} if self.method else {}
                truth.run = learn(mdp, self.method or "returns", **options)
        return self._truths[key]
