"""The model whose Bellman equations are those given.

x = c + Σ w y is read as a reward c and chances w/γ. What the chances lack of 1 is the chance of
ending. Any γ from the largest row sum to 1 gives the same solution and the same modulus.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from symbellman.errors import InputError, excerpt
from symbellman.exact.domain import Condition, Domain
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import ONE, Exact, Rational, denominator, parameters_of, symbol
from symbellman.exact.numbers import largest, sign
from symbellman.exact.writing import Style, decimal_places
from symbellman.model import entries, sections
from symbellman.model.mdp import MDP
from symbellman.model.parameters import check_functions, unsupported_functions
from symbellman.model.places import ModelError, Path, at
from symbellman.model.records import UNNAMED_ACTION, Outcome
from symbellman.readers.equation_text import Equation, read_equations
from symbellman.readers.forms import Form, Moves, built, collection_paused, joined, unused_name
from symbellman.readers.linear_rows import Choices, Row, choices_of, has_unknown
from symbellman.syntax import greek, tree
from symbellman.syntax.notation import V
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import Chain, Expr, Group, Label, Name, Product, Quantity, names_in

_show = TextPrinter()


@collection_paused()
def from_equations(equations: Any, **keys: Any) -> MDP:
    """Bellman equations as text, or a list of texts or SymPy equalities. Keywords as in a file."""
    return equations_form(equations, keys).model(keys)


def _with_unknowns(expr: Expr, states: set[str]) -> Expr:
    return tree.rewrite(
        expr, lambda node: V(node.text) if isinstance(node, Name) and node.text in states else None
    )


def _sort_out(equations: list[Equation]) -> tuple[list[Equation], dict[str, Expr]]:
    """The equations of states, and those such as `gamma = 0.9` that give a parameter's value."""
    bare = {equation.state for equation in equations if equation.bare}
    constant = {
        state: right
        for state, right, _, is_bare in equations
        if is_bare and not has_unknown(right) and bare.isdisjoint(names_in(right))
    }
    states = bare - constant.keys()
    users: dict[str, list[Expr]] = {name: [] for name in constant}
    for equation in equations:
        for name in filter(users.__contains__, names_in(equation.right)):
            users[name].append(equation.right)
    for name, sides in users.items():
        states.add(name)
        if name in greek.LETTERS or not all(_is_average(_with_unknowns(s, states)) for s in sides):
            states.remove(name)
    values = {name: right for name, right in constant.items() if name not in states}
    kept = (equation for equation in equations if equation.state not in values)
    return [e._replace(right=_with_unknowns(e.right, states)) for e in kept], values


def _is_average(right: Expr) -> bool:
    """Whether the weights could be chances, were every parameter a chance."""
    try:
        rows = choices_of(right).rows
    except InputError:
        return False
    unit = Domain(Condition(v, "≥") for n in names_in(right) for v in (symbol(n), 1 - symbol(n)))
    parts = [part for row in rows for part in (*row.weights.values(), 1 - row.total)]
    return all(unit.implies(Condition(part, "≥")) for part in parts)


def _check_names(equations: list[Equation], declared: Iterable[str]) -> None:
    states = {equation.state: equation.bare for equation in equations}
    parameters = {"gamma"} | {name for equation in equations for name in names_in(equation.right)}
    for _, right, path, _ in equations:
        for node in tree.walk(right):
            match node:
                case Quantity(args=(Label(state),)) if state not in states:
                    shown = f"V({excerpt(state)})"
                    problem = (
                        f"{shown} has no equation. If the process ends there, add {shown} = 0."
                    )
                    raise ModelError(path, problem)
                case Name(name) if name not in declared and name not in greek.LETTERS:
                    for cut in range(1, min(len(name), 40)):
                        head, tail = name[:cut], name[cut:]
                        if states.get(tail) and (cut == 1 or head in parameters):
                            advice = f"Write {head}*{tail}, or declare it under 'parameters'."
                            raise ModelError(path, f"'{name}' may be a product. {advice}")


def _check_near_misses(equations: list[Equation], declared: set[str]) -> None:
    """`v_1` or `V1` beside the unknown `v1`. A single letter, as in `A = a + ...`, is let be."""

    def look(name: str) -> str:
        return name.replace("_", "").lower()

    unknowns = {look(e.state): e.state if e.bare else f"V({e.state})" for e in equations}
    unknowns = {f"v{key}": shown for key, shown in unknowns.items()} | unknowns
    for equation in equations:
        for name in names_in(equation.right):
            if len(name) > 1 and name not in declared and (meant := unknowns.get(look(name))):
                advice = "If it is a parameter, rename it or declare it under 'parameters'."
                problem = f"'{name}' has no equation. Did you mean {excerpt(meant)}? {advice}"
                raise ModelError(equation.path, problem)


def _check_row(equation: Equation, row: Row, style: Style) -> None:
    lead = f"the equation of {excerpt(equation.state)} is not a Bellman equation:"
    for state, weight in row.weights.items():
        if not parameters_of(weight) and sign(weight) < 0:
            problem = f"the coefficient of {excerpt(state)} is {excerpt(_show(style(weight)))}"
            raise ModelError(equation.path, f"{lead} {problem}, and none can be negative.")
    if not parameters_of(row.total) and sign(row.total - 1) > 0:
        problem = f"its coefficients sum to {excerpt(_show(style(row.total)))}"
        raise ModelError(equation.path, f"{lead} {problem}, and must sum to 1 at most.")


