"""Rules for sampled backups. The episodes are replayed here, apart from the code that learns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from symbellman.exact.field import ZERO, Exact, Rational
from symbellman.model.records import Sample
from symbellman.steps.algebra import Algebra
from symbellman.steps.forms import total
from symbellman.steps.inheritance import check_same_values
from symbellman.steps.meaning import Meaning
from symbellman.steps.records import Scope, Step, UnprovedError, require
from symbellman.syntax.tree import Chain, Quantity

Key = tuple[str, ...]
Table = Mapping[Key, Any]


@dataclass(frozen=True, eq=False)
class Replay:
    scope: Scope
    method: str
    episodes: Sequence[Sequence[Sample]]
    alpha: Exact | None
    start: Mapping[Key, Exact]

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self.scope)

    @cached_property
    def returns(self) -> list[list[Any]]:
        """G_t for each step of each episode. A terminal state's value is the last term."""
        dynamics, found = self.meaning.dynamics, []
        for episode in self.episodes:
            totals = [dynamics.terminal.get(last.to, ZERO) for last in episode[-1:]]
            for sample in reversed(episode):
                totals.append(self.meaning(sample.reward) + dynamics.discount * totals[-1])
            found.append(totals[:0:-1])
        return found

    @cached_property
    def _first_visits(self) -> set[tuple[int, int]]:
        return {
            (index, time)
            for index, episode in enumerate(self.episodes)
            for time in {s.state: t for t, s in reversed(list(enumerate(episode)))}.values()
        }

    def counted(self, episode: int, time: int) -> bool:
        return self.method != "first-visit-mc" or (episode, time) in self._first_visits

    def steps_from(self, *key: str) -> list[tuple[int, int, Sample]]:
        return self._steps.get(key, [])

    @cached_property
    def _steps(self) -> dict[Key, list[tuple[int, int, Sample]]]:
        found: dict[Key, list[tuple[int, int, Sample]]] = {}
        for index, episode in enumerate(self.episodes):
            for time, sample in enumerate(episode):
                for key in (sample[:1], sample[:2]):
                    found.setdefault(key, []).append((index, time, sample))
        return found

    def _target(self, table: Table, episode: int, time: int) -> Any:
        steps, dynamics = self.episodes[episode], self.meaning.dynamics
        if self.method.endswith("mc"):
            return self.returns[episode][time] if self.counted(episode, time) else None
        to = steps[time].to
        if to in dynamics.terminal:
            later = dynamics.terminal[to]
        elif self.method == "sarsa":
            if time + 1 == len(steps):
                return None
            later = table[to, steps[time + 1].action]
        elif self.method == "q-learning" and self._actions.get(to):
            options = [table[key] for key in self._actions[to]]
            later = self.meaning.extreme(self.scope.mdp.objective, options)
        else:
            later = table[to,]
        return self.meaning(steps[time].reward) + dynamics.discount * later

    @cached_property
    def _actions(self) -> dict[str, list[Key]]:
        found: dict[str, list[Key]] = {}
        for key in self.start:
            if len(key) == 2:
                found.setdefault(key[0], []).append(key)
        return found

    @cached_property
    def history(self) -> dict[tuple[int, int], tuple[Key, Any]]:
        """For each step that updates, in order: what it changes, and to what."""
        table: dict[Key, Any] = dict(self.start)
        found: dict[tuple[int, int], tuple[Key, Any]] = {}
        for index, episode in enumerate(self.episodes if self.alpha is not None else ()):
            for time, sample in enumerate(episode):
                if (target := self._target(table, index, time)) is not None:
                    key: Key = sample[:2] if self.method in ("sarsa", "q-learning") else sample[:1]
                    table[key] = table[key] - table[key] * self.alpha + target * self.alpha
                    found[index, time] = key, table[key]
        return found

    def before(self, place: tuple[int, int]) -> Table:
        earlier = takewhile(lambda at: at < place, self.history)
        return {**self.start, **dict(self.history[at] for at in earlier)}

    @cached_property
    def final(self) -> Table:
        table = dict(self.before((len(self.episodes), 0)))
        for key in table if self.alpha is None and self.method.endswith("mc") else ():
            visits = [(i, t) for i, t, _ in self.steps_from(*key) if self.counted(i, t)]
            if visits:
                table[key] = total(self.returns[i][t] for i, t in visits) / len(visits)
        return table


