"""Variants: each question's draws in an order that the seed fixes, less the unfair ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice, starmap
from typing import Any

from symbellman import progress
from symbellman.errors import InputError, LimitError
from symbellman.exams.chance import Chance
from symbellman.exams.spec.records import Exam, Part, Question, place_of
from symbellman.exams.tasks.blanks import UnfairError
from symbellman.exams.tasks.setting import Drawn
from symbellman.exams.tasks.task import Task
from symbellman.exams.variants import fairness
from symbellman.exams.variants.candidates import candidate, candidates, telling_mistakes
from symbellman.exams.variants.choices import Choice, choices_for
from symbellman.exams.variants.parallel import quietly
from symbellman.limits import Limit
from symbellman.syntax.text import PythonPrinter

VARIANTS = Limit("EXAM_VARIANTS", 5_000, "variants")
TRIES = Limit("EXAM_TRIES", 20_000, "draws rejected in a row")
_REASONS = 12
_CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
"""With no vowels, a spreadsheet takes no id for a date."""


@dataclass(frozen=True, eq=False)
class Posed:
    """One question with its numbers drawn."""

    drawn: Drawn
    tasks: Sequence[Task]
    choices: Mapping[Task, Sequence[Choice]]
    chance: Chance

    @property
    def question(self) -> Question:
        return self.drawn.question

    @property
    def numbers(self) -> dict[str, str]:
        return {name: PythonPrinter()(value) for name, value in self.drawn.draw.items()}


@dataclass(frozen=True, eq=False)
class Variant:
    exam: Exam
    number: int
    questions: Sequence[Posed]

    @cached_property
    def id(self) -> str:
        """`007-KXR`. The letters depend on the paper, so a mistyped or foreign id shows."""
        content = [repr((p.numbers, p.chance.fork("id").below(2**32))) for p in self.questions]
        chance = Chance(self.number, *content)
        code = "".join(_CODE_LETTERS[chance.below(len(_CODE_LETTERS))] for _ in range(3))
        return f"{self.number:03}-{code}"


class Supply:
    """The fair draws of one question."""

    def __init__(self, question: Question, chance: Chance) -> None:
        self.question, self.chance = question, chance
        self.size = candidates(question)
        self.rejected: Counter[str] = Counter()
        self.tried = 0
        self._seen: set[Any] = set()
        self._avoided: set[Any] = set()

    def _answers(self, tasks: Sequence[Task]) -> list[Any]:
        """What no two variants may share."""
        if self.question.distinct == "part":
            parts = ((task.part.letter, fairness.answers_of(task, True)) for task in tasks)
            if found := [each for each in parts if each[1]]:
                return found
        for numeric in (True, False):
            if any(whole := tuple(fairness.answers_of(task, numeric) for task in tasks)):
                return [whole]
        return []

    def _posed(self, index: int, number: int) -> Posed:
        drawn, tasks = candidate(self.question, index)
        with _rejecting():
            fairness.check_conditions(self.question.where, drawn.numbers)
            self.question.story.told(drawn.numbers)
            if self.question.model:
                drawn.mdp  # noqa: B018 - building the model validates it
        for task in tasks:
            with _rejecting(task.part):
                fairness.check_part(task)
                task.part.text.told(drawn.numbers)
                task.part.answer.told(drawn.numbers)
        answers = self._answers(tasks)
        if not self._avoided.isdisjoint(answers or [frozenset(drawn.draw.items())]):
            raise UnfairError("answers that no paper has")
        if self.question.distinct != "no" and not self._seen.isdisjoint(answers):
            raise UnfairError(f"distinct: {self.question.distinct}")
        for task in tasks:
            for mistake in telling_mistakes(self.question)[task.part]:
                if not fairness.shows(task, mistake):
                    raise UnfairError(f"mistakes_show: {mistake}, in part ({task.part.letter})")
        posed = self._with_choices(drawn, tasks, number)
        self._seen.update(answers)
        return posed

    def _with_choices(self, drawn: Drawn, tasks: Sequence[Task], number: int) -> Posed:
        # The rank belongs to the variant's number, so that rejections cannot bias it.
        chance, choices = self.chance.fork("variant", number), {}
        for task in tasks:
            if count := task.part.choices:
                with _rejecting(task.part):
                    own = chance.fork(task.part.letter)
                    choices[task] = choices_for(task, task.blanks[0], count, own)
                    if len(choices[task]) < count:
                        raise UnfairError(f"choices: {count}")
        return Posed(drawn, tasks, choices, chance)

    def avoid(self, posed: Iterable[Posed]) -> None:
        """Give no variant that has the answers of one of these."""
        for each in posed:
            self._avoided.update(self._answers(each.tasks), [frozenset(each.drawn.draw.items())])

    def fresh(self, most_tries: int | None = None) -> Iterator[Posed]:
        """Each fair draw once."""
        found = in_a_row = 0
        for index in islice(self.chance.fork("draws").order(self.size), most_tries):
            self.tried += 1
            try:
                with quietly():
                    posed = self._posed(index, found + 1)
                yield posed
                found, in_a_row = found + 1, 0
            except UnfairError as error:
                self.rejected[str(error)] += 1
                if (in_a_row := in_a_row + 1) >= TRIES.value:
                    return
                if in_a_row % 100 == 0:
                    progress.report(f"Question {self.question.number}, draws tried", self.tried)

    def take(self, count: int) -> Iterator[Posed]:
        found: list[Posed] = []
        for posed in islice(self.fresh(), count):
            found.append(posed)
            yield posed
        if found and (self.size == 1 or self.question.distinct == "no"):
            for posed in islice(cycle(list(found)), count - len(found)):
                with suppress(UnfairError):
                    posed = self._with_choices(posed.drawn, posed.tasks, len(found) + 1)
                found.append(posed)
                yield posed
        if len(found) < count:
            raise self.shortage(len(found), count)

    def shortage(self, found: int, wanted: int) -> InputError:
        place = place_of(self.question.origin, self.question.path)
        whole = self.tried == self.size
        tried = f"{'All' if whole else 'The first'} {self.tried:,} draws were tried"
        tried = "It draws nothing" if self.size == 1 else tried
        lines = [
            f"{place} has {found:,} fair variant{'s' * (found != 1)}, not the {wanted:,} asked for."
            f" {tried}" + (". These requirements rejected so many:" if self.rejected else ".")
        ]
        counts = self.rejected.most_common()
        if rest := sum(n for _, n in counts[_REASONS:]):
            counts[_REASONS:] = [("other reasons", rest)]
        lines += [f"{n:>9,}  {reason}" for reason, n in counts]
        advice = "Add values under 'draw', or relax a requirement under 'require'"
        more = "" if whole else f", or search for longer by setting {TRIES.variable}"
        return InputError("\n".join([*lines, f"{advice}{more}."]))


@contextmanager
def _rejecting(part: Part | None = None) -> Iterator[None]:
    """Numbers that the model or the solver refuses are one more reason to draw again."""
    place = f", in part ({part.letter})" if part else ""
    try:
        yield
    except UnfairError as error:
        raise UnfairError(f"{error}{place}") from None
    except LimitError:
        raise
    except InputError as error:
        reason = str(error).split(". ")[0].rstrip(".")
        raise UnfairError(f"valid numbers{place} ({reason})") from None


def make_variants(exam: Exam, count: int, seed: int | str = 0) -> list[Variant]:
    """Variants 1 to `count`. Asking for more leaves the earlier ones as they were."""
    return list(drawing(exam, count, seed))


def drawing(exam: Exam, count: int, seed: int | str) -> Iterator[Variant]:
    """The same, one by one."""
    if count < 1:
        raise InputError("ask for at least one variant.")
    VARIANTS.check(count, f"{count:,} variants")
    columns = [Supply(q, Chance(str(seed), q.number)).take(count) for q in exam.questions]

    def variant(number: int, row: Sequence[Posed]) -> Variant:
        progress.report("Drawing variants", number, count)
        return Variant(exam, number, row)

    return starmap(variant, enumerate(zip(*columns, strict=True), 1))
