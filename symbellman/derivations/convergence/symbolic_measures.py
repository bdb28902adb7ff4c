"""The change, the true error and the bound of symbolic sweeps, which are too wide for a table."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from symbellman.bellman.convergence.iteration import by_pair
from symbellman.bellman.convergence.norms import distance, product
from symbellman.derivations.abridging import fits
from symbellman.derivations.convergence.sweep_tables import bound_formula
from symbellman.derivations.convergence.swept import Swept
from symbellman.derivations.solved import Solved
from symbellman.errors import LimitError
from symbellman.exact.field import digits_in
from symbellman.render.blocks import Block, Display, paragraph, say
from symbellman.steps.records import Step
from symbellman.syntax.notation import SWEEP

_MOST_DIGITS, _LONGEST_LINE = 300, 300


def _towards_solution(swept: Swept) -> Swept:
    """With the solution, if it is quick to find and one short formula holds throughout."""
    scheme = swept.scheme
    if scheme.contraction.discounted and (scheme.policy or len(scheme.parameters) == 1):
        with suppress(LimitError):
            if scheme.first_error is not None and scheme.target is not None:
                return Swept(swept.run, swept.options, Solved.of(scheme.target, swept.options))
    return swept


def _measures(swept: Swept, k: int, bounded: bool) -> list[Step]:
    scheme = swept.scheme
    now = {key: v for key, v in swept.run.tracked(k).items() if key not in scheme.mdp.terminal}
    change = distance(now, swept.run.tracked(k - 1), scheme.style)
    steps = [swept.step(swept.change(k), *swept.result(change))]
    if swept.solved:
        solution = swept.solved.solution
        truth = by_pair(solution.exact_q) if scheme.on_q else solution.exact
        steps.append(swept.step(swept.error(k), *swept.result(distance(now, truth, scheme.style))))
    if bounded:
        factor, formula = scheme.contraction.factor, bound_formula(swept, k)
        bound = swept.result(product(factor / (1 - factor), change, scheme.style))
        theorem = swept.theorem(swept.error(k), "≤", formula)
        steps.append(swept.step(swept.error(k), "≤", formula, *bound, given=theorem))
    return steps


def measure_blocks(swept: Swept, sweeps: Sequence[int]) -> list[Block]:
    """For these sweeps, up to the first whose formulas are too long."""
    scheme = swept.scheme
    short = [
        k for k in sweeps if sum(map(digits_in, swept.run.tracked(k).values())) <= _MOST_DIGITS
    ]
    if not short:
        return []
    swept, displays = _towards_solution(swept), list[Block]()
    bounded = scheme.contraction.discounted and not scheme.on_q and scheme.period == 1
    for k in short:
        steps = _measures(swept, k, bounded)
        if not fits(steps[0], _LONGEST_LINE):
            break
        displays.append(Display([step for step in steps if fits(step, _LONGEST_LINE)]))
    lead = say(
        "iteration.measures",
        change=swept.change(SWEEP),
        error=swept.error(SWEEP) if swept.solved or bounded else None,
        solved=swept.solved is not None,
        bounded=bounded,
    )
    return [paragraph(lead), *displays] if displays else []
