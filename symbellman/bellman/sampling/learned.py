"""The result of learning from episodes: the estimates, and each update that led to them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from symbellman.bellman.backup import backup
from symbellman.bellman.results import Values, as_sympy, conditions_as_json, values_as_json
from symbellman.bellman.sampling.episodes import Episode, known_actions
from symbellman.exact.domain import Domain
from symbellman.exact.field import ONE, ZERO, Exact, Rational
from symbellman.model.dynamics import Move, mixture
from symbellman.model.mdp import MDP
from symbellman.model.records import Sample
from symbellman.syntax.tree import Expr, Label, Quantity

MONTE_CARLO = ("first-visit-mc", "every-visit-mc")
ON_PAIRS = ("sarsa", "q-learning")
STEPWISE = ("td0", *ON_PAIRS)
METHODS = ("returns", *MONTE_CARLO, "td0", "batch-td0", *ON_PAIRS, "estimate-model")

Key = tuple[str, ...]
"""(state,) or (state, action)."""


class Update(NamedTuple):
    episode: int
    time: int
    key: Key
    looked_at: Mapping[Key, Exact]
    """The estimates that the update read, as they stood."""
    ahead: tuple[Key, ...]
    """The estimates of which the best is the next value. Empty at a terminal state."""
    value: Exact


@dataclass(repr=False)
class Learning:
    """What a method makes of the episodes. `learn` fills it in."""

    mdp: MDP
    method: str
    episodes: Sequence[Episode]
    written_alpha: Expr | None
    domain: Domain
    start: Mapping[Key, Exact]
    estimates: dict[Key, Exact] = field(default_factory=dict)
    """For estimate-model, the chance of each (state, action, next state)."""
    updates: list[Update] = field(default_factory=list)

    @cached_property
    def alpha(self) -> Exact | None:
        return None if self.written_alpha is None else self.mdp.value_of(self.written_alpha)

    @cached_property
    def actions(self) -> dict[str, list[str]]:
        return known_actions(self.mdp, self.episodes)

    def reward(self, sample: Sample) -> Exact:
        return self.mdp.value_of(sample.reward)

    def one_step(self, sample: Sample, ahead: Exact) -> Exact:
        move = Move(self.reward(sample), {sample.to: ONE})
        target: Exact = backup(move, self.mdp.dynamics.discount, {sample.to: ahead})
        return target

    @cached_property
    def exact_returns(self) -> list[list[Exact]]:
        """G_t for each step of each episode. A terminal state's value is the last term."""
        found = []
        for episode in self.episodes:
            totals = [self.mdp.dynamics.terminal.get(episode[-1].to, ZERO)] if episode else []
            for sample in reversed(episode):
                totals.append(self.one_step(sample, totals[-1]))
            found.append(totals[:0:-1])
        return found

    def visits(self) -> Iterator[tuple[int, int, str]]:
        """The episode, time and state of each visit that Monte Carlo counts."""
        for index, episode in enumerate(self.episodes):
            seen = set()
            for time, sample in enumerate(episode):
                if self.method != "first-visit-mc" or sample.state not in seen:
                    yield index, time, sample.state
                seen.add(sample.state)

    @cached_property
    def samples(self) -> dict[Key, list[Sample]]:
        """The steps taken from each state, and from each state and action."""
        found: dict[Key, list[Sample]] = {}
        for sample in (sample for episode in self.episodes for sample in episode):
            found.setdefault(sample[:1], []).append(sample)
            found.setdefault(sample[:2], []).append(sample)
        return found

    def observed_move(self, key: Key) -> Move[Exact]:
        """The average of the steps taken from a state, or from a state and action."""
        share = Rational(1, len(self.samples[key]))
        return mixture((share, Move(self.reward(s), {s.to: ONE})) for s in self.samples[key])

    def _nested(self, leaf: Any) -> dict[str, Any]:
        if self.method == "estimate-model":
            return {
                s: {
                    a: leaf(self._under(s, a), Quantity("p", given=tuple(map(Label, (s, a)))))
                    for a in actions
                }
                for s, actions in self.actions.items()
            }
        if self.method in ON_PAIRS:
            return {s: leaf(self._under(s), Quantity("Q")(s)) for s in self.actions}
        found: dict[str, Any] = leaf(
            self._under() | dict(self.mdp.dynamics.terminal), Quantity("V")
        )
        return found

    def _under(self, *prefix: str) -> dict[str, Exact]:
        return self._grouped.get(prefix, {})

    @cached_property
    def _grouped(self) -> dict[Key, dict[str, Exact]]:
        found: dict[Key, dict[str, Exact]] = {}
        for key, value in self.estimates.items():
            found.setdefault(key[:-1], {})[key[-1]] = value
        return found

    @property
    def values(self) -> Mapping[str, Any]:
        """SymPy values by state; by state and action; or by state, action and next state."""
        return self._nested(lambda exact, letter: Values(self.mdp, exact, letter))

    @property
    def returns(self) -> list[list[Any]]:
        return [[as_sympy(self.mdp, total) for total in totals] for totals in self.exact_returns]

    def as_json(self) -> dict[str, Any]:
        style = self.mdp.style
        found: dict[str, Any] = {
            "values": self._nested(lambda exact, _: values_as_json(style, exact)),
            "conditions": conditions_as_json(style, self.domain.essential()),
            "episodes": [
                [[s.state, s.action, style.python(self.reward(s)), s.to] for s in episode]
                for episode in self.episodes
            ],
        }
        if self.method in ("returns", *MONTE_CARLO):
            found["returns"] = [list(map(style.python, totals)) for totals in self.exact_returns]
        if self.method == "returns":
            del found["values"]
        if self.method == "estimate-model":
            found["rewards"] = {
                s: {
                    a: style.python(self.observed_move((s, a)).reward)
                    for a in actions
                    if (s, a) in self.samples
                }
                for s, actions in self.actions.items()
            }
        return found

    def __repr__(self) -> str:
        return f"Learning({self.method}, {self.values!r})"

    def _repr_latex_(self) -> str:
        tables: list[Any] = [self.values]
        while tables and not isinstance(tables[0], Values):
            tables = [inner for table in tables for inner in table.values()]
        return r" $\quad$ ".join(table._repr_latex_() for table in tables if table)
