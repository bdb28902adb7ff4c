"""The general formulas of the theory, in the letters s, a and s'."""

from __future__ import annotations

from symbellman.model.mdp import MDP
from symbellman.syntax.notation import ACTION, DISCOUNT, NEXT_STATE, REWARD, STATE, chance_of
from symbellman.syntax.tree import BigOperator, Expr


def over_outcomes(mdp: MDP, ahead: Expr) -> Expr:
    """Σ_s' p(s' | s, a) [r(s, a, s') + γ · ahead]. A reward process has no a."""
    now = (STATE,) if mdp.is_reward_process else (STATE, ACTION)
    term = chance_of("p", (NEXT_STATE,), now) * (REWARD(*now, NEXT_STATE) + DISCOUNT * ahead)
    return BigOperator("sum", (NEXT_STATE,), term)


def over_policy(mdp: MDP, body: Expr, state: Expr = STATE, action: Expr = ACTION) -> Expr:
    """Σ_a π(a | s) · body."""
    if mdp.is_reward_process:
        return body
    return BigOperator("sum", (action,), chance_of("pi", (action,), (state,)) * body)


def over_best(mdp: MDP, body: Expr, action: Expr = ACTION) -> Expr:
    """max_a body, or min_a for costs."""
    return BigOperator(mdp.objective, (action,), body)
