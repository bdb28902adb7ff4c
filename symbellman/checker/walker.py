"""Going through the passages in order, and sending each to what can judge it."""

from __future__ import annotations

from contextlib import suppress

from symbellman import progress
from symbellman.checker.cells import as_whole, caption_of, cells_of
from symbellman.checker.choices import choose, define_chance, judge_actions, judge_winner
from symbellman.checker.cues import text_of
from symbellman.checker.figures import bare, size_of
from symbellman.checker.lexemes import Lexeme, Lexer
from symbellman.checker.links import EQUALITIES
from symbellman.checker.marker import Marker, Trial
from symbellman.checker.markup import LINE_LENGTH
from symbellman.checker.parameters import (
    Parameters,
    mentions_values,
    parameter_alone,
    parameters_in,
)
from symbellman.checker.passages import Break, Passage
from symbellman.checker.policies import actions_in
from symbellman.checker.readings import Reading, Term, readings_of
from symbellman.checker.references import DISCOUNT, GENERAL, INDICES, OWN, Ref, own, refs_in
from symbellman.checker.statements import Statement, is_general, names_the_model, pieces_of
from symbellman.checker.tables import Table, plain
from symbellman.checker.verdicts import CORRECT, GIVEN, UNCHECKED, WRONG, Finding
from symbellman.errors import InputError
from symbellman.syntax.tree import ZERO, Call, Expr, Number, names_in

_LOOKAHEAD = 60
_SCOPE = 1_500
"""After so many characters without them, the writer's own names may mean something else."""
_COUNTERS = [own(letter) for letter in "kni"]
_CONDITIONS = ("for", "if", "iff", "when", "whenever", "provided", "where")
_RESIDUALS = ("residual", "bellman residual", "max change", "largest change", "maximum change")


