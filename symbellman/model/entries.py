"""Plain data (mappings, lists and scalars) into the parts of a model. Only the shape is checked."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from symbellman.errors import excerpt, suggestion
from symbellman.model.parameters import unsupported_functions
from symbellman.model.places import COMMA_ADVICE, ModelError, Path, at
from symbellman.model.records import UNNAMED_ACTION, Outcome, Parameter, Sample, Transitions
from symbellman.syntax.from_python import expression
from symbellman.syntax.tree import ONE, ZERO, Chain, Expr, Name, Number, integer, names_in, walk

T = TypeVar("T")
_NOT_FINITE = {"oo", "inf", "infinity", "nan"}
_OTHER_KEYS = {"gamma": "discount", "γ": "discount", "cost": "reward", "probability": "p"}
_UNBOUNDED = {"", "oo", "inf", "infinity", ".inf", "∞", "null", "none", "~"}


def name_of(key: Any) -> str:
    """A state or action given from Python may be any value; its name is how it prints."""
    if isinstance(key, tuple):
        return f"({','.join(map(name_of, key))})"
    text = str(key)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def is_blank(data: Any) -> bool:
    return data is None or (isinstance(data, str) and not data)


def mapping(data: Any, path: Path, example: str) -> Mapping[Any, Any]:
    if isinstance(data, Mapping):
        return data
    if is_blank(data):
        return {}
    raise ModelError(path, f"expected a mapping, such as {example}.")


def sequence(data: Any, path: Path, example: str) -> list[Any]:
    if isinstance(data, list | tuple):
        return list(data)
    if is_blank(data):
        return []
    raise ModelError(path, f"expected a list, such as {example}.")


def frozen(data: Any) -> Any:
    """A read-only copy, with every scalar as text."""
    if isinstance(data, Mapping):
        return MappingProxyType({str(key): frozen(entry) for key, entry in data.items()})
    if isinstance(data, list | tuple):
        return tuple(map(frozen, data))
    return None if is_blank(data) else str(data)


def check_keys(data: Iterable[Any], known: Iterable[str], path: Path) -> None:
    for key in data:
        if key not in known:
            advice = suggestion(str(key), known)
            if str(key).isdecimal():
                advice = COMMA_ADVICE
            elif (meant := _OTHER_KEYS.get(key, "")) in known:
                advice = f"Did you mean '{meant}'?"
            raise ModelError((*path, key), f"unknown key '{excerpt(str(key))}'. {advice}")


def choice(data: Any, known: Iterable[str], path: Path) -> str:
    if (text := str(data)) not in known:
        raise ModelError(path, f"'{excerpt(text)}' is not known here. {suggestion(text, known)}")
    return text


def flag(data: Any, path: Path) -> bool:
    return choice(str(data).lower(), ("true", "false", "yes", "no"), path) in ("true", "yes")


def has_decimals(exprs: Iterable[Expr]) -> bool:
    return any(isinstance(node, Number) and node.places > 0 for e in exprs for node in walk(e))


def name(data: Any, path: Path) -> str:
    if isinstance(data, Mapping | list) or is_blank(data):
        raise ModelError(path, "expected a name here.")
    text = name_of(data)
    if not text.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
        raise ModelError(path, f"the name '{excerpt(text)}' holds a control character.")
    return text


def distinct_names(data: Any, path: Path) -> list[str]:
    found: dict[str, None] = {}
    for entry in sequence(data, path, "[low, high]"):
        if (text := name(entry, path)) in found:
            raise ModelError(path, f"'{excerpt(text)}' is given twice. Remove or rename one.")
        found[text] = None
    return list(found)


def named(data: Any, path: Path, example: str, read: Callable[[Any, Path], T]) -> Mapping[str, T]:
    """A read-only mapping from names to what `read` makes of each entry."""
    found: dict[str, T] = {}
    for key, entry in mapping(data, path, example).items():
        text = name(key, path)
        if text in found:
            raise ModelError((*path, text), f"'{excerpt(text)}' is given twice. Remove one.")
        found[text] = read(entry, (*path, text))
    return MappingProxyType(found)


class Built(NamedTuple):
    """Transitions that a reader has put in their final shape. `read` has seen every scalar."""

    transitions: Transitions
    read: Entries


class Entries:
    """Reads the entries of one model, noting each parameter and SymPy symbol that it meets."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}
        self.first_use: dict[str, Path] = {}
        self.applied: dict[str, Path] = {}
        """The names that are written like a well-known function, as in sin(1)."""
        self.expressions: dict[Any, Expr] = {}
        self._trees: set[int] = set()

    def scalar(self, data: Any, path: Path) -> Expr:
        if type(data) is str:
            key: Any = data
        elif isinstance(data, Expr):
            key = id(data)  # quicker than hashing the tree, which the cache keeps alive
        else:
            key = (type(data), data) if isinstance(data, Hashable) else None
        if (expr := self.expressions.get(key)) is None:
            expr = self._written(data, path)
            if isinstance(expr, Chain):
                raise ModelError(
                    path, f"expected a value, not the relation '{excerpt(str(data))}'."
                )
            self.expressions[object() if key is None else key] = expr
            self._trees.add(id(expr))
        return expr

    def has(self, expr: Expr) -> bool:
        """Whether this very tree has been read."""
        return id(expr) in self._trees

    def _written(self, data: Any, path: Path) -> Expr:
        if isinstance(data, Mapping | list) or is_blank(data):
            raise ModelError(path, f"'{path[-1]}' needs a number or an expression.")
        with at(path, data if isinstance(data, str) else ""):
            expr = expression(data, self.symbols)
        for function in unsupported_functions(expr):
            self.applied.setdefault(function, path)
        for used in names_in(expr):
            if used.lower() in _NOT_FINITE:
                advice = "Write a finite number. To forbid an action, leave it out."
                raise ModelError(path, f"'{used}' cannot be used. {advice}")
            self.first_use.setdefault(used, path)
        return expr

    def parameter_name(self, data: Any, path: Path) -> str:
        with at(path, str(data)):
            expr = expression(data, self.symbols)
        if not isinstance(expr, Name):
            raise ModelError(path, f"'{excerpt(str(data))}' is not a name such as p or r_wait.")
        return expr.text

    def actions(self, data: Any, path: Path) -> Mapping[str, tuple[Outcome, ...]]:
        if isinstance(data, list | tuple) or _is_unnamed(data):
            return MappingProxyType({UNNAMED_ACTION: self.outcomes(data, path)})
        found = named(data, path, "{go: {to: s2, reward: 1}}", self.outcomes)
        if not found:
            raise ModelError(path, "it has no actions. Give it one, or list it under 'terminal'.")
        return found

    def outcomes(self, data: Any, path: Path) -> tuple[Outcome, ...]:
        if isinstance(data, list | tuple):
            return tuple([self._outcome(entry, (*path, i)) for i, entry in enumerate(data)])
        fields = self._fields(data, ("to", "reward"), path, "{to: s2, reward: 1}")
        reward = self.scalar(fields.get("reward", ZERO), (*path, "reward"))
        if not isinstance(fields["to"], Mapping):
            return (Outcome(name(fields["to"], (*path, "to")), ONE, reward),)
        for target, chance in fields["to"].items():
            if is_blank(chance) and str(target).isdecimal():
                raise ModelError((*path, "to"), f"a comma splits a number. {COMMA_ADVICE}")
        chances = named(fields["to"], (*path, "to"), "", self.scalar)
        return tuple(Outcome(target, chance, reward) for target, chance in chances.items())

    def _outcome(self, data: Any, path: Path) -> Outcome:
        fields = self._fields(data, ("to", "p", "reward"), path, "{to: s2, p: 0.5, reward: 1}")
        return Outcome(
            name(fields["to"], (*path, "to")),
            self.scalar(fields.get("p", ONE), (*path, "p")),
            self.scalar(fields.get("reward", ZERO), (*path, "reward")),
        )

    def _fields(self, data: Any, known: tuple[str, ...], path: Path, example: str) -> Any:
        fields = mapping(data, path, example)
        check_keys(fields, known, path)
        if "to" not in fields:
            raise ModelError(path, f"'to' is missing. Name the next state, as in {example}.")
        return fields

    def terminal(self, data: Any) -> Mapping[str, Expr]:
        path = ("terminal",)
        if not isinstance(data, Mapping) and not is_blank(data):
            listed = data if isinstance(data, list | tuple | set | frozenset | range) else [data]
            names = [name(entry, (*path, i)) for i, entry in enumerate(listed)]
            data = dict.fromkeys(sorted(names) if isinstance(data, set | frozenset) else names)
        return named(
            data, path, "", lambda v, place: ZERO if is_blank(v) else self.scalar(v, place)
        )

    def end_payoffs(self, data: Any, states: Iterable[str]) -> Mapping[str, Expr]:
        if not isinstance(data, Mapping) and not is_blank(data):
            return MappingProxyType(dict.fromkeys(states, self.scalar(data, ("end_payoffs",))))
        return named(data, ("end_payoffs",), "", self.scalar)

    def parameters(self, data: Any) -> dict[str, Parameter]:
        if isinstance(data, list | tuple):
            data = {self.parameter_name(entry, ("parameters",)): None for entry in data}
        found = {}
        for key, entry in mapping(data, ("parameters",), "{gamma: {value: 0.9}}").items():
            path = ("parameters", str(key))
            if (text := self.parameter_name(key, path)) in found:
                raise ModelError(path, f"'{text}' is declared twice. Remove one.")
            found[text] = self._parameter(entry, path)
        return found

    def _parameter(self, data: Any, path: Path) -> Parameter:
        if is_blank(data):
            return Parameter()
        fields = data if isinstance(data, Mapping) else {"value": data}
        check_keys(fields, ("value", "range"), path)
        ends = sequence(fields.get("range", [None, None]), (*path, "range"), "[0, 1]")
        if len(ends) != 2:
            raise ModelError((*path, "range"), "a range has two ends, such as [0, 1] or [0, inf].")
        low, high = (
            None if str(end).lower().lstrip("+-") in _UNBOUNDED else self.scalar(end, path)
            for end in ends
        )
        value = fields.get("value")
        return Parameter(None if value is None else self.scalar(value, (*path, "value")), low, high)

    def assumptions(self, data: Any) -> tuple[Chain, ...]:
        found = []
        listed = data if isinstance(data, list | tuple) else [] if is_blank(data) else [data]
        for index, entry in enumerate(listed):
            expr = self._written(entry, ("assume", index))
            if not isinstance(expr, Chain) or set(expr.relations) - set("<≤>≥≠"):
                problem = f"'{excerpt(str(entry))}' is not an inequality such as p > 0."
                raise ModelError(("assume", index), problem)
            found.append(expr)
        return tuple(found)

    def policy(self, data: Any, path: Path) -> Mapping[str, Mapping[str, Expr]]:
        return named(data, path, "{s1: fast, s2: {fast: 0.5, slow: 0.5}}", self._choice)

    def _choice(self, data: Any, path: Path) -> Mapping[str, Expr]:
        if isinstance(data, Mapping):
            return named(data, path, "", self.scalar)
        actions = [name(entry, path) for entry in (data if isinstance(data, list) else [data])]
        return MappingProxyType(dict.fromkeys(actions, ONE / integer(len(actions))))

    def episodes(self, data: Any) -> tuple[tuple[Sample, ...], ...]:
        example = "[state, action, reward, next state]"

        def sample(entry: Any, path: Path) -> Sample:
            if len(parts := sequence(entry, path, example)) != 4:
                raise ModelError(path, f"each step of an episode is {example}.")
            state, action, target = (name(parts[i], path) for i in (0, 1, 3))
            return Sample(state, action, self.scalar(parts[2], path), target)

        return tuple(
            tuple(
                sample(entry, ("episodes", i, j))
                for j, entry in enumerate(sequence(episode, ("episodes", i), f"[{example}]"))
            )
            for i, episode in enumerate(sequence(data, ("episodes",), f"[[{example}]]"))
        )


def whole_number(data: Any, path: Path) -> int:
    if not (str(data).isascii() and str(data).isdecimal()) or len(str(data)) > 15:
        raise ModelError(path, f"expected a whole number, not '{excerpt(str(data))}'.")
    return int(data)


def _is_unnamed(data: Any) -> bool:
    """Whether a state's entry is `{to: ..., reward: ...}`, with no action names."""
    if not isinstance(data, Mapping) or "to" not in data:
        return False
    target = data["to"]
    return not isinstance(target, list) and not (isinstance(target, Mapping) and "to" in target)
