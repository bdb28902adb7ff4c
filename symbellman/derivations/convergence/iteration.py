"""The document of a run of sweeps, and the short table that ends a worked solution."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from symbellman.bellman.convergence.iteration import Iteration, Scheme
from symbellman.derivations.agreement import agreement, check_solution, check_sweeps
from symbellman.derivations.conventions import title_of
from symbellman.derivations.convergence.contraction import listed
from symbellman.derivations.convergence.sweep_tables import (
    chosen_rows,
    columns_blocks,
    convergence_plot,
    table_by_state,
    table_by_sweep,
)
from symbellman.derivations.convergence.sweep_working import (
    formula_blocks,
    general_steps,
    readable_sweeps,
    sweep_blocks,
)
from symbellman.derivations.convergence.swept import Swept, at_sweep
from symbellman.derivations.drawing.pictures import value_grid
from symbellman.derivations.equations import aliases_sentence, typical_states
from symbellman.derivations.solved import Solved
from symbellman.derivations.working import labels
from symbellman.exact.field import Exact, digits_in
from symbellman.exact.numbers import UndecidedError, rounded, sign
from symbellman.render.blocks import Block, Display, Section, Sentence, Substeps, paragraph, say
from symbellman.render.document import Document
from symbellman.syntax.notation import DISCOUNT, V
from symbellman.syntax.tree import Name

_SHORT_TABLE = (0, 1, 2, 3, 5, 10, 20, 50)
_BACKUPS_IN_A_SHORT_TABLE = 2500
_SYMBOLIC_SWEEPS, _SYMBOLIC_STATES = 3, 6
_COLUMNS = 4
_STATES_IN_A_TABLE = {"brief": 30, "normal": 60, "full": 600}
_SWEEPS_BY_STATE = 6
_EXPANDED = {"brief": 0, "normal": 2, "full": 5}
_LISTED = 8


def sweeps_section(solved: Solved) -> Section:
    """A short table from 0, and the agreement that mpmath measured for it and for the solution."""
    options, scheme = solved.work.options, Scheme.towards(solved.solution)
    run = short_run(scheme, options.digits)
    swept = Swept(run, options, None if scheme.endless else solved)
    rows = [k for k in _SHORT_TABLE if k < run.count] + [run.count]
    blocks: list[Block] = []
    if run.count and scheme.parameters:
        blocks = [paragraph(say("iteration.short", optimal=scheme.policy is None, states=[]))]
        blocks += formula_blocks(swept, rows[1:])[1:]
    elif run.count:
        states = typical_states(swept.work, dict.fromkeys(_EXPANDED, _COLUMNS))
        partial = len(states) < len(scheme.mdp.transitions)
        states = states[:2] if partial else states
        lead = say(
            "iteration.short",
            optimal=scheme.policy is None,
            states=labels(states) if partial else [],
        )
        table = table_by_sweep(swept, rows, states, greedy=len(states) <= 2 and not partial)
        blocks = [*columns_blocks(swept, lead), table, paragraph(_outcome(swept))]
    measured = agreement(
        check_sweeps(run, rows, options.precision),
        check_solution(solved.solution, options.precision),
    )
    heading = say("iteration.heading" if run.count else "iteration.cross_check_heading")
    return Section("sweeps", heading, [*blocks, paragraph(measured)])


def short_run(scheme: Scheme, digits: int) -> Iteration:
    """As many sweeps as cost little, until the digits shown settle or a maximum is undecided."""
    backups = sum(
        map(len, (scheme.policy.chances if scheme.policy else scheme.mdp.transitions).values())
    )
    if scheme.parameters:
        most = _SYMBOLIC_SWEEPS if len(scheme.mdp.transitions) <= _SYMBOLIC_STATES else 0
    else:
        most = max(k for k in _SHORT_TABLE if k <= 3 or k * backups <= _BACKUPS_IN_A_SHORT_TABLE)
    found, before = [], scheme.start
    with suppress(UndecidedError):
        for _, sweep in zip(range(most), scheme.sweeps(), strict=False):
            if scheme.parameters and sum(map(digits_in, sweep.values.values())) > 400:
                break
            found.append(sweep)
            if sweep.values == before or (
                len(found) in _SHORT_TABLE[4:] and _look_alike(sweep.values, before, digits)
            ):
                break
            before = sweep.values
    return Iteration.of(scheme, found)


def _look_alike(first: Mapping[str, Exact], second: Mapping[str, Exact], digits: int) -> bool:
    return all(not rounded(value - second[state], digits + 1) for state, value in first.items())


def start_sentence(swept: Swept) -> Sentence:
    mdp, level = swept.work.mdp, swept.level_start()
    each = mdp.transitions if not level and len(mdp.transitions) <= _LISTED else ()
    steps = [level] if level else [swept.value(0, state) for state in each]
    return say("iteration.start", steps=steps, same=bool(level), ends=bool(mdp.terminal))


def method_blocks(swept: Swept, horizon: int | None = None) -> list[Block]:
    """The kind of sweep, its rule and its start."""
    work, scheme, mdp = swept.work, swept.scheme, swept.work.mdp
    named = scheme.policy.name if scheme.policy and not mdp.is_reward_process else None
    symbolic = isinstance(mdp.discount, Name) and mdp.discount.text not in mdp.values
    lead = say(
        "iteration.method",
        optimal=scheme.policy is None,
        policy=labels([named]) if named else None,
        on_q=scheme.on_q,
        period=scheme.period,
        discount=None if symbolic else work.step(DISCOUNT, work.discount),
    )
    order = scheme.order or ()
    timing = say(
        "iteration.in_place" if order else "iteration.synchronous",
        order=labels(order) if len(order) <= _LISTED else [],
        usual=order == tuple(mdp.transitions),
    )
    notes = [
        say("iteration.horizon", horizon=horizon) if horizon is not None else None,
        say("answers.conditions", conditions=work.conditions()),
    ]
    return [
        paragraph(lead),
        Display(general_steps(swept)),
        paragraph(timing, start_sentence(swept), aliases_sentence(work), *notes),
    ]


def _outcome(swept: Swept) -> Sentence | None:
    """What a reader should know when the sweeps do not head for the solution."""
    run, scheme = swept.run, swept.scheme
    if scheme.endless:
        return say("iteration.endless", states=listed(scheme.endless))
    if scheme.solution is None:
        return say("iteration.no_solution")
    if not scheme.contraction.loop:
        return None
    return say(
        "iteration.no_bound",
        loop=listed(scheme.contraction.loop),
        optimal=scheme.policy is None,
        stuck=run.exact_change(run.count) == 0 and run.exact_error(run.count) != 0,
    )


def _stop(swept: Swept, until: Exact) -> Sentence:
    k, change = swept.run.count, swept.run.exact_change(swept.run.count)
    assert change is not None and sign(change - until) < 0
    return say("iteration.stop", k=k, proof=swept.step(swept.change(k), "<", swept.given(until)))


def table_blocks(swept: Swept, rows: Sequence[int]) -> list[Block]:
    """The values, greedy actions, change, true error and bound of these sweeps."""
    scheme, detail = swept.scheme, swept.options.detail
    transitions = scheme.mdp.transitions
    width = sum(map(len, transitions.values())) if scheme.on_q else len(transitions)
    lead = columns_blocks(swept)
    if width <= _COLUMNS + 2 * scheme.on_q:
        return [*lead, table_by_sweep(swept, rows, list(transitions))]
    later = [k for k in rows if k] or list(rows)
    sweeps = (
        later if len(later) <= _SWEEPS_BY_STATE else [*later[: _SWEEPS_BY_STATE - 1], later[-1]]
    )
    states = list(transitions)[: _STATES_IN_A_TABLE[detail] * len(transitions) // width]
    return [
        *lead,
        table_by_sweep(swept, rows, []),
        paragraph(say("iteration.by_state", shown=len(states), total=len(transitions))),
        table_by_state(swept, sweeps, states),
        *_grid(swept, rows[-1]),
    ]


def _grid(swept: Swept, k: int) -> list[Block]:
    if swept.work.mdp.layout is None or len(swept.scheme.start) > _STATES_IN_A_TABLE["full"]:
        return []
    values, greedy = swept.run.exact[k]
    cells = {state: swept.cell(at_sweep(V, k)(state), value) for state, value in values.items()}
    actions = {state: swept.greedy(k, state) for state in greedy}
    return value_grid(swept.work.about(at_sweep(V, k)), cells, actions or None)


def iteration_document(
    swept: Swept, rows: Sequence[int] | None = None, horizon: int | None = None
) -> Document:
    run, scheme, options = swept.run, swept.scheme, swept.options
    rows = chosen_rows(run.count, options.detail) if rows is None else rows
    expanded = range(1, min(run.count, _EXPANDED[options.detail]) + 1)
    worked = [block for k in expanded for block in sweep_blocks(swept, k)]
    shown = readable_sweeps(swept, rows) if scheme.parameters else rows
    measured = [check_sweeps(run, {*shown, *expanded}, options.precision)]
    if scheme.parameters:
        results = formula_blocks(swept, [k for k in rows if k])
    else:
        stop = None if run.until is None else _stop(swept, run.until)
        results = [*table_blocks(swept, rows), paragraph(stop, _outcome(swept))]
        results.append(Substeps("normal", convergence_plot(swept)))
        if swept.solved:
            measured.append(check_solution(swept.solved.solution, options.precision))
    sections = [
        Section("method", say("iteration.method_heading"), method_blocks(swept, horizon)),
        Section("worked", say("iteration.worked_heading", count=len(expanded)), worked),
        Section(
            "sweeps", say("iteration.results_heading"), [*results, paragraph(agreement(*measured))]
        ),
    ]
    return swept.work.document(title_of(swept.work, "iteration.title"), sections)
