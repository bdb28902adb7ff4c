"""What makes the backup T shrink errors: a modulus below 1, or at discount 1 a sure end.

Either gives a number H, 1/(1 - modulus) or the longest expected time to the end, for which

    ‖V_0 - V‖ ≤ H ‖TV_0 - V_0‖,   ‖V_k - V‖ ≤ (H - 1) ‖V_k - V_(k-1)‖,
    ‖V_k - V‖ ≤ (1 - 1/H)^k H ‖TV_0 - V_0‖.

All three hold for sweeps in place too, if terminal states hold their values.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from symbellman.bellman.chains import expected_steps
from symbellman.bellman.convergence.norms import Size, extreme, product, weak_sign
from symbellman.bellman.policy_iteration import last_round
from symbellman.bellman.ways import Moves, edges_of, end_components, first_actions, following
from symbellman.exact.field import ONE, ZERO, Exact
from symbellman.exact.graphs import reaching
from symbellman.exact.numbers import UndecidedError
from symbellman.exact.writing import Style
from symbellman.model.dynamics import Dynamics, Move
from symbellman.model.mdp import MDP
from symbellman.model.policy import CheckedPolicy
from symbellman.syntax.tree import Expr


@dataclass(frozen=True)
class Contraction:
    mdp: MDP
    policy: CheckedPolicy | None
    style: Style
    start: Mapping[str, Exact]

    @cached_property
    def rows(self) -> Moves:
        """Each state's moves, among which T chooses. A policy leaves one."""
        dynamics = self.mdp.dynamics
        if self.policy is None:
            return dynamics.moves
        return {state: {"": row} for state, row in dynamics.under(self.policy.chances).items()}

    @property
    def discounted(self) -> bool:
        return self.mdp.dynamics.discount != 1

    def staying(self, move: Move[Exact]) -> Exact:
        """The chance that a move does not end the process."""
        terminal = self.mdp.terminal
        return ONE - sum((p for target, p in move.successors.items() if target in terminal), ZERO)

    @cached_property
    def modulus(self) -> Size:
        """γ times the largest chance of staying among the states that are not terminal."""
        chances = [self.staying(move) for moves in self.rows.values() for move in moves.values()]
        largest = ONE if ONE in chances else extreme(chances, self.style)
        return product(self.mdp.dynamics.discount, largest, self.style)

    @property
    def factor(self) -> Exact:
        """The modulus or, if that is left open, γ, which is never smaller."""
        return self.mdp.dynamics.discount if isinstance(self.modulus, Expr) else self.modulus

    @cached_property
    def at_rest(self) -> list[str]:
        """States that start at 0 and lead only to others that pay nothing and start at 0."""
        live = [s for s, ms in self.rows.items() if any(m.reward for m in ms.values())]
        live += [s for s in self.rows if self.start.get(s)]
        stirred = reaching(edges_of(self.rows), [*live, *self.mdp.terminal])
        return [state for state in self.rows if state not in stirred]

    @cached_property
    def _running(self) -> Moves:
        resting = set(self.at_rest)
        return {state: moves for state, moves in self.rows.items() if state not in resting}

    @cached_property
    def loop(self) -> list[str]:
        """At discount 1, some states among which the process can circle for ever."""
        loops = [] if self.discounted else end_components(self._running)
        return list(loops[0]) if loops else []

    @cached_property
    def times(self) -> Mapping[str, Exact] | None:
        """At discount 1, the expected steps to the end, under the policy that takes longest."""
        if self.discounted or self.loop:
            return None
        ends = dict.fromkeys([*self.mdp.terminal, *self.at_rest], ZERO)
        first = first_actions(self._running)
        if all(len(moves) == 1 for moves in self._running.values()):
            return {**ends, **expected_steps(following(self._running, first))}
        counting = {
            state: {action: Move(ONE, move.successors) for action, move in moves.items()}
            for state, moves in self._running.items()
        }
        try:
            sign_of = weak_sign(self.style.domain)
            return last_round(Dynamics(ONE, ends, counting), first, sign_of).values
        except UndecidedError:
            return None

    @cached_property
    def reach(self) -> Size | None:
        """H: the error that a residual of 1 can hide. None if there is no such bound."""
        if self.discounted:
            return ONE / (ONE - self.factor)
        if self.times is None:
            return None
        return extreme([self.times[state] for state in self._running] or [ONE], self.style)

    @property
    def rate(self) -> Exact | None:
        """1 - 1/H: the factor by which each sweep lowers the a priori bound."""
        return None if self.reach is None or isinstance(self.reach, Expr) else 1 - ONE / self.reach
