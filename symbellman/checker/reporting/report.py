"""The verdicts on one piece of working, as data, as terminal text and as a document."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from symbellman.checker.verdicts import GIVEN, UNCHECKED, UNREADABLE, VERDICTS, WRONG, Finding
from symbellman.files import PathLike
from symbellman.model.mdp import MDP
from symbellman.render.blocks import Sentence, say
from symbellman.syntax.notation import Notation
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import Chain

if TYPE_CHECKING:
    from symbellman.render.document import Document

PROSE = "prose"


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    finding: Finding | None
    columns: tuple[int, int] | None = None
    """The first and last column of the fault, counted from 1."""

    @classmethod
    def of(cls, number: int, text: str, start: int, finding: Finding | None) -> Line:
        if finding is None or finding.verdict not in (WRONG, UNREADABLE):
            return cls(number, text, finding)
        span = text[finding.start - start : finding.end - start]
        first = finding.start - start + len(span) - len(span.lstrip()) + 1
        return cls(number, text, finding, (first, first + max(len(span.strip()), 1) - 1))

    @property
    def status(self) -> str:
        """The verdict, or else `given`, `not checked` or `prose`."""
        return self.finding.verdict if self.finding else PROSE

    @property
    def verdict(self) -> str | None:
        return self.status if self.status in VERDICTS else None

    @property
    def mistakes(self) -> list[str]:
        """The ids of the mistakes that the line is consistent with, the likeliest first."""
        return [slip.mistake for slip in self.finding.slips] if self.finding else []

    def explanation(self) -> list[Sentence]:
        """For a faulty line: the reading, what is wrong, the correction and the likely cause.

        For a line that is right in some cases only, it says which.
        """
        if (finding := self.finding) is None or finding.reason is None:
            return []
        found = [say("check.read_as", **_parts(finding.reading))] if finding.reading else []
        found.append(finding.reason)
        if finding.corrected:
            found.append(say("check.should_be", **_parts(finding.corrected)))
        told = finding.slips[: 2 if finding.together else 1]
        if told:
            others = self.mistakes[len(told) :]
            causes = [{"id": slip.mistake, "advice": slip.feedback} for slip in told]
            found.append(say("check.consistent", causes=causes, others=others))
        elif finding.verdict == WRONG and not finding.partly:
            found.append(say("check.unexplained"))
        return found


def _parts(claim: Chain) -> dict[str, Any]:
    """A relation that is quoted, not asserted, goes to the template in pieces."""
    return {"terms": claim.terms, "relations": claim.relations}


@dataclass(frozen=True, repr=False)
class Report:
    every_line: tuple[Line, ...]
    mdp: MDP | None = None
    name: str | None = None

    @cached_property
    def lines(self) -> list[Line]:
        """Those that got a verdict."""
        return [line for line in self.every_line if line.verdict]

    @property
    def faults(self) -> list[Line]:
        return [line for line in self.lines if line.verdict in (WRONG, UNREADABLE)]

    @property
    def ok(self) -> bool:
        """Whether no line is wrong or unreadable."""
        return not self.faults

    @property
    def counts(self) -> dict[str, int]:
        """How many lines have each status. Blank lines are not counted."""
        found = Counter(line.status for line in self.every_line if line.text.strip())
        return {status: found[status] for status in (*VERDICTS, GIVEN, UNCHECKED, PROSE)}

    @property
    def notation(self) -> Notation:
        return self.mdp.notation if self.mdp else Notation()

    def summary(self) -> Sentence:
        counts = {status.replace(" ", "_"): count for status, count in self.counts.items()}
        free = self.mdp.free_parameters if self.mdp and not self.ok else []
        first = self.faults[0].number if self.faults else None
        return say("check.summary", **counts, first=first, free=free)

    def as_json(self) -> dict[str, Any]:
        from symbellman.checker.reporting.listing import Speaker

        printer, speak = TextPrinter(self.notation), Speaker(self.notation)

        def described(line: Line) -> dict[str, Any]:
            found = {"line": line.number, "verdict": line.verdict, "mistakes": line.mistakes}
            if line.finding and line.finding.partly and line.finding.reason:
                found["holds"] = speak(line.finding.reason)
            if line.finding is None or line.columns is None:
                return found
            reading, corrected = line.finding.reading, line.finding.corrected
            return found | {
                "column": line.columns[0],
                "end_column": line.columns[1],
                "reading": reading and printer(reading),
                "corrected": corrected and printer(corrected),
                "message": " ".join(map(speak, line.explanation())),
            }

        others = (GIVEN, UNCHECKED)
        return {
            "lines": list(map(described, self.lines)),
            "not_checked": [line.number for line in self.every_line if line.status in others],
            "counts": self.counts,
        }

    def listing(self, every_line: bool = True, colour: bool = False, **settings: Any) -> str:
        """For a terminal, with each faulty span marked. The keywords are those of `render`."""
        from symbellman.checker.reporting.listing import listing

        return listing(self, every_line, colour, **settings)

    def document(self) -> Document:
        """The working, annotated."""
        from symbellman.checker.reporting.annotated import annotated

        return annotated(self)

    def save(self, path: PathLike, **settings: Any) -> None:
        self.document().save(path, **settings)

    def __str__(self) -> str:
        return self.listing()

    def __repr__(self) -> str:
        return f"<Report: {', '.join(f'{n} {status}' for status, n in self.counts.items() if n)}>"
