"""A model made ready for checking. Every submission of a batch shares what it has worked out."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from symbellman.bellman.control import decided_optimum
from symbellman.bellman.sampling.learning import learn
from symbellman.bellman.sweeps import start_values
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import LEARNED, OPTIMAL
from symbellman.checker.values.formulas import Space
from symbellman.checker.values.intervals import enclosed
from symbellman.checker.values.sampled import SampledTruth
from symbellman.checker.values.totals import UnknownError
from symbellman.checker.values.truth import Truth
from symbellman.errors import InputError
from symbellman.exact.algebraic import Real, rational_between
from symbellman.exact.domain import Condition, Domain
from symbellman.exact.field import Exact, Rational, symbol
from symbellman.exact.numbers import sign
from symbellman.exact.sampling import Point
from symbellman.exact.spans import Span
from symbellman.model.mdp import MDP, PolicyLike
from symbellman.model.policy import UNIFORM

Range = tuple[Exact | None, Exact | None]
"""The ends of the range that the working gives a parameter. Equal ends give it a value."""

_KEPT_SPACES = 30
_STATES_BY_CASES = 25
_SWEEPS_BY_CASES = 8
_MOST_CASES = 12
_SCANNED = 100
_ARBITRARY_STEP = "37/101"


def _is_within(point: Mapping[str, Exact], ranges: Mapping[str, Range]) -> bool:
    return all(
        isinstance(x := point.get(name), Rational)
        and (low is None or sign(x - low) > 0)
        and (high is None or sign(high - x) > 0)
        for name, (low, high) in ranges.items()
    )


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
    _spans: dict[int | None, list[Span]] = field(default_factory=dict)
    _further: list[dict[str, Exact]] = field(default_factory=list)
    _spaces: dict[Any, Space] = field(default_factory=dict)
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

    def spans(self, sweep: int | None) -> list[Span]:
        """The ranges of the one free parameter that share their best actions, if they are few."""
        mdp, name = self.mdp, self.free[0]
        if sweep not in self._spans:
            self._spans[sweep] = []
            if len(self.free) > 1 or not self._is_small or (sweep or 0) > _SWEEPS_BY_CASES:
                return []
            if not all(map(mdp.domain.implies, self._domain(mdp).conditions)):
                return []  # A region could lie where a policy is not valid.
            from symbellman.bellman.parameters.regions import regions, regions_by, sweeping

            order = list(mdp.transitions) if self.in_place else None
            with suppress(InputError):
                solver = sweep and sweeping(mdp, self.start, sweep, order)
                split = regions_by(mdp, name, solver) if solver else regions(mdp, name)
                found = [region.domain for region in split.regions if not region.domain.is_point]
                self._spans[sweep] = found * (len(found) <= _MOST_CASES)
        return self._spans[sweep]

    @property
    def _is_small(self) -> bool:
        return 0 < len(self.mdp.transitions) <= _STATES_BY_CASES

    @cached_property
    def scanned(self) -> list[int]:
        """With several parameters, a sample for each optimal policy that a scan meets."""
        found: dict[Any, dict[str, Exact]] = {}
        for point in self._domain(self.mdp).points(self.free, _SCANNED) if self._is_small else ():
            with suppress(InputError):
                mdp = self.mdp.with_values({name: self.mdp.style(x) for name, x in point.items()})
                found.setdefault(tuple(decided_optimum(mdp).policy.values()), point)
        return list(map(self._sample_at, found.values()))[:_MOST_CASES]

    def best_actions(self, sample: int, sweeps: Collection[int | None]) -> Hashable:
        """What tells a sample's region from others, for these sweeps. None is the final values."""
        truth, last = self.truth(sample, {}, {}), max(sweep or 0 for sweep in sweeps)
        if last > _SWEEPS_BY_CASES or not self._is_small:
            return sample
        try:
            return tuple(
                tuple(truth.best_actions(state, (OPTIMAL, sweep), truth.value))
                for sweep in [*range(1, last + 1), *[None] * (None in sweeps)]
                for state in truth.order
            )
        except (UnknownError, InputError):
            return sample

    def _sample_at(self, point: dict[str, Exact]) -> int:
        if point not in self._further:
            self._further.append(point)
        return self.samples + self._further.index(point)

    def sample_in(self, span: Span) -> int:
        """Not at a simple number such as 1/2, where a wrong formula may happen to be right."""
        step = rational_between(Real.of(span.inside), span.ends[1]) - span.inside
        return self._sample_at({self.free[0]: span.inside + step * Rational(37, 101)})

    def _domain(self, mdp: MDP) -> Domain:
        """Where the model is valid, and so are its policies and the one that is followed."""
        followed = [] if self.policy is None else [self.policies[self.followed or ""]]
        domains = (mdp.policy(policy).domain for policy in (*mdp.policies, *followed))
        needed = (condition for domain in domains for condition in domain.conditions)
        return mdp.domain.where(*(each for each in needed if each not in mdp.domain.conditions))

    def _space(self, ranges: Mapping[str, Range], start: Mapping[str, Exact]) -> Space:
        given = {
            name: low for name, (low, high) in ranges.items() if low is not None and low == high
        }
        conditions = [
            Condition((symbol(name) - end) * side, ">")
            for name, ends in ranges.items()
            for end, side in zip(ends, (1, -1), strict=True)
            if end is not None and name not in given
        ]
        names = [name for name in dict.fromkeys([*self.free, *ranges]) if name not in given]
        style = self.mdp.style
        loose = self.mdp.with_values({n: style(x) for n, x in given.items()} | dict.fromkeys(names))
        initial = {state: style(x) for state, x in (self.start | dict(start)).items()}

        def truth_at(point: Point) -> Truth:
            mdp = loose.with_values({name: style(x) for name, x in point.items()})
            if not mdp.episodes:
                return Truth(mdp, self.policies, initial, self.in_place)
            truth = SampledTruth(mdp, self.policies, initial, self.in_place)
            options = {"alpha": self.alpha, "initial": self.initial} if self.method else {}
            truth.run = learn(mdp, self.method or "returns", **options)
            return truth

        symbolic = Truth(loose, self.policies, initial, self.in_place)
        domain = self._domain(loose).where(*conditions) if names else Domain()
        return Space(symbolic, domain, names, truth_at)

    def _point(self, space: Space, sample: int, ranges: Mapping[str, Range]) -> Point:
        if not space.names:
            return {}
        if sample >= self.samples and _is_within(self._further[sample - self.samples], ranges):
            return self._further[sample - self.samples]
        if not (points := space.points):
            raise InputError("no values of the parameters meet these conditions")
        if self.samples <= 2:
            return points[(3 + 5 * sample) % len(points)]
        # Spread along the first parameter, so that each optimal policy is likely to be met.
        points = sorted(points, key=lambda point: enclosed(point[space.names[0]]).mid)
        return points[(len(points) - 1) * (4, 6, 2, 5, 0, 3, 1)[sample % 7] // 6]

    def truth(self, sample: int, ranges: Mapping[str, Range], start: Mapping[str, Exact]) -> Truth:
        """Raises UnknownError if the model does not allow these ranges."""
        key = (frozenset(ranges.items()), frozenset(start.items()))
        try:
            if key not in self._spaces:
                if len(self._spaces) > _KEPT_SPACES:
                    self._spaces.clear()
                self._spaces[key] = self._space(ranges, start)
            space = self._spaces[key]
            return space.truth_at(self._point(space, sample, ranges))
        except InputError:
            if ranges:
                raise UnknownError from None
            raise
