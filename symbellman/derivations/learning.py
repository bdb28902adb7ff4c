"""The document of `learn`, worked one update at a time."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from symbellman.bellman.sampling.learned import MONTE_CARLO, ON_PAIRS, Learning
from symbellman.bellman.written import with_values
from symbellman.derivations.abridging import fits
from symbellman.derivations.conventions import discount_sentence, terminal_sentence
from symbellman.derivations.equations import aliases_sentence
from symbellman.derivations.sampled_steps import SampledSteps
from symbellman.derivations.working import Options
from symbellman.render.blocks import (
    Block,
    Display,
    Inline,
    Section,
    Sentence,
    Table,
    paragraph,
    say,
)
from symbellman.render.document import Document
from symbellman.steps.records import Step
from symbellman.syntax.tree import Label, Quantity

_WORKED_STEPS = {"brief": 12, "normal": 40, "full": 400}


class LearningWorking(SampledSteps):
    """The blocks of a worked run. Exam keys use them one by one."""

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
            [None if t else i + 1, t, Label(s.state), Label(s.action), self.reward(s), Label(s.to)]
            for i in self.worked_episodes
            for t, s in zip(self._times(i), self.run.episodes[i], strict=False)
        ]
        return Table(header, rows, "rrllrl", keys=6)

    def return_steps(self, index: int) -> list[Step]:
        return self.returns(index, self._times(index))

    def _returns_sentence(self, index: int) -> Sentence:
        episode, shown = self.run.episodes[index], self._times(index)
        return say(
            "learning.returns",
            index=index + 1,
            cut=any(last.to not in self.mdp.terminal for last in episode[-1:]),
            from_step=shown[-1] if len(shown) < len(episode) else None,
        )

    def _episode_blocks(self, index: int) -> list[Block]:
        blocks: list[Block] = []
        if self.run.method in ("returns", *MONTE_CARLO):
            blocks += [paragraph(self._returns_sentence(index)), Display(self.return_steps(index))]
        shown = self._times(index)
        updates = [u for u in self.run.updates if u.episode == index and u.time in shown]
        if steps := [step for step in map(self.update_step, updates) if fits(step, 3000)]:
            skipped = self.run.method == "sarsa" and len(updates) < len(shown)
            lead = say("learning.updates", index=index + 1, again=bool(blocks), skipped=skipped)
            blocks += [paragraph(lead), Display(steps)]
        return blocks

    def worked_blocks(self) -> list[Block]:
        """The method, and then each worked episode."""
        blocks = (block for index in self.worked_episodes for block in self._episode_blocks(index))
        return [self._method_paragraph(), *blocks]

    def _method_paragraph(self) -> Block:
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
    sections = [
        Section("episodes", say("learning.data_heading"), [data, table]),
        Section(
            "updates",
            say("learning.heading", method=run.method),
            working.worked_blocks(),
        ),
        Section("estimates", say("learning.estimates_heading"), working.result_blocks()),
    ]
    return work.document(run.mdp.title or say("learning.title"), sections)
