"""Optimal values and policies."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from symbellman.bellman.backup import action_values
from symbellman.bellman.evaluation import evaluate
from symbellman.bellman.greedy import SignOf, greedy
from symbellman.bellman.guess import guess_policy
from symbellman.bellman.policy_iteration import last_round
from symbellman.bellman.results import Solution, Values, values_as_json
from symbellman.bellman.sweeps import Sweep, run_sweeps, start_values
from symbellman.bellman.undiscounted import optimal_totals
from symbellman.exact.extended import Total
from symbellman.model.dynamics import Dynamics
from symbellman.model.mdp import MDP
from symbellman.syntax.notation import V_STAR
from symbellman.syntax.tree import Quantity


class Best(NamedTuple):
    values: Mapping[str, Total]
    policy: Mapping[str, str]
    """One policy that earns the values. At discount 1, not every greedy policy does."""
    greedy: Mapping[str, list[str]]


class Stage(NamedTuple):
    steps_left: int
    values: Values
    optimal_actions: Mapping[str, list[str]]
    policy: Mapping[str, str]


@dataclass(frozen=True, repr=False)
class Optimum(Solution):
    policy: Mapping[str, str]
    """One policy that earns the values. With a horizon, that of the first stage."""
    optimal_actions: Mapping[str, list[str]]
    """Every greedy action."""
    exact_stages: tuple[Sweep, ...] = ()
    """With a horizon, the stages with 1, 2, ... steps left."""

    @property
    def letter(self) -> Quantity:
        return V_STAR

    @cached_property
    def exact_gaps(self) -> dict[str, Total]:
        gaps = {}
        for state, row in self.exact_q.items():
            best = self.optimal_actions[state]
            if others := {action: q for action, q in row.items() if action not in best}:
                sense = self.mdp.dynamics.sense
                lead = row[best[0]] - others[greedy(others, sense, self.domain.sign)[0]]
                gaps[state] = lead if sense > 0 else -lead
        return gaps

    @property
    def gaps(self) -> Values:
        """How far the best of the other actions falls short, in each state that has one."""
        return Values(self.mdp, self.exact_gaps, Quantity("Delta"))

    @property
    def stages(self) -> list[Stage]:
        """With a horizon, each stage from the first to the last."""
        return [
            Stage(left, Values(self.mdp, stage.values, V_STAR), stage.greedy, _first(stage.greedy))
            for left, stage in list(enumerate(self.exact_stages, 1))[::-1]
        ]

    def as_json(self, q: bool = False) -> dict[str, Any]:
        found = super().as_json(q)
        found |= {"optimal_actions": dict(self.optimal_actions), "policy": dict(self.policy)}
        if not self.mdp.free_parameters:
            found["gaps"] = values_as_json(self.style, self.exact_gaps)
        if self.mdp.horizon is not None:
            found["stages"] = [
                stage._asdict() | {"values": values_as_json(self.style, stage.values.exact)}
                for stage in self.stages
            ]
        return found


def _first(actions: Mapping[str, list[str]]) -> dict[str, str]:
    return {state: tied[0] for state, tied in actions.items()}


def best_values(dynamics: Dynamics, sign_of: SignOf) -> Best:
    """The optimum over an endless run, with every comparison decided by `sign_of`."""
    if dynamics.discount != 1:
        last = last_round(dynamics, guess_policy(dynamics), sign_of)
        return Best(last.values, _first(last.greedy), last.greedy)
    values, policy, _ = optimal_totals(dynamics, sign_of)
    q = {s: action_values(moves, dynamics.discount, values) for s, moves in dynamics.moves.items()}
    return Best(values, policy, {s: greedy(row, dynamics.sense, sign_of) for s, row in q.items()})


def optimize(mdp: MDP) -> Optimum:
    """The exact optimal values, every tied action, and one policy that earns those values."""
    mdp.require_transitions()
    if mdp.horizon is not None:
        start = start_values(mdp)
        stages = run_sweeps(mdp, None, start, mdp.horizon)
        values = [start, *(stage.values for stage in stages)]
        actions, ahead = (stages[-1].greedy, values[-2]) if stages else ({}, None)
        return Optimum(mdp, values[-1], mdp.domain, ahead, _first(actions), actions, tuple(stages))
    if mdp.is_reward_process:
        only = evaluate(mdp)
        actions = {state: list(offered) for state, offered in mdp.transitions.items()}
        return Optimum(mdp, only.exact, only.domain, only.exact, _first(actions), actions)
    best = best_values(mdp.dynamics, mdp.domain.sign)
    return Optimum(mdp, best.values, mdp.domain, best.values, best.policy, best.greedy)
