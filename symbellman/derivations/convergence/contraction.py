"""Why sweeps converge: the contraction proof with this model's rows, or the time to the end."""

from __future__ import annotations

from symbellman.bellman.backup import expectation
from symbellman.bellman.convergence.iteration import Iteration, Scheme
from symbellman.bellman.convergence.norms import leading
from symbellman.derivations.abridging import (
    fits,
    listed,
)
from symbellman.derivations.convergence.ending import sure_to_end
from symbellman.derivations.convergence.swept import Swept
from symbellman.derivations.equations import typical_states
from symbellman.derivations.formulas import over_policy
from symbellman.derivations.solved import Solved
from symbellman.derivations.value_tables import led_by
from symbellman.exact.domain import Condition
from symbellman.exact.field import Exact, parameters_of
from symbellman.model.dynamics import Move
from symbellman.render.blocks import Block, Display, Section, Sentence, Substeps, paragraph, say
from symbellman.steps.distances import NEUMANN_SERIES, Distances
from symbellman.steps.estimates import (
    DIFFERENCE,
    FIRST,
    SECOND,
    RowEstimate,
    moved_apart,
    norm,
    operator_of,
    size,
)
from symbellman.steps.lemmas import TIME_LEFT
from symbellman.steps.records import Step
from symbellman.syntax.notation import ACTION, DISCOUNT, NEXT_STATE, STATE, SWEEP, chance_of
from symbellman.syntax.tree import ONE, ZERO, BigOperator, Call, Expr, Label, add, bracketed

_ALL_ROWS = {"brief": 3, "normal": 5, "full": 20}
_TYPICAL_ROWS = 2
_GENERAL_LINE_UP_TO = 400


def contraction_section(solved: Solved) -> Section:
    whole = Scheme.towards(solved.solution)
    scheme = whole if whole.endless else sure_to_end(whole, whole.contraction.times)
    swept = Swept(Iteration.of(scheme), solved.work.options, solved)
    blocks = [] if scheme.endless else [*convergence_blocks(swept), *_from_zero(swept)]
    if scheme is not whole:
        blocks = led_by([say("contraction.assuming", conditions=swept.work.conditions())], blocks)
    return Section("contraction", convergence_heading(swept), blocks)


def convergence_heading(swept: Swept) -> Sentence:
    return say("contraction.heading", contracts=contracts(swept))


def contracts(swept: Swept) -> bool:
    """Whether the modulus is below 1 throughout."""
    contraction = swept.scheme.contraction
    return swept.scheme.domain.implies(Condition(1 - contraction.factor, ">"))


def convergence_blocks(swept: Swept) -> list[Block]:
    """The proof that T contracts or ends, or the reason why neither holds."""
    contraction = swept.scheme.contraction
    blocks = _contraction_proof(swept) if contracts(swept) else []
    if contraction.times is not None:
        blocks += _times(swept)
    elif not blocks:
        reason = say(
            "contraction.no_guarantee",
            backup=_backup(swept),
            loop=listed(contraction.loop),
            optimal=swept.scheme.policy is None,
        )
        return [paragraph(reason)]
    if swept.scheme.policy and (contracts(swept) or not contraction.at_rest):
        series: list[Block] = [
            paragraph(say("contraction.series")),
            Display([swept.theorem(NEUMANN_SERIES)]),
        ]
        blocks.append(Substeps("normal", series))
    return blocks


def _backup(swept: Swept) -> Sentence:
    scope = swept.work.scope
    return say(
        "contraction.backup",
        operator=operator_of(scope),
        values=swept.work.letter,
        optimal=scope.policy is None,
        acts=not scope.mdp.is_reward_process,
    )


def _shown_states(swept: Swept) -> list[str]:
    states = typical_states(swept.work, _ALL_ROWS)
    return states if len(states) == len(swept.work.mdp.transitions) else states[:_TYPICAL_ROWS]


