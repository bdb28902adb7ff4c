"""Sampled backups, worked one update at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from symbellman.bellman.sampling.learned import MONTE_CARLO, ON_PAIRS, Key, Learning, Update
from symbellman.bellman.written import best_of, with_values
from symbellman.derivations.conventions import discount_sentence, terminal_sentence
from symbellman.derivations.equations import aliases_sentence
from symbellman.derivations.working import Fact, Options, Working, fits
from symbellman.exact.field import Exact, Rational
from symbellman.model.entries import has_decimals
from symbellman.model.records import Sample
from symbellman.render.blocks import Block, Display, Inline, Section, Table, paragraph, say
from symbellman.render.document import Document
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

_WORKED_STEPS = {"brief": 12, "normal": 40, "full": 400}
_LONGEST_SUM = 12


def estimate_of(key: Key) -> Quantity:
    if len(key) == 3:
        return chance_of("p", (Label(key[2]),), (Label(key[0]), Label(key[1])))
    return (V if len(key) == 1 else Q)(*key)


def _return_at(time: int) -> Quantity:
    return Quantity("G", sub=integer(time))


class LearningWorking:
    """The blocks of a worked run. Exam keys use them one by one."""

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

    @cached_property
    def worked_episodes(self) -> list[int]:
        """As many whole episodes as the detail allows, and always the first."""
        budget, found = _WORKED_STEPS[self.work.options.detail], list[int]()
        for index, episode in enumerate(self.run.episodes):
            if (budget := budget - len(episode)) < 0 and found:
                break
            found.append(index)
        return found

    def _times(self, index: int) -> range:
        return range(min(len(self.run.episodes[index]), _WORKED_STEPS[self.work.options.detail]))

    def _reward(self, sample: Sample) -> Expr:
        return with_values(self.mdp, sample.reward)

    def episode_table(self) -> Table:
        header: list[Inline] = [
            say("learning.episode"),
            Quantity("t"),
            say("words.state"),
            say("words.action"),
            say("model.reward", costs=self.mdp.objective == "min"),
            say("model.next_state"),
        ]
        rows: list[list[Inline]] = [
            [None if t else i + 1, t, Label(s.state), Label(s.action), self._reward(s), Label(s.to)]
            for i in self.worked_episodes
            for t, s in zip(self._times(i), self.run.episodes[i], strict=False)
        ]
        return Table(header, rows, "rrllrl", keys=6)

    def _worked(
        self,
        first: Expr,
        formula: Expr,
        inputs: Mapping[Quantity, Exact],
        value: Exact,
        rule: Algebra,
    ) -> Step:
        known = {q: Fact(v, self.work.fact(q, v, by=rule).step) for q, v in inputs.items()}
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
        return self._reward(sample) + _scaled(self.work.discount, later)

    def return_steps(self, index: int) -> list[Step]:
        """An episode's returns, from its last step back to its first."""
        episode, totals, steps = self.run.episodes[index], self.run.exact_returns[index], []
        for time in reversed(self._times(index)):
            sample, following = episode[time], _return_at(time + 1)
            inputs = {following: totals[time + 1]} if time + 1 < len(episode) else {}
            formula = self._reward(sample)
            if inputs or self.mdp.dynamics.terminal.get(sample.to):
                formula = self._one_step(sample, following if inputs else self._later(sample, ()))
            rule = Sampled(replay=self.replay, place=(index, time))
            steps.append(self._worked(_return_at(time), formula, inputs, totals[time], rule))
        return steps

    def update_step(self, update: Update) -> Step:
        """`V(B) ← V(B) + α[r + γV(C) - V(B)] = ...`"""
        sample, own = self.run.episodes[update.episode][update.time], estimate_of(update.key)
        inputs = {estimate_of(key): value for key, value in update.looked_at.items()}
        if self.run.method in MONTE_CARLO:
            target: Expr = _return_at(update.time)
            inputs[_return_at(update.time)] = self.run.exact_returns[update.episode][update.time]
        else:
            target = self._one_step(sample, self._later(sample, update.ahead))
        alpha = with_values(self.mdp, self.run.written_alpha or integer(1))
        formula = own + _scaled(alpha, Group(target - own))
        rule = Sampled(replay=self.replay, place=(update.episode, update.time))
        step = self._worked(own, formula, inputs, update.value, rule)
        if not fits(step, 600):
            step = self.work.step(own, formula, *self.work.result(update.value), by=rule)
        return replace(step, claim=Chain(step.claim.terms, ("←", *step.claim.relations[1:])))

    def episode_blocks(self, index: int) -> list[Block]:
        blocks: list[Block] = []
        if self.run.method in ("returns", *MONTE_CARLO):
            cut = any(
                sample.to not in self.mdp.terminal for sample in self.run.episodes[index][-1:]
            )
            blocks += [
                paragraph(say("learning.returns", index=index + 1, cut=cut)),
                Display(self.return_steps(index)),
            ]
        shown = self._times(index)
        updates = [u for u in self.run.updates if u.episode == index and u.time in shown]
        if steps := [step for step in map(self.update_step, updates) if fits(step, 3000)]:
            skipped = self.run.method == "sarsa" and len(updates) < len(shown)
            lead = say("learning.updates", index=index + 1, again=bool(blocks), skipped=skipped)
            blocks += [paragraph(lead), Display(steps)]
        return blocks

    def estimate_step(self, key: Key) -> Step:
        """A final estimate, with the average or count that it comes from."""
        run, work, stages = self.run, self.work, list[Expr]()
        if len(key) == 3:
            taken = run.samples[key[:2]]
            stages = [Quotient(integer(sum(s.to == key[2] for s in taken)), integer(len(taken)))]
        elif run.method in MONTE_CARLO and run.alpha is None:
            totals = [run.exact_returns[i][t] for i, t, state in run.visits() if state == key[0]]
            stages = self._average([work.style(total) for total in totals])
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
        counts = Counter((self._reward(sample), sample.to) for sample in taken)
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
        stages = self._average([self._reward(sample) for sample in self.run.samples[key]])
        result = self.work.result(self.run.observed_move(key).reward)
        return self.work.step(Quantity("r")(*key), *stages, *result, by=self.final_rule)

    def method_paragraph(self) -> Block:
        run, work = self.run, self.work
        starts = {v for k, v in run.start.items() if len(k) == 1 + (run.method in ON_PAIRS)}
        return paragraph(
            say(
                "learning." + run.method.replace("-", "_"),
                alpha=run.written_alpha and with_values(self.mdp, run.written_alpha),
                costs=self.mdp.objective == "min",
            ),
            say("learning.start", value=work.style(starts.pop()) if len(starts) == 1 else None)
            if run.estimates and run.method != "estimate-model"
            else None,
        )

    def result_blocks(self) -> list[Block]:
        run, most = self.run, _WORKED_STEPS[self.work.options.detail]
        blocks: list[Block] = []
        if run.method == "batch-td0":
            states = [key[0] for key in run.samples if len(key) == 1][:most]
            equations = [step for step in map(self.batch_equation, states) if fits(step, 1000)]
            blocks += [paragraph(say("learning.batch_equations")), Display(equations)]
        changed = {u.key for u in run.updates} if run.alpha is not None else run.samples.keys()
        keys = [key for key in run.estimates if key in changed or len(key) == 3]
        steps = [step for key in keys[: 3 * most] if fits(step := self.estimate_step(key), 4000)]
        lead = say(
            "learning.estimates",
            method=run.method,
            averaged=run.method in MONTE_CARLO and run.alpha is None,
            left_out=len(keys) - len(steps),
            untouched=len(run.estimates) - len(keys),
        )
        blocks += [paragraph(lead), Display(steps)]
        if run.method == "estimate-model":
            pairs = [key for key in run.samples if len(key) == 2][:most]
            sentence = say("learning.rewards", costs=self.mdp.objective == "min")
            blocks += [paragraph(sentence), Display([self.reward_step(key) for key in pairs])]
        return blocks if run.estimates else []


def derive_learning(run: Learning, **options: Any) -> Document:
    """The worked updates of a run of `learn`. `options`: digits, detail, precision."""
    working = LearningWorking(run, Options(**options))
    work, table = working.work, working.episode_table()
    steps = sum(map(len, run.episodes))
    data = paragraph(
        say("learning.data", episodes=len(run.episodes), steps=steps, shown=len(table.rows)),
        terminal_sentence(work),
        discount_sentence(work, with_horizon=False),
        say("model.parameters", given=[], conditions=work.conditions()),
        aliases_sentence(work),
    )
    blocks = [block for i in working.worked_episodes for block in working.episode_blocks(i)]
    sections = [
        Section("episodes", say("learning.data_heading"), [data, table]),
        Section(
            "updates",
            say("learning.heading", method=run.method),
            [working.method_paragraph(), *blocks],
        ),
        Section("estimates", say("learning.estimates_heading"), working.result_blocks()),
    ]
    return work.document(run.mdp.title or say("learning.title"), sections)


def _scaled(factor: Expr, value: Expr) -> Expr:
    """A product in which a value of 1 stays in sight."""
    return value if factor == integer(1) else Product((factor, value))
