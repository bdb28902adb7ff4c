"""The slider of an HTML page: closed forms, which the browser evaluates in exact fractions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from symbellman.exact.evaluation import value_of
from symbellman.exact.numbers import rounded
from symbellman.render.blocks import Inline, Shown, say, steps_in
from symbellman.render.layout import Format, View
from symbellman.steps.records import Step
from symbellman.steps.verifier import verify
from symbellman.syntax.tree import (
    Call,
    Chain,
    Expr,
    Label,
    Name,
    Negation,
    Number,
    Power,
    Product,
    Quotient,
    Special,
    Sum,
    children,
    ungrouped,
    walk,
)

_PLACES_OF_A_CONSTANT = 80
_OPERATORS = {Sum: "+", Negation: "-", Product: "*", Quotient: "/", Power: "^"}


class Control(NamedTuple):
    """A parameter's range and first value, in units of 10^-places."""

    name: str
    places: int
    low: int
    high: int
    start: int


class Case(NamedTuple):
    where: Sequence[Chain]
    """Within the domain on which its steps are proved."""
    values: Mapping[str, Step]
    actions: Mapping[str, Step]


@dataclass(frozen=True)
class Slider:
    controls: Sequence[Control]
    cases: Sequence[Case]
    """The first that holds is shown."""
    value_heading: Inline
    action_heading: Inline
    digits: int


def slider_view(slider: Slider, layout: Format) -> View:
    verify(steps_in([(case.values, case.actions) for case in slider.cases]))
    states = list(slider.cases[0].values)
    cases = [
        {
            "where": [
                [_formula(left), relation, _formula(right)]
                for condition in case.where
                for left, relation, right in condition.links()
            ],
            "values": [_formula(case.values[s].claim.terms[-1]) for s in states],
            "rational": [_is_rational(case.values[s].claim.terms[-1]) for s in states],
            "actions": [layout.cell(Shown(step)).text for step in case.actions.values()],
        }
        for case in slider.cases
    ]
    names = [Name(control.name) for control in slider.controls]
    return {
        "label": layout.label("slider"),
        "heading": layout.heading(say("slider.heading")),
        "lead": layout.paragraph([say("slider.lead", names=names)]),
        "outside": layout.heading(say("slider.outside")),
        "controls": [
            control._asdict() | {"label": layout.heading(name)}
            for control, name in zip(slider.controls, names, strict=True)
        ],
        "header": [
            layout.heading(item)
            for item in (say("words.state"), slider.value_heading, say("slider.exactly"))
        ],
        "action_heading": layout.heading(slider.action_heading),
        "states": [layout.cell(Label(state)).text for state in states],
        "data": {
            "controls": [{"name": c.name, "places": c.places} for c in slider.controls],
            "cases": cases,
            "digits": slider.digits,
            "point": "," if layout.notation.decimal == "comma" else ".",
        },
    }


def _is_rational(expr: Expr) -> bool:
    return not any(isinstance(node, Call) for node in walk(expr))


def _formula(expr: Expr) -> Any:
    """Nested lists that the page's script evaluates. They are data, and never code."""
    match expr := ungrouped(expr):
        case Name(text):
            return ["name", text]
        case Number():
            return ["number", str(value_of(expr))]
        case Call():
            return ["number", str(rounded(value_of(expr), _PLACES_OF_A_CONSTANT))]
        case Special(text):
            return ["text", "∞" if text == "oo" else "undefined"]
        case Negation(Special()):
            return ["text", "−∞"]
    return [_OPERATORS[type(expr)], *map(_formula, children(expr))]
