"""The kinds of part, by what an exam file writes after `ask`."""

from __future__ import annotations

from symbellman.exams.kinds.bounds import ErrorBound, SweepsEnough
from symbellman.exams.kinds.control import Improve, Optimal
from symbellman.exams.kinds.equations import Equations
from symbellman.exams.kinds.find_error import FindError
from symbellman.exams.kinds.learning import Learn
from symbellman.exams.kinds.sweeps import Sweeps
from symbellman.exams.kinds.text import FreeText
from symbellman.exams.kinds.threshold import Threshold
from symbellman.exams.kinds.values import ActionValues, ClosedForm, StateValues
from symbellman.exams.tasks.task import Task

KINDS: dict[str, type[Task]] = {
    "equations": Equations,
    "values": StateValues,
    "q": ActionValues,
    "sweeps": Sweeps,
    "improve": Improve,
    "optimal": Optimal,
    "threshold": Threshold,
    "bound": ErrorBound,
    "sweeps-enough": SweepsEnough,
    "closed-form": ClosedForm,
    "learn": Learn,
    "find-error": FindError,
    "text": FreeText,
}
