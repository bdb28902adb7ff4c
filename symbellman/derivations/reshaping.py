"""The document of `reshape`: values and best actions before and after the rewards change."""

from __future__ import annotations

from typing import Any

from symbellman.bellman.control import Optimum
from symbellman.bellman.reshaping import Reshaping
from symbellman.bellman.results import Solution
from symbellman.bellman.written import with_values
from symbellman.derivations.conventions import title_of
from symbellman.derivations.solved import Solved
from symbellman.derivations.working import Options, fits, labels
from symbellman.render.blocks import Block, Display, Inline, Section, Shown, Table, paragraph, say
from symbellman.render.document import Document
from symbellman.syntax.notation import DISCOUNT, NEXT_STATE, REWARD, STATE
from symbellman.syntax.tree import ZERO, Expr, Label, Name, Quantity, add, substitute

_ROWS = {"brief": 12, "normal": 40, "full": 500}
_WORKED, _LISTED, _LONGEST = 4, 8, 300
_POTENTIAL = Quantity("Phi")


def _columns(solution: Solution, states: list[str], options: Options) -> list[list[Inline]]:
    """The values, and for an optimum the best actions."""
    solved = Solved.of(solution, options)
    found: list[list[Inline]] = [
        [solved.cell(solved.work.letter(s), solution.exact[s]) for s in states]
    ]
    if isinstance(solution, Optimum) and (best := solution.optimal_actions):
        found.append([Shown(solved.greedy(state, best[state])) for state in states])
    return found


def derive_reshaping(found: Reshaping, **options: Any) -> Document:
    """The result of `reshape`, worked out. `options`: digits, detail."""
    chosen, change, mdp = Options(**options), found.change, found.after.mdp
    solved = Solved.of(found.after, chosen)
    work = solved.work
    shaped = any(value != ZERO for value in change.potential.values())
    terms = [change.scaled(REWARD), change.shift]
    terms += [DISCOUNT * _POTENTIAL(NEXT_STATE), -_POTENTIAL(STATE)] if shaped else []
    opening = say(
        "reshaping.change",
        reward=add(term for term in terms if term != ZERO),
        heights=[{"state": Label(s), "value": v} for s, v in change.potential.items()][:_LISTED],
        given=len(change.potential) if shaped else 0,
        scaled=change.scaled(REWARD) != REWARD and any(mdp.dynamics.terminal.values()),
        conditions=work.conditions(),
    )
    states = list(dict.fromkeys([*found.switched[:_LISTED], *mdp.transitions]))[
        : _ROWS[chosen.detail]
    ]
    states = [state for state in mdp.transitions if state in states]
    both = zip(
        _columns(found.before, states, chosen), _columns(found.after, states, chosen), strict=True
    )
    columns = [column for pair in both for column in pair]
    words = ["value_before", "value_after", "best_before", "best_after"][: len(columns)]
    header: list[Inline] = [say("words.state"), *(say(f"reshaping.{word}") for word in words)]
    rows: list[list[Inline]] = [[Label(s), *row] for s, *row in zip(states, *columns, strict=True)]
    blocks: list[Block] = [paragraph(opening), Table(header, rows, "lrrll"[: len(header)])]
    blocks.append(paragraph(say("regions.left_out", more=len(mdp.transitions) - len(states))))

    def usual(state: str) -> Expr:
        formula = change.usual_value(mdp, state, work.style(found.before.exact[state]))
        return substitute(formula, lambda n: with_values(mdp, n) if isinstance(n, Name) else None)

    steps = [
        work.step(work.letter(s), usual(s), *work.result(found.after.exact[s]), by=solved.rule)
        for s in (states[:_WORKED] if found.follows_rule else ())
    ]
    verdict = say(
        "reshaping.verdict",
        optimal=len(columns) > 2,
        switched=labels(found.switched[:_LISTED]),
        more=len(found.switched[_LISTED:]),
    )
    why = say(
        "reshaping.follows" if found.follows_rule else "reshaping.departs",
        scaled=change.scaled(REWARD) != REWARD,
        shifted=change.shift != ZERO,
        shaped=shaped,
        ends=bool(mdp.terminal) or mdp.horizon is not None,
    )
    shown = [step for step in steps if fits(step, _LONGEST)]
    blocks += [paragraph(verdict, why), Display(shown)]
    return work.document(
        title_of(work, "reshaping.title"),
        [Section("reshaping", say("reshaping.title") if mdp.title else None, blocks)],
    )