class _SampledMeaning(Meaning):
    def __init__(self, scope: Scope, replay: Replay, table: Table, episode: int) -> None:
        super().__init__(scope)
        check_same_values(replay.scope, scope)
        self.replay, self.table, self.episode = replay, table, episode

    def quantity(self, quantity: Quantity) -> Any:
        names = tuple(self.named(arg) for arg in (*quantity.given, *quantity.args))
        taken = self.replay.steps_from(*names[:2])
        require(
            quantity.sup is None and (quantity.letter == "G") == bool(quantity.sub),
            "a stray script",
        )
        match quantity.letter:
            case "V" | "Q" if names in self.table and quantity.letter == "VQ"[len(names) - 1]:
                return self.table[names]
            case "V" if names[0] in self.dynamics.terminal:
                return self.dynamics.terminal[names[0]]
            case "G" if quantity.sub is not None:
                time, totals = self(quantity.sub), self.replay.returns[self.episode]
                require(
                    isinstance(time, Rational) and time.q == 1 and 0 <= time < len(totals),
                    "the episode has no such step",
                )
                return totals[int(time)]
            case "p" if taken and len(names) == 3:
                return Rational(sum(sample.to == names[2] for *_, sample in taken), len(taken))
            case "r" if taken and len(names) < 3:
                return total(self(sample.reward) for *_, sample in taken) / len(taken)
            case "gamma":
                return self.dynamics.discount
        raise UnprovedError(f"the episodes give {quantity.letter} no meaning")


@dataclass(frozen=True, kw_only=True)
class Sampled(Algebra):
    """V and Q are the estimates before the step at `place`, or the final ones. G is a return.

    `x ← ...` must be the very update that the method makes at that step.
    """

    replay: Replay
    place: tuple[int, int] | None = None

    def supposition(self) -> object:
        return self.replay, self.place

    def meaning(self, scope: Scope) -> Meaning:
        table = self.replay.before(self.place) if self.place else self.replay.final
        return _SampledMeaning(scope, self.replay, table, self.place[0] if self.place else 0)

    def prove(self, step: Step) -> None:
        first, *rest = step.claim.terms
        if step.claim.relations[0] == "←":
            require(self.place in self.replay.history, "this step makes no update")
            key, value = self.replay.history[self.place or (0, 0)]
            require(first == Quantity("VQ"[len(key) - 1])(*key), "another estimate is updated")
            require(self.meaning(step.scope)(rest[0]) == value, "the update is another")
            step = replace(step, claim=Chain(tuple(rest), step.claim.relations[1:]))
        super().prove(step)


@dataclass(frozen=True, kw_only=True)
class BatchFixedPoint(Algebra):
    """V is `values`, at which each state's updates over the whole batch sum to zero."""

    replay: Replay
    values: Table

    def supposition(self) -> object:
        return self.replay, self.values

    def meaning(self, scope: Scope) -> Meaning:
        return _SampledMeaning(scope, self.replay, self.values, 0)

    @cached_property
    def _is_fixed(self) -> bool:
        meaning, value = self.meaning(self.replay.scope), Quantity("V")
        for key, estimate in self.values.items():
            errors = [
                meaning(s.reward) + meaning.dynamics.discount * meaning(value(s.to)) - estimate
                for _, _, s in self.replay.steps_from(*key)
            ]
            if total(errors) if errors else estimate != self.replay.start[key]:
                return False
        return True

    def prove(self, step: Step) -> None:
        require(self._is_fixed, "the batch would still move these values")
        super().prove(step)
