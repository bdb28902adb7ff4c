"""The model's vectors and matrices, and inverses of the writer's rounded ones."""

from __future__ import annotations

from operator import mul

from symbellman.bellman.backup import backup
from symbellman.checker.references import Ref
from symbellman.checker.values.facts import move_of
from symbellman.checker.values.intervals import Interval, enclosed
from symbellman.checker.values.totals import Lookup, UnknownError, Value, entries_of
from symbellman.checker.values.truth import Truth
from symbellman.exact.field import ONE, ZERO, Rational
from symbellman.exact.matrices import invert
from symbellman.limits import Limit
from symbellman.steps.forms import Array

MATRIX_SIZE = Limit("WORK_MATRIX", 60, "rows")
_SPARE = Rational(3, 2)


def _product(left: Array, right: Array) -> Array:
    """Unlike `*`, this keeps an entry whose middle is zero."""
    columns = list(zip(*right.rows, strict=True))
    return Array([sum(map(mul, row, column)) for column in columns] for row in left.rows)


def matrix_function(function: str, matrix: Value) -> Value:
    """det, adj or inv."""
    if not isinstance(matrix, Array) or len(matrix.rows) != len(matrix.rows[0]):
        raise UnknownError
    MATRIX_SIZE.check(len(matrix.rows), "the matrix")
    if not all(isinstance(entry, Interval) for entry in entries_of(matrix)):
        raise UnknownError
    middle = matrix.map(lambda entry: enclosed(entry).mid)
    determinant, rows = invert(middle.rows)
    if rows is None:
        if function != "det":
            raise UnknownError
        return enclosed(determinant)
    # The slack of the entries is carried to first order, with half as much again to spare.
    inverse = Array(rows).map(enclosed)
    slack = Array([(enclosed(x) - enclosed(x).mid) * _SPARE for x in row] for row in matrix.rows)
    scale = enclosed(determinant)
    if not all(entry.is_exact for entry in slack.entries()):
        change = _product(inverse, slack)
        scale *= 1 + sum(row[index] for index, row in enumerate(change.rows))
        inverse += -_product(change, inverse)
    return scale if function == "det" else inverse * (scale if function == "adj" else 1)


def whole(truth: Truth, ref: Ref, lookup: Lookup) -> Array:
    """V, TV, r, P or I."""
    states = truth.listed(ref)
    if ref.letter in ("V", "T") and states:
        return Array([lookup(ref.at(state))] for state in states)
    MATRIX_SIZE.check(len(states), "the model's matrix")
    if ref.letter not in ("I", "P", "r") or not states:
        raise UnknownError
    if ref.letter == "I":
        return Array.identity(len(states)).map(enclosed)
    moves = {s: move_of(truth.mdp, truth.policy(ref.whose), s, None) for s in truth.order}
    if ref.letter == "P":
        rows = (moves[s].successors if s in moves else {s: ONE} for s in states)
        return Array([enclosed(row.get(t, ZERO)) for t in states] for row in rows)
    held = dict.fromkeys(truth.mdp.states, ZERO)
    held.update({} if ref.names else truth.dynamics.terminal)
    discount = truth.dynamics.discount
    return Array(
        [enclosed(backup(moves[s], discount, held) if s in moves else ZERO)] for s in states
    )