def _written_factors(right: Expr) -> Iterable[Exact]:
    """0.9 in `2 + 0.9(0.7x + 0.3y)`."""
    for term in right.terms if isinstance(right, tree.Sum) else (right,):
        match term:
            case Product((factor, Group(inner))) if has_unknown(inner) and not has_unknown(factor):
                if not any(row.constant for row in choices_of(inner).rows):
                    yield value_of(factor)


def _discount(equations: list[Equation], rows: list[Row]) -> Exact:
    """The factor that the author seems to mean, the largest sum of coefficients, or 1."""
    weights = {weight for row in rows for weight in row.weights.values()}
    totals = {row.total for row in rows if row.weights}
    numbers = [total for total in totals if not parameters_of(total)]
    if "gamma" in parameters_of(next(iter(weights), ONE)):
        chances = [weight / symbol("gamma") for weight in weights]
        if not any("gamma" in parameters_of(chance) for chance in chances):
            return symbol("gamma")
    written = {factor for equation in equations for factor in _written_factors(equation.right)}
    if len(written) == 1:
        (factor,) = written
        if names := set(parameters_of(factor)):
            if not any(names & set(parameters_of(weight / factor)) for weight in weights):
                return factor
        elif sign(factor) > 0 and sign(factor - 1) <= 0 and largest([factor, *numbers]) == factor:
            return factor
    if len(totals) == 1 and not parameters_of(denominator(total := next(iter(totals)))):
        return total or ONE
    # A discount of 1 keeps the author's coefficients as the chances, and narrows no parameter.
    if not numbers or len(numbers) < len(totals) or not (most := largest(numbers)):
        return ONE
    shares = (weight / most for weight in weights)
    plain = all(isinstance(p, Rational) and decimal_places(p) is not None for p in shares)
    return most if plain else ONE


def _objective(found: Mapping[str, Choices], rest: Mapping[str, Any]) -> Any:
    used = [choices.objective for choices in found.values() if choices.objective]
    used += [str(rest["objective"])] if "objective" in rest else []
    if len(set(used)) > 1:
        raise ModelError(("equations",), "use max throughout, or min throughout.")
    return used[0] if used else "max"


def equations_form(data: Any, rest: Mapping[str, Any]) -> Form:
    read = entries.Entries()
    equations, values = _sort_out(read_equations(data, read.symbols))
    declared = sections.parameters(read, rest.get("parameters"))
    for equation in equations:
        check_functions(
            dict.fromkeys(unsupported_functions(equation.right), equation.path), declared
        )
    _check_near_misses(equations, {*declared, *values})
    _check_names(equations, declared)
    style = Style(entries.has_decimals(equation.right for equation in equations))
    assumptions, found = list(sections.assumptions(read, rest.get("assume"))), {}
    for equation in equations:
        for name in names_in(equation.right):
            read.scalar(Name(name), equation.path)
        with at(equation.path, _show(equation.right)):
            choices = found[equation.state] = choices_of(equation.right)
        for row in choices.rows:
            _check_row(equation, row, style)
        if parameters_of(choices.scale):
            assumptions.append(Chain((style(choices.scale), tree.ZERO), ("≥",)))
        elif sign(choices.scale) < 0:
            raise ModelError(equation.path, "a max or min must be added, not taken away.")
    terminal = {e.state: e.right for e in equations if not has_unknown(e.right)}
    if len(terminal) == len(equations):
        problem = "no equation has an unknown on its right, as x = 2 + 0.9x has."
        raise ModelError(("equations",), problem)
    stated = rest.get("discount")
    with at(("discount",)):
        written = None if stated is None else read.scalar(stated, ("discount",))
        rows = [row for choices in found.values() for row in choices.rows]
        discount = _discount(equations, rows) if written is None else value_of(written)
    end = unused_name("end", found)
    has_choices = any(choices.objective for choices in found.values())
    moves: Moves = {}
    for state, _, path, _ in equations:
        for number, row in enumerate(() if state in terminal else found[state].rows):
            chances = _chances(row, discount, end, path, style)
            reward = read.scalar(style(row.constant), path)
            action = f"a{number + 1}" if has_choices else UNNAMED_ACTION
            moves.setdefault(state, {})[action] = [
                Outcome(target, read.scalar(style(chance), path), reward)
                for target, chance in chances.items()
            ]
            terminal |= {end: tree.ZERO} if end in chances else {}
    aliases = {equation.state: equation.state for equation in equations if equation.bare}
    arguments = {
        "transitions": built(moves, read),
        "discount": style(discount) if written is None else written,
        "terminal": joined(terminal, sections.terminal(read, rest.get("terminal")), "terminal"),
        "aliases": aliases | dict(entries.mapping(rest.get("aliases"), ("aliases",), "{s1: x}")),
        "objective": _objective(found, rest),
        "assume": assumptions,
        "equations": [Chain((V(e.state), e.right), ("=",)) for e in equations],
        "values": values,
    }
    paths = {equation.state: equation.path for equation in equations}

    def place(path: Path) -> Path:
        return paths.get(str(path[1]), path) if path[:1] == ("transitions",) else path

    return Form(arguments, place)


def _chances(row: Row, discount: Exact, end: str, path: Path, style: Style) -> dict[str, Exact]:
    lacking = discount - row.total
    if row.weights and not parameters_of(lacking) and sign(lacking) < 0:
        shown = [excerpt(_show(style(value))) for value in (row.total, discount)]
        problem = f"the coefficients sum to {shown[0]}, which is more than the discount {shown[1]}."
        raise ModelError(path, f"{problem} Correct them, or leave 'discount' out.")
    if not discount:
        raise ModelError(("discount",), "equations need one above 0. Leave it out.")
    chances = {**row.weights, end: lacking}
    return {state: weight / discount for state, weight in chances.items() if weight}
