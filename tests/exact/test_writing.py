import random

import pytest
import sympy

import symbellman as sb
from symbellman.exact.decimals import fixed, scientific
from symbellman.exact.evaluation import value_of
from symbellman.exact.numbers import sign
from symbellman.exact.writing import Style
from symbellman.syntax.grammar import parse
from symbellman.syntax.text import TextPrinter

show = TextPrinter()
DOMAIN = sb.MDP({"s": {"to": "s"}}, discount="gamma").domain


def exact(text):
    return value_of(parse(text))


@pytest.mark.parametrize(
    ("value", "places", "expected"),
    [
        ("0.4985", 3, "0.499"),
        ("25.075", 2, "25.08"),
        ("-1.75", 1, "-1.8"),
        ("-0.0004", 3, "0.000"),
        ("sqrt(2)", 30, "1.414213562373095048801688724210"),
        ("5/2", 0, "3"),
    ],
)
def test_rounding_is_half_away_from_zero(value, places, expected):
    assert show(fixed(exact(value), places)) == expected


def test_scientific_rounding_can_keep_a_bound_a_bound():
    assert show(scientific(exact("0.00012341"), 3)) == "1.23e-4"
    assert show(scientific(exact("0.00012341"), 3, upward=True)) == "1.24e-4"
    assert show(scientific(exact("0.0009999"), 3)) == "1.00e-3"


@pytest.mark.parametrize(
    ("value", "decimals", "expected"),
    [
        ("-1/(gamma - 1)", False, "1/(1 - γ)"),
        ("(3gamma - 14)/((gamma - 1)(3gamma + 10))", True, "(1.4 - 0.3γ)/((1 - γ)(1 + 0.3γ))"),
        ("(3gamma - 14)/((gamma - 1)(3gamma + 10))", False, "(14 - 3γ)/((1 - γ)(10 + 3γ))"),
        ("(2gamma - 1)/(1 - gamma)", False, "(2γ - 1)/(1 - γ)"),
        ("sqrt(2) sqrt(5)", False, "sqrt(10)"),
        ("1 - 2/exp(0.1)", True, "1 - 2 exp(-0.1)"),
        ("11/4", True, "2.75"),
        ("11/4", False, "11/4"),
        ("1/3", True, "1/3"),
    ],
)
def test_values_are_written_as_a_person_would(value, decimals, expected):
    assert show(Style(decimals, DOMAIN)(exact(value))) == expected


@pytest.mark.parametrize("seed", range(30))
def test_writing_a_value_never_changes_it(seed):
    rng = random.Random(seed)

    def polynomial():
        terms = ("1", "gamma", "p", "gamma p", "gamma^2", "sqrt(2)")
        return (
            "("
            + " + ".join(f"({rng.randint(-9, 9) or 1}/4) {t}" for t in rng.sample(terms, 2))
            + ")"
        )

    text = f"{polynomial()}*{polynomial()}/({polynomial()}*{polynomial()})"
    value = exact(text)
    for decimals in (False, True):
        assert exact(show(Style(decimals, DOMAIN)(value))) == value
    point = {"gamma": sympy.Rational(3, 7), "p": sympy.Rational(5, 11)}
    by_sympy = sympy.sympify(
        text.replace(") ", ")*").replace("*+", "+").replace("a p", "a*p"), point
    )
    assert abs(sympy.N(sympy.sympify(Style().python(value), point) - by_sympy, 40)) < 1e-30


@pytest.mark.parametrize(
    "identity",
    [
        "sqrt(2) sqrt(3) - sqrt(6)",
        "sqrt(8) - 2sqrt(2)",
        "1/(1 + sqrt(2)) - (sqrt(2) - 1)",
        "exp(1/2) exp(1/3) - exp(5/6)",
        "exp(-1)^2 - exp(-2)",
        "log(6) - log(2) - log(3)",
    ],
)
def test_relations_among_constants_are_known(identity):
    assert exact(identity) == 0


def test_the_sign_of_a_tiny_irrational_is_found():
    assert sign(exact("sqrt(2) - 1.414213562373095048801688724209698078569671875376948073176")) == 1


@pytest.mark.parametrize(
    "text", ["9^9^9", "(1 + p)^5000", "(a + b + c + d + e + f)^200", "1e999999"]
)
def test_absurd_sizes_are_refused(text):
    with pytest.raises(sb.LimitError, match="SYMBELLMAN_MAX_"):
        exact(text)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("1/(1 - gamma^2)", "1/((1 - γ)(1 + γ))"),
        ("gamma/(1 - gamma^6)", "γ/(1 - γ⁶)"),
        ("1/(gamma^6 - gamma^7)", "1/(γ⁶(1 - γ))"),
        ("1/((1 - gamma)(1 - gamma^300))", "1/(1 - γ - γ³⁰⁰ + γ³⁰¹)"),
    ],
)
def test_the_denominator_of_a_long_cycle_stays_whole(value, expected):
    assert show(Style(False, DOMAIN)(exact(value))) == expected
