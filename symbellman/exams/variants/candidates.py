"""A question's draws by number, fair or not. Nothing here depends on the seed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from symbellman.errors import InputError
from symbellman.exams.chance import Chance
from symbellman.exams.kinds import KINDS
from symbellman.exams.spec.draws import draw_at, size_of
from symbellman.exams.spec.records import Part, Question
from symbellman.exams.tasks.blanks import UnfairError
from symbellman.exams.tasks.setting import Drawn
from symbellman.exams.tasks.task import Task
from symbellman.exams.variants import fairness

_LUCKS = 2**16
"""How many sets of episodes or planted errors go with each draw of the author's numbers."""
_PROBES, _PROBE_TRIES = 8, 200


def candidates(question: Question) -> int:
    is_random = any(KINDS[part.ask].is_random(part) for part in question.parts)
    return size_of(question.space) * (_LUCKS if is_random else 1)


def candidate(question: Question, index: int) -> tuple[Drawn, list[Task]]:
    drawn, chance = Drawn(question, draw_at(question.space, index)), Chance(index)
    return drawn, [KINDS[p.ask](p, drawn, chance.fork(p.letter)) for p in question.parts]


def _probes(question: Question) -> Iterator[list[Task]]:
    for index in islice(Chance("probe").order(candidates(question)), _PROBE_TRIES):
        tasks = candidate(question, index)[1]
        try:
            for task in tasks:
                fairness.numbers_of(task)
        except (UnfairError, InputError):
            continue
        yield tasks


@lru_cache(maxsize=16)
def telling_mistakes(question: Question) -> Mapping[Part, Sequence[str]]:
    """The mistakes that have to show in each part.

    Unless the author lists them, they are the common ones that show in most draws. To demand one
    that shows only for some answers would make those answers likelier.
    """
    probes = list(islice(_probes(question), _PROBES))

    def usual(place: int) -> list[str]:
        return [
            mistake
            for mistake in (fairness.COMMON_MISTAKES if probes else ())
            if 4 * sum(fairness.shows(tasks[place], mistake) for tasks in probes) >= 3 * len(probes)
        ]

    return {
        part: usual(place) if (wanted := part.require.mistakes_show) is True else wanted or ()
        for place, part in enumerate(question.parts)
    }
