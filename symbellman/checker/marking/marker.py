"""One pass through the working, at one point of any free parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from symbellman.checker.explaining.faults import explained
from symbellman.checker.judging.chains import Link, Outcome, judge
from symbellman.checker.judging.figures import bare, significant
from symbellman.checker.judging.givens import is_parameter
from symbellman.checker.judging.links import Work
from symbellman.checker.judging.memory import remember
from symbellman.checker.marking.binding import bind
from symbellman.checker.marking.policies import Policies
from symbellman.checker.marking.settings import Context, Counting, Setting
from symbellman.checker.reading.cues import Cues
from symbellman.checker.reading.readings import Reading, Term
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import OPTIMAL, OWN, Ref, flattened, is_list, is_whole, refs_in
from symbellman.checker.values.model import Model, Sample
from symbellman.checker.values.relations import EQUALITIES
from symbellman.checker.verdicts import (
    CORRECT,
    FOLLOWS,
    GIVEN,
    UNCHECKED,
    UNREADABLE,
    WRONG,
    Finding,
)
from symbellman.model.mdp import MDP
from symbellman.render.blocks import say
from symbellman.syntax.tree import Expr, Number, ungrouped

_PREFERENCE = (CORRECT, FOLLOWS, WRONG, GIVEN, UNREADABLE, None)
_EXPLAINED = 500


class Trial(NamedTuple):
    """An outcome, with the setting that gave it and the chain as it was typed."""

    outcome: Outcome
    setting: Setting | None
    typed: Reading


def _turned(reading: Reading) -> Reading:
    """`2 + 3 = 5 = V(s)` is read from its right end."""
    *others, last = (term.expr for term in reading.terms)
    if not isinstance(last, Ref) or any(e is None or refs_in(e) for e in others):
        return reading
    if any(relation not in EQUALITIES for relation in reading.relations):
        return reading
    start, end = reading.terms[0][1:3]
    return Reading(
        (Term(last, start, end), *reading.terms[:-1]),
        reading.relations[-1:] + reading.relations[:-1],
    )


def _evaluates(reading: Reading) -> bool:
    """`γ³ = 0.729` works out a formula in constants, and gives none of them a new value."""
    formula, result = (term.expr for term in reading.terms[:2])
    if formula is None or isinstance(formula, Ref) or not (number := result and bare(result)):
        return False
    worked = isinstance(number, Number) and number.places > 0 and significant(number) > 2
    return worked and all(ref.letter == OWN and is_parameter(ref) for ref in refs_in(formula))


def _entries(term: Term, exprs: list[Expr]) -> list[Term]:
    spans = term.entries if len(term.entries) == len(exprs) else [term[1:3]] * len(exprs)
    return [Term(expr, *span) for expr, span in zip(exprs, spans, strict=True)]


class Marker:
    """Chooses among the readings of a chain, and records what is found."""

    def __init__(
        self,
        model: Model | None,
        words: Vocabulary,
        sample: Sample,
        counting: Counting,
        explained: set[tuple[int, int]],
    ) -> None:
        self.model, self.words, self.sample = model, words, sample
        self.cues = Cues(words)
        self.context = (
            Context(model, self.cues, Policies(model, words), counting) if model else None
        )
        self.works = [Work(model.truth(sample, {}, {}) if model else None)]
        """The first is the model's. A second has values that the writer gave the parameters."""
        self.seen: MDP | None = model.mdp if model else None
        self.findings: list[Finding] = []
        self.open_head: Expr | None = None
        """The left side of the last chain, if that stopped short of a number."""
        self.explained = explained
        """The wrong links that have had a diagnosis. Passes share them, as only the first shows."""

    def _trials(self, readings: Iterable[Reading]) -> Iterator[Trial]:
        for typed in map(_turned, readings):
            continued = typed.terms[0].expr == self.open_head
            for work in self.works:
                if self.context is None or work.truth is None:
                    claimed = continued or (_evaluates(typed) and not self.cues.supposes)
                    yield Trial(judge(work, typed, claimed), None, typed)
                    continue
                seen = []
                for setting in self.context.settings(work, typed):
                    if (reading := bind(self.context, work.truth, typed, setting)) not in seen:
                        seen.append(reading)
                        yield Trial(judge(work, reading, continued), setting, typed)

    def best(self, readings: Iterable[Reading]) -> Trial:
        """The first reading that is right, or else the likeliest of the least wrong."""

        def rank(trial: Trial) -> tuple[int, int]:
            outcome = trial.outcome
            return _PREFERENCE.index(outcome.verdict), outcome.work.tainted

        found = []
        for trial in self._trials(readings):
            found.append(trial)
            if trial.outcome.verdict == CORRECT and len(trial.outcome.links) >= len(
                found[0].outcome.links
            ):
                return trial
        most = max(len(trial.outcome.links) for trial in found)
        return min((trial for trial in found if len(trial.outcome.links) == most), key=rank)

    def entries(self, trial: Trial) -> list[Reading]:
        """A chain of vectors as one chain for each entry, if each of its terms lists them."""
        outcome = trial.outcome
        truth = outcome.work.truth
        columns: list[list[Expr]] = []
        for term in outcome.reading.terms:
            expr = term.expr and ungrouped(term.expr)
            if isinstance(expr, Ref) and expr.letter == "V" and truth and expr.names[:1] != ("",):
                columns.append([expr.at(state) for state in truth.listed(expr) if is_whole(expr)])
            elif expr is not None and is_list(expr):
                columns.append(flattened(expr))
            else:
                return []
        if len(set(map(len, columns))) > 1 or not refs_in(*columns[0]):
            return []
        terms, relations = outcome.reading
        entries = (_entries(term, column) for term, column in zip(terms, columns, strict=True))
        return [Reading(row, relations) for row in zip(*entries, strict=True)]

    def _wrong(self, outcome: Outcome, link: Link, typed: Reading) -> Finding:
        span = link.terms[1].start, link.terms[1].end
        if span in self.explained or len(self.explained) >= _EXPLAINED:
            return Finding(WRONG, *span, say("check.false_link"))
        self.explained.add(span)
        return explained(outcome, link, typed, self.seen)

    def record(self, trial: Trial) -> None:
        outcome, setting, typed = trial
        terms, work = outcome.reading.terms, outcome.work
        refs = outcome.refs
        if (outcome.verdict == WRONG and setting and setting.policy and self.context) and (
            len(self.context.unnamed_policies([Ref("V", whose="π")])) > 2
        ):
            self.refuse(terms[0].start, terms[0].end, "check.which_policy")
            return
        if self.context and setting:
            self.context.adopt(outcome.reading, setting, outcome.verdict == CORRECT)
        parts = [judge(work, reading) for reading in self.entries(trial)] if outcome.links else []
        self.findings.append(Finding(UNCHECKED, *outcome.reading.span))
        if fault := outcome.fault:
            self.refuse(fault.place, fault.place + 1, "check.fault", reason=fault.reason)
        by_cases = any(ref.whose == OPTIMAL for ref in refs)
        sweep = max((ref.sweep or 0 for ref in refs), default=0) or None
        for index, part in enumerate(parts or [outcome]):
            part = judge(work, part.reading) if parts else part
            for link in () if fault else part.links:
                verdict = FOLLOWS if work.tainted and link.verdict == CORRECT else link.verdict
                left, right = link.terms
                if verdict == WRONG:
                    found = self._wrong(part, link, typed)
                else:
                    first = link is part.links[0] and (not parts or index == 0)
                    found = Finding(
                        verdict, min(left.start, right.start) if first else right.start, right.end
                    )
                self.findings.append(found._replace(by_cases=by_cases, sweep=sweep))
            remember(part)
        last = terms[-1].expr
        self.open_head = typed.terms[0].expr if last is not None and not bare(last) else None

    def refuse(self, start: int, end: int, key: str, **facts: object) -> None:
        self.findings.append(Finding(UNREADABLE, start, end, say(key, **facts)))

    def restart(self, work: Work) -> None:
        """Go on in another model, keeping only the writer's own names."""
        own, givens = self.works[0].beliefs.givens, work.beliefs.givens
        givens.closed, givens.finished = dict(own.closed), set(own.finished)
        self.works = [work]
