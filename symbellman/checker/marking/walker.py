"""Going through the passages in order, and sending each to what can judge it."""

from __future__ import annotations

from symbellman import progress
from symbellman.checker.marking.choices import define_chance, judge_actions, judge_winner
from symbellman.checker.marking.conditions import without_conditions
from symbellman.checker.marking.marker import Marker
from symbellman.checker.marking.openings import (
    count_sweep,
    declares_alias,
    gives_start,
    is_supposed,
    labelled,
    matters,
)
from symbellman.checker.marking.parameters import Parameters, parameter_alone, parameters_in
from symbellman.checker.marking.tabulated import Entries, judge_table
from symbellman.checker.reading.lexemes import text_of
from symbellman.checker.reading.lexer import Lexer
from symbellman.checker.reading.markup import LINE_LENGTH
from symbellman.checker.reading.passages import Break, Passage
from symbellman.checker.reading.readings import Reading, readings_of
from symbellman.checker.reading.statements import Statement
from symbellman.checker.reading.tables import Table
from symbellman.checker.references import OWN, Ref
from symbellman.checker.verdicts import CORRECT, FOLLOWS, GIVEN, UNCHECKED, WRONG, Finding

_LOOKAHEAD = 60
_SCOPE = 1_500
"""After so many characters without them, the writer's own names may mean something else."""
_CONDITIONS = ("for", "if", "iff", "when", "whenever", "provided", "where")

Known = dict[Statement, list[Reading]]
"""Each statement's readings, kept from one pass to the next."""


class Walker:
    def __init__(self, marker: Marker, lexer: Lexer, passages: list[Passage], known: Known) -> None:
        self.marker, self.lexer, self.passages, self.known = marker, lexer, passages, known
        self.cues, self.parameters = marker.cues, Parameters(marker)
        self.entries = Entries(marker)
        self.last_own, self.confined = 0, False
        self.stated_ahead: set[Statement] = set()

    def run(self) -> list[Finding]:
        for index, passage in enumerate(self.passages):
            if isinstance(passage, list):
                self.cues.hear(passage)
            elif isinstance(passage, Break):
                self._break(passage)
            else:
                progress.report("Checking", index, len(self.passages))
                self._listen()
                count, self.confined = len(self.marker.findings), False
                if isinstance(passage, Table):
                    self._table(passage)
                else:
                    self._statement(index, passage)
                self._locate(count)
        return self.marker.findings

    def _locate(self, count: int) -> None:
        """Note the values of the free parameters on each finding after the first `count`."""
        model, truth, findings = self.marker.model, self.marker.works[0].truth, self.marker.findings
        if model and truth and model.free:
            point = tuple(truth.mdp.values[name] for name in model.free)
            confined = self.confined and len(point) == 1
            findings[count:] = [
                f._replace(point=point, confined=confined) for f in findings[count:]
            ]

    def _break(self, passage: Break) -> None:
        self.cues.stop()
        if passage.kind == "too long":
            reason = str(LINE_LENGTH.refusal("this line"))
            self.marker.refuse(
                passage.row.start, passage.row.start + 1, "check.fault", reason=reason
            )
        elif passage.kind == "heading":
            self.cues.sweep, self.cues.fresh, self.cues.otherwise = None, True, True
            self.parameters.condition = None
            self.parameters.leave_points()

    def _listen(self) -> None:
        cues, context = self.cues, self.marker.context
        cues.read()
        while context and cues.described:
            context.policies.read_sentence(*cues.described.pop(0))
        if cues.fresh:
            self.marker.works[0].beliefs.forget_own()
        if cues.otherwise and context:
            self.parameters.relax()
        cues.fresh = cues.otherwise = False

    def _readings(self, statement: Statement) -> list[Reading]:
        if statement not in self.known:
            self.known[statement] = list(readings_of(statement))
        return self.known[statement]

    def _ahead(self, index: int) -> list[Passage]:
        return self.passages[index + 1 : index + _LOOKAHEAD]

    def _trailing_condition(self, index: int) -> None:
        """`V = 8 for γ < 0.5` states its range last."""
        ahead = self._ahead(index)[:8]
        place = next((i for i, p in enumerate(ahead) if not isinstance(p, list)), None)
        if place is None or not isinstance(statement := ahead[place], Statement):
            return
        words = text_of([x for p in ahead[:place] if isinstance(p, list) for x in p]).strip(" ,(")
        reading = self._readings(statement)[0]
        if words in _CONDITIONS and (alone := parameter_alone(reading)):
            self.cues.hear([x for p in ahead[:place] if isinstance(p, list) for x in p])
            before = self.parameters.ranges
            self.parameters.state(reading, *alone)
            self.confined = self.parameters.ranges is not before and "=" not in reading.relations
            self.stated_ahead.add(statement)

    def _statement(self, index: int, statement: Statement) -> None:
        marker = self.marker
        if statement in self.stated_ahead:
            return
        if marker.model and marker.model.mdp.parameters:
            self._trailing_condition(index)
        if judge_actions(marker, statement):
            return
        if statement.relations[0].text == ":":
            self.entries.judge(self._readings(statement))
            return
        readings = labelled(marker, statement, self._readings(statement))
        first = readings[0]
        count_sweep(marker, first)
        self.parameters.note_point(first)
        if declares_alias(marker, first) or define_chance(marker, first):
            return
        if marker.model and (alone := parameter_alone(first)):
            self.parameters.state(first, *alone)
            return
        if any(isinstance(x.value, Ref) and x.value.letter == OWN for x in statement.lexemes):
            if first.terms[0].start > self.last_own + _SCOPE:
                marker.works[0].beliefs.forget_own()
            self.last_own = first.terms[-1].end
        if gives_start(marker, self.parameters, first):
            return
        trial = marker.best(readings)
        if trial.outcome.verdict != CORRECT and (parts := statement.apart()):
            opening = marker.best(readings_of(parts[0]))
            if opening.outcome.verdict == CORRECT:
                marker.record(opening)
                self._statement(index, parts[1])
                return
        unjudged = self.parameters.adrift and trial.outcome.verdict in (WRONG, FOLLOWS)
        if unjudged or (trial.outcome.fault and not matters(marker, statement, trial)):
            marker.findings.append(Finding(UNCHECKED, *first.span))
            return
        if trial.outcome.verdict == WRONG and marker.model and marker.model.mdp.parameters:
            later = [p for p in self._ahead(index) if isinstance(p, Statement)][:8]
            lone = (parameter_alone(self._readings(each)[0]) for each in later)
            trial = without_conditions(self.parameters, trial, {x[1] for x in lone if x})
        count = len(marker.findings)
        marker.record(trial)
        if trial.outcome.verdict == WRONG and is_supposed(marker, first):
            marker.findings[count:] = [Finding(GIVEN, *first.span)]
        elif remark := statement.remark:
            judge_winner(marker, trial, remark)

    def _table(self, table: Table) -> None:
        self.cues.stop()
        for statement in judge_table(self.marker, self.lexer, table):
            if not (self.marker.model and parameters_in(self._readings(statement)[0])):
                self._statement(len(self.passages), statement)
        self.cues.caption = []
