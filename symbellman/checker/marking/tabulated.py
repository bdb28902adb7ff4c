"""Judging the cells of a table or a grid."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from symbellman.checker.marking.choices import choose, judge_winner
from symbellman.checker.marking.marker import Marker
from symbellman.checker.reading.actions import actions_in
from symbellman.checker.reading.cells import caption_of, cells_of
from symbellman.checker.reading.lexemes import Lexeme, kind_at, text_of, without_edges
from symbellman.checker.reading.lexer import Lexer
from symbellman.checker.reading.markup import Row
from symbellman.checker.reading.readings import Reading, readings_of
from symbellman.checker.reading.statements import Statement, pieces_of
from symbellman.checker.reading.tables import Table, arrows, plain
from symbellman.checker.references import OPTIMAL, Ref
from symbellman.checker.verdicts import CORRECT, UNCHECKED, Finding
from symbellman.syntax.tree import Expr

_NOT_VALUES = ("reward", "probabilit", "error", "change", "cost of")
_OF_VALUES = re.compile(r"\b(?:value|utilit|sweep|iteration|answer|result|solution|[vu](?![a-z]))")


def _judge_cell(marker: Marker, subject: Expr, cell: Row, lexemes: list[Lexeme]) -> None:
    start = cell.places[0]
    head = [Lexeme("ATOM", subject, start, start, 0, "")]
    if kind_at(lexemes, 0) != "RELATION":
        head.append(Lexeme("RELATION", "=", start, start, 0, "="))
    statement = next(pieces_of(head + lexemes))
    if isinstance(statement, Statement) and any(x.kind == "ATOM" for x in statement.lexemes[1:]):
        trial = marker.best(readings_of(statement))
        if not trial.outcome.fault or len(lexemes) > 1:
            marker.record(trial)
        if remark := statement.remark:
            judge_winner(marker, trial, remark)


def judge_table(marker: Marker, lexer: Lexer, table: Table) -> Iterator[Statement]:
    """Judge each cell whose row and column say what it holds. Yield the equations in the others."""
    caption, claimed = caption_of(marker.cues.caption), set()
    about = text_of(marker.cues.caption).lower()
    if caption == Ref("V") and not table.header and "optimal policy" in about:
        caption = Ref("pi", (), OPTIMAL)
    other = not table.header and any(word in about for word in _NOT_VALUES)
    for subject, cell in cells_of(table, lexer, caption) if marker.model and not other else ():
        claimed.add(id(cell))
        if isinstance(subject, Ref) and subject.letter == "pi" and len(subject.names) == 1:
            typed = plain(cell) if table.header else arrows(cell)
            if actions := actions_in(typed, marker.words, whole=True):
                choose(marker, subject, actions, (cell.places[0], cell.places[-1]))
        else:
            _judge_cell(marker, subject, cell, without_edges(lexer(cell)))
    if any(plain(cell).lower() in ("range", "point") for cell in table.header):
        return
    for cell in (cell for row in (table.header, *table.rows) for cell in row):
        if id(cell) not in claimed and ("=" in cell.text or "≈" in cell.text):
            yield from (piece for piece in pieces_of(lexer(cell)) if isinstance(piece, Statement))


@dataclass
class Entries:
    """`s1: 5.2` may be a reward or a count, so it is wrong only if something says it is a value."""

    marker: Marker
    subject: Ref | None = None
    """What the present list gives. None if its heading says that they are not values."""
    meant: bool = False
    end: int = -1
    """Where the entry before stops."""

    def judge(self, readings: list[Reading]) -> None:
        marker, head = self.marker, readings[0].terms[0]
        since = marker.findings[-1].end if marker.findings else 0
        heard = (x for x in (*marker.cues.caption, *marker.cues.sentence) if x.start >= since)
        words = [lexeme for lexeme in heard if lexeme.kind in ("WORD", "ATOM")]
        if words or since != self.end:
            about, caption = text_of(words).lower(), caption_of(words)
            other = caption.letter != "V" or any(word in about for word in _NOT_VALUES)
            self.subject, self.meant = None if other else caption, bool(_OF_VALUES.search(about))
        self.end = readings[0].span[1]
        if self.subject and isinstance(head.expr, Ref):
            head = head._replace(expr=self.subject.at(*head.expr.names))
            trial = marker.best(Reading((head, *r.terms[1:]), r.relations) for r in readings)
            self.meant |= trial.outcome.verdict == CORRECT
            if self.meant:
                marker.record(trial)
                return
        marker.findings.append(Finding(UNCHECKED, *readings[0].span))