class Walker:
    def __init__(
        self, marker: Marker, lexer: Lexer, passages: list[Passage], cache: dict[int, list[Reading]]
    ) -> None:
        """`cache` keeps each statement's readings from one pass to the next."""
        self.marker, self.lexer, self.passages, self.cache = marker, lexer, passages, cache
        self.cues, self.parameters = marker.cues, Parameters(marker)
        self.last_own = 0
        self.stated_ahead: set[int] = set()

    def run(self) -> list[Finding]:
        for index, passage in enumerate(self.passages):
            if isinstance(passage, list):
                self.cues.hear(passage)
            elif isinstance(passage, Break):
                self._break(passage)
            else:
                progress.report("Checking", index, len(self.passages))
                self._listen()
                self._table(passage) if isinstance(passage, Table) else self._statement(
                    index, passage
                )
        return self.marker.findings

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
        if id(statement) not in self.cache:
            self.cache[id(statement)] = list(readings_of(statement))
        return self.cache[id(statement)]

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
            self.parameters.state(reading, *alone)
            self.stated_ahead.add(id(statement))

    def _statement(self, index: int, statement: Statement) -> None:
        marker = self.marker
        if id(statement) in self.stated_ahead:
            return
        if marker.model and marker.model.mdp.parameters:
            self._trailing_condition(index)
        if judge_actions(marker, statement):
            return
        readings = self._labelled(index, statement, self._readings(statement))
        first = readings[0]
        self._count(first)
        if self._declares(first) or define_chance(marker, first):
            return
        if marker.model and (alone := parameter_alone(first)):
            self.parameters.state(first, *alone)
            return
        if any(isinstance(x.value, Ref) and x.value.letter == OWN for x in statement.lexemes):
            if first.terms[0].start > self.last_own + _SCOPE:
                marker.works[0].beliefs.forget_own()
            self.last_own = first.terms[-1].end
        if self._starts(first):
            return
        trial = marker.best(readings)
        if (trial[0].verdict != CORRECT and (parts := statement.apart())) and (
            marker.best(readings_of(parts[0]))[0].verdict == CORRECT
        ):
            marker.record(marker.best(readings_of(parts[0])))
            self.cache[id(parts[1])] = list(readings_of(parts[1]))
            self._statement(index, parts[1])
            del self.cache[id(parts[1])]
            return
        if trial[0].fault and not self._matters(statement, trial):
            marker.findings.append(Finding(UNCHECKED, first.terms[0].start, first.terms[-1].end))
            return
        if trial[0].verdict == WRONG and marker.model:
            trial = self._without_conditions(index, trial)
        marker.record(trial)
        if remark := statement.remark:
            judge_winner(marker, trial, remark.text, (remark.start, remark.end))

    def _matters(self, statement: Statement, trial: Trial) -> bool:
        """Whether a statement that cannot be read was surely meant as a calculation."""
        fault, lexemes = trial[0].fault, statement.lexemes
        assert fault is not None
        if "past the limit" in fault.reason or names_the_model(lexemes):
            return True
        if any(x.kind == "BAD" for x in lexemes):
            return True
        figures = [
            term for term in statement.terms if any(isinstance(x.value, Number) for x in term)
        ]
        plainly = not any(map(is_general, statement.terms)) and len(figures) == len(statement.terms)
        named = any(isinstance(x.value, Ref) for x in lexemes)
        return plainly and (
            self.marker.model is not None
            or (not named and ("closed" in fault.reason or "zero" in fault.reason))
        )

    def _labelled(self, index: int, statement: Statement, readings: list[Reading]) -> list[Reading]:
        """Give a left side to `V(s1): 2 + 3 = 5` and to `residual = 0.4`."""
        context, before = self.marker.context, self.cues.sentence[-2:]
        terms, relations = readings[0]
        if context is None or mentions_values(readings[0]):
            return readings
        heads: list[Expr] = []
        if len(before) == 2 and before[1].text == ":" and names_the_model(before[:1]):
            ref, at = before[0].value, before[1].start
            if (
                isinstance(ref, Ref)
                and not ref.typed
                and 0 <= terms[0].start - at < 6
                and terms[0].expr
            ):
                return [
                    Reading((Term(ref, at, at), *r.terms), ("=", *r.relations)) for r in readings
                ]
        if (
            statement.terms[0][:1]
            and statement.terms[0][0].value is GENERAL
            and relations[0] in EQUALITIES
        ):
            words = statement.terms[0][0].text.lower()
            latest = context.valued[-1][1] if context.valued else None
            if latest is not None and len(statement.terms[0]) == 1 and words.endswith(_RESIDUALS):
                steps = [
                    Ref("V", sweep=k) - Ref("V", sweep=k - 1) for k in (latest, latest + 1) if k
                ]
                heads = [Call("norm", (step,)) for step in steps]
        labelled = [
            Reading((r.terms[0]._replace(expr=h), *r.terms[1:]), r.relations)
            for h in heads
            for r in readings
        ]
        return labelled or readings

    def _count(self, reading: Reading) -> None:
        """`k = 2` says which sweep comes next."""
        head, count = (term.expr for term in reading.terms[:2])
        if self.marker.model is None or head not in _COUNTERS or reading.relations != ("=",):
            return
        if isinstance(count, Number) and count.digits.isdecimal() and len(count.digits) < 6:
            self.cues.sweep = int(count.digits)

    def _declares(self, reading: Reading) -> bool:
        """`x = V(Study)`, or `V(Study) = x`."""
        sides = [term.expr for term in reading.terms]
        if self.marker.model is None or reading.relations not in (("=",), ("←",)):
            return False
        for name, value in (sides, sides[::-1]):
            if not (isinstance(name, Ref) and isinstance(value, Ref)):
                return False
            typed = name.names[0] if name.letter == OWN else name.typed
            short = name.letter == OWN or (
                typed in self.marker.words.aliases and len(self.marker.findings) < 8
            )
            if (short and value.letter in ("V", "Q") and value.names and not value.is_general) and (
                typed not in self.cues.aliases and (name.letter == OWN or not value.typed)
            ):
                self.cues.aliases[typed] = value
                self.marker.findings.append(
                    Finding(CORRECT, reading.terms[0].start, reading.terms[1].end)
                )
                return True
        return False

    def _starts(self, reading: Reading) -> bool:
        """`V_0 = 0`, and starting values of the writer's own where none were given."""
        model, (*heads, last) = self.marker.model, [term.expr for term in reading.terms]
        if (
            model is None
            or last is None
            or bare(last) is None
            or set(reading.relations) - {"=", "←"}
        ):
            return False
        refs = [head for head in heads if isinstance(head, Ref)]
        if last == ZERO:
            refs = [as_whole(ref) if ref.typed == "0" else ref for ref in refs]
        if len(refs) < len(heads) or not all(
            r.letter == "V" and r.sweep == 0 and not r.relative for r in refs
        ):
            return False
        acting = list(model.mdp.transitions)
        states = [
            s for r in refs for s in (acting if not r.names or r.names[0] in INDICES else r.names)
        ]
        if not states or not set(states) <= set(acting) or model.method:
            return False
        swept = any(sweep for _, sweep in self.marker.context.valued)  # type: ignore[union-attr]
        with suppress(InputError):
            value = model.mdp.value_of(last)
            if model.initial is None and not swept and any(model.start[s] != value for s in states):
                self.parameters.start |= dict.fromkeys(states, value)
                self.parameters.move(self.parameters.ranges)
        for state in states:
            terms = (reading.terms[0]._replace(expr=refs[0].at(state)), reading.terms[-1])
            self.marker.record(self.marker.best([Reading(terms, ("=",))]))
        return True

    def _without_conditions(self, index: int, trial: Trial) -> Trial:
        """A false link may be a condition on a parameter, which claims nothing."""
        outcome, model, seen = trial[0], self.marker.model, self.marker.seen
        assert model is not None and seen is not None
        statements = [p for p in self._ahead(index) if isinstance(p, Statement)][:8]
        solved = {alone[1] for s in statements if (alone := parameter_alone(self._readings(s)[0]))}
        for place, link in enumerate(outcome.links):
            left, right = link.match.left, link.match.right
            if link.verdict != WRONG:
                continue
            names = set(names_in(left.expr) + names_in(right.expr))
            free = bool(names - set(seen.values) - {DISCOUNT}) or bool(
                seen.free_parameters and left.refs + right.refs
            )
            compares = all(side.refs and side.refs[0].letter == "Q" for side in (left, right))
            if link.relation not in EQUALITIES:
                supposed = free or bool(solved and (names & solved or compares))
            elif left.refs or right.refs:
                difference = (
                    len(left.refs) > 1
                    and left.refs[0].letter == "Q"
                    and bare(right.expr) is not None
                    and not size_of(bare(right.expr))
                )
                supposed = (compares or difference) and (free or bool(solved))
            else:
                both = bool(names_in(left.expr) and names_in(right.expr))
                supposed = not link.anchor.refs and (
                    bool(names & solved) or (free and not both) or (free and self.cues.supposes)
                )
            if supposed:
                outcome.links[place:] = [link._replace(verdict=GIVEN, relation="≠")]
                if names and not refs_in(left.expr, right.expr) and link.relation in EQUALITIES:
                    self.parameters.condition = (left.expr, right.expr)
                    self.parameters.answered = False
            break
        return trial

    def _table(self, table: Table) -> None:
        marker = self.marker
        self.cues.stop()
        caption, claimed = caption_of(self.cues.caption), set()
        about = text_of(self.cues.caption).lower()
        other = not table.header and any(
            word in about for word in ("reward", "probabilit", "error", "change", "cost of")
        )
        for subject, cell in (
            cells_of(table, self.lexer, caption) if marker.model and not other else ()
        ):
            span = cell.places[0], cell.places[-1]
            claimed.add(id(cell))
            if isinstance(subject, Ref) and subject.letter == "pi" and len(subject.names) == 1:
                if actions := actions_in(plain(cell), marker.words, whole=True):
                    choose(marker, subject, actions, span)
                continue
            lexemes = [x for x in self.lexer(cell) if x.kind != "EDGE"]
            head = [
                Lexeme("ATOM", subject, span[0], span[0], 0, ""),
                Lexeme("RELATION", "=", span[0], span[0], 0, "="),
            ]
            statement = next(
                pieces_of(
                    head[: 1 + (lexemes[:1] == [] or lexemes[0].kind != "RELATION")] + lexemes
                )
            )
            if isinstance(statement, Statement) and any(
                x.kind == "ATOM" for x in statement.lexemes[1:]
            ):
                trial = marker.best(readings_of(statement))
                if not trial[0].fault or len(lexemes) > 2:
                    marker.record(trial)
                if remark := statement.remark:
                    judge_winner(marker, trial, remark.text, (remark.start, remark.end))
        conditional = any(plain(cell).lower() in ("range", "point") for cell in table.header)
        for cell in (c for row in (table.header, *table.rows) for c in row if id(c) not in claimed):
            for piece in (
                pieces_of(self.lexer(cell))
                if not conditional and ("=" in cell.text or "≈" in cell.text)
                else ()
            ):
                if isinstance(piece, Statement):
                    self.cache[id(piece)] = readings = list(readings_of(piece))
                    if not (marker.model and parameters_in(readings[0])):
                        self._statement(len(self.passages), piece)
                    del self.cache[id(piece)]
        self.cues.caption = []
