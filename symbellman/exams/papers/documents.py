"""A variant's paper and its key: in the LaTeX exam class, or as a document in another format."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from symbellman.exams.papers import content
from symbellman.exams.papers.introduction import introduction
from symbellman.exams.papers.pen import Pen, pen_for
from symbellman.exams.tasks.blanks import Blank, Form
from symbellman.exams.tasks.task import Task
from symbellman.exams.variants.choices import LETTERS
from symbellman.exams.variants.supply import Posed, Variant
from symbellman.files import PathLike
from symbellman.render.blocks import Block, Inline, Section, Table, paragraph, say
from symbellman.render.document import Document
from symbellman.syntax.notation import Notation

_WIDTH = 35
"""Of a line inside a part, in ems."""
_LESS_SPACE = 3
"""In centimetres, where the working earns no marks."""
_RULE = "_" * 12
_DOTTED = "." * 100
"""A line for working, which with its spacing is about a centimetre high."""


def _points(marks: Fraction) -> str:
    return f"{int(marks) or ''}" + r"\half" * (marks.denominator == 2)


def _is_wide(blank: Blank) -> bool:
    return blank.form in (Form.EQUATION, Form.FORMULA)


def _options(posed: Posed, task: Task) -> list[Inline]:
    return [content.written(task, task.blanks[0], c.value) for c in posed.choices.get(task, ())]


def latex_pens(variant: Variant, templates: PathLike | None = None) -> list[Pen]:
    """One for the frame, then one for each question. They serve every variant of the exam."""
    notations = [None, *map(content.notation_for, variant.questions)]
    return [pen_for("latex", each, templates=templates, width=_WIDTH) for each in notations]


def latex_pair(variant: Variant, pens: Sequence[Pen] = ()) -> tuple[str, str]:
    """The paper and the key. The paper's template is given no answer, so it cannot print one."""
    asked, answered, exam = [], [], variant.exam
    framing, *others = pens or latex_pens(variant)
    for posed, pen in zip(variant.questions, others, strict=True):
        with pen.proving():
            parts = [_part(posed, task, pen) for task in posed.tasks]
            question = {
                "title": pen.inline(posed.question.title),
                "marks": pen.inline(content.worth(posed.question.marks)),
                "introduction": pen.body(introduction(posed.drawn)),
            }
            keys = zip(parts, posed.tasks, content.schemes(posed), strict=True)
            asked.append(question | {"parts": parts})
            answered.append(question | {"parts": [p | _key(posed, t, s, pen) for p, t, s in keys]})
    with framing.proving() as pen:
        frame = {
            "title": pen.inline(exam.title),
            "variant": variant.id,
            "marks": pen.inline(content.worth(exam.marks)),
            "instructions": pen.body(exam.instructions.told({})),
        }
        return (
            pen.fill("exam/paper.tex.j2", questions=asked, **frame),
            pen.fill("exam/key.tex.j2", questions=answered, **frame),
        )


def _room(task: Task) -> int:
    if task.part.space is not None:
        return task.part.space
    return min(task.space, _LESS_SPACE) if task.part.choices else task.space


def _part(posed: Posed, task: Task, pen: Pen) -> dict[str, Any]:
    part, options, drawings, grid = task.part, _options(posed, task), task.drawings(), task.grid()
    lines = [] if options or drawings or grid else task.blanks
    cells = [grid.header, *grid.rows] if grid and not drawings and not options else []
    return {
        "points": _points(part.marks),
        "prompt": pen.repeated(content.prompt(task)),
        "choices": list(map(pen.inline, options)),
        "wide": bool(options) and not task.blanks[0].numeric,
        "space": _room(task),
        "drawings": [] if options else [pen.body([drawing]) for drawing in drawings],
        "grid": [[None if isinstance(c, Blank) else pen.repeated(c) for c in row] for row in cells],
        "blanks": [{"label": pen.repeated(content.label(b)), "wide": _is_wide(b)} for b in lines],
    }


def _key(posed: Posed, task: Task, scheme: Sequence[content.Stage], pen: Pen) -> dict[str, Any]:
    return {
        "answer": pen.body(content.answer(posed, task)),
        "steps": [
            {"working": pen.body(stage.blocks), "marks": pen.repeated(content.worth(stage.marks))}
            for stage in scheme
        ],
        "notes": pen.body(content.wrong_answers(posed, task)),
    }


def paper_document(variant: Variant, *, figures: bool = True) -> Document:
    """The student's paper, for Word, HTML or Markdown. For plain text, turn `figures` off."""
    return _document(variant, False, figures)


def key_document(variant: Variant, *, figures: bool = True) -> Document:
    """The worked key, likewise."""
    return _document(variant, True, figures)


def _document(variant: Variant, key: bool, figures: bool) -> Document:
    exam = variant.exam
    cover = say("exam.cover", variant=variant.id, marks=content.worth(exam.marks))
    opening = [paragraph(cover), paragraph(None if key else say("exam.name", rule=_RULE * 3))]
    sections = [Section("cover", None, [*opening, *exam.instructions.told({})])]
    for posed in variant.questions:
        question, blocks = posed.question, introduction(posed.drawn, figures)
        schemes = content.schemes(posed) if key else [[]] * len(posed.tasks)
        for task, scheme in zip(posed.tasks, schemes, strict=True):
            blocks += [paragraph(content.part_heading(task)), *content.prompt(task)]
            options = zip(LETTERS, _options(posed, task), strict=False)
            blocks += [paragraph(say("exam.option", letter=c, option=o)) for c, o in options]
            if not key:
                blocks += _space(task, figures)
                continue
            blocks += content.answer(posed, task)
            for stage in scheme:
                blocks += [
                    *stage.blocks,
                    paragraph(say("exam_key.earns", marks=content.worth(stage.marks))),
                ]
            blocks += content.wrong_answers(posed, task)
        heading = content.question_heading(question)
        notation = content.notation_for(posed)
        sections.append(Section(f"question-{question.number}", heading, blocks, notation=notation))
    return Document(say("exam.title", title=exam.title, key=key), sections, Notation())


def _space(task: Task, figures: bool) -> list[Block]:
    """Lines for the working, and then the places for the answers."""
    drawings = task.drawings() if figures else []
    working: list[Block] = [paragraph(_DOTTED)] * _room(task)
    return working if task.part.choices else working + (drawings or _answer_lines(task))


def _answer_lines(task: Task) -> list[Block]:
    if grid := task.grid():
        rows = [[_RULE if isinstance(cell, Blank) else cell for cell in row] for row in grid.rows]
        return [Table(grid.header, rows)]
    return [paragraph(content.label(b), _RULE * (4 if _is_wide(b) else 1)) for b in task.blanks]
