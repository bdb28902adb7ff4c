"""What written mathematics means in a model.

The Bellman equations are restated here from the model's numbers, apart from the solver's backup.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from symbellman.exact.evaluation import Evaluator
from symbellman.exact.field import ONE, ZERO, Exact, Rational
from symbellman.model.dynamics import Move, Policy
from symbellman.steps.forms import Array, Extreme, Facts, Linear, Scalar, total, unknown
from symbellman.steps.records import Scope, UnprovedError, require
from symbellman.syntax.notation import (
    ACTION,
    NEXT_ACTION,
    NEXT_STATE,
    STAR,
    STATE,
    SWEEP,
    TIME,
    chance_of,
    subscripted,
)
from symbellman.syntax.tree import (
    BigOperator,
    Expr,
    Label,
    Matrix,
    Product,
    Quantity,
    children,
    integer,
)

Bindings = dict[Expr, Any]
"""The index letters s, a, s', a' to names, and k and t to numbers."""
_INDICES = {STATE, ACTION, NEXT_STATE, NEXT_ACTION}


def free_indices(expr: Expr) -> set[Expr]:
    if isinstance(expr, Quantity) and not expr.args and expr in _INDICES:
        return {expr}
    found: set[Expr] = set()
    for child in children(expr):
        found |= free_indices(child)
    return found - set(expr.indices) if isinstance(expr, BigOperator) else found


class Meaning(Evaluator):
    """Values of states and actions are unknowns, unless `facts` settle them."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.mdp.values)
        self.scope, self.dynamics = scope, scope.mdp.dynamics
        self.facts = Facts(self.dynamics.discount == 1)
        self.bindings: Bindings = {SWEEP: Rational(1), TIME: ZERO}

    def cases(self, expr: Expr) -> Iterator[None]:
        """Bind a general formula's s and a to each state and action of the model in turn."""
        free = free_indices(expr)
        moves = self.dynamics.moves
        for state in moves if STATE in free else [""]:
            for action in moves[state] if ACTION in free else [""]:
                self.bindings |= {STATE: state, ACTION: action}
                yield

    def named(self, expr: Expr) -> str:
        """The state or action that a label or an index letter stands for."""
        name = expr.text if isinstance(expr, Label) else self.bindings.get(expr)
        require(isinstance(name, str), "an argument is neither a state nor an action")
        return str(name)

    def move(self, state: str, action: str) -> Move[Exact]:
        require(action in self.dynamics.moves.get(state, ()), f"{state} has no action {action}")
        return self.dynamics.moves[state][action]

    def chances(self, symbol: Expr | None) -> Policy:
        if (policy := self.scope.policy_of(symbol)) is None:
            raise UnprovedError("no policy is named")
        return policy.chances

    def other(self, expr: Expr) -> Any:
        match expr:
            case Quantity():
                return self.bindings[expr] if expr in self.bindings else self.quantity(expr)
            case Matrix(rows):
                return Array(map(self, row) for row in rows)
            case BigOperator("sum" | "max" | "min" as operator, (index,), body, None, None):
                terms = list(self._over(index, body))
                return total(terms) if operator == "sum" else self.extreme(operator, terms)
        raise UnprovedError(f"{type(expr).__name__} has no meaning here")

    def _over(self, index: Expr, body: Expr) -> Iterator[Any]:
        if index in (ACTION, NEXT_ACTION):
            state = self.named(STATE if index == ACTION else NEXT_STATE)
            names: Iterable[str] = self.dynamics.moves.get(state, [""])
        elif index == NEXT_STATE and _is_weighted_by_chance(body):
            moves = self.dynamics.moves[self.named(STATE)]
            names = moves[self.named(ACTION) if len(moves) > 1 else next(iter(moves))].successors
        else:
            names = self.dynamics.moves if index == STATE else self.scope.mdp.states
        outer = dict(self.bindings)
        for name in names:
            self.bindings[index] = name
            yield self(body)
        self.bindings = outer

    def quantity(self, quantity: Quantity) -> Any:
        names = [self.named(arg) for arg in (*quantity.given, *quantity.args)]
        if quantity.letter in "pr" and names and self.scope.mdp.is_reward_process:
            names[1:] = [*self.dynamics.moves[names[0]], *names[1:]]
        match quantity.letter, names:
            case "gamma", []:
                return self.dynamics.discount
            case "V", []:
                return Array([self.value(quantity, state)] for state in self.dynamics.moves)
            case (("V" | "Q"), [state, *_]) if state in self.dynamics.terminal:
                return self.dynamics.terminal[state]
            case "V", [state]:
                return self.value(quantity, state)
            case (("Q" | "A"), [state, action]):
                self.move(state, action)
                return unknown(self.key(quantity, state, action))
            case "pi", [state, action]:
                choice = self.chances(Quantity("pi", sub=quantity.sub, sup=quantity.sup))
                return choice[state].get(action, ZERO) if state in choice else ONE
            case "p", [state, action, target]:
                return self.move(state, action).successors.get(target, ZERO)
            case "r", [state, action]:
                return self.move(state, action).reward
            case "r", [state, action, target]:
                return self._reward_given(state, action, target)
            case "I", []:
                return Array.identity(len(self.dynamics.moves))
            case ("P" | "r") as letter, []:
                return self._matrix_part(letter, quantity.sup)
        raise UnprovedError(f"{quantity.letter} has no meaning here")

    def key(self, quantity: Quantity, *names: str) -> tuple[Any, ...]:
        sweep = None if quantity.sub is None else self(quantity.sub)
        policy = self.scope.policy_of(quantity.sup)
        whose = quantity.sup if quantity.sup in self.scope.policies else policy is None and STAR
        return quantity.letter, whose, sweep, *names

    def value(self, letter: Quantity, state: str) -> Scalar:
        """V(state), with the scripts of `letter`."""
        if state in self.dynamics.terminal:
            return self.dynamics.terminal[state]
        require(state in self.dynamics.moves, f"there is no state {state}")
        key = ("V", *self.key(letter, state)[1:])
        return (self.scope.start or {}).get(state, ZERO) if key[2] == 0 else unknown(key)

    def _reward_given(self, state: str, action: str, target: str) -> Exact:
        mdp = self.scope.mdp
        outcomes = [o for o in mdp.transitions[state][action] if o.to == target]
        paid: Exact = total(self(o.probability) * self(o.reward) for o in outcomes)
        bonus: Exact = self(mdp.state_rewards[state]) if state in mdp.state_rewards else ZERO
        return bonus + paid / self.move(state, action).successors[target]

    def _matrix_part(self, letter: str, symbol: Expr | None) -> Array:
        policy, states = self.chances(symbol), list(self.dynamics.moves)

        def average(state: str, of: Callable[[Move[Exact]], Any]) -> Any:
            return total(p * of(self.move(state, a)) for a, p in policy[state].items())

        def chance(state: str, target: str) -> Any:
            return average(state, lambda move: move.successors.get(target, ZERO))

        if letter == "P":
            return Array([chance(state, target) for target in states] for state in states)
        held = self.dynamics.terminal
        return Array(
            [average(state, lambda move: self.lookahead(move, lambda t: held.get(t, ZERO)))]
            for state in states
        )

    def lookahead(self, move: Move[Exact], value: Callable[[str], Any]) -> Any:
        ahead = total(chance * value(target) for target, chance in move.successors.items())
        return move.reward + self.dynamics.discount * ahead

    def combine(self, symbol: Expr | None, state: str, worth: Callable[[str], Any]) -> Any:
        """A policy's average of the actions' worth, or for the optimum the best of them."""
        if (policy := self.scope.policy_of(symbol)) is not None:
            return total(chance * worth(a) for a, chance in policy.chances[state].items())
        return self.extreme(self.scope.mdp.objective, list(map(worth, self.dynamics.moves[state])))

    def definition(self, quantity: Quantity) -> Any:
        """What the model says that V(s), V_k(s), Q(s, a), Q_k(s, a) or A(s, a) equals."""
        names = [self.named(arg) for arg in quantity.args]
        if quantity.letter == "V" and not names:
            return Array([self.definition(quantity(state))] for state in self.dynamics.moves)
        state = names[0]
        if state in self.dynamics.terminal:
            return self.dynamics.terminal[state]
        now = Quantity("V", sub=quantity.sub, sup=quantity.sup)
        before = now if now.sub is None else subscripted(now, now.sub - integer(1))
        order = self.scope.order
        updated = order[: order.index(state)] if order else ()

        def worth(action: str) -> Any:
            return self.lookahead(
                self.move(state, action), lambda t: self.value(now if t in updated else before, t)
            )

        match quantity.letter:
            case "V":
                return self.combine(quantity.sup, state, worth)
            case "Q":
                return worth(names[1])
            case "A":
                return worth(names[1]) - self.value(now, state)
        raise UnprovedError(f"the model does not define {quantity.letter}")

    def extreme(self, function: str, options: list[Any]) -> Any:
        """A max or min. One that is not decided becomes an unknown of its own."""
        sense = 1 if function == "max" else -1
        # Only options with the same weights on the unknowns can be compared.
        alike: dict[Any, list[Any]] = {}
        for option in map(self.facts.reduce, options):
            shape = frozenset(option.weights.items()) if isinstance(option, Linear) else None
            rivals = alike.setdefault(shape, [])
            if not any(self.at_least(other * sense, option * sense) for other in rivals):
                rivals[:] = [r for r in rivals if not self.at_least(option * sense, r * sense)]
                rivals.append(option)
        kept = [option for rivals in alike.values() for option in rivals]
        return kept[0] if len(kept) == 1 else unknown(Extreme(function, frozenset(kept)))

    def at_least(self, left: Any, right: Any) -> bool:
        if isinstance(left, Rational) and isinstance(right, Rational):
            return bool(left >= right)  # Subtracting long fractions would cost a gcd.
        gap = left - right
        return not isinstance(gap, Linear) and -1 not in self.scope.domain.signs(gap)

    def power(self, base: Any, exponent: Any) -> Any:
        if not isinstance(base, Array):
            require(isinstance(base, Exact), "it raises an unknown to a power")
            return super().power(base, exponent)
        require(exponent == -1, "only the inverse of a matrix is known")
        determinant, adjugate = base.determinant_and_adjugate()
        return adjugate * (ONE / determinant)

    def call(self, function: str, args: tuple[Expr, ...]) -> Any:
        if function in ("max", "min"):
            return self.extreme(function, [self(arg) for arg in args])
        if function == "tuple":
            return Array([self(arg)] for arg in args)
        if function in ("det", "adj"):
            return self(args[0]).determinant_and_adjugate()[function == "adj"]
        if function in ("abs", "norm"):
            inner = self(args[0])
            parts = inner.entries() if isinstance(inner, Array) else [inner]
            return self.extreme("max", [signed for part in parts for signed in (part, -part)])
        return super().call(function, args)


def _is_weighted_by_chance(body: Expr) -> bool:
    """Whether a sum over s' has the factor p(s' | s, a), so that only successors count."""
    first = body.factors[0] if isinstance(body, Product) else body
    return first in [chance_of("p", (NEXT_STATE,), now) for now in ((STATE, ACTION), (STATE,))]
