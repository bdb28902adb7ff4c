"""One sweep, written out as it would be done on paper."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from symbellman.bellman.written import best_of, weighted_by_policy
from symbellman.derivations.abridging import fits, is_printable
from symbellman.derivations.convergence.swept import Swept
from symbellman.derivations.equations import typical_states
from symbellman.derivations.formulas import over_best, over_outcomes, over_policy
from symbellman.derivations.working import Known
from symbellman.exact.field import digits_in
from symbellman.render.blocks import Block, Display, paragraph, say
from symbellman.steps.general_formulas import SweepRule
from symbellman.steps.records import Step
from symbellman.syntax.notation import ACTION, NEXT_STATE, STATE, SWEEP, Q, V, at_sweep
from symbellman.syntax.tree import ONE, Expr, Label

_ALL_STATES = {"brief": 4, "normal": 6, "full": 30}
_TYPICAL_STATES = 2
_LONGEST_LINE = 1200
_LONGEST_SWEEP = 3000


def general_steps(swept: Swept) -> list[Step]:
    """The rule of a synchronous sweep."""
    work = swept.work
    work = replace(work, scope=replace(work.scope, start=None, order=None, period=1))
    mdp, value, pair = work.mdp, at_sweep(V, SWEEP)(STATE), at_sweep(Q, SWEEP)(STATE, ACTION)
    ahead = over_outcomes(mdp, at_sweep(V, SWEEP - ONE)(NEXT_STATE))
    combined = over_policy if work.scope.policy else over_best
    if not swept.scheme.on_q:
        return [work.step(value, combined(mdp, ahead), by=SweepRule((value,)))]
    return [
        work.step(pair, ahead, by=SweepRule()),
        work.step(value, combined(mdp, pair), by=SweepRule((value,))),
    ]


def _inputs(swept: Swept, k: int, state: str) -> tuple[dict[str, Expr], Known]:
    """The values that this state's backup reads in sweep k: their symbols, and what they are."""
    mdp, sweep_of = swept.work.mdp, swept.scheme.sweeps_read(k, state)
    symbols: dict[str, Expr] = {t: at_sweep(V, j)(t) for t, j in sweep_of.items()}
    known = {
        at_sweep(V, j)(t): swept.fact(j, t) for t, j in sweep_of.items() if t not in mdp.terminal
    }
    return symbols, known


def state_steps(swept: Swept, k: int, state: str) -> list[Step]:
    """V_k(state): each action's expansion, then the numbers, then the winner."""
    if swept.scheme.on_q:
        return _action_steps(swept, k, state)
    work, sweep, scheme = swept.work, swept.run.exact[k], swept.scheme
    unknown, value = at_sweep(V, k)(state), sweep.values[state]
    symbols, known = _inputs(swept, k, state)
    if not scheme.is_greedy(k):
        action = swept.run.exact[k - (k - 1) % scheme.period].greedy[state][0]
        taken = at_sweep(Q, k)(state, action)
        formula, given = work.backup(state, action, symbols), [swept.step(unknown, taken)]
        return [
            work.worked(
                unknown, formula, known, value, using=[taken], given=given, show_formula=False
            )
        ]
    numbers, winner = _numbers(swept, k, state)
    formula = work.bellman(state, symbols)
    return [
        work.worked(
            unknown,
            formula,
            known,
            value,
            using=[unknown],
            then=numbers,
            remark=winner,
            show_formula=False,
        )
    ]


def _numbers(swept: Swept, k: int, state: str) -> tuple[list[Expr], Step | None]:
    """Where actions compete: the maximum of their values, and the step that names the winner."""
    work = swept.work
    if work.scope.policy or len(work.mdp.transitions[state]) == 1:
        return [], None
    row = swept.run.exact_q(k)[state].values()
    numbers = (
        [best_of(work.mdp, [work.style(q) for q in row])] if all(map(is_printable, row)) else []
    )
    return numbers, swept.greedy(k, state)


