"""The numbers that a writer can copy from the model, and so are exact."""

from __future__ import annotations

from collections.abc import Iterable

from symbellman.exact.field import ONE, ZERO, Exact, Rational
from symbellman.model.mdp import MDP
from symbellman.syntax.tree import Number, walk

_NUMBERED_STATES = 500


def numbers_of(mdp: MDP, start: Iterable[Exact]) -> tuple[set[str], set[str]]:
    """The sizes of the model's own numbers, and of the simple products that they make."""
    discount = mdp.dynamics.discount
    states = list(mdp.transitions)[:_NUMBERED_STATES]
    written = {mdp.discount, *mdp.terminal.values(), *mdp.state_rewards.values()}
    written |= {e for s in states for os in mdp.transitions[s].values() for o in os for e in o[1:]}
    written |= {sample.reward for episode in mdp.episodes for sample in episode}
    written |= {node for expr in written for node in walk(expr) if isinstance(node, Number)}
    given = [*map(mdp.value_of, written), *mdp.values.values(), *start, ZERO, ONE]
    moves = [move for state in states for move in mdp.dynamics.moves[state].values()]
    for name in list(mdp.policies)[:10]:
        chances = mdp.policy(name).chances
        given += [chance for state in states for chance in chances[state].values()]
        moves += (
            mdp.dynamics._replace(moves={s: mdp.dynamics.moves[s] for s in states})
            .under(chances)
            .values()
        )
    given += [ONE / len(mdp.dynamics.moves[state]) for state in states]
    shares = {chance for move in moves for chance in move.successors.values()} | {ONE}
    made = [move.reward for move in moves] + [discount * discount]
    made += [x for p in shares for x in (p, discount * p, 1 - discount * p)]
    own, derived = ({str(abs(x)) for x in xs if isinstance(x, Rational)} for xs in (given, made))
    return own, derived
