"""The marks of a class, and how they are printed and saved."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from symbellman.errors import InputError, excerpt
from symbellman.exams.formatting import heading_of, marks_text
from symbellman.exams.manifest.stored import BY_HAND, Json
from symbellman.exams.marking import judging
from symbellman.files import PathLike, csv_text, write_file


class Mark(NamedTuple):
    column: str
    given: str
    verdict: str
    """correct, follows, wrong, blank, close, unreadable, missing or by-hand."""
    marks: Fraction | None
    """None if it is flagged for the marker."""
    out_of: Fraction
    mistakes: tuple[str, ...] = ()
    """Those of the catalogue with which the answer is consistent."""
    note: str = ""

    @property
    def remark(self) -> str:
        causes = f"consistent with {' or '.join(self.mistakes)}" if self.mistakes else ""
        given = f" '{excerpt(self.given)}'" if self.given and self.marks is None else ""
        reasons = "; ".join(filter(None, (causes, self.note)))
        return f"{self.column} {self.verdict}{given}" + (f" ({reasons})" if reasons else "")


class Student(NamedTuple):
    name: str
    variant: str
    marks: Sequence[Mark]

    @property
    def total(self) -> Fraction:
        """Of the answers that are settled."""
        return sum((mark.marks for mark in self.marks if mark.marks), Fraction(0))

    @property
    def flagged(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.marks is None]

    @property
    def pending(self) -> Fraction:
        """The marks that the flagged answers could still earn."""
        return sum((mark.out_of for mark in self.flagged), Fraction(0))


@dataclass(frozen=True)
class Marking:
    columns: Sequence[Json]
    students: Sequence[Student]

    @property
    def out_of(self) -> Fraction:
        return sum((Fraction(column["marks"]) for column in self.columns), Fraction(0))

    def as_json(self) -> dict[str, Any]:
        def plain(mark: Mark) -> dict[str, Any]:
            marks = None if mark.marks is None else str(mark.marks)
            return mark._asdict() | {"marks": marks, "out_of": str(mark.out_of)}

        students = [
            {
                "student": student.name,
                "variant": student.variant,
                "total": str(student.total),
                "pending": str(student.pending),
                "answers": list(map(plain, student.marks)),
            }
            for student in self.students
        ]
        return {"out_of": str(self.out_of), "students": students}

    def as_csv(self) -> str:
        """A total is left empty while any of its answers is flagged."""
        header = ["student", "variant", "total", "settled", "pending"]
        rows = [
            [
                student.name,
                student.variant,
                "" if student.flagged else marks_text(student.total),
                marks_text(student.total),
                marks_text(student.pending),
                *("REVIEW" if m.marks is None else marks_text(m.marks) for m in student.marks),
                "; ".join(m.remark for m in student.marks if _is_worth_noting(m)),
            ]
            for student in self.students
        ]
        return csv_text([[*header, *map(heading_of, self.columns), "notes"], *rows])

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        if Path(path).is_file() and not _holds_marks(Path(path)):
            raise InputError(f"{path} is not an earlier file of marks. Name another file.")
        if Path(path).exists() and not overwrite:
            raise InputError(f"{path} exists already. Name another file, or add --overwrite.")
        write_file(path, self.as_csv())

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        for student in self.students:
            pending = f", and {marks_text(student.pending)} to review" if student.flagged else ""
            total = f"{marks_text(student.total)} of {marks_text(self.out_of)}"
            yield f"{excerpt(student.name)} ({student.variant}): {total}{pending}"
            for mark in filter(_is_worth_noting, student.marks):
                yield f"  {'REVIEW' if mark.marks is None else '':6}  {mark.remark}"
        yield self.summary

    @property
    def summary(self) -> str:
        flagged = sum(len(student.flagged) for student in self.students)
        return f"Students marked: {len(self.students):,}. Answers to review: {flagged:,}."


def _holds_marks(path: Path) -> bool:
    """Or nothing. A slip of the hand must not replace the manifest or the students' answers."""
    with path.open("rb") as stream:
        first = stream.readline(1000).replace(b"\0", b"")
    return not first or bool(re.search(rb"settled\W+pending", first))


def _is_worth_noting(mark: Mark) -> bool:
    return mark.marks is None or mark.verdict not in (judging.CORRECT, BY_HAND)
