"""Input that could be misread, and what is said about it."""

import pytest
import sympy

import symbellman as sb

LOOP = "discount: 0.5\ntransitions:\n  s: {to: s, reward: %s}\n"


@pytest.mark.parametrize(
    "reward", ["sin(1)", "2cos(x)^2", "-tanh(1)", "log2(8)", "'pow(2, 3)'", "Sqrt(2)", "sin^2(1)"]
)
def test_an_unknown_function_is_no_parameter(reward):
    with pytest.raises(sb.InputError, match=r":3: state 's'.*there is no function"):
        sb.loads(LOOP % reward)


def test_an_unknown_function_is_refused_wherever_a_value_is_read():
    with pytest.raises(sb.InputError, match="no function 'sin'"):
        sb.from_equations("x = sin(1) + 0.5x")
    with pytest.raises(sb.InputError, match="no function 'sin'"):
        sb.reshape(sb.loads(LOOP % 1), shift="sin(1)")


def test_a_declared_or_ordinary_name_may_stand_before_a_bracket():
    declared = sb.loads(LOOP % "sin(1 + 2)" + "parameters: {sin: 5}")
    assert sb.evaluate(declared).values["s"] == 30
    assert sb.evaluate(sb.loads(LOOP % "c(1 + 2)")).values["s"] == 6 * sympy.Symbol("c")


@pytest.mark.parametrize(
    ("equations", "meant"),
    [
        ("v1 = 1 + 0.5v_1 + 0.2v2; v2 = 0.5v1", "v1"),
        ("v_1 = 1 + 0.5v_1 + 0.2V1", "v_1"),
        ("V(s1) = 1 + 0.5V(s1) + 0.2v(s1)", r"V\(s1\)"),
        ("V(1) = 1 + 0.5V(1) + 0.2V_1", r"V\(1\)"),
    ],
)
def test_a_near_miss_of_an_unknown_is_refused(equations, meant):
    with pytest.raises(sb.InputError, match=f"Did you mean {meant}"):
        sb.from_equations(equations)


def test_a_near_miss_that_is_meant_is_kept():
    assert list(sb.from_equations("A = a + 0.5A").parameters) == ["a"]
    declared = sb.from_equations("v1 = v_1 + 0.5v1", parameters={"v_1": 3})
    assert sb.evaluate(declared).values["v1"] == 6


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (LOOP.replace("reward: ", "reward:") % 10, "Write 'reward: 10'"),
        (LOOP.replace("to: s", "to: {s:1}") % 10, "Write 's: 1'"),
        (LOOP % "1,000", "thousands"),
        (LOOP % "1,000,000", "thousands"),
        (LOOP % "'1,000'", "thousands"),
        (LOOP.replace("discount", "gamma") % 1, "Did you mean 'discount'"),
    ],
)
def test_a_slip_of_typing_is_named(text, advice):
    with pytest.raises(sb.InputError, match=advice):
        sb.loads(text)


def test_a_name_may_hold_a_colon():
    mdp = sb.loads('discount: 1\nterminal: {"9:30": }\ntransitions:\n  9:00: {to: "9:30"}')
    assert mdp.states == ("9:00", "9:30")


def test_gamma_means_a_discount_that_is_a_number():
    mdp, gamma = sb.loads(LOOP % 1), sympy.Symbol("gamma")
    assert sb.evaluate(mdp.with_values({"γ": "0.9"})).values["s"] == 10
    assert sympy.simplify(sb.evaluate(mdp.with_values(gamma=None)).values["s"] * (1 - gamma)) == 1
    assert sb.sensitivity(mdp, "gamma").at["at"]["s"] == 4
    now_or_later = {"s": {"now": {"to": "t", "reward": 1}, "later": {"to": "s", "reward": "1/4"}}}
    found = sb.regions(sb.MDP(now_or_later, discount="0.5", terminal=["t"]), "gamma")
    assert [point["exact"] for point in found.as_json()["breakpoints"]] == ["3/4"]


def test_gamma_is_not_the_discount_where_that_is_ambiguous():
    assert sb.evaluate(sb.loads(LOOP % "gamma").with_values(gamma=3)).values["s"] == 6
    for mdp in (sb.from_equations("x = 1 + 0.5x"), sb.loads(LOOP.replace("0.5", "beta") % 1)):
        with pytest.raises(sb.InputError, match="no parameter 'gamma'"):
            mdp.with_values(gamma="0.9")
