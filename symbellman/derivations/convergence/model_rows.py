"""The steps about single states on which a proof of convergence rests."""

from __future__ import annotations

from symbellman.bellman.backup import expectation
from symbellman.bellman.convergence.norms import leading
from symbellman.derivations.abridging import fits
from symbellman.derivations.convergence.swept import Swept
from symbellman.derivations.equations import typical_states
from symbellman.derivations.formulas import over_policy
from symbellman.exact.field import Exact
from symbellman.exact.inequalities import Condition
from symbellman.model.dynamics import Move
from symbellman.steps.estimates import DIFFERENCE, RowEstimate, moved_apart, norm, size
from symbellman.steps.lemmas import TIME_LEFT
from symbellman.steps.records import Step
from symbellman.syntax.notation import ACTION, DISCOUNT, NEXT_STATE, STATE, chance_of
from symbellman.syntax.tree import ONE, ZERO, BigOperator, Call, Expr, Label, add, bracketed

_ALL_ROWS = {"brief": 3, "normal": 5, "full": 20}
_TYPICAL_ROWS = 2
_GENERAL_LINE_UP_TO = 400


def _shown_states(swept: Swept) -> list[str]:
    states = typical_states(swept.work, _ALL_ROWS)
    return states if len(states) == len(swept.work.mdp.transitions) else states[:_TYPICAL_ROWS]


def _signs_are_known(swept: Swept, moves: list[Move[Exact]], *sums: Exact) -> bool:
    """The triangle inequality needs each chance to be provably not negative."""
    chances = {p for move in moves for p in move.successors.values()} | {
        *sums,
        *(1 - s for s in sums),
    }
    return all(swept.scheme.domain.implies(Condition(chance, "≥")) for chance in chances)


def general_estimate(swept: Swept) -> Step | None:
    work, mdp = swept.work, swept.work.mdp
    moves = [move for offered in mdp.dynamics.moves.values() for move in offered.values()]
    mixed = [move for row in swept.scheme.contraction.rows.values() for move in row.values()]
    if len(moves) > _GENERAL_LINE_UP_TO or not _signs_are_known(swept, moves + mixed):
        return None
    chance = chance_of("p", (NEXT_STATE,), (STATE,) if mdp.is_reward_process else (STATE, ACTION))
    each = BigOperator("sum", (NEXT_STATE,), chance * size(DIFFERENCE(NEXT_STATE)))
    total = over_policy(mdp, each) if work.scope.policy else BigOperator("max", (ACTION,), each)
    links = ("≤", DISCOUNT * total, "≤", DISCOUNT * norm(DIFFERENCE))
    return work.step(moved_apart(work.scope, STATE), *links, by=RowEstimate(STATE))


def _onward(swept: Swept, move: Move[Exact]) -> list[tuple[Expr, str]]:
    """The chances of the next states that are not terminal."""
    work = swept.work
    return [(work.style(p), s) for s, p in move.successors.items() if s not in work.mdp.terminal]


def _largest(options: list[Expr]) -> Expr:
    return Call("max", tuple(options)) if len(options) > 1 else options[0]


def _row(swept: Swept, state: str) -> Step | None:
    """|(TX)(s) - (TY)(s)| = 0.9|0.7D(s) + 0.3D(t)| ≤ 0.9(0.7 + 0.3)‖D‖ = 0.9‖D‖."""
    work, contraction = swept.work, swept.scheme.contraction
    moves = list(contraction.rows[state].values())
    sums = leading(map(contraction.staying, moves), work.scope.domain)
    if not _signs_are_known(swept, moves, *sums):
        return None
    onward = [_onward(swept, move) for move in moves]
    gaps = [
        size(expectation((chance, DIFFERENCE(s)) for chance, s in row)) if row else ZERO
        for row in onward
    ]
    terms: list[Expr | str] = ["≤" if len(moves) > 1 else "="]
    terms.append(work.discount * _largest(gaps) if any(onward) else ZERO)
    if any(onward):
        weights = _largest([add(chance for chance, _ in row) for row in onward])
        whole = norm(DIFFERENCE)
        if len(sums) == 1:
            worth = bracketed(work.style(work.mdp.dynamics.discount * sums[0]))
            terms += ["≤", work.discount * bracketed(weights) * whole, worth * whole]
        else:
            terms += ["≤", work.discount * whole]
    return work.step(moved_apart(work.scope, state), *terms, by=RowEstimate(Label(state)))


def estimate_steps(swept: Swept) -> list[Step]:
    found = (_row(swept, state) for state in _shown_states(swept))
    return [row for row in found if row and fits(row, 700)]


def _time_row(swept: Swept, state: str, time: Exact) -> Step:
    rows = swept.scheme.contraction.rows[state].values()
    options = [add([ONE, *(p * TIME_LEFT(s) for p, s in _onward(swept, move))]) for move in rows]
    return swept.step(TIME_LEFT(state), _largest(options), *swept.result(time))


def time_steps(swept: Swept) -> list[Step]:
    """The equations of the expected times in some states, and last the longest time."""
    times, reach = swept.scheme.contraction.times, swept.scheme.contraction.reach
    assert times is not None and reach is not None
    found = (_time_row(swept, s, times[s]) for s in _shown_states(swept) if times[s])
    return [*(row for row in found if fits(row, 500)), swept.step(TIME_LEFT, *swept.result(reach))]
