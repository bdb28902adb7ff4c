"""The author's own question and answer. Nothing here is proved, and a person marks it."""

from __future__ import annotations

from collections.abc import Sequence

from symbellman.exams.spec.records import Part
from symbellman.exams.tasks.blanks import Blank
from symbellman.exams.tasks.task import Earlier, Task
from symbellman.model.mdp import MDP
from symbellman.render.blocks import Block, Inline, paragraph, say


class FreeText(Task):
    keys = ("answer",)
    needs = ("text",)
    computed = follows_moves = False
    space = 4

    @classmethod
    def check(cls, part: Part, model: MDP) -> None:
        """It suits any model."""

    def ask(self) -> Sequence[Blank]:
        return []

    def prompt(self) -> list[Block]:
        return []

    def working(self, earlier: Earlier) -> list[Block]:
        told = self.part.answer.told(self.drawn.numbers)
        return [paragraph(say("exam_key.own_answer", given=bool(told))), *told]

    def statement(self, blank: Blank) -> Inline:
        raise LookupError("free text has no blanks")