def _action_steps(swept: Swept, k: int, state: str) -> list[Step]:
    """Each Q_k(state, action), and then the value that the next sweep reads."""
    work, row, letter = swept.work, swept.run.exact_q(k)[state], at_sweep(Q, k)
    symbols, known = _inputs(swept, k, state)
    pairs = {action: letter(state, action) for action in row}
    steps = [
        work.worked(
            pair, work.backup(state, a, symbols), known, row[a], using=[pair], show_formula=False
        )
        for a, pair in pairs.items()
    ]
    if policy := work.scope.policy:
        formula = weighted_by_policy(work.mdp, policy.written[state], pairs)
    else:
        formula = best_of(work.mdp, list(pairs.values()))
    facts = {pair: work.fact(pair, row[action], by=swept.rule) for action, pair in pairs.items()}
    unknown, value = at_sweep(V, k)(state), swept.run.exact[k].values[state]
    given, winner = [swept.fact(k, state).step], _numbers(swept, k, state)[1]
    last = work.worked(
        unknown, formula, facts, value, given=given, remark=winner, show_formula=False
    )
    return [*steps, last]


def states_to_expand(swept: Swept) -> list[str]:
    """Every state of a small model, in the order of the sweep. Of a large one, typical ones."""
    states = typical_states(swept.work, _ALL_STATES)
    if len(states) < len(swept.work.mdp.transitions):
        # A state that the first sweep sets apart from the rest has something to show.
        values = swept.run.exact[min(1, swept.run.count)].values
        usual = Counter(values[s] for s in swept.work.mdp.transitions)
        rarest = min(swept.work.mdp.transitions, key=lambda state: usual[values[state]])
        states = list(dict.fromkeys([rarest, *states]))[:_TYPICAL_STATES]
    return [state for state in swept.scheme.order or swept.work.mdp.transitions if state in states]


def sweep_blocks(swept: Swept, k: int, states: Sequence[str] | None = None) -> list[Block]:
    """Sweep k in full, or for these states. Lines too long to read are left out."""
    chosen = states_to_expand(swept) if states is None else states
    found = {s: steps for s in chosen if fits(steps := state_steps(swept, k, s), _LONGEST_LINE)}
    if not found:
        return []
    complete = len(found) == len(swept.work.mdp.transitions)
    lead = say(
        "iteration.sweep",
        k=k,
        states=[] if complete else list(map(Label, found)),
        repeats=None if swept.scheme.is_greedy(k) else k - (k - 1) % swept.scheme.period,
    )
    return [paragraph(lead), Display([step for steps in found.values() for step in steps])]


def readable_sweeps(swept: Swept, sweeps: Sequence[int]) -> list[int]:
    """Those before the first whose formulas are far too long to print."""

    def is_short(k: int) -> bool:
        return sum(map(digits_in, swept.run.tracked(k).values())) <= _LONGEST_SWEEP

    return list(takewhile(is_short, sweeps))


def formula_blocks(swept: Swept, sweeps: Sequence[int]) -> list[Block]:
    """Symbolic sweeps, which are too wide for a table, as far as they can be read."""
    run, shown, steps = swept.run, [], list[Step]()
    for k in readable_sweeps(swept, sweeps):
        if swept.scheme.on_q:
            rows, letter = run.exact_q(k).items(), at_sweep(Q, k)
            more = [
                swept.step(letter(s, a), *swept.result(q)) for s, r in rows for a, q in r.items()
            ]
        else:
            more = [swept.value(k, state) for state in swept.work.mdp.transitions]
        if not fits(more, _LONGEST_SWEEP):
            break
        shown.append(k)
        steps += more
    if not sweeps:
        return []
    lead = say("iteration.formulas", shown=shown, left_out=len(shown) < len(sweeps))
    return [paragraph(lead), Display(steps)]
