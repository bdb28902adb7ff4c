"""What papers, keys and question banks say, as blocks. No format is decided here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from symbellman.exact.writing import fixed
from symbellman.exams.spec.records import Question
from symbellman.exams.spreadsheets import marks_text
from symbellman.exams.tasks.blanks import Blank, Form
from symbellman.exams.tasks.task import Earlier, Task
from symbellman.exams.variants.choices import LETTERS
from symbellman.exams.variants.supply import Posed
from symbellman.render.blocks import (
    Block,
    Display,
    Paragraph,
    Sentence,
    paragraph,
    say,
    visible,
)
from symbellman.syntax.notation import Notation
from symbellman.syntax.tree import Expr

_WRONG_ANSWERS_LISTED = 4


class Stage(NamedTuple):
    """A step of a key, and what it earns."""

    blocks: Sequence[Block]
    marks: Fraction


def worth(marks: Fraction) -> Sentence:
    return say("exam.marks", marks=marks_text(marks))


def question_heading(question: Question) -> Sentence:
    facts = {"number": question.number, "title": question.title}
    return say("exam.question", marks=worth(question.marks), **facts)


def part_heading(task: Task) -> Sentence:
    return say("exam.part", letter=task.part.letter, marks=worth(task.part.marks))


def label(blank: Blank) -> Sentence:
    return say("exam.blank", label=blank.label, equals=isinstance(blank.label, Expr))


def notation_for(posed: Posed) -> Notation:
    return posed.drawn.mdp.notation if posed.question.model else Notation()


def prompt(task: Task, typed: bool = False) -> list[Block]:
    """`typed` is for a box that takes decimals only."""
    blocks = [*task.part.text.told(task.drawn.numbers), *task.prompt()]
    if task.part.choices or not any(blank.form is Form.NUMBER for blank in task.blanks):
        return blocks
    places = say("exam.places", places=task.part.places, exactly=not typed)
    last = max(index for index, block in enumerate(blocks) if isinstance(block, Paragraph))
    ending = blocks[last]
    assert isinstance(ending, Paragraph)
    blocks[last] = Paragraph([*ending.sentences, places])
    return blocks


def written(task: Task, blank: Blank, value: Any) -> Expr:
    """A value, right or wrong, as an option or a table prints it."""
    if blank.numeric:
        return fixed(value, blank.places(task.part.places))
    shown: Expr = value.write() if blank.form is Form.EQUATION else task.mdp.style(value)
    return shown


def key_letter(posed: Posed, task: Task) -> str | None:
    choices = posed.choices.get(task, ())
    return next((LETTERS[i] for i, choice in enumerate(choices) if not choice.wrong), None)


def answer(posed: Posed, task: Task, lettered: bool = True) -> list[Block]:
    """The keys alone, each as a proved step."""
    if not task.blanks:
        return []
    letter = key_letter(posed, task) if lettered else None
    statements = [task.statement(blank) for blank in task.blanks]
    final = [step for step, blank in zip(statements, task.blanks, strict=True) if blank.final]
    shown = final if letter or task.blanks[0].form is not Form.EQUATION else []
    return [paragraph(say("exam_key.answer", letter=letter, shown=shown, proofs=statements))]


def wrong_answers(posed: Posed, task: Task) -> list[Block]:
    """For the marker: what lies behind each distractor, or behind the usual wrong numbers."""
    if choices := posed.choices.get(task):
        return [
            paragraph(say("exam_key.distractor", letter=letter), choice.wrong.feedback)
            for letter, choice in zip(LETTERS, choices, strict=False)
            if choice.wrong
        ]
    blank = next((blank for blank in task.blanks if blank.numeric and blank.final), None)
    if blank is None or not (found := task.wrong_answers(blank)[:_WRONG_ANSWERS_LISTED]):
        return []
    listed = [{"value": written(task, blank, w.value), "mistake": w.mistake} for w in found]
    return [paragraph(say("exam_key.wrong_answers", label=blank.label, listed=listed))]


def schemes(posed: Posed) -> list[list[Stage]]:
    """Each part's working, cut into steps that share its marks."""
    earlier = Earlier()
    return [_scheme(task.working(earlier), task) for task in posed.tasks]


def _scheme(working: Sequence[Block], task: Task) -> list[Stage]:
    blocks, marks = list(visible(working, task.options.detail)), task.part.marks
    if task.part.choices:
        return [Stage(blocks, marks)]
    halves = int(2 * marks)
    steps = _steps(list(_singly(blocks)))
    if len(steps) > halves:
        steps = _steps(blocks)
    count = min(len(steps), halves)
    unit = Fraction(1) if marks.denominator == 1 and count <= marks else Fraction(1, 2)
    cuts = [len(steps) * index // count for index in range(count + 1)]
    paid = [int(marks / unit) * index // count for index in range(count + 1)]
    return [
        Stage([block for step in steps[start:stop] for block in step], (after - before) * unit)
        for (start, stop), (before, after) in zip(pairwise(cuts), pairwise(paid), strict=True)
    ]


def _singly(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from (Display([s]) for s in block.steps) if isinstance(block, Display) else [block]


def _steps(blocks: Sequence[Block]) -> list[list[Block]]:
    """Each display, table or figure, with the sentences that lead to it."""
    steps: list[list[Block]] = [[]]
    for block in blocks:
        steps[-1].append(block)
        if not isinstance(block, Paragraph) and not (
            isinstance(block, Display) and not block.steps
        ):
            steps.append([])
    closing = steps.pop()
    return [*steps[:-1], [*steps[-1], *closing]] if steps else [closing]
