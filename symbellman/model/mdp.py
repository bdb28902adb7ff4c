"""The Markov decision process. It is immutable, and valid once built."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, NoReturn, TypeAlias

from symbellman.errors import InputError
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import Exact, parameters_of
from symbellman.exact.writing import Style
from symbellman.model import entries
from symbellman.model.equality import content_of, same_domain
from symbellman.model.layout import layout_of
from symbellman.model.notation import check_aliases, notation_of
from symbellman.model.parameters import (
    all_parameters,
    check_declared,
    check_functions,
    facts_of,
    unsupported_functions,
)
from symbellman.model.places import ModelError, Origin, Path, at, located
from symbellman.model.policy import UNIFORM, CheckedPolicy, written_policy
from symbellman.model.records import (
    Layout,
    Parameter,
    Sample,
    Transitions,
    WrittenPolicy,
    with_mappings,
)
from symbellman.model.validation import Validator, unknown
from symbellman.syntax.from_python import expression
from symbellman.syntax.tree import Chain, Expr, Name, names_in

PolicyLike: TypeAlias = str | Mapping[Any, Any] | CheckedPolicy
"""The name of one of the model's policies, or a mapping as in a model file."""

_GAMMA = "gamma"


class MDP:
    """The arguments are the keys of a model file, and take the same shapes.

    A scalar may be a string, an int, a Fraction, a SymPy expression, or a float, which means the
    decimal that it prints as. `values` overrides the parameters' values; None makes one symbolic.
    """

    title: str
    discount: Expr
    parameters: Mapping[str, Parameter]
    assumptions: tuple[Chain, ...]
    objective: str
    horizon: int | None
    terminal: Mapping[str, Expr]
    state_rewards: Mapping[str, Expr]
    end_payoffs: Mapping[str, Expr]
    """What a non-terminal state pays when the horizon runs out. One that is absent pays 0."""
    aliases: Mapping[str, str]
    transitions: Transitions
    policies: Mapping[str, WrittenPolicy]
    episodes: tuple[tuple[Sample, ...], ...]
    notation_entry: Any
    """The `notation` key as plain read-only data: text, tuples and mappings. None if absent."""
    layout: Layout | None
    equations: tuple[Chain, ...]
    """The author's own equations in V, if the model was given as nothing else."""
    notes: tuple[str, ...]
    """What a reader assumed or changed, for the user to see."""
    origin: Origin | None
    symbols: Mapping[str, Any]
    """The caller's own SymPy symbols, by name."""
    writes_decimals: bool

    def __init__(
        self,
        transitions: Any = None,
        *,
        discount: Any,
        terminal: Any = None,
        state_rewards: Any = None,
        parameters: Any = None,
        assume: Any = None,
        objective: Any = "max",
        horizon: Any = None,
        end_payoffs: Any = None,
        aliases: Any = None,
        policies: Any = None,
        episodes: Any = None,
        title: Any = "",
        notation: Any = None,
        layout: Any = None,
        equations: Iterable[Chain] = (),
        notes: Iterable[str] = (),
        values: Mapping[Any, Any] | None = None,
        origin: Origin | None = None,
    ) -> None:
        built = transitions if isinstance(transitions, entries.Built) else None
        read, named = built.read if built else entries.Entries(), entries.named
        with located(origin):
            if objective not in ("max", "min"):
                raise ModelError(("objective",), "write max for rewards, or min for costs.")
            if isinstance(title, Mapping | list):
                raise ModelError(("title",), "expected text. Put the title in quotes.")
            vars(self).update(
                title=" ".join(str(title or "").split()),
                discount=read.scalar(discount, ("discount",)),
                objective=objective,
                horizon=None if horizon is None else entries.whole_number(horizon, ("horizon",)),
                terminal=read.terminal(terminal),
                state_rewards=named(state_rewards, ("state_rewards",), "{s1: 2}", read.scalar),
                transitions=built.transitions
                if built
                else named(transitions, ("transitions",), "{s1: {to: s2}}", read.actions),
            )
            vars(self)["layout"] = layout_of(layout, self.transitions, self.terminal)
            policy = partial(written_policy, read, self.transitions, self.layout)
            vars(self).update(
                policies=named(policies, ("policies",), "{safe: {s1: slow}}", policy),
                end_payoffs=read.end_payoffs(end_payoffs, self.transitions),
                assumptions=read.assumptions(assume),
                episodes=read.episodes(episodes),
                aliases=named(aliases, ("aliases",), "{s1: x}", read.parameter_name),
                notation_entry=entries.frozen(notation),
                equations=tuple(equations),
                notes=tuple(notes),
                origin=origin,
            )
            if not self.transitions and not self.episodes:
                raise ModelError(("transitions",), "the model needs at least one state that acts.")
            declared = read.parameters(parameters)
            check_functions(read.applied, declared)
            declared = all_parameters(declared, self.discount, read.first_use)
            check_aliases(self.aliases, declared)
            vars(self).update(
                parameters=declared,
                symbols=read.symbols,
                assumptions=(*self.assumptions, *facts_of(read.symbols, declared)),
                writes_decimals=entries.has_decimals([*read.expressions.values(), *equations]),
            )
        self._settle(values or {})

    def _settle(self, values: Mapping[Any, Any]) -> None:
        vars(self).update(self._naming_discount(values))
        parameters = dict(self.parameters)
        for key, value in values.items():
            name = self.parameter(key)
            with at(("parameters", name), str(value)):
                written = None if value is None else expression(value)
            parameters[name] = parameters[name]._replace(value=written)
        vars(self)["parameters"] = MappingProxyType(parameters)
        with located(self.origin):
            validator = vars(self)["_validator"] = Validator(self)
            self.dynamics = validator.dynamics()
            self.domain = validator.domain(validator.conditions)
            for state in self.aliases if self.transitions else ():
                validator.known_state(state, ("aliases", state))
            self.notation = notation_of(self)
            self._checked = {
                name: self._check(name, written, ("policies", name))
                for name, written in self.policies.items()
            }

    def _naming_discount(self, keys: Iterable[Any]) -> dict[str, Any]:
        """The parts that change if a key is γ, which can only mean a discount that is a number."""
        if names_in(self.discount) or self.equations or _GAMMA not in map(_name_in, keys):
            return {}
        if _GAMMA in (*self.parameters, *self.aliases.values()):
            return {}
        parameters = {_GAMMA: Parameter(self.discount), **self.parameters}
        return {"discount": Name(_GAMMA), "parameters": parameters}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or name not in ("dynamics", "domain", "notation", "_checked"):
            self.__delattr__(name)
        vars(self)[name] = value

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("an MDP cannot be changed; with_values() makes a changed copy")

    def _parts(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in MDP.__annotations__}

    def _copy(self, values: Mapping[Any, Any], **changes: Any) -> MDP:
        copy = object.__new__(MDP)
        vars(copy).update(self._parts() | changes)
        copy._settle(values)
        return copy

    def with_parts(self, **parts: Any) -> MDP:
        """A copy with these attributes replaced. They must be in their final shape."""
        return self._copy({}, **parts)

    def varying(self, keys: Iterable[Any]) -> MDP:
        """The model with a numeric discount named `gamma`, if one of these keys asks for that."""
        parts = self._naming_discount(keys)
        return self.with_parts(**parts) if parts else self

    def with_values(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> MDP:
        """A copy in which these parameters have these values. None makes one symbolic."""
        changes = {**(values or {}), **named}
        return self._copy(changes) if changes else self

    def with_horizon(self, horizon: int | None, end_payoffs: Any = None) -> MDP:
        """A copy with this horizon, and with these end payoffs if any are given."""
        steps = None if horizon is None else entries.whole_number(horizon, ("horizon",))
        if end_payoffs is None:
            return self.with_parts(horizon=steps)
        read = entries.Entries()
        payoffs = read.end_payoffs(end_payoffs, self.transitions)
        check_declared(read.first_use, self.parameters)
        return self.with_parts(horizon=steps, end_payoffs=payoffs)

    def with_discount(self, discount: Any) -> MDP:
        written = entries.Entries().scalar(discount, ("discount",))
        parameters = {name: Parameter() for name in names_in(written)} | dict(self.parameters)
        return self.with_parts(discount=written, parameters=parameters)

    def with_notation(self, notation: Any) -> MDP:
        return self.with_parts(notation_entry=entries.frozen(notation))

    def symbolic(self) -> MDP:
        """A copy with every parameter as a symbol again, unless it only makes sense as a number."""
        return self.with_values(dict.fromkeys(self.values.keys() - self._checker.pinned.keys()))

    @property
    def _checker(self) -> Validator:
        validator: Validator = vars(self)["_validator"]
        return validator

    @property
    def values(self) -> Mapping[str, Exact]:
        """The parameters that have a value."""
        return self._checker.given

    @cached_property
    def free_parameters(self) -> list[str]:
        """The parameters without a value that the discount, chances or rewards depend on."""
        if len(self.values) == len(self.parameters):
            return []
        exact = self.dynamics
        moves = [move for actions in exact.moves.values() for move in actions.values()]
        found = [exact.discount, *exact.terminal.values(), *(move.reward for move in moves)]
        found += [chance for move in moves for chance in move.successors.values()]
        used = {
            name for value in {id(v): v for v in found}.values() for name in parameters_of(value)
        }
        return [name for name in self.parameters if name in used]

    @cached_property
    def states(self) -> tuple[str, ...]:
        """Those that act, in the author's order, and then the terminal ones."""
        return (*self.transitions, *self.terminal)

    @cached_property
    def is_reward_process(self) -> bool:
        return all(len(actions) == 1 for actions in self.transitions.values())

    @cached_property
    def style(self) -> Style:
        """How to write computed values so that they look like the author's own."""
        given = (parameter.value for parameter in self.parameters.values() if parameter.value)
        order = tuple(dict.fromkeys([*names_in(self.discount), *self.parameters]))
        return Style(self.writes_decimals or entries.has_decimals(given), self.domain, order)

    def parameter(self, key: Any) -> str:
        """The name of the parameter that `γ`, `gamma` or a SymPy symbol stands for."""
        if (name := _name_in(key)) is None or name not in self.parameters:
            raise unknown("parameter", str(key), self.parameters)
        return name

    def state(self, key: Any) -> str:
        """The state with this name or alias."""
        name = entries.name_of(key)
        if name in self.transitions or name in self.terminal:
            return name
        for state, alias in self.aliases.items():
            if alias == name:
                return state
        raise unknown("state", name, self.states)

    def value_of(self, scalar: Any) -> Exact:
        """The exact value of a scalar that may mention the model's parameters."""
        if (known := self._checker.known(scalar)) is not None:
            return known
        written = expression(scalar)
        if isinstance(scalar, str):
            check_functions(dict.fromkeys(unsupported_functions(written), ()), self.parameters)
        return value_of(written, self._checker.symbols | self._checker.given)

    def policy(self, policy: PolicyLike) -> CheckedPolicy:
        if isinstance(policy, CheckedPolicy):
            return policy
        if isinstance(policy, str) and policy in self._checked:
            return self._checked[policy]
        read, path = entries.Entries(), ("policies", "given")
        if policy == UNIFORM:
            evenly = {state: list(actions) for state, actions in self.transitions.items()}
            self._checked[UNIFORM] = self._check(UNIFORM, read.policy(evenly, path), path)
            return self._checked[UNIFORM]
        if isinstance(policy, str):
            raise unknown("policy", policy, [*self.policies, UNIFORM])
        written = read.policy(policy, path)
        check_declared(read.first_use, self.parameters)
        return self._check(None, written, path)

    def _check(self, name: str | None, written: WrittenPolicy, path: Path) -> CheckedPolicy:
        chances, extra = self._checker.policy(written, path)
        domain = self._checker.domain([*self.domain.conditions, *extra]) if extra else self.domain
        return CheckedPolicy(name, written, chances, domain)

    def require_transitions(self) -> None:
        if not self.transitions:
            with located(self.origin):
                raise ModelError(
                    (), "the model has only episodes. Add 'transitions', or use learn."
                )

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, MDP):
            return self is other
        return content_of(self) == content_of(other) and same_domain(self, other)

    def __reduce__(self) -> tuple[Any, ...]:
        # Read-only mappings cannot be pickled.
        return _restored, (with_mappings(self._parts() | {"origin": None}, dict),)

    def __hash__(self) -> int:
        return hash(tuple(self.transitions))

    def __repr__(self) -> str:
        title = f" {self.title!r}" if self.title else ""
        return f"<MDP{title}: {len(self.states)} states, parameters {list(self.parameters)}>"


def _name_in(key: Any) -> str | None:
    try:
        written = expression(key)
    except InputError:
        return None
    return written.text if isinstance(written, Name) else None


def _restored(parts: dict[str, Any]) -> MDP:
    mdp = object.__new__(MDP)
    vars(mdp).update(with_mappings(parts, MappingProxyType))
    mdp._settle({})
    return mdp
