"""What papers, keys and question banks say, as blocks. No format is decided here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from symbellman.bellman.written import with_values
from symbellman.derivations.conventions import discount_sentence, model_section, terminal_sentence
from symbellman.derivations.equations import aliases_sentence
from symbellman.derivations.pictures import model_diagram
from symbellman.derivations.working import Options, Working
from symbellman.errors import InputError
from symbellman.exact.writing import fixed
from symbellman.exams.blanks import Blank, Form
from symbellman.exams.choices import LETTERS
from symbellman.exams.kinds.task import Earlier, Task
from symbellman.exams.spec import Question, place_of
from symbellman.exams.spreadsheets import marks_text
from symbellman.exams.variants import Posed
from symbellman.render.blocks import (
    Block,
    Display,
    Paragraph,
    Sentence,
    Table,
    paragraph,
    say,
    visible,
)
from symbellman.steps.records import Scope
from symbellman.syntax.notation import Notation
from symbellman.syntax.tree import Expr, Label, Name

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


def introduction(posed: Posed) -> list[Block]:
    """The story, and the model with its numbers written in."""
    question = posed.question
    blocks: list[Block] = list(question.story.told(posed.drawn.numbers))
    if question.model is None:
        return blocks
    mdp = posed.drawn.mdp
    work = Working(Scope(mdp, mdp.domain), Options(detail="full"))
    if not mdp.transitions:
        return [
            *blocks,
            paragraph(terminal_sentence(work), discount_sentence(work), aliases_sentence(work)),
        ]
    if mdp.equations:
        return [*blocks, *model_section(work).blocks]
    # A parameter that a part varies has to keep its name.
    named = {p.over for p in question.parts if p.over and Name(p.over) != mdp.discount}
    freer = mdp.with_values(dict.fromkeys(named))
    given = [work.step(Name(name), posed.drawn.numbers[name]) for name in sorted(named)]
    conventions, *rest = model_section(work).blocks
    assert isinstance(conventions, Paragraph)
    taken = say("exam.given", given=given)
    blocks.append(
        Paragraph(
            [
                taken if isinstance(each, Sentence) and each.key == "model.parameters" else each
                for each in (*conventions.sentences, aliases_sentence(work))
            ]
        )
    )
    if paid := [
        {"state": Label(s), "value": with_values(freer, v)} for s, v in mdp.end_payoffs.items()
    ]:
        blocks.append(paragraph(say("exam.end_payoffs", pairs=paid)))
    if "table" in question.show:
        if not (tables := [block for block in rest if isinstance(block, Table)]):
            raise _too_large(question, "table")
        rows = [
            [with_values(freer, cell) if isinstance(cell, Expr) else cell for cell in row]
            for row in tables[0].rows
        ]
        blocks.append(replace(tables[0], rows=rows))
    if "diagram" in question.show:
        if not (figures := model_diagram(Working(Scope(freer, freer.domain), work.options))):
            raise _too_large(question, "diagram")
        blocks += figures
    return blocks


def _too_large(question: Question, view: str) -> InputError:
    return InputError(
        f"{place_of(question.origin, (*question.path, 'show'))}: the model does not fit a {view} "
        "on the page. Describe it in the 'story', and write another view after 'show'."
    )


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
