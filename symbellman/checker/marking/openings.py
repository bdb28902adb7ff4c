"""Statements that set the scene: aliases, starting values, labels and the count of sweeps."""

from __future__ import annotations

import re
from contextlib import suppress

from symbellman.checker.judging.figures import bare
from symbellman.checker.marking.marker import Marker, Trial
from symbellman.checker.marking.parameters import Parameters, mentions_values
from symbellman.checker.reading.lexemes import text_of
from symbellman.checker.reading.readings import Reading, Term
from symbellman.checker.reading.statements import Statement, is_general, names_the_model
from symbellman.checker.references import GENERAL, INDICES, OWN, Ref, as_whole, own
from symbellman.checker.values.relations import EQUALITIES
from symbellman.checker.verdicts import CORRECT, Finding
from symbellman.errors import InputError
from symbellman.syntax.tree import ZERO, Call, Expr, Number

_COUNTERS = [own(letter) for letter in "knit"]
_SUPPOSING = re.compile(r"\b(?:if|suppose|assume|assuming|guess)(?: that)?$", re.I)
_RESIDUALS = ("residual", "bellman residual", "max change", "largest change", "maximum change")


def matters(marker: Marker, statement: Statement, trial: Trial) -> bool:
    """Whether a statement that cannot be read was surely meant as a calculation."""
    fault, lexemes = trial.outcome.fault, statement.lexemes
    assert fault is not None
    if "past the limit" in fault.reason or names_the_model(lexemes):
        return True
    if any(x.kind == "BAD" for x in lexemes):
        return True
    figures = [term for term in statement.terms if any(isinstance(x.value, Number) for x in term)]
    plainly = not any(map(is_general, statement.terms)) and len(figures) == len(statement.terms)
    named = any(isinstance(x.value, Ref) for x in lexemes)
    return plainly and (
        marker.model is not None
        or (not named and ("closed" in fault.reason or "zero" in fault.reason))
    )


def labelled(marker: Marker, statement: Statement, readings: list[Reading]) -> list[Reading]:
    """Give a left side to `V(s1): 2 + 3 = 5` and to `residual = 0.4`."""
    context, before = marker.context, marker.cues.sentence[-2:]
    terms, relations = readings[0]
    if context is None or mentions_values(readings[0]):
        return readings
    heads: list[Expr] = []
    if len(before) == 2 and before[1].text == ":" and names_the_model(before[:1]):
        ref, at = before[0].value, before[1].start
        best = isinstance(call := terms[0].expr, Call) and call.function in ("max", "min")
        if (
            isinstance(ref, Ref)
            and (not ref.typed or (best and marker.cues.sweep is not None))
            and 0 <= terms[0].start - at < 6
            and terms[0].expr
        ):
            return [Reading((Term(ref, at, at), *r.terms), ("=", *r.relations)) for r in readings]
    if (
        statement.terms[0][:1]
        and statement.terms[0][0].value is GENERAL
        and relations[0] in EQUALITIES
    ):
        words = statement.terms[0][0].text.lower()
        latest = context.valued[-1][1] if context.valued else None
        if latest is not None and len(statement.terms[0]) == 1 and words.endswith(_RESIDUALS):
            steps = [Ref("V", sweep=k) - Ref("V", sweep=k - 1) for k in (latest, latest + 1) if k]
            heads = [Call("norm", (step,)) for step in steps]
    labelled = [
        Reading((r.terms[0]._replace(expr=h), *r.terms[1:]), r.relations)
        for h in heads
        for r in readings
    ]
    return labelled or readings


def is_supposed(marker: Marker, reading: Reading) -> bool:
    """`Suppose V(s2) = 10` claims nothing. What is worked out from it follows."""
    head, *others = (term.expr for term in reading.terms)
    plain = isinstance(head, Ref) and len(others) == 1 and others[0] and bare(others[0])
    before = marker.cues.sentence[-6:]
    adjacent = before and 0 <= reading.terms[0].start - before[-1].end < 3
    return bool(plain and adjacent and _SUPPOSING.search(text_of(before)))


def count_sweep(marker: Marker, reading: Reading) -> None:
    """`k = 2` says which sweep comes next."""
    head, count = (term.expr for term in reading.terms[:2])
    if marker.model is None or head not in _COUNTERS or reading.relations != ("=",):
        return
    if isinstance(count, Number) and count.digits.isdecimal() and len(count.digits) < 6:
        marker.cues.sweep = int(count.digits)


def declares_alias(marker: Marker, reading: Reading) -> bool:
    """`x = V(Study)`, or `V(Study) = x`."""
    sides = [term.expr for term in reading.terms]
    if marker.model is None or reading.relations not in (("=",), ("←",)):
        return False
    for name, value in (sides, sides[::-1]):
        if not (isinstance(name, Ref) and isinstance(value, Ref)):
            return False
        if name.letter == "V" and not name.names and name.sweep and not name.whose:
            name = own(f"V_{name.sweep}")
        typed = name.names[0] if name.letter == OWN else name.typed
        short = name.letter == OWN or (typed in marker.words.aliases and len(marker.findings) < 8)
        if (short and value.letter in ("V", "Q") and value.names and not value.is_general) and (
            typed not in marker.cues.aliases and (name.letter == OWN or not value.typed)
        ):
            marker.cues.aliases[typed] = value
            marker.findings.append(Finding(CORRECT, reading.terms[0].start, reading.terms[1].end))
            return True
    return False


def gives_start(marker: Marker, parameters: Parameters, reading: Reading) -> bool:
    """`V_0 = 0`, and starting values of the writer's own where none were given."""
    model, (*heads, last) = marker.model, [term.expr for term in reading.terms]
    if model is None or last is None or bare(last) is None or set(reading.relations) - {"=", "←"}:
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
    swept = any(sweep for _, sweep in marker.context.valued)  # type: ignore[union-attr]
    with suppress(InputError):
        value = model.mdp.value_of(last)
        if model.initial is None and not swept and any(model.start[s] != value for s in states):
            parameters.start |= dict.fromkeys(states, value)
            parameters.move(parameters.ranges)
    for state in states:
        terms = (reading.terms[0]._replace(expr=refs[0].at(state)), reading.terms[-1])
        marker.record(marker.best([Reading(terms, ("=",))]))
    return True
