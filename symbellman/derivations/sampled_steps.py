"""The steps of learning from episodes: a return, an update, an average."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from symbellman.bellman.sampling.learned import MONTE_CARLO, Key, Learning, Update
from symbellman.bellman.written import best_of, with_values
from symbellman.derivations.abridging import fits
from symbellman.derivations.working import Options, Working
from symbellman.exact.field import Exact, Rational
from symbellman.model.entries import has_decimals
from symbellman.model.records import Sample
from symbellman.steps.algebra import Algebra
from symbellman.steps.records import Scope, Step
from symbellman.steps.sampled import BatchFixedPoint, Replay, Sampled
from symbellman.syntax.notation import Q, V, chance_of
from symbellman.syntax.tree import (
    Chain,
    Expr,
    Group,
    Label,
    Product,
    Quantity,
    Quotient,
    add,
    bracketed,
    integer,
)

_LONGEST_SUM = 12


def estimate_of(key: Key) -> Quantity:
    if len(key) == 3:
        return chance_of("p", (Label(key[2]),), (Label(key[0]), Label(key[1])))
    return (V if len(key) == 1 else Q)(*key)


def return_at(time: int) -> Quantity:
    return Quantity("G", sub=integer(time))


class SampledSteps:
    def __init__(self, run: Learning, options: Options) -> None:
        self.run, self.mdp = run, run.mdp
        numbers = [run.written_alpha or integer(0), *(s.reward for e in run.episodes for s in e)]
        self.work = Working(Scope(run.mdp, run.domain), options, decimals=has_decimals(numbers))
        self.replay = Replay(self.work.scope, run.method, run.episodes, run.alpha, run.start)

    @cached_property
    def final_rule(self) -> Algebra:
        if self.run.method == "batch-td0":
            return BatchFixedPoint(replay=self.replay, values=self.run.estimates)
        return Sampled(replay=self.replay)

    def reward(self, sample: Sample) -> Expr:
        return with_values(self.mdp, sample.reward)

    def _worked(
        self,
        first: Expr,
        formula: Expr,
        inputs: Mapping[Quantity, Exact],
        value: Exact,
        rule: Algebra,
    ) -> Step:
        known = {q: self.work.fact(q, v, by=rule) for q, v in inputs.items()}
        step = self.work.worked(first, formula, known, value)
        assert isinstance(step.rule, Algebra)
        return replace(step, rule=replace(rule, rounding=step.rule.rounding))

    def _later(self, sample: Sample, estimates: Iterable[Key]) -> Expr:
        """What stands for the worth of the next state."""
        if options := [estimate_of(key) for key in estimates]:
            return best_of(self.mdp, list(options))
        if sample.to in self.mdp.terminal:
            return bracketed(with_values(self.mdp, self.mdp.terminal[sample.to]))
        return bracketed(self.work.style(self.run.start[sample.to,]))

    def _one_step(self, sample: Sample, later: Expr) -> Expr:
        return self.reward(sample) + _scaled(self.work.discount, later)

    def returns(self, index: int, times: range) -> list[Step]:
        """An episode's returns at these times, from the last back to the first."""
        episode, totals, steps = self.run.episodes[index], self.run.exact_returns[index], []
        for time in reversed(times):
            sample, following = episode[time], return_at(time + 1)
            inputs = {following: totals[time + 1]} if time + 1 < len(episode) else {}
            formula = self.reward(sample)
            if inputs or self.mdp.dynamics.terminal.get(sample.to):
                formula = self._one_step(sample, following if inputs else self._later(sample, ()))
            rule = Sampled(replay=self.replay, place=(index, time))
            steps.append(self._worked(return_at(time), formula, inputs, totals[time], rule))
        return steps

    def update_step(self, update: Update) -> Step:
        """`V(B) ← V(B) + α[r + γV(C) - V(B)] = ...`"""
        sample, own = self.run.episodes[update.episode][update.time], estimate_of(update.key)
        inputs = {estimate_of(key): value for key, value in update.looked_at.items()}
        if self.run.method in MONTE_CARLO:
            target: Expr = return_at(update.time)
            inputs[return_at(update.time)] = self.run.exact_returns[update.episode][update.time]
        else:
            target = self._one_step(sample, self._later(sample, update.ahead))
        alpha = with_values(self.mdp, self.run.written_alpha or integer(1))
        formula = own + _scaled(alpha, Group(target - own))
        rule = Sampled(replay=self.replay, place=(update.episode, update.time))
        step = self._worked(own, formula, inputs, update.value, rule)
        if not fits(step, 600):
            step = self.work.step(own, formula, *self.work.result(update.value), by=rule)
        return replace(step, claim=Chain(step.claim.terms, ("←", *step.claim.relations[1:])))

    @cached_property
    def _returns_from(self) -> dict[str, list[Exact]]:
        """Those that Monte Carlo counts, as far as needed to see if they are too many to list."""
        found: dict[str, list[Exact]] = defaultdict(list)
        for index, time, state in self.run.visits():
            if len(found[state]) <= _LONGEST_SUM:
                found[state].append(self.run.exact_returns[index][time])
        return found

    def estimate_step(self, key: Key) -> Step:
        """A final estimate, with the average or count that it comes from."""
        run, work, stages = self.run, self.work, list[Expr]()
        if len(key) == 3:
            taken = run.samples[key[:2]]
            stages = [Quotient(integer(sum(s.to == key[2] for s in taken)), integer(len(taken)))]
        elif run.method in MONTE_CARLO and run.alpha is None:
            stages = self._average([work.style(total) for total in self._returns_from[key[0]]])
        step = work.step(
            estimate_of(key), *stages, *work.result(run.estimates[key]), by=self.final_rule
        )
        if fits(step, 500):
            return step
        return work.step(estimate_of(key), *work.result(run.estimates[key]), by=self.final_rule)

    def _average(self, terms: list[Expr]) -> list[Expr]:
        if not 1 < len(terms) <= _LONGEST_SUM:
            return []
        return [add(map(bracketed, terms)) / integer(len(terms))]

    def batch_equation(self, state: str) -> Step:
        taken = self.run.samples[state,]
        counts = Counter((self.reward(sample), sample.to) for sample in taken)
        terms = []
        for (reward, to), count in counts.items():
            sample = Sample(state, "", reward, to)
            target = self._one_step(
                sample, self._later(sample, [] if to in self.mdp.terminal else [(to,)])
            )
            share = self.work.style(Rational(count, len(taken)))
            terms.append(target if count == len(taken) else share * Group(target))
        return self.work.step(V(state), add(terms), by=self.final_rule)

    def reward_step(self, key: Key) -> Step:
        stages = self._average([self.reward(sample) for sample in self.run.samples[key]])
        result = self.work.result(self.run.observed_move(key).reward)
        return self.work.step(Quantity("r")(*key), *stages, *result, by=self.final_rule)


def _scaled(factor: Expr, value: Expr) -> Expr:
    """A product in which a value of 1 stays in sight."""
    return value if factor == integer(1) else Product((factor, value))