def _contraction_proof(swept: Swept) -> list[Block]:
    work, contraction = swept.work, swept.scheme.contraction
    operator, optimal = operator_of(work.scope), work.scope.policy is None
    found = (_row(swept, state) for state in _shown_states(swept))
    rows = [row for row in found if row and fits(row, 700)]
    general = _general_row(swept)
    apart, moved = norm(FIRST - SECOND), norm(operator * FIRST - operator * SECOND)
    both = Distances(swept.guarantee, both_solve=True)
    setting = say(
        "contraction.setting",
        ends=bool(work.mdp.terminal),
        optimal=optimal,
        costs=work.mdp.objective == "min",
    )
    by_row = say(
        "contraction.rows", complete=len(rows) == len(work.mdp.transitions), alone=not general
    )
    modulus = say(
        "contraction.modulus",
        modulus=swept.factor,
        open=contraction.modulus if isinstance(contraction.modulus, Expr) else None,
        below_discount=contraction.factor != work.mdp.dynamics.discount,
        ends=bool(work.mdp.terminal),
    )
    unique = work.step(apart, moved, "≤", swept.factor * apart, by=both)
    if general:
        proof: list[Block] = [paragraph(_backup(swept), setting), Display([general])]
        proof += [paragraph(by_row), Display(rows)] if rows else []
    else:
        proof = [paragraph(_backup(swept), setting, by_row if rows else None), Display(rows)]
    return [
        *proof,
        paragraph(modulus),
        Display([swept.theorem(moved, "≤", swept.factor * apart)]),
        paragraph(say("contraction.unique", proof=unique)),
    ]


def _signs_are_known(swept: Swept, moves: list[Move[Exact]], *sums: Exact) -> bool:
    """The triangle inequality needs each chance to be provably not negative."""
    chances = {p for move in moves for p in move.successors.values()} | {
        *sums,
        *(1 - s for s in sums),
    }
    return all(swept.scheme.domain.implies(Condition(chance, "≥")) for chance in chances)


def _general_row(swept: Swept) -> Step | None:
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


def _times(swept: Swept) -> list[Block]:
    work, contraction = swept.work, swept.scheme.contraction
    *rows, longest = time_steps(swept)
    lead = say(
        "contraction.times",
        costs=work.mdp.objective == "min",
        backup=None if contracts(swept) else _backup(swept),
        optimal=work.scope.policy is None,
        at_rest=listed(contraction.at_rest),
        shown=len(rows),
        total=len(work.mdp.transitions) - len(contraction.at_rest),
    )
    theorem = swept.theorem(swept.error(SWEEP), "≤", a_priori(swept, SWEEP))
    return [
        paragraph(lead),
        Display(rows),
        paragraph(say("contraction.weighted", longest=longest if fits(longest, 60) else None)),
        Display([theorem]),
    ]


def shrinking(swept: Swept) -> Expr:
    """The rate of the a priori bound."""
    return swept.factor if swept.scheme.contraction.discounted else ONE - ONE / TIME_LEFT


def a_priori(swept: Swept, k: Expr) -> Expr:
    if swept.scheme.contraction.discounted:
        return swept.added_up(shrinking(swept) ** k) * swept.residual
    return shrinking(swept) ** k * swept.added_up(swept.residual)


def _from_zero(swept: Swept) -> list[Block]:
    """‖V_k - V‖ ≤ 0.9^k ‖V_0 - V‖ ≤ 0.9^k · 8.898."""
    if not contracts(swept):
        return []
    if not swept.scheme.contraction.factor:
        return [paragraph(say("contraction.at_once"))]
    power, error = swept.factor**SWEEP, swept.scheme.first_error
    step = swept.theorem(swept.error(SWEEP), "≤", power * swept.error(0))
    if error is not None and not isinstance(error, Expr):
        relation, shown = (
            ("=", swept.work.style(error)) if parameters_of(error) else swept.measure(error, True)
        )
        terms = step.claim.terms
        step = swept.step(terms[0], "≤", terms[1], relation, power * bracketed(shown), given=step)
    return [paragraph(say("contraction.from_zero")), Display([step])]
