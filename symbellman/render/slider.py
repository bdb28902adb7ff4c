"""The slider of an HTML page: closed forms, which the browser evaluates in exact fractions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from symbellman.exact.extended import Divergent, Total
from symbellman.exact.field import (
    Exact,
    Rational,
    coefficients,
    denominator,
    numerator,
    parameters_of,
)
from symbellman.exact.inequalities import Condition
from symbellman.exact.numbers import rounded
from symbellman.render.blocks import Inline, Shown, say
from symbellman.render.layout import Format, View
from symbellman.steps.records import Step
from symbellman.steps.verifier import verify
from symbellman.syntax.tree import Label, Name

_PLACES_OF_A_CONSTANT = 80
_DIVERGENT = {Divergent.PLUS: "∞", Divergent.MINUS: "−∞", Divergent.NO_LIMIT: "undefined"}


class Control(NamedTuple):
    """A parameter's range and first value, in units of 10^-places."""

    name: str
    places: int
    low: int
    high: int
    start: int


class Case(NamedTuple):
    where: Sequence[Condition]
    """Within the domain on which its steps are proved."""
    values: Mapping[str, Total]
    proof: Step
    """It rests on a certificate for all of the values."""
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
    verify(step for case in slider.cases for step in (case.proof, *case.actions.values()))
    states = list(slider.cases[0].values)
    cases = [
        {
            "where": [[_formula(value), relation, _number(0)] for value, relation in case.where],
            "values": [_formula(case.values[state]) for state in states],
            "rational": [_is_rational(case.values[state]) for state in states],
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


def _is_rational(value: Total) -> bool:
    return len(getattr(value, "generators", ())) == len(parameters_of(value))


def _number(value: object) -> list[Any]:
    return ["number", str(value)]


def _formula(value: Total) -> list[Any]:
    """Nested lists that the page's script evaluates. They are data, and never code."""
    if isinstance(value, Divergent):
        return ["text", _DIVERGENT[value]]
    return ["/", _polynomial(numerator(value)), _polynomial(denominator(value))]


def _polynomial(value: Exact) -> list[Any]:
    if isinstance(value, Rational):
        return _number(value)
    if not (names := parameters_of(value)):
        return _number(rounded(value, _PLACES_OF_A_CONSTANT))
    terms = [
        ["*", _polynomial(coefficient), ["^", ["name", names[0]], _number(power)]]
        for power, coefficient in enumerate(coefficients(value, names[0]))
        if coefficient
    ]
    return ["+", *terms]
